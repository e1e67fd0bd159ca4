/* Numbers are written in this machine's order, which the section's magic number announces. */
#include "cli/capture/pcapng.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>

enum {
	SECTION_BLOCK = 0x0a0d0d0a,
	INTERFACE_BLOCK = 1,
	PACKET_BLOCK = 6,
	BYTE_ORDER_MAGIC = 0x1a2b3c4d,
	LINK_ETHERNET = 1,
	SNAP_LENGTH = 262144,
	OPTION_END = 0,
	OPTION_COMMENT = 1,
	OPTION_INTERFACE_NAME = 2,
	OPTION_PACKET_FLAGS = 2,
	OPTION_APPLICATION = 4,
};

static const char no_interface[] = "(no interface)";

static void add_padded(struct evbuffer *body, const void *bytes, size_t size)
{
	evbuffer_add(body, bytes, size);
	evbuffer_add(body, "\0\0\0", -size % 4);
}

static void add_32(struct evbuffer *body, uint32_t value)
{
	add_padded(body, &value, sizeof(value));
}

static void add_16s(struct evbuffer *body, uint16_t first, uint16_t second)
{
	add_padded(body, (uint16_t[]){first, second}, 2 * sizeof(uint16_t));
}

static void add_text_option(struct evbuffer *body, uint16_t code, const char *text)
{
	uint16_t length = (uint16_t)strnlen(text, UINT16_MAX);

	add_16s(body, code, length);
	add_padded(body, text, length);
}

/* Frees `body`. */
static void write_block(FILE *out, uint32_t type, struct evbuffer *body)
{
	add_16s(body, OPTION_END, 0);

	uint32_t size = (uint32_t)(evbuffer_get_length(body) + 3 * sizeof(uint32_t));

	evbuffer_prepend(body, (uint32_t[]){type, size}, 2 * sizeof(uint32_t));
	add_32(body, size);
	fwrite(evbuffer_pullup(body, -1), size, 1, out);
	evbuffer_free(body);
}

/* Describes the interface when it is first named. */
static uint32_t interface_number(struct tp_pcapng *writer, const char *name)
{
	const json_t *known = json_object_get(writer->interfaces, name);

	if (known)
		return (uint32_t)json_integer_value(known);

	uint32_t number = (uint32_t)json_object_size(writer->interfaces);
	struct evbuffer *body = evbuffer_new();

	add_16s(body, LINK_ETHERNET, 0);
	add_32(body, SNAP_LENGTH);
	add_text_option(body, OPTION_INTERFACE_NAME, name);
	write_block(writer->out, INTERFACE_BLOCK, body);
	json_object_set_new(writer->interfaces, name, json_integer(number));
	return number;
}

void tp_pcapng_begin(struct tp_pcapng *writer, FILE *out)
{
	struct evbuffer *body = evbuffer_new();
	int64_t unknown_length = -1;

	*writer = (struct tp_pcapng){out, json_object()};
	add_32(body, BYTE_ORDER_MAGIC);
	add_16s(body, 1, 0); /* The format's version. */
	add_padded(body, &unknown_length, sizeof(unknown_length));
	add_text_option(body, OPTION_APPLICATION, "Turnpike " TP_VERSION);
	write_block(out, SECTION_BLOCK, body);
	/* libpcap refuses a file without an interface, even if it has no packet. */
	interface_number(writer, no_interface);
}

void tp_pcapng_write(struct tp_pcapng *writer, const struct tp_frame *frame)
{
	static const uint32_t flags[] = {[TP_FRAME_IN] = 1, [TP_FRAME_OUT] = 2};
	struct evbuffer *body = evbuffer_new();
	char *remark = tp_frame_remark(frame);

	add_32(body, interface_number(writer, frame->interface ? frame->interface : no_interface));
	add_32(body, (uint32_t)(frame->unix_us >> 32));
	add_32(body, (uint32_t)frame->unix_us);
	add_32(body, frame->size);
	add_32(body, frame->length);
	add_padded(body, frame->bytes, frame->size);
	add_16s(body, OPTION_PACKET_FLAGS, sizeof(uint32_t));
	add_32(body, flags[frame->direction]);
	if (remark)
		add_text_option(body, OPTION_COMMENT, remark);
	write_block(writer->out, PACKET_BLOCK, body);
	free(remark);
}

void tp_pcapng_clear(struct tp_pcapng *writer)
{
	json_decref(writer->interfaces);
}
