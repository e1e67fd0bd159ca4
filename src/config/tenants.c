#include "config/tenants.h"

#include "base/heap.h"
#include "config/bounds.h"
#include "config/objects.h"

#include <ctype.h>

enum part {
	ZONES,
	ROUTERS,
	BRIDGES,
	SCHEDULES,
	INTERFACES,
	ROUTES, /* It and all that follow count as a tenant's rules. */
	NEIGHBORS,
	POLICIES,
	POOLS,
	STATICS,
	DESTINATIONS,
	SOURCES,
	PARTS,
};

static const struct {
	const char *key, *noun;
	size_t limit;
	bool is_in_nat;
} parts[PARTS] = {
	[ZONES] = {"zones", "zones", TP_MAX_ZONES},
	[ROUTERS] = {"routers", "routers", TP_MAX_ROUTERS},
	[BRIDGES] = {"bridges", "bridges", TP_MAX_BRIDGES},
	[SCHEDULES] = {"schedules", "schedules", TP_MAX_SCHEDULES},
	[INTERFACES] = {"interfaces", "interfaces", TP_MAX_INTERFACES},
	[ROUTES] = {"routes", "static routes", TP_MAX_ROUTES},
	[NEIGHBORS] = {"neighbors", "static neighbours", TP_MAX_STATIC_NEIGHBORS},
	[POLICIES] = {"policies", "policies", TP_MAX_RULES},
	[POOLS] = {"pools", "pools", TP_MAX_POOLS, true},
	[STATICS] = {"static", "static NAT rules", TP_MAX_RULES, true},
	[DESTINATIONS] = {"destination", "destination NAT rules", TP_MAX_RULES, true},
	[SOURCES] = {"source", "source NAT rules", TP_MAX_RULES, true},
};

static size_t count_of(const struct tp_node *record, const char *key)
{
	struct tp_node collection = tp_node_get(record, key);

	return tp_node_count(&collection);
}

static void add_counts(const struct tp_node *root, size_t counts[PARTS])
{
	struct tp_node nat = tp_node_get(root, "nat"), routers = tp_node_get(root, "routers");

	for (enum part part = 0; part < PARTS; part++)
		counts[part] += count_of(parts[part].is_in_nat ? &nat : root, parts[part].key);
	for (struct tp_node router = {0}; tp_node_next(&routers, &router);)
		counts[ROUTES] += count_of(&router, "routes");
}

#define MAKE_ROOM(array, count) \
	((array) = tp_storage_allocate(loader->storage, count, sizeof(*(array))))

void tp_make_room(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node tenants = tp_node_get(root, "tenants");
	size_t tenant_count = tp_node_count(&tenants);
	/* Each has a default router, and a tenant's default policy is among the others. */
	size_t counts[PARTS] = {[ROUTERS] = 1 + tenant_count, [POLICIES] = tenant_count};

	add_counts(root, counts);
	for (struct tp_node tenant = {0}; tp_node_next(&tenants, &tenant);) {
		struct tp_node own = tp_node_get(&tenant, "config");

		add_counts(&own, counts);
	}
	for (enum part part = 0; part < PARTS; part++)
		if (counts[part] > parts[part].limit)
			tp_complain(root, "the whole firewall has room for %zu %s",
				    parts[part].limit, parts[part].noun);
	MAKE_ROOM(config->tenants, tenant_count);
	MAKE_ROOM(config->zones, counts[ZONES]);
	MAKE_ROOM(config->routers, counts[ROUTERS]);
	MAKE_ROOM(config->bridges, counts[BRIDGES]);
	MAKE_ROOM(config->schedules, counts[SCHEDULES]);
	MAKE_ROOM(config->interfaces, counts[INTERFACES]);
	MAKE_ROOM(config->routes, counts[ROUTES]);
	MAKE_ROOM(config->neighbors, counts[NEIGHBORS]);
	MAKE_ROOM(config->policies, counts[POLICIES]);
	MAKE_ROOM(config->nat.pools, counts[POOLS]);
	MAKE_ROOM(config->nat.statics, counts[STATICS]);
	MAKE_ROOM(config->nat.destinations, counts[DESTINATIONS]);
	MAKE_ROOM(config->nat.sources, counts[SOURCES]);
	config->tenant_count = tenant_count;
}

static size_t count_portless(const struct tp_node *own)
{
	struct tp_node map = tp_node_get(own, "interfaces");
	size_t count = 0;

	for (struct tp_node node = {0}; tp_node_next(&map, &node);)
		count += !tp_node_get(&node, "port").value && !tp_node_get(&node, "link").value;
	return count;
}

/* So that no tenant can use up what the whole firewall has room for. */
static void check_size(const struct tp_node *own, const struct tp_node *quota)
{
	size_t most_rules = tp_node_setting(quota, "rules");
	size_t most_interfaces = tp_node_setting(quota, "interfaces");
	size_t counts[PARTS] = {0}, rules = 0;

	add_counts(own, counts);
	for (enum part part = ZONES; part < INTERFACES; part++)
		if (counts[part] > TP_MAX_TENANT_ZONES)
			tp_complain(own, "has %zu %s; a tenant's limit is %d", counts[part],
				    parts[part].noun, TP_MAX_TENANT_ZONES);
	if (counts[INTERFACES] > most_interfaces)
		tp_complain(own, "has %zu interfaces; the quota is %zu", counts[INTERFACES],
			    most_interfaces);
	if (count_portless(own) > TP_MAX_TENANT_ZONES)
		tp_complain(own,
			    "has %zu interfaces without a port or link; a tenant's limit is %d",
			    count_portless(own), TP_MAX_TENANT_ZONES);
	for (enum part part = ROUTES; part < PARTS; part++)
		rules += counts[part];
	if (rules > most_rules)
		tp_complain(own,
			    "has %zu policies, NAT rules, pools, routes and neighbours; the quota "
			    "is %zu",
			    rules, most_rules);
}

static struct tp_loader loader_for(const struct tp_loader *firewall,
				   const struct tp_tenant_config *tenant,
				   const struct tp_node *nobody)
{
	return (struct tp_loader){
		.config = firewall->config,
		.storage = firewall->storage,
		.members = nobody,
		.member = firewall->member,
		.feeds = tp_names_of(nobody, "feed"),
		.tenant = tenant,
		.grants = firewall->grants,
		.links = firewall->links,
		.tags = firewall->tags,
		.has_countries = firewall->has_countries,
		.has_ips = firewall->has_ips,
		.range_limit = TP_MAX_TENANT_RANGES,
	};
}

/* It is part of the names of files, and of places in messages. */
static void check_name(const struct tp_node *tenant)
{
	for (const char *at = tenant->key; *at != '\0'; at++)
		if (!isalnum((unsigned char)*at) && (at == tenant->key || !strchr("-_", *at))) {
			tp_complain(tenant, "a tenant's name is letters and digits, with \"-\" or "
					    "\"_\" after the first");
			return;
		}
}

/* A tenant's groups can read its log, so no other's lines may go there. */
static void claim_logs(const struct tp_node *root, const struct tp_node *tenants)
{
	struct tp_node logging = tp_node_get(root, "logging"), file = tp_node_get(&logging, "file");

	if (!json_is_false(file.value))
		tp_claim(&file, "the event log \"%s\"", tp_node_text(&file) ?: "events.jsonl");
	for (struct tp_node tenant = {0}; tp_node_next(tenants, &tenant);) {
		struct tp_node log = tp_node_get(&tenant, "event-log");

		if (json_is_string(log.value))
			tp_claim(&log, "the event log \"%s\"", json_string_value(log.value));
		else if (!log.value)
			tp_claim(&log, "the event log \"" TP_TENANT_LOG "\"", tenant.key);
	}
}

void tp_load_tenants(struct tp_loader *firewall, const struct tp_node *root,
		     tp_tenant_loading *load)
{
	struct tp_node map = tp_node_get(root, "tenants");
	struct tp_node nobody = {.shape = firewall->members->shape, .report = root->report};

	claim_logs(root, &map);
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_tenant_config *tenant = &firewall->config->tenants[node.index];
		struct tp_node quota = tp_node_get(&node, "quota");
		struct tp_node own = tp_node_get(&node, "config");
		struct tp_loader loader = loader_for(firewall, tenant, &nobody);

		*tenant = (struct tp_tenant_config){
			.name = tp_storage_copy(firewall->storage, node.key),
			.max_sessions = tp_node_setting(&quota, "sessions"),
			.connections_per_second = tp_node_setting(&quota, "connections-per-second"),
			.max_learned_routes = tp_node_setting(&quota, "learned-routes"),
			.max_taps = tp_node_setting(&quota, "taps"),
			.router = (unsigned)firewall->config->router_count,
		};
		check_name(&node);
		check_size(&own, &quota);
		root->report->claimant = tenant->name;
		load(&loader, &own);
		root->report->claimant = NULL;
		tp_loader_clear(&loader);
		if (!tp_reserve_ranges(firewall, &own, loader.range_count))
			return;
	}
}
