/* Writes a JSON object straight into a line of ASCII. It is for events, which come too fast to
 * build and dump a tree for each. Keys are written as they are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	TP_JSON_LINE_SIZE = 8192
};

/* Always a string. What does not fit is left out, so the caller bounds what it writes. */
struct tp_json_line {
	size_t size;
	char text[TP_JSON_LINE_SIZE];
};

/* Each of these two opens an object, which tp_json_line_close closes. */
void tp_json_line_start(struct tp_json_line *line);
void tp_json_line_open(struct tp_json_line *line, const char *key);
void tp_json_line_close(struct tp_json_line *line);

/* Any bytes will do, as for tp_json_string. Each takes up to six in the line. */
void tp_json_line_text(struct tp_json_line *line, const char *key, const char *text);
void tp_json_line_number(struct tp_json_line *line, const char *key, uint64_t number);
void tp_json_line_flag(struct tp_json_line *line, const char *key, bool flag);
