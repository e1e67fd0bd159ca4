#include "pipeline/cluster/recovery.h"

#include "pipeline/report.h"
#include "pipeline/steps.h"
#include "proto/payload.h"

enum {
	/* Segments that the other member forwarded can still be outstanding for so long. */
	SETTLING_MS = 30000,
};

/* The last moment at which another member may have forwarded for the session, or 0. */
static uint64_t doubted_since(const struct tp_pipeline *pipeline, tp_session_id id)
{
	const struct tp_session *session = &pipeline->table.sessions[id];
	uint64_t claimed_ms = tp_load(pipeline->cluster->claimed_ms);

	if (session->is_adopted)
		return RTE_MAX(claimed_ms, pipeline->lineages[id].doubted_ms);
	return session->opened_ms <= claimed_ms ? claimed_ms : 0;
}

static bool is_in_doubt(const struct tp_slow *core, tp_session_id id)
{
	const struct tp_wing *wings = &core->keeper.table->wings[tp_wing_of(id, TP_TO_SERVER)];
	uint64_t since_ms = doubted_since(core->role.pipeline, id), now_ms = core->role.now_ms;
	uint64_t longest_silence_ms = 0;

	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		longest_silence_ms =
			RTE_MAX(longest_silence_ms, tp_wing_idle_ms(&wings[i], now_ms));
	return since_ms != 0 &&
	       (now_ms < since_ms + SETTLING_MS || now_ms <= since_ms + longest_silence_ms);
}

TP_RARE enum tp_relearning tp_recover_window(struct tp_slow *core, const struct tp_packet *packet,
					     tp_wing_id wing)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	tp_session_id id = tp_session_of(wing);
	struct tp_session *session = &pipeline->table.sessions[id];
	struct tp_lineage *lineage = &pipeline->lineages[id];
	struct tp_segment segment = tp_segment_read(packet);

	if (!is_in_doubt(core, id) || !tp_step_checksum_holds(&core->role, packet))
		return TP_RELEARN_REFUSED;
	if (!session->is_adopted) {
		*lineage = (struct tp_lineage){.flow_id = tp_session_flow_id(pipeline, id)};
		session->is_adopted = true;
	}

	enum tp_relearning outcome =
		tp_relearn(session, &pipeline->table.wings[tp_wing_of(id, TP_TO_SERVER)],
			   tp_direction_of(wing), &segment, lineage->hearsay);

	if (outcome == TP_RELEARNED)
		tp_changes_mark(pipeline->table.changes, id);
	return outcome;
}

/* A host answers any segment from outside its window with its own numbers (RFC 9293, 3.10.7.4). */
void tp_turn_into_window_probe(struct tp_packet *packet)
{
	const uint32_t beyond_any_window = UINT32_C(1) << 30;
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	size_t payload = packet->length - packet->transport - (tcp->data_off >> 4) * 4;

	tcp->sent_seq = rte_cpu_to_be_32(rte_be_to_cpu_32(tcp->sent_seq) - beyond_any_window);
	tcp->tcp_flags = TP_TCP_ACK;
	tp_packet_replace_payload(packet, payload, TP_BYTES(""));
}
