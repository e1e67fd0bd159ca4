#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"

#define COMMON_NAME "\x31\x0a\x30\x08\6\3\x55\4\3\x0c\1a"

/* It clears the handshake. */
static void shake(struct transcript *heard, enum tp_direction direction, struct text *handshake,
		  size_t record_size)
{
	struct text records = {0};

	add_records(&records, TLS_HANDSHAKE, text_bytes(handshake), record_size);
	say_text(heard, direction, &records);
	text_clear(handshake);
}

static void send_record(struct transcript *heard, enum tp_direction direction, uint8_t type)
{
	struct text record = {0};

	add_records(&record, type, TP_BYTES("\1"), 1);
	say_text(heard, direction, &record);
}

static void greet(struct transcript *heard, const char *name)
{
	struct text hello = {0};

	add_client_hello(&hello, name, 0);
	shake(heard, TP_TO_SERVER, &hello, 1000);
}

static struct transcript *after_chain(struct tp_bytes subject, unsigned copies)
{
	struct transcript *heard = transcript_of_stream(443);
	struct text certificate = {0}, handshake = {0};

	greet(heard, "example.org");
	add_certificate(&certificate, subject);
	add_server_hello(&handshake, 0x0303);
	add_chain(&handshake, text_bytes(&certificate), copies);
	shake(heard, TP_TO_CLIENT, &handshake, 100);
	text_clear(&certificate);
	return heard;
}

static void reads_a_hello_in_records_of_any_size(UNUSED void **state)
{
	for (size_t size = 1; size < 130; size++) {
		struct transcript *heard = transcript_of_stream(443);
		struct text hello = {0};

		add_client_hello(&hello, "Example.org", 0);
		shake(heard, TP_TO_SERVER, &hello, size);
		assert_heard(heard, TP_TO_SERVER, "sni=Example.org");
		assert_heard(heard, TP_TO_SERVER, "tls_version=772");
		assert_heard(heard, TP_TO_SERVER, "random=cccccccccccccccccccccccccccccccc");
		assert_heard(heard, TP_TO_SERVER, "ja3=" CLIENT_JA3);
		assert_heard(heard, TP_TO_SERVER, "ja3_hash=66de8f81b0e66ad7b3376cabadcc93d6");
		transcript_free(heard);
	}
}

static void reads_the_first_certificate_of_a_chain(UNUSED void **state)
{
	struct transcript *heard = after_chain(TP_BYTES(COMMON_NAME), 2);

	assert_int_equal(heard->sides[TP_TO_CLIENT].message_count, 1);
	assert_heard(heard, TP_TO_CLIENT, "tls_version=771");
	assert_heard(heard, TP_TO_CLIENT, "ja3=771,47,");
	assert_heard(heard, TP_TO_CLIENT, "subject=CN=a");
	assert_heard(heard, TP_TO_CLIENT, "issuer=CN=Root");
	assert_heard(heard, TP_TO_CLIENT, "serial=00:80:AB");
	assert_heard(heard, TP_TO_CLIENT,
		     "fingerprint=32:ae:e3:f3:6c:6f:30:8c:92:51:37:c1:8d:65:29:da:b4:ca:66:4b");
	assert_heard(heard, TP_TO_CLIENT, "not_before=946684799");
	assert_heard(heard, TP_TO_CLIENT, "not_after=2840140800");
	assert_heard(heard, TP_TO_CLIENT, "chain_length=2");
	assert_int_equal(count_lines(heard, TP_TO_CLIENT, "certificate=0", false), 2);
	transcript_free(heard);
}

static void spells_names_as_rules_expect(UNUSED void **state)
{
	struct transcript *heard =
		after_chain(TP_BYTES("\x31\x16"
				     "\x30\x09\6\3\x55\4\6\x13\2NL"
				     "\x30\x09\6\3\x55\4\x0a\x1e\2\0\xe9"
				     "\x31\x10\x30\x0e\6\x09\x2a\x86\x48\x86\xf7\x0d\1\x09\1\x16\1@"
				     "\x31\x0b\x30\x09\6\3\x2a\x86\x48\4\2\xab\1"),
			    1);

	assert_heard(heard, TP_TO_CLIENT,
		     "subject=C=NL + O=\\xc3\\xa9, Email=@, OID(1.2.840)=AB01");
	transcript_free(heard);
}

static void a_malformed_certificate_has_only_its_bytes(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);
	struct text handshake = {0};

	add_chain(&handshake, TP_BYTES("junk"), 1);
	shake(heard, TP_TO_SERVER, &handshake, 100);
	assert_heard(heard, TP_TO_SERVER, "certificate=junk");
	assert_unheard(heard, TP_TO_SERVER, "subject=");
	assert_unheard(heard, TP_TO_SERVER, "not_after=");
	transcript_free(heard);
}

static void version_1_2_is_encrypted_from_its_first_data(UNUSED void **state)
{
	struct transcript *heard = after_chain(TP_BYTES(COMMON_NAME), 1);

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		send_record(heard, direction, TLS_CHANGE_CIPHER);
		say(heard, direction, TP_BYTES("\x16\3\3\0\4\x0b\xff\xff\xff"));
	}
	assert_false(status_of(heard)->is_encrypted);
	send_record(heard, TP_TO_SERVER, TLS_DATA);
	assert_true(status_of(heard)->is_encrypted);
	assert_true(status_of(heard)->is_spent);
	assert_false(status_of(heard)->has_overflowed);
	transcript_free(heard);
}

static void version_1_3_is_encrypted_after_the_hellos(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);
	struct text hello = {0};

	greet(heard, "example.org");
	add_server_hello(&hello, 0x0304);
	shake(heard, TP_TO_CLIENT, &hello, 1000);
	assert_heard(heard, TP_TO_CLIENT, "tls_version=772");
	assert_int_equal(heard->sides[TP_TO_CLIENT].message_count, 1);
	send_record(heard, TP_TO_CLIENT, TLS_DATA);
	assert_true(status_of(heard)->is_encrypted);
	assert_int_equal(heard->sides[TP_TO_SERVER].message_count, 1);
	transcript_free(heard);
}

static void a_client_cannot_hide_its_hello_behind_other_records(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);

	send_record(heard, TP_TO_SERVER, TLS_CHANGE_CIPHER);
	send_record(heard, TP_TO_SERVER, TLS_DATA);
	greet(heard, "example.org");
	assert_false(status_of(heard)->is_encrypted);
	assert_heard(heard, TP_TO_SERVER, "sni=example.org");
	transcript_free(heard);
}

static void a_second_hello_is_news_only_with_another_name(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);
	struct text retry = {0};

	greet(heard, "first.example");
	add_retry_request(&retry);
	shake(heard, TP_TO_CLIENT, &retry, 1000);
	send_record(heard, TP_TO_CLIENT, TLS_CHANGE_CIPHER);
	send_record(heard, TP_TO_SERVER, TLS_CHANGE_CIPHER);
	send_record(heard, TP_TO_SERVER, TLS_DATA);
	greet(heard, "first.example");
	greet(heard, "second.example");
	assert_heard(heard, TP_TO_SERVER, "sni=first.example");
	assert_heard(heard, TP_TO_SERVER, "sni=second.example");
	transcript_free(heard);
}

static void reads_on_after_a_hello_of_ssl_2(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);
	struct text handshake = {0};

	CLIENT(heard, "\x80\x0c\1\3\1\0\3\0\0\0\0\0\0\x2f");
	assert_heard(heard, TP_TO_SERVER, "tls_version=769");
	add_chain(&handshake, TP_BYTES("mine"), 1);
	shake(heard, TP_TO_SERVER, &handshake, 100);
	assert_heard(heard, TP_TO_SERVER, "certificate=mine");
	transcript_free(heard);
}

static void ends_that_leave_tls_are_not_encrypted(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);

	send_record(heard, TP_TO_SERVER, TLS_DATA);
	SERVER(heard, "plain text");
	CLIENT(heard, "plain text");
	assert_true(status_of(heard)->is_spent);
	assert_false(status_of(heard)->is_encrypted);
	transcript_free(heard);
}

static void a_gap_within_a_record_loses_only_the_handshake(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(443);

	SERVER(heard, "\x16\3\3\0\x10\2\0\0\x0c");
	miss(heard, TP_TO_CLIENT, 12);
	assert_heard(heard, TP_TO_CLIENT, "tls_version=771");
	send_record(heard, TP_TO_SERVER, TLS_DATA);
	send_record(heard, TP_TO_CLIENT, TLS_DATA);
	assert_true(status_of(heard)->is_encrypted);
	transcript_free(heard);
}

static void too_many_certificates_overflow(UNUSED void **state)
{
	for (unsigned extra = 0; extra < 2; extra++) {
		struct transcript *heard =
			after_chain(TP_BYTES(COMMON_NAME), TP_MAX_TLS_CERTIFICATES + extra);

		assert_int_equal(count_lines(heard, TP_TO_CLIENT, "certificate=", false),
				 TP_MAX_TLS_CERTIFICATES);
		assert_int_equal(status_of(heard)->has_overflowed, extra);
		transcript_free(heard);
	}
}

static void too_long_a_handshake_overflows_at_once(UNUSED void **state)
{
	for (unsigned extra = 0; extra < 2; extra++) {
		struct transcript *heard = transcript_of_stream(443);
		struct text header = {0};

		add_number(&header, 1 << 24 | (TP_MAX_TLS_HANDSHAKE_BYTES + extra), 4);
		shake(heard, TP_TO_SERVER, &header, 100);
		assert_int_equal(status_of(heard)->has_overflowed, extra);
		assert_in_range(heard->budget.used, 1, 1000);
		transcript_free(heard);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_a_hello_in_records_of_any_size),
		cmocka_unit_test(reads_the_first_certificate_of_a_chain),
		cmocka_unit_test(spells_names_as_rules_expect),
		cmocka_unit_test(a_malformed_certificate_has_only_its_bytes),
		cmocka_unit_test(version_1_2_is_encrypted_from_its_first_data),
		cmocka_unit_test(version_1_3_is_encrypted_after_the_hellos),
		cmocka_unit_test(a_client_cannot_hide_its_hello_behind_other_records),
		cmocka_unit_test(a_second_hello_is_news_only_with_another_name),
		cmocka_unit_test(reads_on_after_a_hello_of_ssl_2),
		cmocka_unit_test(ends_that_leave_tls_are_not_encrypted),
		cmocka_unit_test(a_gap_within_a_record_loses_only_the_handshake),
		cmocka_unit_test(too_many_certificates_overflow),
		cmocka_unit_test(too_long_a_handshake_overflows_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
