/* The `cluster` key. What a member replaces or adds is read with the part that it belongs to. */
#include "config/literal.h"
#include "config/subnets.h"

enum {
	PAIR = 2,
	LEAST_MISSED_HEARTBEATS = 3,
};

static void load_key(struct tp_loader *loader, const struct tp_node *node)
{
	struct tp_node key = tp_node_get(node, "key");

	tp_load_secret(loader, &key, TP_MIN_SECRET_LENGTH, &loader->config->cluster.key);
}

/* Unlike an interface, a host can be reached at a loopback address: by a member beside it. */
static bool read_host_address(const struct tp_node *node, struct tp_address *address)
{
	if (!tp_read_address(node, address))
		return false;

	bool is_loopback =
		address->family == TP_IPV4 ? address->value >> 24 == 127 : address->value == 1;
	if (tp_is_link_local(*address))
		return tp_complain(node, "an IPv6 link-local address does not say which link it is "
					 "on; use one from fd00::/8");
	return (is_loopback ||
		tp_check_host(node,
			      (struct tp_prefix){*address, tp_family_bits(address->family)})) &&
	       tp_claim(node, "the host address %s", tp_address_text(*address).text);
}

/* The first member that has a path sets its family. */
static void load_paths(struct tp_cluster_config *cluster, const struct tp_node *node)
{
	struct tp_member_config *member = &cluster->members[node->index];
	const struct tp_member_config *first = cluster->members;
	struct tp_node list = tp_node_get(node, "addresses");

	if (member == first)
		cluster->path_count = tp_node_count(&list);
	else if (list.fits && cluster->path_count > 0 &&
		 tp_node_count(&list) != cluster->path_count)
		tp_complain(&list, "needs one address for each path, and \"%s\" has %u",
			    first->name, cluster->path_count);
	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		struct tp_address address, other = first->addresses[item.index];

		if (!read_host_address(&item, &address))
			continue;
		member->addresses[item.index] = address;
		if (other.value != 0 && other.family != address.family)
			tp_complain(&item, "must be %s, like the address of \"%s\" on this path",
				    tp_family_name(other.family), first->name);
	}
}

void tp_load_membership(struct tp_loader *loader, const struct tp_node *cluster)
{
	struct tp_cluster_config *config = &loader->config->cluster;
	struct tp_node name = tp_node_get(cluster, "name"),
		       members = tp_node_get(cluster, "members");

	if (!cluster->fits)
		return;
	config->name = tp_storage_copy(loader->storage, tp_node_text(&name));
	config->port = tp_node_setting(cluster, "port");
	load_key(loader, cluster);
	config->member_count = tp_node_count(&members);
	config->members = tp_storage_allocate(loader->storage, config->member_count,
					      sizeof(*config->members));
	if (members.fits && config->member_count != PAIR)
		tp_complain(&members, "a cluster has exactly two members, not %zu",
			    config->member_count);
	for (struct tp_node node = {0}; tp_node_next(&members, &node);) {
		struct tp_member_config *member = &config->members[node.index];
		struct tp_node id = tp_node_get(&node, "id");

		member->name = tp_storage_copy(loader->storage, node.key);
		member->id = tp_node_number(&id);
		member->priority = tp_node_setting(&node, "priority");
		if (id.fits)
			tp_claim(&id, "the id %u", member->id);
		load_paths(config, &node);
	}
}

static void check_names(const struct tp_node *member, const char *key, const struct tp_names *names)
{
	struct tp_node map = tp_node_get(member, key);
	unsigned position;

	for (struct tp_node entry = {0}; tp_node_next(&map, &entry);)
		tp_names_resolve(names, &entry, entry.key, &position);
}

static void load_timers(struct tp_cluster_config *cluster, const struct tp_node *node)
{
	struct tp_node dead = tp_node_get(node, "dead-ms");

	cluster->heartbeat_ms = tp_node_setting(node, "heartbeat-ms");
	cluster->dead_ms = tp_node_number(&dead);
	cluster->preempts = tp_node_setting(node, "preempt");
	cluster->preempt_delay_ms = tp_node_setting(node, "preempt-delay") * 1000;

	unsigned least = LEAST_MISSED_HEARTBEATS * cluster->heartbeat_ms;
	bool is_heartbeat_known = tp_node_get(node, "heartbeat-ms").fits ||
				  !json_object_get(node->value, "heartbeat-ms");
	if (cluster->dead_ms < least && is_heartbeat_known && (dead.fits || dead.value == NULL))
		tp_complain(&dead, "must be at least three heartbeats, which is %u, not %u", least,
			    cluster->dead_ms);
}

static void load_watched_ports(struct tp_loader *loader, const struct tp_node *watch)
{
	struct tp_config *config = loader->config;
	struct tp_node list = tp_node_get(watch, "ports");
	unsigned port;

	for (size_t i = 0; list.value == NULL && i < config->port_count; i++)
		config->cluster.watched_ports |= (uint64_t)!config->ports[i].is_mirror << i;
	if (!json_is_array(list.value))
		return;
	for (struct tp_node item = {0}; tp_node_next(&list, &item);)
		if (tp_names_resolve(&loader->ports, &item, tp_node_text(&item), &port) &&
		    tp_claim(&item, "the watched port \"%s\"", config->ports[port].name))
			config->cluster.watched_ports |= UINT64_C(1) << port;
}

static void load_watched_hops(struct tp_loader *loader, const struct tp_node *watch)
{
	struct tp_cluster_config *cluster = &loader->config->cluster;
	struct tp_node list = tp_node_get(watch, "next-hops");

	cluster->probe_ms = tp_node_setting(watch, "probe-ms");
	cluster->watched_hops = tp_storage_allocate(loader->storage, tp_node_count(&list),
						    sizeof(*cluster->watched_hops));
	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		struct tp_via_config via = {0};

		if (tp_read_next_hop(loader, &item, &via) &&
		    tp_claim(&item, "the watched next hop %s on \"%s\"",
			     tp_address_text(via.gateway).text,
			     loader->config->interfaces[via.interface].name))
			cluster->watched_hops[cluster->watched_hop_count++] =
				(struct tp_watched_hop){via.interface, via.gateway};
	}
}

/* turnpiked reads the command from the document itself. */
static void check_notify(const struct tp_node *cluster)
{
	struct tp_node words = tp_node_get(cluster, "notify"), program = {0};

	if (tp_node_next(&words, &program) && program.fits && *tp_node_text(&program) != '/')
		tp_complain(&program,
			    "must be the program's full path, since no shell looks for it");
}

void tp_load_cluster(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node cluster = tp_node_get(root, "cluster");
	struct tp_node watch = tp_node_get(&cluster, "watch");

	if (!cluster.fits)
		return;
	tp_load_membership(loader, &cluster);
	for (struct tp_node member = {0}; tp_node_next(loader->members, &member);) {
		check_names(&member, "ports", &loader->ports);
		check_names(&member, "interfaces", &loader->interfaces);
	}
	load_timers(&loader->config->cluster, &cluster);
	load_watched_ports(loader, &watch);
	load_watched_hops(loader, &watch);
	check_notify(&cluster);
}
