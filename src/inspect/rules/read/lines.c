#include "inspect/rules/read/lines.h"

#include "base/heap.h"
#include "inspect/rules/ascii.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct joiner {
	tp_line_taker *take;
	void *context;
	unsigned number, first_number;
	bool is_in_comment; /* A comment ended with a backslash, so indented lines belong to it. */
	size_t size; /* It goes on counting past the room. */
	char text[TP_MAX_RULE_SIZE + 1];
};

static bool hand_over(struct joiner *joiner, struct tp_error *error)
{
	size_t size = joiner->size;

	if (size == 0)
		return true;
	joiner->size = 0;
	if (size <= TP_MAX_RULE_SIZE)
		joiner->text[size] = '\0';
	return joiner->take(joiner->context, size <= TP_MAX_RULE_SIZE ? joiner->text : NULL,
			    joiner->first_number, error);
}

static bool add_line(struct joiner *joiner, const char *line, size_t size, struct tp_error *error)
{
	size_t indent = 0;

	while (size > 0 && tp_is_space(line[size - 1]))
		size--;
	while (indent < size && tp_is_space(line[indent]))
		indent++;

	bool goes_on = size > 0 && line[size - 1] == '\\';

	if (joiner->size == 0) {
		bool is_comment = line[indent] == '#' || (joiner->is_in_comment && indent > 0);

		joiner->is_in_comment = is_comment && goes_on;
		if (is_comment)
			return true;
		joiner->first_number = joiner->number;
		line += indent;
		size -= indent;
	}
	size -= goes_on;
	if (joiner->size + size <= TP_MAX_RULE_SIZE)
		memcpy(joiner->text + joiner->size, line, size);
	joiner->size += size;
	return goes_on || hand_over(joiner, error);
}

/* `text` ends at a line feed, but a carriage return alone ends a line too. */
static bool add_lines(struct joiner *joiner, char *text, struct tp_error *error)
{
	do {
		const char *line = strsep(&text, "\r");
		size_t mark = strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;

		joiner->number++;
		if (!add_line(joiner, line + mark, strlen(line + mark), error))
			return false;
	} while (text && *text != '\n' && *text != '\0');
	return true;
}

static bool read_all(FILE *file, struct joiner *joiner, struct tp_error *error)
{
	char *line = NULL;
	size_t capacity = 0;
	bool is_fine = true;

	for (ssize_t size; is_fine && (size = getline(&line, &capacity, file)) > 0;) {
		if (strlen(line) != (size_t)size)
			is_fine = tp_fail(error,
					  "line %u has a zero byte; unpack the file, or save it as "
					  "UTF-8",
					  joiner->number + 1);
		else
			is_fine = add_lines(joiner, line, error);
	}
	if (is_fine && ferror(file))
		is_fine = tp_fail(error, "%s", strerror(errno));
	free(line);
	return is_fine && hand_over(joiner, error);
}

static bool is_readable(int descriptor, struct tp_error *error)
{
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		return tp_fail(error, "%s", strerror(errno));
	if (!S_ISREG(status.st_mode))
		return tp_fail(error, "it is not a regular file");
	if (status.st_size > (off_t)TP_MAX_RULE_FILE_MIB << 20)
		return tp_fail(error, "it is larger than %d MiB", TP_MAX_RULE_FILE_MIB);
	return true;
}

static bool read_file(const char *path, struct joiner *joiner, struct tp_error *error)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe would wait. */
	bool is_fine = is_readable(descriptor, error);
	FILE *file = is_fine ? fdopen(descriptor, "r") : NULL;

	if (file) {
		is_fine = read_all(file, joiner, error);
		fclose(file);
		return is_fine;
	}
	if (is_fine)
		tp_fail(error, "%s", strerror(errno));
	if (descriptor >= 0)
		close(descriptor);
	return false;
}

bool tp_read_lines(const char *folder, const char *path, tp_line_taker *take, void *context,
		   struct tp_error *error)
{
	bool is_relative = path[0] != '/' && folder;
	char *whole = is_relative ? tp_format("%s/%s", folder, path) : tp_format("%s", path);
	struct joiner *joiner = tp_allocate(1, sizeof(*joiner));
	struct tp_error cause;

	joiner->take = take;
	joiner->context = context;

	bool is_read = read_file(whole, joiner, &cause) ||
		       tp_fail(error, "cannot read %s: %s", whole, cause.text);

	free(joiner);
	free(whole);
	return is_read;
}
