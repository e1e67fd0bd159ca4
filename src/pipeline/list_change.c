#include "pipeline/list_change.h"

#include "base/heap.h"
#include "base/hints.h"
#include "pipeline/commit.h"

#include <stdlib.h>

enum {
	BATCH = 32 /* Addresses whose cache misses overlap. */
};

static const enum tp_end_reason end_reasons[] = {
	[TP_LIST_BLOCKS] = TP_END_BLOCKED,
	[TP_LIST_COUNTRIES] = TP_END_COUNTRY,
	[TP_LIST_FEED] = TP_END_FEED,
};

struct comparison {
	const struct tp_table *table;
	const struct tp_list *before, *after;
	uint64_t *suspects;
	bool has_suspects;
	unsigned count;
	tp_session_id sessions[BATCH];
	struct tp_address addresses[BATCH];
};

static void compare_batch(struct comparison *comparison)
{
	for (unsigned i = 0; i < comparison->count; i++) {
		struct tp_address address = comparison->addresses[i];
		tp_session_id id = comparison->sessions[i];

		if (tp_list_value(comparison->before, address) !=
		    tp_list_value(comparison->after, address)) {
			comparison->suspects[id / 64] |= UINT64_C(1) << id % 64;
			comparison->has_suspects = true;
		}
	}
	comparison->count = 0;
}

static void add_address(struct comparison *comparison, tp_session_id id, struct tp_address address)
{
	if (comparison->count == BATCH)
		compare_batch(comparison);
	tp_list_prefetch(comparison->before, address);
	tp_list_prefetch(comparison->after, address);
	comparison->sessions[comparison->count] = id;
	comparison->addresses[comparison->count++] = address;
}

static TP_INLINE_CALLEES bool add_session(tp_session_id id, void *context)
{
	struct comparison *comparison = context;
	struct tp_endpoints original, translated;
	struct tp_tuple tuple;

	tp_wing_tuple(comparison->table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &original);
	tp_wing_rewritten(comparison->table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &translated);
	add_address(comparison, id, original.source);
	add_address(comparison, id, original.destination);
	if (!tp_address_equal(translated.destination, original.destination))
		add_address(comparison, id, translated.destination);
	return true;
}

/* A suspect's identifier may pass to a new session meanwhile, which a second look does no harm. */
static uint64_t settle_sessions(struct tp_pipeline *pipeline, const struct tp_list *before,
				const struct tp_list *after, struct tp_patience patience)
{
	struct comparison comparison = {
		&pipeline->table, before, after,
		.suspects = tp_allocate(pipeline->table.capacity / 64 + 1, sizeof(uint64_t))};
	uint64_t ended = 0;

	tp_walk_sessions(pipeline, 0, add_session, &comparison);
	compare_batch(&comparison);
	if (comparison.has_suspects)
		ended = tp_sweep_suspects(pipeline, comparison.suspects, end_reasons[after->kind],
					  patience);
	free(comparison.suspects);
	return ended;
}

/* No session has a blocked address, so only a block that is new can concern one. */
static bool only_lifts_blocks(const struct tp_list *before, const struct tp_list *after)
{
	if (after->kind != TP_LIST_BLOCKS || !before)
		return false;
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < after->addresses.counts[family]; i++)
			if (!tp_address_list_covers(
				    &before->addresses, family,
				    tp_address_list_at(&after->addresses, family, i)))
				return false;
	return true;
}

uint64_t tp_list_change(struct tp_pipeline *pipeline, struct tp_snapshot *candidate,
			struct tp_list *list, struct tp_patience patience)
{
	struct tp_lists *lists = &pipeline->snapshot->lists;

	if (candidate)
		tp_list_release(tp_lists_put(&candidate->lists, list));

	struct tp_list *before = tp_lists_put(lists, list);

	if (!before && !tp_lists_get(lists, list->kind, list->name))
		return 0; /* It was empty and still is, or is not configured. */
	/* By now, every session that the old list let in can be found. */
	tp_wait_for_readers(pipeline, patience);

	/* No session remembers the names that it was judged by. */
	uint64_t ended = list->kind == TP_LIST_DOMAINS || only_lifts_blocks(before, list)
				 ? 0
				 : settle_sessions(pipeline, before, list, patience);

	tp_list_release(before);
	return ended;
}
