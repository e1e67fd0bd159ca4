#include "base/heap.h"
#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"
#include "inspect/protocol/text.h"

static void knows_streams_by_their_first_bytes_on_any_port(UNUSED void **state)
{
	static const struct {
		enum tp_direction direction;
		enum tp_protocol protocol;
		struct tp_bytes opening;
	} rows[] = {
		{TP_TO_SERVER, TP_PROTOCOL_HTTP, TP_WORD("GET ")},
		{TP_TO_SERVER, TP_PROTOCOL_HTTP, TP_WORD("\r\n\r\nBREW /pot")},
		{TP_TO_CLIENT, TP_PROTOCOL_HTTP, TP_WORD("HTTP/1.1")},
		{TP_TO_SERVER, TP_PROTOCOL_TLS, TP_WORD("\x16\3\1\2\0")},
		{TP_TO_SERVER, TP_PROTOCOL_TLS, TP_WORD("\x80\x2e\1\3\1")},
		{TP_TO_CLIENT, TP_PROTOCOL_SSH, TP_WORD("SSH-")},
		{TP_TO_SERVER, TP_PROTOCOL_FTP, TP_WORD("USER ann\r\n")},
		{TP_TO_SERVER, TP_PROTOCOL_SMTP, TP_WORD("ehlo a\r\n")},
		{TP_TO_SERVER, TP_PROTOCOL_SMB, TP_WORD("\0\0\0\x40\xfeSMB")},
		{TP_TO_SERVER, TP_PROTOCOL_DNS,
		 TP_WORD("\0\x13id\1\0\0\1\0\0\0\0\0\0\1a\0\0\1\0\1")},
		{TP_TO_SERVER, TP_PROTOCOL_UNDECIDED, TP_WORD("GE")},
		{TP_TO_SERVER, TP_PROTOCOL_UNDECIDED, TP_WORD("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")},
		{TP_TO_CLIENT, TP_PROTOCOL_UNDECIDED, TP_WORD("220 ready\r\n")},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		struct transcript *heard = transcript_of_stream(7777);

		say(heard, rows[i].direction, rows[i].opening);
		assert_int_equal(status_of(heard)->protocol, rows[i].protocol);
		transcript_free(heard);
	}
}

static void gives_up_when_neither_end_is_known(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "{\"hello\": 1}");
	assert_false(status_of(heard)->is_spent);
	SERVER(heard, "{\"hello\": 2}");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_OTHER);
	assert_true(status_of(heard)->is_spent);
	transcript_free(heard);
}

static void gives_up_on_a_long_monologue(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);
	struct text text = {0};

	add_repeated(&text, '#', TP_MAX_UNRECOGNISED_BYTES - 1);
	say_text(heard, TP_TO_SERVER, &text);
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_UNDECIDED);
	CLIENT(heard, "#");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_OTHER);
	assert_false(status_of(heard)->has_overflowed);
	transcript_free(heard);
}

static void one_end_speaks_for_what_the_other_said_before(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "G:T /odd HTTP/1.1\r\n\r\n");
	SERVER(heard, "HTTP/1.1 204 Fine\r\n\r\n");
	assert_heard(heard, TP_TO_SERVER, "uri=/odd");
	transcript_free(heard);
}

static void an_odd_first_request_hides_no_other(UNUSED void **state)
{
	static const char *const starts[] = {
		"USER /",
		"HELO /",
		"QUITE /",
		"SSH-X /",
		"G3T /",
		"BREW   /",
		"FEAT x://a/ HTTP/1.1\r\nA: ",
	};

	for (size_t i = 0; i < TP_COUNT(starts); i++) {
		struct transcript *heard = transcript_of_stream(80);
		struct text text = {0};

		text_print(&text, "%s", starts[i]);
		add_repeated(&text, 'a', TP_MAX_UNRECOGNISED_BYTES);
		text_print(&text, " HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n");
		say_text(heard, TP_TO_SERVER, &text);
		assert_heard(heard, TP_TO_SERVER, "uri=/next");
		transcript_free(heard);
	}
}

static void a_command_after_a_greeting_is_no_request(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(2121);

	SERVER(heard, "220 files\r\n");
	CLIENT(heard, "USER / HTTP/1.1\r\n");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_FTP);
	transcript_free(heard);
}

static void a_greeting_on_the_usual_port_outweighs_the_first_command(UNUSED void **state)
{
	static const uint16_t ports[] = {21, 25, 587};

	for (size_t i = 0; i < TP_COUNT(ports); i++) {
		struct transcript *heard = transcript_of_stream(ports[i]);

		SERVER(heard, "220 ready\r\n");
		CLIENT(heard, "GET / HTTP/1.1\r\n");
		assert_int_equal(status_of(heard)->protocol,
				 ports[i] == 21 ? TP_PROTOCOL_FTP : TP_PROTOCOL_SMTP);
		transcript_free(heard);
	}
}

static void a_datagram_like_quic_hides_no_query(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(53);
	struct text query = {0};

	CLIENT(heard, "\xc0Q046");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_QUIC);
	add_dns_query(&query, "example.org", 1);
	say_text(heard, TP_TO_SERVER, &query);
	assert_heard(heard, TP_TO_SERVER, "query=example.org");
	transcript_free(heard);
}

static void a_query_padded_to_look_like_tls_is_read(UNUSED void **state)
{
	const struct tp_bytes start = TP_BYTES("\x16\3\1\0\1\0\0\1\0\0\0\0\0\1\1a\0\0\1\0\1");
	struct transcript *heard = transcript_of_stream(53);
	struct text text = {0};

	text_add(&text, start);
	add_repeated(&text, '\0', 2 + 0x1603 - start.size);
	say_text(heard, TP_TO_SERVER, &text);
	assert_heard(heard, TP_TO_SERVER, "query=a");
	transcript_free(heard);
}

static void datagrams_of_nonsense_hide_no_query(UNUSED void **state)
{
	struct transcript *usual = transcript_of_datagrams(53),
			  *odd = transcript_of_datagrams(5300);
	struct text query = {0};

	add_dns_query(&query, "example.org", 1);
	for (unsigned i = 0; i < TP_MAX_UNRECOGNISED_DATAGRAMS; i++) {
		assert_false(status_of(odd)->is_spent);
		CLIENT(usual, "nonsense");
		CLIENT(odd, "nonsense");
	}
	assert_true(status_of(odd)->is_spent);
	say_text(usual, TP_TO_SERVER, &query);
	assert_heard(usual, TP_TO_SERVER, "query=example.org");
	transcript_free(usual);
	transcript_free(odd);
}

static void follows_mail_and_ftp_into_tls(UNUSED void **state)
{
	static const struct tp_bytes talks[][4] = {
		{TP_WORD("220 mail\r\n"), TP_WORD("EHLO a\r\nSTARTTLS\r\n"),
		 TP_WORD("250 STARTTLS\r\n"), TP_WORD("220 go\r\n")},
		{TP_WORD("220 files\r\n"), TP_WORD("AUTH TLS\r\n"), TP_WORD("234-wait\r\n"),
		 TP_WORD("234 go\r\n")},
	};

	for (size_t i = 0; i < TP_COUNT(talks); i++) {
		struct transcript *heard = transcript_of_stream(2525);
		struct text hello = {0}, records = {0};

		for (size_t turn = 0; turn < TP_COUNT(talks[i]); turn++)
			say(heard, turn == 1 ? TP_TO_SERVER : TP_TO_CLIENT, talks[i][turn]);
		add_client_hello(&hello, "mail.example", 0);
		add_records(&records, TLS_HANDSHAKE, text_bytes(&hello), 1000);
		say_text(heard, TP_TO_SERVER, &records);
		assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_TLS);
		assert_heard(heard, TP_TO_SERVER, "sni=mail.example");
		text_clear(&hello);
		transcript_free(heard);
	}
}

static void stops_following_mail_that_stays_plain(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(25);

	CLIENT(heard, "EHLO a\r\nSTARTTLS\r\n");
	SERVER(heard, "454 no\r\n220 odd\r\n354 go on\r\n");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_SMTP);
	assert_true(status_of(heard)->is_spent);
	assert_false(status_of(heard)->is_encrypted);
	transcript_free(heard);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(knows_streams_by_their_first_bytes_on_any_port),
		cmocka_unit_test(gives_up_when_neither_end_is_known),
		cmocka_unit_test(gives_up_on_a_long_monologue),
		cmocka_unit_test(one_end_speaks_for_what_the_other_said_before),
		cmocka_unit_test(an_odd_first_request_hides_no_other),
		cmocka_unit_test(a_command_after_a_greeting_is_no_request),
		cmocka_unit_test(a_greeting_on_the_usual_port_outweighs_the_first_command),
		cmocka_unit_test(a_datagram_like_quic_hides_no_query),
		cmocka_unit_test(a_query_padded_to_look_like_tls_is_read),
		cmocka_unit_test(datagrams_of_nonsense_hide_no_query),
		cmocka_unit_test(follows_mail_and_ftp_into_tls),
		cmocka_unit_test(stops_following_mail_that_stays_plain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
