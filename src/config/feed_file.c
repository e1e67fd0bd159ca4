/* The first line is JSON: the version, the notes, and each part's counts and checksum. The parts'
 * arrays follow as they are in memory, so that reading is all but free. */
#include "config/feed_file.h"

#include "base/heap.h"
#include "base/limits.h"
#include "config/state_file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored ranges are little-endian");

enum {
	VERSION = 1,
	MAX_HEAD_SIZE = 1 << 16,
};

struct file_name {
	char text[2 * TP_NAME_SIZE];
};

static struct tp_state_file state_file_of(struct tp_feed_file file, struct file_name *room)
{
	snprintf(room->text, sizeof(room->text), "%s%s", file.name, file.kind->suffix);
	return (struct tp_state_file){file.state_dir, TP_FEED_FOLDER, .name = room->text};
}

char *tp_feed_file_path(struct tp_feed_file file)
{
	return tp_format("%s/" TP_FEED_FOLDER "/%s%s", file.state_dir, file.name,
			 file.kind->suffix);
}

static uLong add_to_checksum(uLong sum, struct tp_bytes bytes)
{
	return bytes.size > 0 ? crc32_z(sum, bytes.data, bytes.size) : sum;
}

void tp_stored_feed_repeat_edits(struct tp_stored_feed *feed)
{
	feed->kind->apply(&feed->parts[TP_FEED_SET], &feed->parts[TP_FEED_ADDED], true);
	feed->kind->apply(&feed->parts[TP_FEED_SET], &feed->parts[TP_FEED_REMOVED], false);
}

void tp_stored_feed_clear(struct tp_stored_feed *feed)
{
	json_decref(feed->notes);
	feed->notes = NULL;
	for (size_t i = 0; i < TP_FEED_PARTS; i++)
		feed->kind->clear(&feed->parts[i]);
}

/* Writing */

static json_t *describe_part(const struct tp_feed_kind *kind, const union tp_feed_set *part)
{
	json_t *description = json_object();
	uLong sum = 0;

	for (size_t i = 0; i < kind->array_count; i++) {
		json_object_set_new(description, kind->arrays[i].name,
				    json_integer((json_int_t)kind->array(part, i).count));
		sum = add_to_checksum(sum, tp_feed_array_bytes(kind, part, i));
	}
	json_object_set_new(description, "crc32", json_integer((json_int_t)sum));
	return description;
}

static bool write_head(FILE *stream, const struct tp_stored_feed *feed)
{
	json_t *parts = json_array();

	for (size_t i = 0; i < TP_FEED_PARTS; i++)
		json_array_append_new(parts, describe_part(feed->kind, &feed->parts[i]));

	json_t *head = json_pack("{si so so}", "version", VERSION, "parts", parts, "notes",
				 feed->notes != NULL ? json_incref(feed->notes) : json_object());
	bool written = json_dumpf(head, stream, JSON_COMPACT) == 0 && fputc('\n', stream) != EOF;
	json_decref(head);
	return written;
}

static bool write_feed(FILE *stream, const void *contents)
{
	const struct tp_stored_feed *feed = contents;
	bool written = write_head(stream, feed);

	for (size_t i = 0; i < TP_FEED_PARTS; i++) {
		for (size_t j = 0; written && j < feed->kind->array_count; j++) {
			struct tp_bytes bytes = tp_feed_array_bytes(feed->kind, &feed->parts[i], j);

			written = bytes.size == 0 || fwrite(bytes.data, bytes.size, 1, stream) == 1;
		}
	}
	return written;
}

bool tp_feed_file_write(struct tp_feed_file file, const struct tp_stored_feed *feed,
			struct tp_error *error)
{
	struct file_name room;

	return tp_state_file_replace(state_file_of(file, &room), write_feed, feed, error);
}

/* Reading */

static json_t *read_head(FILE *stream)
{
	char *line = tp_allocate(MAX_HEAD_SIZE, 1);
	json_t *head =
		fgets(line, MAX_HEAD_SIZE, stream) != NULL ? json_loads(line, 0, NULL) : NULL;

	free(line);
	return head;
}

/* Gives the arrays their counts. It believes none that the rest of the file could not hold. */
static bool measure_part(FILE *stream, const json_t *description, const struct tp_feed_kind *kind,
			 struct tp_feed_array *arrays, size_t *size)
{
	struct stat status;

	for (size_t i = 0; i < kind->array_count; i++) {
		const json_t *count = json_object_get(description, kind->arrays[i].name);

		arrays[i].count = (size_t)json_integer_value(count);
		if (!json_is_integer(count) || arrays[i].count > UINT32_MAX)
			return false;
		*size += arrays[i].count * kind->arrays[i].item_size;
	}
	return fstat(fileno(stream), &status) == 0 &&
	       (off_t)*size <= status.st_size - ftello(stream);
}

/* Without a `part`, it is passed over. */
static bool read_part(FILE *stream, const json_t *description, const struct tp_feed_kind *kind,
		      union tp_feed_set *part)
{
	const json_t *stored_sum = json_object_get(description, "crc32");
	struct tp_feed_array arrays[TP_MAX_FEED_ARRAYS] = {0};
	size_t missing = 0;
	uLong sum = 0;

	if (!json_is_integer(stored_sum) ||
	    !measure_part(stream, description, kind, arrays, &missing))
		return false;
	if (part == NULL)
		return fseeko(stream, (off_t)missing, SEEK_CUR) == 0;
	for (size_t i = 0; i < kind->array_count; i++) {
		size_t size = arrays[i].count * kind->arrays[i].item_size;

		arrays[i].items = tp_allocate(size, 1);
		missing -= fread(arrays[i].items, 1, size, stream);
		sum = add_to_checksum(sum, (struct tp_bytes){arrays[i].items, size});
	}
	return kind->restore(part, arrays) && missing == 0 &&
	       (json_int_t)sum == json_integer_value(stored_sum);
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_feed(FILE *stream, unsigned wanted, struct tp_stored_feed *feed)
{
	json_t *head = read_head(stream), *parts = json_object_get(head, "parts");
	json_int_t version = json_integer_value(json_object_get(head, "version"));

	feed->notes = json_incref(json_object_get(head, "notes"));

	bool good = version == VERSION && json_is_object(feed->notes);
	for (size_t i = 0; good && i < TP_FEED_PARTS; i++)
		good = read_part(stream, json_array_get(parts, i), feed->kind,
				 wanted >> i & 1 ? &feed->parts[i] : NULL);
	json_decref(head);
	if (version > VERSION)
		return "was written by a later version of Turnpike";
	return good ? NULL : "is damaged; `turnpike feed load` or a refresh replaces it";
}

bool tp_feed_file_read(struct tp_feed_file file, unsigned wanted, struct tp_stored_feed *feed,
		       struct tp_error *error)
{
	struct file_name room;
	struct tp_state_file stored = state_file_of(file, &room);
	FILE *stream;

	*feed = (struct tp_stored_feed){.kind = file.kind};
	if (!tp_state_file_open(stored, &stream, error))
		return false;
	if (stream == NULL)
		return true;

	const char *fault = read_feed(stream, wanted, feed);
	fclose(stream);
	if (fault == NULL)
		return true;
	tp_stored_feed_clear(feed);
	return tp_state_file_fail(stored, fault, error);
}

bool tp_feed_file_read_set(struct tp_feed_file file, union tp_feed_set *set, struct tp_error *error)
{
	struct tp_stored_feed feed;
	bool good = tp_feed_file_read(file, 1 << TP_FEED_SET, &feed, error);

	*set = feed.parts[TP_FEED_SET];
	json_decref(feed.notes);
	return good;
}

bool tp_stored_feed_read(FILE *stream, struct tp_stored_feed *feed)
{
	return read_feed(stream, (1 << TP_FEED_PARTS) - 1, feed) == NULL;
}

bool tp_stored_feed_write(FILE *stream, const struct tp_stored_feed *feed)
{
	return write_feed(stream, feed);
}
