/* Tells a protocol by the first bytes of one end. */
#pragma once

#include "base/bytes.h"
#include "inspect/protocol/field.h"
#include "turnpike/events.h"

enum {
	TP_DNS_PORT = 53
};

struct tp_opening {
	struct tp_bytes bytes;
	enum tp_direction direction;
	uint16_t server_port;
	struct tp_bytes other_end; /* What it has said before, on a stream. */
};

/* UNDECIDED means that more bytes are needed. No further bytes change any other answer. */
enum tp_protocol tp_recognise_stream(const struct tp_opening *opening);
enum tp_protocol tp_recognise_datagram(const struct tp_opening *opening);
