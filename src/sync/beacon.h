/* A heartbeat on the wire: a ballot, sealed with XChaCha20-Poly1305 for one member and one path.
 *
 *   version 1, sender, receiver, path    a byte each, in the clear but authenticated
 *   nonce                                24 random bytes
 *   sealed                               a stamp, two echoed stamps, the ballot
 *
 * Each start of a member is a life with a random number, in which it counts its heartbeats. Within
 * a life, only a rising count is taken. A new life is believed once it has echoed a recent
 * heartbeat of the receiver's, which no recording can.
 *
 * Ownership: one thread. */
#pragma once

#include "base/bytes.h"
#include "config/cluster.h"
#include "sync/election.h"

struct tp_stamp {
	uint64_t life, count;
};

/* One member's dealings with one other. */
struct tp_beacon {
	struct tp_cluster_key key;
	uint8_t own_id, peer_id;
	struct tp_stamp own, peer, stranger;
	uint64_t counts[TP_CLUSTER_PATHS]; /* The peer's latest on each path. */
	uint64_t own_count_at_meeting; /* When the peer's life was believed. */
};

struct tp_sealed_ballot {
	size_t size;
	uint8_t bytes[128];
};

enum tp_hearing {
	TP_HEARD_NEWS,
	TP_HEARD_AGAIN, /* The path works, but the other was as quick or quicker. */
	TP_HEARD_STRANGER, /* Of a life that has yet to prove itself. */
	TP_HEARD_REFUSED,
};

void tp_beacon_start(struct tp_beacon *beacon, const struct tp_cluster_key *key, unsigned own_id,
		     unsigned peer_id);
/* Wipes the key. */
void tp_beacon_clear(struct tp_beacon *beacon);

/* One heartbeat, for each path. A ballot that `has_ended` can be sealed ahead, and outdates all. */
void tp_beacon_seal(struct tp_beacon *beacon, const struct tp_ballot *ballot,
		    struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS]);
enum tp_hearing tp_beacon_open(struct tp_beacon *beacon, unsigned path, struct tp_bytes datagram,
			       struct tp_ballot *ballot);
