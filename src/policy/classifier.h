/* Finds the first rule of an ordered list that matches a flow.
 *
 * Each field gives a bitmap of the rules that accept it, and the answer is the earliest that all
 * have. So a rule's position does not matter, and its lists add up instead of multiplying.
 * A rule's applications play no part: a caller that has some tests them in its filter.
 * Immutable once built; it borrows the rules' matches. */
#pragma once

#include "config/model.h"
#include "policy/conditions.h"
#include "policy/lists.h"
#include "turnpike/events.h"

enum {
	TP_ALL_FAMILIES = (1 << TP_FAMILIES) - 1
};

struct tp_classifier_rule {
	const struct tp_match_config *match;
	unsigned families; /* A bit for each that it can match; none if it is disabled. */
};

struct tp_query {
	const struct tp_endpoints *endpoints;
	uint8_t protocol;
	unsigned from_zone, to_zone;
	const struct tp_lists *lists; /* NULL asks which rules could match, whatever those hold. */
	const struct tp_circumstances *circumstances; /* Likewise. */
};

struct tp_classifier {
	struct tp_classifier_rule *rules;
	size_t rule_count;
	struct tp_classifier_part *parts;
};

/* Takes `rules`, which come from the heap. */
void tp_classifier_build(struct tp_classifier *classifier, struct tp_classifier_rule *rules,
			 size_t count);
void tp_classifier_clear(struct tp_classifier *classifier);

/* Which rules count: those before `end` that `accepts`, if there is one, holds for. */
struct tp_rule_filter {
	size_t end;
	bool (*accepts)(const struct tp_classifier_rule *rule, const void *context);
	const void *context;
};

/* The index of the first of those that matches, or `end`. */
size_t tp_classify_among(const struct tp_classifier *classifier, const struct tp_query *query,
			 struct tp_rule_filter filter);

/* The index of the first rule that matches, or `rule_count`. */
static inline size_t tp_classify(const struct tp_classifier *classifier,
				 const struct tp_query *query)
{
	struct tp_rule_filter all = {.end = classifier->rule_count};

	return all.end > 0 ? tp_classify_among(classifier, query, all) : 0;
}

/* Adds a match's `from` or `to`. The set is then to be normalised. */
static inline void tp_zones_add(struct tp_range_set *set, const struct tp_range_set *zones)
{
	if (!zones)
		tp_range_set_add(set, 0, TP_MAX_ZONES);
	for (size_t i = 0; zones && i < zones->count; i++)
		tp_range_set_add(set, zones->ranges[i].first, zones->ranges[i].last);
}

/* The least value that one of a match's sets accepts, or 0. */
static inline tp_u128 tp_match_lowest(const struct tp_range_set *set)
{
	return set && set->count > 0 ? set->ranges[0].first : 0;
}

/* The first of a match's listed services that fits, or NULL. */
const struct tp_service_config *tp_match_service(const struct tp_match_config *match,
						 const struct tp_query *query);
/* The gateway of the first that fits and names one. */
enum tp_gateway tp_match_gateway(const struct tp_match_config *match, const struct tp_query *query);
