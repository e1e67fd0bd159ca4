/* Carries the packets that routers send to a standby over to the master, which takes them as if
 * they had come in on its own interface of that name.
 *
 * Ownership: the standby's express cores fill one ring, which its replicating thread empties. The
 * master's replicating thread fills the other, for its first express core. What finds no room is
 * dropped and counted. */
#pragma once

#include "pipeline/cluster/dialogue.h"
#include "pipeline/express.h"

enum {
	TP_FERRY_ROOM = 1024
};

struct tp_ferry {
	struct rte_ring *outbound, *inbound;
	bool is_running; /* The members are connected. */
};

/* NULL means out of memory. */
struct tp_ferry *tp_ferry_create(void);
void tp_ferry_destroy(struct tp_ferry *ferry);

/* For express cores. The first takes the packet if it returns true. */
bool tp_ferry_board(struct tp_ferry *ferry, const struct tp_packet *packet);
bool tp_ferry_land(struct tp_express *core);

/* For the replicating thread. The first returns whether more is waiting, and the second whether the
 * message makes sense. */
bool tp_ferry_send(const struct tp_dialogue *dialogue);
bool tp_ferry_receive(const struct tp_dialogue *dialogue, struct tp_bytes message);
