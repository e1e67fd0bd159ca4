#include "pipeline/inspection/inspection.h"

#include "pipeline/inspection/interject.h"
#include "pipeline/inspection/work.h"
#include "pipeline/lifecycle.h"

enum {
	HOLD = TP_HOLD(TP_HELD_BY_INSPECTION, TP_BOTH_DIRECTIONS),
	/* Dropped packets do not renew it. */
	CONDEMNED_TIMEOUT_S = 30,
	ICMP_HEADER = 8,
	SCTP_HEADER = 12,
};

static struct tp_visit visit_to(struct tp_slow *core, tp_session_id id)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;

	core->budget.limit = core->role.snapshot->config->inspection_memory / pipeline->slow_count;
	return (struct tp_visit){core, id, .inspection = &pipeline->inspection.sessions[id]};
}

static void dismiss(struct tp_visit *visit, tp_inspector_set leaving)
{
	struct tp_inspection *inspection = visit->inspection;
	struct tp_inspection_work *work = inspection->work;

	if (!work)
		return;
	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		if ((leaving & inspection->active) >> i & 1)
			tp_inspectors[i]->end(visit, work->states[i]);
	tp_store(inspection->active, inspection->active & ~leaving);
	if (work->conversation && !tp_listeners_among(inspection->active)) {
		tp_conversation_destroy(work->conversation);
		work->conversation = NULL;
	}
	for (unsigned i = 0; i < TP_DIRECTIONS && !tp_readers_among(inspection->active); i++)
		tp_stream_clear(&work->sides[i].stream, tp_visit_budget(visit));
	if (!inspection->active) {
		tp_budget_free(tp_visit_budget(visit), work);
		inspection->work = NULL;
	}
}

/* Acts on what inspectors have asked for. True means that the holds or the timeout may differ. */
static bool conclude(struct tp_visit *visit)
{
	struct tp_inspection *inspection = visit->inspection;
	struct tp_session *session = tp_visit_session(visit);
	bool is_condemned = inspection->verdict != TP_PASS;

	if (is_condemned)
		session->timeout_s = CONDEMNED_TIMEOUT_S;
	else if (visit->finished == 0 && inspection->active && tp_inspection_holds(session))
		return false;
	dismiss(visit, is_condemned ? inspection->active : visit->finished);
	tp_store(session->holds, inspection->active || is_condemned ? session->holds | HOLD
								    : session->holds & ~HOLD);
	visit->core->role.counters->inspection_memory = visit->core->budget.used;
	tp_changes_mark(visit->core->role.pipeline->table.changes, visit->id);
	return true;
}

static bool admit(struct tp_visit *visit, unsigned inspector, const struct tp_decision *decision)
{
	struct tp_inspection *inspection = visit->inspection;
	struct tp_budget *budget = tp_visit_budget(visit);

	if (!inspection->work)
		inspection->work = tp_budget_allocate_zeroed(budget, sizeof(*inspection->work));

	struct tp_inspection_work *work = inspection->work;

	if (!work)
		return false;
	if (tp_inspectors[inspector]->settled && !work->conversation) {
		work->conversation =
			tp_conversation_create(budget, decision->protocol == IPPROTO_TCP,
					       decision->translation.endpoints.destination_port);
		if (!work->conversation)
			return false;
	}
	work->states[inspector] = tp_inspectors[inspector]->begin(visit, decision);
	if (!work->states[inspector])
		return false;
	tp_store(inspection->active, inspection->active | 1 << inspector);
	return true;
}

/* An inspector that has seen enough is not begun again while it stays wanted. */
static void change_inspectors(struct tp_visit *visit, tp_inspector_set wanted,
			      const struct tp_decision *decision)
{
	struct tp_inspection *inspection = visit->inspection;
	tp_inspector_set newcomers = wanted & ~inspection->wanted, failed = 0;

	visit->finished = inspection->active & ~wanted;
	inspection->wanted = wanted;
	TP_TELL(visit, follow, decision);
	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		if (newcomers >> i & 1 && !admit(visit, i, decision))
			failed |= 1 << i;
	if (failed)
		tp_visit_overflow(visit, failed);
}

TP_RARE void tp_inspection_follow(struct tp_slow *core, tp_session_id id,
				  const struct tp_decision *decision)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;
	struct tp_session *session = &core->role.pipeline->table.sessions[id];
	tp_inspector_set wanted = 0, strict = 0, failing_closed = 0;

	for (unsigned left = tp_inspectors_for(snapshot, decision); left != 0; left &= left - 1) {
		unsigned i = (unsigned)__builtin_ctz(left);
		unsigned interest = tp_inspectors[i]->interest(snapshot, decision);

		wanted |= (interest != TP_INTEREST_NONE) << i;
		strict |= ((interest & TP_INTEREST_STRICT) != 0) << i;
		failing_closed |= ((interest & TP_INTEREST_FAIL_CLOSED) != 0) << i;
	}
	if (!wanted && !session->is_inspected)
		return;

	struct tp_visit visit = visit_to(core, id);

	if (!session->is_inspected)
		tp_visit_count(&visit, TP_TALLY_SESSIONS);
	session->is_inspected = true;
	visit.inspection->strict = strict;
	visit.inspection->failing_closed = failing_closed;
	if (visit.inspection->verdict == TP_PASS)
		change_inspectors(&visit, wanted, decision);
	conclude(&visit);
}

void tp_inspection_resume(struct tp_slow *core, tp_session_id id, tp_inspector_set satisfied,
			  uint16_t application)
{
	struct tp_pipeline *pipeline = core->role.pipeline;

	pipeline->inspection.sessions[id] =
		(struct tp_inspection){.wanted = satisfied, .application = application};
	pipeline->table.sessions[id].is_inspected = true;
}

TP_RARE void tp_inspection_close(struct tp_slow *core, tp_session_id id)
{
	struct tp_visit visit = visit_to(core, id);

	TP_TELL(&visit, ending);
	if (tp_readers_among(visit.inspection->active))
		tp_read_to_end(&visit);
	TP_TELL(&visit, last_look);
}

TP_RARE void tp_inspection_end(struct tp_slow *core, tp_session_id id)
{
	struct tp_visit visit = visit_to(core, id);

	dismiss(&visit, visit.inspection->active);
	*visit.inspection = (struct tp_inspection){0};
	tp_visit_session(&visit)->is_inspected = false;
	core->role.counters->inspection_memory = core->budget.used;
}

static struct tp_bytes payload_of(struct tp_slow *core, const struct tp_packet *packet)
{
	const union tp_key *key = &packet->tuple.key;
	const struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	bool is_icmp = packet->traits & TP_TRAIT_ICMP_ERROR || tp_key_is_icmp(key);
	uint32_t header = is_icmp                         ? ICMP_HEADER
			  : key->protocol == IPPROTO_TCP  ? (tcp->data_off >> 4) * 4
			  : key->protocol == IPPROTO_UDP  ? sizeof(struct rte_udp_hdr)
			  : key->protocol == IPPROTO_SCTP ? SCTP_HEADER
							  : 0;
	uint32_t start = RTE_MIN(packet->transport + header, packet->length);
	uint32_t size = packet->length - start;

	if (size == 0)
		return (struct tp_bytes){core->payload, 0};
	return (struct tp_bytes){rte_pktmbuf_read(packet->mbuf, tp_packet_link_size(packet) + start,
						  size, core->payload),
				 size};
}

/* False means that the session has ended. */
static bool show_packet(struct tp_visit *visit)
{
	struct tp_inspection *inspection = visit->inspection;

	for (unsigned i = 0; i < TP_INSPECTORS && inspection->verdict == TP_PASS; i++) {
		if (tp_visit_inspectors(visit) >> i & 1 && tp_inspectors[i]->packet)
			tp_inspectors[i]->packet(visit, inspection->work->states[i]);
		if (unlikely(visit->must_decide_again) &&
		    !tp_session_recheck(visit->core, visit->id, TP_END_COMMIT))
			return false;
		visit->must_decide_again = false;
	}
	return true;
}

TP_RARE enum tp_drop tp_inspect(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing)
{
	struct tp_visit visit = visit_to(core, tp_session_of(wing));
	const struct tp_inspection *inspection = visit.inspection;
	struct tp_session *session = tp_visit_session(&visit);

	visit.direction = tp_direction_of(wing);
	visit.packet = packet;
	if (inspection->verdict != TP_PASS) {
		tp_interject_again(&visit);
		return inspection->verdict;
	}
	visit.payload = payload_of(core, packet);
	core->role.counters->tallies[TP_TALLY_BYTES] += visit.payload.size;
	if (!show_packet(&visit))
		return TP_DROP_POLICY_DENY;
	/* Otherwise some have not been shown the packet. */
	if (inspection->verdict == TP_PASS) {
		if (tp_readers_among(tp_visit_inspectors(&visit)))
			tp_read_packet(&visit);
		TP_TELL(&visit, leave);
	}
	core->role.counters->inspection_memory = core->budget.used;
	if (conclude(&visit))
		tp_session_set_flags(session, tp_visit_wing(&visit, TP_TO_SERVER));
	if (!tp_inspection_holds(session))
		tp_visit_count(&visit, TP_TALLY_PROMOTED);
	if (inspection->verdict == TP_PASS)
		return visit.verdict;
	tp_keeper_retime(&core->keeper, visit.id, &core->role.snapshot->config->flow,
			 core->role.now_ms);
	return inspection->verdict;
}

TP_RARE enum tp_drop tp_inspect_error(struct tp_slow *core, struct tp_packet *packet,
				      tp_wing_id wing)
{
	struct tp_visit visit = visit_to(core, tp_session_of(wing));

	visit.direction = tp_direction_of(wing);
	visit.packet = packet;
	visit.payload = payload_of(core, packet);
	visit.verdict = visit.inspection->verdict;
	TP_TELL(&visit, error);
	return visit.verdict;
}

bool tp_inspection_yields_to(const struct tp_slow *core, const struct tp_packet *packet,
			     tp_wing_id wing)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;
	tp_session_id id = tp_session_of(wing);

	if (pipeline->inspection.sessions[id].verdict == TP_PASS ||
	    packet->tuple.key.protocol != IPPROTO_TCP || tp_direction_of(wing) != TP_TO_SERVER)
		return false;

	struct tp_segment segment = tp_segment_read(packet);

	return segment.flags == TP_TCP_SYN &&
	       segment.sequence != pipeline->table.sessions[id].tcp.initial[TP_TO_SERVER];
}
