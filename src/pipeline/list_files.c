#include "pipeline/list_files.h"

#include "base/log.h"
#include "config/feed_file.h"
#include "config/feed_use.h"
#include "config/list_reader.h"
#include "policy/country_file.h"

#include <stdlib.h>
#include <string.h>

/* Takes `list`, which is NULL after a failure. */
static bool adopt(struct tp_lists *lists, struct tp_list *list)
{
	if (!list)
		return false;
	tp_list_release(tp_lists_put(lists, list));
	tp_list_release(list);
	return true;
}

static struct tp_feed_file file_of(const char *state_dir, const struct tp_feed_config *feed)
{
	return (struct tp_feed_file){state_dir, feed->name, tp_feed_kind(feed->type)};
}

static struct tp_file_stamp stored_stamp(const char *state_dir, const struct tp_feed_config *feed)
{
	char *path = tp_feed_file_path(file_of(state_dir, feed));
	struct tp_file_stamp stamp = tp_file_stamp_at(path);

	free(path);
	return stamp;
}

struct tp_list *tp_stored_feed_list(const char *state_dir, const struct tp_feed_config *feed,
				    struct tp_error *error)
{
	/* Taken first, so that it is never newer than the set. */
	struct tp_file_stamp stamp = stored_stamp(state_dir, feed);
	union tp_feed_set set;

	if (!tp_feed_file_read_set(file_of(state_dir, feed), &set, error))
		return NULL;

	struct tp_list *list = tp_list_of_feed(feed, &set);

	list->origin.stamp = stamp;
	return list;
}

static struct tp_list *read_source(const struct tp_feed_config *feed, const char *folder,
				   struct tp_list_report *report, struct tp_error *error)
{
	char *path = tp_list_path(folder, feed->file);
	union tp_feed_set set = {0};
	struct tp_error cause;
	bool is_read = tp_list_read_path(path, tp_feed_kind(feed->type), &set, report, &cause) ||
		       tp_fail(error, "feeds.%s.file: %s: %s", feed->name, path, cause.text);

	free(path);
	return is_read ? tp_list_of_feed(feed, &set) : NULL;
}

/* The set that turnpiked is about to store for a new file. It does so only after the commit, which
 * would by then have judged every session by an old set or none. NULL if the stored set stands, or
 * if the file is bad, which turnpiked is the one to say. */
static struct tp_list *foresee(const struct tp_feed_config *feed, const char *state_dir)
{
	struct tp_file_stamp stamp = stored_stamp(state_dir, feed);
	char *path = tp_list_path(state_dir, feed->file);
	struct tp_stored_feed stored;
	struct tp_list_report report;
	struct tp_error ignored;
	struct tp_list *list = NULL;

	tp_feed_file_read(file_of(state_dir, feed), 1 << TP_FEED_ADDED | 1 << TP_FEED_REMOVED,
			  &stored, &ignored);
	if (!tp_feed_was_read_from(stored.notes, path, tp_feed_stamp(path)) &&
	    tp_list_read_path(path, stored.kind, &stored.parts[TP_FEED_SET], &report, &ignored)) {
		tp_stored_feed_repeat_edits(&stored);
		list = tp_list_of_feed(feed, &stored.parts[TP_FEED_SET]);
		list->origin.stamp = stamp;
		stored.parts[TP_FEED_SET] = (union tp_feed_set){0};
	}
	tp_stored_feed_clear(&stored);
	free(path);
	return list;
}

static bool has_same_file(const struct tp_config *config, const struct tp_feed_config *feed)
{
	for (size_t i = 0; i < config->feed_count; i++)
		if (strcmp(config->feeds[i].name, feed->name) == 0)
			return config->feeds[i].type == feed->type && config->feeds[i].file &&
			       strcmp(config->feeds[i].file, feed->file) == 0;
	return false;
}

static void read_feed(struct tp_lists *lists, size_t index, const struct tp_config *running,
		      const char *state_dir)
{
	const struct tp_feed_config *feed = &lists->config->feeds[index];
	const struct tp_list *inherited = lists->feeds[index];
	struct tp_file_stamp stamp = stored_stamp(state_dir, feed);
	bool is_stored = stamp.inode != 0;
	bool has_new_file = feed->file && (running ? !has_same_file(running, feed) : !is_stored);
	struct tp_error error;

	if (has_new_file && adopt(lists, foresee(feed, state_dir)))
		return;
	if (inherited && (!is_stored || tp_file_stamp_equal(inherited->origin.stamp, stamp)))
		return;
	if (!adopt(lists, tp_stored_feed_list(state_dir, feed, &error)))
		tp_log("feed/%s %s: %s", feed->name,
		       inherited ? "keeps the set in force" : "has no set, and matches nothing",
		       error.text);
}

void tp_lists_read_feeds(struct tp_lists *lists, const struct tp_config *running,
			 const char *state_dir)
{
	for (size_t i = 0; i < lists->config->feed_count; i++)
		read_feed(lists, i, running, state_dir);
}

struct tp_list *tp_configured_countries(const struct tp_config *config, const char *folder,
					struct tp_error *error)
{
	char *path = tp_list_path(folder, config->countries_file);
	struct tp_list *list = tp_country_file_read(path, config->countries_file, error);

	free(path);
	return list;
}

bool tp_lists_read_countries(struct tp_lists *lists, const char *folder, struct tp_error *error)
{
	return !lists->config->countries_file || lists->countries ||
	       adopt(lists, tp_configured_countries(lists->config, folder, error));
}

void tp_lists_recover_countries(struct tp_lists *lists, const char *state_dir)
{
	struct tp_error error, no_copy;

	if (tp_lists_read_countries(lists, state_dir, &error))
		return;
	if (adopt(lists,
		  tp_country_file_restore(state_dir, lists->config->countries_file, &no_copy)))
		tp_log("%s; the last good database takes its place", error.text);
	else
		tp_log("%s; no address has a country", error.text);
}

bool tp_lists_read_sources(struct tp_lists *lists, const char *folder, struct tp_error *error)
{
	for (size_t i = 0; i < lists->config->feed_count; i++) {
		const struct tp_feed_config *feed = &lists->config->feeds[i];
		struct tp_list_report report = {0};

		if (!feed->file)
			tp_log("feed/%s has no file, so it is taken to be empty", feed->name);
		else if (!adopt(lists, read_source(feed, folder, &report, error)))
			return false;
		if (report.skipped > 0)
			tp_log("feed/%s: skipped %zu of its file's lines, first line %zu",
			       feed->name, report.skipped, report.lines[0].number);
	}
	return true;
}
