/* From a session's announcements to expectations. */
#include "pipeline/gateway/control.h"

struct kept_promise {
	struct tp_promise promise;
	uint64_t subject;
};

static struct tp_endpoints reversed(const struct tp_endpoints *ends)
{
	return (struct tp_endpoints){ends->destination, ends->source, ends->destination_port,
				     ends->source_port};
}

struct tp_crossing tp_control_crossing(const struct tp_control *control,
				       enum tp_direction direction)
{
	const struct tp_parent *parent = &control->parent;

	if (direction == TP_TO_SERVER)
		return (struct tp_crossing){parent->original, parent->translated};
	return (struct tp_crossing){reversed(&parent->translated), reversed(&parent->original)};
}

static struct tp_expectations *table_of(const struct tp_visit *visit)
{
	return visit->core->role.pipeline->inspection.gateways->expectations;
}

static struct kept_promise *promises_of(const struct tp_control *control)
{
	return (struct kept_promise *)control->promises.data;
}

static size_t promise_count(const struct tp_control *control)
{
	return control->promises.size / sizeof(struct kept_promise);
}

static void withdraw_at(const struct tp_visit *visit, struct tp_control *control, size_t index)
{
	struct kept_promise *kept = promises_of(control);

	tp_promise_withdraw(table_of(visit), kept[index].promise);
	kept[index] = kept[promise_count(control) - 1];
	control->promises.size -= sizeof(*kept);
}

void tp_control_withdraw(struct tp_visit *visit, struct tp_control *control, uint64_t subject)
{
	for (size_t i = promise_count(control); i-- > 0;)
		if (promises_of(control)[i].subject == subject)
			withdraw_at(visit, control, i);
}

void tp_control_withdraw_all(struct tp_visit *visit, struct tp_control *control)
{
	while (promise_count(control) > 0)
		withdraw_at(visit, control, 0);
}

/* Promises that have gone stale are only looked for when the room is needed. */
static bool make_room(struct tp_visit *visit, struct tp_control *control, unsigned count)
{
	size_t most = control->kind->most_promises - count;

	for (size_t i = promise_count(control) > most ? promise_count(control) : 0; i-- > 0;)
		if (!tp_promise_stands(table_of(visit), promises_of(control)[i].promise,
				       visit->core->role.now_ms))
			withdraw_at(visit, control, i);
	return promise_count(control) <= most &&
	       tp_buffer_reserve(&control->promises, tp_visit_budget(visit),
				 count * sizeof(struct kept_promise));
}

struct vantage {
	const struct tp_snapshot *snapshot;
	unsigned zone;
};

/* A port that the rules forward to someone else would be lost to them for the while. */
static bool is_spare(const void *context, const struct tp_expectation *candidate)
{
	const struct vantage *from = context;
	struct tp_translation usual = {.endpoints = candidate->original};
	const struct tp_endpoints *ends = &usual.endpoints;
	struct tp_query query = {ends, candidate->protocol, .from_zone = from->zone,
				 .lists = &from->snapshot->lists};

	tp_nat_destination(&from->snapshot->nat, &query, &usual);
	return !usual.destination_rule ||
	       (tp_address_equal(ends->destination, candidate->translated.destination) &&
		ends->destination_port == candidate->translated.destination_port);
}

static struct tp_expectation wish_for(const struct tp_visit *visit,
				      const struct tp_control *control,
				      const struct tp_announcement *announcement)
{
	struct tp_crossing back = tp_control_crossing(control, !announcement->direction);

	return (struct tp_expectation){
		.original = {back.before.source, back.before.destination, 0,
			     announcement->public_port ?: announcement->port},
		.translated = {back.after.source, back.after.destination, 0, announcement->port},
		.parent = control->parent,
		.deadline_ms =
			visit->core->role.now_ms + control->kind->patience_s * UINT64_C(1000),
		.protocol = control->kind->announced_protocol,
		.direction = !announcement->direction,
	};
}

static bool promise(struct tp_visit *visit, struct tp_control *control,
		    struct tp_announcement *announcement, bool may_move)
{
	const struct tp_role *role = &visit->core->role;
	struct tp_expectation wish = wish_for(visit, control, announcement);
	struct tp_nat_choices range =
		announcement->direction == TP_TO_SERVER && control->client_ports.port_count > 0
			? control->client_ports
			: tp_dynamic_ports();
	struct vantage peer = {role->snapshot, control->sides[wish.direction].zone};
	struct tp_public_ports ports = {may_move ? range.port_count : 0, range.first_port, &peer,
					is_spare};
	struct tp_promise made[TP_MOST_ADJACENT_PORTS];

	if (!make_room(visit, control, announcement->count))
		return false;
	announcement->public_port =
		tp_expect(table_of(visit), &wish, announcement->count, &ports, role->now_ms, made);
	for (unsigned i = 0; i < announcement->count && announcement->public_port != 0; i++) {
		promises_of(control)[promise_count(control)] =
			(struct kept_promise){made[i], announcement->subject};
		control->promises.size += sizeof(struct kept_promise);
		tp_visit_count(visit, TP_TALLY_EXPECTED);
	}
	return announcement->public_port != 0;
}

/* A host speaks for itself alone, by either of its addresses, and its well-known ports are not for
 * data (RFC 2577). */
enum tp_answer tp_control_expect(struct tp_visit *visit, struct tp_control *control,
				 struct tp_announcement *announcement)
{
	struct tp_crossing ends = tp_control_crossing(control, announcement->direction);
	bool is_known = announcement->public_port != 0;
	bool is_credible = (tp_address_equal(announcement->address, ends.before.source) ||
			    tp_address_equal(announcement->address, ends.after.source)) &&
			   (is_known || announcement->port >= tp_dynamic_ports().first_port);
	bool may_move = !is_known && !tp_address_equal(ends.before.source, ends.after.source);

	if (is_credible && promise(visit, control, announcement, may_move))
		return TP_ANSWER_EXPECTED;
	tp_visit_count(visit, TP_TALLY_REFUSED);
	return is_credible && may_move ? TP_ANSWER_REFUSED : TP_ANSWER_IGNORED;
}
