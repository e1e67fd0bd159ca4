#include "pipeline/cluster/export.h"

#include "config/application/catalog.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/report.h"
#include "pipeline/screen/syn_proxy.h"

static uint32_t zone_tag(const struct tp_snapshot *snapshot, unsigned scope)
{
	const struct tp_config *config = snapshot->config;

	for (size_t i = 0; i < config->zone_count; i++)
		if (snapshot->zone_numbers.ids[i] == scope)
			return tp_name_tag(config->zones[i].name);
	return 0;
}

static void make_portable(const struct tp_snapshot *snapshot, uint64_t now_ms,
			  struct tp_portable_expectation *portable)
{
	const struct tp_expectation *flow = &portable->flow;

	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		portable->zones[i] = zone_tag(snapshot, flow->parent.scopes[i]);
	portable->ingress = snapshot->interfaces[flow->parent.ingress].tag;
	portable->left_ms = RTE_MAX(flow->deadline_ms, now_ms) - now_ms;
	tp_application_write(flow->parent.application, portable->application,
			     sizeof(portable->application));
}

static void export_tcp(const struct tp_table *table, tp_session_id id, struct tp_replica *replica)
{
	const struct tp_wing *wings = &table->wings[tp_wing_of(id, TP_TO_SERVER)];

	replica->parts |= TP_PART_TCP;
	replica->tcp = table->sessions[id].tcp;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		replica->sides[i] = (struct tp_replica_side){
			{tp_load(wings[i].own.end), tp_load(wings[i].own.edge)},
			tp_load(wings[i].window),
			tp_load(wings[i].window_logs) & 0xf,
			tp_load(wings[i].flags) & TP_WING_SCALE,
		};
	replica->splice = (struct tp_splice){0};
	if (tp_observe(wings->flags) & TP_WING_SPLICED) {
		replica->parts |= TP_PART_SPLICE;
		replica->splice = table->splices[id];
	}
}

/* What a gateway's edits have shifted so far travels as a splice. */
static TP_RARE void export_inspection(const struct tp_pipeline *pipeline, tp_session_id id,
				      struct tp_replica *replica)
{
	const struct tp_inspection *inspection = &pipeline->inspection.sessions[id];
	const struct tp_gateway_state *gateways = tp_observe(pipeline->inspection.gateways);

	replica->parts |= TP_PART_INSPECTION;
	replica->satisfied = tp_load(inspection->wanted) & ~tp_load(inspection->active);
	tp_application_write(tp_load(inspection->application), replica->application,
			     sizeof(replica->application));
	replica->is_at_rest = gateways && tp_load(gateways->sessions[id].is_at_rest);
	if (!gateways || !(replica->parts & TP_PART_TCP))
		return;
	replica->splice.client_offset += tp_load(gateways->sessions[id].shifts[TP_TO_SERVER]);
	replica->splice.offset += tp_load(gateways->sessions[id].shifts[TP_TO_CLIENT]);
	if (replica->splice.client_offset != 0 || replica->splice.offset != 0)
		replica->parts |= TP_PART_SPLICE;
}

bool tp_export_session(const struct tp_pipeline *pipeline, tp_session_id id, uint64_t now_ms,
		       struct tp_record *record)
{
	const struct tp_table *table = &pipeline->table;
	const struct tp_session *session = &table->sessions[id];
	const struct tp_snapshot *snapshot = tp_observe(pipeline->snapshot);
	uint64_t opened_ms = tp_observe(session->opened_ms);
	tp_wing_id wing = tp_wing_of(id, TP_TO_SERVER);
	struct tp_replica *replica = &record->replica;

	record->slot = id;
	if (opened_ms == 0 || tp_proxy_is_waiting(session) ||
	    snapshot->interfaces[session->ingress].mirror_hop ||
	    (session->is_inspected &&
	     tp_load(pipeline->inspection.sessions[id].verdict) != TP_PASS))
		return false;

	tp_hop hop = tp_load(pipeline->neighbors->hops[tp_load(table->wings[wing].hop)]);

	tp_wing_tuple(table, wing, &replica->arriving);
	tp_wing_rewritten(table, wing, &replica->leaving);
	replica->parts = replica->arriving.key.kind & TP_KEY_IPV6 ? TP_PART_IPV6 : 0;
	replica->flow_id = tp_session_flow_id(pipeline, id);
	replica->interfaces[TP_TO_SERVER] = snapshot->interfaces[session->ingress].tag;
	replica->interfaces[TP_TO_CLIENT] = snapshot->interfaces[tp_hop_interface(hop)].tag;
	replica->age_ms = tp_session_age_ms(opened_ms, now_ms);
	replica->idle_ms = tp_session_idle_ms(table, id, now_ms);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		replica->traffic[i] = tp_wing_traffic(table, wing + i);
	if (replica->arriving.key.protocol == IPPROTO_TCP)
		export_tcp(table, id, replica);
	if (unlikely(tp_hop_is_stub(hop)) && table->headers && table->headers[id].size != 0 &&
	    snapshot->interfaces[session->ingress].bridge) {
		replica->parts |= TP_PART_BRIDGED;
		replica->header = table->headers[id];
	}
	replica->dscp = session->dscp;
	if (replica->dscp != 0)
		replica->parts |= TP_PART_DSCP;
	if (unlikely(session->is_inspected))
		export_inspection(pipeline, id, replica);
	if (unlikely(session->is_expected)) {
		replica->parts |= TP_PART_EXPECTATION;
		tp_arrival_read(pipeline, id, &record->expectation.flow);
		make_portable(snapshot, now_ms, &record->expectation);
	}
	return true;
}

bool tp_export_expectation(const struct tp_pipeline *pipeline, tp_expectation_id id,
			   uint64_t now_ms, struct tp_record *record)
{
	record->slot = id;
	if (!tp_expectations_read_open(pipeline->inspection.gateways->expectations, id, now_ms,
				       &record->expectation.flow))
		return false;
	make_portable(tp_observe(pipeline->snapshot), now_ms, &record->expectation);
	return true;
}
