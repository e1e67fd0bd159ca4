/* Has the sessions of a service with a gateway read by that gateway. */
#include "base/heap.h"
#include "config/gateway.h"
#include "pipeline/gateway/control.h"
#include "pipeline/gateway/segment.h"

#include <stdlib.h>

enum {
	SESSIONS_PER_EXPECTATION = 4,
};

/* For the gateway of a flow that is of interest. */
static const struct tp_gateway_kind *kind_of(enum tp_gateway gateway)
{
	if (gateway == TP_GATEWAY_FTP)
		return &tp_ftp_gateway;
	return gateway == TP_GATEWAY_TFTP ? &tp_tftp_gateway : &tp_sip_gateway;
}

static bool prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
		    struct tp_error *error)
{
	struct tp_table *table = &pipeline->table;

	(void)snapshot;
	if (!tp_table_enable_splices(table))
		return tp_fail(error, "gateways: no memory to follow %u sessions", table->capacity);
	if (pipeline->inspection.gateways)
		return true;

	struct tp_gateway_state *state = tp_allocate(1, sizeof(*state));
	uint32_t capacity = RTE_MAX(table->capacity / SESSIONS_PER_EXPECTATION,
				    (uint32_t)TP_LEAST_EXPECTATIONS);

	state->sessions = tp_allocate(table->capacity + 1, sizeof(*state->sessions));
	state->expectations = tp_expectations_create(capacity, &table->secret,
						     &pipeline->inspection.expecting_until_ms);
	if (table->changes) {
		state->changes = tp_changes_create(capacity);
		tp_expectations_report_to(state->expectations, state->changes);
	}
	tp_publish(pipeline->inspection.gateways, state);
	return true;
}

static void clear(struct tp_pipeline *pipeline)
{
	struct tp_gateway_state *state = pipeline->inspection.gateways;

	if (!state)
		return;
	tp_expectations_destroy(state->expectations);
	tp_changes_destroy(state->changes);
	free(state->sessions);
	free(state);
}

static char *describe(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	enum tp_gateway gateway = tp_decision_gateway(snapshot, decision);

	return tp_format("%s reads the session, and lets in %s", tp_gateway_name(gateway),
			 kind_of(gateway)->purpose);
}

static unsigned interest(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	return tp_decision_gateway(snapshot, decision) != TP_GATEWAY_OFF
		       ? TP_INTEREST_WATCH | TP_INTEREST_STRICT
		       : TP_INTEREST_NONE;
}

static struct tp_gateway_session *beside(const struct tp_visit *visit)
{
	return &visit->core->role.pipeline->inspection.gateways->sessions[visit->id];
}

static void follow(struct tp_visit *visit, void *state, const struct tp_decision *decision)
{
	struct tp_control *control = state;

	if (tp_decision_gateway(visit->core->role.snapshot, decision) != control->parent.gateway)
		tp_visit_finish(visit, TP_INSPECTOR_GATEWAY);
	control->parent.ingress = decision->ingress->id;
	control->parent.scopes[TP_TO_SERVER] = decision->ingress->scope;
	control->parent.scopes[TP_TO_CLIENT] = decision->egress->scope;
	control->parent.application = visit->inspection->application;
	control->client_ports.first_port = decision->translation.choices.first_port;
	control->client_ports.port_count = decision->translation.choices.port_count;
	control->sides[TP_TO_SERVER].zone = decision->ingress->config->zone;
	control->sides[TP_TO_CLIENT].zone = decision->egress->config->zone;
}

static bool is_rewritten(const struct tp_control *control, enum tp_direction direction)
{
	struct tp_crossing ends = tp_control_crossing(control, direction);

	if (!tp_address_equal(ends.before.source, ends.after.source))
		return true;
	return control->kind->names_receiver &&
	       (!tp_address_equal(ends.before.destination, ends.after.destination) ||
		ends.before.source_port != ends.after.source_port ||
		ends.before.destination_port != ends.after.destination_port);
}

static void *begin(struct tp_visit *visit, const struct tp_decision *decision)
{
	const struct tp_role *role = &visit->core->role;
	struct tp_control *control =
		tp_budget_allocate_zeroed(tp_visit_budget(visit), sizeof(*control));
	struct tp_tuple leaving;

	if (!control)
		return NULL;
	control->parent = (struct tp_parent){
		.original = decision->original,
		.scopes = {decision->ingress->scope, decision->egress->scope},
		.protocol = decision->protocol,
		.opened_s = (uint32_t)(decision->circumstances.occasion.opened_s
					       ?: tp_unix_s(role->pipeline, role->now_ms)),
		.dscp = decision->circumstances.occasion.dscp,
		.gateway = tp_decision_gateway(role->snapshot, decision),
	};
	control->kind = kind_of(control->parent.gateway);
	/* The decision has only the first choice of source. */
	tp_wing_rewritten(&role->pipeline->table, tp_wing_of(visit->id, TP_TO_SERVER), &leaving);
	tp_tuple_to_endpoints(&leaving, &control->parent.translated);
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		control->sides[direction].is_rewritten = is_rewritten(control, direction);
	follow(visit, control, decision);
	return beside(visit)->control = control;
}

static void publish(const struct tp_visit *visit, struct tp_gateway_session now)
{
	struct tp_gateway_session *before = beside(visit);

	if (before->is_at_rest == now.is_at_rest &&
	    memcmp(before->shifts, now.shifts, sizeof(now.shifts)) == 0)
		return;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		tp_store(before->shifts[i], now.shifts[i]);
	tp_store(before->is_at_rest, now.is_at_rest);
	tp_changes_mark(visit->core->role.pipeline->table.changes, visit->id);
}

static void lose_both_tracks(struct tp_visit *visit, struct tp_control *control)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		control->kind->lose_track(visit, control, direction);
}

static void end(struct tp_visit *visit, void *state)
{
	struct tp_control *control = state;

	if (control->parent.protocol == IPPROTO_TCP)
		lose_both_tracks(visit, control);
	tp_gateway_hand_over(visit->core, visit->id);
	publish(visit, (struct tp_gateway_session){0});
	tp_control_withdraw_all(visit, control);
	tp_buffer_clear(&control->promises, tp_visit_budget(visit));
	tp_budget_free(tp_visit_budget(visit), control);
	beside(visit)->control = NULL;
}

static void join_in(struct tp_visit *visit, struct tp_control *control)
{
	if (!beside(visit)->is_at_rest)
		lose_both_tracks(visit, control);
	else if (control->kind->resume)
		control->kind->resume(control);
}

/* It finishes only here, so that a packet is moved either by its edits or by the splice. */
static void packet(struct tp_visit *visit, void *state)
{
	struct tp_control *control = state;

	if (control->has_seen_enough)
		tp_visit_finish(visit, TP_INSPECTOR_GATEWAY);
	if (!tp_visit_is_tcp(visit))
		return;

	uint8_t flags = tp_segment_read(visit->packet).flags;

	if (!control->has_packets && !(flags & TP_TCP_SYN))
		join_in(visit, control);
	control->has_packets = true;
	if (!(flags & TP_TCP_RST) && (flags & TP_TCP_SYN || visit->payload.size > 0))
		control->sides[visit->direction].has_begun = true;
}

static void read_stream(struct tp_visit *visit, void *state, enum tp_direction direction,
			struct tp_bytes bytes)
{
	struct tp_control *control = state;

	if (tp_visit_is_tcp(visit) && visit->packet && visit->inspection->verdict == TP_PASS)
		control->kind->read(visit, control, direction, bytes);
}

static void skip(struct tp_visit *visit, void *state, enum tp_direction direction, size_t count)
{
	struct tp_control *control = state;

	(void)count;
	control->kind->lose_track(visit, control, direction);
}

static void close_side(struct tp_visit *visit, void *state, enum tp_direction direction)
{
	struct tp_control *control = state;

	(void)visit;
	control->sides[direction].is_closed = true;
}

static void leave(struct tp_visit *visit, void *state)
{
	struct tp_control *control = state;

	if (tp_visit_is_tcp(visit))
		publish(visit, (struct tp_gateway_session){
				       .shifts = {control->sides[TP_TO_SERVER].edits.shift,
						  control->sides[TP_TO_CLIENT].edits.shift},
				       .is_at_rest = control->kind->is_at_rest(control)});
	if (visit->verdict != TP_PASS)
		return;
	if (tp_visit_is_tcp(visit))
		tp_control_edit_segment(visit, control);
	else
		control->kind->read_datagram(visit, control);
}

const struct tp_inspector tp_gateway_inspector = {
	.name = "gateway",
	.is_used = tp_config_uses_gateways,
	.prepare = prepare,
	.clear = clear,
	.describe = describe,
	.interest = interest,
	.begin = begin,
	.follow = follow,
	.end = end,
	.packet = packet,
	.read = read_stream,
	.skip = skip,
	.close = close_side,
	.leave = leave,
};
