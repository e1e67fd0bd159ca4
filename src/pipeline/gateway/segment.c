#include "pipeline/gateway/segment.h"

#include "pipeline/gateway/control.h"
#include "pipeline/inspection/interject.h"
#include "proto/payload.h"

#include <netinet/tcp.h>

static struct tp_control *control_of(const struct tp_slow *core, tp_session_id id)
{
	const struct tp_gateway_state *state = tp_observe(core->role.pipeline->inspection.gateways);

	return state ? state->sessions[id].control : NULL;
}

/* NULL if this wing has had none. */
static struct tp_edits *edits_of(const struct tp_slow *core, tp_wing_id wing)
{
	struct tp_control *control = control_of(core, tp_session_of(wing));
	struct tp_edits *edits = control ? &control->sides[tp_direction_of(wing)].edits : NULL;

	return edits && tp_edits_exist(edits) ? edits : NULL;
}

static void restore_at(const struct tp_edits *edits, void *number)
{
	tp_put32(number,
		 rte_cpu_to_be_32(tp_edits_restore(edits, rte_be_to_cpu_32(tp_get32(number)))));
}

TP_RARE void tp_gateway_restore_segment(const struct tp_slow *core, const struct tp_packet *packet,
					tp_wing_id wing)
{
	const struct tp_edits *edits = edits_of(core, wing ^ 1);
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);

	if (!edits || !(tcp->tcp_flags & TP_TCP_ACK))
		return;
	restore_at(edits, &tcp->recv_ack);
	for (uint8_t *option = NULL; (option = tp_segment_option(packet, TCPOPT_SACK, option));)
		for (unsigned at = 2; at + sizeof(uint32_t) <= option[1]; at += sizeof(uint32_t))
			restore_at(edits, option + at);
	tp_packet_set_transport_checksum(packet);
}

uint32_t tp_gateway_restore_sequence(const struct tp_slow *core, tp_wing_id wing, uint32_t moved)
{
	const struct tp_edits *edits = edits_of(core, wing);

	return edits ? tp_edits_restore(edits, moved) : moved;
}

void tp_gateway_hand_over(struct tp_slow *core, tp_session_id id)
{
	struct tp_table *table = &core->role.pipeline->table;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		struct tp_edits *edits = edits_of(core, tp_wing_of(id, direction));

		if (edits && edits->shift != 0)
			tp_table_shift(table, id, direction, edits->shift);
		if (edits)
			tp_edits_clear(edits, &core->budget);
	}
}

void tp_control_break_off(struct tp_visit *visit)
{
	if (visit->inspection->verdict != TP_PASS)
		return;
	tp_visit_condemn(visit, TP_DROP_GATEWAY);
	tp_interject(visit, TP_ABSENT);
}

void tp_control_replace(struct tp_visit *visit, struct tp_control *control,
			enum tp_direction direction, struct tp_bytes old, size_t following,
			struct tp_bytes new)
{
	uint32_t start =
		tp_visit_next_sequence(visit, direction) - (uint32_t)(following + old.size);

	if (!tp_edits_add(&control->sides[direction].edits, tp_visit_budget(visit), start, old,
			  new))
		tp_control_break_off(visit);
}

/* How many bytes from `start` on are settled. Those after a gap are not, because text in the gap
 * may move them. It is negative beyond the first that is not. */
static int32_t settled_from(const struct tp_visit *visit, const struct tp_control *control,
			    uint32_t start)
{
	enum tp_direction direction = visit->direction;
	size_t undecided = control->sides[direction].is_closed
				   ? 0
				   : control->kind->undecided(control, direction);

	return (int32_t)(tp_visit_next_sequence(visit, direction) - (uint32_t)undecided - start);
}

/* It may grow while it fits any link, and its buffer. */
static size_t room_in(const struct tp_visit *visit)
{
	size_t headers = visit->packet->length - visit->payload.size;
	size_t limit = RTE_MIN(visit->core->role.snapshot->least_mtu, (uint32_t)RTE_ETHER_MTU);

	return RTE_MAX((size_t)visit->packet->length, limit) - headers;
}

/* What is cut off a segment is not acknowledged, so its sender repeats it. False means that nothing
 * of it can leave. */
static bool edit_payload(struct tp_visit *visit, const struct tp_control *control, uint32_t start)
{
	const struct tp_edits *edits = &control->sides[visit->direction].edits;
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(visit->packet);
	int32_t settled = settled_from(visit, control, start);
	uint32_t size = (uint32_t)visit->payload.size;

	if (settled < (size > 0 ? 1 : 0) || tp_edits_have_forgotten(edits, start))
		return false;
	if (!edits->first && (uint32_t)settled >= size)
		return true;

	struct tp_bytes edited =
		tp_edits_apply(edits, start, tp_bytes_first(visit->payload, (size_t)settled),
			       visit->core->glimpse, room_in(visit));

	if ((uint32_t)settled < size ||
	    edited.size < tp_edits_move(edits, start + size) - tp_edits_move(edits, start))
		tcp->tcp_flags &= ~TP_TCP_FIN;
	return tp_packet_replace_payload(visit->packet, size, edited);
}

void tp_control_edit_segment(struct tp_visit *visit, struct tp_control *control)
{
	const struct tp_control_side *side = &control->sides[visit->direction];
	struct tp_segment segment = tp_segment_read(visit->packet);
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(visit->packet);
	bool has_syn = segment.flags & TP_TCP_SYN;
	bool takes_numbers = visit->payload.size > 0 || segment.flags & TP_TCP_FIN;

	if (segment.flags & TP_TCP_ACK)
		tp_edits_acknowledge(&control->sides[!visit->direction].edits,
				     tp_visit_budget(visit), segment.acknowledged);
	if (!side->is_rewritten || !side->has_begun)
		return;
	if (takes_numbers && !(segment.flags & TP_TCP_RST) &&
	    !edit_payload(visit, control, segment.sequence + has_syn)) {
		tp_visit_drop(visit, TP_DROP_GATEWAY);
	} else if (tp_edits_exist(&side->edits) && !has_syn) {
		tcp->sent_seq = rte_cpu_to_be_32(tp_edits_move(&side->edits, segment.sequence));
		tp_packet_set_transport_checksum(visit->packet);
	}
}
