/* turnpike show feeds and show blocks. */
#include "cli/query.h"
#include "cli/show/views.h"
#include "ipc/json_text.h"

static void add_duration(struct tp_table *table, const json_t *row, const char *key)
{
	long long seconds = tp_number_at(row, key), minutes = seconds / 60, hours = minutes / 60;

	if (!json_is_integer(json_object_get(row, key)))
		tp_table_add(table, "-");
	else if (hours >= 24)
		tp_table_add(table, "%lldd%02lldh", hours / 24, hours % 24);
	else if (hours > 0)
		tp_table_add(table, "%lldh%02lldm", hours, minutes % 60);
	else
		tp_table_add(table, "%lldm%02llds", minutes, seconds % 60);
}

static void add_age(struct tp_table *table, const json_t *feed)
{
	add_duration(table, feed, "age");
}

static void add_next_refresh(struct tp_table *table, const json_t *feed)
{
	add_duration(table, feed, "next-refresh");
}

static void add_remaining(struct tp_table *table, const json_t *block)
{
	add_duration(table, block, "remaining");
}

void tp_print_skipped_lines(const json_t *report)
{
	const json_t *lines = json_object_get(report, "skipped-lines"), *line;
	long long unlisted = tp_number_at(report, "skipped") - (long long)json_array_size(lines);
	size_t index;

	json_array_foreach (lines, index, line)
		tp_say("Skipped line %lld: %s", tp_number_at(line, "line"),
		       tp_text_at(line, "text"));
	if (unlisted > 0)
		tp_say("Skipped %lld more line%s.", unlisted, tp_plural(unlisted));
}

static void print_feeds(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"TYPE", TP_LEFT}, .key = "type"},
		{{"ENTRIES", TP_RIGHT}, .key = "entries"},
		{{"ADDED", TP_RIGHT}, .key = "added", "count"},
		{{"REMOVED", TP_RIGHT}, .key = "removed", "count"},
		{{"SKIPPED", TP_RIGHT}, .key = "skipped"},
		{{"AGE", TP_RIGHT}, .add = add_age},
		{{"NEXT", TP_RIGHT}, .add = add_next_refresh},
		{{"SOURCE", TP_LEFT}, .key = "source"},
		{.key = NULL},
	};
	const json_t *feeds = json_object_get(result, "feeds"), *feed;
	size_t index;

	tp_print_rows(feeds, fields, "There is no feed.");
	json_array_foreach (feeds, index, feed) {
		if (!tp_flag_at(feed, "has-set"))
			tp_say("%s has no set yet, and matches nothing.", tp_text_at(feed, "name"));
		if (json_is_string(json_object_get(feed, "error")))
			tp_say("%s %s: %s", tp_text_at(feed, "name"),
			       tp_number_at(feed, "failures") > 0 ? "could not be refreshed"
								  : "could not be read",
			       tp_text_at(feed, "error"));
	}
}

static void print_edits(const char *title, const json_t *edits)
{
	const json_t *entries = json_object_get(edits, "entries");
	long long unlisted = tp_number_at(edits, "count") - (long long)json_array_size(entries);

	for (size_t i = 0; i < json_array_size(entries); i++)
		tp_say("%s %s", title, json_string_value(json_array_get(entries, i)));
	if (unlisted > 0)
		tp_say("%s %lld more.", title, unlisted);
}

static void print_one_feed(const json_t *result)
{
	const json_t *feed = json_array_get(json_object_get(result, "feeds"), 0);

	print_feeds(result);
	tp_print_skipped_lines(feed);
	print_edits("Added", json_object_get(feed, "added"));
	print_edits("Removed", json_object_get(feed, "removed"));
}

enum tp_exit tp_command_show_feeds(const struct tp_invocation *invocation)
{
	const char *name = invocation->operands[0];
	json_t *params = name ? json_pack("{so}", "name", tp_json_string(name)) : NULL;

	return tp_present(invocation, tp_query(invocation, "feeds.list", params),
			  name ? print_one_feed : print_feeds);
}

static void print_blocks(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"ADDRESS", TP_LEFT}, .key = "address"},
		{{"SINCE", TP_LEFT}, .key = "since"},
		{{"UNTIL", TP_LEFT}, .key = "until"},
		{{"REMAINING", TP_RIGHT}, .add = add_remaining},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "blocks"), fields, "Nothing is blocked.");
}

enum tp_exit tp_command_show_blocks(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "blocks.list", NULL), print_blocks);
}
