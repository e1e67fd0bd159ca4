/* nDPI reads whole packets, but a flow's own differ between its directions under NAT, and come
 * repeated, out of order or in several buffers. So it is shown plain likenesses of them. */
#pragma once

#include "base/bytes.h"
#include "turnpike/events.h"

enum {
	TP_LIKENESS_HEADERS = 60, /* The most bytes that they take. */
};

struct tp_likeness {
	const struct tp_endpoints *ends; /* From the client to the server. */
	uint8_t protocol;
	enum tp_direction direction;
	const uint32_t *sent; /* By direction, the bytes that came before. */
};

/* Writes an IP packet without checksums, and returns its size. */
size_t tp_likeness_write(const struct tp_likeness *likeness, struct tp_bytes payload, uint8_t *out);
