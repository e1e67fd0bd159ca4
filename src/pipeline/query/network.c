/* Interfaces, routes and neighbours. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "runtime/link.h"

static const char *link_name(struct tp_daemon *daemon, unsigned port)
{
	return port != TP_NO_PORT && tp_link_look(&daemon->ports, port).is_up ? "up" : "down";
}

static json_t *interface_view(struct tp_daemon *daemon, const struct tp_interface *interface)
{
	const struct tp_counters *counters = tp_shared_counters(daemon->shared);
	const struct tp_interface_config *config = interface->config;
	struct tp_interface_counters total = {0};
	json_t *addresses = json_array();

	for (size_t i = 0; i < config->address_count; i++)
		json_array_append_new(addresses,
				      json_string(tp_prefix_text(config->addresses[i]).text));
	for (unsigned core = 0; core < daemon->plan.count; core++) {
		const struct tp_interface_counters *own =
			&counters->cores[core].interfaces[interface->id];

		total.received.packets += tp_load(own->received.packets);
		total.received.bytes += tp_load(own->received.bytes);
		total.sent.packets += tp_load(own->sent.packets);
		total.sent.bytes += tp_load(own->sent.bytes);
	}
	return json_pack("{s:s, s:s, s:o, s:s, s:s, s:i, s:o, s:s, s:o, s:o}", "name", config->name,
			 "port", daemon->pipeline->snapshot->config->ports[config->port].name,
			 "vlan", config->vlan != 0 ? json_integer(config->vlan) : json_null(),
			 "zone", interface->zone->name, "mac", tp_mac_text(interface->mac).text,
			 "mtu", (int)interface->mtu, "addresses", addresses, "link",
			 link_name(daemon, interface->port), "received",
			 tp_traffic_view(total.received), "sent", tp_traffic_view(total.sent));
}

json_t *tp_query_interfaces(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	json_t *interfaces = json_array();

	for (size_t i = 0; i < snapshot->config->interface_count; i++)
		json_array_append_new(interfaces,
				      interface_view(daemon, tp_snapshot_interface(snapshot, i)));
	return json_pack("{s:o}", "interfaces", interfaces);
}

static json_t *route_view(const struct tp_pipeline *pipeline, const struct tp_route *route)
{
	static const char *const kinds[] = {[TP_ROUTE_FORWARD] = "forward",
					    [TP_ROUTE_DISCARD] = "discard",
					    [TP_ROUTE_LOCAL] = "local",
					    [TP_ROUTE_BROADCAST] = "broadcast"};
	json_t *paths = json_array();

	for (unsigned i = 0; i < route->path_count; i++) {
		const struct tp_path *path = &route->paths[i];
		struct tp_neighbor_facts gateway;
		bool has_gateway =
			tp_neighbors_describe(pipeline->neighbors, path->gateway, &gateway);

		json_array_append_new(
			paths,
			json_pack("{s:s, s:s?}", "interface",
				  pipeline->snapshot->interfaces[path->interface].config->name,
				  "gateway",
				  has_gateway ? tp_address_text(gateway.where.address).text
					      : NULL));
	}
	return json_pack("{s:s, s:s, s:o}", "prefix", tp_prefix_text(route->prefix).text, "kind",
			 kinds[route->kind], "via", paths);
}

json_t *tp_query_routes(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_routes *table = &daemon->pipeline->snapshot->routes;
	json_t *routes = json_array();

	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		for (size_t i = 1; i < table->count; i++)
			if (table->routes[i].prefix.address.family == family)
				json_array_append_new(
					routes, route_view(daemon->pipeline, &table->routes[i]));
	return json_pack("{s:o}", "routes", routes);
}

static json_t *neighbor_view(const struct tp_interface *interface,
			     const struct tp_neighbor_facts *facts)
{
	bool is_resolved = facts->hop & TP_HOP_RESOLVED;
	struct tp_mac mac;

	memcpy(&mac, &facts->hop, sizeof(mac));
	return json_pack("{s:s, s:s, s:s?, s:s}", "interface", interface->config->name, "address",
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
		    interfaces[facts.where.interface].mirror_hop != hop)
			json_array_append_new(
				neighbors,
				neighbor_view(&interfaces[facts.where.interface], &facts));
	return json_pack("{s:o}", "neighbors", neighbors);
}
