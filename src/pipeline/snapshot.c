#include "pipeline/snapshot.h"

#include "base/heap.h"
#include "policy/nat_proxy.h"

#include <stdlib.h>

static void build_interfaces(struct tp_snapshot *snapshot, const struct tp_snapshot_needs *needs)
{
	const struct tp_config *config = snapshot->config;

	snapshot->ports = tp_allocate(config->port_count, sizeof(*snapshot->ports));
	snapshot->interfaces = tp_allocate(config->interface_count, sizeof(*snapshot->interfaces));
	snapshot->proxied = tp_allocate(config->interface_count, sizeof(*snapshot->proxied));
	for (unsigned i = 0; i < config->interface_count; i++) {
		const struct tp_interface_config *own = &config->interfaces[i];
		struct tp_interface *interface = &snapshot->interfaces[i];

		tp_interface_init(interface, config, i, needs->port_macs[own->port]);
		if (needs->ignore_mtus)
			interface->mtu = interface->receive_limit = INT32_MAX;
		snapshot->ports[own->port].by_vlan[own->vlan] = interface;
		tp_nat_proxied(config, own, &snapshot->proxied[i]);
		for (size_t j = 0; j < own->address_count; j++)
			snapshot->has_ipv6 |= own->addresses[j].address.family == TP_IPV6;
	}
	for (size_t i = 0; i < config->route_count; i++)
		snapshot->has_ipv6 |= config->routes[i].prefix.address.family == TP_IPV6 &&
				      config->routes[i].via_count > 0;
}

static void build_policies(struct tp_snapshot *snapshot)
{
	const struct tp_config *config = snapshot->config;
	struct tp_classifier_rule *rules = tp_allocate(config->policy_count, sizeof(*rules));

	for (size_t i = 0; i < config->policy_count; i++) {
		const struct tp_rule_config *rule = &config->policies[i].rule;

		rules[i] = (struct tp_classifier_rule){&rule->match,
						       rule->disabled ? 0 : TP_ALL_FAMILIES};
	}
	tp_classifier_build(&snapshot->policies, rules, config->policy_count);
}

static bool add_static_hops(struct tp_snapshot *snapshot, const struct tp_snapshot_needs *needs)
{
	for (size_t i = 0; i < snapshot->config->neighbor_count; i++) {
		const struct tp_neighbor_config *neighbor = &snapshot->config->neighbors[i];

		snapshot->static_hops[i] = tp_neighbors_acquire(
			needs->neighbors, needs->holder, neighbor->interface, neighbor->address);
		if (snapshot->static_hops[i] == TP_NO_HOP)
			return false;
		tp_neighbors_fix(needs->neighbors, snapshot->static_hops[i], neighbor->mac);
	}
	return true;
}

struct tp_snapshot *tp_snapshot_build(const struct tp_config *config,
				      const struct tp_snapshot_needs *needs, struct tp_error *error)
{
	struct tp_snapshot *snapshot = tp_allocate_lines(sizeof(*snapshot));

	snapshot->config = config;
	snapshot->static_hops = tp_allocate(config->neighbor_count, sizeof(tp_hop_id));
	build_interfaces(snapshot, needs);
	build_policies(snapshot);
	tp_nat_build(&snapshot->nat, &config->nat);
	if (tp_routes_build(&snapshot->routes, config, needs->neighbors, needs->holder) &&
	    add_static_hops(snapshot, needs))
		return snapshot;
	tp_snapshot_free(snapshot, needs->neighbors, needs->holder);
	tp_fail(error, "routes and neighbors: more than %d next hops", TP_MAX_HOPS - 1);
	return NULL;
}

void tp_snapshot_free(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors, unsigned holder)
{
	if (!snapshot)
		return;
	for (size_t i = 0; i < snapshot->config->neighbor_count; i++)
		if (snapshot->static_hops[i] != TP_NO_HOP)
			tp_neighbors_release(neighbors, holder, snapshot->static_hops[i]);
	for (size_t i = 0; i < snapshot->config->interface_count; i++)
		for (unsigned family = 0; family < TP_FAMILIES; family++)
			tp_range_set_clear(&snapshot->proxied[i].of[family]);
	tp_routes_clear(&snapshot->routes, neighbors, holder);
	tp_classifier_clear(&snapshot->policies);
	tp_nat_clear(&snapshot->nat);
	free(snapshot->static_hops);
	free(snapshot->proxied);
	free(snapshot->interfaces);
	free(snapshot->ports);
	free(snapshot);
}
