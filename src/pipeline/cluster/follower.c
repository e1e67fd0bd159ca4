#include "pipeline/cluster/follower.h"

#include "base/heap.h"
#include "flow/tcp.h"
#include "pipeline/cluster/adopt.h"
#include "pipeline/cluster/audit.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/lifecycle.h"
#include "runtime/objects.h"

#include <stdlib.h>

enum {
	WANTED_RING = 8192,
	RECORDS_PER_TURN = TP_BURST,
	SCANNED_PER_TURN = 512,
};

/* In place of a slot's session. */
static const tp_session_id refused_session = UINT32_MAX;

struct tp_follower *tp_follower_create(void)
{
	struct tp_follower *follower = tp_allocate(1, sizeof(*follower));
	const unsigned flags = RING_F_SP_ENQ | RING_F_SC_DEQ;

	follower->orders =
		rte_ring_create(tp_object_name().text, TP_ORDER_RING, SOCKET_ID_ANY, flags);
	follower->wanted = rte_ring_create_elem(tp_object_name().text, sizeof(uint32_t),
						WANTED_RING, SOCKET_ID_ANY, flags);
	if (follower->orders && follower->wanted)
		return follower;
	tp_follower_destroy(follower);
	return NULL;
}

static void forget_slots(struct tp_follower *follower)
{
	free(follower->sessions);
	free(follower->promises);
}

void tp_follower_destroy(struct tp_follower *follower)
{
	if (!follower)
		return;
	do
		free(follower->order);
	while (follower->orders &&
	       rte_ring_dequeue(follower->orders, (void **)&follower->order) == 0);
	for (unsigned i = 0; i < follower->detained_count; i++)
		rte_pktmbuf_free(follower->detained[i].mbuf);
	rte_ring_free(follower->orders);
	rte_ring_free(follower->wanted);
	forget_slots(follower);
	free(follower->is_suspect);
	free(follower);
}

static void want(struct tp_follower *follower, uint32_t slot)
{
	if (rte_ring_sp_enqueue_elem(follower->wanted, &slot, sizeof(slot)) != 0)
		tp_store(follower->wants_all, true);
}

TP_RARE void tp_follower_lose(struct tp_slow *core, tp_session_id id)
{
	uint32_t slot = core->role.pipeline->lineages[id].slot;

	if (slot != 0 && tp_is_standby(core->role.pipeline))
		want(core->follower, slot);
}

/* The master has told of its end, or will of what has taken its place. Nothing is logged or sent.
 */
static void end(struct tp_slow *core, tp_session_id id)
{
	core->role.pipeline->lineages[id].slot = 0;
	tp_session_end(core, id, TP_END_SHUTDOWN);
}

static tp_session_id session_in(const struct tp_slow *core, uint32_t slot)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;
	tp_session_id id = core->follower->sessions[slot];

	return id != 0 && id != refused_session && tp_slow_keeps(core, id) &&
			       pipeline->table.sessions[id].is_adopted &&
			       pipeline->lineages[id].slot == slot
		       ? id
		       : 0;
}

static void vacate(struct tp_slow *core, uint32_t slot, tp_session_id unless)
{
	tp_session_id id = session_in(core, slot);

	if (id != 0 && id != unless)
		end(core, id);
}

/* One that clashes with a session whose end is still on its way is refused, and asked for again. */
static void follow_session(struct tp_slow *core, const struct tp_record *record)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	struct tp_follower *follower = core->follower;
	tp_session_id id = tp_adopt_find(pipeline, &record->replica);
	bool is_own = id != 0 && tp_slow_keeps(core, id);
	bool is_same = is_own && tp_adopt_is_same(pipeline, id, &record->replica);

	if (record->kind == TP_RECORD_CHANGED)
		tp_audit_clear(follower, record->slot);
	else if (follower->is_suspect)
		tp_audit_compare(core, is_same ? id : 0, record);
	vacate(core, record->slot, id);
	if (!is_same || !tp_adopt_update(core, id, &record->replica)) {
		if (is_own)
			end(core, id);
		id = tp_adopt(core, record);
	}
	if (id == 0 && follower->sessions[record->slot] == refused_session)
		tp_store(follower->refused_again, follower->refused_again + 1);
	follower->sessions[record->slot] = id ?: refused_session;
	if (id != 0) {
		pipeline->lineages[id].slot = record->slot;
		pipeline->lineages[id].serial = follower->serial;
		return;
	}
	tp_store(follower->refused, follower->refused + 1);
	tp_audit_suspect(follower,
			 (struct tp_suspect){record->replica.arriving, record->slot, TP_MISSING});
	want(follower, record->slot);
}

static void follow_expectation(struct tp_slow *core, const struct tp_record *record)
{
	struct tp_promise *promise = &core->follower->promises[record->slot];

	if (promise->id != 0)
		tp_promise_withdraw(core->role.pipeline->inspection.gateways->expectations,
				    *promise);
	*promise = record->kind == TP_RECORD_EXPECTED
			   ? tp_adopt_expectation(core, &record->expectation)
			   : (struct tp_promise){0};
}

static void follow(struct tp_slow *core, const struct tp_record *record)
{
	if (record->slot == 0 || record->slot > core->follower->slots)
		return;
	if (tp_record_has_replica(record)) {
		follow_session(core, record);
	} else if (record->kind == TP_RECORD_ENDED) {
		tp_audit_clear(core->follower, record->slot);
		vacate(core, record->slot, 0);
		core->follower->sessions[record->slot] = 0;
	} else if (record->kind == TP_RECORD_EXPECTED || record->kind == TP_RECORD_UNEXPECTED) {
		follow_expectation(core, record);
	}
}

/* Neither wing of a connection that is opening has been express, so both may be written. */
static bool is_overtaken(const struct tp_slow *core, tp_session_id id,
			 const struct tp_replica *replica)
{
	const struct tp_session *session = &core->role.pipeline->table.sessions[id];

	return replica->parts & TP_PART_TCP && tp_slow_keeps(core, id) && session->is_adopted &&
	       session->tcp.state < TP_TCP_PICKED_UP && session->tcp.state < replica->tcp.state &&
	       tp_adopt_is_same(core->role.pipeline, id, replica);
}

static void merge(struct tp_slow *core, const struct tp_record *record)
{
	const struct tp_replica *replica = &record->replica;

	if (record->kind == TP_RECORD_EXPECTED)
		tp_adopt_expectation(core, &record->expectation);
	if (!tp_record_has_replica(record))
		return;

	tp_session_id id = tp_adopt_find(core->role.pipeline, replica);

	if (id == 0)
		id = tp_adopt(core, record);
	else if (!is_overtaken(core, id, replica) || !tp_adopt_update(core, id, replica))
		return;
	if (id != 0)
		core->role.pipeline->lineages[id].doubted_ms = core->role.now_ms;
}

/* Each of these returns whether its order is done. */

/* What was on its way when this member took over still counts, but no longer overrules. */
static bool take_records(struct tp_slow *core, struct tp_follower *follower)
{
	const struct tp_order *order = follower->order;
	struct tp_bytes left =
		tp_bytes_after((struct tp_bytes){order->records, order->size}, follower->progress);
	struct tp_record record;

	for (unsigned i = 0; i < RECORDS_PER_TURN; i++) {
		if (!tp_record_read(&left, &record))
			return true;
		if (!tp_is_standby(core->role.pipeline))
			merge(core, &record);
		else if (order->kind == TP_ORDER_FOLLOW)
			follow(core, &record);
	}
	follower->progress = order->size - left.size;
	return false;
}

/* The system backs only the pages that are used. */
static bool begin(struct tp_follower *follower, const struct tp_order *order)
{
	if (order->slots != 0) {
		forget_slots(follower);
		follower->slots = order->slots;
		follower->sessions = tp_allocate(order->slots + 1, sizeof(*follower->sessions));
		follower->promises = tp_allocate(order->slots + 1, sizeof(*follower->promises));
	}
	free(follower->is_suspect);
	follower->is_suspect =
		order->audits ? tp_allocate(follower->slots + 1, sizeof(bool)) : NULL;
	follower->audit.compared = follower->audit.different = follower->audit.count = 0;
	follower->serial = order->serial;
	return true;
}

static bool finish(struct tp_slow *core, struct tp_follower *follower)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;
	const struct tp_table *table = &pipeline->table;
	size_t last = RTE_MIN(follower->progress + SCANNED_PER_TURN, (size_t)table->capacity);

	if (!tp_is_standby(pipeline))
		return true;
	while (follower->progress < last) {
		tp_session_id id = (tp_session_id)++follower->progress;
		struct tp_suspect extra = {.difference = TP_EXTRA};

		if (!tp_slow_keeps(core, id) || (table->sessions[id].is_adopted &&
						 pipeline->lineages[id].serial == follower->serial))
			continue;
		tp_wing_tuple(table, tp_wing_of(id, TP_TO_SERVER), &extra.arriving);
		tp_audit_suspect(follower, extra);
		end(core, id);
	}
	if (last < table->capacity)
		return false;
	free(follower->is_suspect);
	follower->is_suspect = NULL;
	tp_publish(follower->finished, follower->serial);
	return true;
}

static bool carry_out(struct tp_slow *core, struct tp_follower *follower)
{
	switch (follower->order->kind) {
	case TP_ORDER_BEGIN:
		return begin(follower, follower->order);
	case TP_ORDER_FINISH:
		return finish(core, follower);
	case TP_ORDER_MARK:
		tp_publish(follower->marked, follower->order->mark);
		return true;
	default:
		return take_records(core, follower);
	}
}

bool tp_follower_turn(struct tp_slow *core)
{
	struct tp_follower *follower = core->follower;

	if (!follower->order &&
	    rte_ring_sc_dequeue(follower->orders, (void **)&follower->order) != 0)
		return false;
	if (carry_out(core, follower)) {
		free(follower->order);
		follower->order = NULL;
		follower->progress = 0;
	}
	return true;
}
