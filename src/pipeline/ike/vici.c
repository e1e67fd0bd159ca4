#include "pipeline/ike/vici.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

enum packet_type {
	REQUEST,
	RESPONSE,
};

enum element {
	SECTION_START = 1,
	SECTION_END,
	KEY_VALUE,
	LIST_START,
	LIST_ITEM,
	LIST_END,
};

static void append(struct tp_vici_request *request, const void *bytes, size_t size)
{
	request->bytes = tp_grow_wiped(request->bytes, &request->capacity, request->size + size);
	if (size > 0)
		memcpy(request->bytes + request->size, bytes, size);
	request->size += size;
	request->is_too_large |= request->size > TP_VICI_LARGEST_PACKET;
}

/* Names are the program's own, and short. */
static void append_element(struct tp_vici_request *request, uint8_t type, const char *name)
{
	append(request, &type, 1);
	if (name) {
		append(request, &(uint8_t){(uint8_t)strlen(name)}, 1);
		append(request, name, strlen(name));
	}
}

struct tp_vici_request tp_vici_begin(const char *command)
{
	struct tp_vici_request request = {0};

	append_element(&request, REQUEST, command);
	return request;
}

void tp_vici_free(struct tp_vici_request *request)
{
	tp_free_wiped(request->bytes);
	*request = (struct tp_vici_request){0};
}

void tp_vici_open_section(struct tp_vici_request *request, const char *name)
{
	append_element(request, SECTION_START, name);
}

void tp_vici_close_section(struct tp_vici_request *request)
{
	append_element(request, SECTION_END, NULL);
}

void tp_vici_open_list(struct tp_vici_request *request, const char *name)
{
	append_element(request, LIST_START, name);
}

void tp_vici_close_list(struct tp_vici_request *request)
{
	append_element(request, LIST_END, NULL);
}

void tp_vici_add(struct tp_vici_request *request, const char *name, struct tp_bytes value)
{
	uint8_t size[] = {(uint8_t)(value.size >> 8), (uint8_t)value.size};

	append_element(request, name ? KEY_VALUE : LIST_ITEM, name);
	append(request, size, sizeof(size));
	append(request, value.data, value.size);
	request->is_too_large |= value.size > TP_VICI_LARGEST_VALUE;
}

void tp_vici_print(struct tp_vici_request *request, const char *name, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = tp_format_list(format, arguments);

	va_end(arguments);
	tp_vici_add(request, name, (struct tp_bytes){(uint8_t *)text, strlen(text)});
	free(text);
}

/* It gives less if the packet is cut short. */
static struct tp_bytes take(struct tp_bytes *rest, size_t count)
{
	struct tp_bytes taken = tp_bytes_first(*rest, count);

	*rest = tp_bytes_after(*rest, count);
	return taken;
}

static size_t take_number(struct tp_bytes *rest, size_t width)
{
	struct tp_bytes digits = take(rest, width);
	size_t number = 0;

	for (size_t i = 0; i < digits.size; i++)
		number = number << 8 | digits.data[i];
	return number;
}

static bool reads(struct tp_bytes bytes, const char *text)
{
	return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

/* The outcome comes before any section or list. */
bool tp_vici_read_outcome(struct tp_bytes packet, struct tp_error *error)
{
	if (take_number(&packet, 1) != RESPONSE)
		return tp_fail(error, "charon does not know the command");
	while (take_number(&packet, 1) == KEY_VALUE) {
		struct tp_bytes name = take(&packet, take_number(&packet, 1));
		struct tp_bytes value = take(&packet, take_number(&packet, 2));

		if (reads(name, "success") && reads(value, "yes"))
			return true;
		if (reads(name, "errmsg"))
			return tp_fail(error, "%.*s", (int)value.size, value.data);
	}
	return tp_fail(error, "charon gives no reason");
}
