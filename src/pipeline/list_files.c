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

bool tp_lists_read_feeds(struct tp_lists *lists, const char *state_dir, struct tp_error *error)
{
	for (size_t i = 0; i < lists->config->feed_count; i++) {
		const char *name = lists->config->feeds[i].name;
		bool is_current =
			lists->feeds[i] && tp_file_stamp_equal(lists->feeds[i]->origin.stamp,
							       stored_stamp(state_dir, name));

		if (!is_current && !adopt(lists, tp_stored_feed_list(state_dir, name, error)))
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

static struct tp_list *read_source(const char *name, const char *path, struct tp_error *error)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	struct tp_address_list set;
	struct tp_list_report report;
	struct tp_error cause;
	bool is_read = file >= 0 ? tp_list_read(file, &set, &report, &cause)
				 : tp_fail(&cause, "%s", strerror(errno));

	if (file >= 0)
		close(file);
	if (!is_read) {
		tp_fail(error, "feeds.%s.file: %s: %s", name, path, cause.text);
		return NULL;
	}
	if (report.skipped > 0)
		tp_log("feed/%s: skipped %zu of the lines in %s, first line %zu", name,
		       report.skipped, path, report.lines[0].number);
	return tp_list_create(TP_LIST_FEED, name, set);
}

bool tp_lists_read_sources(struct tp_lists *lists, const char *folder, struct tp_error *error)
{
	for (size_t i = 0; i < lists->config->feed_count; i++) {
		const struct tp_feed_config *feed = &lists->config->feeds[i];

		if (!feed->file) {
			tp_log("feed/%s has no file, so it is taken to be empty", feed->name);
			continue;
		}

		char *path = tp_list_path(folder, feed->file);
		bool is_read = adopt(lists, read_source(feed->name, path, error));

		free(path);
		if (!is_read)
			return false;
	}
	return true;
}
