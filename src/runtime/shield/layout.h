/* The maps through which turnpike-dp and its XDP program talk. Both sides compile this file, so it
 * needs no C library. */
#pragma once

#include "base/limits.h"
#include "base/range_set.h"

/* The `tables` map holds a table, or nothing, in each slot. A table never changes, and one store
 * replaces it, so a packet sees all of a change or none. */
enum tp_shield_slot {
	TP_SLOT_MANAGEMENT,
	TP_SLOT_BLOCKS,
	TP_SLOT_FIRST_FEED,
	TP_SLOTS = TP_SLOT_FIRST_FEED + TP_MAX_XDP_FEEDS,
};

/* A table holds one address list, except that of management, which holds these. */
enum tp_management_part {
	TP_PART_ADDRESSES,
	TP_PART_SHARED,
	TP_PART_SOURCES,
	TP_PART_SERVICES, /* Of tp_service_number, in the place of IPv4 addresses. */
	TP_MANAGEMENT_PARTS,
};

enum {
	TP_IPV4_RANGES_PER_CELL = 4,
};

/* A table is an array of cells: an index for each of its lists, and then their ascending ranges. */
union tp_shield_cell {
	struct tp_shield_extent {
		uint32_t first_cell, ranges;
	} index[TP_FAMILIES];
	struct {
		uint32_t first, last;
	} ipv4[TP_IPV4_RANGES_PER_CELL];
	struct tp_range ipv6;
};

/* Where a frame ends that the firewall does not receive. */
enum tp_shield_fate {
	TP_FATE_KERNEL,
	TP_FATE_HOST_DENIED,
	TP_FATE_UNPOLLED,
	TP_FATE_BLOCKED,
	TP_FATE_FEED,
	TP_FATES,
};

enum {
	TP_SHIELD_QUEUES = 1024,
	TP_SHIELD_TALLIES = 64, /* Queues further apart share one. */
	TP_SHIELD_COPY_SIZE = 256,
	TP_SHIELD_RING_SIZE = 256 << 10,
};

/* The only value of the `state` map, which turnpike-dp keeps mapped. */
struct tp_shield_state {
	uint32_t is_open; /* Until turnpike-dp has filled the tables, it is given no frame. */
	/* The id of a map that only its turnpike-dp holds, and which so ends with that process. */
	uint32_t owner;
	struct tp_shield_tally {
		_Alignas(64) uint64_t frames[TP_FATES];
		uint32_t sampled_at[TP_FATES]; /* The kernel's tick. */
	} tallies[TP_SHIELD_TALLIES];
};

/* An item of the `copies` ring. With TP_FATE_KERNEL it is a whole frame that the firewall must
 * receive as well. Otherwise it is the start of a dropped one, for the recorder. */
struct tp_shield_copy {
	uint32_t fate;
	uint32_t length; /* Of the whole frame. */
	uint8_t bytes[TP_SHIELD_COPY_SIZE];
};
