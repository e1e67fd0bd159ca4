#include "policy/nat.h"

#include "base/hash.h"
#include "base/heap.h"
#include "proto/icmp.h"

#include <stdlib.h>

enum {
	FIRST_DYNAMIC_PORT = 1024
};

/* A static rule is two matches: on its external prefix going in, and on its internal going out. */
struct tp_static_nat_sides {
	struct tp_address_set external, internal;
	struct tp_match_config inward, outward;
};

static void build_pool(struct tp_nat_pool *pool, const struct tp_range_set *addresses)
{
	pool->addresses = addresses;
	for (uint32_t i = 0; i < addresses->count; i++) {
		tp_range_map_set_from(&pool->ranges, pool->size, i);
		pool->size +=
			(uint32_t)(addresses->ranges[i].last - addresses->ranges[i].first) + 1;
	}
}

tp_u128 tp_nat_pool_address(const struct tp_nat_pool *pool, uint32_t number)
{
	uint32_t range = tp_range_map_find(&pool->ranges, number);

	return pool->addresses->ranges[range].first + (number - pool->ranges.starts[range]);
}

static void add_prefix(struct tp_address_set *set, struct tp_prefix prefix)
{
	tp_range_set_add(&set->of[prefix.address.family], tp_prefix_first(prefix),
			 tp_prefix_last(prefix));
}

static void build_statics(struct tp_nat *nat)
{
	size_t count = nat->config->static_count;
	struct tp_classifier_rule *inward = tp_allocate(count, sizeof(*inward));
	struct tp_classifier_rule *outward = tp_allocate(count, sizeof(*outward));

	nat->static_sides = tp_allocate(count, sizeof(*nat->static_sides));
	for (size_t i = 0; i < count; i++) {
		const struct tp_static_nat_config *rule = &nat->config->statics[i];
		struct tp_static_nat_sides *sides = &nat->static_sides[i];
		unsigned families = rule->rule.disabled ? 0 : TP_ALL_FAMILIES;

		add_prefix(&sides->external, rule->external);
		add_prefix(&sides->internal, rule->internal);
		sides->inward.from = sides->outward.to = rule->rule.match.from;
		sides->inward.destination = &sides->external;
		sides->outward.source = &sides->internal;
		inward[i] = (struct tp_classifier_rule){&sides->inward, families};
		outward[i] = (struct tp_classifier_rule){&sides->outward, families};
	}
	tp_classifier_build(&nat->static_inward, inward, count);
	tp_classifier_build(&nat->static_outward, outward, count);
}

static unsigned families_of(const struct tp_nat *nat, const struct tp_nat_rule_config *rule)
{
	if (rule->rule.disabled)
		return 0;
	if (rule->kind == TP_TRANSLATE_ADDRESS)
		return 1U << rule->address.family;
	if (rule->kind != TP_TRANSLATE_POOL)
		return TP_ALL_FAMILIES;

	const struct tp_nat_pool *pools = nat->pools[rule->pool];

	return (pools[TP_IPV4].size > 0) << TP_IPV4 | (pools[TP_IPV6].size > 0) << TP_IPV6;
}

static void build_rules(const struct tp_nat *nat, struct tp_classifier *classifier,
			const struct tp_nat_rule_config *configs, size_t count)
{
	struct tp_classifier_rule *rules = tp_allocate(count, sizeof(*rules));

	for (size_t i = 0; i < count; i++)
		rules[i] = (struct tp_classifier_rule){&configs[i].rule.match,
						       families_of(nat, &configs[i])};
	tp_classifier_build(classifier, rules, count);
}

void tp_nat_build(struct tp_nat *nat, const struct tp_nat_config *config)
{
	*nat = (struct tp_nat){.config = config,
			       .pools = tp_allocate(config->pool_count, sizeof(*nat->pools))};
	for (size_t i = 0; i < config->pool_count; i++)
		for (unsigned family = 0; family < TP_FAMILIES; family++)
			build_pool(&nat->pools[i][family], &config->pools[i].addresses.of[family]);
	build_statics(nat);
	build_rules(nat, &nat->destinations, config->destinations, config->destination_count);
	build_rules(nat, &nat->sources, config->sources, config->source_count);
}

void tp_nat_clear(struct tp_nat *nat)
{
	for (unsigned family = 0; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < nat->config->pool_count; i++)
			tp_range_map_clear(&nat->pools[i][family].ranges);
		for (size_t i = 0; i < nat->config->static_count; i++) {
			tp_range_set_clear(&nat->static_sides[i].external.of[family]);
			tp_range_set_clear(&nat->static_sides[i].internal.of[family]);
		}
	}
	tp_classifier_clear(&nat->static_inward);
	tp_classifier_clear(&nat->static_outward);
	tp_classifier_clear(&nat->destinations);
	tp_classifier_clear(&nat->sources);
	free(nat->static_sides);
	free(nat->pools);
}

static const struct tp_static_nat_config *find_static(const struct tp_nat *nat,
						      const struct tp_classifier *classifier,
						      const struct tp_query *query)
{
	size_t found = tp_classify(classifier, query);

	return found < classifier->rule_count ? &nat->config->statics[found] : NULL;
}

static const struct tp_nat_rule_config *find_rule(const struct tp_nat_rule_config *rules,
						  const struct tp_classifier *classifier,
						  const struct tp_query *query)
{
	size_t found = tp_classify(classifier, query);

	return found < classifier->rule_count ? &rules[found] : NULL;
}

static void move_between(struct tp_address *address, struct tp_prefix from, struct tp_prefix to)
{
	address->value = address->value - tp_prefix_first(from) + tp_prefix_first(to);
}

/* It depends on the client alone, so all of a client's flows get the same. */
static uint32_t number_for_client(const struct tp_nat_pool *pool, struct tp_address client)
{
	return tp_hash_pick(tp_scatter(tp_hash_fold(client.value)), pool->size);
}

void tp_nat_destination(const struct tp_nat *nat, const struct tp_query *query,
			struct tp_translation *translation)
{
	struct tp_endpoints *ends = &translation->endpoints;
	const struct tp_static_nat_config *fixed = find_static(nat, &nat->static_inward, query);

	if (fixed) {
		translation->destination_rule = &fixed->rule;
		move_between(&ends->destination, fixed->external, fixed->internal);
		return;
	}

	const struct tp_nat_rule_config *rule =
		find_rule(nat->config->destinations, &nat->destinations, query);

	if (!rule)
		return;
	translation->destination_rule = &rule->rule;
	if (rule->kind == TP_TRANSLATE_POOL) {
		const struct tp_nat_pool *pool = &nat->pools[rule->pool][ends->source.family];
		const struct tp_endpoints *precedent = translation->precedent;

		translation->destination_pool = (uint16_t)(rule->pool + 1);
		ends->destination.value =
			precedent && tp_range_set_contains(pool->addresses,
							   precedent->destination.value)
				? precedent->destination.value
				: tp_nat_pool_address(pool, number_for_client(pool, ends->source));
	} else if (rule->kind == TP_TRANSLATE_ADDRESS) {
		ends->destination = rule->address;
		if (rule->port != 0 && tp_has_ports(query->protocol))
			ends->destination_port = rule->port;
	}
}

struct tp_nat_choices tp_dynamic_ports(void)
{
	return (struct tp_nat_choices){.first_port = FIRST_DYNAMIC_PORT,
				       .port_count = UINT16_MAX - FIRST_DYNAMIC_PORT + 1};
}

void tp_nat_keep_to_choices(struct tp_translation *translation)
{
	const struct tp_nat_choices *choices = &translation->choices;
	uint16_t *port = &translation->endpoints.source_port;
	bool is_default = choices->first_port == FIRST_DYNAMIC_PORT &&
			  choices->port_count == tp_dynamic_ports().port_count;

	if (!is_default && choices->port_count > 0 &&
	    (uint32_t)(*port - choices->first_port) >= choices->port_count)
		*port = (uint16_t)(choices->first_port + *port % choices->port_count);
}

static void offer_ports(struct tp_translation *translation, uint8_t protocol, uint16_t first,
			uint16_t last)
{
	const struct tp_endpoints *ends = &translation->endpoints;
	enum tp_family family = ends->source.family;
	bool is_query = protocol == tp_icmp_protocol(family) &&
			tp_icmp_has_identifier(family, (uint8_t)ends->destination_port);

	if (!tp_has_ports(protocol) && !is_query)
		return;
	translation->choices.first_port = first;
	translation->choices.port_count = last - first + 1U;
	tp_nat_keep_to_choices(translation);
}

bool tp_nat_to_interface(const struct tp_interface *egress, uint8_t protocol,
			 struct tp_translation *translation)
{
	struct tp_endpoints *ends = &translation->endpoints;

	offer_ports(translation, protocol, FIRST_DYNAMIC_PORT, UINT16_MAX);
	if (translation->precedent &&
	    tp_interface_has_address(egress, translation->precedent->source)) {
		ends->source = translation->precedent->source;
		return true;
	}
	return tp_interface_shared_address_for(egress, ends->destination, &ends->source);
}

static void translate_to_pool(const struct tp_nat *nat, unsigned index, uint8_t protocol,
			      struct tp_translation *translation)
{
	const struct tp_pool_config *config = &nat->config->pools[index];
	struct tp_address *source = &translation->endpoints.source;
	struct tp_nat_choices *choices = &translation->choices;

	translation->source_pool = (uint16_t)(index + 1);
	choices->pool = &nat->pools[index][source->family];
	choices->first_number = number_for_client(choices->pool, *source);
	source->value = tp_nat_pool_address(choices->pool, choices->first_number);
	if (config->port_translation)
		offer_ports(translation, protocol, config->first_port, config->last_port);
}

bool tp_nat_source(const struct tp_nat *nat, const struct tp_query *query,
		   const struct tp_interface *egress, struct tp_translation *translation)
{
	struct tp_endpoints *ends = &translation->endpoints;
	const struct tp_static_nat_config *fixed = find_static(nat, &nat->static_outward, query);

	if (fixed) {
		translation->source_rule = &fixed->rule;
		move_between(&ends->source, fixed->internal, fixed->external);
		return true;
	}

	const struct tp_nat_rule_config *rule =
		find_rule(nat->config->sources, &nat->sources, query);

	if (!rule)
		return true;
	translation->source_rule = &rule->rule;
	switch (rule->kind) {
	case TP_TRANSLATE_OFF:
		break;
	case TP_TRANSLATE_POOL:
		translate_to_pool(nat, rule->pool, query->protocol, translation);
		break;
	case TP_TRANSLATE_ADDRESS:
		ends->source = rule->address;
		offer_ports(translation, query->protocol,
			    rule->port ? rule->port : FIRST_DYNAMIC_PORT,
			    rule->port ? rule->port : UINT16_MAX);
		break;
	case TP_TRANSLATE_INTERFACE:
		return tp_nat_to_interface(egress, query->protocol, translation);
	}
	return true;
}

bool tp_nat_allows_precedent(const struct tp_translation *translation)
{
	const struct tp_endpoints *have = translation->precedent, *first = &translation->endpoints;
	const struct tp_nat_choices *choices = &translation->choices;
	bool source_fits =
		choices->pool ? tp_range_set_contains(choices->pool->addresses, have->source.value)
			      : tp_address_equal(have->source, first->source);
	bool port_fits = have->source_port == first->source_port ||
			 (uint32_t)(have->source_port - choices->first_port) < choices->port_count;

	return source_fits && port_fits &&
	       tp_address_equal(have->destination, first->destination) &&
	       have->destination_port == first->destination_port;
}
