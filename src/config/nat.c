/* NAT pools, and static, destination and source rules. */
#include "config/bounds.h"
#include "config/literal.h"
#include "config/loader.h"

enum {
	BOTH_FAMILIES = 1 << TP_IPV4 | 1 << TP_IPV6,
};

/* A bit for each family in the set. NULL means any. */
static unsigned families_of(const struct tp_address_set *set)
{
	if (set == NULL)
		return BOTH_FAMILIES;
	return (set->of[TP_IPV4].count > 0) << TP_IPV4 | (set->of[TP_IPV6].count > 0) << TP_IPV6;
}

static bool fits_in_pool(const struct tp_range_set *set)
{
	tp_u128 room = TP_MAX_POOL_ADDRESSES;

	for (size_t i = 0; i < set->count; i++) {
		tp_u128 span = set->ranges[i].last - set->ranges[i].first;

		if (span >= room)
			return false;
		room -= span + 1;
	}
	return true;
}

static void load_pool_addresses(struct tp_loader *loader, const struct tp_node *node,
				struct tp_pool_config *pool)
{
	struct tp_node list = tp_node_get(node, "addresses");
	const struct tp_addresses *addresses = tp_expand_addresses(loader, &list, NULL);

	if (addresses == NULL)
		return;
	if (addresses->lists != NULL) {
		tp_complain(&list, "a pool cannot hold a feed or a country");
		return;
	}
	pool->addresses = addresses->written;
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		if (!fits_in_pool(&pool->addresses.of[family]))
			tp_complain(&list, "a pool holds at most %d %s addresses",
				    TP_MAX_POOL_ADDRESSES, tp_family_name(family));
	}
}

static void load_pool_ports(const struct tp_node *node, struct tp_pool_config *pool)
{
	struct tp_node range = tp_node_get(node, "port-range");
	struct tp_range ports;

	pool->port_translation = tp_node_setting(node, "port-translation");
	if (!tp_read_ports(&range, &ports))
		return;
	if (ports.first == 0)
		tp_complain(&range, "port 0 cannot be used");
	if (range.value != NULL && !pool->port_translation)
		tp_complain(&range, "has no effect while port-translation is false");
	pool->first_port = (uint16_t)ports.first;
	pool->last_port = (uint16_t)ports.last;
}

static void load_pools(struct tp_loader *loader, const struct tp_node *parent)
{
	struct tp_nat_config *nat = &loader->config->nat;
	struct tp_node map = tp_node_get(parent, "pools");

	loader->pools = tp_names_after(nat->pool_count, &map, "pool");
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_pool_config *pool = &nat->pools[nat->pool_count++];

		pool->name = tp_qualified_name(loader, node.key);
		load_pool_addresses(loader, &node, pool);
		load_pool_ports(&node, pool);
	}
}

static void load_static_prefixes(const struct tp_node *node, struct tp_static_nat_config *rule)
{
	struct tp_node external = tp_node_get(node, "external");
	struct tp_node internal = tp_node_get(node, "internal");
	bool good = tp_read_network(&external, &rule->external);

	if (!tp_read_network(&internal, &rule->internal) || !good)
		return;
	if (rule->external.address.family != rule->internal.address.family)
		tp_complain(&internal, "must be %s, as external is",
			    tp_family_name(rule->external.address.family));
	else if (rule->external.length != rule->internal.length)
		tp_complain(&internal, "must be a /%u, as external is", rule->external.length);
}

static void load_statics(struct tp_loader *loader, const struct tp_node *parent)
{
	struct tp_nat_config *nat = &loader->config->nat;
	struct tp_node list = tp_node_get(parent, "static");

	for (struct tp_node node = {0}; tp_node_next(&list, &node);) {
		struct tp_static_nat_config *rule = &nat->statics[nat->static_count++];

		tp_load_rule(loader, &node, "static rule", &rule->rule);
		load_static_prefixes(&node, rule);
	}
}

/* `offered` is 0 for a pool whose own problem is already reported. */
static void check_families(const struct tp_node *node, const struct tp_match_config *match,
			   unsigned offered)
{
	unsigned matched = families_of(match->source) & families_of(match->destination);

	if (offered == 0 || (matched & offered) != 0)
		return;
	if (matched == 0)
		tp_complain(node, "the rule's source and destination share no address family");
	else
		tp_complain(node, "has no %s address, and the rule matches no other family",
			    tp_family_name(matched == 1 << TP_IPV4 ? TP_IPV4 : TP_IPV6));
}

static void load_target(struct tp_loader *loader, const struct tp_node *node,
			struct tp_nat_rule_config *rule)
{
	struct tp_node pool = tp_node_get(node, "pool");
	struct tp_node address = tp_node_get(node, "address");
	struct tp_node port = tp_node_get(node, "port");
	const struct tp_pool_config *pools = loader->config->nat.pools;

	if ((pool.value == NULL) == (address.value == NULL)) {
		tp_complain(node, "needs either \"pool\" or \"address\"");
	} else if (pool.value != NULL) {
		rule->kind = TP_TRANSLATE_POOL;
		if (port.value != NULL)
			tp_complain(&port, "goes with \"address\", not with \"pool\"");
		if (tp_names_resolve(&loader->pools, &pool, tp_node_text(&pool), &rule->pool))
			check_families(&pool, &rule->rule.match,
				       families_of(&pools[rule->pool].addresses));
	} else if (tp_read_address(&address, &rule->address)) {
		rule->kind = TP_TRANSLATE_ADDRESS;
		rule->port = (uint16_t)tp_node_number(&port);
		check_families(&address, &rule->rule.match, 1U << rule->address.family);
	}
}

static void load_rules(struct tp_loader *loader, const struct tp_node *list, const char *kind,
		       struct tp_nat_rule_config *rules, size_t *count)
{
	for (struct tp_node node = {0}; tp_node_next(list, &node);) {
		struct tp_nat_rule_config *rule = &rules[(*count)++];
		struct tp_node translate = tp_node_get(&node, "translate");

		tp_load_rule(loader, &node, kind, &rule->rule);
		if (translate.shape->kind == TP_SHAPE_RECORD)
			load_target(loader, &translate, rule);
		else
			rule->kind = tp_node_number(&translate);
	}
}

void tp_load_nat(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_nat_config *nat = &loader->config->nat;
	struct tp_node node = tp_node_get(root, "nat");
	struct tp_node destinations = tp_node_get(&node, "destination");
	struct tp_node sources = tp_node_get(&node, "source");

	load_pools(loader, &node);
	load_statics(loader, &node);
	load_rules(loader, &destinations, "destination rule", nat->destinations,
		   &nat->destination_count);
	load_rules(loader, &sources, "source rule", nat->sources, &nat->source_count);
}
