/* Sessions and expectations as they travel to another member, or wait on disk for the next start.
 * Version 1 of both is a series of these records:
 *
 *   size of the rest  2 bytes
 *   kind              1
 *   slot              4, the place in its sender's table
 *   what the kind has
 *
 * A reader skips kinds that it does not know, and what follows the parts that it does. So a release
 * can add to the format and still pair with the one before. Nothing in a record depends on one
 * process: interfaces and zones are tags of their names, and times are lengths. */
#pragma once

#include "base/bytes.h"
#include "config/name_tag.h"
#include "flow/session.h"
#include "flow/splice.h"
#include "inspect/gateway/expectations.h"
#include "proto/frame.h"
#include "turnpike/counters.h"

enum tp_record_kind {
	TP_RECORD_CHANGED = 1, /* A session that has opened or changed. */
	TP_RECORD_LISTED, /* One of a walk through all. */
	TP_RECORD_ENDED,
	TP_RECORD_EXPECTED,
	TP_RECORD_UNEXPECTED,
};

/* In this order. */
enum tp_replica_part {
	TP_PART_IPV6 = 1 << 0,
	TP_PART_TCP = 1 << 1,
	TP_PART_SPLICE = 1 << 2,
	TP_PART_INSPECTION = 1 << 3,
	TP_PART_EXPECTATION = 1 << 4, /* The one that let it in. */
	TP_PART_BRIDGED = 1 << 5,
	TP_PART_DSCP = 1 << 6, /* Without it, that is 0. */
};

enum {
	TP_LARGEST_RECORD = 1024, /* That this release writes. */
	TP_RECORD_NAME_SIZE = 72,
};

/* The identifiers and the deadline in `flow` mean nothing; the other members stand for them. */
struct tp_portable_expectation {
	struct tp_expectation flow;
	uint32_t zones[TP_DIRECTIONS], ingress;
	uint64_t left_ms;
	char application[TP_RECORD_NAME_SIZE];
};

struct tp_replica {
	uint8_t parts;
	uint64_t flow_id;
	uint32_t interfaces[TP_DIRECTIONS]; /* Where each direction's packets come in. */
	struct tp_tuple arriving, leaving; /* Of the client's packets. They have no scope. */
	uint64_t age_ms, idle_ms;
	struct tp_traffic traffic[TP_DIRECTIONS];

	struct tp_tcp_record tcp;
	struct tp_replica_side {
		struct tp_tcp_bounds bounds;
		uint16_t window;
		uint8_t window_log, scale;
	} sides[TP_DIRECTIONS];

	struct tp_splice splice;

	uint8_t satisfied; /* The inspectors that have seen enough. */
	uint8_t is_at_rest; /* Its gateway is between messages. */
	char application[TP_RECORD_NAME_SIZE]; /* Empty until it is identified. */

	struct tp_frame_header header;

	uint8_t dscp;
};

/* Only what the kind and the replica's parts call for is set. */
struct tp_record {
	uint8_t kind;
	uint32_t slot;
	struct tp_replica replica;
	struct tp_portable_expectation expectation;
};

static inline bool tp_record_has_replica(const struct tp_record *record)
{
	return record->kind == TP_RECORD_CHANGED || record->kind == TP_RECORD_LISTED;
}

/* Returns its size. */
size_t tp_record_write(const struct tp_record *record, uint8_t room[TP_LARGEST_RECORD]);
/* The same for one of TP_RECORD_ENDED. */
size_t tp_record_write_end(uint32_t slot, uint8_t room[TP_LARGEST_RECORD]);
/* Takes the first record off `bytes`. False means that it is damaged or cut short. */
bool tp_record_read(struct tp_bytes *bytes, struct tp_record *record);
