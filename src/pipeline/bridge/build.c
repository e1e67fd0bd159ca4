#include "pipeline/bridge/build.h"

#include "base/heap.h"

#include <stdlib.h>

static struct tp_stations *stations_for(const struct tp_snapshot *snapshot, size_t index,
					const struct tp_hardware *hardware)
{
	uint32_t ancestor = snapshot->bridge_numbers.ancestors[index];

	return ancestor != TP_NO_ANCESTOR
		       ? tp_stations_retain(snapshot->previous->bridges[ancestor].stations)
		       : tp_stations_create(&hardware->secret);
}

static bool add_member(struct tp_snapshot *snapshot, struct tp_bridge *bridge,
		       struct tp_neighbors *neighbors)
{
	const struct tp_bridge_config *config = bridge->config;
	unsigned place = bridge->member_count++;
	struct tp_interface *member = tp_snapshot_draft(snapshot, config->members[place]);

	bridge->members[place] = member;
	bridge->vlan = member->vlan;
	member->bridge = bridge;
	if (config->is_wire)
		member->across = tp_snapshot_interface(snapshot, config->members[!place]);
	member->stub = tp_neighbors_acquire_stub(neighbors, TP_HOUSEKEEPING_HOLDER, member->id);
	snapshot->bridged_ports |= UINT64_C(1) << member->port;
	return member->stub != TP_NO_HOP;
}

static bool is_free_for(const struct tp_snapshot *snapshot, const struct tp_interface *member,
			unsigned vlan)
{
	return !snapshot->ports[member->port].by_vlan[vlan] &&
	       (member->tenant != 0 ||
		!tp_range_set_contains(&snapshot->config->granted_vlans[member->config->port],
				       vlan));
}

/* Untagged members carry each VLAN that is nobody's on any of their ports. Another could only be
 * bridged into, past the policies of its own zone. */
static void carry_free_vlans(struct tp_snapshot *snapshot, const struct tp_bridge *bridge)
{
	for (unsigned vlan = 1; bridge->vlan == 0 && vlan <= RTE_ETHER_MAX_VLAN_ID; vlan++) {
		bool is_free = true;

		for (unsigned i = 0; i < bridge->member_count; i++)
			is_free &= is_free_for(snapshot, bridge->members[i], vlan);
		for (unsigned i = 0; is_free && i < bridge->member_count; i++)
			if (bridge->members[i]->port != TP_NO_PORT)
				snapshot->ports[bridge->members[i]->port].by_vlan[vlan] =
					bridge->members[i];
	}
}

/* Its frames must fit whichever member they leave by. */
static void add_gateway(struct tp_bridge *bridge, struct tp_interface *gateway)
{
	bridge->gateway = gateway;
	gateway->routes_for = bridge;
	for (unsigned i = 0; i < bridge->member_count; i++)
		gateway->mtu = RTE_MIN(gateway->mtu, bridge->members[i]->mtu);
}

bool tp_bridges_build(struct tp_snapshot *snapshot, const struct tp_hardware *hardware,
		      struct tp_neighbors *neighbors)
{
	const struct tp_config *config = snapshot->config;
	bool has_hops = true;

	snapshot->bridges = tp_allocate(config->bridge_count, sizeof(*snapshot->bridges));
	snapshot->has_ipv6 |= config->bridge_count > 0; /* Their sessions need no route. */
	for (size_t i = 0; i < config->bridge_count; i++) {
		struct tp_bridge *bridge = &snapshot->bridges[i];

		bridge->config = &config->bridges[i];
		bridge->interfaces = snapshot->interfaces;
		bridge->stations = stations_for(snapshot, i, hardware);
		while (bridge->member_count < bridge->config->member_count)
			has_hops &= add_member(snapshot, bridge, neighbors);
		carry_free_vlans(snapshot, bridge);
	}
	for (size_t i = 0; i < config->interface_count; i++)
		if (config->interfaces[i].kind == TP_INTERFACE_GATEWAY)
			add_gateway(&snapshot->bridges[config->interfaces[i].bridge],
				    tp_snapshot_draft(snapshot, i));
	return has_hops;
}

void tp_bridges_clear(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < snapshot->config->bridge_count; i++) {
		const struct tp_bridge *bridge = &snapshot->bridges[i];

		for (unsigned j = 0; j < bridge->member_count; j++)
			if (bridge->members[j]->stub != TP_NO_HOP)
				tp_neighbors_release(neighbors, TP_HOUSEKEEPING_HOLDER,
						     bridge->members[j]->stub);
		tp_stations_release(bridge->stations);
	}
	free(snapshot->bridges);
}
