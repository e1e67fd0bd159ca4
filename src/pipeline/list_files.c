#include "pipeline/list_files.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/feed_file.h"
#include "config/list_reader.h"
#include "policy/country_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *tp_list_path(const char *folder, const char *file)
{
	return file[0] == '/' ? tp_format("%s", file) : tp_format("%s/%s", folder, file);
}

/* Takes `list`, which is NULL after a failure. */
static bool adopt(struct tp_lists *lists, struct tp_list *list)
{
	if (!list)
		return false;
	tp_list_release(tp_lists_put(lists, list));
	tp_list_release(list);
	return true;
}

static struct tp_file_stamp stored_stamp(const char *state_dir, const char *name)
{
	char *path = tp_format("%s/" TP_FEED_FOLDER "/%s" TP_FEED_SUFFIX, state_dir, name);
	struct tp_file_stamp stamp = tp_file_stamp_at(path);

	free(path);
	return stamp;
}

struct tp_list *tp_stored_feed_list(const char *state_dir, const char *name, struct tp_error *error)
{
	/* Taken first, so that it is never newer than the set. */
	struct tp_file_stamp stamp = stored_stamp(state_dir, name);
	struct tp_address_list set;

	if (!tp_feed_file_read_set(state_dir, name, &set, error))
		return NULL;

	struct tp_list *list = tp_list_create(TP_LIST_FEED, name, set);

	list->origin.stamp = stamp;
	return list;
}

static bool read_list(const char *path, struct tp_address_list *set, struct tp_list_report *report,
		      struct tp_error *error)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (file < 0)
		return tp_fail(error, "%s", strerror(errno));

	bool is_read = tp_list_read(file, set, report, error);

	close(file);
	return is_read;
}

static struct tp_list *read_source(const struct tp_feed_config *feed, const char *folder,
				   struct tp_list_report *report, struct tp_error *error)
{
	char *path = tp_list_path(folder, feed->file);
	struct tp_address_list set = {0};
	struct tp_error cause;
	bool is_read = read_list(path, &set, report, &cause) ||
		       tp_fail(error, "feeds.%s.file: %s: %s", feed->name, path, cause.text);

	free(path);
	return is_read ? tp_list_create(TP_LIST_FEED, feed->name, set) : NULL;
}

/* turnpiked stores a new feed only after its commit, which would by then have judged every session
 * by an empty set. If the feed's own file is bad, turnpiked is the one to say so. */
static struct tp_list *read_feed(const struct tp_feed_config *feed, const char *state_dir,
				 struct tp_error *error)
{
	struct tp_list_report report;
	struct tp_error ignored;
	bool is_stored = stored_stamp(state_dir, feed->name).inode != 0;
	struct tp_list *list =
		feed->file && !is_stored ? read_source(feed, state_dir, &report, &ignored) : NULL;

	return list ?: tp_stored_feed_list(state_dir, feed->name, error);
}

bool tp_lists_read_feeds(struct tp_lists *lists, const char *state_dir, struct tp_error *error)
{
	for (size_t i = 0; i < lists->config->feed_count; i++) {
		const struct tp_feed_config *feed = &lists->config->feeds[i];
		bool is_current =
			lists->feeds[i] && tp_file_stamp_equal(lists->feeds[i]->origin.stamp,
							       stored_stamp(state_dir, feed->name));

		if (!is_current && !adopt(lists, read_feed(feed, state_dir, error)))
			return false;
	}
	return true;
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
