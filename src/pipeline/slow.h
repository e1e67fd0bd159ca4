/* A slow core. It takes packets from every express core, opens sessions, tracks what the express
 * path cannot, answers for the firewall itself, and ends the sessions that it opened.
 *
 * Only that core calls tp_slow_turn. Housekeeping calls the others, while no core runs. */
#pragma once

#include "flow/keeper.h"
#include "net/hold.h"
#include "pipeline/express.h"

/* This core's side of its rings with one express core. */
struct tp_slow_link {
	struct tp_rings rings;
	struct tp_batch returning;
};

struct tp_slow {
	struct tp_role role;
	unsigned holder; /* Of references to next hops. */
	bool has_timers_due; /* Left over from the last turn. */
	bool has_learned; /* A neighbour has spoken in this turn. */
	uint64_t error_credit, error_credit_ms; /* For ICMP errors. */
	struct tp_slow_link links[TP_MAX_CORES];
	struct tp_keeper keeper;
	struct tp_hold_queue hold;
};

struct tp_slow *tp_slow_create(struct tp_role role);
/* Once all express cores exist. */
void tp_slow_connect(struct tp_slow *core);
void tp_slow_destroy(struct tp_slow *core);

/* Serves all packets of known sessions, one burst of new flows if `take_new`, and some timers.
 * Returns whether there was anything to do. */
bool tp_slow_turn(struct tp_slow *core, uint64_t now_ms, bool take_new);

static inline bool tp_slow_checksum_holds(const struct tp_slow *core,
					  const struct tp_packet *packet)
{
	return core->role.pipeline->ignore_checksums || tp_packet_checksum_holds(packet);
}
