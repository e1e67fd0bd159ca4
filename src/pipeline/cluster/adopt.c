#include "pipeline/cluster/adopt.h"

#include "config/application/catalog.h"
#include "flow/tcp.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/host.h"
#include "pipeline/lifecycle.h"
#include "pipeline/screen/syn_proxy.h"

_Static_assert(TP_INSPECTOR_APPLICATION == 0 && TP_INSPECTOR_FILTER == 1 && TP_INSPECTOR_IPS == 2 &&
		       TP_INSPECTOR_GATEWAY == 3,
	       "records have these bits");

tp_session_id tp_adopt_find(const struct tp_pipeline *pipeline, const struct tp_replica *replica)
{
	const struct tp_interface *ingress = tp_snapshot_tagged(tp_observe(pipeline->snapshot),
								replica->interfaces[TP_TO_SERVER]);
	struct tp_tuple request = replica->arriving;

	if (!ingress)
		return 0;
	request.key.scope = ingress->scope;
	return tp_session_of(tp_table_find(&pipeline->table, &request,
					   tp_table_hash(&pipeline->table, &request)));
}

static bool has_same_ends(const struct tp_tuple *a, const struct tp_tuple *b)
{
	return memcmp(&a->key.ends, &b->key.ends, sizeof(a->key.ends)) == 0 &&
	       (!(a->key.kind & TP_KEY_IPV6) || tp_ipv6_pair_equal(&a->ipv6, &b->ipv6));
}

bool tp_adopt_is_same(const struct tp_pipeline *pipeline, tp_session_id id,
		      const struct tp_replica *replica)
{
	struct tp_tuple arriving, leaving;

	tp_wing_tuple(&pipeline->table, tp_wing_of(id, TP_TO_SERVER), &arriving);
	tp_wing_rewritten(&pipeline->table, tp_wing_of(id, TP_TO_SERVER), &leaving);
	return has_same_ends(&arriving, &replica->arriving) &&
	       has_same_ends(&leaving, &replica->leaving);
}

static bool find_scope(const struct tp_snapshot *snapshot, uint32_t tag, uint16_t *scope)
{
	for (size_t i = 0; i < snapshot->config->zone_count; i++) {
		*scope = (uint16_t)snapshot->zone_numbers.ids[i];
		if (tp_name_tag(snapshot->config->zones[i].name) == tag)
			return true;
	}
	return false;
}

static bool localise(const struct tp_role *role, const struct tp_portable_expectation *portable,
		     struct tp_expectation *flow)
{
	const struct tp_interface *ingress = tp_snapshot_tagged(role->snapshot, portable->ingress);

	*flow = portable->flow;
	flow->deadline_ms =
		role->now_ms + RTE_MIN(portable->left_ms, TP_MAX_TIMEOUT_S * UINT64_C(1000));
	flow->parent.application = tp_application_parse(portable->application);
	flow->parent.ingress = ingress ? ingress->id : 0;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		if (!find_scope(role->snapshot, portable->zones[i], &flow->parent.scopes[i]))
			return false;
	return role->snapshot->inspectors & TP_INSPECTOR_BIT(GATEWAY);
}

struct tp_promise tp_adopt_expectation(struct tp_slow *core,
				       const struct tp_portable_expectation *portable)
{
	struct tp_promise promise = {0};
	struct tp_expectation flow;

	if (localise(&core->role, portable, &flow))
		tp_expect(core->role.pipeline->inspection.gateways->expectations, &flow, 1,
			  &(struct tp_public_ports){0}, core->role.now_ms, &promise);
	return promise;
}

static void take_tcp(struct tp_table *table, tp_session_id id, const struct tp_replica *replica,
		     uint32_t seen_ms)
{
	struct tp_session *session = &table->sessions[id];
	struct tp_wing *wings = &table->wings[tp_wing_of(id, TP_TO_SERVER)];
	bool is_spliced = replica->parts & TP_PART_SPLICE;

	session->tcp = replica->tcp;
	if (session->tcp.state == TP_TCP_CLOSED)
		session->tcp.closed_ms = seen_ms;
	if (is_spliced)
		table->splices[id] = replica->splice;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		const struct tp_replica_side *own = &replica->sides[i], *peer = &replica->sides[!i];

		wings[i].own = own->bounds;
		wings[i].peer = peer->bounds;
		wings[i].window = own->window;
		wings[i].window_logs = own->window_log | peer->window_log << 4;
		tp_publish(wings[i].flags, own->scale | (is_spliced ? TP_WING_SPLICED : 0));
	}
	tp_tcp_set_holds(session);
}

static void take_header(struct tp_slow *core, tp_session_id id, const struct tp_replica *replica)
{
	struct tp_frame_header header = replica->header;
	const struct tp_mac senders[TP_DIRECTIONS] = {header.source, header.destination};

	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		const struct tp_interface *member =
			tp_snapshot_tagged(core->role.snapshot, replica->interfaces[i]);

		if (!member || !member->bridge)
			continue;
		core->role.pipeline->table.headers[id] = header;
		if (!tp_mac_is_group(senders[i]))
			tp_stations_learn(member->bridge->stations,
					  tp_station_key(senders[i], tp_header_vlan(header)),
					  member->id, core->role.now_ms);
	}
}

/* All that packets have made of a session that is live. */
static void take_state(struct tp_slow *core, tp_session_id id, const struct tp_replica *replica)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	struct tp_table *table = &pipeline->table;
	struct tp_session *session = &table->sessions[id];
	struct tp_wing *wings = &table->wings[tp_wing_of(id, TP_TO_SERVER)];
	uint64_t now_ms = core->role.now_ms;
	uint64_t idle_ms = RTE_MIN(replica->idle_ms, TP_MAX_TIMEOUT_S * UINT64_C(1000));

	pipeline->lineages[id] = (struct tp_lineage){.flow_id = replica->flow_id};
	session->is_adopted = true;
	/* It may have opened before this clock began, and so wrap around. */
	tp_publish(session->opened_ms, (now_ms - replica->age_ms) ?: 1);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		tp_wing_set_traffic(table, tp_wing_of(id, i), replica->traffic[i]);
		tp_store(wings[i].seen_ms, (uint32_t)(now_ms - idle_ms));
		/* A takeover must not wait for neighbours. */
		if (!(tp_load(pipeline->neighbors->hops[wings[i].hop]) & TP_HOP_RESOLVED))
			tp_host_want(core, wings[i].hop);
	}
	if (replica->parts & TP_PART_BRIDGED)
		take_header(core, id, replica);
	if (replica->parts & TP_PART_TCP)
		take_tcp(table, id, replica, (uint32_t)(now_ms - idle_ms));
	tp_session_set_flags(session, wings);
	tp_keeper_retime(&core->keeper, id, &core->role.snapshot->config->flow,
			 now_ms - RTE_MIN(idle_ms, now_ms));
	tp_changes_mark(table->changes, id);
}

bool tp_adopt_update(struct tp_slow *core, tp_session_id id, const struct tp_replica *replica)
{
	const struct tp_session *session = &core->role.pipeline->table.sessions[id];

	if (session->is_inspected || session->is_expected || tp_proxy_is_waiting(session) ||
	    replica->parts & (TP_PART_INSPECTION | TP_PART_EXPECTATION))
		return false;
	take_state(core, id, replica);
	return true;
}

/* As in tp_recheck, an expected session may also be permitted in its own right. */
static bool decide(struct tp_slow *core, const struct tp_record *record,
		   const struct tp_tuple *request, const struct tp_interface *ingress,
		   struct tp_recheck *recheck, struct tp_claim *claim)
{
	const struct tp_role *role = &core->role;
	struct tp_expectation flow;

	if (record->replica.parts & TP_PART_EXPECTATION &&
	    localise(role, &record->expectation, &flow) &&
	    tp_arrival_decide(role->snapshot, flow, request, ingress, recheck))
		return tp_expectations_hold(role->pipeline->inspection.gateways->expectations,
					    &flow, role->now_ms, claim);
	return tp_recheck_flow(role->snapshot, request, ingress->id, recheck) == NULL;
}

/* After a restart, routing daemons take a while. Until then the session waits, as one does that has
 * lost its route. */
static tp_session_id adopt_ahead_of_routes(struct tp_slow *core, const struct tp_adoptee *adoptee,
					   const struct tp_interface *ingress,
					   struct tp_recheck *recheck)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;
	const struct tp_interface *ways[TP_DIRECTIONS] = {
		&snapshot->interfaces[recheck->precedent.path.interface], ingress};
	struct tp_neighbors *neighbors = core->role.pipeline->neighbors;
	struct tp_decision *decision = &recheck->decision;
	struct tp_path *paths = decision->paths;
	tp_session_id id = 0;

	if ((decision->verdict != TP_DROP_NO_ROUTE &&
	     decision->verdict != TP_DROP_NO_RETURN_ROUTE) ||
	    !(ways[0]->config->tap.name || ways[1]->config->tap.name) || ways[0]->bridge ||
	    ways[0]->tenant != ways[1]->tenant)
		return 0;
	tp_decide_without_routes(snapshot, ingress, &adoptee->request, &recheck->precedent,
				 decision);
	if (decision->verdict != TP_PASS || !tp_nat_allows_precedent(&decision->translation))
		return 0;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		paths[i] = (struct tp_path){
			.interface = ways[i]->id,
			.gateway = tp_neighbors_acquire_stub(neighbors, core->holder, ways[i]->id)};
	if (paths[0].gateway != TP_NO_HOP && paths[1].gateway != TP_NO_HOP)
		id = tp_session_adopt(core, adoptee, decision);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		if (paths[i].gateway != TP_NO_HOP)
			tp_neighbors_release(neighbors, core->holder, paths[i].gateway);
	return id;
}

tp_session_id tp_adopt(struct tp_slow *core, const struct tp_record *record)
{
	const struct tp_replica *replica = &record->replica;
	const struct tp_snapshot *snapshot = core->role.snapshot;
	const struct tp_interface *ingress =
		tp_snapshot_tagged(snapshot, replica->interfaces[TP_TO_SERVER]);
	const struct tp_interface *egress =
		tp_snapshot_tagged(snapshot, replica->interfaces[TP_TO_CLIENT]);
	struct tp_adoptee adoptee = {.request = replica->arriving};
	struct tp_recheck recheck;
	struct tp_claim claim = {0};
	struct tp_gateway_state *gateways = tp_observe(core->role.pipeline->inspection.gateways);

	if (!ingress || !egress ||
	    (replica->parts & TP_PART_IPV6 && !tp_observe(core->role.pipeline->table.wings6)))
		return 0;
	adoptee.request.key.scope = ingress->scope;
	if (replica->parts & TP_PART_INSPECTION) {
		adoptee.is_inspected = true;
		adoptee.satisfied = replica->satisfied;
		adoptee.application = tp_application_parse(replica->application);
	}
	recheck.precedent = (struct tp_precedent){.path.interface = egress->id,
						  .egress_scope = egress->scope,
						  .application = adoptee.application};
	tp_tuple_to_endpoints(&replica->leaving, &recheck.precedent.translated);
	recheck.precedent.occasion = (struct tp_occasion){
		.opened_s = tp_unix_s(core->role.pipeline, core->role.now_ms - replica->age_ms),
		.dscp = replica->parts & TP_PART_DSCP ? replica->dscp : 0,
	};
	recheck.decision.verdict = TP_PASS;

	bool is_permitted = decide(core, record, &adoptee.request, ingress, &recheck, &claim);

	recheck.decision.claim = claim.id != 0 ? &claim : NULL;

	tp_session_id id = is_permitted ? tp_session_adopt(core, &adoptee, &recheck.decision)
					: adopt_ahead_of_routes(core, &adoptee, ingress, &recheck);

	if (claim.id != 0)
		tp_expectations_release(gateways->expectations, claim, false);
	if (id == 0)
		return 0;
	if (adoptee.is_inspected && gateways && gateways->sessions[id].control)
		tp_store(gateways->sessions[id].is_at_rest, replica->is_at_rest != 0);
	take_state(core, id, replica);
	return id;
}
