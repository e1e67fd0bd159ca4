/* The fragment fields of both families: reading them, removing them, and splitting a datagram. */
#pragma once

#include "proto/packet.h"

struct tp_fragment {
	uint32_t identifier; /* In wire order. */
	uint32_t start, end; /* Of its data, within the datagram's. */
	bool is_last;
};

/* For a packet with TP_TRAIT_FRAGMENT. */
struct tp_fragment tp_fragment_read(const struct tp_packet *packet);

/* Gives a first fragment the headers of a whole datagram with `data_size` bytes after them.
 * False means that no datagram can be so long. */
bool tp_fragment_make_whole(struct tp_packet *first, uint32_t data_size);

/* Whether a router may split this packet. */
bool tp_may_fragment(const struct tp_packet *packet);

/* Start it zeroed but for the first three fields. */
struct tp_splitter {
	const struct tp_packet *whole;
	unsigned piece_size;
	uint32_t ipv6_identifier;
	uint32_t done; /* Bytes of data that are in pieces already. */
};

/* Copies the next piece into `out`, as the functions of build.h do, and says whether more follow.
 * A datagram that fits comes out unchanged, in one piece. */
bool tp_split_next(struct tp_splitter *splitter, struct tp_packet *out);
