#include "policy/nat_proxy.h"

#include <rte_common.h>

struct gathering {
	const struct tp_interface_config *interface;
	struct tp_address_set *out;
};

static bool reaches(const struct tp_range_set *set, tp_u128 edge, tp_u128 beyond)
{
	return tp_range_set_contains(set, edge) || tp_range_set_contains(set, beyond);
}

/* A set that spans a whole subnet, as `any` does even with exceptions, is about the hosts there. It
 * is no claim to their addresses. */
static void add_within(struct tp_range_set *out, const struct tp_range_set *set,
		       struct tp_prefix subnet)
{
	tp_u128 first = tp_prefix_first(subnet), last = tp_prefix_last(subnet);

	if (reaches(set, first, first - 1) && reaches(set, last, last + 1))
		return;
	for (size_t i = 0; i < set->count; i++)
		if (set->ranges[i].first <= last && set->ranges[i].last >= first)
			tp_range_set_add(out, RTE_MAX(set->ranges[i].first, first),
					 RTE_MIN(set->ranges[i].last, last));
}

static void add_set(const struct gathering *gathering, const struct tp_address_set *set)
{
	for (size_t i = 0; set && i < gathering->interface->address_count; i++) {
		struct tp_prefix subnet = gathering->interface->addresses[i];

		add_within(&gathering->out->of[subnet.address.family],
			   &set->of[subnet.address.family], subnet);
	}
}

static void add_range(const struct gathering *gathering, enum tp_family family,
		      struct tp_range range)
{
	struct tp_address_set set = {0};

	set.of[family] = (struct tp_range_set){&range, 1, 1};
	add_set(gathering, &set);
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

/* Of a destination with feeds or countries, only the addresses written beside them are claimed. */
static void add_destination(const struct gathering *gathering, const struct tp_match_config *match)
{
	const struct tp_list_match *lists = match->destination_lists;

	if (!lists || tp_list_choice_is_empty(&lists->wanted)) {
		add_set(gathering, match->destination);
		return;
	}
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct tp_address_set claimed = {0};
		struct tp_range_set excepted = {0};

		if (match->destination) {
			tp_range_set_add(&excepted, 0, tp_family_last(family));
			tp_range_set_subtract(&excepted, &match->destination->of[family]);
		}
		tp_range_set_add_all(&claimed.of[family], &lists->written->of[family]);
		tp_range_set_subtract(&claimed.of[family], &excepted);
		add_set(gathering, &claimed);
		tp_range_set_clear(&claimed.of[family]);
		tp_range_set_clear(&excepted);
	}
}

static void add_destinations(const struct gathering *gathering, const struct tp_nat_config *nat)
{
	for (size_t i = 0; i < nat->destination_count; i++) {
		const struct tp_nat_rule_config *rule = &nat->destinations[i];

		if (rule->kind != TP_TRANSLATE_OFF &&
		    faces(gathering, &rule->rule, rule->rule.match.from))
			add_destination(gathering, &rule->rule.match);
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
