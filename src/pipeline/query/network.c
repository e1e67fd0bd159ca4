/* Interfaces, neighbours and the stations of bridges. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "runtime/link.h"

enum {
	MOST_STATIONS_LISTED = 50000
};

static const char *const kinds[] = {
	[TP_INTERFACE_ROUTED] = "routed",     [TP_INTERFACE_BRIDGED] = "bridged",
	[TP_INTERFACE_GATEWAY] = "gateway",   [TP_INTERFACE_LINKED] = "link",
	[TP_INTERFACE_LOOPBACK] = "loopback", [TP_INTERFACE_TUNNEL] = "tunnel",
};

static bool has_link(struct tp_daemon *daemon, const struct tp_interface *interface)
{
	if (interface->port < TP_NO_PORT)
		return tp_link_look(&daemon->ports, interface->port).is_up;
	if (tp_is_tunnel(interface))
		return daemon->pipeline->hardware.reach->is_tunnel_up[interface->id];
	return interface->port == TP_LOOP_PORT || interface->config->kind == TP_INTERFACE_LOOPBACK;
}

struct tp_interface_counters tp_interface_traffic(const struct tp_daemon *daemon,
						  const struct tp_interface *interface)
{
	const struct tp_counters *counters = tp_shared_counters(daemon->shared);
	struct tp_interface_counters total = {0};

	for (unsigned core = 0; core < daemon->plan.count; core++) {
		const struct tp_interface_counters *own =
			&counters->cores[core].interfaces[interface->id];

		total.received.packets += tp_load(own->received.packets);
		total.received.bytes += tp_load(own->received.bytes);
		total.sent.packets += tp_load(own->sent.packets);
		total.sent.bytes += tp_load(own->sent.bytes);
	}
	return total;
}

static json_t *interface_view(struct tp_daemon *daemon, const char *viewer,
			      const struct tp_interface *interface)
{
	const struct tp_interface_config *config = interface->config;
	const struct tp_bridge *bridge = interface->bridge ?: interface->routes_for;
	struct tp_interface_counters total = tp_interface_traffic(daemon, interface);
	json_t *addresses = json_array();

	for (size_t i = 0; i < config->address_count; i++)
		json_array_append_new(addresses,
				      json_string(tp_prefix_text(config->addresses[i]).text));
	return json_pack("{s:s, s:s, s:s?, s:s, s:s?, s:o, s:s, s:s, s:i, s:o, s:s, s:o, s:o}",
			 "name", tp_name_for(viewer, config->name), "kind", kinds[config->kind],
			 "bridge", bridge ? tp_name_for(viewer, bridge->config->name) : NULL,
			 "router", tp_name_for(viewer, interface->router->config->name), "port",
			 config->port != TP_PORTLESS
				 ? daemon->pipeline->snapshot->config->ports[config->port].name
				 : NULL,
			 "vlan", config->vlan != 0 ? json_integer(config->vlan) : json_null(),
			 "zone", tp_name_for(viewer, interface->zone->name), "mac",
			 tp_mac_text(interface->mac).text, "mtu", (int)interface->mtu, "addresses",
			 addresses, "link", has_link(daemon, interface) ? "up" : "down", "received",
			 tp_traffic_view(total.received), "sent", tp_traffic_view(total.sent));
}

json_t *tp_query_interfaces(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	json_t *interfaces = json_array();

	for (size_t i = 0; i < snapshot->config->interface_count; i++)
		if (tp_is_seen_by(params->viewer, snapshot->config->interfaces[i].name))
			json_array_append_new(interfaces,
					      interface_view(daemon, params->viewer,
							     tp_snapshot_interface(snapshot, i)));
	return json_pack("{s:o}", "interfaces", interfaces);
}

static json_t *neighbor_view(const char *viewer, const struct tp_interface *interface,
			     const struct tp_neighbor_facts *facts)
{
	bool is_resolved = facts->hop & TP_HOP_RESOLVED;
	struct tp_mac mac;

	memcpy(&mac, &facts->hop, sizeof(mac));
	return json_pack("{s:s, s:s, s:s?, s:s}", "interface",
			 tp_name_for(viewer, interface->config->name), "address",
			 tp_address_text(facts->where.address).text, "mac",
			 is_resolved ? tp_mac_text(mac).text : NULL, "state",
			 facts->is_static ? "static"
			 : is_resolved    ? "resolved"
					  : "unresolved");
}

json_t *tp_query_neighbors(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_interface *interfaces = daemon->pipeline->snapshot->interfaces;
	json_t *neighbors = json_array();
	struct tp_neighbor_facts facts;

	for (unsigned hop = 1; hop < TP_MAX_HOPS; hop++)
		if (tp_neighbors_describe(daemon->pipeline->neighbors, (tp_hop_id)hop, &facts) &&
		    interfaces[facts.where.interface].config &&
		    interfaces[facts.where.interface].mirror_hop != hop &&
		    tp_is_seen_by(params->viewer, interfaces[facts.where.interface].config->name))
			json_array_append_new(neighbors,
					      neighbor_view(params->viewer,
							    &interfaces[facts.where.interface],
							    &facts));
	return json_pack("{s:o}", "neighbors", neighbors);
}

static void list_stations(json_t *stations, const char *viewer, const struct tp_bridge *bridge,
			  uint64_t now_ms)
{
	for (size_t i = 0; i < RTE_DIM(bridge->stations->places); i++) {
		const struct tp_station *station = &bridge->stations->places[i];
		uint64_t key = tp_observe(station->key);
		unsigned vlan = tp_station_vlan(key);
		const struct tp_interface *member =
			key != 0 ? tp_bridge_find(bridge, tp_station_mac(key), vlan, now_ms) : NULL;

		if (member && json_array_size(stations) < MOST_STATIONS_LISTED)
			json_array_append_new(
				stations,
				json_pack("{s:s, s:s, s:o, s:s, s:i}", "bridge",
					  tp_name_for(viewer, bridge->config->name), "mac",
					  tp_mac_text(tp_station_mac(key)).text, "vlan",
					  vlan != 0 ? json_integer(vlan) : json_null(), "interface",
					  tp_name_for(viewer, member->config->name),
					  "silent-seconds",
					  (int)tp_station_silence_s(station, now_ms)));
	}
}

json_t *tp_query_stations(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	json_t *stations = json_array();

	for (size_t i = 0; i < snapshot->config->bridge_count; i++)
		if (!snapshot->bridges[i].config->is_wire &&
		    tp_is_seen_by(params->viewer, snapshot->bridges[i].config->name))
			list_stations(stations, params->viewer, &snapshot->bridges[i],
				      tp_clock_ms(daemon->clock));
	return json_pack("{s:o}", "stations", stations);
}
