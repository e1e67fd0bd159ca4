#include "pipeline/screen/state.h"

#include "base/heap.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

static size_t quotas_size(const struct tp_quotas *quotas)
{
	return quotas->line_count * sizeof(struct tp_quota_line);
}

/* No core uses the scope of a zone that is new in this snapshot. */
static void prepare_watch(struct tp_screen_state *state, const struct tp_snapshot *snapshot,
			  size_t zone)
{
	struct tp_zone_watch **watch = &state->watches[snapshot->zone_numbers.ids[zone]];

	if (snapshot->zone_numbers.ancestors[zone] == TP_NO_ANCESTOR) {
		free(*watch);
		*watch = NULL;
	}
	if (!*watch && snapshot->config->zones[zone].screens.enabled != 0)
		tp_publish(*watch,
			   tp_allocate_lines(sizeof(**watch) +
					     state->core_count * sizeof(struct tp_core_tallies)));
}

static bool provide(void **table, bool is_needed, size_t size, tp_nodes nodes)
{
	if (is_needed && !*table)
		*table = tp_memory_map(size, nodes);
	return !is_needed || *table;
}

bool tp_screen_state_prepare(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			     struct tp_error *error)
{
	struct tp_screen_state *state = &pipeline->screens;
	struct tp_table *table = &pipeline->table;
	tp_screen_set used = snapshot->screens;

	for (size_t zone = 0; zone < snapshot->config->zone_count; zone++)
		prepare_watch(state, snapshot, zone);
	if (!state->quotas.lines)
		state->quotas.line_count = tp_quota_lines_for(table->capacity);
	if (provide((void **)&state->rates, used & TP_FLOOD_SCREENS, sizeof(*state->rates),
		    table->nodes) &&
	    provide((void **)&state->spreads, used & TP_SCAN_SCREENS, sizeof(*state->spreads),
		    table->nodes) &&
	    provide((void **)&state->quotas.lines, used & TP_QUOTA_SCREENS,
		    quotas_size(&state->quotas), table->nodes) &&
	    (!(used & TP_SCREEN_BIT(SYN_FLOOD)) || tp_table_enable_splices(table)))
		return true;
	return tp_fail(error, "screens: no memory to follow %u sessions", table->capacity);
}

void tp_screen_state_clear(struct tp_pipeline *pipeline)
{
	struct tp_screen_state *state = &pipeline->screens;

	for (size_t scope = 0; scope < TP_COUNT(state->watches); scope++)
		free(state->watches[scope]);
	tp_memory_unmap(state->rates, sizeof(*state->rates));
	tp_memory_unmap(state->spreads, sizeof(*state->spreads));
	tp_memory_unmap(state->quotas.lines, quotas_size(&state->quotas));
}
