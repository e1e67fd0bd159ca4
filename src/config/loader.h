/* What the parts of loading share while they turn one document into a tp_config.
 *
 * Each part fills in its piece of the model and reports what the description cannot express. After
 * a problem it carries on with what it has: the model is then thrown away, so it need not make
 * sense, but one mistake should be reported only once.
 *
 * Each tenant has a loader of its own, which knows only its names and adds to the same model. */
#pragma once

#include "config/list_cache.h"
#include "config/model.h"
#include "config/names.h"
#include "config/report.h"
#include "config/storage.h"

/* Of an interface whose zone is not found. */
#define TP_UNKNOWN_ZONE UINT32_MAX

struct tp_subnet {
	struct tp_prefix prefix;
	unsigned router, interface;
};

/* An address object, or a list of addresses with its exceptions, with its names expanded. */
struct tp_addresses {
	struct tp_address_set written; /* Only for one without exceptions: all but its lists. */
	const struct tp_address_set *possible; /* These two are as in a tp_match_config. */
	const struct tp_list_match *lists;
};

/* A service object, or the `service` list of a rule, with its names expanded. */
struct tp_service_list {
	struct tp_range_set match; /* The union of the entries. */
	const struct tp_service_config **entries;
	size_t count;
	const struct tp_service_config **gateway_entries; /* Those that name a gateway. */
	size_t gateway_count;
	bool has_settings; /* Some entry has source ports or a timeout. */
};

struct tp_loader {
	struct tp_config *config;
	struct tp_config_storage *storage;
	/* The cluster's members, the one whose view is being loaded, and its ports. Any may be
	 * absent. */
	const struct tp_node *members, *member, *member_ports;
	struct tp_names ports, zones, interfaces, routers, bridges, feeds, addresses, services,
		pools, schedules;

	const struct tp_tenant_config *tenant; /* NULL for the firewall itself. */
	unsigned router; /* Its default one. The others follow. */
	const struct tp_range_set *any_zone; /* NULL unless there are tenants. */
	json_t *gateways; /* A tenant's next hops, as its keys. NULL until it has one. */
	struct tp_grants *grants; /* All loaders share these three. */
	json_t *tags; /* Those of the names of zones and interfaces, as its keys. */
	json_t *links; /* From a link's name to the index of its first end. */

	/* The outermost connected subnets, by router and ascending. Link-local ones are left out.
	 */
	struct tp_subnet *subnets;
	size_t subnet_count;
	bool lost_address; /* Some interface's address was wrong, so subnets may be missing. */
	bool has_countries, has_ips;

	/* By position in `addresses` and `services`. NULL for an object with a problem. */
	const struct tp_addresses **address_objects;
	const struct tp_service_list **service_objects;

	struct tp_list_cache zone_lists, address_lists, service_lists;
	size_t range_count, range_limit;
};

/* The parts, in the order in which they need each other. For a tenant, `root` is its `config`. */
void tp_load_settings(struct tp_loader *loader, const struct tp_node *root);
void tp_load_ports(struct tp_loader *loader, const struct tp_node *root);
void tp_load_network(struct tp_loader *loader, const struct tp_node *root);
void tp_load_tunnels(struct tp_loader *loader, const struct tp_node *root);
void tp_load_taps(struct tp_loader *loader, const struct tp_node *root);
void tp_load_routing(struct tp_loader *loader, const struct tp_node *root);
void tp_load_feeds(struct tp_loader *loader, const struct tp_node *root);
void tp_load_countries(struct tp_loader *loader, const struct tp_node *root);
void tp_load_addresses(struct tp_loader *loader, const struct tp_node *root);
void tp_load_services(struct tp_loader *loader, const struct tp_node *root);
void tp_load_gateways(struct tp_loader *loader, const struct tp_node *root);
void tp_check_mirrors(const struct tp_loader *loader, const struct tp_node *root);
void tp_load_ips(struct tp_loader *loader, const struct tp_node *root);
void tp_load_users(struct tp_loader *loader, const struct tp_node *root);
void tp_load_schedules(struct tp_loader *loader, const struct tp_node *root);
void tp_load_policies(struct tp_loader *loader, const struct tp_node *root);
void tp_load_nat(struct tp_loader *loader, const struct tp_node *root);
void tp_load_xdp(struct tp_loader *loader, const struct tp_node *root);
void tp_load_cluster(struct tp_loader *loader, const struct tp_node *root);

static inline unsigned tp_router_of(const struct tp_loader *loader,
				    const struct tp_interface_config *interface)
{
	return interface->zone != TP_UNKNOWN_ZONE ? loader->config->zones[interface->zone].router
						  : loader->router;
}

/* A copy of a name, as the model has it: after its tenant's. NULL gives NULL. */
const char *tp_qualified_name(const struct tp_loader *loader, const char *name);
/* Frees what it has for itself, and not what it shares with others. */
void tp_loader_clear(struct tp_loader *loader);

/* The bridges themselves, before the interfaces; and then their members. */
void tp_load_bridges(struct tp_loader *loader, const struct tp_node *root);
void tp_fill_bridges(struct tp_loader *loader, const struct tp_node *root);
/* What carries an interface: a port and VLAN, a bridge, a link or nothing. */
void tp_load_attachment(struct tp_loader *loader, const struct tp_node *node,
			struct tp_interface_config *interface);
/* Reads a `via` for a router. `prefix` is NULL if any family will do. */
void tp_read_via(struct tp_loader *loader, const struct tp_node *via, unsigned router,
		 const struct tp_prefix *prefix, struct tp_route_config *route);
/* `name` may be "default". */
bool tp_resolve_router(const struct tp_loader *loader, const struct tp_node *node, const char *name,
		       unsigned *router);

/* The part of the cluster that says who its members are. It needs no other part. */
void tp_load_membership(struct tp_loader *loader, const struct tp_node *cluster);
/* Reads the address of a neighbour, written as in a route. */
bool tp_read_next_hop(const struct tp_loader *loader, const struct tp_node *node,
		      struct tp_via_config *via);
/* A key of one of the document's ports, as the member has it. `own` is filled in, and must outlive
 * the result. */
struct tp_node tp_port_key(const struct tp_loader *loader, const struct tp_node *port,
			   const char *key, struct tp_node *own);

/* A secret of at least so many characters, or the name of its file. False after a problem. */
bool tp_load_secret(const struct tp_loader *loader, const struct tp_node *node, unsigned least,
		    struct tp_secret_source *source);

void tp_load_screens(const struct tp_node *zone, struct tp_screens_config *screens);
/* Each reads its key of a policy whose rule and action have been loaded. */
void tp_load_policy_application(struct tp_loader *loader, const struct tp_node *node,
				struct tp_policy_config *policy);
void tp_load_policy_filter(struct tp_loader *loader, const struct tp_node *node,
			   struct tp_policy_config *policy);
void tp_load_policy_ips(const struct tp_loader *loader, const struct tp_node *node,
			struct tp_policy_config *policy);
void tp_load_policy_conditions(struct tp_loader *loader, const struct tp_node *node,
			       struct tp_policy_config *policy);
void tp_load_policy_treatments(struct tp_loader *loader, const struct tp_node *node,
			       struct tp_policy_config *policy);
/* Bits a second, or 0 if the key is absent or wrong. */
uint64_t tp_load_rate(const struct tp_node *record, const char *key);
/* Lets go of their time zones. */
void tp_unload_schedules(struct tp_config *config);

/* The name and match that every rule has. `kind` is for messages, such as "policy". */
void tp_load_rule(struct tp_loader *loader, const struct tp_node *node, const char *kind,
		  struct tp_rule_config *rule);

/* Finds the feed of this name and type, or reports a problem at `node`. */
bool tp_resolve_feed(const struct tp_loader *loader, const struct tp_node *node, const char *name,
		     enum tp_feed_type type, unsigned *position);
/* Adds the country with this code to `choice`, or reports a problem at `node`. */
bool tp_read_country(const struct tp_loader *loader, const struct tp_node *node, const char *code,
		     struct tp_list_choice *choice);

/* Each returns NULL after a problem. An absent `list` of addresses means all; `except` may be NULL.
 */
const struct tp_addresses *tp_expand_addresses(struct tp_loader *loader, const struct tp_node *list,
					       const struct tp_node *except);
const struct tp_service_list *tp_expand_services(struct tp_loader *loader,
						 const struct tp_node *list);
