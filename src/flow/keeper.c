#include "flow/keeper.h"

#include "flow/tcp.h"

enum {
	/* With fewer free than this, no core keeps a stock, so that every last one can be had. */
	SCARCE = TP_KEEPER_STOCK * TP_MAX_CORES,
	RECYCLED_PER_STEP = 64,
	PREFETCHED_AHEAD = 4,
	CLOCK_LEAD_MS = 60000,
};

static struct tp_wing *wings_of(const struct tp_table *table, tp_session_id id)
{
	return &table->wings[tp_wing_of(id, TP_TO_SERVER)];
}

static bool is_tcp(const struct tp_table *table, tp_session_id id)
{
	return wings_of(table, id)->key.protocol == IPPROTO_TCP;
}

static void prefetch_stock(const struct tp_keeper *keeper, unsigned at)
{
	if (at >= keeper->stock_count)
		return;
	rte_prefetch0(&keeper->table->sessions[keeper->stock[at]]);
	rte_prefetch0(wings_of(keeper->table, keeper->stock[at]));
	rte_prefetch0(wings_of(keeper->table, keeper->stock[at]) + 1);
}

static void restock(struct tp_keeper *keeper)
{
	const struct tp_table *table = keeper->table;
	unsigned wanted = rte_ring_count(table->free) < SCARCE ? 1 : TP_KEEPER_STOCK;

	keeper->stock_used = 0;
	keeper->stock_count = rte_ring_mc_dequeue_burst_elem(table->free, keeper->stock,
							     sizeof(tp_session_id), wanted, NULL);
	for (unsigned i = 0; i < PREFETCHED_AHEAD; i++)
		prefetch_stock(keeper, i);
}

tp_session_id tp_keeper_take(struct tp_keeper *keeper)
{
	if (keeper->stock_used == keeper->stock_count)
		restock(keeper);
	if (keeper->stock_count == 0)
		return 0;
	prefetch_stock(keeper, keeper->stock_used + PREFETCHED_AHEAD);

	tp_session_id id = keeper->stock[keeper->stock_used++];
	struct tp_wing *wings = wings_of(keeper->table, id);

	keeper->table->sessions[id] = (struct tp_session){0};
	wings[TP_TO_SERVER] = (struct tp_wing){.owner = TP_OWNER_NONE};
	wings[TP_TO_CLIENT] = (struct tp_wing){.owner = TP_OWNER_NONE};
	return id;
}

void tp_keeper_abandon(struct tp_keeper *keeper, tp_session_id id)
{
	keeper->table->sessions[id].next = keeper->ended;
	keeper->ended = id;
	keeper->ended_count++;
}

uint32_t tp_session_timeout_s(const struct tp_table *table, tp_session_id id,
			      const struct tp_flow_config *flow)
{
	const struct tp_session *session = &table->sessions[id];
	const union tp_key *key = &wings_of(table, id)->key;
	enum tp_timeout kind;

	if (key->protocol == IPPROTO_TCP) {
		kind = tp_tcp_states[tp_load(session->tcp.state)].timeout;
		if (kind != TP_TIMEOUT_TCP_ESTABLISHED)
			return flow->timeouts_s[kind];
	} else {
		kind = key->protocol == IPPROTO_UDP ? TP_TIMEOUT_UDP
		       : tp_key_is_icmp(key)        ? TP_TIMEOUT_ICMP
						    : TP_TIMEOUT_OTHER;
	}
	return session->timeout_s != 0 ? session->timeout_s : flow->timeouts_s[kind];
}

/* Another core's clock may be a little ahead of the caller's. */
static uint32_t since(uint32_t stamp_ms, uint64_t now_ms)
{
	uint32_t elapsed_ms = (uint32_t)now_ms - stamp_ms;

	return elapsed_ms > UINT32_MAX - CLOCK_LEAD_MS ? 0 : elapsed_ms;
}

uint32_t tp_wing_idle_ms(const struct tp_wing *wing, uint64_t now_ms)
{
	return since(tp_load(wing->seen_ms), now_ms);
}

uint32_t tp_session_idle_ms(const struct tp_table *table, tp_session_id id, uint64_t now_ms)
{
	const struct tp_session *session = &table->sessions[id];
	const struct tp_wing *wings = wings_of(table, id);

	/* Late segments do not keep a closed connection's session. */
	if (is_tcp(table, id) && tp_load(session->tcp.state) == TP_TCP_CLOSED)
		return since(session->tcp.closed_ms, now_ms);
	return RTE_MIN(tp_wing_idle_ms(&wings[TP_TO_SERVER], now_ms),
		       tp_wing_idle_ms(&wings[TP_TO_CLIENT], now_ms));
}

void tp_session_set_flags(const struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS])
{
	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++) {
		unsigned flags = wings[direction].flags & (TP_WING_SCALE | TP_WING_SPLICED);

		if (!(session->holds & TP_HOLDS_ON(direction)))
			flags |= TP_WING_EXPRESS;
		if (session->relax & TP_RELAX_SEQUENCE)
			flags |= TP_WING_ANY_SEQUENCE;
		if (session->treated >> direction & 1)
			flags |= TP_WING_TREATED;
		/* A needless write would take the line from the core that forwards with it. */
		if (flags != wings[direction].flags)
			tp_publish(wings[direction].flags, flags);
	}
}

void tp_keeper_start(struct tp_keeper *keeper, tp_session_id id, const struct tp_flow_config *flow,
		     uint64_t now_ms)
{
	struct tp_table *table = keeper->table;
	struct tp_wing *wings = wings_of(table, id);
	uint64_t first_look_s = tp_session_timeout_s(table, id, flow);

	/* Looking this early spares a short connection from moving its timer when it closes. */
	if (is_tcp(table, id))
		first_look_s = RTE_MIN(first_look_s, flow->timeouts_s[TP_TIMEOUT_TCP_CLOSED]);
	wings[TP_TO_SERVER].seen_ms = wings[TP_TO_CLIENT].seen_ms = (uint32_t)now_ms;
	tp_wheel_add(&keeper->wheel, table->sessions, id, now_ms + first_look_s * 1000);
	tp_publish(table->sessions[id].opened_ms, now_ms);
	tp_session_set_flags(&table->sessions[id], wings);
	tp_changes_mark(table->changes, id);
}

void tp_keeper_remind(struct tp_keeper *keeper, tp_session_id id, uint64_t due_ms)
{
	tp_wheel_hasten(&keeper->wheel, keeper->table->sessions, id, due_ms);
}

void tp_keeper_retime(struct tp_keeper *keeper, tp_session_id id, const struct tp_flow_config *flow,
		      uint64_t seen_ms)
{
	tp_keeper_remind(keeper, id,
			 seen_ms + (uint64_t)tp_session_timeout_s(keeper->table, id, flow) * 1000);
}

void tp_keeper_end(struct tp_keeper *keeper, tp_session_id id)
{
	struct tp_table *table = keeper->table;

	tp_store(table->sessions[id].opened_ms, 0);
	tp_changes_mark(table->changes, id);
	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++) {
		tp_wing_id wing = tp_wing_of(id, direction);

		tp_store(table->wings[wing].flags, table->wings[wing].flags & ~TP_WING_EXPRESS);
		tp_table_remove(table, wing);
	}
	tp_wheel_remove(&keeper->wheel, table->sessions, id);
	tp_keeper_abandon(keeper, id);
}

bool tp_keeper_check_timer(struct tp_keeper *keeper, tp_session_id id,
			   const struct tp_flow_config *flow, uint64_t now_ms)
{
	struct tp_table *table = keeper->table;
	uint64_t timeout_ms = (uint64_t)tp_session_timeout_s(table, id, flow) * 1000;
	uint32_t idle_ms = tp_session_idle_ms(table, id, now_ms);

	rte_prefetch0(wings_of(table, table->sessions[id].next));
	rte_prefetch0(wings_of(table, table->sessions[id].next) + 1);
	if (idle_ms >= timeout_ms)
		return true;
	tp_wheel_remove(&keeper->wheel, table->sessions, id);
	tp_wheel_add(&keeper->wheel, table->sessions, id, now_ms + timeout_ms - idle_ms);
	return false;
}

static void give_back(struct tp_keeper *keeper, const tp_session_id *ids, unsigned count)
{
	rte_ring_mp_enqueue_bulk_elem(keeper->table->free, ids, sizeof(*ids), count, NULL);
}

bool tp_keeper_recycle(struct tp_keeper *keeper)
{
	if (keeper->stock_used < keeper->stock_count &&
	    rte_ring_count(keeper->table->free) < SCARCE) {
		give_back(keeper, keeper->stock + keeper->stock_used,
			  keeper->stock_count - keeper->stock_used);
		keeper->stock_used = keeper->stock_count;
	}
	if (keeper->in_grace != 0 &&
	    rte_rcu_qsbr_check(keeper->readers, keeper->grace_token, false)) {
		tp_session_id ids[RECYCLED_PER_STEP];
		unsigned count = 0;

		for (; keeper->in_grace != 0 && count < RECYCLED_PER_STEP; count++) {
			ids[count] = keeper->in_grace;
			keeper->in_grace = keeper->table->sessions[keeper->in_grace].next;
		}
		give_back(keeper, ids, count);
		keeper->ended_count -= count;
	}
	if (keeper->in_grace == 0 && keeper->ended != 0) {
		keeper->in_grace = keeper->ended;
		keeper->ended = 0;
		keeper->grace_token = rte_rcu_qsbr_start(keeper->readers);
	}
	return keeper->in_grace != 0;
}
