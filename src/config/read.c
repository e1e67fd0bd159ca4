/* From a file to a JSON document, with plain words for what editors and people get wrong. */
#include "base/heap.h"
#include "config/bounds.h"
#include "config/problems.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	CHUNK_SIZE = 1 << 16,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct contents {
	char *bytes; /* Followed by a zero. */
	size_t size, capacity;
};

static void refuse(struct tp_problems *problems, char *message)
{
	tp_problems_add(problems, tp_allocate(1, 1), message);
}

/* Returns 0 or an errno. It stops just past the limit, since a pipe has no size to ask for. */
static int read_contents(const char *path, struct contents *contents)
{
	FILE *file = fopen(path, "re");
	size_t got = CHUNK_SIZE;

	if (file == NULL)
		return errno;
	while (got == CHUNK_SIZE && contents->size <= TP_MAX_FILE_SIZE) {
		contents->bytes = tp_grow(contents->bytes, &contents->capacity,
					  contents->size + CHUNK_SIZE + 1, 1);
		got = fread(contents->bytes + contents->size, 1, CHUNK_SIZE, file);
		contents->size += got;
		contents->bytes[contents->size] = '\0';
	}

	int failure = ferror(file) ? errno : 0;
	fclose(file);
	return failure;
}

/* JSON starts with an ASCII character, which wider encodings pad with zeros. */
static bool is_wide_text(const char *text, size_t size)
{
	return size >= 4 && memchr(text, '\0', 4) != NULL && memcmp(text, "\0\0\0", 4) != 0;
}

static bool follows_comma(const char *text, const char *position)
{
	while (position > text && isspace((unsigned char)position[-1]))
		position--;
	return position > text && position[-1] == ',';
}

/* Jansson's position is just past the token that it could not use. */
static const char *explain(const char *text, const json_error_t *error)
{
	const char *token = text + (error->position > 0 ? error->position - 1 : 0);

	switch (json_error_code(error)) {
	case json_error_duplicate_key:
		return "a key is repeated";
	case json_error_invalid_utf8:
		return "the text is not UTF-8";
	case json_error_premature_end_of_input:
		return "the file ends too early";
	case json_error_null_character:
	case json_error_null_byte_in_key:
		return "a string holds a zero character";
	default:
		break;
	}
	if ((*token == ']' || *token == '}') && follows_comma(text, token))
		return "JSON allows no comma before a closing bracket";
	if (*token == '/' || *token == '#')
		return "JSON has no comments; rules and objects take a \"description\"";
	if (*token == '\'')
		return "JSON strings take double quotes";
	return "invalid JSON";
}

void tp_make_valid_utf8(char *text)
{
	json_t *as_string = json_string(text);

	for (; as_string == NULL && *text != '\0'; text++) {
		if (!isascii(*text))
			*text = '?';
	}
	json_decref(as_string);
}

static json_t *parse(const char *text, size_t size, struct tp_problems *problems)
{
	size_t mark = strlen(byte_order_mark);
	json_error_t error;

	if (is_wide_text(text, size)) {
		refuse(problems,
		       tp_format("the file is UTF-16, UTF-32 or binary; save it as UTF-8"));
		return NULL;
	}
	if (strncmp(text, byte_order_mark, mark) == 0) {
		text += mark;
		size -= mark;
	}
	if (strspn(text, " \t\r\n") == size) {
		refuse(problems, tp_format("the file is empty"));
		return NULL;
	}

	json_t *document = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
	if (document == NULL) {
		/* Jansson quotes the input by bytes, which may end within a character. */
		tp_make_valid_utf8(error.text);
		tp_problems_add(problems, tp_format("line %d, column %d", error.line, error.column),
				tp_format("%s (%s)", explain(text, &error), error.text));
	}
	return document;
}

json_t *tp_config_read_file(const char *path, struct tp_problems *problems)
{
	struct contents contents = {0};
	int failure = read_contents(path, &contents);
	json_t *document = NULL;

	if (failure != 0 || contents.bytes == NULL)
		refuse(problems, tp_format("cannot read it: %s", strerror(failure)));
	else if (contents.size > TP_MAX_FILE_SIZE)
		refuse(problems,
		       tp_format("the file is larger than %d MiB", TP_MAX_FILE_SIZE >> 20));
	else
		document = parse(contents.bytes, contents.size, problems);
	free(contents.bytes);
	return document;
}
