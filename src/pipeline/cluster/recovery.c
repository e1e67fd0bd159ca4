#include "pipeline/cluster/recovery.h"

#include "flow/tcp_window.h"
#include "pipeline/emit.h"
#include "pipeline/report.h"
#include "pipeline/steps.h"
#include "proto/payload.h"

enum {
	/* Segments that the other member forwarded can still be outstanding for so long. */
	SETTLING_MS = 30000,
	DETENTION_MS = 500, /* Longer than a round trip. */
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

TP_RARE bool tp_detain(struct tp_slow *core, const struct tp_packet *packet, tp_wing_id wing,
		       struct tp_packet *probe)
{
	struct tp_follower *follower = core->follower;
	struct tp_ticket *ticket = tp_ticket_of(packet->mbuf);
	struct tp_segment segment = tp_segment_read(packet);
	const struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	unsigned link_size = tp_packet_link_size(packet);

	*probe = *packet;
	probe->length = packet->transport + (tcp->data_off >> 4) * 4;
	if (segment.end == segment.sequence || follower->detained_count == TP_MOST_DETAINED ||
	    !tp_emit_begin(core, ticket->origin, probe))
		return false;

	uint8_t *frame = (uint8_t *)rte_pktmbuf_append(probe->mbuf, link_size + probe->length);

	if (!frame) {
		rte_pktmbuf_free(probe->mbuf);
		return false;
	}
	memcpy(frame, packet->network - link_size, link_size + probe->length);
	probe->network = frame + link_size;
	ticket->was_detained = true;
	follower->detained[follower->detained_count++] =
		(struct tp_detainee){packet->mbuf, segment, wing, core->role.now_ms + DETENTION_MS};
	return true;
}

/* Only a hint, since the segment starts over. So it does no harm if its session has ended. */
static bool is_in_window(const struct tp_table *table, const struct tp_detainee *detainee)
{
	struct tp_wing wing = table->wings[detainee->wing];

	return tp_window_admits(&wing, &table->wings[detainee->wing ^ 1], &detainee->segment);
}

TP_RARE unsigned tp_take_detained(struct tp_slow *core, struct rte_mbuf *out[TP_MOST_DETAINED])
{
	struct tp_follower *follower = core->follower;
	unsigned count = 0, kept = 0;

	for (unsigned i = 0; i < follower->detained_count; i++) {
		const struct tp_detainee *detainee = &follower->detained[i];

		if (detainee->until_ms <= core->role.now_ms ||
		    is_in_window(core->keeper.table, detainee))
			out[count++] = detainee->mbuf;
		else
			follower->detained[kept++] = *detainee;
	}
	follower->detained_count = kept;
	return count;
}
