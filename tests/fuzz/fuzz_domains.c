/* An input is read as a list of domains and as a stored feed of them. Each of its lines is also a
 * URL in a request, which the list is asked about. */
#include "config/domains/line.h"
#include "config/feed_file.h"
#include "config/list_reader.h"
#include "fuzz/input.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_spelling(const struct tp_url *url)
{
	assert_int_equal(strlen(url->text), url->size);
	assert_in_range(url->size, url->host_size, TP_MAX_URL);
	assert_in_range(url->host_size, 0, TP_MAX_HOST);
	assert_int_equal(strcspn(url->text, "/"), url->host_size);
	for (const char *at = url->text; *at != '\0'; at++)
		assert_true(*at > ' ' && *at <= '~' && !(*at >= 'A' && *at <= 'Z'));
}

static bool covers(const char *entry, const struct tp_url *url)
{
	size_t size = strlen(entry);

	if (!strchr(entry, '/'))
		return size <= url->host_size &&
		       memcmp(url->text + url->host_size - size, entry, size) == 0 &&
		       (size == url->host_size || url->text[url->host_size - size - 1] == '.');
	if (size == url->host_size + 1)
		return entry[size - 1] == '/' && memcmp(url->text, entry, size - 1) == 0;
	return !url->is_ambiguous && strncmp(url->text, entry, size) == 0 &&
	       (size == url->size || tp_url_is_separator(url->text[size]));
}

/* The table must agree with a plain search. */
static void check_match(const struct tp_domain_list *list, const struct tp_url *url)
{
	const char *found = tp_domain_list_match(list, url);

	check_spelling(url);
	if (found)
		assert_true(covers(found, url));
	for (const char *entry = NULL; !found && (entry = tp_domain_list_next(list, entry));)
		assert_false(covers(entry, url));
}

static void ask_about(const struct tp_domain_list *list, struct tp_bytes text)
{
	struct tp_url_parts parts = tp_url_split(text);
	struct tp_url url, entry;

	tp_url_set_name(&url, text);
	check_match(list, &url);
	tp_url_set_authority(&url, parts.authority);
	tp_url_add_path(&url, parts.path);
	check_match(list, &url);
	if (tp_domain_entry_parse(text, &entry) == NULL)
		check_spelling(&entry);
}

static void check_list(const struct tp_domain_list *list, struct input text)
{
	size_t count = 0;

	for (const char *entry = NULL; (entry = tp_domain_list_next(list, entry)); count++)
		assert_true(tp_domain_list_has(list, entry));
	assert_int_equal(count, list->count);
	while (text.size > 0) {
		struct input line = take_until(&text, '\n');

		ask_about(list, (struct tp_bytes){line.bytes, line.size});
	}
}

static void read_stored(struct input input)
{
	struct tp_feed_file file = {scratch_folder(), "feed", &tp_domain_feed};
	struct tp_stored_feed feed;
	struct tp_error error;

	put_scratch_file(TP_FEED_FOLDER "/feed.domains", input);
	if (!tp_feed_file_read(file, ~0U, &feed, &error))
		return;
	tp_stored_feed_repeat_edits(&feed);
	assert_int_equal(tp_domain_feed.count_effective(&feed.parts[TP_FEED_SET],
							&feed.parts[TP_FEED_REMOVED], false),
			 0);
	tp_stored_feed_clear(&feed);
}

void fuzz_start(void)
{
	scratch_folder();
}

void fuzz_one(struct input input)
{
	int file = open(file_of(input), O_RDONLY | O_CLOEXEC);
	struct tp_list_report report;
	struct tp_error error;
	union tp_feed_set set;

	if (!tp_list_read(file, &tp_domain_feed, &set, &report, &error))
		assert_int_equal(set.domains.count, 0);
	close(file);
	check_list(&set.domains, input);
	tp_domain_feed.clear(&set);
	if (input.size > 0 && input.bytes[0] == '{')
		read_stored(input);
}
