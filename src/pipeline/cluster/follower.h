/* A slow core's part in keeping the table like the master's. The replicating thread gives it
 * orders, through a ring, and it carries them out a few at a time between packets.
 *
 * Ownership: the slow core, but for what is said below. An order is the follower's once it is in
 * the ring. */
#pragma once

#include "pipeline/slow.h"
#include "proto/tcp_segment.h"
#include "sync/record.h"

enum {
	TP_ORDER_RING = 64,
	TP_MOST_SUSPECTS = 4096,
	TP_MOST_DETAINED = 1024,
};

enum tp_order_kind {
	/* A transfer of the whole table begins. With `slots`, it is from another master. */
	TP_ORDER_BEGIN,
	TP_ORDER_FOLLOW, /* Records of the master's, each of which overrules what is here. */
	TP_ORDER_MERGE, /* Records of a former master's, which only add to it. */
	TP_ORDER_FINISH, /* What the transfer has not had is to end. */
	TP_ORDER_MARK,
};

struct tp_order {
	enum tp_order_kind kind;
	uint32_t serial, slots;
	bool audits; /* The transfer notes what it finds amiss. */
	uint64_t mark;
	size_t size;
	uint8_t records[];
};

enum tp_difference {
	TP_MISSING,
	TP_EXTRA,
	TP_DIFFERENT,
};

struct tp_suspect {
	struct tp_tuple arriving;
	uint32_t slot;
	enum tp_difference difference;
};

struct tp_follower {
	struct rte_ring *orders;
	struct rte_ring
		*wanted; /* Slots that it has lost or refused, for the replicating thread. */

	/* That thread reads these, and clears the last. */
	uint64_t marked;
	uint32_t finished; /* A serial. The audit stands still from then until the next begins. */
	uint64_t refused, refused_again; /* The first time may be a clash that passes. */
	struct tp_audit {
		uint64_t compared, different;
		unsigned count; /* The first so many of them. */
		struct tp_suspect suspects[TP_MOST_SUSPECTS];
	} audit;
	bool wants_all;

	struct tp_order *order;
	size_t progress; /* Through its records, or through the table. */
	uint32_t serial, slots;
	/* By the master's slot. */
	tp_session_id *sessions;
	struct tp_promise *promises;
	bool *is_suspect; /* NULL unless it audits. */

	/* Segments whose windows are being learned again; see recovery.h. */
	unsigned detained_count;
	struct tp_detainee {
		struct rte_mbuf *mbuf;
		struct tp_segment segment;
		tp_wing_id wing;
		uint64_t until_ms;
	} detained[TP_MOST_DETAINED];
};

/* NULL means out of memory. */
struct tp_follower *tp_follower_create(void);
void tp_follower_destroy(struct tp_follower *follower);

/* Returns whether there was anything to do. */
bool tp_follower_turn(struct tp_slow *core);
/* For the end of a session that `is_adopted`. */
void tp_follower_lose(struct tp_slow *core, tp_session_id id);
