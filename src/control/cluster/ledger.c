#include "control/cluster/ledger.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	VERSION = 1
};

static struct tp_state_file file_of(const char *state_dir, const char *name)
{
	return (struct tp_state_file){state_dir, "cluster", .name = name};
}

json_t *tp_ledger_read(const char *state_dir, const char *name)
{
	struct tp_error error;
	FILE *stream;

	if (!tp_state_file_open(file_of(state_dir, name), &stream, &error)) {
		tp_log("%s", error.text);
		return json_object();
	}
	if (!stream)
		return json_object();

	json_t *file = json_loadf(stream, 0, NULL);
	json_t *contents = json_incref(json_object_get(file, "contents"));
	bool is_known = json_integer_value(json_object_get(file, "version")) == VERSION;

	fclose(stream);
	json_decref(file);
	if (is_known && json_is_object(contents))
		return contents;
	json_decref(contents);
	tp_state_file_fail(file_of(state_dir, name),
			   "is damaged or from a later version of Turnpike, and is ignored",
			   &error);
	tp_log("%s", error.text);
	return json_object();
}

static bool write_json(FILE *stream, const void *file)
{
	return json_dumpf(file, stream, JSON_COMPACT) == 0 && fputc('\n', stream) != EOF;
}

void tp_ledger_write(const char *state_dir, const char *name, json_t *contents)
{
	json_t *file = json_pack("{si sO}", "version", VERSION, "contents", contents);
	struct tp_error error;

	if (!tp_state_file_replace(file_of(state_dir, name), write_json, file, &error))
		tp_log("%s", error.text);
	json_decref(file);
}

static bool drop(struct tp_state_file file, struct tp_error *error)
{
	char *path = tp_format("%s/%s", file.state_dir, file.folder);
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	bool is_gone =
		(folder >= 0 && unlinkat(folder, file.name, 0) == 0 && fsync(folder) == 0) ||
		errno == ENOENT ||
		tp_fail(error, "%s/%s cannot be deleted: %s", path, file.name, strerror(errno));

	if (folder >= 0)
		close(folder);
	free(path);
	return is_gone;
}

bool tp_ledger_drop_if_stale(const char *state_dir, const char *name, struct tp_error *error)
{
	char *path = tp_format("%s/%s", state_dir, name);
	bool is_stored = access(path, F_OK) == 0;

	free(path);
	return is_stored || drop(file_of(state_dir, name), error);
}
