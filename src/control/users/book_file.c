#include "control/users/book_file.h"

#include "config/state_file.h"

enum {
	VERSION = 1
};

struct contents {
	const struct tp_book_file *file;
	json_t *entries;
};

static struct tp_state_file place_of(const struct tp_book_file *file, const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", .name = file->name};
}

json_t *tp_book_file_load(const struct tp_book_file *file, const char *state_dir,
			  struct tp_error *error)
{
	FILE *stream;

	if (!tp_state_file_open(place_of(file, state_dir), &stream, error))
		return NULL;
	if (!stream)
		return json_object();

	json_auto_t *document = json_loadf(stream, 0, NULL), *entries = json_object();
	json_t *items = json_object_get(document, file->list);
	json_int_t version = json_integer_value(json_object_get(document, "version"));
	bool is_good = version == VERSION && json_is_array(items);

	fclose(stream);
	for (size_t i = 0; is_good && i < json_array_size(items); i++)
		is_good = file->read(json_array_get(items, i), entries);
	if (is_good)
		return json_incref(entries);
	tp_state_file_fail(place_of(file, state_dir),
			   version > VERSION ? "was written by a later version of Turnpike"
					     : file->if_damaged,
			   error);
	return NULL;
}

static bool write_contents(FILE *stream, const void *argument)
{
	const struct contents *contents = argument;
	const char *key, *separator = "\n";
	json_t *entry;

	fprintf(stream, "{\"version\": %d, \"%s\": [", VERSION, contents->file->list);
	json_object_foreach (contents->entries, key, entry) {
		json_auto_t *item = contents->file->write(key, entry);

		if (fputs(separator, stream) == EOF || json_dumpf(item, stream, JSON_COMPACT) != 0)
			return false;
		separator = ",\n";
	}
	return fputs("\n]}\n", stream) != EOF;
}

bool tp_book_file_store(const struct tp_book_file *file, const char *state_dir, json_t *entries,
			struct tp_error *error)
{
	return tp_state_file_replace(place_of(file, state_dir), write_contents,
				     &(struct contents){file, entries}, error);
}
