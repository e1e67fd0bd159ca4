/* A session: two wings, one for each direction, and a cold record.
 *
 * Life cycle: a slow core takes an identifier from its keeper, fills the session in and puts both
 * wings in the table. They are not express yet, so their packets come to that same core, which
 * sees them only once it has finished. It alone ends the session. The identifier is used again
 * only after every core has passed a quiescent state.
 *
 * Who writes what: the session's slow core writes the cold record and a wing's `slow` fields. A
 * wing's `holder` fields belong to whichever core has its packets: the express core in `owner`
 * while none is away, and otherwise the slow core. */
#pragma once

#include "base/atomic.h"
#include "net/neighbors.h"
#include "proto/tuple.h"

/* Session 0 is never used, so 0 can mean none, and its wings can be read like any others. */
typedef uint32_t tp_session_id;
typedef uint32_t tp_wing_id;

enum tp_wing_flag {
	TP_WING_SCALE = 0x0f, /* The shift of the windows that this side sends. */
	TP_WING_EXPRESS = 1 << 4,
	TP_WING_ANY_SEQUENCE = 1 << 5,
	TP_WING_SPLICED = 1 << 6, /* Its session has a tp_splice. */
	TP_WING_TREATED = 1 << 7, /* It has a tp_treatment. */
};

enum tp_wing_owner {
	TP_OWNER_CORE = 0x3f,
	TP_OWNER_UNSETTLED = 0x80, /* Packets may be away. */
	TP_OWNER_NEW = 0xc0, /* Some of them may have left before the wing was there. */
	TP_OWNER_NONE = 0x40,
};

/* What one side of a TCP connection has said, in host order. Both only ever advance. */
struct tp_tcp_bounds {
	uint32_t end; /* One past the highest sequence number that it has sent. */
	uint32_t edge; /* The highest that it has let the other side send. */
};

struct tp_wing {
	_Alignas(64) union tp_key key;
	struct tp_ends rewritten;

	tp_hop_id hop; /* slow */
	uint8_t flags; /* slow */
	uint8_t slow_core;

	struct tp_tcp_bounds own; /* holder, as is all that follows */
	struct tp_tcp_bounds peer; /* A copy, renewed when a segment falls outside it. */
	uint16_t window; /* The one that set own.edge, not scaled. */
	uint8_t window_logs; /* The largest windows: this side's, and a copy of the peer's. */
	uint8_t owner; /* Claimed once, and from then on written by that express core. */
	uint32_t seen_ms;
	uint32_t packets, bytes; /* They carry into the cold record. */
};

/* An IPv6 wing's second line. */
struct tp_wing6 {
	_Alignas(64) struct tp_ipv6_pair key;
	struct tp_ipv6_pair rewritten;
};

/* What a policy's `bandwidth` and `set-dscp` mean for one wing. slow, in one store. */
union tp_treatment {
	struct {
		uint32_t class : 24, dscp : 6, is_shaped : 1, stamps_dscp : 1;
		uint32_t source; /* Stands for the client's address. */
	};
	uint64_t word;
};

/* Why a wing's packets still need the slow path. A session has a bit for each reason and wing. */
enum tp_hold_reason {
	TP_HELD_BY_POLICY,
	TP_HELD_BY_TCP, /* The connection is opening or closing. */
	TP_HELD_BY_PROXY, /* The client has had a SYN cookie, and the server has yet to answer. */
	TP_HELD_BY_INSPECTION,
	TP_HOLD_REASONS,
};

/* `directions` has a bit for each tp_direction. */
#define TP_HOLD(reason, directions) ((directions) << (reason)*TP_DIRECTIONS)
#define TP_HOLDS_ON(direction) (0x55 << (direction))
#define TP_BOTH_DIRECTIONS 3

/* What only the slow path needs to know of a TCP connection. */
struct tp_tcp_record {
	uint32_t initial[TP_DIRECTIONS]; /* The sequence numbers of the SYNs. */
	union {
		uint32_t challenge; /* The number that an answer to a stray segment must have. */
		uint32_t closed_ms;
	};
	uint8_t progress[TP_DIRECTIONS];
	uint8_t offered_scales; /* Four bits for each SYN. */
	uint8_t state;
};

struct tp_session {
	_Alignas(64) uint64_t opened_ms; /* Written last and cleared first: 0 means not live. */
	uint32_t next, previous; /* In a slot of the timer wheel, or among the ended. */
	uint32_t policy : 24; /* An index in the configuration of its epoch, as are the pools. */
	uint32_t dscp : 6; /* Of its first packet. */
	uint32_t treated : 2; /* A bit for each direction that has a tp_treatment. */
	uint32_t timeout_s; /* 0 means the protocol's own. */
	uint32_t bytes_carry[TP_DIRECTIONS]; /* holder */
	uint16_t packets_carry[TP_DIRECTIONS]; /* holder */
	struct tp_tcp_record tcp;
	uint16_t source_pool, destination_pool; /* Plus one; 0 means none. */
	uint16_t wheel_slot;
	uint16_t ingress; /* The interface by which the first packet came. */
	uint8_t holds; /* Bits of TP_HOLD. A wing is express when it has none. */
	uint8_t epoch; /* Of the snapshot that it was last checked against. */
	uint8_t relax : 2; /* Bits of tp_relaxed_check. */
	uint8_t quotas : 2; /* Whether it counts against its client, and its server. */
	uint8_t is_inspected : 1; /* It has, or has had, inspectors. */
	uint8_t is_provisional : 1; /* Its policy awaits its application, to count it then. */
	uint8_t is_expected : 1; /* A gateway has let it in. */
	uint8_t is_adopted : 1; /* Another process may have forwarded for it. */
	uint8_t log; /* Bits of tp_log_point. */
};

_Static_assert(sizeof(struct tp_wing) == 64 && sizeof(struct tp_session) == 64, "one line each");

static inline tp_wing_id tp_wing_of(tp_session_id session, enum tp_direction direction)
{
	return session * 2 + direction;
}

static inline tp_session_id tp_session_of(tp_wing_id wing)
{
	return wing / 2;
}

static inline enum tp_direction tp_direction_of(tp_wing_id wing)
{
	return wing % 2;
}

/* A session that was adopted may have opened before this clock began, and another core's clock may
 * be a little ahead of the caller's. */
static inline uint64_t tp_session_age_ms(uint64_t opened_ms, uint64_t now_ms)
{
	return (uint64_t)RTE_MAX((int64_t)(now_ms - opened_ms), INT64_C(0));
}

/* The express core that the wing belongs to: `claimant`, if it had none. */
static inline unsigned tp_wing_claim(struct tp_wing *wing, unsigned claimant)
{
	uint8_t owner = tp_load(wing->owner);

	if (owner == TP_OWNER_NONE && tp_exchange_if(wing->owner, &owner, claimant | TP_OWNER_NEW))
		return claimant;
	return owner & TP_OWNER_CORE;
}
