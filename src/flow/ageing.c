#include "flow/ageing.h"

#include "flow/tcp.h"

enum {
	LEAST_TIMEOUT_MS = 2000,
	IDLE_DIVISOR = 10,
};

/* What other keepers have in stock, or have just ended, counts as used. That is little. */
unsigned tp_keeper_crowding(const struct tp_keeper *keeper, const struct tp_flow_config *flow)
{
	uint64_t margin =
		(uint64_t)keeper->table->capacity * (100 - flow->early_ageing_percent) / 100;
	uint64_t room = rte_ring_count(keeper->table->free) + keeper->ended_count +
			keeper->stock_count - keeper->stock_used;

	return room >= margin ? 0 : (unsigned)((margin - room) * TP_FULLY_CROWDED / margin);
}

/* Half-open, unanswered or closed. */
static bool is_worth_little(const struct tp_table *table, tp_session_id id)
{
	if (table->wings[tp_wing_of(id, TP_TO_SERVER)].key.protocol != IPPROTO_TCP)
		return tp_wing_traffic(table, tp_wing_of(id, TP_TO_CLIENT)).packets == 0;

	enum tp_timeout kind = tp_tcp_states[table->sessions[id].tcp.state].timeout;

	return kind == TP_TIMEOUT_TCP_OPENING || kind == TP_TIMEOUT_TCP_CLOSED;
}

bool tp_session_is_stale(const struct tp_table *table, tp_session_id id,
			 const struct tp_flow_config *flow, unsigned crowding, uint64_t now_ms)
{
	uint32_t idle_ms = tp_session_idle_ms(table, id, now_ms);

	if (idle_ms < LEAST_TIMEOUT_MS)
		return false;

	uint64_t whole_ms = (uint64_t)tp_session_timeout_s(table, id, flow) * 1000;
	uint64_t least_ms = is_worth_little(table, id) ? 0 : whole_ms / IDLE_DIVISOR;

	return idle_ms >= whole_ms - (whole_ms - least_ms) * crowding / TP_FULLY_CROWDED;
}
