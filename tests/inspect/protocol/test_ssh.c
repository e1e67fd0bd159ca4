#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"

enum {
	IGNORE = 2,
	KEXINIT = 20,
	NEWKEYS = 21,
};

static void send_packet(struct transcript *heard, enum tp_direction direction, uint8_t type)
{
	struct text packet = {0};

	add_ssh_packet(&packet, type, TP_BYTES(""));
	say_text(heard, direction, &packet);
}

static void reads_banners_and_offers(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(2222);
	struct text offer = {0};

	SERVER(heard, "Welcome.\r\nSSH-1.99-Server-1 and a comment\n");
	CLIENT(heard, "SSH-2.0-Client_2\r\n");
	assert_heard(heard, TP_TO_SERVER, "software=Client_2");
	send_packet(heard, TP_TO_SERVER, IGNORE);
	add_ssh_offer(&offer);
	say(heard, TP_TO_SERVER, text_bytes(&offer));
	say_text(heard, TP_TO_CLIENT, &offer);
	assert_string_equal(messages_of(heard, TP_TO_SERVER),
			    "message ssh\nssh_version=2.0\nsoftware=Client_2\n"
			    "hassh=kex-a,kex-b;cipher-up;mac-up;zip-up\n"
			    "hassh_hash=1e112fc9912ee34d334c447c43b18402\n");
	assert_heard(heard, TP_TO_CLIENT, "ssh_version=1.99");
	assert_heard(heard, TP_TO_CLIENT, "software=Server-1");
	assert_heard(heard, TP_TO_CLIENT, "hassh=kex-a,kex-b;cipher-down;mac-down;zip-down");
	transcript_free(heard);
}

static void is_encrypted_once_both_ends_have_new_keys(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(22);

	SERVER(heard, "SSH-2.0-a\r\n");
	CLIENT(heard, "SSH-2.0-b\r\n");
	send_packet(heard, TP_TO_SERVER, NEWKEYS);
	CLIENT(heard, "noise that is no packet");
	assert_false(status_of(heard)->is_spent);
	send_packet(heard, TP_TO_CLIENT, NEWKEYS);
	assert_true(status_of(heard)->is_encrypted);
	transcript_free(heard);
}

static void text_after_the_banners_is_not_encrypted(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(22);

	SERVER(heard, "SSH-2.0-a\r\nplain text");
	CLIENT(heard, "SSH-2.0-b\r\nplain text");
	assert_true(status_of(heard)->is_spent);
	assert_false(status_of(heard)->is_encrypted);
	transcript_free(heard);
}

static void a_long_banner_is_cut_short(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(22);
	struct text text = {0}, line = {0};

	text_print(&text, "SSH-2.0-");
	text_print(&line, "software=");
	add_repeated(&line, 'a', TP_MAX_SSH_BANNER_BYTES - text.size);
	add_repeated(&text, 'a', 1000);
	text_print(&text, "\r\n");
	add_ssh_offer(&text);
	say_text(heard, TP_TO_SERVER, &text);
	assert_heard(heard, TP_TO_SERVER, line.data);
	assert_heard(heard, TP_TO_SERVER, "hassh=kex-a,kex-b;cipher-up;mac-up;zip-up");
	assert_false(status_of(heard)->has_overflowed);
	text_clear(&line);
	transcript_free(heard);
}

static void too_long_an_offer_overflows_at_once(UNUSED void **state)
{
	for (unsigned extra = 0; extra < 2; extra++) {
		struct transcript *heard = transcript_of_stream(22);
		struct text text = {0};

		text_print(&text, "SSH-2.0-a\n");
		add_number(&text, TP_MAX_SSH_OFFER_BYTES - 4 + extra, 4);
		add_number(&text, KEXINIT, 2);
		say_text(heard, TP_TO_SERVER, &text);
		assert_int_equal(status_of(heard)->has_overflowed, extra);
		transcript_free(heard);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_banners_and_offers),
		cmocka_unit_test(is_encrypted_once_both_ends_have_new_keys),
		cmocka_unit_test(text_after_the_banners_is_not_encrypted),
		cmocka_unit_test(a_long_banner_is_cut_short),
		cmocka_unit_test(too_long_an_offer_overflows_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
