/* The classifier against a scan of the rules in order. */
#include "base/heap.h"
#include "dice.h"
#include "policy/classifier.h"
#include "policy/field_index.h"
#include "unit.h"

#include <netinet/in.h>
#include <stdlib.h>

enum {
	SETS = 64, /* For each field. Rules share them. */
	ZONES = 16,
	PORTS = 64,
	MOST_RULES = 40000,
};

static struct tp_range_set zones[SETS];
static struct tp_address_set addresses[SETS];
static struct tp_service_config services[SETS];
static const struct tp_service_config *service_lists[SETS];
static struct tp_match_config matches[MOST_RULES];
static struct tp_classifier classifier;

static int tear_down(void **state UNUSED)
{
	tp_classifier_clear(&classifier);
	for (unsigned i = 0; i < SETS; i++) {
		tp_range_set_clear(&zones[i]);
		tp_range_set_clear(&addresses[i].of[TP_IPV4]);
		tp_range_set_clear(&addresses[i].of[TP_IPV6]);
		tp_range_set_clear(&services[i].match);
		tp_range_set_clear(&services[i].source_ports);
	}
	return 0;
}

/* Adds up to `count` short ranges among the `span` numbers from `base` on. */
static void fill(struct tp_range_set *set, unsigned count, tp_u128 base, uint32_t span)
{
	for (; count > 0; count--) {
		uint32_t first = roll_below(span), last = first + roll_below(3);

		tp_range_set_add(set, base + first, base + (last < span ? last : span - 1));
	}
	tp_range_set_normalise(set);
}

/* Addresses are at both ends of their family. */
static tp_u128 address_base(enum tp_family family, bool is_high, uint32_t span)
{
	return is_high ? tp_family_last(family) - span + 1 : 0;
}

/* The first set of addresses is a large one. */
static void make_sets(uint32_t span)
{
	for (unsigned i = 0; i < SETS; i++) {
		fill(&zones[i], 1 + roll_below(3), 0, ZONES);
		for (unsigned part = 0; part < 2 * TP_FAMILIES; part++)
			fill(&addresses[i].of[part / 2], i == 0 ? span / 4 : roll_below(8),
			     address_base(part / 2, part % 2, span), span);
		fill(&services[i].match, 4, tp_service_number(IPPROTO_TCP, 0), PORTS);
		fill(&services[i].match, 4, tp_service_number(IPPROTO_UDP, 0), PORTS);
		fill(&services[i].source_ports, i % 4 == 0 ? 20 : 0, 0, PORTS);
		service_lists[i] = &services[i];
	}
}

static struct tp_match_config random_match(unsigned any_in)
{
	struct tp_match_config match = {0};
	unsigned service = roll_below(SETS);

	match.from = roll_below(any_in) ? &zones[roll_below(SETS)] : NULL;
	match.to = roll_below(any_in) ? &zones[roll_below(SETS)] : NULL;
	match.source = roll_below(any_in) ? &addresses[roll_below(SETS)] : NULL;
	match.destination = roll_below(any_in) ? &addresses[roll_below(SETS)] : NULL;
	if (roll_below(any_in)) {
		match.service = &services[service].match;
		match.services = &service_lists[service];
		match.service_count = services[service].source_ports.count > 0;
	}
	return match;
}

static void build(size_t count)
{
	struct tp_classifier_rule *rules = tp_allocate(count, sizeof(*rules));

	for (size_t i = 0; i < count; i++)
		rules[i] = (struct tp_classifier_rule){
			&matches[i], roll_below(4) ? TP_ALL_FAMILIES : roll_below(TP_ALL_FAMILIES)};
	tp_classifier_clear(&classifier);
	tp_classifier_build(&classifier, rules, count);
}

static bool accepts(const struct tp_range_set *set, tp_u128 value)
{
	return !set || tp_range_set_contains(set, value);
}

static bool accepts_address(const struct tp_address_set *set, struct tp_address address)
{
	return !set || accepts(&set->of[address.family], address.value);
}

static bool fits(const struct tp_classifier_rule *rule, const struct tp_query *query)
{
	const struct tp_match_config *match = rule->match;
	const struct tp_endpoints *ends = query->endpoints;

	return rule->families & 1 << ends->source.family &&
	       accepts(match->from, query->from_zone) && accepts(match->to, query->to_zone) &&
	       accepts_address(match->source, ends->source) &&
	       accepts_address(match->destination, ends->destination) &&
	       accepts(match->service,
		       tp_service_number(query->protocol, ends->destination_port)) &&
	       (match->service_count == 0 ||
		accepts(&match->services[0]->source_ports, ends->source_port));
}

static struct tp_address random_address(enum tp_family family, uint32_t span)
{
	tp_u128 base = address_base(family, roll_below(2), span);

	return (struct tp_address){base + roll_below(span), family};
}

/* Checks one random flow, and returns its rule. */
static size_t check_flow(uint32_t span)
{
	enum tp_family family = roll_below(TP_FAMILIES);
	struct tp_endpoints ends = {.source = random_address(family, span)};
	struct tp_query query = {&ends, .protocol = roll_below(2) ? IPPROTO_TCP : IPPROTO_UDP};
	size_t first = 0;

	ends.destination = random_address(family, span);
	ends.source_port = (uint16_t)roll_below(PORTS);
	ends.destination_port = (uint16_t)roll_below(PORTS);
	query.from_zone = roll_below(ZONES);
	query.to_zone = roll_below(ZONES);
	while (first < classifier.rule_count && !fits(&classifier.rules[first], &query))
		first++;
	assert_int_equal(tp_classify(&classifier, &query), first);
	return first;
}

static void the_first_rule_that_fits_wins_in_lists_of_any_length(void **state UNUSED)
{
	const size_t counts[] = {0, 1, 63, 64, 65, 511, 512, 513, 1024, 1025, 3000};
	unsigned matched = 0, flows = 0;

	make_sets(32);
	for (size_t i = 0; i < TP_COUNT(counts); i++) {
		for (size_t rule = 0; rule < counts[i]; rule++)
			matches[rule] = random_match(counts[i] < 100 ? 2 : 8);
		build(counts[i]);
		for (unsigned left = 500; left > 0; left--, flows++)
			matched += check_flow(32) < counts[i];
	}
	assert_in_range(matched, flows / 4, flows * 9 / 10);
}

static void forty_thousand_rules_can_share_a_large_set(void **state UNUSED)
{
	const uint32_t span = 4096;
	unsigned early = 0, late = 0;

	make_sets(span);
	for (size_t rule = 0; rule < MOST_RULES; rule++) {
		matches[rule] = random_match(20);
		matches[rule].source = &addresses[0];
		/* This leaves some flows to the rules past the first index. */
		if (rule < TP_INDEX_RULES)
			matches[rule].destination = &addresses[0];
	}
	build(MOST_RULES);
	for (unsigned left = 300; left > 0; left--) {
		size_t rule = check_flow(span);

		early += rule < TP_INDEX_RULES;
		late += rule >= TP_INDEX_RULES && rule < MOST_RULES;
	}
	assert_true(early > 10 && late > 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_first_rule_that_fits_wins_in_lists_of_any_length,
					  tear_down),
		cmocka_unit_test_teardown(forty_thousand_rules_can_share_a_large_set, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
