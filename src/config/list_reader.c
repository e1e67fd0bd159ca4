#include "config/list_reader.h"

#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
	CHUNK_SIZE = 1 << 16,
	UNREADABLE = 0x7f, /* Stands for a character that a line cannot hold. No entry has it. */
	FEW_SKIPPED = 20, /* So many may outnumber the entries of a short list. */
};

enum encoding {
	NARROW,
	UTF16_LOW_FIRST,
	UTF16_HIGH_FIRST,
};

struct reader {
	const struct tp_feed_kind *kind;
	union tp_feed_set *list;
	struct tp_list_report *report;
	enum encoding encoding;
	size_t size; /* Of the text so far. */
	size_t line_number;
	size_t length; /* Of the line so far, which may be more than `line` holds. */
	bool is_markup; /* A tag came before the first entry. */
	char previous;
	char line[TP_MAX_LIST_LINE + 1];
	char chunk[CHUNK_SIZE];
};

/* Lines */

static void skip(struct tp_list_report *report, size_t number, const char *line)
{
	if (report->skipped++ >= TP_MAX_QUOTED_LINES)
		return;

	struct tp_skipped_line *quote = &report->lines[report->skipped - 1];
	quote->number = number;
	for (size_t i = 0; line[i] != '\0' && i + 1 < sizeof(quote->text); i++) {
		if (line[i] >= ' ' && line[i] <= '~')
			quote->text[i] = line[i];
		else
			quote->text[i] = line[i] == '\t' ? ' ' : '?';
	}
}

/* Files that were joined have a byte-order mark at the start of each. */
static const char *after_mark(const char *line)
{
	static const char mark[] = "\xef\xbb\xbf";

	return line[0] == mark[0] && strncmp(line, mark, strlen(mark)) == 0 ? line + strlen(mark)
									    : line;
}

/* What is left of it may look like an entry, but is none. */
static enum tp_line_kind kind_of_cut_line(const struct tp_feed_kind *kind, const char *line)
{
	union tp_feed_set unwanted = {0};
	bool is_comment = kind->add_line(&unwanted, line) == TP_LINE_BLANK && strpbrk(line, "#;!");

	kind->clear(&unwanted);
	return is_comment ? TP_LINE_BLANK : TP_LINE_BAD;
}

static void end_line(struct reader *reader)
{
	bool is_cut = reader->length > TP_MAX_LIST_LINE;

	reader->line_number++;
	if (reader->length == 0)
		return;
	reader->line[is_cut ? TP_MAX_LIST_LINE : reader->length] = '\0';
	reader->length = 0;

	const char *line = after_mark(reader->line);
	enum tp_line_kind kind = is_cut ? kind_of_cut_line(reader->kind, line)
					: reader->kind->add_line(reader->list, line);
	if (kind == TP_LINE_ENTRY) {
		reader->report->entries++;
	} else if (kind == TP_LINE_BAD) {
		reader->is_markup |=
			reader->report->entries == 0 && line[strspn(line, " \t")] == '<';
		skip(reader->report, reader->line_number, line);
	}
}

/* A line ends with LF, CRLF or CR. */
static void take_text(struct reader *reader, size_t size)
{
	size_t length = reader->length;
	char previous = reader->previous;

	for (size_t i = 0; i < size; previous = reader->chunk[i++]) {
		char byte = reader->chunk[i];

		if (byte != '\n' && byte != '\r') {
			if (length < TP_MAX_LIST_LINE)
				reader->line[length] = (char)(byte != '\0' ? byte : UNREADABLE);
			length++;
		} else if (byte == '\r' || previous != '\r') {
			reader->length = length;
			end_line(reader);
			length = 0;
		}
	}
	reader->length = length;
	reader->previous = previous;
}

/* Encodings */

static enum encoding encoding_of(const char *start, size_t size)
{
	if (size >= 2 && memcmp(start, "\xff\xfe", 2) == 0)
		return UTF16_LOW_FIRST;
	return size >= 2 && memcmp(start, "\xfe\xff", 2) == 0 ? UTF16_HIGH_FIRST : NARROW;
}

/* Only the ASCII of UTF-16 survives. Returns the new size. */
static size_t narrow(char *text, size_t size, enum encoding encoding)
{
	size_t low = encoding == UTF16_HIGH_FIRST, count = 0;

	for (size_t i = 0; i + 1 < size; i += 2) {
		unsigned unit = (unsigned)(uint8_t)text[i + 1 - low] << 8 | (uint8_t)text[i + low];

		if (unit != 0xfeff)
			text[count++] = (char)(unit < 0x80 ? unit : UNREADABLE);
	}
	return count;
}

/* The whole */

static bool take_chunk(struct reader *reader, size_t size, struct tp_error *error)
{
	if (reader->size == 0)
		reader->encoding = encoding_of(reader->chunk, size);
	reader->size += size;
	if (reader->size > TP_MAX_LIST_SIZE)
		return tp_fail(error, "it has more than %d MiB of text", TP_MAX_LIST_SIZE >> 20);
	if (reader->encoding != NARROW)
		size = narrow(reader->chunk, size, reader->encoding);
	take_text(reader, size);
	return true;
}

static bool check_unpacking(gzFile file, struct tp_error *error)
{
	int cause = errno, code;

	gzerror(file, &code);
	if (code == Z_ERRNO)
		return tp_fail(error, "cannot read it: %s", strerror(cause));
	if (code == Z_BUF_ERROR)
		return tp_fail(error, "its gzip data ends too early");
	return code == Z_OK || tp_fail(error, "its gzip data is damaged");
}

static bool check_counts(const struct reader *reader, struct tp_error *error)
{
	if (reader->is_markup)
		return tp_fail(error, "it is a page of HTML or XML, not a list of %s",
			       reader->kind->name);
	if (reader->kind->count(reader->list) + reader->report->skipped > TP_MAX_LIST_ENTRIES)
		return tp_fail(error, "it has more than %d entries", TP_MAX_LIST_ENTRIES);
	return true;
}

static bool read_lines(struct reader *reader, gzFile file, struct tp_error *error)
{
	int size;

	while ((size = gzread(file, reader->chunk, CHUNK_SIZE)) > 0) {
		if (!take_chunk(reader, (size_t)size, error) || !check_counts(reader, error))
			return false;
	}
	if (!check_unpacking(file, error))
		return false;
	end_line(reader);
	return check_counts(reader, error);
}

static bool check_is_list(const char *what, const struct tp_list_report *report,
			  struct tp_error *error)
{
	if (report->entries == 0 && report->skipped == 0)
		return tp_fail(error, "it is empty, or has only comments");
	if (report->entries == 0)
		return tp_fail(error, "it is not a list of %s: no line has one, from line %zu on",
			       what, report->lines[0].number);
	if (report->skipped > FEW_SKIPPED && report->skipped > report->entries)
		return tp_fail(error,
			       "it is not a list of %s: %zu of %zu lines have none, from "
			       "line %zu on",
			       what, report->skipped, report->skipped + report->entries,
			       report->lines[0].number);
	return true;
}

/* zlib passes on unchanged what is not gzip, and closes the descriptor that it is given. */
static gzFile open_stream(int descriptor)
{
	int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	gzFile file = copy >= 0 ? gzdopen(copy, "r") : NULL;

	if (file == NULL && copy >= 0)
		close(copy);
	return file;
}

bool tp_list_read(int descriptor, const struct tp_feed_kind *kind, union tp_feed_set *list,
		  struct tp_list_report *report, struct tp_error *error)
{
	gzFile file = open_stream(descriptor);

	*list = (union tp_feed_set){0};
	*report = (struct tp_list_report){0};
	if (file == NULL)
		return tp_fail(error, "cannot read it: %s", strerror(errno));

	struct reader *reader = tp_allocate(1, sizeof(*reader));
	reader->kind = kind;
	reader->list = list;
	reader->report = report;

	bool good = read_lines(reader, file, error) && check_is_list(kind->name, report, error);
	if (good)
		kind->finish(list);
	else
		kind->clear(list);
	free(reader);
	gzclose(file);
	return good;
}

bool tp_list_read_file(int descriptor, const struct tp_feed_kind *kind, union tp_feed_set *list,
		       struct tp_list_report *report, struct tp_error *error)
{
	struct stat status;

	*list = (union tp_feed_set){0};
	if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
		return tp_fail(error, "it is not a regular file");
	if (status.st_size > TP_MAX_LIST_SIZE)
		return tp_fail(error, "it is larger than %d MiB", TP_MAX_LIST_SIZE >> 20);
	return tp_list_read(descriptor, kind, list, report, error);
}

bool tp_list_read_path(const char *path, const struct tp_feed_kind *kind, union tp_feed_set *list,
		       struct tp_list_report *report, struct tp_error *error)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	*list = (union tp_feed_set){0};
	if (file < 0)
		return tp_fail(error, "%s", strerror(errno));

	bool good = tp_list_read_file(file, kind, list, report, error);
	close(file);
	return good;
}

json_t *tp_skipped_lines_to_json(const struct tp_list_report *report)
{
	json_t *lines = json_array();

	for (size_t i = 0; i < report->skipped && i < TP_MAX_QUOTED_LINES; i++)
		json_array_append_new(lines, json_pack("{sI ss}", "line",
						       (json_int_t)report->lines[i].number, "text",
						       report->lines[i].text));
	return lines;
}
