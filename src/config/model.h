/* A valid configuration, typed, with names resolved and defaults filled in.
 *
 * Ownership: tp_config_free releases everything that a tp_config points to. Nothing changes after
 * loading, so any thread may read it. Objects refer to each other by index into these arrays, in
 * which each tenant's follow the firewall's own under names such as "acme/trust". */
#pragma once

#include "base/address.h"
#include "base/limits.h"
#include "base/range_set.h"
#include "config/access.h"
#include "config/cluster.h"
#include "config/list_choice.h"
#include "config/ports.h"
#include "config/taps.h"
#include "config/tenant.h"
#include "config/tunnel.h"
#include "turnpike/screens.h"

struct tp_cpu_list {
	unsigned *cpus;
	size_t count; /* 0 leaves the choice to the data plane. */
};

struct tp_dataplane_config {
	struct tp_cpu_list express_cpus, slow_cpus;
	uint32_t max_sessions;
	bool spin; /* Idle cores keep polling instead of backing off. */
};

struct tp_screens_config {
	tp_screen_set enabled;
	tp_screen_set dropping; /* The others only alarm. */
	uint32_t thresholds[TP_SCREENS];
};

enum {
	TP_SELF_ZONE = TP_MAX_ZONES + 1, /* In a policy's `to`: the firewall itself. */
	TP_PORTLESS = TP_MAX_PORTS,
	TP_STATIC_PREFERENCE = 5,
};

/* The first is the firewall's default one. */
struct tp_router_config {
	const char *name;
	const struct tp_tenant_config *tenant; /* NULL for the firewall's own, here and below. */
	size_t first_route, route_count;
};

struct tp_zone_config {
	const char *name;
	const struct tp_tenant_config *tenant;
	unsigned router;
	unsigned host_inbound; /* Bits of tp_host_service. */
	struct tp_screens_config screens;
};

/* Frames that are not IP or ARP. */
enum tp_frame_kind {
	TP_FRAMES_SPANNING_TREE = 1 << 0,
	TP_FRAMES_LACP = 1 << 1,
	TP_FRAMES_LLDP = 1 << 2,
	TP_FRAMES_OTHER = 1 << 3,
};

struct tp_bridge_config {
	const char *name;
	bool is_wire;
	bool mirrors_link; /* It is a wire between two whole ports, whose links fail together. */
	unsigned passes; /* Bits of tp_frame_kind. */
	uint32_t ageing_s;
	unsigned *members; /* At least two, and all on one VLAN. */
	size_t member_count;
};

enum tp_interface_kind {
	TP_INTERFACE_ROUTED,
	TP_INTERFACE_BRIDGED, /* A member of a bridge. Those after it have no port. */
	TP_INTERFACE_GATEWAY, /* It routes for a bridge. */
	TP_INTERFACE_LINKED,
	TP_INTERFACE_LOOPBACK,
	TP_INTERFACE_TUNNEL,
};

struct tp_interface_config {
	const char *name;
	enum tp_interface_kind kind;
	unsigned port; /* Or TP_PORTLESS. */
	unsigned zone, bridge;
	const struct tp_interface_config *other_end; /* Of its link. NULL while that has none. */
	const struct tp_tunnel_config *tunnel; /* NULL unless it is one. */
	struct tp_tap_config tap;
	unsigned vlan; /* 0 means untagged. */
	unsigned mtu;
	uint64_t bandwidth; /* Bits a second that it may send. 0 means no limit. */
	bool proxy_arp;
	struct tp_prefix *addresses;
	size_t address_count;
	size_t own_address_count; /* The last so many are this member's, and do not fail over. */
};

static inline size_t tp_shared_address_count(const struct tp_interface_config *interface)
{
	return interface->address_count - interface->own_address_count;
}

struct tp_via_config {
	unsigned interface;
	bool has_gateway; /* Without one, destinations are neighbours on the interface. */
	struct tp_address gateway;
	uint8_t preference;
};

struct tp_route_config {
	struct tp_prefix prefix;
	struct tp_via_config *via;
	size_t via_count; /* 0 means discard, unless it leads to another router. */
	bool leads_to_router;
	unsigned router;
	uint8_t preference; /* Of one without next hops. */
};

struct tp_neighbor_config {
	unsigned interface;
	struct tp_address address;
	struct tp_mac mac;
};

enum tp_feed_type {
	TP_FEED_ADDRESSES,
	TP_FEED_DOMAINS, /* And URLs. */
};

/* At most one of `file` and `url` is set. With neither, only commands fill the feed. */
struct tp_feed_config {
	const char *name;
	const char *file; /* From the state folder, if it is relative. */
	const char *url;
	uint32_t refresh_s;
	enum tp_feed_type type;
};

/* A service is matched as one number. `port` is the destination port, the type for ICMP and
 * ICMPv6, and 0 for other protocols. `ip/50` is the range of every port under its protocol. */
static inline uint32_t tp_service_number(uint8_t protocol, uint16_t port)
{
	return (uint32_t)protocol << 16 | port;
}

enum tp_gateway {
	TP_GATEWAY_USUAL, /* None was named. */
	TP_GATEWAY_OFF,
	TP_GATEWAY_FTP,
	TP_GATEWAY_TFTP,
	TP_GATEWAY_SIP,
	TP_GATEWAYS,
};

struct tp_service_config {
	const char *name; /* NULL for a literal. */
	struct tp_range_set match; /* Of tp_service_number. */
	struct tp_range_set source_ports; /* Empty means any. */
	uint32_t timeout_s; /* 0 means the protocol's own. */
	enum tp_gateway gateway;
};

/* What one side of a rule asks of feeds and countries. An address must be in none that is unwanted.
 * If any is wanted, it must be in one of those, or be among the addresses written beside them. */
struct tp_list_match {
	const struct tp_address_set *written;
	struct tp_list_choice wanted, unwanted;
};

/* NULL means any. Exceptions are already subtracted, so a set can be empty. Rules that were written
 * with equal lists share one set, by pointer. */
struct tp_match_config {
	const struct tp_range_set *from, *to; /* Of zone indices. */
	/* With feeds or countries, these have all that could match, and the lists narrow that. */
	const struct tp_address_set *source, *destination;
	const struct tp_list_match *source_lists, *destination_lists;
	const struct tp_range_set *service; /* The union of every listed service's match. */
	/* The listed services in order, but only if one has source ports or a timeout. */
	const struct tp_service_config **services;
	size_t service_count;
	/* Those that name a gateway. They are kept apart, so that the rest need no search. */
	const struct tp_service_config **gateway_services;
	size_t gateway_service_count;
	const struct tp_range_set *applications; /* Only policies have them, or the next. */
	const struct tp_conditions *conditions;
};

/* No rule is for the firewall itself unless it says so. */
static inline bool tp_zones_have_self(const struct tp_range_set *zones)
{
	return zones && zones->count > 0 && zones->ranges[zones->count - 1].last == TP_SELF_ZONE;
}

/* What every kind of rule starts with. Disabled rules stay in their lists. */
struct tp_rule_config {
	const char *name;
	bool disabled;
	struct tp_match_config match;
};

enum tp_action {
	TP_ACTION_DENY,
	TP_ACTION_PERMIT,
	TP_ACTION_REJECT,
};

enum tp_log_point {
	TP_LOG_OPEN = 1 << 0,
	TP_LOG_CLOSE = 1 << 1,
	TP_LOG_DENY = 1 << 2,
};

enum tp_express_mode {
	TP_EXPRESS_OFF = 0,
	TP_EXPRESS_TO_SERVER = 1 << 0,
	TP_EXPRESS_TO_CLIENT = 1 << 1,
	TP_EXPRESS_BOTH = TP_EXPRESS_TO_SERVER | TP_EXPRESS_TO_CLIENT,
};

enum tp_relaxed_check {
	TP_RELAX_SYN = 1 << 0,
	TP_RELAX_SEQUENCE = 1 << 1,
};

enum tp_ips_mode {
	TP_IPS_OFF,
	TP_IPS_ALERT,
	TP_IPS_BLOCK,
};

enum {
	TP_UNLIMITED_DEPTH = 0,
	TP_DEFAULT_DEPTH = 1 << 20,
};

struct tp_policy_ips {
	enum tp_ips_mode mode;
	uint32_t depth; /* Bytes of payload in each direction. */
	bool fails_closed;
};

struct tp_policy_config {
	struct tp_rule_config rule;
	enum tp_action action;
	enum tp_express_mode express;
	unsigned log; /* Bits of tp_log_point. */
	unsigned relax; /* Bits of tp_relaxed_check. */
	struct tp_policy_ips ips;
	const struct tp_filter_config *filter; /* NULL without one. */
	const struct tp_route_config *next_hop; /* Likewise. It has no prefix. */
	const struct tp_treatment_config *treatments; /* Likewise. To the server, and back. */
};

struct tp_texts {
	const char **items;
	size_t count;
};

/* The value is in the syntax of a rule's header. */
struct tp_rule_variable {
	const char *name, *value;
};

/* The rules with any of these. */
struct tp_rule_choice {
	struct tp_range_set sids;
	struct tp_texts classes;
};

struct tp_ips_config {
	struct tp_texts files; /* None without the `ips` key. */
	const char *classification; /* A file, or NULL. */
	struct tp_rule_variable *variables;
	size_t variable_count;
	struct tp_rule_choice disabled, dropping;
};

struct tp_pool_config {
	const char *name;
	struct tp_address_set addresses; /* At most 65,536 of each family. */
	bool port_translation;
	uint16_t first_port, last_port;
};

/* Both prefixes have one family and length. Of the match, only `from` is set. */
struct tp_static_nat_config {
	struct tp_rule_config rule;
	struct tp_prefix external, internal;
};

enum tp_translation_kind {
	TP_TRANSLATE_OFF,
	TP_TRANSLATE_POOL,
	TP_TRANSLATE_ADDRESS,
	TP_TRANSLATE_INTERFACE, /* Source rules only. */
};

/* A pool or an address limits the rule to its own families; the match does not show that. */
struct tp_nat_rule_config {
	struct tp_rule_config rule; /* Destination rules have no `to`. */
	enum tp_translation_kind kind;
	unsigned pool;
	struct tp_address address;
	uint16_t port; /* With an address; 0 means none was given. */
};

struct tp_nat_config {
	struct tp_pool_config *pools;
	struct tp_static_nat_config *statics;
	struct tp_nat_rule_config *destinations, *sources;
	size_t pool_count, static_count, destination_count, source_count;
};

enum tp_timeout {
	TP_TIMEOUT_TCP_OPENING,
	TP_TIMEOUT_TCP_ESTABLISHED,
	TP_TIMEOUT_TCP_CLOSING,
	TP_TIMEOUT_TCP_CLOSED,
	TP_TIMEOUT_UDP,
	TP_TIMEOUT_ICMP,
	TP_TIMEOUT_OTHER,
	TP_TIMEOUTS,
};

struct tp_flow_config {
	uint32_t timeouts_s[TP_TIMEOUTS];
	unsigned tcp_mss; /* A ceiling; 0 means that only the MTUs set one. */
	unsigned early_ageing_percent; /* Of max-sessions. */
	unsigned icmp_errors_per_second; /* 0 sends none. */
};

struct tp_config {
	struct tp_dataplane_config dataplane;
	struct tp_port_config *ports;
	struct tp_zone_config *zones;
	struct tp_interface_config *interfaces;
	struct tp_route_config *routes;
	struct tp_neighbor_config *neighbors;
	struct tp_policy_config *policies;
	size_t port_count, zone_count, interface_count, route_count, neighbor_count, policy_count;
	/* Named "default-policy"; matches anything. A tenant's is the last of its `policies`. */
	struct tp_policy_config default_policy;
	struct tp_router_config *routers;
	struct tp_bridge_config *bridges;
	struct tp_tenant_config *tenants;
	size_t router_count, bridge_count, tenant_count;
	struct tp_range_set granted_vlans[TP_MAX_PORTS]; /* To any tenant, by port. */
	size_t looped_count; /* Of interfaces that are linked, or route for a bridge. */
	size_t tunnel_count;
	struct tp_host_config host;
	struct tp_portal_config portal;
	struct tp_schedule_config *schedules;
	size_t schedule_count;
	struct tp_feed_config *feeds;
	size_t feed_count;
	struct tp_nat_config nat;
	struct tp_flow_config flow;
	struct tp_ips_config ips;
	size_t inspection_memory; /* Bytes, for all slow cores together. */
	bool has_gateway[TP_GATEWAYS]; /* Those that are not switched off. */
	const char *countries_file; /* NULL if there is none. */
	struct tp_cluster_config cluster;
	struct tp_config_storage *storage;
};
