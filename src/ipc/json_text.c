#include "ipc/json_text.h"

#include "base/heap.h"

#include <event2/event.h>
#include <stdlib.h>

json_t *tp_json_string(const char *text)
{
	json_t *string = json_string(text);

	if (string)
		return string;

	char *ascii = tp_format("%s", text);

	for (char *byte = ascii; *byte; byte++)
		if ((unsigned char)*byte > 0x7f)
			*byte = '?';
	string = json_string(ascii);
	free(ascii);
	return string;
}

json_t *tp_json_time(time_t when)
{
	char text[sizeof("2000-01-01T00:00:00Z")];
	struct tm parts;

	if (when == 0 || !gmtime_r(&when, &parts) ||
	    strftime(text, sizeof(text), "%FT%TZ", &parts) == 0)
		return json_null();
	return json_string(text);
}

static int append_piece(const char *piece, size_t size, void *buffer)
{
	return evbuffer_add(buffer, piece, size);
}

void tp_json_append(struct evbuffer *buffer, const json_t *value)
{
	json_dump_callback(value, append_piece, buffer, TP_JSON_LINE);
}

void tp_json_wipe_when_freed(void)
{
	json_set_alloc_funcs(malloc, tp_free_wiped);
	event_set_mem_functions(malloc, realloc, tp_free_wiped);
}
