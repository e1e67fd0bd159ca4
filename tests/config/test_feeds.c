/* The `feeds` key, published lists, and the stored forms of feeds and blocks. */
#include "base/heap.h"
#include "config/block_file.h"
#include "config/feed_file.h"
#include "config/list_reader.h"
#include "config/redact.h"
#include "fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

struct reading {
	bool good;
	struct tp_address_list list;
	struct tp_list_report report;
	struct tp_error error;
};

static struct reading read_and_close(int file)
{
	struct reading reading;
	union tp_feed_set set;

	lseek(file, 0, SEEK_SET);
	reading.good = tp_list_read(file, &tp_address_feed, &set, &reading.report, &reading.error);
	reading.list = set.addresses;
	assert_int_equal(close(file), 0);
	return reading;
}

static struct reading read_bytes(const void *bytes, size_t size)
{
	int file = memfd_create("list", 0);

	assert_int_equal(write(file, bytes, size), size);
	return read_and_close(file);
}

static struct reading read_text(const char *text)
{
	return read_bytes(text, strlen(text));
}

/* A file with `text` so many times over. */
static int repeated(const char *text, size_t times, const char *gzip_mode)
{
	int file = memfd_create("list", 0);
	gzFile stream = gzdopen(dup(file), gzip_mode);

	while (times-- > 0)
		gzputs(stream, text);
	gzclose(stream);
	return file;
}

/* Clears the list. */
static void assert_list(struct tp_address_list *list, const char *expected)
{
	struct tp_address_set set = {0};

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < list->counts[family]; i++) {
			struct tp_range range = tp_address_list_at(list, family, i);

			tp_range_set_add(&set.of[family], range.first, range.last);
		}
	}
	assert_addresses(&set, expected);
	tp_range_set_clear(&set.of[TP_IPV4]);
	tp_range_set_clear(&set.of[TP_IPV6]);
	tp_address_list_clear(list);
}

static void assert_reads(struct reading reading, const char *expected, size_t skipped)
{
	if (!reading.good)
		fail_msg("%s: %s", expected, reading.error.text);
	assert_list(&reading.list, expected);
	assert_int_equal(reading.report.skipped, skipped);
}

static void assert_refused(struct reading reading, const char *words)
{
	assert_false(reading.good);
	if (strstr(reading.error.text, words) == NULL)
		fail_msg("\"%s\" lacks \"%s\"", reading.error.text, words);
	assert_int_equal(tp_address_list_count(&reading.list), 0);
}

#define HOST "192.0.2.10-192.0.2.10"
#define NETWORK "192.0.2.0-192.0.2.255"

static void published_forms_are_read(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"192.0.2.10", HOST},
		{"# one\n\n ; two\n  192.0.2.10\t7  # three\n", HOST},
		{"\xef\xbb\xbf"
		 "192.0.2.10\r\n\r\n",
		 HOST},
		{"# old\r192.0.2.10\r", HOST},
		{"192.000.002.010", HOST},
		{"192.0.2.10:8443", HOST},
		{"::ffff:192.0.2.10", HOST},
		{"192.0.2.10 - a scanner", HOST},
		{"192.0.2.10,24,ssh", HOST},
		{"192.0.2.10 198.51.100.1", HOST},
		{"\"2026-01-02 03:04:05\",\"192.0.2.10\",\"443\",\"online\"", HOST},
		{"2026-01-02 03:04:05,17,192.0.2.10:443", HOST},
		{"ExitNode 00AA\nPublished 2026-01-02 03:04:05\nExitAddress 192.0.2.10 2026-01-02",
		 HOST},
		{"192.0.2.0/24 ; SBL1", NETWORK},
		{"192.0.2.77/24", NETWORK},
		{"192.0.2.0/255.255.255.0", NETWORK},
		{"192.0.2.0 255.255.255.0", NETWORK},
		{"192.0.2.0-192.0.2.255", NETWORK},
		{"192.0.2.0 - 192.0.2.255 , 000 , a name", NETWORK},
		{"192.000.002.000\t192.000.002.255\t24\t812\tA NAME\tZZ", NETWORK},
		{"{\"cidr\":\"192.0.2.0/24\",\"sblid\":\"SBL1\"}\n{\"type\":\"metadata\"}",
		 NETWORK},
		{"192.0.2.128/25\n192.0.2.9\n192.0.2.0/25", NETWORK},
		{"2001:DB8::1/126\n2001:db8::8 - 2001:db8::9",
		 "2001:db8::-2001:db8::3 2001:db8::8-2001:db8::9"},
		{"::ffff:192.0.2.0/120", NETWORK},
		{"::ffff:192.0.2.0 - ::ffff:192.0.2.255", NETWORK},
		{"::ffff:0:0/96", "::ffff:0.0.0.0-::ffff:255.255.255.255"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_reads(read_text(cases[i][0]), cases[i][1], 0);
	assert_reads(read_bytes("\xff\xfe:\0:\0"
				"1\0\r\0\n\0",
				12),
		     "::1-::1", 0);
	assert_reads(read_bytes("\xfe\xff\0:\0:\0"
				"1",
				8),
		     "::1-::1", 0);
	assert_reads(read_and_close(repeated("192.0.2.10\r\n", 20000, "w")), HOST, 0);
}

static void doubtful_lines_are_skipped_whole(void **state UNUSED)
{
	static const char *const lines[] = {
		"10.0.0.256",
		"10.0.0",
		"10.0.0.1.2",
		"10.0.0.0001",
		"10.0.0.0/33",
		"10.0.0.0/",
		"10.0.0.0/255.0.255.0",
		"10.0.0.9-10.0.0.1",
		"10.0.0.1 - 10.0.0.300",
		"10.0.0.1-::1",
		"10.0.0.1.example.org",
		"10.0.0.999 reported by 10.0.0.1",
		"your address 10.0.0.1 asks too often",
		"2026-01-02 10.0.0.1 asks too often",
		"{\"cidr\": 7}",
	};

	for (size_t i = 0; i < TP_COUNT(lines); i++) {
		char *text = tp_format("192.0.2.10\n%s\n", lines[i]);

		assert_reads(read_text(text), HOST, 1);
		free(text);
	}
	assert_reads(read_bytes("192.0.2.10\n10.0.0.1\0"
				"5",
				21),
		     HOST, 1);
}

static void skipped_lines_are_quoted_harmlessly_with_their_numbers(void **state UNUSED)
{
	char *text =
		tp_format("#%5000s\r\n\x1b[2J\xff\r\n\r\n192.0.2.10\r\n10.0.0.1%5000s", "", "");
	struct reading reading = read_text(text);

	assert_reads(reading, HOST, 2);
	assert_int_equal(reading.report.lines[0].number, 2);
	assert_string_equal(reading.report.lines[0].text, "?[2J?");
	assert_int_equal(reading.report.lines[1].number, 5);
	free(text);

	reading = read_and_close(repeated("192.0.2.10\nx\n", 100, "wT"));
	assert_reads(reading, HOST, 100);

	json_t *lines = tp_skipped_lines_to_json(&reading.report);
	assert_int_equal(json_array_size(lines), TP_MAX_QUOTED_LINES);
	assert_json(json_incref(json_array_get(lines, 1)), "{'line': 4, 'text': 'x'}");
	json_decref(lines);
}

static void what_is_no_list_is_refused(void **state UNUSED)
{
	int cut = repeated("192.0.2.10\n", 1000, "w"), changed = repeated("192.0.2.10\n", 9, "w");

	assert_refused(read_text(""), "empty");
	assert_refused(read_text("# nothing today\n"), "only comments");
	assert_refused(read_text("Too many requests\n"), "not a list");
	assert_refused(read_text("\n<html>\nYou are\n192.0.2.10\n</html>"), "HTML");
	assert_refused(read_and_close(repeated("192.0.2.10\nx\nx\n", 11, "wT")), "22 of 33 lines");
	assert_refused(read_and_close(open("/", O_RDONLY)), "Is a directory");
	assert_int_equal(ftruncate(cut, lseek(cut, -5, SEEK_END)), 0);
	assert_refused(read_and_close(cut), "ends too early");
	assert_int_equal(pwrite(changed, "oops", 4, lseek(changed, -8, SEEK_END)), 4);
	assert_refused(read_and_close(changed), "damaged");
}

static void a_list_past_a_limit_is_refused(void **state UNUSED)
{
	int zeros = memfd_create("list", 0);

	assert_int_equal(ftruncate(zeros, TP_MAX_LIST_SIZE + 1), 0);
	assert_refused(read_and_close(zeros), "more than 256 MiB");
	assert_refused(read_and_close(repeated("1.1.1.1\n", TP_MAX_LIST_ENTRIES + 1, "w1")),
		       "more than 4000000 entries");
}

static void the_key_is_loaded_and_checked(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'feeds': {'a': {'url': 'https://lists.example/a', 'refresh': 60}, 'b': {}}"));

	assert_int_equal(config->feed_count, 2);
	assert_string_equal(config->feeds[0].url, "https://lists.example/a");
	assert_int_equal(config->feeds[0].refresh_s, 60);
	assert_string_equal(config->feeds[1].name, "b");
	assert_null(config->feeds[1].file);
	tp_config_free(config);
	assert_only_problem(problems_of(document_with("'feeds': {'a': {'url': 'file:///a'}}")),
			    "feeds.a.url", "http://");
	assert_only_problem(
		problems_of(document_with("'feeds': {'a': {'url': 'http://a', 'file': 'a'}}")),
		"feeds.a", "not both");
}

static void overwrite(const char *path, off_t offset, int whence, char byte)
{
	int file = open(path, O_WRONLY);

	assert_int_equal(pwrite(file, &byte, 1, lseek(file, offset, whence)), 1);
	close(file);
}

static void a_stored_feed_comes_back_unless_it_is_damaged(void **state UNUSED)
{
	char folder[] = "/tmp/feeds-XXXXXX";
	char *path = tp_format("%s/feeds/a.list", mkdtemp(folder));
	struct tp_feed_file file = {folder, "a", &tp_address_feed};
	struct tp_stored_feed feed = {
		.kind = file.kind,
		.notes = parse_json("{'entries': 2}"),
		.parts = {{.addresses = read_text("192.0.2.0/24\n::1").list},
			  {.addresses = read_text("192.0.2.10").list}},
	};
	union tp_feed_set set;
	struct tp_error error;

	assert_true(tp_feed_file_read_set(file, &set, &error));
	assert_int_equal(tp_address_list_count(&set.addresses), 0);
	assert_true(tp_feed_file_write(file, &feed, &error));
	tp_stored_feed_clear(&feed);
	assert_true(tp_feed_file_read_set(file, &set, &error));
	assert_list(&set.addresses, NETWORK " ::1-::1");
	assert_true(tp_feed_file_read(file, 1 << TP_FEED_ADDED, &feed, &error));
	assert_json(feed.notes, "{'entries': 2}");
	assert_list(&feed.parts[TP_FEED_ADDED].addresses, HOST);

	overwrite(path, -9, SEEK_END, 1);
	assert_false(tp_feed_file_read_set(file, &set, &error));
	assert_non_null(strstr(error.text, "a.list is damaged"));
	overwrite(path, strlen("{'version':"), SEEK_SET, '2');
	assert_false(tp_feed_file_read_set(file, &set, &error));
	assert_non_null(strstr(error.text, "later version"));
	assert_int_equal(unlink(path), 0);
	*strrchr(path, '/') = '\0';
	assert_int_equal(rmdir(path), 0);
	assert_int_equal(rmdir(folder), 0);
	free(path);
}

static void stored_blocks_come_back_and_lapse(void **state UNUSED)
{
	char folder[] = "/tmp/blocks-XXXXXX";
	char *path = tp_format("%s/blocks.json", mkdtemp(folder));
	struct tp_block host = {.until = 0}, network = {.until = 100};
	struct tp_blocks blocks;
	struct tp_error error;

	assert_true(tp_prefix_parse("192.0.2.10", &host.prefix));
	assert_true(tp_prefix_parse("192.0.2.0/24", &network.prefix));
	assert_true(tp_blocks_read(folder, &blocks, &error));
	tp_blocks_append(&blocks, network);
	tp_blocks_append(&blocks, host);
	assert_true(tp_blocks_write(folder, &blocks, &error));
	tp_blocks_clear(&blocks);
	assert_true(tp_blocks_read(folder, &blocks, &error));
	assert_int_equal(tp_blocks_lapse(&blocks, 99), 100);

	struct tp_address_list list = tp_blocks_to_list(&blocks);
	assert_list(&list, NETWORK);
	assert_int_equal(tp_blocks_lapse(&blocks, 100), 0);
	list = tp_blocks_to_list(&blocks);
	assert_list(&list, HOST);
	tp_blocks_clear(&blocks);

	overwrite(path, 0, SEEK_SET, '?');
	assert_false(tp_blocks_read(folder, &blocks, &error));
	assert_non_null(strstr(error.text, "blocks.json is damaged"));
	assert_int_equal(unlink(path), 0);
	assert_int_equal(rmdir(folder), 0);
	free(path);
}

static void no_part_of_a_url_s_secrets_is_shown(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"https://example.org/list", "https://example.org/list"},
		{"https://me:a@b@example.org/l?k=v",
		 "https://" TP_REDACTED "@example.org/l?" TP_REDACTED},
		{"https://me:a/b@example.org/list", "https://" TP_REDACTED "@example.org/list"},
		{"https://me:a?b@example.org/list", "https://" TP_REDACTED},
		{"https://example.org/list?mail=a@b&key=c", "https://" TP_REDACTED},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		json_t *url = json_string(cases[i][0]), *shown = tp_redact(url);

		assert_string_equal(json_string_value(shown), cases[i][1]);
		json_decref(shown);
		json_decref(url);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(published_forms_are_read),
		cmocka_unit_test(doubtful_lines_are_skipped_whole),
		cmocka_unit_test(skipped_lines_are_quoted_harmlessly_with_their_numbers),
		cmocka_unit_test(what_is_no_list_is_refused),
		cmocka_unit_test(a_list_past_a_limit_is_refused),
		cmocka_unit_test(the_key_is_loaded_and_checked),
		cmocka_unit_test(no_part_of_a_url_s_secrets_is_shown),
		cmocka_unit_test(a_stored_feed_comes_back_unless_it_is_damaged),
		cmocka_unit_test(stored_blocks_come_back_and_lapse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
