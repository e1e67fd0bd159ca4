/* Identifies the sessions whose policy depends on their application, and has them decided on
 * afresh.
 *
 * It works in `packet`, with streams of its own, so that the other inspectors already judge the
 * packet that gives the answer by the policy that it brings. */
#include "base/heap.h"
#include "flow/tcp.h"
#include "inspect/application/identifier.h"
#include "pipeline/application/choice.h"
#include "pipeline/inspection/interject.h"
#include "pipeline/inspection/realm.h"
#include "pipeline/lifecycle.h"
#include "pipeline/recheck.h"

#include <stdlib.h>

enum {
	/* Of both directions together. TCP segments without payload do not count. */
	MOST_PACKETS = 16,
};

struct tp_application_state {
	struct tp_identifier *identifiers[TP_MAX_CORES]; /* By slow core. */
};

struct inquiry {
	struct tp_identification identification;
	struct tp_stream streams[TP_DIRECTIONS];
	uint32_t packets, bytes; /* With what was repeated, or came early. */
	bool lacks_memory;
};

struct reading {
	struct tp_visit *visit;
	struct inquiry *inquiry;
};

static bool is_used(const struct tp_config *config)
{
	for (size_t i = 0; i < config->policy_count; i++)
		if (config->policies[i].rule.match.applications &&
		    !config->policies[i].rule.disabled)
			return true;
	return false;
}

static bool prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
		    struct tp_error *error)
{
	struct tp_inspection_state *shared = &pipeline->inspection;

	(void)snapshot;
	if (!shared->applications)
		shared->applications = tp_allocate(1, sizeof(*shared->applications));
	for (unsigned i = 0; i < pipeline->slow_count; i++) {
		struct tp_identifier **identifier = &shared->applications->identifiers[i];

		if (!*identifier && !(*identifier = tp_identifier_create()))
			return tp_fail(error, "no memory to identify applications on %u slow cores",
				       pipeline->slow_count);
	}
	return true;
}

static void clear(struct tp_pipeline *pipeline)
{
	struct tp_application_state *state = pipeline->inspection.applications;

	for (unsigned i = 0; state && i < TP_MAX_CORES; i++)
		tp_identifier_destroy(state->identifiers[i]);
	free(state);
}

static char *describe(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	char *prospects = tp_decision_prospects(snapshot, decision);
	char *text = tp_format("known within %d packets or %d bytes; then the policy is %s",
			       MOST_PACKETS, TP_IDENTIFY_BYTES, prospects);

	free(prospects);
	return text;
}

/* It fails closed, or else using up the memory would get any application through. */
static unsigned interest(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	(void)snapshot;
	return decision->unsettled.awaits_application ? TP_INTEREST_WATCH | TP_INTEREST_FAIL_CLOSED
						      : TP_INTEREST_NONE;
}

static void *begin(struct tp_visit *visit, const struct tp_decision *decision)
{
	struct inquiry *inquiry =
		tp_budget_allocate_zeroed(tp_visit_budget(visit), sizeof(*inquiry));

	if (inquiry) {
		inquiry->identification.ends = tp_decision_policy_ends(decision);
		inquiry->identification.protocol = decision->protocol;
		inquiry->identification.realm = tp_realm_of(decision->ingress);
	}
	return inquiry;
}

static void end(struct tp_visit *visit, void *state)
{
	struct inquiry *inquiry = state;

	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		tp_stream_clear(&inquiry->streams[i], tp_visit_budget(visit));
	tp_identification_clear(&inquiry->identification, tp_visit_budget(visit));
	tp_budget_free(tp_visit_budget(visit), inquiry);
}

static void read_bytes(void *context, struct tp_bytes bytes)
{
	const struct reading *reading = context;
	const struct tp_role *role = &reading->visit->core->role;
	struct inquiry *inquiry = reading->inquiry;

	if (!inquiry->lacks_memory)
		inquiry->lacks_memory = !tp_identify(
			role->pipeline->inspection.applications->identifiers[role->index],
			tp_visit_budget(reading->visit), &inquiry->identification,
			reading->visit->direction, bytes, role->now_ms);
}

/* nDPI has no notion of a gap. */
static void skip_bytes(void *context, size_t count)
{
	(void)context, (void)count;
}

/* False means that the segment has nothing for the application. */
static bool read_segment(struct reading *reading)
{
	struct tp_visit *visit = reading->visit;
	struct tp_stream *stream = &reading->inquiry->streams[visit->direction];
	struct tp_segment segment = tp_segment_read(visit->packet);
	uint32_t start = segment.sequence + ((segment.flags & TP_TCP_SYN) != 0);
	struct tp_stream_reader reader = {reading, read_bytes, skip_bytes};

	if (segment.flags & TP_TCP_SYN)
		tp_stream_begin(stream, tp_visit_first_sequence(visit));
	if (visit->payload.size == 0 || segment.flags & TP_TCP_RST)
		return false;
	if (!tp_stream_add(stream, tp_visit_budget(visit), start, visit->payload, &reader))
		reading->inquiry->lacks_memory = true;
	return true;
}

/* A denied session stays, to drop the rest of its flow: without it, a datagram would open another
 * and pass once more. */
static void settle(struct tp_visit *visit, tp_application_id application)
{
	const struct tp_role *role = &visit->core->role;
	struct tp_recheck recheck = {0};

	tp_store(visit->inspection->application, application);
	if (application != TP_APPLICATION_UNKNOWN)
		tp_visit_count(visit, TP_TALLY_IDENTIFIED);
	tp_recheck(role->pipeline, role->snapshot, visit->id, &recheck);

	enum tp_drop verdict = recheck.decision.verdict;

	if (verdict != TP_DROP_POLICY_DENY && verdict != TP_DROP_POLICY_REJECT) {
		visit->must_decide_again = true;
		return;
	}
	tp_session_deny(visit->core, visit->id, &recheck.decision);
	tp_visit_condemn(visit, verdict);
	if (verdict == TP_DROP_POLICY_REJECT)
		tp_interject(visit, (struct tp_bytes){0});
}

static void packet(struct tp_visit *visit, void *state)
{
	struct inquiry *inquiry = state;
	const struct tp_identification *found = &inquiry->identification;
	struct reading reading = {visit, inquiry};

	if (!tp_visit_is_tcp(visit))
		read_bytes(&reading, visit->payload);
	else if (!read_segment(&reading))
		return;
	inquiry->packets++;
	inquiry->bytes += (uint32_t)visit->payload.size;
	if (found->is_certain)
		settle(visit, found->application);
	else if (inquiry->lacks_memory)
		tp_visit_overflow(visit, TP_INSPECTOR_BIT(APPLICATION));
	else if (inquiry->packets >= MOST_PACKETS || inquiry->bytes >= TP_IDENTIFY_BYTES)
		settle(visit, found->application ?: TP_APPLICATION_UNKNOWN);
}

const struct tp_inspector tp_application_inspector = {
	.name = "application",
	.is_used = is_used,
	.prepare = prepare,
	.clear = clear,
	.describe = describe,
	.interest = interest,
	.begin = begin,
	.end = end,
	.packet = packet,
};
