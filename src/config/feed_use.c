#include "config/feed_use.h"

#include "base/file_stamp.h"
#include "base/hash.h"
#include "base/heap.h"
#include "config/feed_file.h"
#include "config/literal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *tp_list_path(const char *folder, const char *file)
{
	return file[0] == '/' ? tp_format("%s", file) : tp_format("%s/%s", folder, file);
}

const struct tp_feed_kind *tp_feed_kind_in(const json_t *settings)
{
	const char *type = json_string_value(json_object_get(settings, "type"));

	return type && strcmp(type, tp_domain_feed.name) == 0 ? &tp_domain_feed : &tp_address_feed;
}

char *tp_feed_path(const json_t *settings, const char *state_dir)
{
	const char *file = json_string_value(json_object_get(settings, "file"));

	return file != NULL ? tp_list_path(state_dir, file) : NULL;
}

/* The device's number is left out, since a reboot may change it. */
json_int_t tp_feed_stamp(const char *path)
{
	struct tp_file_stamp stamp = tp_file_stamp_at(path);
	uint64_t mixed =
		tp_scatter(tp_scatter(tp_scatter(stamp.inode) + stamp.size) + stamp.changed_ns);

	return stamp.inode != 0 ? (json_int_t)(mixed >> 1 | 1) : 0;
}

bool tp_feed_was_read_from(const json_t *notes, const char *source, json_int_t stamp)
{
	const char *noted = json_string_value(json_object_get(notes, "source"));

	return noted != NULL && source != NULL && strcmp(noted, source) == 0 &&
	       json_integer_value(json_object_get(notes, "stamp")) == stamp;
}

/* Takes over `path`. What this user may not look at is not known to be missing. */
static bool is_missing(char *path)
{
	bool missing = path == NULL || (access(path, F_OK) != 0 && errno == ENOENT);

	free(path);
	return missing;
}

static void collect_names(json_t *value, json_t *names)
{
	const char *key = json_string_value(value);
	json_t *child;
	size_t index;

	if (key != NULL && tp_name_of_kind(key, "feed") != NULL)
		json_object_set_new(names, tp_name_of_kind(key, "feed"), json_true());
	json_object_foreach (value, key, child)
		collect_names(child, names);
	json_array_foreach (value, index, child)
		collect_names(child, names);
}

/* A port's xdp.feeds may leave out "feed/". */
static void collect_bare_names(json_t *ports, json_t *names)
{
	const char *key;
	json_t *port, *name;
	size_t index;

	json_object_foreach (ports, key, port) {
		json_t *feeds = json_object_get(json_object_get(port, "xdp"), "feeds");

		json_array_foreach (feeds, index, name)
			json_object_set_new(names, json_string_value(name), json_true());
	}
}

json_t *tp_feed_warnings(json_t *document, const char *state_dir, bool is_committed)
{
	json_t *feeds = json_object_get(document, "feeds"), *used = json_object(), *settings;
	json_t *warnings = NULL;
	const char *name;

	if (feeds != NULL)
		collect_names(document, used);
	collect_bare_names(json_object_get(document, "ports"), used);
	json_object_foreach (feeds, name, settings) {
		if (json_object_get(used, name) == NULL ||
		    !is_missing(tp_feed_file_path(
			    (struct tp_feed_file){state_dir, name, tp_feed_kind_in(settings)})) ||
		    (!is_committed && !is_missing(tp_feed_path(settings, state_dir))))
			continue;
		if (warnings == NULL)
			warnings = json_array();
		json_array_append_new(
			warnings,
			json_sprintf(
				"feed/%s has no set yet, and matches nothing until it gets one",
				name));
	}
	json_decref(used);
	return warnings;
}
