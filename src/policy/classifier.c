#include "policy/classifier.h"

#include "base/heap.h"
#include "policy/field_index.h"
#include "proto/tuple.h"

#include <stdlib.h>

enum field {
	FROM,
	TO,
	SERVICE,
	SOURCE,
	DESTINATION = SOURCE + TP_FAMILIES,
	FIELDS = DESTINATION + TP_FAMILIES,
};

enum {
	FIELDS_IN_A_QUERY = 5
};

/* For each TP_INDEX_RULES rules, so that memory stays in proportion to their number.
 *
 * Its bitmaps have the rules in an order of their own, with like beside like, so that a flow finds
 * most words empty in some field. Within a word they keep the list's order. */
struct tp_classifier_part {
	struct tp_field_index fields[FIELDS];
	uint32_t *rule_at; /* By bit. */
	uint32_t first_in_block[TP_INDEX_RULES / TP_BLOCK_RULES]; /* In the list's order. */
};

static size_t part_count(const struct tp_classifier *classifier)
{
	return (classifier->rule_count + TP_INDEX_RULES - 1) / TP_INDEX_RULES;
}

static const struct tp_range_set *set_of(const struct tp_classifier_rule *rule, enum field field)
{
	static const struct tp_range_set nothing;
	const struct tp_match_config *match = rule->match;

	if (field < SOURCE)
		return field == FROM ? match->from : field == TO ? match->to : match->service;

	const struct tp_address_set *addresses =
		field < DESTINATION ? match->source : match->destination;
	unsigned family = (field - SOURCE) % TP_FAMILIES;

	if (!(rule->families & 1 << family))
		return &nothing;
	return addresses ? &addresses->of[family] : NULL;
}

/* What rules are sorted by: where each of their sets begins. */
struct likeness {
	tp_u128 starts[FIELDS];
	uint32_t rule;
};

static int by_rule(const void *left, const void *right)
{
	const struct likeness *a = left, *b = right;

	return (a->rule > b->rule) - (a->rule < b->rule);
}

static int by_starts(const void *left, const void *right)
{
	const struct likeness *a = left, *b = right;

	for (enum field field = 0; field < FIELDS; field++)
		if (a->starts[field] != b->starts[field])
			return a->starts[field] < b->starts[field] ? -1 : 1;
	return by_rule(left, right);
}

static void arrange(struct tp_classifier_part *part, const struct tp_classifier_rule *rules,
		    size_t first, size_t count)
{
	struct likeness *order = tp_allocate(count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		order[i].rule = (uint32_t)(first + i);
		for (enum field field = 0; field < FIELDS; field++)
			order[i].starts[field] = tp_match_lowest(set_of(&rules[first + i], field));
	}
	qsort(order, count, sizeof(*order), by_starts);
	for (size_t i = 0; i < count; i += TP_WORD_RULES)
		qsort(&order[i], RTE_MIN(count - i, (size_t)TP_WORD_RULES), sizeof(*order),
		      by_rule);
	part->rule_at = tp_allocate(count, sizeof(*part->rule_at));
	memset(part->first_in_block, 0xff, sizeof(part->first_in_block));
	for (size_t i = 0; i < count; i++) {
		uint32_t *first_in_block = &part->first_in_block[i / TP_BLOCK_RULES];

		part->rule_at[i] = order[i].rule;
		*first_in_block = RTE_MIN(*first_in_block, order[i].rule);
	}
	free(order);
}

void tp_classifier_build(struct tp_classifier *classifier, struct tp_classifier_rule *rules,
			 size_t count)
{
	const struct tp_range_set **sets = tp_allocate(TP_INDEX_RULES, sizeof(void *));

	*classifier = (struct tp_classifier){.rules = rules, .rule_count = count};
	classifier->parts = tp_allocate(part_count(classifier), sizeof(*classifier->parts));
	for (size_t first = 0; first < count; first += TP_INDEX_RULES) {
		struct tp_classifier_part *part = &classifier->parts[first / TP_INDEX_RULES];
		size_t here = RTE_MIN(count - first, (size_t)TP_INDEX_RULES);

		arrange(part, rules, first, here);
		for (enum field field = 0; field < FIELDS; field++) {
			for (size_t i = 0; i < here; i++)
				sets[i] = set_of(&rules[part->rule_at[i]], field);
			tp_field_index_build(&part->fields[field], sets, here);
		}
	}
	free(sets);
}

void tp_classifier_clear(struct tp_classifier *classifier)
{
	for (size_t i = 0; i < part_count(classifier); i++) {
		for (enum field field = 0; field < FIELDS; field++)
			tp_field_index_clear(&classifier->parts[i].fields[field]);
		free(classifier->parts[i].rule_at);
	}
	free(classifier->parts);
	free(classifier->rules);
	*classifier = (struct tp_classifier){0};
}

static const struct tp_service_config *first_fitting(const struct tp_service_config **services,
						     size_t count, const struct tp_query *query)
{
	const struct tp_endpoints *ends = query->endpoints;
	uint32_t number = tp_service_number(query->protocol, ends->destination_port);

	for (size_t i = 0; i < count; i++) {
		const struct tp_service_config *service = services[i];
		bool source_fits = service->source_ports.count == 0 ||
				   !tp_has_ports(query->protocol) ||
				   tp_range_set_contains(&service->source_ports, ends->source_port);

		if (source_fits && tp_range_set_contains(&service->match, number))
			return service;
	}
	return NULL;
}

const struct tp_service_config *tp_match_service(const struct tp_match_config *match,
						 const struct tp_query *query)
{
	return first_fitting(match->services, match->service_count, query);
}

enum tp_gateway tp_match_gateway(const struct tp_match_config *match, const struct tp_query *query)
{
	const struct tp_service_config *service =
		first_fitting(match->gateway_services, match->gateway_service_count, query);

	return service ? service->gateway : TP_GATEWAY_USUAL;
}

/* What each field of a part says of one flow. */
struct answers {
	const struct tp_field_index *fields[FIELDS_IN_A_QUERY];
	const struct tp_rule_row *rows[FIELDS_IN_A_QUERY];
};

static struct answers ask(const struct tp_classifier_part *part, const struct tp_query *query)
{
	const struct tp_endpoints *ends = query->endpoints;
	const struct tp_field_index *fields = part->fields,
				    *of_family = fields + ends->source.family;
	uint32_t service = tp_service_number(query->protocol, ends->destination_port);

	return (struct answers){
		{&fields[FROM], &fields[TO], &fields[SERVICE], &of_family[SOURCE],
		 &of_family[DESTINATION]},
		{
			tp_field_index_find(&fields[FROM], (uint16_t)query->from_zone),
			tp_field_index_find(&fields[TO], (uint16_t)query->to_zone),
			tp_field_index_find(&fields[SERVICE], service),
			tp_field_index_find(&of_family[SOURCE], ends->source.value),
			tp_field_index_find(&of_family[DESTINATION], ends->destination.value),
		},
	};
}

struct search {
	const struct tp_classifier_rule *rules;
	const struct tp_classifier_part *part;
	const struct tp_query *query;
	struct tp_rule_filter filter;
	size_t best; /* The earliest match so far, or the filter's end. */
	struct answers answers;
	struct tp_memberships *known; /* Of the source, and of the destination. */
};

/* Feeds and countries are too large for a field, and change without a commit. */
static TP_RARE bool lists_agree(const struct tp_query *query, const struct tp_match_config *match,
				struct tp_memberships *known)
{
	const struct tp_lists *lists = query->lists;
	const struct tp_endpoints *ends = query->endpoints;

	return !lists ||
	       ((!match->source_lists ||
		 tp_lists_match(lists, match->source_lists, ends->source, &known[0])) &&
		(!match->destination_lists ||
		 tp_lists_match(lists, match->destination_lists, ends->destination, &known[1])));
}

/* Source ports belong to single services, so no field can answer for them either. */
static bool is_confirmed(struct search *search, const struct tp_match_config *match)
{
	const struct tp_query *query = search->query;

	return (match->service_count == 0 || tp_match_service(match, query)) &&
	       (likely(!match->conditions) || !query->circumstances ||
		tp_conditions_unmet(match->conditions, query->circumstances,
				    query->endpoints->source) == 0) &&
	       (likely(!match->source_lists && !match->destination_lists) ||
		lists_agree(query, match, search->known));
}

static void search_word(struct search *search, size_t first_bit, uint64_t matches)
{
	for (; matches != 0; matches &= matches - 1) {
		size_t rule = search->part->rule_at[first_bit + (unsigned)__builtin_ctzll(matches)];

		if (rule >= search->best)
			return;
		if (is_confirmed(search, search->rules[rule].match) &&
		    (!search->filter.accepts ||
		     search->filter.accepts(&search->rules[rule], search->filter.context)))
			search->best = rule;
	}
}

static void search_short_list(struct search *search)
{
	uint64_t matches = UINT64_MAX;

	for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
		matches &= search->answers.rows[i]->first_word;
	search_word(search, 0, matches);
}

static void search_block(struct search *search, size_t block)
{
	const struct answers *answers = &search->answers;
	unsigned words = UINT8_MAX;

	for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
		words &= answers->rows[i]->entries[block].occupied;
	for (; words != 0; words &= words - 1) {
		size_t word = (unsigned)__builtin_ctz(words);
		uint64_t matches = UINT64_MAX;

		for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
			matches &= answers->fields[i]
					   ->blocks[answers->rows[i]->entries[block].block]
					   .words[word];
		search_word(search, block * TP_BLOCK_RULES + word * TP_WORD_RULES, matches);
	}
}

static void search_blocks(struct search *search)
{
	uint64_t blocks = UINT64_MAX;

	for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
		blocks &= search->answers.rows[i]->occupied;
	for (; blocks != 0; blocks &= blocks - 1) {
		size_t block = (unsigned)__builtin_ctzll(blocks);

		if (search->part->first_in_block[block] < search->best)
			search_block(search, block);
	}
}

size_t tp_classify_among(const struct tp_classifier *classifier, const struct tp_query *query,
			 struct tp_rule_filter filter)
{
	struct tp_memberships known[2] = {0};

	for (size_t first = 0; first < filter.end; first += TP_INDEX_RULES) {
		const struct tp_classifier_part *part = &classifier->parts[first / TP_INDEX_RULES];
		struct search search = {classifier->rules, part, query, filter, filter.end,
					ask(part, query),  known};

		if (classifier->rule_count <= TP_WORD_RULES)
			search_short_list(&search);
		else
			search_blocks(&search);
		if (search.best < filter.end)
			return search.best;
	}
	return filter.end;
}
