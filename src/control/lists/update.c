#include "control/lists/update.h"

#include "base/hash.h"
#include "base/heap.h"
#include "base/log.h"
#include "config/feed_file.h"
#include "config/feed_use.h"
#include "config/list_reader.h"
#include "control/access.h"
#include "control/cluster/feed_lineage.h"
#include "control/parameters.h"
#include "ipc/json_text.h"
#include "ipc/upload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum {
	EDITS = 1 << TP_FEED_ADDED | 1 << TP_FEED_REMOVED,
	EVERYTHING = 1 << TP_FEED_SET | EDITS,
	LISTED_EDITS = 100,
};

static struct tp_feed_file file_of(const struct tp_update *update)
{
	return (struct tp_feed_file){update->state_dir, update->name, update->feed_kind};
}

static json_int_t count_of(const struct tp_stored_feed *feed, enum tp_feed_part part)
{
	return (json_int_t)feed->kind->count(&feed->parts[part]);
}

/* Notes */

static json_int_t note(const struct tp_stored_feed *feed, const char *key)
{
	return json_integer_value(json_object_get(feed->notes, key));
}

static void set_note(struct tp_stored_feed *feed, const char *key, json_int_t value)
{
	json_object_set_new(feed->notes, key, json_integer(value));
}

static uint64_t mix(uint64_t digest, struct tp_bytes bytes)
{
	for (size_t at = 0; at < bytes.size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, bytes.data + at, MIN(bytes.size - at, sizeof(word)));
		digest = tp_scatter(digest + 1) ^ word;
	}
	return tp_scatter(tp_scatter(digest) + bytes.size);
}

static json_int_t digest_of(const struct tp_stored_feed *feed)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < feed->kind->array_count; i++)
		digest = mix(digest, tp_feed_array_bytes(feed->kind, &feed->parts[TP_FEED_SET], i));
	return (json_int_t)(digest >> 1);
}

static json_t *describe_edits(const struct tp_stored_feed *feed, enum tp_feed_part part)
{
	json_t *first = json_array();

	feed->kind->list(&feed->parts[part], first, LISTED_EDITS);
	return json_pack("{sI so}", "count", count_of(feed, part), "entries", first);
}

/* `entries` is as people count them. The count of ranges corrects it where an edit has split an
 * entry, or taken several at once. */
static bool store(struct tp_update *update, struct tp_stored_feed *feed, json_int_t entries)
{
	json_int_t ranges = count_of(feed, TP_FEED_SET);
	bool is_exact = !feed->kind->merges_entries || ranges == 0;

	for (enum tp_feed_part part = 0; part < TP_FEED_PARTS; part++)
		if (count_of(feed, part) > TP_MAX_LIST_ENTRIES)
			return tp_fail(&update->outcome.error, "a feed has at most %d entries",
				       TP_MAX_LIST_ENTRIES);
	set_note(feed, "entries", entries < ranges || is_exact ? ranges : entries);
	set_note(feed, "ranges", ranges);
	set_note(feed, "digest", digest_of(feed));
	json_object_set_new(feed->notes, "added", describe_edits(feed, TP_FEED_ADDED));
	json_object_set_new(feed->notes, "removed", describe_edits(feed, TP_FEED_REMOVED));
	json_object_set_new(update->result, "entries", json_integer(note(feed, "entries")));
	return tp_feed_file_write(file_of(update), feed, &update->outcome.error);
}

/* Returns the change's stamp, or 0 without a cluster. The notes must be those from before it. */
static json_int_t mark_change(const struct tp_update *update, struct tp_stored_feed *feed,
			      enum tp_feed_change change)
{
	if (update->is_shared)
		return tp_feed_stamp_change(feed->notes,
					    tp_feed_version(feed->notes, update->source != NULL),
					    change, update->member);
	json_object_del(feed->notes, "cluster");
	return 0;
}

/* Edits */

/* How many entries of `edit` make a difference to the set. */
static json_int_t count_effective(const struct tp_stored_feed *feed, const union tp_feed_set *edit,
				  bool adds)
{
	return (json_int_t)feed->kind->count_effective(&feed->parts[TP_FEED_SET], edit, adds);
}

/* Returns how many entries they had. */
static json_int_t forget_edits(struct tp_stored_feed *feed)
{
	json_int_t count = count_of(feed, TP_FEED_ADDED) + count_of(feed, TP_FEED_REMOVED);

	feed->kind->clear(&feed->parts[TP_FEED_ADDED]);
	feed->kind->clear(&feed->parts[TP_FEED_REMOVED]);
	return count;
}

static bool read_entries(struct tp_update *update, union tp_feed_set *set)
{
	json_t *entries = json_object_get(update->params, "entries");

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const char *text = json_string_value(json_array_get(entries, i));

		if (!text || !update->feed_kind->add_entry(set, text))
			return tp_outcome_refuse(&update->outcome, TP_RPC_INVALID_PARAMS,
						 "entry %zu, \"%.100s\", is not %s", i + 1,
						 text ? text : "", update->feed_kind->entry_forms);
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

/* Returns how many entries made a difference. */
static json_int_t apply_edit(const struct tp_update *update, struct tp_stored_feed *feed,
			     union tp_feed_set *entries, bool adds)
{
	json_int_t count = count_effective(feed, entries, adds);

	feed->kind->finish(entries);
	feed->kind->apply(&feed->parts[TP_FEED_SET], entries, adds);
	feed->kind->apply(&feed->parts[TP_FEED_ADDED], entries, adds);
	feed->kind->apply(&feed->parts[TP_FEED_REMOVED], entries, !adds);
	/* Without a source there is no later list for them to outlast. */
	if (!update->source)
		forget_edits(feed);
	return count;
}

static bool store_edit(struct tp_update *update, struct tp_stored_feed *feed,
		       union tp_feed_set *entries)
{
	bool adds = update->kind == TP_UPDATE_ADD;
	json_int_t count = apply_edit(update, feed, entries, adds);

	if (!feed->notes)
		feed->notes = json_object();
	update->result = json_pack("{sI}", adds ? "added" : "removed", count);
	update->summary = summarise_edit(update, adds);

	json_int_t stamp = mark_change(update, feed, TP_FEED_EDITED);

	if (!store(update, feed, note(feed, "entries") + (adds ? count : -count)))
		return false;
	if (stamp)
		tp_feed_journal_edit(file_of(update), stamp, adds,
				     json_object_get(update->params, "entries"));
	return true;
}

/* An edit of a set whose file is gone would put the edit alone in force. */
static bool read_whole(struct tp_update *update, struct tp_stored_feed *feed)
{
	struct tp_error *error = &update->outcome.error;

	return tp_feed_file_read(file_of(update), EVERYTHING, feed, error) &&
	       (feed->notes || !update->has_set ||
		tp_fail(error,
			"its stored set is gone; `turnpike feed load` or a refresh replaces it"));
}

static bool edit(struct tp_update *update, struct tp_stored_feed *feed)
{
	union tp_feed_set entries = {0};
	bool is_stored = read_entries(update, &entries) && read_whole(update, feed) &&
			 store_edit(update, feed, &entries);

	feed->kind->clear(&entries);
	return is_stored;
}

/* Whole lists */

struct reading {
	const struct tp_feed_kind *kind;
	union tp_feed_set list;
	struct tp_list_report report;
};

/* Closes `file`. */
static bool read_list(int file, const char *what, struct reading *reading, struct tp_error *error)
{
	struct tp_error cause;
	bool is_read =
		tp_list_read_file(file, reading->kind, &reading->list, &reading->report, &cause);

	close(file);
	return is_read || tp_fail(error, "cannot use %s: %s", what, cause.text);
}

static bool read_source_file(struct tp_update *update, struct reading *reading)
{
	struct tp_error *error = &update->outcome.error, cause;
	const char *path = update->source;

	update->stamp = tp_feed_stamp(path);
	if (!tp_list_read_path(path, reading->kind, &reading->list, &reading->report, &cause))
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

	if (!tp_feed_file_read(file_of(update), EDITS, feed, &error))
		tp_log("feed %s loses its additions and removals: %s", update->name, error.text);
	if (!feed->notes)
		feed->notes = json_object();
}

/* Returns the change in the number of entries. */
static json_int_t repeat_edits(struct tp_stored_feed *feed)
{
	json_int_t change = count_effective(feed, &feed->parts[TP_FEED_ADDED], true) -
			    count_effective(feed, &feed->parts[TP_FEED_REMOVED], false);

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
	struct reading reading = {.kind = feed->kind};

	if (!read_new_list(update, &reading)) {
		feed->kind->clear(&reading.list);
		return false;
	}
	read_edits(update, feed);
	if (update->kind == TP_UPDATE_LOAD)
		mark_change(update, feed, TP_FEED_LOADED);
	else if (update->params)
		mark_change(update, feed, forgets ? TP_FEED_RESET : TP_FEED_REFRESHED);
	else
		json_object_del(json_object_get(feed->notes, "cluster"), "is-loaded");
	feed->parts[TP_FEED_SET] = reading.list;
	note_reading(update, feed, &reading.report);
	json_object_set_new(update->result, "forgotten-edits",
			    json_integer(forgets ? forget_edits(feed) : 0));
	return store(update, feed, (json_int_t)reading.report.entries + repeat_edits(feed));
}

/* The other member's feed */

static void swap_part(struct tp_stored_feed *a, struct tp_stored_feed *b, enum tp_feed_part part)
{
	union tp_feed_set kept = a->parts[part];

	a->parts[part] = b->parts[part];
	b->parts[part] = kept;
}

static void copy_note(struct tp_stored_feed *to, const struct tp_stored_feed *from, const char *key)
{
	if (json_object_set(to->notes, key, json_object_get(from->notes, key)) != 0)
		json_object_del(to->notes, key);
}

/* Returns the change in the number of entries. */
static json_int_t repeat_missing_edits(const struct tp_update *update, struct tp_stored_feed *feed)
{
	json_t *edits = tp_feed_missing_edits(file_of(update), feed->notes, update->member);
	json_int_t change = 0;

	for (size_t i = 0; i < json_array_size(edits); i++) {
		json_t *texts = json_object_get(json_array_get(edits, i), "entries");
		bool adds = json_is_true(json_object_get(json_array_get(edits, i), "adds"));
		union tp_feed_set entries = {0};

		for (size_t j = 0; j < json_array_size(texts); j++)
			feed->kind->add_entry(&entries,
					      json_string_value(json_array_get(texts, j)) ?: "");
		change += apply_edit(update, feed, &entries, adds) * (adds ? 1 : -1);
		feed->kind->clear(&entries);
	}
	json_decref(edits);
	return change;
}

static bool take_newer(struct tp_update *update, struct tp_stored_feed *feed,
		       struct tp_stored_feed *peers, struct tp_version own)
{
	static const char *const of_a_list[] = {"entries", "skipped", "skipped-lines", "read-at"};
	struct tp_version version = tp_feed_version(peers->notes, update->source != NULL);
	bool takes_set = !update->source || tp_feed_is_loaded(peers->notes);
	bool is_other_load = version.major != own.major && version.major > 0;

	update->needs_refresh =
		!takes_set && (is_other_load || !feed->notes ||
			       tp_stamp_from_json(tp_feed_lineage(peers->notes, "refresh")) >
				       tp_stamp_from_json(tp_feed_lineage(feed->notes, "refresh")));
	feed->notes = feed->notes ?: json_object();
	for (size_t i = 0; takes_set && i < TP_COUNT(of_a_list); i++)
		copy_note(feed, peers, of_a_list[i]);
	copy_note(feed, peers, "cluster");
	for (enum tp_feed_part part = takes_set ? TP_FEED_SET : TP_FEED_ADDED; part < TP_FEED_PARTS;
	     part++)
		swap_part(feed, peers, part);
	if (update->needs_refresh)
		json_object_del(feed->notes, "source"); /* So that a restart does not forget it. */

	json_int_t entries = note(feed, "entries") + (takes_set ? 0 : repeat_edits(feed));

	return store(update, feed, entries + repeat_missing_edits(update, feed));
}

/* It also mends a damaged file. */
static bool adopt(struct tp_update *update, struct tp_stored_feed *feed)
{
	struct tp_stored_feed peers = {.kind = feed->kind};
	bool has_source = update->source != NULL;
	struct tp_error ignored;
	bool is_good = tp_stored_feed_read(update->peers_feed, &peers) ||
		       tp_fail(&update->outcome.error, "what came is not a feed");

	tp_feed_file_read(file_of(update), EVERYTHING, feed, &ignored);
	update->result = json_object();
	update->summary = tp_format("took the other member's changes");

	struct tp_version own = tp_feed_version(feed->notes, has_source);

	if (is_good && tp_version_is_newer(tp_feed_version(peers.notes, has_source), own))
		is_good = take_newer(update, feed, &peers, own);
	tp_stored_feed_clear(&peers);
	return is_good;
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
	case TP_UPDATE_ADOPT:
		return adopt(update, feed);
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
	struct tp_stored_feed feed = {.kind = update->feed_kind};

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
