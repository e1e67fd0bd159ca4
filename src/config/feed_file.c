/* The first line is JSON: the version, the notes, and each part's counts and checksum. The parts'
 * ranges follow as they are in memory, IPv4 before IPv6, so that reading is all but free. */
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
	char text[TP_NAME_SIZE + sizeof(TP_FEED_SUFFIX)];
};

static struct tp_state_file file_of(const char *state_dir, const char *name, struct file_name *room)
{
	snprintf(room->text, sizeof(room->text), "%s" TP_FEED_SUFFIX, name);
	return (struct tp_state_file){state_dir, TP_FEED_FOLDER, room->text};
}

char *tp_feed_file_path(const char *state_dir, const char *name)
{
	return tp_format("%s/" TP_FEED_FOLDER "/%s" TP_FEED_SUFFIX, state_dir, name);
}

static size_t size_of(const struct tp_address_list *list, enum tp_family family)
{
	return list->counts[family] *
	       (family == TP_IPV4 ? sizeof(*list->ipv4) : sizeof(*list->ipv6));
}

static void *bytes_of(const struct tp_address_list *list, enum tp_family family)
{
	return family == TP_IPV4 ? (void *)list->ipv4 : (void *)list->ipv6;
}

static json_int_t checksum(const struct tp_address_list *list)
{
	uLong sum = 0;

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		if (list->counts[family] > 0)
			sum = crc32_z(sum, bytes_of(list, family), size_of(list, family));
	}
	return (json_int_t)sum;
}

void tp_stored_feed_repeat_edits(struct tp_stored_feed *feed)
{
	tp_address_list_unite(&feed->parts[TP_FEED_SET], &feed->parts[TP_FEED_ADDED]);
	tp_address_list_subtract(&feed->parts[TP_FEED_SET], &feed->parts[TP_FEED_REMOVED]);
}

void tp_stored_feed_clear(struct tp_stored_feed *feed)
{
	json_decref(feed->notes);
	feed->notes = NULL;
	for (size_t i = 0; i < TP_FEED_PARTS; i++)
		tp_address_list_clear(&feed->parts[i]);
}

/* Writing */

static bool write_head(FILE *stream, const struct tp_stored_feed *feed)
{
	json_t *parts = json_array();

	for (const struct tp_address_list *part = feed->parts; part < feed->parts + TP_FEED_PARTS;
	     part++)
		json_array_append_new(parts, json_pack("{sI sI sI}", "ipv4",
						       (json_int_t)part->counts[TP_IPV4], "ipv6",
						       (json_int_t)part->counts[TP_IPV6], "crc32",
						       checksum(part)));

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
		for (enum tp_family family = TP_IPV4; written && family < TP_FAMILIES; family++) {
			size_t size = size_of(&feed->parts[i], family);

			written = size == 0 ||
				  fwrite(bytes_of(&feed->parts[i], family), size, 1, stream) == 1;
		}
	}
	return written;
}

bool tp_feed_file_write(const char *state_dir, const char *name, const struct tp_stored_feed *feed,
			struct tp_error *error)
{
	struct file_name room;

	return tp_state_file_replace(file_of(state_dir, name, &room), write_feed, feed, error);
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

/* Believes no count that the rest of the file could not hold. */
static bool fits_in_file(FILE *stream, const struct tp_address_list *part)
{
	struct stat status;

	return part->counts[TP_IPV4] <= UINT32_MAX && part->counts[TP_IPV6] <= UINT32_MAX &&
	       fstat(fileno(stream), &status) == 0 &&
	       (off_t)(size_of(part, TP_IPV4) + size_of(part, TP_IPV6)) <=
		       status.st_size - ftello(stream);
}

static bool read_part(FILE *stream, json_t *description, bool wanted, struct tp_address_list *part)
{
	json_int_t ipv4, ipv6, sum;

	if (json_unpack(description, "{sI sI sI}", "ipv4", &ipv4, "ipv6", &ipv6, "crc32", &sum) !=
	    0)
		return false;

	struct tp_address_list list = {.counts = {(size_t)ipv4, (size_t)ipv6}};
	if (!fits_in_file(stream, &list))
		return false;
	if (!wanted)
		return fseeko(stream, (off_t)(size_of(&list, TP_IPV4) + size_of(&list, TP_IPV6)),
			      SEEK_CUR) == 0;
	list.ipv4 = tp_allocate(list.counts[TP_IPV4], sizeof(*list.ipv4));
	list.ipv6 = tp_allocate(list.counts[TP_IPV6], sizeof(*list.ipv6));
	*part = list;
	return fread(list.ipv4, 1, size_of(&list, TP_IPV4), stream) == size_of(&list, TP_IPV4) &&
	       fread(list.ipv6, 1, size_of(&list, TP_IPV6), stream) == size_of(&list, TP_IPV6) &&
	       checksum(&list) == sum && tp_address_list_is_ordered(&list);
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_feed(FILE *stream, unsigned wanted, struct tp_stored_feed *feed)
{
	json_t *head = read_head(stream), *parts = json_object_get(head, "parts");
	json_int_t version = json_integer_value(json_object_get(head, "version"));

	feed->notes = json_incref(json_object_get(head, "notes"));

	bool good = version == VERSION && json_is_object(feed->notes);
	for (size_t i = 0; good && i < TP_FEED_PARTS; i++)
		good = read_part(stream, json_array_get(parts, i), wanted >> i & 1,
				 &feed->parts[i]);
	json_decref(head);
	if (version > VERSION)
		return "was written by a later version of Turnpike";
	return good ? NULL : "is damaged; `turnpike feed load` or a refresh replaces it";
}

bool tp_feed_file_read(const char *state_dir, const char *name, unsigned wanted,
		       struct tp_stored_feed *feed, struct tp_error *error)
{
	struct file_name room;
	struct tp_state_file file = file_of(state_dir, name, &room);
	FILE *stream;

	*feed = (struct tp_stored_feed){0};
	if (!tp_state_file_open(file, &stream, error))
		return false;
	if (stream == NULL)
		return true;

	const char *fault = read_feed(stream, wanted, feed);
	fclose(stream);
	if (fault == NULL)
		return true;
	tp_stored_feed_clear(feed);
	return tp_state_file_fail(file, fault, error);
}

bool tp_feed_file_read_set(const char *state_dir, const char *name, struct tp_address_list *set,
			   struct tp_error *error)
{
	struct tp_stored_feed feed;
	bool good = tp_feed_file_read(state_dir, name, 1 << TP_FEED_SET, &feed, error);

	*set = feed.parts[TP_FEED_SET];
	json_decref(feed.notes);
	return good;
}
