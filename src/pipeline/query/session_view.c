#include "pipeline/query/session_view.h"

#include "flow/keeper.h"
#include "flow/tcp.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/inspection/inspector.h"
#include "pipeline/query/views.h"
#include "pipeline/report.h"

/* All that is shown of a session, copied first so that it hangs together. */
struct picture {
	struct tp_event facts;
	uint8_t holds, tcp_state;
};

static json_t *wing_view(const struct picture *picture, enum tp_direction direction)
{
	json_t *view = tp_traffic_view((struct tp_traffic){picture->facts.packets[direction],
							   picture->facts.bytes[direction]});

	json_object_set_new(view, "express",
			    json_boolean(!(picture->holds & TP_HOLDS_ON(direction))));
	return view;
}

static json_t *holds_view(unsigned holds)
{
	static const char *const names[TP_HOLD_REASONS] = {
		[TP_HELD_BY_POLICY] = "policy",
		[TP_HELD_BY_TCP] = "tcp-state",
		[TP_HELD_BY_PROXY] = "syn-proxy",
		[TP_HELD_BY_INSPECTION] = "inspection",
	};
	json_t *view = json_array();

	for (unsigned reason = 0; reason < TP_HOLD_REASONS; reason++)
		if (holds & TP_HOLD(reason, TP_BOTH_DIRECTIONS))
			json_array_append_new(view, json_string(names[reason]));
	return view;
}

/* Those that have yet to see enough. */
static json_t *inspectors_view(const struct tp_pipeline *pipeline, tp_session_id id)
{
	tp_inspector_set active = pipeline->table.sessions[id].is_inspected
					  ? tp_load(pipeline->inspection.sessions[id].active)
					  : 0;
	json_t *view = json_array();

	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		if (active >> i & 1)
			json_array_append_new(view, json_string(tp_inspectors[i]->name));
	return view;
}

/* Why all its packets are dropped, if inspection has condemned it. */
static json_t *verdict_view(const struct tp_pipeline *pipeline, tp_session_id id)
{
	enum tp_drop verdict = pipeline->table.sessions[id].is_inspected
				       ? tp_load(pipeline->inspection.sessions[id].verdict)
				       : TP_PASS;

	return verdict != TP_PASS ? json_string(tp_drop_name(verdict)) : json_null();
}

static const char *state_name(const struct picture *picture)
{
	if (picture->facts.protocol == IPPROTO_TCP)
		return tp_tcp_states[picture->tcp_state].name;
	return picture->facts.packets[TP_TO_CLIENT] > 0 ? "established" : "one-way";
}

static json_t *name_view(const struct tp_event *facts, const char *viewer, const char *local)
{
	return viewer || facts->tenant[0] == '\0' ? json_string(local)
						  : json_sprintf("%s/%s", facts->tenant, local);
}

json_t *tp_session_view(const struct tp_pipeline *pipeline, tp_session_id id, const char *viewer,
			uint64_t now_ms)
{
	const struct tp_table *table = &pipeline->table;
	const struct tp_snapshot *snapshot = pipeline->snapshot;
	const struct tp_session *session = &table->sessions[id];
	uint64_t opened_ms = tp_load(session->opened_ms);
	struct picture picture = {.holds = tp_load(session->holds),
				  .tcp_state = tp_load(session->tcp.state)};
	const struct tp_event *facts = &picture.facts;

	tp_describe_session(pipeline, snapshot, id, &picture.facts);
	if (tp_load(session->opened_ms) == 0 || (viewer && strcmp(viewer, facts->tenant) != 0))
		return NULL;

	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{"id", json_integer((json_int_t)facts->flow_id)},
		{"protocol", tp_protocol_view(facts->protocol)},
		{"state", json_string(state_name(&picture))},
		{"policy", name_view(facts, viewer, facts->policy)},
		{"user", *facts->user ? json_string(facts->user) : json_null()},
		{"from-zone", name_view(facts, viewer, facts->from_zone)},
		{"to-zone", name_view(facts, viewer, facts->to_zone)},
		{"from-interface", name_view(facts, viewer, facts->interface)},
		{"to-interface",
		 json_string(tp_name_for(viewer,
					 tp_session_egress(pipeline, snapshot, id)->config->name))},
		{"original", tp_endpoints_view(&facts->original)},
		{"translated", tp_endpoints_view(&facts->translated)},
		{"age", json_integer((json_int_t)tp_session_age_ms(opened_ms, now_ms) / 1000)},
		{"idle", json_integer(tp_session_idle_ms(table, id, now_ms) / 1000)},
		{"timeout", json_integer(tp_session_timeout_s(table, id, &snapshot->config->flow))},
		{"to-server", wing_view(&picture, TP_TO_SERVER)},
		{"to-client", wing_view(&picture, TP_TO_CLIENT)},
		{"why-not-express", holds_view(picture.holds)},
		{"application",
		 *facts->application ? json_string(facts->application) : json_null()},
		{"gateway", json_pack("s?", tp_arrival_gateway(pipeline, id))},
		{"inspectors", inspectors_view(pipeline, id)},
		{"dropped-as", verdict_view(pipeline, id)},
	};
	json_t *view = json_object();

	for (size_t i = 0; i < RTE_DIM(members); i++)
		json_object_set_new_nocheck(view, members[i].key, members[i].value);
	return view;
}
