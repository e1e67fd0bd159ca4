#include "policy/nat_proxy.h"

struct gathering {
	const struct tp_interface_config *interface;
	struct tp_address_set *out;
};

/* A range that covers a whole subnet, as `any` does, is about the hosts there, not a claim to
 * their addresses. */
static void add_range(const struct gathering *gathering, enum tp_family family,
		      struct tp_range range)
{
	for (size_t i = 0; i < gathering->interface->address_count; i++) {
		struct tp_prefix subnet = gathering->interface->addresses[i];
		tp_u128 first = tp_prefix_first(subnet), last = tp_prefix_last(subnet);

		if (subnet.address.family == family && range.first >= first && range.last <= last &&
		    range.last - range.first < last - first)
			tp_range_set_add(&gathering->out->of[family], range.first, range.last);
	}
}

static void add_set(const struct gathering *gathering, const struct tp_address_set *set)
{
	for (unsigned family = 0; set && family < TP_FAMILIES; family++)
		for (size_t i = 0; i < set->of[family].count; i++)
			add_range(gathering, family, set->of[family].ranges[i]);
}

static bool faces(const struct gathering *gathering, const struct tp_rule_config *rule,
		  const struct tp_range_set *zones)
{
	return !rule->disabled &&
	       (!zones || tp_range_set_contains(zones, gathering->interface->zone));
}

static void add_statics(const struct gathering *gathering, const struct tp_nat_config *nat)
{
	for (size_t i = 0; i < nat->static_count; i++) {
		const struct tp_static_nat_config *rule = &nat->statics[i];
		struct tp_range range = {tp_prefix_first(rule->external),
					 tp_prefix_last(rule->external)};

		if (faces(gathering, &rule->rule, rule->rule.match.from))
			add_range(gathering, rule->external.address.family, range);
	}
}

static void add_destinations(const struct gathering *gathering, const struct tp_nat_config *nat)
{
	for (size_t i = 0; i < nat->destination_count; i++) {
		const struct tp_nat_rule_config *rule = &nat->destinations[i];

		if (rule->kind != TP_TRANSLATE_OFF &&
		    faces(gathering, &rule->rule, rule->rule.match.from))
			add_set(gathering, rule->rule.match.destination);
	}
}

static void add_sources(const struct gathering *gathering, const struct tp_nat_config *nat)
{
	for (size_t i = 0; i < nat->source_count; i++) {
		const struct tp_nat_rule_config *rule = &nat->sources[i];

		if (!faces(gathering, &rule->rule, rule->rule.match.to))
			continue;
		if (rule->kind == TP_TRANSLATE_POOL)
			add_set(gathering, &nat->pools[rule->pool].addresses);
		else if (rule->kind == TP_TRANSLATE_ADDRESS)
			add_range(gathering, rule->address.family,
				  (struct tp_range){rule->address.value, rule->address.value});
	}
}

void tp_nat_proxied(const struct tp_config *config, const struct tp_interface_config *interface,
		    struct tp_address_set *out)
{
	struct gathering gathering = {interface, out};

	if (!interface->proxy_arp)
		return;
	add_statics(&gathering, &config->nat);
	add_destinations(&gathering, &config->nat);
	add_sources(&gathering, &config->nat);
	tp_range_set_normalise(&out->of[TP_IPV4]);
	tp_range_set_normalise(&out->of[TP_IPV6]);
}
