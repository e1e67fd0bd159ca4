#include "control/cluster/feed_lineage.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/ledger.h"

#include <stdio.h>
#include <sys/param.h>

static json_int_t number_at(const json_t *object, const char *key)
{
	return tp_stamp_from_json(json_object_get(object, key));
}

/* A feed from before the cluster ranks below every load, and the larger above the smaller. */
struct tp_version tp_feed_version(const json_t *notes, bool has_source)
{
	if (tp_feed_lineage(notes, "version"))
		return tp_version_from_json(tp_feed_lineage(notes, "version"));

	json_int_t size = has_source ? number_at(json_object_get(notes, "added"), "count") +
					       number_at(json_object_get(notes, "removed"), "count")
				     : number_at(notes, "entries");
	json_int_t digest = json_integer_value(json_object_get(notes, "digest"));

	return size > 0 ? (struct tp_version){size, has_source ? 0 : digest % INT32_MAX}
			: TP_NO_VERSION;
}

struct member_key {
	char text[sizeof("seen-4294967295")];
};

/* Of the stamp of the member's last change that has gone into the feed. */
static struct member_key seen_key(unsigned member)
{
	struct member_key key;

	snprintf(key.text, sizeof(key.text), "seen-%u", member);
	return key;
}

json_int_t tp_feed_stamp_change(json_t *notes, struct tp_version before, enum tp_feed_change change,
				unsigned member)
{
	json_t *lineage = json_deep_copy(json_object_get(notes, "cluster")) ?: json_object();
	bool is_first = before.major == TP_NO_VERSION.major;
	json_int_t stamp = tp_stamp_after(MAX(before.major, before.minor), member);
	struct tp_version version = {is_first ? -stamp : before.major, stamp};

	if (change == TP_FEED_LOADED || change == TP_FEED_RESET)
		version.major = stamp;
	if (change != TP_FEED_EDITED)
		json_object_set_new(lineage, "is-loaded", json_boolean(change == TP_FEED_LOADED));
	if (change == TP_FEED_REFRESHED || change == TP_FEED_RESET)
		json_object_set_new(lineage, "refresh", json_integer(stamp));
	json_object_set_new(lineage, "version", tp_version_to_json(version));
	json_object_set_new(lineage, seen_key(member).text, json_integer(stamp));
	json_object_set_new(notes, "cluster", lineage);
	return stamp;
}

static char *journal_name(struct tp_feed_file file)
{
	return tp_format("edits-%s%s.json", file.name, file.kind->suffix);
}

static size_t size_of(const json_t *edit)
{
	return json_array_size(json_object_get(edit, "entries"));
}

void tp_feed_journal_edit(struct tp_feed_file file, json_int_t stamp, bool adds, json_t *entries)
{
	char *name = journal_name(file);
	json_t *journal = tp_ledger_read(file.state_dir, name), *edits = json_array();
	size_t total = 0;

	json_array_extend(edits, json_object_get(journal, "edits"));
	json_array_append_new(
		edits, json_pack("{sI sb sO}", "stamp", stamp, "adds", adds, "entries", entries));
	for (size_t i = 0; i < json_array_size(edits); i++)
		total += size_of(json_array_get(edits, i));
	for (; total > TP_MOST_JOURNAL_ENTRIES; json_array_remove(edits, 0)) {
		total -= size_of(json_array_get(edits, 0));
		json_object_set(journal, "forgotten",
				json_object_get(json_array_get(edits, 0), "stamp"));
	}
	json_object_set_new(journal, "edits", edits);
	tp_ledger_write(file.state_dir, name, journal);
	json_decref(journal);
	free(name);
}

json_t *tp_feed_missing_edits(struct tp_feed_file file, json_t *notes, unsigned member)
{
	char *name = journal_name(file);
	json_t *journal = tp_ledger_read(file.state_dir, name), *missing = json_array();
	json_t *edits = json_object_get(journal, "edits");
	struct tp_version version = tp_feed_version(notes, false);
	/* A load replaces the edits before it, whether or not it has seen them. */
	json_int_t newest = MAX(version.major,
				tp_stamp_from_json(tp_feed_lineage(notes, seen_key(member).text)));

	if (number_at(journal, "forgotten") > newest)
		tp_log("cluster: feed %s loses edits: more than %d entries changed while the "
		       "members "
		       "were apart",
		       file.name, TP_MOST_JOURNAL_ENTRIES);
	for (size_t i = 0; i < json_array_size(edits); i++) {
		json_t *edit = json_array_get(edits, i);

		if (number_at(edit, "stamp") > newest) {
			json_array_append(missing, edit);
			version.minor = MAX(version.minor, number_at(edit, "stamp"));
		}
	}
	if (json_array_size(missing) > 0)
		tp_feed_stamp_change(notes, version, TP_FEED_EDITED, member);
	json_decref(journal);
	free(name);
	return missing;
}
