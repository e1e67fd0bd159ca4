/* An express core. It owns a queue on each port, forwards the packets of promoted sessions, and
 * sends others on a detour, from which they come back to it to be transmitted. A CPU that is a slow
 * core too has a shortcut for its own TCP sessions.
 *
 * It never blocks, allocates or logs. Only that core calls these, but for create and destroy. */
#pragma once

#include "flow/keeper.h"
#include "pipeline/pipeline.h"
#include "pipeline/ticket.h"

enum {
	TP_AWAY_SLOTS = 1 << 14,
	TP_WAITING_ROOM = 2048,
	TP_HANDOVER_RING = 1024,
	TP_LOOP_ROOM = 2048,
	TP_ESP_ROOM = 256,
};

struct tp_batch {
	unsigned count;
	struct rte_mbuf *mbufs[TP_BURST];
};

/* The packets of all flows whose hashes fall here. */
struct tp_away_slot {
	uint16_t away; /* At the slow core. */
	uint16_t fresh; /* Those of them in the fresh lane. */
	uint16_t waiting; /* In the waiting room. */
	uint16_t gave_up; /* The period in which a wait last ran out. */
};

/* This core's side of its rings with one slow core. */
struct tp_link {
	struct tp_rings rings;
	unsigned away, in_lane[TP_LANES];
	struct tp_batch known, fresh;
	struct tp_shares shares[TP_LANES];
	struct tp_away_slot slots[TP_AWAY_SLOTS];
};

struct tp_waiter {
	struct rte_mbuf *mbuf;
	struct tp_away_slot *slot;
	uint64_t until_ms;
};

/* The sender counts the weight that it has put in, and the receiver what it has taken out. */
struct tp_handover {
	struct rte_ring *ring;
	unsigned taken;
	_Alignas(64) unsigned given;
};

struct tp_express {
	struct tp_role role;
	struct tp_wiretap *wiretap; /* Renewed with the snapshot. */
	uint64_t filled_ports; /* A bit for each outbox that may have packets. */
	unsigned port; /* Of the burst in hand. */
	unsigned link_count, peer_count, opener_count;
	uint8_t openers[TP_MAX_CORES]; /* The slow cores that its new flows go to. */
	unsigned waiter_count, waiter_weight, looped_count, esp_count;

	bool has_avx2;
	bool has_departures; /* Some link's batches are not in its rings yet. */
	bool is_swamped; /* Its ports have long been ahead of it. Whoever polls them says so. */
	bool expects_detours; /* The last burst had some. */
	uint64_t expired_ms; /* When reassembly last had nothing to expire. */

	struct tp_reassembly *reassembly;
	struct tp_shaper *shaper; /* NULL until something is shaped. */
	uint64_t cycles; /* At the start of the turn. 0 for a core that goes by now_ms alone. */
	struct rte_ring *arrivals; /* From a standby, for the first core of a cluster's member. */
	/* Of the slow core on this same CPU. Without one they are NULL and TP_MAX_CORES. */
	struct tp_keeper *own_keeper;
	unsigned own_slow_core;
	unsigned outbox_counts[TP_PORT_PLACES];
	_Alignas(64) struct rte_mbuf *outboxes[TP_PORT_PLACES][TP_BURST];
	struct tp_sampler sampler;
	struct tp_handover handovers[TP_MAX_CORES]; /* From each other express core. */
	struct tp_waiter waiters[TP_WAITING_ROOM];
	struct rte_mbuf *looped[TP_LOOP_ROOM];
	struct rte_mbuf *esp[TP_ESP_ROOM]; /* To be opened in the next turn. */
	struct tp_link links[]; /* By slow core. */
};

/* NULL means out of memory. */
struct tp_express *tp_express_create(struct tp_role role, const struct tp_core_plan *plan);
void tp_express_destroy(struct tp_express *core);

/* Begins a turn: takes in what other cores have sent. Returns whether there was anything to do. */
bool tp_express_turn(struct tp_express *core, uint64_t now_ms);
/* Takes up to TP_BURST frames from a port. Any number of these follow the start of a turn. */
void tp_express_receive(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count);

/* For the detour and the screens. */

/* Counts and frees a packet that has a ticket. */
void tp_express_drop(struct tp_express *core, struct rte_mbuf *mbuf, enum tp_drop reason);

/* Forwards a packet without traits on a wing that this core holds. False means that the packet
 * needs the slow path, and that nothing has changed. */
bool tp_express_forward(struct tp_express *core, const struct tp_packet *packet, tp_wing_id wing);
