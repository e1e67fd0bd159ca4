/* What the tables of keys are written in, and the tables that they share. They are laid out by
 * hand, one key to a paragraph. Only description.c and this folder include it. */
#pragma once

#include "config/bounds.h"
#include "config/dscp.h"
#include "config/model.h"
#include "config/shape.h"

/* clang-format off */

#define SHAPE(...) (&(const struct tp_shape){__VA_ARGS__})
#define BOOLEAN(usual) SHAPE(.kind = TP_SHAPE_BOOLEAN, .max = true, .fallback = (usual))
#define ONLY_FALSE SHAPE(.kind = TP_SHAPE_BOOLEAN, .max = false, .fallback = NO_DEFAULT)
#define INTEGER(low, high, usual) \
	SHAPE(.kind = TP_SHAPE_INTEGER, .min = (low), .max = (high), .fallback = (usual))
#define CHOICE(words, usual) SHAPE(.kind = TP_SHAPE_CHOICE, .choices = (words), .fallback = (usual))
#define LIST(of, low, high) SHAPE(.kind = TP_SHAPE_LIST, .item = (of), .min = (low), .max = (high))
#define MAP(of, high) SHAPE(.kind = TP_SHAPE_MAP, .item = (of), .max = (high))
#define RECORD(keys) SHAPE(.kind = TP_SHAPE_RECORD, .fields = (keys))
#define EITHER(...) SHAPE(.kind = TP_SHAPE_EITHER, \
			  .alternatives = (const struct tp_shape *const[]){__VA_ARGS__, NULL})
#define TEXT(usual) \
	SHAPE(.kind = TP_SHAPE_TEXT, .min = 1, .max = TP_MAX_TEXT, .fallback_text = (usual))

#define REQUIRED(name, type, text) \
	{.key = (name), .shape = (type), .help = (text), .required = true}
#define OPTIONAL(name, type, text) {.key = (name), .shape = (type), .help = (text)}

#define NO_DEFAULT (-1)

#define ANY_TEXT SHAPE(.kind = TP_SHAPE_TEXT, .min = 1, .max = TP_MAX_TEXT)
#define NOTE SHAPE(.kind = TP_SHAPE_TEXT, .max = TP_MAX_TEXT)
#define NAME SHAPE(.kind = TP_SHAPE_NAME, .min = 1, .max = TP_NAME_SIZE - 1)
#define PORT_NUMBER INTEGER(0, UINT16_MAX, NO_DEFAULT)
#define TIMEOUT(usual) INTEGER(1, TP_MAX_TIMEOUT_S, usual)
#define FLAGS(words) LIST(CHOICE(words, NO_DEFAULT), 0, TP_UNLIMITED)
/* Names and literals. Never empty, so that a list that lost its last entry cannot mean any. */
#define MEMBERS LIST(ANY_TEXT, 1, TP_UNLIMITED)
#define SECRET EITHER(ANY_TEXT, RECORD(tp_secret_file_keys))
#define DESCRIPTION OPTIONAL("description", NOTE, "A note for people.")

#define RULES(keys) SHAPE(.kind = TP_SHAPE_LIST, .item = RECORD(keys), .max = TP_MAX_RULES, \
			  .named_by = "name", .ordered = true)
#define TABLE(keys, high, key, scope) \
	SHAPE(.kind = TP_SHAPE_LIST, .item = RECORD(keys), .max = (high), .named_by = (key), \
	      .scoped_by = (scope))
#define ROUTES TABLE(tp_route_keys, TP_MAX_ROUTES, "prefix", NULL)

/* What the firewall and each of its tenants have for themselves. */
#define NETWORK_KEYS \
	OPTIONAL("zones", MAP(RECORD(tp_zone_keys), TP_MAX_ZONES), "Groups of interfaces, by name."), \
	OPTIONAL("interfaces", MAP(RECORD(tp_interface_keys), TP_MAX_INTERFACES), \
		 "Interfaces, by name."), \
	OPTIONAL("bridges", MAP(RECORD(tp_bridge_keys), TP_MAX_BRIDGES), \
		 "Bridges and wires, by name."), \
	OPTIONAL("routes", ROUTES, "Static routes of the default router."), \
	OPTIONAL("routers", MAP(RECORD(tp_router_keys), TP_MAX_ROUTERS), \
		 "Virtual routers besides the default one, by name."), \
	OPTIONAL("neighbors", \
		 TABLE(tp_neighbor_keys, TP_MAX_STATIC_NEIGHBORS, "address", "interface"), \
		 "Static ARP and ND entries.")
#define RULE_KEYS \
	OPTIONAL("addresses", MAP(EITHER(MEMBERS, RECORD(tp_address_keys)), TP_UNLIMITED), \
		 "Address objects, by name."), \
	OPTIONAL("services", MAP(RECORD(tp_service_keys), TP_UNLIMITED), \
		 "Service objects, by name."), \
	OPTIONAL("schedules", MAP(RECORD(tp_schedule_keys), TP_MAX_SCHEDULES), \
		 "The times at which policies hold, by name."), \
	OPTIONAL("policies", RULES(tp_policy_keys), "Security policies; the first match wins."), \
	OPTIONAL("default-policy", RECORD(tp_default_policy_keys), \
		 "For flows that match no policy."), \
	OPTIONAL("nat", RECORD(tp_nat_keys), "Address translation.")

extern const struct tp_field tp_port_keys[];
extern const struct tp_field tp_zone_keys[], tp_interface_keys[], tp_bridge_keys[], tp_route_keys[],
	tp_router_keys[], tp_neighbor_keys[];
extern const struct tp_field tp_address_keys[], tp_service_keys[], tp_policy_keys[],
	tp_default_policy_keys[], tp_nat_keys[];
extern const struct tp_field tp_logging_keys[], tp_collector_keys[], tp_tenant_keys[];
extern const struct tp_field tp_host_keys[], tp_tunnel_keys[], tp_secret_file_keys[];
extern const struct tp_field tp_users_keys[];
extern const struct tp_field tp_schedule_keys[], tp_bandwidth_keys[], tp_stamp_keys[];
extern const struct tp_shape tp_via_shape, tp_host_inbound_shape, tp_tap_shape, tp_dscp_shape;
