#include "pipeline/bridge/member.h"

bool tp_bridge_learn(const struct tp_role *role, const struct tp_packet *packet)
{
	struct tp_frame_header header = tp_packet_frame_header(packet);
	unsigned vlan = tp_header_vlan(header);
	const struct tp_interface *member = role->snapshot->ports[packet->mbuf->port].by_vlan[vlan];

	if (!member->bridge)
		return true;
	if (tp_mac_is_group(header.source))
		return false;
	/* A standby hears what the master has sent on, from the wrong side. */
	if (!tp_is_standby(role->pipeline))
		tp_stations_learn(member->bridge->stations, tp_station_key(header.source, vlan),
				  member->id, role->now_ms);
	return true;
}

static const struct tp_interface *only_other_member(const struct tp_interface *ingress)
{
	const struct tp_bridge *bridge = ingress->bridge;

	return bridge->member_count == 2 ? bridge->members[bridge->members[0] == ingress] : NULL;
}

const struct tp_interface *tp_bridge_way_of_flow(const struct tp_role *role,
						 const struct tp_packet *packet)
{
	const struct tp_interface *ingress = packet->ingress;
	const struct tp_interface *egress =
		tp_bridge_egress(ingress, tp_packet_frame_header(packet), role->now_ms);

	if (egress == ingress || !tp_is_unicast(tp_packet_source(packet)) ||
	    !tp_is_unicast(tp_packet_destination(packet)))
		return NULL;
	return egress ?: only_other_member(ingress);
}

static const struct tp_interface *member_of(const struct tp_role *role, tp_wing_id wing)
{
	const struct tp_pipeline *pipeline = role->pipeline;
	tp_hop hop = tp_load(pipeline->neighbors->hops[pipeline->table.wings[wing].hop]);

	return &role->snapshot->interfaces[tp_hop_interface(hop)];
}

/* Bridges that share their zones share their sessions, so the last way may be on another one. */
const struct tp_interface *tp_bridge_way_of_packet(const struct tp_role *role,
						   const struct tp_packet *packet, tp_wing_id wing)
{
	const struct tp_interface *ingress = packet->ingress, *last = member_of(role, wing);
	const struct tp_bridge *bridge = ingress->bridge;
	const struct tp_interface *egress =
		tp_bridge_egress(ingress, tp_packet_frame_header(packet), role->now_ms);

	if (egress)
		return egress == ingress || egress->scope == last->scope ? egress : NULL;
	if (last->bridge == bridge)
		return last;
	for (unsigned i = 0; i < bridge->member_count; i++)
		if (bridge->members[i] != ingress && bridge->members[i]->scope == last->scope)
			return bridge->members[i];
	return NULL;
}

static void point_at(struct tp_slow *core, struct tp_wing *wing, const struct tp_interface *member)
{
	struct tp_neighbors *neighbors = core->role.pipeline->neighbors;

	if (wing->hop == member->stub)
		return;
	tp_neighbors_retain(neighbors, core->holder, member->stub);
	tp_neighbors_release(neighbors, core->holder, wing->hop);
	tp_store(wing->hop, member->stub);
}

void tp_bridge_remember(struct tp_slow *core, const struct tp_packet *packet, tp_wing_id wing,
			const struct tp_interface *egress)
{
	struct tp_table *table = &core->role.pipeline->table;
	struct tp_frame_header header = tp_packet_frame_header(packet);

	table->headers[tp_session_of(wing)] =
		tp_direction_of(wing) == TP_TO_SERVER ? header : tp_frame_header_reversed(header);
	point_at(core, &table->wings[wing], egress);
	point_at(core, &table->wings[wing ^ 1], packet->ingress);
}

/* A session that a commit has just put on a bridge has no header yet, and so no way. */
void tp_way_of_wing(const struct tp_role *role, tp_wing_id wing, struct tp_way *out)
{
	const struct tp_table *table = &role->pipeline->table;

	out->hop = tp_load(role->pipeline->neighbors->hops[table->wings[wing].hop]);
	out->egress = &role->snapshot->interfaces[tp_hop_interface(out->hop)];
	if (!out->egress->bridge || table->headers[tp_session_of(wing)].size == 0)
		return;

	struct tp_frame_header header = table->headers[tp_session_of(wing)];

	if (tp_direction_of(wing) == TP_TO_CLIENT)
		header = tp_frame_header_reversed(header);
	out->egress = tp_bridge_guise(&out->guise, out->egress, header);
	out->hop = tp_mac_word(header.destination) | TP_HOP_RESOLVED;
}
