/* The messages of vici, by which charon is configured. Each is a tree of named sections, values and
 * lists. The format is in strongSwan's src/libcharon/plugins/vici/README.md. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum {
	TP_VICI_LARGEST_VALUE = UINT16_MAX,
	TP_VICI_LARGEST_PACKET = 512 << 10,
};

/* A packet, without the length that goes before it. It may hold keys, so it is wiped. */
struct tp_vici_request {
	uint8_t *bytes;
	size_t size, capacity;
	bool is_too_large; /* It cannot be sent. */
};

struct tp_vici_request tp_vici_begin(const char *command);
void tp_vici_free(struct tp_vici_request *request);

void tp_vici_open_section(struct tp_vici_request *request, const char *name);
void tp_vici_close_section(struct tp_vici_request *request);
void tp_vici_open_list(struct tp_vici_request *request, const char *name);
void tp_vici_close_list(struct tp_vici_request *request);

/* A value of a section, or with a NULL `name` an item of a list. */
void tp_vici_add(struct tp_vici_request *request, const char *name, struct tp_bytes value);
void tp_vici_print(struct tp_vici_request *request, const char *name, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Whether a response says that its command has succeeded. */
bool tp_vici_read_outcome(struct tp_bytes packet, struct tp_error *error);
