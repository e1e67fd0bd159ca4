#include "policy/shadow.h"

#include "proto/tuple.h"

/* NULL is everything up to `highest`. */
static bool covers_set(const struct tp_range_set *wide, const struct tp_range_set *narrow,
		       tp_u128 highest)
{
	struct tp_range all = {0, highest};
	size_t at = 0;

	if (!wide || wide == narrow)
		return true;
	for (size_t i = 0; i < (narrow ? narrow->count : 1); i++) {
		const struct tp_range *range = narrow ? &narrow->ranges[i] : &all;

		while (at < wide->count && wide->ranges[at].last < range->last)
			at++;
		if (at == wide->count || wide->ranges[at].first > range->first)
			return false;
	}
	return true;
}

static const struct tp_range_set *addresses_of(const struct tp_address_set *set,
					       enum tp_family family)
{
	return set ? &set->of[family] : NULL;
}

static bool is_empty(const struct tp_range_set *set)
{
	return set && set->count == 0;
}

static bool matches_family(const struct tp_classifier_rule *rule, enum tp_family family)
{
	const struct tp_match_config *match = rule->match;

	return rule->families & 1U << family && !is_empty(addresses_of(match->source, family)) &&
	       !is_empty(addresses_of(match->destination, family));
}

static bool covers_service(const struct tp_service_config *wide, const struct tp_range_set *match,
			   const struct tp_range_set *source_ports)
{
	return covers_set(&wide->match, match, tp_service_number(UINT8_MAX, UINT16_MAX)) &&
	       (wide->source_ports.count == 0 ||
		covers_set(&wide->source_ports, is_empty(source_ports) ? NULL : source_ports,
			   UINT16_MAX));
}

static bool lists_cover(const struct tp_match_config *wide, const struct tp_range_set *match,
			const struct tp_range_set *source_ports)
{
	for (size_t i = 0; i < wide->service_count; i++)
		if (covers_service(wide->services[i], match, source_ports))
			return true;
	return false;
}

static bool covers_services(const struct tp_match_config *wide,
			    const struct tp_match_config *narrow)
{
	bool asks_source_ports = false;

	for (size_t i = 0; i < wide->service_count; i++)
		asks_source_ports |= wide->services[i]->source_ports.count > 0;
	if (!asks_source_ports)
		return covers_set(wide->service, narrow->service,
				  tp_service_number(UINT8_MAX, UINT16_MAX));
	for (size_t i = 0; i < narrow->service_count; i++)
		if (!lists_cover(wide, &narrow->services[i]->match,
				 &narrow->services[i]->source_ports))
			return false;
	return narrow->service_count > 0 || lists_cover(wide, narrow->service, NULL);
}

static bool covers(const struct tp_classifier_rule *earlier, const void *context)
{
	const struct tp_classifier_rule *later = context;
	const struct tp_match_config *wide = earlier->match, *narrow = later->match;
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		tp_u128 highest = tp_family_last(family);

		if (matches_family(later, family) &&
		    !(matches_family(earlier, family) &&
		      covers_set(addresses_of(wide->source, family),
				 addresses_of(narrow->source, family), highest) &&
		      covers_set(addresses_of(wide->destination, family),
				 addresses_of(narrow->destination, family), highest)))
			return false;
	}
	return covers_set(wide->from, narrow->from, TP_MAX_ZONES) &&
	       covers_set(wide->to, narrow->to, TP_MAX_ZONES) && covers_services(wide, narrow);
}

/* A rule that covers this one matches any flow that it does, so only those need comparing. */
size_t tp_find_covering_rule(const struct tp_classifier *classifier, size_t index)
{
	const struct tp_classifier_rule *rule = &classifier->rules[index];
	const struct tp_match_config *match = rule->match;
	enum tp_family family = matches_family(rule, TP_IPV4) ? TP_IPV4 : TP_IPV6;
	const struct tp_service_config *listed =
		match->service_count > 0 ? match->services[0] : NULL;
	uint32_t service = (uint32_t)tp_match_lowest(listed ? &listed->match : match->service);
	struct tp_endpoints sample = {
		.source = {tp_match_lowest(addresses_of(match->source, family)), family},
		.destination = {tp_match_lowest(addresses_of(match->destination, family)), family},
		.source_port = (uint16_t)tp_match_lowest(listed ? &listed->source_ports : NULL),
		.destination_port = (uint16_t)service,
	};
	struct tp_query query = {&sample, (uint8_t)(service >> 16),
				 (unsigned)tp_match_lowest(match->from),
				 (unsigned)tp_match_lowest(match->to)};

	if (!matches_family(rule, family))
		return classifier->rule_count;

	size_t earlier =
		tp_classify_among(classifier, &query, (struct tp_rule_filter){index, covers, rule});

	return earlier < index ? earlier : classifier->rule_count;
}
