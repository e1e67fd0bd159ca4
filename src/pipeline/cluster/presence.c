#include "pipeline/cluster/presence.h"

#include "pipeline/bridge/notice.h"
#include "pipeline/host.h"
#include "pipeline/report.h"

#include <rte_string_fns.h>

enum {
	ANNOUNCED_PER_TURN = 32,
	MISSED_PROBES = 3,
};

/* After each round, by how many are left. A frame can be lost, and a link slow to forward. */
static const uint16_t pauses_ms[] = {0, 2000, 800, 160, 32, 8};

static void report_role_changes(struct tp_slow *core, struct tp_cluster_state *state)
{
	uint64_t count = tp_observe(state->role_changes);

	if (count - state->changes_told > TP_ROLE_HISTORY)
		state->changes_told = count - TP_ROLE_HISTORY;
	while (state->changes_told != count) {
		struct tp_role_change change =
			state->history[state->changes_told++ % TP_ROLE_HISTORY];
		struct tp_event event = {.kind = TP_EVENT_ROLE,
					 .role = {change.stance, change.cause, ""}};

		rte_strscpy(event.role.member, state->member, sizeof(event.role.member));
		tp_report_event(&core->role, &event);
	}
}

/* False at the end of a round. The link-local address comes first, so that every interface has one
 * frame for the switches. */
static bool announce_next(struct tp_slow *core, struct tp_announcing *round)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;

	if (round->interface >= snapshot->config->interface_count)
		return tp_bridge_give_notice(core, &round->station);

	const struct tp_interface *interface = tp_snapshot_interface(snapshot, round->interface);
	const struct tp_interface_config *config = interface->config;
	size_t address = round->address++;

	if (address > config->address_count || interface->mirror_hop || interface->bridge ||
	    config->kind > TP_INTERFACE_GATEWAY) {
		round->interface++;
		round->address = 0;
	} else {
		tp_host_announce(core, interface,
				 address == 0 ? interface->link_local
					      : config->addresses[address - 1].address);
	}
	return true;
}

static void announce(struct tp_slow *core, struct tp_announcing *round)
{
	for (unsigned i = 0; i < ANNOUNCED_PER_TURN; i++) {
		if (announce_next(core, round))
			continue;
		round->rounds_left--;
		round->due_ms = core->role.now_ms + pauses_ms[round->rounds_left];
		round->interface = round->station = 0;
		return;
	}
}

static void probe_hops(struct tp_slow *core, struct tp_cluster_state *state)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;
	const struct tp_cluster_config *config = &snapshot->config->cluster;
	uint32_t lost = 0;

	if (core->role.now_ms - state->probed_ms < config->probe_ms)
		return;
	state->probed_ms = core->role.now_ms;
	for (size_t i = 0; i < config->watched_hop_count; i++) {
		const struct tp_watched_hop *hop = &config->watched_hops[i];
		uint8_t unanswered = tp_load(state->unanswered[i]);

		if (unanswered >= MISSED_PROBES)
			lost |= UINT32_C(1) << i;
		else
			tp_store(state->unanswered[i], unanswered + 1);
		tp_host_probe(core, &(struct tp_neighbor_probe){
					    tp_snapshot_interface(snapshot, hop->interface)->id,
					    hop->address});
	}
	tp_store(state->lost_hops, lost);
}

void tp_presence_turn(struct tp_slow *core, bool time_has_passed)
{
	struct tp_cluster_state *state = core->role.pipeline->cluster;
	uint64_t claims = tp_observe(state->claims);

	/* A new standby's own addresses have moved too, to its own MAC address. */
	if (claims != state->claims_heeded || state->changes_told != tp_load(state->role_changes)) {
		state->claims_heeded = claims;
		state->announcing = (struct tp_announcing){.rounds_left = RTE_DIM(pauses_ms)};
		report_role_changes(core, state);
	}
	if (state->announcing.rounds_left > 0 && core->role.now_ms >= state->announcing.due_ms)
		announce(core, &state->announcing);
	if (time_has_passed)
		probe_hops(core, state);
}

void tp_presence_hear(const struct tp_role *role, const struct tp_interface *interface,
		      struct tp_address neighbor)
{
	const struct tp_config *config = role->snapshot->config;

	for (size_t i = 0; i < config->cluster.watched_hop_count; i++) {
		const struct tp_watched_hop *hop = &config->cluster.watched_hops[i];

		if (&config->interfaces[hop->interface] == interface->config &&
		    tp_address_equal(hop->address, neighbor))
			tp_store(role->pipeline->cluster->unanswered[i], 0);
	}
}
