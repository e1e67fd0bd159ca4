#include "pipeline/lifecycle.h"

#include "flow/tcp.h"
#include "pipeline/cluster/follower.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/inspection/inspection.h"
#include "pipeline/recheck.h"
#include "pipeline/report.h"
#include "pipeline/screen/opening.h"
#include "pipeline/screen/syn_proxy.h"
#include "pipeline/shaping/treatment.h"
#include "pipeline/tenants.h"

/* `first` is NULL for a session that is open already, and so has had its share. */
static tp_hop_id acquire_hop(struct tp_slow *core, struct tp_path path,
			     struct tp_address destination, const struct tp_packet *first)
{
	struct tp_neighbors *neighbors = core->role.pipeline->neighbors;

	path.gateway = tp_path_hop(core->role.snapshot->interfaces, path);
	if (path.gateway == TP_NO_HOP && first)
		return tp_neighbors_claim(neighbors, core->holder, path.interface, destination,
					  tp_ticket_of(first->mbuf)->claimant);
	if (path.gateway == TP_NO_HOP)
		return tp_neighbors_acquire(neighbors, core->holder, path.interface, destination);
	tp_neighbors_retain(neighbors, core->holder, path.gateway);
	return path.gateway;
}

static void release_hops(struct tp_slow *core, const struct tp_wing *wings)
{
	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++)
		if (wings[direction].hop != TP_NO_HOP)
			tp_neighbors_release(core->role.pipeline->neighbors, core->holder,
					     wings[direction].hop);
}

/* A wing's packets leave as the reverse of what the other wing's arrive as. */
static void set_rewritten(struct tp_table *table, tp_wing_id wing, const struct tp_tuple *other)
{
	struct tp_tuple tuple = {.key = other->key};

	if (tuple.key.kind & TP_KEY_IPV6)
		tuple.ipv6 = other->ipv6;
	tp_tuple_reverse(&tuple);
	table->wings[wing].rewritten = tuple.key.ends;
	if (tuple.key.kind & TP_KEY_IPV6)
		table->wings6[wing].rewritten = tuple.ipv6;
}

static void release_port(struct tp_pipeline *pipeline, tp_session_id id)
{
	struct tp_tuple reply;

	tp_wing_tuple(&pipeline->table, tp_wing_of(id, TP_TO_CLIENT), &reply);
	tp_nat_released(&pipeline->table, &pipeline->exhaustion, &reply);
}

/* The replies' wing goes first, because entering it is what chooses the source. */
static enum tp_drop enter_wings(struct tp_pipeline *pipeline, tp_session_id id,
				const struct tp_tuple *request, uint64_t hash,
				const struct tp_decision *decision)
{
	const struct tp_nat_choices *choices = &decision->translation.choices;
	struct tp_table *table = &pipeline->table;
	tp_wing_id to_server = tp_wing_of(id, TP_TO_SERVER),
		   to_client = tp_wing_of(id, TP_TO_CLIENT);
	struct tp_tuple reply;

	tp_decision_reply(decision, &reply);
	if (!tp_nat_reserve(table, &pipeline->exhaustion, choices, to_client, &reply))
		return tp_decision_if_taken(decision);
	set_rewritten(table, to_client, request);
	set_rewritten(table, to_server, &reply);
	if (tp_table_insert(table, to_server, request, hash))
		return TP_PASS;
	tp_table_remove(table, to_client);
	release_port(pipeline, id);
	return TP_DROP_SESSION_CLASH;
}

static void follow_decision(const struct tp_role *role, tp_session_id id,
			    const struct tp_decision *decision)
{
	struct tp_session *session = &role->pipeline->table.sessions[id];
	const struct tp_policy_config *policy = decision->policy;
	unsigned express = decision->ingress->mirror_hop ? TP_EXPRESS_OFF : policy->express;

	_Static_assert(TP_EXPRESS_TO_CLIENT == 1 << TP_TO_CLIENT, "a mode is a set of directions");
	session->epoch = role->snapshot->epoch;
	session->ingress = decision->ingress->id;
	session->policy = decision->policy_index;
	session->dscp = decision->circumstances.occasion.dscp;
	session->treated = unlikely(policy->treatments) ? tp_treatments_set(role, id, decision) : 0;
	session->source_pool = decision->translation.source_pool;
	session->destination_pool = decision->translation.destination_pool;
	session->timeout_s = decision->timeout_s;
	session->relax = (uint8_t)policy->relax;
	session->log = (uint8_t)policy->log;
	session->holds &= ~TP_HOLD(TP_HELD_BY_POLICY, TP_BOTH_DIRECTIONS);
	session->holds |= TP_HOLD(TP_HELD_BY_POLICY, ~express & TP_BOTH_DIRECTIONS);
}

static struct tp_policy_use *policy_use_of(const struct tp_slow *core,
					   const struct tp_session *session)
{
	return tp_slow_policy_use(core, tp_snapshot_of_epoch(core->role.snapshot, session->epoch),
				  session->policy);
}

/* Credits a session's traffic so far to a policy, and returns it. */
static struct tp_traffic settle_with(const struct tp_slow *core, tp_session_id id,
				     struct tp_policy_use *use)
{
	const struct tp_table *table = &core->role.pipeline->table;
	struct tp_traffic traffic = tp_session_traffic(table, id);

	use->traffic.packets += traffic.packets;
	use->traffic.bytes += traffic.bytes;
	use->last_ms = RTE_MAX(
		use->last_ms, core->role.now_ms - tp_session_idle_ms(table, id, core->role.now_ms));
	return traffic;
}

/* Once for each session, when it is known which policy has let it in. */
static void announce(struct tp_slow *core, tp_session_id id)
{
	struct tp_session *session = &core->role.pipeline->table.sessions[id];

	policy_use_of(core, session)->hits++;
	if (session->log & TP_LOG_OPEN)
		tp_report_session(&core->role, id, TP_EVENT_OPEN, 0);
}

static void announce_late(struct tp_slow *core, tp_session_id id)
{
	struct tp_session *session = &core->role.pipeline->table.sessions[id];

	if (session->is_provisional)
		announce(core, id);
	session->is_provisional = false;
}

/* The new policy will be credited with all of the session, so it owes what came before. */
static void hand_over(struct tp_slow *core, tp_session_id id, struct tp_policy_use *before)
{
	struct tp_policy_use *after = policy_use_of(core, &core->role.pipeline->table.sessions[id]);

	if (after == before)
		return;

	struct tp_traffic earlier = settle_with(core, id, before);

	after->traffic.packets -= earlier.packets;
	after->traffic.bytes -= earlier.bytes;
}

/* Puts a session in the table, but does not make it live. `first` is NULL for one that is adopted.
 */
static enum tp_drop install(struct tp_slow *core, const struct tp_tuple *request, uint64_t hash,
			    const struct tp_packet *first, const struct tp_decision *decision,
			    tp_session_id *id)
{
	struct tp_pipeline *pipeline = core->role.pipeline;

	*id = tp_keeper_take(&core->keeper);
	if (*id == 0)
		return TP_DROP_TABLE_FULL;

	struct tp_session *session = &pipeline->table.sessions[*id];
	struct tp_wing *wings = &pipeline->table.wings[tp_wing_of(*id, TP_TO_SERVER)];

	if (unlikely(pipeline->table.headers))
		pipeline->table.headers[*id].size = 0;
	if (first)
		wings[TP_TO_SERVER].owner = tp_ticket_of(first->mbuf)->origin | TP_OWNER_NEW;
	wings[TP_TO_SERVER].slow_core = wings[TP_TO_CLIENT].slow_core = (uint8_t)core->role.index;
	wings[TP_TO_SERVER].hop = acquire_hop(core, decision->paths[TP_TO_SERVER],
					      decision->translation.endpoints.destination, first);
	wings[TP_TO_CLIENT].hop =
		acquire_hop(core, decision->paths[TP_TO_CLIENT], decision->original.source, first);

	enum tp_drop verdict =
		wings[TP_TO_SERVER].hop != TP_NO_HOP && wings[TP_TO_CLIENT].hop != TP_NO_HOP
			? enter_wings(pipeline, *id, request, hash, decision)
			: TP_DROP_NEIGHBOR_TABLE_FULL;

	if (verdict != TP_PASS) {
		release_hops(core, wings);
		tp_keeper_abandon(&core->keeper, *id);
		return verdict;
	}
	if (decision->protocol == IPPROTO_TCP)
		session->holds = TP_HOLD(TP_HELD_BY_TCP, TP_BOTH_DIRECTIONS);
	follow_decision(&core->role, *id, decision);
	return TP_PASS;
}

static void launch(struct tp_slow *core, tp_session_id id, const struct tp_decision *decision)
{
	struct tp_pipeline *pipeline = core->role.pipeline;

	if (core->role.snapshot->inspectors) {
		if (decision->claim)
			tp_arrival_adopt(core, id, decision->claim);
		if (core->role.snapshot->inspectors != TP_INSPECTOR_BIT(GATEWAY) ||
		    decision->gateway != TP_GATEWAY_USUAL)
			tp_inspection_follow(core, id, decision);
	}
	tp_screen_set_quotas(pipeline, id, decision->ingress->screens);
	tp_keeper_start(&core->keeper, id, &core->role.snapshot->config->flow, core->role.now_ms);
	core->role.counters->sessions_opened++;
	if (unlikely(decision->unsettled.awaits_application))
		pipeline->table.sessions[id].is_provisional = true;
}

enum tp_drop tp_session_open(struct tp_slow *core, const struct tp_packet *first, uint64_t hash,
			     const struct tp_decision *decision, tp_session_id *id)
{
	if (unlikely(tp_is_standby(core->role.pipeline)))
		return TP_DROP_STANDBY;

	enum tp_drop verdict = likely(decision->ingress->tenant == 0)
				       ? TP_PASS
				       : tp_tenant_admit(&core->role, decision->ingress);

	if (verdict != TP_PASS)
		return verdict;
	verdict = install(core, &first->tuple, hash, first, decision, id);
	if (verdict != TP_PASS) {
		tp_tenant_count(core->role.pipeline, decision->ingress, -1);
		return verdict;
	}
	launch(core, *id, decision);
	if (likely(!decision->unsettled.awaits_application))
		announce(core, *id);
	return TP_PASS;
}

TP_RARE tp_session_id tp_session_adopt(struct tp_slow *core, const struct tp_adoptee *adoptee,
				       struct tp_decision *decision)
{
	uint64_t hash = tp_table_hash(&core->role.pipeline->table, &adoptee->request);
	tp_session_id id;

	decision->translation.endpoints = decision->precedent->translated;

	/* Only the port that it has will do, but a gateway may still choose among the others. */
	struct tp_decision exact = *decision;

	exact.translation.choices = (struct tp_nat_choices){0};
	if (install(core, &adoptee->request, hash, NULL, &exact, &id) != TP_PASS)
		return 0;
	tp_tenant_count(core->role.pipeline, decision->ingress, +1);
	if (adoptee->is_inspected)
		tp_inspection_resume(core, id, adoptee->satisfied, adoptee->application);
	launch(core, id, decision);
	return id;
}

TP_RARE void tp_session_end(struct tp_slow *core, tp_session_id id, enum tp_end_reason reason)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	const struct tp_session *session = &pipeline->table.sessions[id];

	if (unlikely(tp_proxy_is_waiting(session)) && reason != TP_END_REUSED &&
	    reason != TP_END_SHUTDOWN)
		tp_proxy_give_up(core, id);
	if (unlikely(session->is_inspected)) {
		announce_late(core, id);
		tp_inspection_close(core, id);
	}
	if (session->log & TP_LOG_CLOSE)
		tp_report_session(&core->role, id, TP_EVENT_CLOSE,
				  session->tcp.state == TP_TCP_CLOSED ? TP_END_CLOSED : reason);
	if (unlikely(session->is_inspected))
		tp_inspection_end(core, id);
	if (unlikely(session->is_expected))
		tp_arrival_end(core, id);
	if (unlikely(session->is_adopted))
		tp_follower_lose(core, id);
	tp_keeper_end(&core->keeper, id);
	tp_screen_set_quotas(pipeline, id, 0);
	tp_tenant_count(pipeline,
			&tp_snapshot_of_epoch(core->role.snapshot, session->epoch)
				 ->interfaces[session->ingress],
			-1);
	settle_with(core, id, policy_use_of(core, session));
	release_port(pipeline, id);
	release_hops(core, &pipeline->table.wings[tp_wing_of(id, TP_TO_SERVER)]);
	core->role.counters->sessions_ended++;
}

void tp_session_end_if_unused(struct tp_slow *core, tp_session_id id)
{
	if (tp_session_traffic(&core->role.pipeline->table, id).packets == 0)
		tp_session_end(core, id, TP_END_TIMEOUT);
}

/* The wing stays express, and takes the new next hop with its next packet. */
static bool reroute(struct tp_slow *core, struct tp_wing *wing, struct tp_path path,
		    struct tp_address destination)
{
	tp_hop_id before = wing->hop, after = acquire_hop(core, path, destination, NULL);

	if (after == TP_NO_HOP)
		return false;
	if (after != before)
		tp_store(wing->hop, after);
	tp_neighbors_release(core->role.pipeline->neighbors, core->holder, before);
	return true;
}

/* A wing's key has the zone that its packets come from. */
static bool rescope(struct tp_slow *core, tp_session_id id, const struct tp_decision *decision)
{
	struct tp_table *table = &core->role.pipeline->table;
	const uint16_t scopes[TP_DIRECTIONS] = {decision->ingress->scope, decision->egress->scope};

	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		if (table->wings[tp_wing_of(id, i)].key.scope == scopes[i])
			continue;
		tp_screen_set_quotas(core->role.pipeline, id, 0);
		tp_changes_mark(table->changes, id);
		if (i == TP_TO_CLIENT)
			release_port(core->role.pipeline, id);
		if (!tp_table_rescope(table, tp_wing_of(id, i), scopes[i]))
			return false;
	}
	return true;
}

static bool move(struct tp_slow *core, tp_session_id id, const struct tp_decision *decision)
{
	struct tp_wing *wings = &core->role.pipeline->table.wings[tp_wing_of(id, TP_TO_SERVER)];

	return reroute(core, &wings[TP_TO_SERVER], decision->paths[TP_TO_SERVER],
		       decision->translation.endpoints.destination) &&
	       reroute(core, &wings[TP_TO_CLIENT], decision->paths[TP_TO_CLIENT],
		       decision->original.source) &&
	       rescope(core, id, decision);
}

/* Drops the session's packets until it has a route again, or times out. */
static bool park(struct tp_slow *core, struct tp_wing *wings)
{
	struct tp_neighbors *neighbors = core->role.pipeline->neighbors;

	for (struct tp_wing *wing = wings; wing < wings + TP_DIRECTIONS; wing++) {
		tp_hop_id before = wing->hop;
		tp_hop_id stub = tp_neighbors_acquire_stub(
			neighbors, core->holder,
			tp_hop_interface(tp_load(neighbors->hops[before])));

		if (stub == TP_NO_HOP)
			return false;
		tp_store(wing->hop, stub);
		tp_neighbors_release(neighbors, core->holder, before);
	}
	return true;
}

TP_RARE bool tp_session_recheck(struct tp_slow *core, tp_session_id id, enum tp_end_reason reason)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	const struct tp_snapshot *snapshot = core->role.snapshot;
	struct tp_session *session = &pipeline->table.sessions[id];
	struct tp_wing *wings = &pipeline->table.wings[tp_wing_of(id, TP_TO_SERVER)];
	struct tp_recheck recheck;
	const struct tp_decision *decision = &recheck.decision;
	enum tp_fate fate = reason != TP_END_COMMIT
				    ? tp_recheck_route(pipeline, snapshot, id, &recheck)
			    : tp_recheck(pipeline, snapshot, id, &recheck) == NULL ? TP_GOES_ON
										   : TP_ENDS;

	if (fate == TP_WAITS_FOR_ROUTE && park(core, wings))
		return true;
	if (fate != TP_GOES_ON || !move(core, id, decision)) {
		tp_session_end(core, id, reason);
		core->sweep.ended++;
		return false;
	}

	struct tp_policy_use *before = policy_use_of(core, session);

	follow_decision(&core->role, id, decision);
	if (snapshot->inspectors || session->is_inspected)
		tp_inspection_follow(core, id, decision);
	tp_screen_set_quotas(pipeline, id, decision->ingress->screens);
	hand_over(core, id, before);
	if (!decision->unsettled.awaits_application)
		announce_late(core, id);
	tp_session_set_flags(session, wings);
	/* A timeout that has become shorter counts from the last packet. */
	tp_keeper_retime(&core->keeper, id, &snapshot->config->flow,
			 core->role.now_ms -
				 tp_session_idle_ms(&pipeline->table, id, core->role.now_ms));
	return true;
}

TP_RARE void tp_session_deny(struct tp_slow *core, tp_session_id id,
			     const struct tp_decision *decision)
{
	struct tp_session *session = &core->role.pipeline->table.sessions[id];
	struct tp_policy_use *before = policy_use_of(core, session);

	session->policy = decision->policy_index;
	hand_over(core, id, before);
	policy_use_of(core, session)->hits++;
	/* Only what was logged as open is logged as closed. */
	if (session->is_provisional)
		session->log = 0;
	session->is_provisional = false;
	if (decision->policy->log & TP_LOG_DENY)
		tp_report_session(&core->role, id,
				  decision->policy->action == TP_ACTION_REJECT ? TP_EVENT_REJECT
									       : TP_EVENT_DENY,
				  0);
}
