#include "policy/shadow.h"

#include "config/application/catalog.h"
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

/* One side of a rule. */
struct side {
	const struct tp_address_set *possible;
	const struct tp_list_match *lists;
};

static const struct tp_list_match *lists_of(struct side side)
{
	static const struct tp_list_match none;

	return side.lists ? side.lists : &none;
}

/* What a side wants even if every feed and country is empty. */
static const struct tp_address_set *always_wanted(struct side side)
{
	return tp_list_choice_is_empty(&lists_of(side)->wanted) ? side.possible
								: side.lists->written;
}

static bool covers_addresses(const struct tp_address_set *wide, const struct tp_address_set *narrow,
			     enum tp_family family)
{
	return covers_set(addresses_of(wide, family), addresses_of(narrow, family),
			  tp_family_last(family));
}

/* It must hold whatever feeds and countries come to have, so those are compared by name. */
static bool covers_side(struct side wide, struct side narrow, enum tp_family family)
{
	const struct tp_list_match *asked = lists_of(wide), *given = lists_of(narrow);

	if (!covers_addresses(wide.possible, narrow.possible, family))
		return false;
	if (!wide.lists)
		return true;
	return tp_list_choice_includes(&given->unwanted, &asked->unwanted) &&
	       (covers_addresses(always_wanted(wide), narrow.possible, family) ||
		(tp_list_choice_includes(&asked->wanted, &given->wanted) &&
		 covers_addresses(always_wanted(wide), always_wanted(narrow), family)));
}

static bool covers_family(const struct tp_match_config *wide, const struct tp_match_config *narrow,
			  enum tp_family family)
{
	return covers_side((struct side){wide->source, wide->source_lists},
			   (struct side){narrow->source, narrow->source_lists}, family) &&
	       covers_side((struct side){wide->destination, wide->destination_lists},
			   (struct side){narrow->destination, narrow->destination_lists}, family);
}

static bool covers(const struct tp_classifier_rule *earlier, const void *context)
{
	const struct tp_classifier_rule *later = context;
	const struct tp_match_config *wide = earlier->match, *narrow = later->match;

	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		if (matches_family(later, family) &&
		    !(matches_family(earlier, family) && covers_family(wide, narrow, family)))
			return false;
	return (wide->to || !tp_zones_have_self(narrow->to)) &&
	       covers_set(wide->from, narrow->from, TP_MAX_ZONES) &&
	       covers_set(wide->to, narrow->to, TP_MAX_ZONES) && covers_services(wide, narrow) &&
	       tp_conditions_cover(wide->conditions, narrow->conditions) &&
	       covers_set(wide->applications, narrow->applications, tp_application_count - 1);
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
	struct tp_query query = {&sample,
				 (uint8_t)(service >> 16),
				 (unsigned)tp_match_lowest(match->from),
				 (unsigned)tp_match_lowest(match->to),
				 NULL,
				 NULL};

	if (!matches_family(rule, family))
		return classifier->rule_count;

	size_t earlier =
		tp_classify_among(classifier, &query, (struct tp_rule_filter){index, covers, rule});

	return earlier < index ? earlier : classifier->rule_count;
}
