/* Blocks requests, handshakes and queries by the names in them. It fails closed: a client that says
 * more than can be read does not get past it that way. */
#include "flow/tcp.h"
#include "flow/tcp_window.h"
#include "pipeline/filter/refusal.h"
#include "pipeline/filter/story.h"
#include "pipeline/filter/watch.h"
#include "pipeline/inspection/interject.h"

static bool is_used(const struct tp_config *config)
{
	for (size_t i = 0; i < config->policy_count; i++)
		if (config->policies[i].filter)
			return true;
	return false;
}

static unsigned interest(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	(void)snapshot;
	return tp_decision_filter(decision) && tp_has_ports(decision->protocol)
		       ? TP_INTEREST_WATCH | TP_INTEREST_STRICT | TP_INTEREST_FAIL_CLOSED
		       : TP_INTEREST_NONE;
}

static void follow(struct tp_visit *visit, void *state, const struct tp_decision *decision)
{
	struct tp_filter_watch *watch = state;

	watch->filter = (struct tp_filter){tp_decision_filters(decision),
					   &visit->core->role.snapshot->lists};
	watch->server = decision->original.destination;
}

static void *begin(struct tp_visit *visit, const struct tp_decision *decision)
{
	void *watch =
		tp_budget_allocate_zeroed(tp_visit_budget(visit), sizeof(struct tp_filter_watch));

	if (watch)
		follow(visit, watch, decision);
	return watch;
}

static void end(struct tp_visit *visit, void *state)
{
	tp_budget_free(tp_visit_budget(visit), state);
}

/* A client's other messages have no name either, but only a hello has a fingerprint. */
static void read_hello(struct tp_visit *visit, const struct tp_filter_watch *watch,
		       struct tp_message *message, enum tp_field_name field)
{
	struct tp_bytes value;
	struct tp_url url;

	if (tp_message_field(message, field, 0, &value))
		tp_url_set_name(&url, value);
	else if (tp_message_field(message, TP_FIELD_JA3_STRING, 0, &value))
		tp_url_set_address(&url, watch->server);
	else
		return;

	struct tp_filter_verdict verdict = tp_filter_judge(&watch->filter, &url);

	if (verdict.is_blocked) {
		tp_filter_report(visit, &url, verdict);
		tp_filter_refuse(visit, TP_BYTES(""));
	}
}

/* Over UDP the session goes on, since a resolver may ask for other names from the same port. */
static void refuse_query(struct tp_visit *visit)
{
	struct tp_refusal room;

	if (tp_visit_is_tcp(visit)) {
		tp_filter_refuse(visit, TP_BYTES(""));
		return;
	}
	tp_visit_drop(visit, TP_DROP_FILTER);
	tp_interject_answer(visit, tp_refusal_of_query(&room, visit->payload));
}

static void read_query(struct tp_visit *visit, const struct tp_filter_watch *watch,
		       struct tp_message *message)
{
	struct tp_bytes name;
	struct tp_url url;

	for (unsigned i = 0; tp_message_field(message, TP_FIELD_DNS_QUERY, i, &name); i++) {
		tp_url_set_name(&url, name);

		struct tp_filter_verdict verdict = tp_filter_judge_query(&watch->filter, &url);

		if (verdict.is_blocked) {
			tp_filter_report(visit, &url, verdict);
			refuse_query(visit);
			return;
		}
	}
}

static void settled(struct tp_visit *visit, void *state, struct tp_message *message,
		    tp_field_set fresh)
{
	enum tp_protocol protocol = message->protocol;
	enum tp_field_name server_name =
		protocol == TP_PROTOCOL_QUIC ? TP_FIELD_QUIC_SERVER_NAME : TP_FIELD_TLS_SERVER_NAME;

	/* What is left at a session's end will reach nobody. */
	if (!visit->packet)
		return;
	if (message->direction == TP_TO_CLIENT) {
		if (protocol == TP_PROTOCOL_HTTP)
			tp_filter_read_response(visit, state, message, fresh);
	} else if (protocol == TP_PROTOCOL_HTTP) {
		tp_filter_read_request(visit, state, message, fresh);
	} else if (protocol == TP_PROTOCOL_DNS) {
		if (fresh & TP_FIELD_BIT(TP_FIELD_DNS_QUERY))
			read_query(visit, state, message);
	} else if (protocol == TP_PROTOCOL_TLS || protocol == TP_PROTOCOL_QUIC) {
		if (fresh & TP_FIELD_BIT(server_name))
			read_hello(visit, state, message, server_name);
	}
}

static void ended(struct tp_visit *visit, void *state, struct tp_message *message)
{
	(void)visit;
	if (message->protocol == TP_PROTOCOL_HTTP && message->direction == TP_TO_CLIENT)
		tp_filter_end_response(state, message);
}

/* A client could look as if it spoke nothing known with segments that never arrive, and then send
 * others in their place. Those are dropped only for as long as the session is inspected. */
static void follow_delivery(const struct tp_visit *visit, struct tp_filter_watch *watch)
{
	struct tp_segment segment = tp_segment_read(visit->packet);

	if (visit->direction == TP_TO_CLIENT) {
		if (segment.flags & TP_TCP_ACK &&
		    !tp_sequence_before(segment.acknowledged, watch->read_end))
			watch->awaits_acknowledgement = false;
	} else if (visit->payload.size > 0 && !watch->is_spent) {
		watch->read_end = tp_visit_next_sequence(visit, TP_TO_SERVER);
		watch->awaits_acknowledgement = true;
	}
}

/* A response that was too much to read may still arrive, but the client may say no more. */
static void leave(struct tp_visit *visit, void *state)
{
	const struct tp_conversation_status *status = tp_visit_conversation(visit);
	struct tp_filter_watch *watch = state;

	if (visit->inspection->verdict != TP_PASS)
		return;
	if (tp_visit_is_tcp(visit))
		follow_delivery(visit, watch);
	watch->is_spent = status->is_spent;
	if (!status->has_overflowed) {
		if (status->is_encrypted || (status->is_spent && !watch->awaits_acknowledgement))
			tp_visit_finish(visit, TP_INSPECTOR_FILTER);
	} else if (visit->direction == TP_TO_SERVER && visit->payload.size > 0) {
		tp_visit_overflow(visit, TP_INSPECTOR_BIT(FILTER));
		tp_interject(visit, TP_BYTES(""));
	}
}

const struct tp_inspector tp_filter_inspector = {
	.name = "filter",
	.is_used = is_used,
	.describe = tp_filter_describe,
	.interest = interest,
	.begin = begin,
	.follow = follow,
	.end = end,
	.settled = settled,
	.ended = ended,
	.leave = leave,
};
