/* An input is a file that holds addresses. It is read as a published list, as a stored feed, as the
 * stored blocks and as a country database; at most one of them takes it. */
#include "base/heap.h"
#include "config/block_file.h"
#include "config/feed_file.h"
#include "config/list_line.h"
#include "config/list_reader.h"
#include "fuzz/input.h"
#include "policy/country_tree.h"

#include <endian.h>
#include <fcntl.h>
#include <maxminddb.h>
#include <netinet/in.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

typedef void address_check(const struct tp_list *list, struct tp_address address, void *context);

/* Mistakes hide at the ends of ranges, and just beyond them. */
static void check_edges(const struct tp_list *list, address_check *check, void *context)
{
	enum {
		MOST_RANGES = 200
	};

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < list->addresses.counts[family] && i < MOST_RANGES; i++) {
			struct tp_range range = tp_address_list_at(&list->addresses, family, i);
			const tp_u128 edges[] = {range.first - 1, range.first, range.last,
						 range.last + 1};

			for (size_t j = 0; j < TP_COUNT(edges); j++)
				check(list,
				      (struct tp_address){edges[j] & tp_family_last(family),
							  family},
				      context);
		}
	}
}

static void check_index(const struct tp_list *list, struct tp_address address, UNUSED void *context)
{
	assert_int_equal(tp_list_value(list, address),
			 tp_address_list_contains(&list->addresses, address));
}

/* Takes `addresses`. The cores' index must agree with a plain search. */
static void check_set(struct tp_address_list addresses)
{
	assert_true(tp_address_list_is_ordered(&addresses));

	struct tp_list *list = tp_list_create(TP_LIST_FEED, "feed", addresses);

	check_edges(list, check_index, NULL);
	tp_list_release(list);
}

/* For text that the reader need not decode, the list is just what its lines say one by one. */
static void check_lines(struct input text, const struct tp_address_list *list, size_t entries)
{
	struct tp_address_list_builder builder = {0};
	struct tp_list_entry entry;

	for (size_t i = 0; i < text.size; i++)
		if (text.bytes[i] == '\0' || text.bytes[i] == '\r' || text.bytes[i] > '~')
			return;
	while (text.size > 0) {
		char *line = text_of(take_until(&text, '\n'));

		if (tp_list_line_parse(line, &entry) == TP_LINE_ENTRY) {
			assert_true(tp_address_list_covers(list, entry.family, entry.range));
			tp_address_list_add(&builder, entry.family, entry.range);
			entries--;
		}
		free(line);
	}
	assert_int_equal(entries, 0);

	struct tp_address_list lines = tp_address_list_finish(&builder);

	tp_address_list_subtract(&lines, list);
	assert_int_equal(tp_address_list_count(&lines), 0);
	tp_address_list_clear(&lines);
}

static void read_published(int file, struct input input)
{
	union tp_feed_set list;
	struct tp_list_report report;
	struct tp_error error;

	if (tp_list_read(file, &tp_address_feed, &list, &report, &error))
		check_lines(input, &list.addresses, report.entries);
	else
		assert_int_equal(tp_address_list_count(&list.addresses), 0);

	json_t *skipped = tp_skipped_lines_to_json(&report);

	assert_int_equal(json_array_size(skipped), MIN(report.skipped, TP_MAX_QUOTED_LINES));
	json_decref(skipped);
	check_set(list.addresses);
}

/* The data plane, which reads only the set, takes every file that turnpiked does. */
static void read_feed(struct input input)
{
	struct tp_feed_file file = {scratch_folder(), "feed", &tp_address_feed};
	struct tp_stored_feed feed;
	union tp_feed_set set;
	struct tp_error error;

	put_scratch_file(TP_FEED_FOLDER "/feed.list", input);

	bool is_whole = tp_feed_file_read(file, ~0U, &feed, &error);

	assert_true(tp_feed_file_read_set(file, &set, &error) || !is_whole);
	if (is_whole)
		assert_memory_equal(set.addresses.counts, feed.parts[TP_FEED_SET].addresses.counts,
				    sizeof(set.addresses.counts));
	tp_stored_feed_clear(&feed);
	check_set(set.addresses);
}

static void read_blocks(struct input input)
{
	enum {
		NOW = 1000000000
	};
	struct tp_blocks blocks;
	struct tp_error error;

	put_scratch_file("blocks.json", input);
	if (!tp_blocks_read(scratch_folder(), &blocks, &error))
		return;

	int64_t next_end = tp_blocks_lapse(&blocks, NOW);
	struct tp_address_list list = tp_blocks_to_list(&blocks);

	assert_true(next_end == 0 || next_end > NOW);
	for (size_t i = 0; i < blocks.count; i++)
		assert_true(tp_address_list_contains(&list, blocks.items[i].prefix.address));
	tp_blocks_clear(&blocks);
	check_set(list);
}

/* The walk must agree with libmaxminddb's own search. */
static void check_country(const struct tp_list *list, struct tp_address address, void *database)
{
	const uint64_t halves[] = {htobe64(address.value >> 64), htobe64((uint64_t)address.value)};
	struct sockaddr_in ipv4 = {AF_INET, .sin_addr = {htonl((uint32_t)address.value)}};
	struct sockaddr_in6 ipv6 = {AF_INET6};
	MMDB_entry_data_s code;
	int status;

	memcpy(&ipv6.sin6_addr, halves, sizeof(halves));

	MMDB_lookup_result_s found = MMDB_lookup_sockaddr(
		database, address.family == TP_IPV4 ? (void *)&ipv4 : (void *)&ipv6, &status);

	if (status != MMDB_SUCCESS || !found.found_entry) {
		assert_int_equal(tp_list_value(list, address), TP_NO_COUNTRY);
	} else if (MMDB_get_value(&found.entry, &code, "country", "iso_code", NULL) ==
			   MMDB_SUCCESS &&
		   code.type == MMDB_DATA_TYPE_UTF8_STRING) {
		tp_country country = tp_country_parse(code.utf8_string, code.data_size);

		if (tp_country_is_assigned(country))
			assert_int_equal(tp_list_value(list, address), country);
	}
}

static void read_countries(int file, const char *path)
{
	struct tp_error error;
	struct tp_list *list = tp_country_tree_read(file, "world", &error);
	MMDB_s database;

	if (!list)
		return;
	assert_int_equal(MMDB_open(path, MMDB_MODE_MMAP, &database), MMDB_SUCCESS);
	check_edges(list, check_country, &database);
	MMDB_close(&database);
	tp_list_release(list);
}

/* libmaxminddb 1.7.1 loses a few kilobytes on a file whose metadata is damaged. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libmaxminddb.so";
}

void fuzz_start(void)
{
	scratch_folder();
}

void fuzz_one(struct input input)
{
	const char *path = file_of(input);
	int file = open(path, O_RDONLY | O_CLOEXEC);

	read_published(file, input);
	read_countries(file, path);
	close(file);
	/* The stored forms are the dearest to try, and start as JSON. */
	if (input.size > 0 && input.bytes[0] == '{') {
		read_feed(input);
		read_blocks(input);
	}
}
