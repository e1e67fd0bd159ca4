#include "pipeline/snapshot.h"

#include "base/heap.h"
#include "config/name_tag.h"
#include "inspect/engine/ruleset.h"
#include "pipeline/bridge/build.h"
#include "pipeline/host/identity.h"
#include "pipeline/loop.h"
#include "pipeline/routing/build.h"
#include "pipeline/shaping/plan.h"
#include "pipeline/tunnel/ends.h"
#include "policy/nat_proxy.h"
#include "runtime/ports.h"

#include <stdlib.h>

static unsigned port_with_device(const struct tp_config *config, const char *device)
{
	for (unsigned i = 0; i < config->port_count; i++)
		if (strcmp(config->ports[i].device, device) == 0)
			return i;
	return TP_NO_PORT;
}

unsigned tp_hardware_port(const struct tp_hardware *hardware, const struct tp_config *config,
			  size_t port)
{
	if (port == TP_PORTLESS)
		return TP_NO_PORT;

	const struct tp_config *started = hardware->started_with;
	unsigned running = port_with_device(started, config->ports[port].device);

	for (unsigned i = 0; running == TP_NO_PORT && i < started->port_count; i++)
		if (strcmp(started->ports[i].name, config->ports[port].name) == 0 &&
		    port_with_device(config, started->ports[i].device) == TP_NO_PORT)
			running = i;
	return running;
}

static bool have_one_owner(const struct tp_zone_config *a, const struct tp_zone_config *b)
{
	return a->tenant && b->tenant ? strcmp(a->tenant->name, b->tenant->name) == 0
				      : a->tenant == b->tenant;
}

#define NUMBER_BY_NAME(numbers, array, count) \
	do { \
		tp_numbering_begin(&snapshot->numbers, TP_NAMES(now->array, now->count), \
				   TP_NAMES(before->array, before->count), 0); \
		tp_numbering_finish(&snapshot->numbers, &previous->numbers); \
	} while (0)

/* A renamed interface is known by its port and VLAN, and a renamed zone by its interfaces. Nothing
 * passes from one tenant to another. */
static void number_everything(struct tp_snapshot *snapshot, const struct tp_snapshot *previous,
			      const struct tp_hardware *hardware)
{
	const struct tp_config *now = snapshot->config, *before = previous->config;
	struct tp_numbering *interfaces = &snapshot->interface_numbers;

	tp_numbering_begin(interfaces, TP_NAMES(now->interfaces, now->interface_count),
			   TP_NAMES(before->interfaces, before->interface_count), 0);
	tp_numbering_begin(&snapshot->zone_numbers, TP_NAMES(now->zones, now->zone_count),
			   TP_NAMES(before->zones, before->zone_count), 0);
	tp_numbering_begin(&snapshot->policy_numbers, TP_NAMES(now->policies, now->policy_count),
			   TP_NAMES(before->policies, before->policy_count), 1);
	for (size_t i = 0; i < now->interface_count && previous->ports; i++) {
		const struct tp_interface_config *own = &now->interfaces[i];
		const struct tp_interface *in_its_place =
			previous->ports[tp_hardware_port(hardware, now, own->port)]
				.by_vlan[own->vlan];

		if (in_its_place && in_its_place->vlan == own->vlan &&
		    have_one_owner(in_its_place->zone, &now->zones[own->zone]))
			tp_numbering_adopt(interfaces, i,
					   (size_t)(in_its_place->config - before->interfaces));
		if (interfaces->ancestors[i] != TP_NO_ANCESTOR)
			tp_numbering_adopt(&snapshot->zone_numbers, own->zone,
					   before->interfaces[interfaces->ancestors[i]].zone);
	}
	tp_numbering_finish(interfaces, &previous->interface_numbers);
	tp_numbering_finish(&snapshot->zone_numbers, &previous->zone_numbers);
	tp_numbering_finish(&snapshot->policy_numbers, &previous->policy_numbers);
	NUMBER_BY_NAME(router_numbers, routers, router_count);
	NUMBER_BY_NAME(bridge_numbers, bridges, bridge_count);
	NUMBER_BY_NAME(tenant_numbers, tenants, tenant_count);
}

static void build_interface(struct tp_snapshot *snapshot, unsigned index,
			    const struct tp_hardware *hardware)
{
	const struct tp_config *config = snapshot->config;
	const struct tp_interface_config *own = &config->interfaces[index];
	unsigned id = snapshot->interface_numbers.ids[index];
	unsigned port = tp_hardware_port(hardware, config, own->port);
	struct tp_interface *interface = &snapshot->interfaces[id];

	tp_interface_init(interface, config, index,
			  port != TP_NO_PORT ? hardware->port_macs[port] : (struct tp_mac){0});
	interface->id = (uint16_t)id;
	interface->tag = tp_name_tag(own->name);
	snapshot->by_tag[index] = interface;
	interface->port = (uint16_t)port;
	interface->scope = (uint16_t)snapshot->zone_numbers.ids[own->zone];
	interface->router = &snapshot->routers[interface->zone->router];
	if (interface->zone->tenant)
		interface->tenant =
			(uint16_t)(1 + snapshot->tenant_numbers
					       .ids[interface->zone->tenant - config->tenants]);
	if (hardware->is_offline)
		interface->mtu = interface->receive_limit = INT32_MAX;
	else if (interface->mtu > RTE_ETHER_MTU && own->port != TP_PORTLESS)
		interface->mtu = RTE_MIN(interface->mtu, tp_port_mtu(hardware->started_with, port));
	if (port != TP_NO_PORT)
		snapshot->ports[port].by_vlan[own->vlan] = interface;
	tp_nat_proxied(config, own, &snapshot->proxied[index]);
}

static int compare_tags(const void *first, const void *second)
{
	const struct tp_interface *const *a = first, *const *b = second;

	return ((*a)->tag > (*b)->tag) - ((*a)->tag < (*b)->tag);
}

const struct tp_interface *tp_snapshot_tagged(const struct tp_snapshot *snapshot, uint32_t tag)
{
	for (size_t first = 0, end = snapshot->config->interface_count; first < end;) {
		size_t middle = (first + end) / 2;

		if (snapshot->by_tag[middle]->tag == tag)
			return snapshot->by_tag[middle];
		if (snapshot->by_tag[middle]->tag < tag)
			first = middle + 1;
		else
			end = middle;
	}
	return NULL;
}

const struct tp_interface *tp_snapshot_receiver(const struct tp_snapshot *snapshot, unsigned port,
						const uint8_t *frame, size_t size)
{
	const struct tp_interface *interface =
		snapshot->ports[port].by_vlan[tp_frame_vlan(frame, size)];

	return interface && interface->bridge && size >= RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN
		       ? tp_bridge_receiver(interface, frame)
		       : interface;
}

static void note_tenant_ports(struct tp_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);

		snapshot->tenant_ports |= (uint64_t)(interface->tenant != 0) << interface->port;
	}
}

static void note_disabled_ports(struct tp_snapshot *snapshot, const struct tp_hardware *hardware)
{
	const struct tp_config *config = snapshot->config;

	for (size_t i = 0; i < config->port_count; i++) {
		unsigned port = tp_hardware_port(hardware, config, i);

		if (config->ports[i].disabled && port != TP_NO_PORT)
			snapshot->disabled_ports |= UINT64_C(1) << port;
	}
}

static void apply_screens(struct tp_snapshot *snapshot)
{
	const struct tp_config *config = snapshot->config;
	unsigned *members = tp_allocate(config->zone_count, sizeof(*members));

	snapshot->least_mtu = TP_MAX_MTU;
	for (size_t i = 0; i < config->interface_count; i++)
		members[config->interfaces[i].zone]++;
	for (size_t i = 0; i < config->interface_count; i++) {
		struct tp_interface *interface = tp_snapshot_draft(snapshot, i);

		interface->screens = interface->zone->screens.enabled;
		interface->checks_each_source = interface->screens & TP_SCREEN_BIT(SPOOFING) &&
						members[interface->config->zone] > 1;
		snapshot->screens |= interface->screens;
		snapshot->screened_ports |= (uint64_t)(interface->screens != 0) << interface->port;
		snapshot->least_mtu = RTE_MIN(snapshot->least_mtu, interface->mtu);
		/* A routed interface gets its frames from the ports of its bridge. */
		for (unsigned j = 0; interface->routes_for && interface->screens != 0 &&
				     j < interface->routes_for->member_count;
		     j++)
			snapshot->screened_ports |= UINT64_C(1)
						    << interface->routes_for->members[j]->port;
	}
	free(members);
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

static bool acquire_static_hops(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < snapshot->config->neighbor_count; i++) {
		const struct tp_neighbor_config *neighbor = &snapshot->config->neighbors[i];

		snapshot->static_hops[i] = tp_neighbors_acquire(
			neighbors, TP_HOUSEKEEPING_HOLDER,
			snapshot->interface_numbers.ids[neighbor->interface], neighbor->address);
		if (snapshot->static_hops[i] == TP_NO_HOP)
			return false;
	}
	return true;
}

static bool is_mirror(const struct tp_config *config, const struct tp_interface *interface)
{
	return interface->config->port != TP_PORTLESS &&
	       config->ports[interface->config->port].is_mirror;
}

static bool set_up_mirrors(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		struct tp_interface *interface = tp_snapshot_draft(snapshot, i);

		if (!is_mirror(snapshot->config, interface))
			continue;
		snapshot->has_ipv6 = true; /* Its sessions need no route. */
		interface->receive_limit = INT32_MAX;
		interface->mirror_hop = tp_neighbors_acquire(neighbors, TP_HOUSEKEEPING_HOLDER,
							     interface->id, (struct tp_address){0});
		if (interface->mirror_hop == TP_NO_HOP)
			return false;
	}
	return true;
}

/* An untagged mirror takes every VLAN that has no interface of its own. */
static void spread_mirrors(struct tp_snapshot *snapshot)
{
	for (unsigned port = 0; port < TP_MAX_PORTS; port++) {
		const struct tp_interface **by_vlan = snapshot->ports[port].by_vlan;

		for (unsigned vlan = 1;
		     by_vlan[0] && by_vlan[0]->mirror_hop && vlan <= RTE_ETHER_MAX_VLAN_ID; vlan++)
			by_vlan[vlan] = by_vlan[vlan] ?: by_vlan[0];
	}
}

struct tp_snapshot *tp_snapshot_build(const struct tp_config *config,
				      const struct tp_snapshot *previous,
				      const struct tp_hardware *hardware,
				      struct tp_neighbors *neighbors, struct tp_error *error)
{
	static const struct tp_config empty;
	struct tp_snapshot *snapshot = tp_allocate_lines(sizeof(*snapshot));

	snapshot->config = config;
	snapshot->previous = previous;
	snapshot->epoch = previous ? previous->epoch + 1 : 0;
	snapshot->ports = tp_allocate(TP_PORT_PLACES, sizeof(*snapshot->ports));
	snapshot->routers = tp_allocate(config->router_count, sizeof(*snapshot->routers));
	snapshot->interfaces = tp_allocate_lines(TP_INTERFACE_IDS * sizeof(*snapshot->interfaces));
	snapshot->proxied = tp_allocate(config->interface_count, sizeof(*snapshot->proxied));
	snapshot->by_tag = tp_allocate(config->interface_count, sizeof(void *));
	snapshot->static_hops = tp_allocate(config->neighbor_count, sizeof(tp_hop_id));
	number_everything(snapshot, previous ? previous : &(struct tp_snapshot){.config = &empty},
			  hardware);
	for (unsigned i = 0; i < config->interface_count; i++)
		build_interface(snapshot, i, hardware);
	qsort(snapshot->by_tag, config->interface_count, sizeof(void *), compare_tags);
	tp_loop_connect(snapshot, hardware);
	tp_tunnels_connect(snapshot);
	tp_host_equip(snapshot, hardware);
	note_disabled_ports(snapshot, hardware);
	note_tenant_ports(snapshot);
	build_policies(snapshot);
	tp_lists_init(&snapshot->lists, config, previous ? &previous->lists : NULL);
	tp_nat_build(&snapshot->nat, &config->nat);
	if (!tp_bridges_build(snapshot, hardware, neighbors) ||
	    !tp_routers_build(snapshot, hardware, neighbors) ||
	    !acquire_static_hops(snapshot, neighbors) || !set_up_mirrors(snapshot, neighbors) ||
	    !tp_tunnels_acquire_hops(snapshot, neighbors)) {
		tp_snapshot_free(snapshot, neighbors);
		tp_fail(error, "routes and neighbors: more than %d next hops", TP_MAX_HOPS - 1);
		return NULL;
	}
	spread_mirrors(snapshot);
	apply_screens(snapshot);
	return snapshot;
}

void tp_snapshot_set_neighbors(const struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	const struct tp_snapshot *previous = snapshot->previous;
	bool *stays = tp_allocate(TP_MAX_HOPS, sizeof(bool));

	for (size_t i = 0; i < snapshot->config->neighbor_count; i++) {
		tp_neighbors_fix(neighbors, snapshot->static_hops[i],
				 snapshot->config->neighbors[i].mac);
		stays[snapshot->static_hops[i]] = true;
	}
	for (size_t i = 0; previous && i < previous->config->neighbor_count; i++)
		if (!stays[previous->static_hops[i]])
			tp_neighbors_unfix(neighbors, previous->static_hops[i]);
	free(stays);
}

void tp_snapshot_free(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	if (!snapshot)
		return;
	for (size_t i = 0; i < snapshot->config->neighbor_count; i++)
		if (snapshot->static_hops[i] != TP_NO_HOP)
			tp_neighbors_release(neighbors, TP_HOUSEKEEPING_HOLDER,
					     snapshot->static_hops[i]);
	for (size_t i = 0; i < snapshot->config->interface_count; i++)
		for (unsigned family = 0; family < TP_FAMILIES; family++)
			tp_range_set_clear(&snapshot->proxied[i].of[family]);
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++)
		if (snapshot->interfaces[id].mirror_hop != TP_NO_HOP)
			tp_neighbors_release(neighbors, TP_HOUSEKEEPING_HOLDER,
					     snapshot->interfaces[id].mirror_hop);
	tp_tunnels_clear(snapshot, neighbors);
	tp_routers_clear(snapshot, neighbors);
	tp_bridges_clear(snapshot, neighbors);
	tp_classifier_clear(&snapshot->policies);
	tp_lists_clear(&snapshot->lists);
	free(snapshot->present.running);
	tp_shaping_free(snapshot->shaping);
	tp_nat_clear(&snapshot->nat);
	tp_ruleset_release(snapshot->rules);
	tp_numbering_clear(&snapshot->zone_numbers);
	tp_numbering_clear(&snapshot->interface_numbers);
	tp_numbering_clear(&snapshot->policy_numbers);
	tp_numbering_clear(&snapshot->router_numbers);
	tp_numbering_clear(&snapshot->bridge_numbers);
	tp_numbering_clear(&snapshot->tenant_numbers);
	free(snapshot->routers);
	free(snapshot->by_tag);
	free(snapshot->static_hops);
	free(snapshot->proxied);
	free(snapshot->interfaces);
	free(snapshot->ports);
	free(snapshot);
}
