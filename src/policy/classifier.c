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

/* For each TP_INDEX_RULES rules, so that memory stays in proportion to their number. */
struct tp_classifier_part {
	struct tp_field_index fields[FIELDS];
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

void tp_classifier_build(struct tp_classifier *classifier, struct tp_classifier_rule *rules,
			 size_t count)
{
	const struct tp_range_set **sets = tp_allocate(TP_INDEX_RULES, sizeof(void *));

	*classifier = (struct tp_classifier){.rules = rules, .rule_count = count};
	classifier->parts = tp_allocate(part_count(classifier), sizeof(*classifier->parts));
	for (size_t first = 0; first < count; first += TP_INDEX_RULES) {
		struct tp_classifier_part *part = &classifier->parts[first / TP_INDEX_RULES];
		size_t here = RTE_MIN(count - first, (size_t)TP_INDEX_RULES);

		for (enum field field = 0; field < FIELDS; field++) {
			for (size_t i = 0; i < here; i++)
				sets[i] = set_of(&rules[first + i], field);
			tp_field_index_build(&part->fields[field], sets, here);
		}
	}
	free(sets);
}

void tp_classifier_clear(struct tp_classifier *classifier)
{
	for (size_t i = 0; i < part_count(classifier); i++)
		for (enum field field = 0; field < FIELDS; field++)
			tp_field_index_clear(&classifier->parts[i].fields[field]);
	free(classifier->parts);
	free(classifier->rules);
	*classifier = (struct tp_classifier){0};
}

const struct tp_service_config *tp_match_service(const struct tp_match_config *match,
						 const struct tp_query *query)
{
	const struct tp_endpoints *ends = query->endpoints;
	uint32_t number = tp_service_number(query->protocol, ends->destination_port);

	for (size_t i = 0; i < match->service_count; i++) {
		const struct tp_service_config *service = match->services[i];
		bool source_fits = service->source_ports.count == 0 ||
				   !tp_has_ports(query->protocol) ||
				   tp_range_set_contains(&service->source_ports, ends->source_port);

		if (source_fits && tp_range_set_contains(&service->match, number))
			return service;
	}
	return NULL;
}

/* Source ports belong to single services, so no field can answer for them. */
static bool is_confirmed(const struct tp_classifier_rule *rule, const struct tp_query *query)
{
	return rule->match->service_count == 0 || tp_match_service(rule->match, query);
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

/* A search in one part. Each step returns a rule's index there, or TP_INDEX_RULES. */
struct search {
	const struct tp_classifier_rule *rules;
	const struct tp_query *query;
	size_t start;
	struct answers answers;
};

static size_t search_word(const struct search *search, size_t first_rule, uint64_t matches)
{
	for (; matches != 0; matches &= matches - 1) {
		size_t rule = first_rule + (unsigned)__builtin_ctzll(matches);

		if (rule >= search->start && is_confirmed(&search->rules[rule], search->query))
			return rule;
	}
	return TP_INDEX_RULES;
}

static size_t search_short_list(const struct search *search)
{
	uint64_t matches = UINT64_MAX;

	for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
		matches &= search->answers.rows[i]->first_word;
	return search_word(search, 0, matches);
}

static size_t search_block(const struct search *search, size_t block)
{
	const struct answers *answers = &search->answers;
	size_t found = TP_INDEX_RULES;
	unsigned words = UINT8_MAX;

	for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
		words &= answers->rows[i]->entries[block].occupied;
	for (; words != 0 && found == TP_INDEX_RULES; words &= words - 1) {
		size_t word = (unsigned)__builtin_ctz(words);
		uint64_t matches = UINT64_MAX;

		for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
			matches &= answers->fields[i]
					   ->blocks[answers->rows[i]->entries[block].block]
					   .words[word];
		found = search_word(search, block * TP_BLOCK_RULES + word * TP_WORD_RULES, matches);
	}
	return found;
}

static size_t search_blocks(const struct search *search)
{
	uint64_t blocks = UINT64_MAX << search->start / TP_BLOCK_RULES;
	size_t found = TP_INDEX_RULES;

	for (unsigned i = 0; i < FIELDS_IN_A_QUERY; i++)
		blocks &= search->answers.rows[i]->occupied;
	for (; blocks != 0 && found == TP_INDEX_RULES; blocks &= blocks - 1)
		found = search_block(search, (unsigned)__builtin_ctzll(blocks));
	return found;
}

size_t tp_classify_from(const struct tp_classifier *classifier, const struct tp_query *query,
			size_t start)
{
	for (size_t first = start - start % TP_INDEX_RULES; first < classifier->rule_count;
	     first += TP_INDEX_RULES) {
		struct search search = {&classifier->rules[first], query,
					start > first ? start - first : 0,
					ask(&classifier->parts[first / TP_INDEX_RULES], query)};
		size_t found = classifier->rule_count <= TP_WORD_RULES ? search_short_list(&search)
								       : search_blocks(&search);

		if (found < TP_INDEX_RULES)
			return first + found;
	}
	return classifier->rule_count;
}
