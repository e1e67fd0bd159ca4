#include "inspect/engine/sieve.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

/* A literal, and the run of `rules` that have it. */
struct tp_sieve_literal {
	uint32_t first, count;
	uint32_t least_end, greatest_end;
};

struct wish {
	struct tp_bytes bytes;
	bool ignores_case;
	uint32_t least_end, greatest_end;
	uint32_t rule;
};

void tp_rule_list_add(struct tp_rule_list *list, uint32_t rule)
{
	list->rules = tp_grow(list->rules, &list->capacity, list->count + 1, sizeof(rule));
	list->rules[list->count++] = rule;
}

static struct wish wish_of(const struct tp_rule_book *book, uint32_t rule, bool is_for_long_texts)
{
	const struct tp_literal *literal = &book->rules[rule].literal;
	struct tp_bytes bytes = tp_bytes_first(literal->bytes, TP_LONGEST_LITERAL);
	bool is_leading = is_for_long_texts && literal->greatest_end <= TP_SIEVE_LEAD;

	return (struct wish){
		bytes,
		literal->ignores_case,
		is_leading ? literal->least_start + (uint32_t)bytes.size : 0,
		is_leading ? literal->greatest_end : UINT32_MAX,
		rule,
	};
}

/* Any order will do that puts equal ones together. */
static int compare_literals(const struct wish *a, const struct wish *b)
{
	uint64_t first[] = {a->bytes.size, a->ignores_case, a->least_end, a->greatest_end};
	uint64_t second[] = {b->bytes.size, b->ignores_case, b->least_end, b->greatest_end};

	return memcmp(first, second, sizeof(first))
		       ?: memcmp(a->bytes.data, b->bytes.data, a->bytes.size);
}

static int compare_wishes(const void *first, const void *second)
{
	const struct wish *a = first, *b = second;

	return compare_literals(a, b) ?: (a->rule > b->rule) - (a->rule < b->rule);
}

static struct tp_literal_set make_set(size_t room)
{
	return (struct tp_literal_set){
		.literals = tp_allocate(room, sizeof(char *)),
		.sizes = tp_allocate(room, sizeof(size_t)),
		.flags = tp_allocate(room, sizeof(unsigned)),
		.ids = tp_allocate(room, sizeof(unsigned)),
	};
}

static void add_to_set(struct tp_literal_set *set, const struct wish *wish, unsigned id)
{
	set->literals[set->count] = (const char *)wish->bytes.data;
	set->sizes[set->count] = wish->bytes.size;
	/* A leading literal's first find may be in the wrong place. */
	set->flags[set->count] = (wish->ignores_case ? HS_FLAG_CASELESS : 0) |
				 (wish->greatest_end == UINT32_MAX ? HS_FLAG_SINGLEMATCH : 0);
	set->ids[set->count++] = id;
}

/* Frees the set. */
static bool compile(struct tp_literal_set *set, struct tp_databases *databases,
		    const hs_database_t **database, struct tp_error *error)
{
	if (set->count > 0)
		*database = tp_databases_get(databases, set, error);
	free(set->literals);
	free(set->sizes);
	free(set->flags);
	free(set->ids);
	return set->count == 0 || *database != NULL;
}

bool tp_sieve_build(struct tp_sieve *sieve, const struct tp_rule_book *book,
		    const struct tp_rule_list *list, bool is_for_long_texts,
		    struct tp_databases *databases, struct tp_error *error)
{
	if (list->count == 0)
		return true;

	struct wish *wishes = tp_allocate(list->count, sizeof(*wishes));
	struct tp_literal_set anywhere = make_set(list->count), leading = make_set(list->count);
	unsigned count = 0;

	for (size_t i = 0; i < list->count; i++)
		wishes[i] = wish_of(book, list->rules[i], is_for_long_texts);
	qsort(wishes, list->count, sizeof(*wishes), compare_wishes);
	sieve->literals = tp_allocate(list->count, sizeof(*sieve->literals));
	sieve->rules = tp_allocate(list->count, sizeof(*sieve->rules));
	for (uint32_t i = 0; i < list->count; i++) {
		const struct wish *wish = &wishes[i];

		if (i == 0 || compare_literals(wish - 1, wish) != 0) {
			add_to_set(wish->greatest_end == UINT32_MAX ? &anywhere : &leading, wish,
				   count);
			sieve->literals[count++] = (struct tp_sieve_literal){i, 0, wish->least_end,
									     wish->greatest_end};
		}
		sieve->literals[count - 1].count++;
		sieve->rules[i] = wish->rule;
	}
	free(wishes);

	bool has_anywhere = compile(&anywhere, databases, &sieve->anywhere, error);

	return compile(&leading, databases, &sieve->leading, error) && has_anywhere;
}

void tp_sieve_clear(struct tp_sieve *sieve)
{
	free(sieve->literals);
	free(sieve->rules);
}

struct scan {
	const struct tp_sieve *sieve;
	const struct tp_catch *catch;
};

static int on_literal(unsigned id, unsigned long long start, unsigned long long end, unsigned flags,
		      void *context)
{
	const struct scan *scan = context;
	const struct tp_sieve_literal *literal = &scan->sieve->literals[id];

	(void)start, (void)flags;
	if (end < literal->least_end || end > literal->greatest_end)
		return 0;
	for (uint32_t i = 0; i < literal->count; i++)
		scan->catch->found(scan->catch->context, scan->sieve->rules[literal->first + i]);
	return 0;
}

static void scan_with(const hs_database_t *database, struct tp_bytes bytes, struct scan scan)
{
	if (database && bytes.size > 0)
		hs_scan(database, (const char *)bytes.data, (unsigned)bytes.size, 0,
			scan.catch->scratch, on_literal, &scan);
}

void tp_sieve_part(const struct tp_sieve *sieve, struct tp_bytes part, const struct tp_catch *catch)
{
	scan_with(sieve->anywhere, part, (struct scan){sieve, catch});
}

void tp_sieve_start(const struct tp_sieve *sieve, struct tp_bytes start,
		    const struct tp_catch *catch)
{
	scan_with(sieve->leading, tp_bytes_first(start, TP_SIEVE_LEAD),
		  (struct scan){sieve, catch});
}
