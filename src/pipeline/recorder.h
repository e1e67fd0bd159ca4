/* The first bytes of the latest dropped frames. Each reason has its own few places, so that a flood
 * dropped for one reason does not wipe out the others.
 *
 * Ownership: one core writes a recorder, and never waits. Housekeeping reads, and skips a record
 * that changed while it was reading. Free it with free. */
#pragma once

#include "turnpike/drops.h"

#include <stdbool.h>

#include <rte_mbuf.h>

enum {
	TP_RECORDS_PER_REASON = 16,
	TP_RECORDED_BYTES = 160,
};

struct tp_drop_record {
	uint64_t time_ms;
	uint64_t serial; /* Its place among the recorder's drops, from 1. 0 while it is written. */
	uint32_t length; /* Of the whole frame. */
	uint16_t size, port;
	uint32_t owner; /* If it was a tenant's, the tag of the interface; or else 0. */
	uint8_t bytes[TP_RECORDED_BYTES];
};

struct tp_recorder;

struct tp_recorder *tp_recorder_create(void);
void tp_record(struct tp_recorder *recorder, const struct rte_mbuf *mbuf, unsigned port,
	       enum tp_drop reason, uint64_t now_ms);
/* For the frame that was last recorded under this reason. */
void tp_record_owner(struct tp_recorder *recorder, enum tp_drop reason, uint32_t tag);
/* False if that place has no record. */
bool tp_recorder_read(const struct tp_recorder *recorder, enum tp_drop reason, unsigned place,
		      struct tp_drop_record *out);
