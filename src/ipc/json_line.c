#include "ipc/json_line.h"

#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>

static void add(struct tp_json_line *line, const char *text, size_t size)
{
	if (size >= sizeof(line->text) - line->size)
		return;
	memcpy(line->text + line->size, text, size);
	line->size += size;
	line->text[line->size] = '\0';
}

static void add_text(struct tp_json_line *line, const char *text)
{
	add(line, text, strlen(text));
}

static void add_key(struct tp_json_line *line, const char *key)
{
	if (line->text[line->size - 1] != '{')
		add_text(line, ",");
	add_text(line, "\"");
	add_text(line, key);
	add_text(line, "\":");
}

void tp_json_line_start(struct tp_json_line *line)
{
	line->size = 0;
	add_text(line, "{");
}

void tp_json_line_open(struct tp_json_line *line, const char *key)
{
	add_key(line, key);
	add_text(line, "{");
}

void tp_json_line_close(struct tp_json_line *line)
{
	add_text(line, "}");
}

static void add_escaped(struct tp_json_line *line, const char *text)
{
	json_t *string = tp_json_string(text);
	char *escaped = json_dumps(string, TP_JSON_LINE | JSON_ENSURE_ASCII);

	add_text(line, escaped ?: "null");
	free(escaped);
	json_decref(string);
}

void tp_json_line_text(struct tp_json_line *line, const char *key, const char *text)
{
	size_t plain = 0;

	while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' &&
	       text[plain] != '\\')
		plain++;
	add_key(line, key);
	if (text[plain] != '\0') {
		add_escaped(line, text);
		return;
	}
	add_text(line, "\"");
	add(line, text, plain);
	add_text(line, "\"");
}

void tp_json_line_number(struct tp_json_line *line, const char *key, uint64_t number)
{
	char digits[sizeof("18446744073709551615")];
	size_t start = sizeof(digits);

	do {
		digits[--start] = (char)('0' + number % 10);
		number /= 10;
	} while (number > 0);
	add_key(line, key);
	add(line, digits + start, sizeof(digits) - start);
}

void tp_json_line_flag(struct tp_json_line *line, const char *key, bool flag)
{
	add_key(line, key);
	add_text(line, flag ? "true" : "false");
}
