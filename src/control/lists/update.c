#include "control/lists/update.h"

#include "base/hash.h"
#include "base/heap.h"
#include "base/log.h"
#include "config/feed_file.h"
#include "config/feed_use.h"
#include "config/list_line.h"
#include "config/list_reader.h"
#include "control/access.h"
#include "control/parameters.h"
#include "ipc/json_text.h"
#include "ipc/upload.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	EDITS = 1 << TP_FEED_ADDED | 1 << TP_FEED_REMOVED,
	EVERYTHING = 1 << TP_FEED_SET | EDITS,
	LISTED_EDITS = 100,
};

/* Notes */

static json_int_t note(const struct tp_stored_feed *feed, const char *key)
{
	return json_integer_value(json_object_get(feed->notes, key));
}

static void set_note(struct tp_stored_feed *feed, const char *key, json_int_t value)
{
	json_object_set_new(feed->notes, key, json_integer(value));
}

static json_int_t mix(json_int_t digest, tp_u128 value)
{
	uint64_t high = tp_scatter((uint64_t)digest + (uint64_t)(value >> 64) + 1);

	return (json_int_t)(tp_scatter(high ^ (uint64_t)value) >> 1);
}

static json_int_t digest_of(const struct tp_address_list *list)
{
	json_int_t digest = (json_int_t)list->counts[TP_IPV4];

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < list->counts[family]; i++) {
			struct tp_range range = tp_address_list_at(list, family, i);

			digest = mix(mix(digest, range.first), range.last);
		}
	return digest;
}

static json_t *describe_edits(const struct tp_address_list *list)
{
	json_t *first = json_array();

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		for (size_t i = 0;
		     i < list->counts[family] && json_array_size(first) < LISTED_EDITS; i++) {
			struct tp_list_entry entry = {tp_address_list_at(list, family, i), family};

			json_array_append_new(first, json_string(tp_list_entry_text(entry).text));
		}
	return json_pack("{sI so}", "count", (json_int_t)tp_address_list_count(list), "entries",
			 first);
}

/* `entries` is as people count them. The count of ranges corrects it where an edit has split an
 * entry, or taken several at once. */
static bool store(struct tp_update *update, struct tp_stored_feed *feed, json_int_t entries)
{
	json_int_t ranges = (json_int_t)tp_address_list_count(&feed->parts[TP_FEED_SET]);

	for (size_t i = 0; i < TP_FEED_PARTS; i++)
		if (tp_address_list_count(&feed->parts[i]) > TP_MAX_LIST_ENTRIES)
			return tp_fail(&update->outcome.error, "a feed has at most %d entries",
				       TP_MAX_LIST_ENTRIES);
	set_note(feed, "entries", entries < ranges || ranges == 0 ? ranges : entries);
	set_note(feed, "ranges", ranges);
	set_note(feed, "digest", digest_of(&feed->parts[TP_FEED_SET]));
	json_object_set_new(feed->notes, "added", describe_edits(&feed->parts[TP_FEED_ADDED]));
	json_object_set_new(feed->notes, "removed", describe_edits(&feed->parts[TP_FEED_REMOVED]));
	json_object_set_new(update->result, "entries", json_integer(note(feed, "entries")));
	return tp_feed_file_write(update->state_dir, update->name, feed, &update->outcome.error);
}

/* Edits */

/* How many of the ranges of `edit` make a difference to `set`. */
static json_int_t count_effective(const struct tp_address_list *set,
				  const struct tp_address_list *edit, bool adds)
{
	json_int_t count = 0;

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < edit->counts[family]; i++) {
			struct tp_range range = tp_address_list_at(edit, family, i);

			count += adds ? !tp_address_list_covers(set, family, range)
				      : tp_address_list_overlaps(set, family, range);
		}
	return count;
}

static void apply(struct tp_address_list *list, const struct tp_address_list *edit, bool adds)
{
	if (adds)
		tp_address_list_unite(list, edit);
	else
		tp_address_list_subtract(list, edit);
}

/* Returns how many ranges they had. */
static json_int_t forget_edits(struct tp_stored_feed *feed)
{
	size_t count = tp_address_list_count(&feed->parts[TP_FEED_ADDED]) +
		       tp_address_list_count(&feed->parts[TP_FEED_REMOVED]);

	tp_address_list_clear(&feed->parts[TP_FEED_ADDED]);
	tp_address_list_clear(&feed->parts[TP_FEED_REMOVED]);
	return (json_int_t)count;
}

static bool read_entries(struct tp_update *update, struct tp_address_list_builder *builder)
{
	json_t *entries = json_object_get(update->params, "entries");

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const char *text = json_string_value(json_array_get(entries, i));
		struct tp_list_entry entry;

		if (!text || !tp_list_entry_parse(text, &entry))
			return tp_outcome_refuse(
				&update->outcome, TP_RPC_INVALID_PARAMS,
				"entry %zu, \"%.100s\", is not an address, a prefix "
				"or a range",
				i + 1, text ? text : "");
		tp_address_list_add(builder, entry.family, entry.range);
	}
	return json_array_size(entries) > 0 ||
	       tp_outcome_refuse(&update->outcome, TP_RPC_INVALID_PARAMS, "there are no entries");
}

static char *summarise_edit(const struct tp_update *update, bool adds)
{
	json_t *entries = json_object_get(update->params, "entries");
	const char *verb = adds ? "added" : "removed";
	const char *first = json_string_value(json_array_get(entries, 0));

	if (json_array_size(entries) == 1)
		return tp_format("%s %s", verb, first);
	return tp_format("%s %s and %zu more", verb, first, json_array_size(entries) - 1);
}

static bool store_edit(struct tp_update *update, struct tp_stored_feed *feed,
		       struct tp_address_list_builder *entries)
{
	bool adds = update->kind == TP_UPDATE_ADD;
	json_int_t count = count_effective(&feed->parts[TP_FEED_SET], &entries->unsorted, adds);
	struct tp_address_list edit = tp_address_list_finish(entries);

	apply(&feed->parts[TP_FEED_SET], &edit, adds);
	apply(&feed->parts[TP_FEED_ADDED], &edit, adds);
	apply(&feed->parts[TP_FEED_REMOVED], &edit, !adds);
	tp_address_list_clear(&edit);
	/* Without a source there is no later list for them to outlast. */
	if (!update->source)
		forget_edits(feed);
	if (!feed->notes)
		feed->notes = json_object();
	update->result = json_pack("{sI}", adds ? "added" : "removed", count);
	update->summary = summarise_edit(update, adds);
	return store(update, feed, note(feed, "entries") + (adds ? count : -count));
}

/* An edit of a set whose file is gone would put the edit alone in force. */
static bool read_whole(struct tp_update *update, struct tp_stored_feed *feed)
{
	struct tp_error *error = &update->outcome.error;

	return tp_feed_file_read(update->state_dir, update->name, EVERYTHING, feed, error) &&
	       (feed->notes || !update->has_set ||
		tp_fail(error,
			"its stored set is gone; `turnpike feed load` or a refresh replaces it"));
}

static bool edit(struct tp_update *update, struct tp_stored_feed *feed)
{
	struct tp_address_list_builder entries = {0};
	bool is_stored = read_entries(update, &entries) && read_whole(update, feed) &&
			 store_edit(update, feed, &entries);

	tp_address_list_clear(&entries.unsorted);
	return is_stored;
}

/* Whole lists */

struct reading {
	struct tp_address_list list;
	struct tp_list_report report;
};

/* Closes `file`. */
static bool read_list(int file, const char *what, struct reading *reading, struct tp_error *error)
{
	struct tp_error cause;
	bool is_read = tp_list_read_file(file, &reading->list, &reading->report, &cause);

	close(file);
	return is_read || tp_fail(error, "cannot use %s: %s", what, cause.text);
}

static bool read_source_file(struct tp_update *update, struct reading *reading)
{
	struct tp_error *error = &update->outcome.error, cause;
	const char *path = update->source;

	update->stamp = tp_feed_stamp(path);
	if (!tp_list_read_path(path, &reading->list, &reading->report, &cause))
		return tp_fail(error, "cannot use %s: %s", path, cause.text);
	return tp_feed_stamp(path) == update->stamp ||
	       tp_fail(error, "%s changed while it was read", path);
}

static bool read_new_list(struct tp_update *update, struct reading *reading)
{
	struct tp_error *error = &update->outcome.error;

	if (update->download >= 0)
		return read_list(update->download, "the download", reading, error);
	if (update->kind == TP_UPDATE_REFRESH)
		return read_source_file(update, reading);

	int file = tp_upload_take(update->state_dir, tp_text_parameter(update->params, "upload"),
				  error);

	return file >= 0 && read_list(file, "the file", reading, error);
}

/* A whole new list is how a damaged file is mended. */
static void read_edits(const struct tp_update *update, struct tp_stored_feed *feed)
{
	struct tp_error error;

	if (!tp_feed_file_read(update->state_dir, update->name, EDITS, feed, &error))
		tp_log("feed %s loses its additions and removals: %s", update->name, error.text);
	if (!feed->notes)
		feed->notes = json_object();
}

/* Returns the change in the number of entries. */
static json_int_t repeat_edits(struct tp_stored_feed *feed)
{
	struct tp_address_list *set = &feed->parts[TP_FEED_SET];
	json_int_t change = count_effective(set, &feed->parts[TP_FEED_ADDED], true) -
			    count_effective(set, &feed->parts[TP_FEED_REMOVED], false);

	tp_stored_feed_repeat_edits(feed);
	return change;
}

static void note_reading(struct tp_update *update, struct tp_stored_feed *feed,
			 const struct tp_list_report *report)
{
	update->result = json_pack("{sI so}", "skipped", (json_int_t)report->skipped,
				   "skipped-lines", tp_skipped_lines_to_json(report));
	update->summary = tp_format("%s a list (entries: %zu, skipped lines: %zu)",
				    update->kind == TP_UPDATE_LOAD ? "loaded" : "read",
				    report->entries, report->skipped);
	json_object_update(feed->notes, update->result);
	set_note(feed, "read-at", time(NULL));
	if (update->kind == TP_UPDATE_REFRESH) {
		json_object_set_new(feed->notes, "source", tp_json_string(update->source));
		set_note(feed, "stamp", update->stamp);
		set_note(feed, "refreshed-at", time(NULL));
	}
}

static bool replace(struct tp_update *update, struct tp_stored_feed *feed)
{
	bool forgets = update->kind == TP_UPDATE_LOAD ||
		       json_is_true(json_object_get(update->params, "forget-edits"));
	struct reading reading = {0};

	if (!read_new_list(update, &reading)) {
		tp_address_list_clear(&reading.list);
		return false;
	}
	read_edits(update, feed);
	feed->parts[TP_FEED_SET] = reading.list;
	note_reading(update, feed, &reading.report);
	json_object_set_new(update->result, "forgotten-edits",
			    json_integer(forgets ? forget_edits(feed) : 0));
	return store(update, feed, (json_int_t)reading.report.entries + repeat_edits(feed));
}

/* The whole */

static bool run(struct tp_update *update, struct tp_stored_feed *feed)
{
	switch (update->kind) {
	case TP_UPDATE_OPEN:
		update->stamp = update->is_file ? tp_feed_stamp(update->source) : 0;
		return read_whole(update, feed);
	case TP_UPDATE_REFRESH:
	case TP_UPDATE_LOAD:
		return replace(update, feed);
	default:
		return edit(update, feed);
	}
}

static void sign(struct tp_update *update)
{
	char *user = update->params ? tp_access_user_name(update->user) : tp_format("turnpiked");
	char *signed_summary = tp_format("feed %s: %s %s", update->name, user, update->summary);

	free(update->summary);
	update->summary = signed_summary;
	free(user);
}

void tp_update_run(struct tp_update *update)
{
	struct tp_stored_feed feed = {0};

	if (run(update, &feed))
		update->notes = json_incref(feed.notes);
	else if (!update->outcome.code)
		tp_outcome_fail(&update->outcome, TP_RPC_FAILED);
	if (update->summary)
		sign(update);
	tp_stored_feed_clear(&feed);
}

void tp_update_clear(struct tp_update *update)
{
	json_decref(update->notes);
	json_decref(update->result);
	free(update->summary);
	free(update->source);
	free(update->name);
}
