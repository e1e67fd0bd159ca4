#include "pipeline/routing/reroute.h"

#include "base/heap.h"
#include "pipeline/recheck.h"

#include <stdlib.h>

enum {
	MOST_SPANNED_BITS = 10 /* A prefix with more cells than that stirs its whole family. */
};

/* A cell is a prefix of this length, by family. */
static const unsigned cell_lengths[TP_FAMILIES] = {[TP_IPV4] = 20, [TP_IPV6] = 32};

static uint64_t number_of(struct tp_address address)
{
	return (uint64_t)(address.value >>
			  (tp_family_bits(address.family) - cell_lengths[address.family]));
}

static uint32_t cell_of(uint64_t number)
{
	return tp_hash_pick(tp_scatter(number), TP_STIRRED_CELLS);
}

void tp_stirred_add(struct tp_stirred *stirred, struct tp_prefix prefix)
{
	enum tp_family family = prefix.address.family;
	unsigned spanned =
		cell_lengths[family] - RTE_MIN(cell_lengths[family], (unsigned)prefix.length);

	if (spanned > MOST_SPANNED_BITS) {
		stirred->is_everything[family] = true;
		return;
	}
	for (uint64_t i = 0, first = number_of(prefix.address); i >> spanned == 0; i++)
		stirred->cells[cell_of(first ^ i) / 64] |= UINT64_C(1) << cell_of(first ^ i) % 64;
}

static bool is_stirred(const struct tp_stirred *stirred, struct tp_address address)
{
	uint32_t cell = cell_of(number_of(address));

	return stirred->is_everything[address.family] || stirred->cells[cell / 64] >> cell % 64 & 1;
}

struct search {
	struct tp_pipeline *pipeline;
	const struct tp_stirred *stirred;
	uint64_t *suspects;
	bool has_suspects;
};

static bool keeps_to(const struct tp_pipeline *pipeline, tp_wing_id wing, struct tp_path path)
{
	tp_hop_id hop = tp_load(pipeline->table.wings[wing].hop);
	struct tp_neighbor_facts facts;

	path.gateway = tp_path_hop(pipeline->snapshot->interfaces, path);
	if (path.gateway != TP_NO_HOP)
		return hop == path.gateway;
	return tp_neighbors_describe(pipeline->neighbors, hop, &facts) &&
	       facts.where.interface == path.interface &&
	       tp_address_equal(facts.where.address, tp_wing_source(&pipeline->table, wing ^ 1));
}

static bool stays(const struct tp_pipeline *pipeline, tp_session_id id)
{
	struct tp_recheck recheck;
	const struct tp_path *paths = recheck.decision.paths;

	return tp_recheck(pipeline, pipeline->snapshot, id, &recheck) == NULL &&
	       keeps_to(pipeline, tp_wing_of(id, TP_TO_SERVER), paths[TP_TO_SERVER]) &&
	       keeps_to(pipeline, tp_wing_of(id, TP_TO_CLIENT), paths[TP_TO_CLIENT]);
}

/* The sources of the two wings are the real client and the real server. */
static bool look_at(tp_session_id id, void *context)
{
	struct search *search = context;
	const struct tp_table *table = &search->pipeline->table;

	if ((is_stirred(search->stirred, tp_wing_source(table, tp_wing_of(id, TP_TO_SERVER))) ||
	     is_stirred(search->stirred, tp_wing_source(table, tp_wing_of(id, TP_TO_CLIENT)))) &&
	    !stays(search->pipeline, id)) {
		search->suspects[id / 64] |= UINT64_C(1) << id % 64;
		search->has_suspects = true;
	}
	return true;
}

void tp_reroute_sessions(struct tp_pipeline *pipeline, const struct tp_stirred *stirred,
			 struct tp_patience patience)
{
	struct search search = {
		pipeline, stirred,
		.suspects = tp_allocate(pipeline->table.capacity / 64 + 1, sizeof(uint64_t))};

	tp_walk_sessions(pipeline, 0, look_at, &search);
	if (search.has_suspects)
		tp_sweep_suspects(pipeline, search.suspects, TP_END_ROUTE, patience);
	free(search.suspects);
}
