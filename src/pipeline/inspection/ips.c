/* Intrusion detection and prevention: gives a session's packets to a watch, and acts on what it
 * rules. */
#include "base/heap.h"
#include "flow/tcp.h"
#include "inspect/engine/watch.h"
#include "pipeline/inspection/inspector.h"
#include "pipeline/inspection/interject.h"
#include "pipeline/inspection/realm.h"
#include "pipeline/report.h"

#include <rte_string_fns.h>

struct guard {
	struct tp_watch *watch;
	tp_field_set pieces;
	bool blocks, has_missed_some;
	uint32_t depth;
	uint64_t seen[TP_DIRECTIONS]; /* Bytes of payload. */
	/* These two last for one visit. */
	struct tp_packet_facts packet;
	struct tp_moment moment;
};

static bool is_used(const struct tp_config *config)
{
	return config->ips.files.count > 0;
}

/* A missing file must not keep the firewall from starting, so the caller judges the failure. */
static bool prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
		    struct tp_error *error)
{
	struct tp_inspection_state *state = &pipeline->inspection;
	struct tp_ruleset_needs needs = {
		.config = &snapshot->config->ips,
		.folder = state->folder,
		.cache_folder = state->cache_folder,
		.core_count = pipeline->slow_count,
		.running = snapshot->previous ? snapshot->previous->rules : NULL,
	};

	if (!state->rule_memory)
		state->rule_memory = tp_rule_memory_create(pipeline->table.secret.mixer);
	(void)error;
	snapshot->rules = tp_ruleset_load(&needs, &snapshot->rules_failure);
	return true;
}

static void clear(struct tp_pipeline *pipeline)
{
	if (pipeline->inspection.rule_memory)
		tp_rule_memory_destroy(pipeline->inspection.rule_memory);
}

/* On a mirror, rules only alert. */
static bool blocks(const struct tp_decision *decision)
{
	return tp_decision_ips(decision)->mode == TP_IPS_BLOCK && !decision->ingress->mirror_hop;
}

static char *describe(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	const struct tp_policy_ips *ips = tp_decision_ips(decision);
	char depth[32] = "without limit";

	if (!snapshot->rules)
		return tp_format("has no rules, so it fails %s",
				 ips->fails_closed ? "closed" : "open");
	if (ips->depth != TP_UNLIMITED_DEPTH)
		snprintf(depth, sizeof(depth), "for %u bytes", ips->depth);
	return tp_format("%s with %zu rules %s, or until it is encrypted; fails %s",
			 blocks(decision) ? "blocks" : "alerts", snapshot->rules->book->rule_count,
			 depth, ips->fails_closed ? "closed" : "open");
}

static unsigned interest(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	const struct tp_policy_ips *ips = tp_decision_ips(decision);

	(void)snapshot;
	if (!ips)
		return TP_INTEREST_NONE;
	return TP_INTEREST_WATCH | (blocks(decision) ? TP_INTEREST_STRICT : 0) |
	       (ips->fails_closed && !decision->ingress->mirror_hop ? TP_INTEREST_FAIL_CLOSED : 0);
}

static void raise_alert(void *context, const struct tp_rule *rule, enum tp_direction direction)
{
	const struct tp_visit *visit = context;
	struct tp_event event;

	tp_visit_describe(visit, TP_EVENT_ALERT, &event);
	event.direction = direction;
	event.alert.gid = rule->gid;
	event.alert.sid = rule->sid;
	event.alert.revision = rule->revision;
	event.alert.severity = rule->priority;
	event.alert.is_blocked = visit->packet &&
				 visit->inspection->strict & TP_INSPECTOR_BIT(IPS) &&
				 tp_rule_drops(rule);
	rte_strscpy(event.alert.signature, rule->message, sizeof(event.alert.signature));
	rte_strscpy(event.alert.category, rule->category, sizeof(event.alert.category));
	tp_visit_count(visit, TP_TALLY_ALERTS);
	visit->inspection->has_alerted = true;
	tp_report_event(&visit->core->role, &event);
}

static bool is_established(const struct tp_visit *visit)
{
	if (tp_visit_is_tcp(visit))
		return tp_visit_session(visit)->tcp.state > TP_TCP_SYN_RECEIVED;
	return visit->direction == TP_TO_CLIENT || tp_visit_wing(visit, TP_TO_CLIENT)->packets > 0;
}

static void start_moment(struct tp_visit *visit, struct guard *guard)
{
	const struct tp_role *role = &visit->core->role;
	const struct tp_packet *packet = visit->packet;

	if (packet)
		guard->packet = (struct tp_packet_facts){
			packet->network, tp_packet_transport(packet), visit->payload.size,
			packet->traits & TP_TRAIT_REASSEMBLED};
	guard->moment = (struct tp_moment){
		.budget = tp_visit_budget(visit),
		.memory = role->pipeline->inspection.rule_memory,
		.now_ms = role->now_ms,
		.unix_ms = role->now_ms + (uint64_t)tp_load(role->pipeline->unix_offset_ms),
		.packet = packet ? &guard->packet : NULL,
		.direction = visit->direction,
		.payload = visit->payload,
		.status = tp_visit_conversation(visit),
		.is_established = is_established(visit),
		.alert = raise_alert,
		.context = visit,
	};
}

static struct tp_watch_terms take_terms(const struct tp_visit *visit, struct guard *guard,
					const struct tp_decision *decision)
{
	const struct tp_policy_ips *ips = tp_decision_ips(decision);
	const struct tp_ruleset *rules = visit->core->role.snapshot->rules;

	guard->blocks = blocks(decision);
	guard->depth = ips->depth;
	guard->pieces = rules->fields & TP_PIECEWISE_FIELDS;
	return (struct tp_watch_terms){rules, visit->core->role.index, guard->blocks,
				       tp_realm_of(decision->ingress)};
}

/* Rules see what policies do: the real addresses of both hosts. */
static void *begin(struct tp_visit *visit, const struct tp_decision *decision)
{
	struct tp_budget *budget = tp_visit_budget(visit);
	struct guard *guard = visit->core->role.snapshot->rules
				      ? tp_budget_allocate_zeroed(budget, sizeof(*guard))
				      : NULL;
	struct tp_endpoints ends = decision->translation.endpoints;

	if (!guard)
		return NULL;
	ends.source = decision->original.source;
	ends.source_port = decision->original.source_port;
	guard->watch = tp_watch_create(budget, take_terms(visit, guard, decision), &ends,
				       decision->protocol);
	if (guard->watch)
		return guard;
	tp_budget_free(budget, guard);
	return NULL;
}

static void follow(struct tp_visit *visit, void *state, const struct tp_decision *decision)
{
	struct guard *guard = state;
	bool has_rules = visit->core->role.snapshot->rules != NULL;

	start_moment(visit, guard);
	if (has_rules)
		tp_watch_change_terms(guard->watch, &guard->moment,
				      take_terms(visit, guard, decision));
	if (!has_rules || guard->moment.has_overflowed)
		tp_visit_overflow(visit, TP_INSPECTOR_BIT(IPS));
}

static void end(struct tp_visit *visit, void *state)
{
	struct guard *guard = state;

	tp_watch_destroy(guard->watch, tp_visit_budget(visit));
	tp_budget_free(tp_visit_budget(visit), guard);
}

static void on_packet(struct tp_visit *visit, void *state)
{
	struct guard *guard = state;

	start_moment(visit, guard);
	if (visit->packet)
		tp_watch_packet(guard->watch, &guard->moment);
}

static void on_error(struct tp_visit *visit, void *state)
{
	struct guard *guard = state;
	struct tp_moment *moment = &guard->moment;

	start_moment(visit, guard);
	tp_watch_error(guard->watch, moment, tp_packet_source(visit->packet));
	if (guard->blocks && moment->ruling != TP_RULING_NONE &&
	    moment->ruling != TP_RULING_PASS_SESSION)
		tp_visit_drop(visit, TP_DROP_IPS);
	if (moment->has_overflowed && visit->inspection->failing_closed & TP_INSPECTOR_BIT(IPS))
		tp_visit_drop(visit, TP_DROP_INSPECTION_OVERFLOW);
}

static void on_read(struct tp_visit *visit, void *state, enum tp_direction direction,
		    struct tp_bytes bytes)
{
	struct guard *guard = state;

	guard->seen[direction] += bytes.size;
	if (tp_visit_is_tcp(visit))
		tp_watch_read(guard->watch, &guard->moment, direction, bytes);
}

static void on_skip(struct tp_visit *visit, void *state, enum tp_direction direction, size_t count)
{
	struct guard *guard = state;

	(void)visit;
	tp_watch_skip(guard->watch, &guard->moment, direction, count);
}

static void on_glance(struct tp_visit *visit, void *state, struct tp_bytes bytes, bool is_rival)
{
	struct guard *guard = state;

	(void)visit;
	if (is_rival || guard->blocks)
		tp_watch_glance(guard->watch, &guard->moment, bytes, is_rival);
}

static tp_field_set wanted_pieces(const void *state)
{
	return ((const struct guard *)state)->pieces;
}

static void on_settled(struct tp_visit *visit, void *state, struct tp_message *message,
		       tp_field_set fresh)
{
	struct guard *guard = state;

	(void)visit;
	tp_watch_settled(guard->watch, &guard->moment, message, fresh);
}

static void on_piece(struct tp_visit *visit, void *state, struct tp_message *message,
		     struct tp_piece piece)
{
	struct guard *guard = state;

	(void)visit;
	tp_watch_piece(guard->watch, &guard->moment, message, piece);
}

static void on_ended(struct tp_visit *visit, void *state, struct tp_message *message)
{
	struct guard *guard = state;

	(void)visit;
	tp_watch_ended(guard->watch, &guard->moment, message);
}

static void on_close(struct tp_visit *visit, void *state, enum tp_direction direction)
{
	struct guard *guard = state;

	(void)visit;
	tp_watch_close(guard->watch, &guard->moment, direction);
}

static bool has_seen_enough(const struct guard *guard)
{
	return guard->moment.status->is_encrypted ||
	       (guard->depth != TP_UNLIMITED_DEPTH &&
		RTE_MAX(guard->seen[TP_TO_SERVER], guard->seen[TP_TO_CLIENT]) >= guard->depth);
}

static void enforce(struct tp_visit *visit, const struct tp_moment *moment)
{
	if (moment->rejects)
		tp_interject(visit, (struct tp_bytes){0});
	if (moment->rejects || moment->ruling == TP_RULING_DROP_SESSION)
		tp_visit_condemn(visit, TP_DROP_IPS);
	else if (moment->ruling == TP_RULING_DROP_PACKET)
		tp_visit_drop(visit, TP_DROP_IPS);
}

/* Readers recover, and the stream is whole. To fail open on them would let any sender of an odd
 * message switch every rule off, so then that is only counted. */
static bool must_stop_reading(const struct tp_visit *visit, struct guard *guard)
{
	if (!guard->moment.status->has_overflowed || guard->has_missed_some)
		return false;
	if (visit->inspection->failing_closed & TP_INSPECTOR_BIT(IPS))
		return true;
	guard->has_missed_some = true;
	tp_visit_count(visit, TP_TALLY_OVERFLOWS);
	return false;
}

static void leave(struct tp_visit *visit, void *state)
{
	struct guard *guard = state;
	struct tp_moment *moment = &guard->moment;
	bool is_done = has_seen_enough(guard);

	for (enum tp_direction direction = 0; is_done && direction < TP_DIRECTIONS; direction++)
		tp_watch_close(guard->watch, moment, direction);
	tp_watch_conclude(guard->watch, moment);
	if (!visit->packet)
		return;
	if (guard->blocks)
		enforce(visit, moment);
	if (moment->has_overflowed || must_stop_reading(visit, guard))
		tp_visit_overflow(visit, TP_INSPECTOR_BIT(IPS));
	else if (is_done || moment->ruling >= TP_RULING_PASS_SESSION)
		tp_visit_finish(visit, TP_INSPECTOR_IPS);
}

const struct tp_inspector tp_ips_inspector = {
	.name = "ips",
	.is_used = is_used,
	.prepare = prepare,
	.clear = clear,
	.describe = describe,
	.interest = interest,
	.begin = begin,
	.follow = follow,
	.end = end,
	.packet = on_packet,
	.ending = on_packet,
	.read = on_read,
	.skip = on_skip,
	.glance = on_glance,
	.wanted_pieces = wanted_pieces,
	.settled = on_settled,
	.piece = on_piece,
	.ended = on_ended,
	.close = on_close,
	.leave = leave,
	.error = on_error,
	.last_look = leave,
};
