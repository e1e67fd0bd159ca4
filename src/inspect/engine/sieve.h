/* Finds, in one pass over a text, the few rules of many whose literal is in it.
 *
 * Literals that must lie near the start are short and common, so they are looked for only there.
 * Immutable once built. A zeroed sieve finds nothing. */
#pragma once

#include "inspect/engine/database.h"
#include "inspect/rules/book.h"

enum {
	TP_LONGEST_LITERAL = 32, /* A longer one is cut to this. */
	TP_SIEVE_LEAD = 256, /* What counts as near the start. */
};

/* Indices in a book, ascending. A zeroed list is empty. */
struct tp_rule_list {
	uint32_t *rules;
	size_t count, capacity;
};

void tp_rule_list_add(struct tp_rule_list *list, uint32_t rule);

struct tp_sieve {
	const hs_database_t *anywhere, *leading;
	struct tp_sieve_literal *literals;
	uint32_t *rules;
};

/* Each rule must have a literal. Without `is_for_long_texts`, all are looked for anywhere. */
bool tp_sieve_build(struct tp_sieve *sieve, const struct tp_rule_book *book,
		    const struct tp_rule_list *list, bool is_for_long_texts,
		    struct tp_databases *databases, struct tp_error *error);
void tp_sieve_clear(struct tp_sieve *sieve);

/* Where finds go. A rule may be found more than once. */
struct tp_catch {
	hs_scratch_t *scratch;
	void (*found)(void *context, uint32_t rule);
	void *context;
};

/* The first takes any part of a text; the second, one from its start. */
void tp_sieve_part(const struct tp_sieve *sieve, struct tp_bytes part,
		   const struct tp_catch *catch);
void tp_sieve_start(const struct tp_sieve *sieve, struct tp_bytes start,
		    const struct tp_catch *catch);

static inline void tp_sieve_whole(const struct tp_sieve *sieve, struct tp_bytes text,
				  const struct tp_catch *catch)
{
	tp_sieve_start(sieve, text, catch);
	tp_sieve_part(sieve, text, catch);
}
