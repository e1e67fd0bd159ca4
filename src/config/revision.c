/* "config" is the last key and starts a line, so the head can be read without it. */
#include "config/revision.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	FORMAT = 1,
	PASSWD_ENTRY_SIZE = 4096,
};

#define TIME_FORMAT "%FT%TZ"
#define CONFIG_LINE " \"config\": "

static json_t *time_to_json(time_t moment)
{
	char stamp[sizeof("2000-01-01T00:00:00Z")];
	struct tm parts;

	if (gmtime_r(&moment, &parts) == NULL ||
	    strftime(stamp, sizeof(stamp), TIME_FORMAT, &parts) == 0)
		return NULL;
	return json_string(stamp);
}

time_t tp_revision_deadline(const json_t *head)
{
	const char *stamp = json_string_value(json_object_get(head, "confirm-by"));
	struct tm parts = {0};

	return stamp != NULL && strptime(stamp, TIME_FORMAT, &parts) != NULL ? timegm(&parts) : 0;
}

static json_t *own_user(void)
{
	char buffer[PASSWD_ENTRY_SIZE];
	struct passwd entry, *found = NULL;

	getpwuid_r(geteuid(), &entry, buffer, sizeof(buffer), &found);

	json_t *name = found != NULL ? json_string(found->pw_name) : NULL;
	return name != NULL ? name : json_sprintf("%u", geteuid());
}

/* NULL if the note holds text that is not UTF-8, or half of a deadline. */
static json_t *wrap(json_t *document, const struct tp_revision_note *note)
{
	json_t *revision =
		json_pack("{si so so so}", "format", FORMAT, "time", time_to_json(time(NULL)),
			  "user", note->user != NULL ? json_string(note->user) : own_user(),
			  "comment", note->comment ? json_string(note->comment) : json_null());
	bool whole = (note->confirm_by != 0) == (note->rollback_to != 0);

	if (whole && note->confirm_by != 0)
		whole = json_object_update_new(
				revision,
				json_pack("{so sI}", "confirm-by", time_to_json(note->confirm_by),
					  "rollback-to", (json_int_t)note->rollback_to)) == 0;
	if (whole && note->tenant != NULL)
		whole = json_object_set_new(revision, "tenant", json_string(note->tenant)) == 0;
	if (whole && json_object_set(revision, "config", document) == 0)
		return revision;
	json_decref(revision);
	return NULL;
}

bool tp_revision_write(FILE *file, json_t *document, const struct tp_revision_note *note)
{
	json_t *revision = wrap(document, note);

	if (revision == NULL) {
		errno = EINVAL;
		return false;
	}

	bool written = json_dumpf(revision, file, JSON_INDENT(1)) == 0 && fputc('\n', file) != EOF;
	json_decref(revision);
	return written;
}

static bool is_revision(const json_t *revision, const json_error_t *syntax, const char *path,
			struct tp_error *error)
{
	const json_t *format = json_object_get(revision, "format");

	if (revision == NULL)
		return tp_fail(error, "cannot read %s: bad JSON in line %d", path, syntax->line);
	if (json_is_integer(format) && json_integer_value(format) != FORMAT)
		return tp_fail(error,
			       "%s has format %" JSON_INTEGER_FORMAT
			       "; this version reads format %d",
			       path, json_integer_value(format), FORMAT);
	if (!json_is_integer(format) || !json_is_object(json_object_get(revision, "config")))
		return tp_fail(error, "%s is not a revision: it needs \"format\" and \"config\"",
			       path);
	return true;
}

json_t *tp_revision_read_config(FILE *file, const char *path, struct tp_error *error)
{
	json_error_t syntax;
	json_t *revision = json_loadf(file, JSON_REJECT_DUPLICATES, &syntax), *config = NULL;

	if (is_revision(revision, &syntax, path, error))
		config = json_incref(json_object_get(revision, "config"));
	json_decref(revision);
	return config;
}

struct head_reader {
	FILE *file;
	char *line;
	size_t capacity;
	const char *rest; /* What the parser has yet to get of the line. */
	bool ended;
};

/* Gives the parser the file with an empty configuration. One in another layout is given whole. */
static size_t feed_head(void *buffer, size_t room, void *context)
{
	struct head_reader *reader = context;

	if (*reader->rest == '\0') {
		if (reader->ended || getline(&reader->line, &reader->capacity, reader->file) < 0)
			return 0;
		reader->ended = strcmp(reader->line, CONFIG_LINE "{\n") == 0;
		reader->rest = reader->ended ? CONFIG_LINE "{}}" : reader->line;
	}

	size_t size = strnlen(reader->rest, room);
	memcpy(buffer, reader->rest, size);
	reader->rest += size;
	return size;
}

json_t *tp_revision_read_head(FILE *file, const char *path, struct tp_error *error)
{
	struct head_reader reader = {.file = file, .rest = ""};
	json_error_t syntax;
	json_t *head = json_load_callback(feed_head, &reader, JSON_REJECT_DUPLICATES, &syntax);

	free(reader.line);
	if (!is_revision(head, &syntax, path, error)) {
		json_decref(head);
		return NULL;
	}
	json_object_del(head, "format");
	json_object_del(head, "config");
	return head;
}
