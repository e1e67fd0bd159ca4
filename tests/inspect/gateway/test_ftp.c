/* Which lines of FTP announce a connection, and which datagrams of TFTP. */
#include "base/heap.h"
#include "inspect/gateway/ftp.h"
#include "inspect/gateway/tftp.h"
#include "unit.h"

#include <stdio.h>

static const struct {
	const char *commands, *replies, *found;
} dialogues[] = {
	{"PORT 10,0,0,1,4,1\r\n", "", "10,0,0,1,4,1=1025"},
	{"NOOP\nport  010,0,0,1,4,001\n", "", "010,0,0,1,4,001=1025"},
	{"EPRT |1|10.0.0.1|1025|\r\n", "", "10.0.0.1|1025=1025"},
	{"EPRT !2!2001:db8::1!1025!\r\n", "", "2001:db8::1!1025=1025"},
	{"PASV\r\n", "227 Entering Passive Mode (10,0,0,1,4,1).\r\n", "10,0,0,1,4,1=1025"},
	{"PASV\r\n", "227-Wait\r\n227 =10,0,0,1,4,1\r\n", "10,0,0,1,4,1=1025"},
	{"EPSV\r\n", "229 Ok (|||1025|)\r\n229 Ok (|||1026|)\r\n", "1025=1025"},
	{"PORT 10,0,0,1,4\r\n", "", ""},
	{"PORT 10,0,0,1,4,256\r\n", "", ""},
	{"PORT 10,0,0,1,4,1,7\r\n", "", ""},
	{"PORT 10,0,0,1,4,1", "", ""},
	{"EPRT |2|10.0.0.1|1025|\r\n", "", ""},
	{"EPRT |1|10.0.0.1|65536|\r\n", "", ""},
	{"RETR PORT 10,0,0,1,4,1\r\n", "", ""},
	{"POST / HTTP/1.1\r\n\r\nPORT 10,0,0,1,4,1\r\n", "", ""},
	{"", "PORT 10,0,0,1,4,1\r\n", ""},
	{"STAT\r\n", "227 Unasked (10,0,0,1,4,1)\r\n", ""},
	{"PASV\r\n", "213-Status\r\n227 A file's name (10,0,0,1,4,1)\r\n213 End\r\n", ""},
	{"AUTH TLS\r\nPASV\r\n", "234 Ok\r\n227 Ok (10,0,0,1,4,1)\r\n", ""},
	{"AUTH TLS\r\nEPSV\r\n", "500 No\r\n229 Ok (|||1025|)\r\n", "1025=1025"},
};

/* Adds each announcement to `found`, as its text and its port. */
static void read_all(struct tp_ftp *ftp, enum tp_direction direction, const char *text,
		     size_t longest, char *found)
{
	struct tp_bytes rest = {(const uint8_t *)text, strlen(text)};
	struct tp_ftp_announcement heard;

	for (; rest.size > 0; rest = tp_bytes_after(rest, longest))
		for (struct tp_bytes piece = tp_bytes_first(rest, longest);
		     tp_ftp_read(ftp, direction, &piece, &heard);)
			sprintf(found + strlen(found), "%.*s=%u", (int)heard.text.size,
				heard.text.data, heard.port);
}

static void only_commands_and_their_replies_announce_however_they_are_cut(UNUSED void **state)
{
	for (size_t i = 0; i < TP_COUNT(dialogues); i++) {
		for (size_t longest = 1; longest < 80; longest++) {
			struct tp_ftp ftp = {0};
			char found[128] = "";

			read_all(&ftp, TP_TO_SERVER, dialogues[i].commands, longest, found);
			read_all(&ftp, TP_TO_CLIENT, dialogues[i].replies, longest, found);
			assert_string_equal(found, dialogues[i].found);
		}
	}
}

static void neither_a_long_line_nor_a_gap_starts_a_command(UNUSED void **state)
{
	struct tp_ftp ftp = {0};
	char line[2 * TP_FTP_LINE], found[128] = "";

	snprintf(line, sizeof(line), "NOOP\r\n%-*sPORT 10,0,0,1,4,1\r\n", TP_FTP_LINE, "RETR");
	read_all(&ftp, TP_TO_SERVER, line, 2, found);
	tp_ftp_skip(&ftp, TP_TO_SERVER);
	read_all(&ftp, TP_TO_SERVER, "PORT 10,0,0,1,4,2\r\nPORT 10,0,0,1,4,3\r\n", SIZE_MAX, found);
	assert_string_equal(found, "10,0,0,1,4,3=1027");
}

static void a_tftp_request_has_a_file_and_a_mode(UNUSED void **state)
{
	assert_true(tp_tftp_is_request(TP_BYTES("\0\1file\0octet\0")));
	assert_true(tp_tftp_is_request(TP_BYTES("\0\2file\0octet\0blksize\0001024\0")));
	assert_false(tp_tftp_is_request(TP_BYTES("\0\1file\0octet")));
	assert_false(tp_tftp_is_request(TP_BYTES("\0\1\0octet\0")));
	assert_false(tp_tftp_is_request(TP_BYTES("\0\3file\0octet\0")));
	assert_false(tp_tftp_is_request(TP_BYTES("\0")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_commands_and_their_replies_announce_however_they_are_cut),
		cmocka_unit_test(neither_a_long_line_nor_a_gap_starts_a_command),
		cmocka_unit_test(a_tftp_request_has_a_file_and_a_mode),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
