/* Settles which source address and port a translated flow gets.
 *
 * There is no list of free ports. A port is taken by entering the wing of the flow's replies in the
 * session table, so it is unique across all rules and cores, and free for other destinations. */
#pragma once

#include "flow/table.h"
#include "policy/nat.h"

enum {
	TP_NAT_MEMOS = 4096
};

/* Remembers where a search found nothing, so that each refused flow does not repeat it. Ending a
 * session forgets. Shared by the slow cores; it starts zeroed. */
struct tp_nat_exhaustion {
	uint64_t memos[TP_NAT_MEMOS];
};

/* `reply` has the key of the first choice's replies, and ends with that of the choice which was
 * free. It is then in the table as `wing`. With a `wing` of 0 it only looks. False means that no
 * choice is free. */
bool tp_nat_reserve(struct tp_table *table, struct tp_nat_exhaustion *exhaustion,
		    const struct tp_nat_choices *choices, tp_wing_id wing, struct tp_tuple *reply);
/* Call this after a wing with this key has left the table. */
void tp_nat_released(const struct tp_table *table, struct tp_nat_exhaustion *exhaustion,
		     const struct tp_tuple *reply);
