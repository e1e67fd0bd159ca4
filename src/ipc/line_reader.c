#include "ipc/line_reader.h"

#include "ipc/rpc_server.h"

#include <ctype.h>
#include <string.h>

static void follow_byte(struct tp_line_reader *reader, char byte)
{
	reader->has_text = reader->has_text || !isspace((unsigned char)byte);
	if (reader->after_backslash)
		reader->after_backslash = false;
	else if (byte == '"')
		reader->in_string = !reader->in_string;
	else if (reader->in_string)
		reader->after_backslash = byte == '\\';
	else if (byte == '[' || byte == '{')
		reader->depth++;
	else if ((byte == ']' || byte == '}') && reader->depth > 0)
		reader->depth--;
}

static enum tp_line_result add_piece(struct tp_line_reader *reader, const char *piece, size_t size)
{
	if (evbuffer_get_length(reader->line) + size > reader->max_bytes)
		return TP_LINE_TOO_LONG;
	for (size_t i = 0; i < size; i++) {
		follow_byte(reader, piece[i]);
		if (reader->depth > TP_RPC_MAX_DEPTH)
			return TP_LINE_TOO_DEEP;
	}
	evbuffer_add(reader->line, piece, size);
	return TP_LINE_UNFINISHED;
}

static void discard_line(struct tp_line_reader *reader)
{
	evbuffer_drain(reader->line, evbuffer_get_length(reader->line));
	reader->has_text = false;
}

static bool end_line(struct tp_line_reader *reader)
{
	bool has_text = reader->has_text;

	if (!has_text)
		discard_line(reader);
	*reader = (struct tp_line_reader){.line = reader->line, .max_bytes = reader->max_bytes};
	return has_text;
}

enum tp_line_result tp_line_read(struct tp_line_reader *reader, struct evbuffer *input)
{
	enum tp_line_result result = TP_LINE_UNFINISHED;

	while (result == TP_LINE_UNFINISHED && evbuffer_get_length(input) > 0) {
		const char *piece = (const char *)evbuffer_pullup(input, -1);
		const char *end = memchr(piece, '\n', evbuffer_get_length(input));
		size_t size = end ? (size_t)(end - piece) : evbuffer_get_length(input);

		if (!reader->skipping)
			result = add_piece(reader, piece, size);
		if (result != TP_LINE_UNFINISHED) {
			discard_line(reader);
			reader->skipping = true;
		}
		evbuffer_drain(input, end ? size + 1 : size);
		if (end && end_line(reader))
			result = TP_LINE_READY;
	}
	return result;
}
