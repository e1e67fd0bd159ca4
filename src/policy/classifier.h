/* Finds the first rule of an ordered list that matches a flow.
 *
 * Each field gives a bitmap of the rules that accept it, and the answer is the first bit that all
 * have. So a rule's position does not matter, and its lists add up instead of multiplying.
 * Immutable once built; it borrows the rules' matches. */
#pragma once

#include "config/model.h"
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

/* The index of the first rule that matches, from `start` on, or `rule_count` if none does. */
size_t tp_classify_from(const struct tp_classifier *classifier, const struct tp_query *query,
			size_t start);

static inline size_t tp_classify(const struct tp_classifier *classifier,
				 const struct tp_query *query)
{
	return classifier->rule_count > 0 ? tp_classify_from(classifier, query, 0) : 0;
}

/* The first of a match's listed services that fits, or NULL. */
const struct tp_service_config *tp_match_service(const struct tp_match_config *match,
						 const struct tp_query *query);
