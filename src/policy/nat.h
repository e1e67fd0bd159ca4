/* The NAT rules, compiled: what a new flow's addresses become. Nothing here has state; which port a
 * flow gets is settled in nat_ports.h. Immutable once built; it borrows the configuration. */
#pragma once

#include "base/range_map.h"
#include "net/interface.h"
#include "policy/classifier.h"

/* One family's addresses of a pool, numbered from 0. */
struct tp_nat_pool {
	const struct tp_range_set *addresses;
	struct tp_range_map ranges; /* From an address's number to its range's index. */
	uint32_t size;
};

/* The sources that a flow may take. */
struct tp_nat_choices {
	const struct tp_nat_pool *pool; /* NULL: only the first choice's address. */
	uint32_t first_number; /* In the pool. */
	uint32_t port_count; /* From `first_port` on. 0: only the first choice's port. */
	uint16_t first_port;
};

struct tp_translation {
	struct tp_endpoints endpoints; /* With the first choice of source. */
	struct tp_nat_choices choices;
	/* What an open session has, or NULL. Wherever the rules leave a choice, that is the first.
	 */
	const struct tp_endpoints *precedent;
	uint16_t destination_pool, source_pool; /* Indices plus one; 0 means none. */
	const struct tp_rule_config *destination_rule, *source_rule; /* NULL if none matched. */
};

struct tp_nat {
	const struct tp_nat_config *config;
	struct tp_classifier static_inward, static_outward, destinations, sources;
	struct tp_static_nat_sides *static_sides;
	struct tp_nat_pool (*pools)[TP_FAMILIES];
};

void tp_nat_build(struct tp_nat *nat, const struct tp_nat_config *config);
void tp_nat_clear(struct tp_nat *nat);

/* The query's endpoints are those of `translation`, which these change. */
void tp_nat_destination(const struct tp_nat *nat, const struct tp_query *query,
			struct tp_translation *translation);
/* False means that a rule covers the flow, but has no address for it. */
bool tp_nat_source(const struct tp_nat *nat, const struct tp_query *query,
		   const struct tp_interface *egress, struct tp_translation *translation);
bool tp_nat_to_interface(const struct tp_interface *egress, uint8_t protocol,
			 struct tp_translation *translation);

/* The default range of ports: all but the well-known ones. */
struct tp_nat_choices tp_dynamic_ports(void);
/* The flow's own source port stays the first choice if the range has it, or if the range is the
 * default one, which only says where to look for another. */
void tp_nat_keep_to_choices(struct tp_translation *translation);

tp_u128 tp_nat_pool_address(const struct tp_nat_pool *pool, uint32_t number);

/* Whether the precedent is among what a translation allows. */
bool tp_nat_allows_precedent(const struct tp_translation *translation);
