#include "pipeline/links/moves.h"

#include "pipeline/bridge/notice.h"
#include "pipeline/host.h"

enum {
	STEPS_PER_TURN = 128
};

/* Before each further round. A frame can be lost, and a switch slow to forward. */
static const uint16_t pauses_ms[] = {20, 200, 1000};

static bool has_moved(const struct tp_interface *interface, uint64_t ports)
{
	const struct tp_bridge *bridge = interface->routes_for;

	for (unsigned i = 0; bridge && i < bridge->member_count; i++)
		if (ports >> bridge->members[i]->port & 1)
			return true;
	return interface->config->kind == TP_INTERFACE_ROUTED && !interface->mirror_hop &&
	       interface->port < TP_MAX_PORTS && ports >> interface->port & 1;
}

/* False at the end of a round. Switches learn by the source of a frame, so one for each interface
 * is enough. */
static bool announce_next(struct tp_slow *core, struct tp_moves *moves)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;

	if (moves->interface >= snapshot->config->interface_count)
		return snapshot->bridged_ports & moves->ports &&
		       !tp_is_standby(core->role.pipeline) &&
		       tp_bridge_give_notice(core, &moves->station);

	const struct tp_interface *interface = tp_snapshot_interface(snapshot, moves->interface++);

	if (has_moved(interface, moves->ports))
		tp_host_announce(core, interface, interface->link_local);
	return true;
}

static void end_round(struct tp_moves *moves, uint64_t now_ms)
{
	moves->interface = moves->station = 0;
	if (moves->round < RTE_DIM(pauses_ms))
		moves->due_ms = now_ms + pauses_ms[moves->round++];
	else
		moves->ports = 0;
}

void tp_moves_announce(struct tp_slow *core)
{
	struct tp_moves *moves = &core->moves;

	if (tp_load(moves->noted) != 0) {
		moves->ports |= __atomic_exchange_n(&moves->noted, 0, __ATOMIC_RELAXED);
		moves->due_ms = moves->interface = moves->station = moves->round = 0;
	}
	if (moves->ports == 0 || core->role.now_ms < moves->due_ms)
		return;
	for (unsigned i = 0; i < STEPS_PER_TURN; i++) {
		if (!announce_next(core, moves)) {
			end_round(moves, core->role.now_ms);
			return;
		}
	}
}
