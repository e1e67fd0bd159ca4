/* Speaks to each host of a session as its peer would.
 *
 * A host obeys a reset only at the very number that it expects (RFC 5961). Tracking has already
 * counted the visit's packet, which will never arrive, so that number is worked out here. All
 * numbers are as the server sees them until a segment is sent. */
#include "pipeline/inspection/interject.h"

#include "flow/tcp.h"
#include "flow/tcp_window.h"
#include "pipeline/bridge/member.h"
#include "pipeline/emit.h"
#include "pipeline/gateway/segment.h"
#include "pipeline/inspection/work.h"
#include "pipeline/screen/syn_proxy.h"
#include "pipeline/shaping/treatment.h"
#include "proto/build.h"

static struct tp_table *table_of(const struct tp_visit *visit)
{
	return &visit->core->role.pipeline->table;
}

/* Sending */

/* Gives `out` a buffer, and the tuple that the receiver of this direction knows. It goes by the
 * direction's express core, so that it overtakes nothing. */
static bool begin(const struct tp_visit *visit, enum tp_direction direction, struct tp_packet *out)
{
	unsigned express_core = tp_load(tp_visit_wing(visit, direction)->owner) & TP_OWNER_CORE;

	tp_wing_rewritten(table_of(visit), tp_wing_of(visit->id, direction), &out->tuple);
	return tp_emit_begin(visit->core, express_core, out);
}

/* The packet's sender may have no next hop yet, but the packet tells the way back. Its receiver
 * has one, or the packet would not have come this far. */
static void send_to(const struct tp_visit *visit, enum tp_direction direction,
		    const struct tp_packet *out)
{
	struct tp_way way;

	tp_treat_as(table_of(visit), tp_wing_of(visit->id, direction), out);
	if (direction != visit->direction) {
		tp_emit_answer(visit->core, out, visit->packet);
		return;
	}
	tp_way_of_wing(&visit->core->role, tp_wing_of(visit->id, direction), &way);
	tp_emit_send(visit->core, out, way.egress, way.hop);
}

/* TCP */

/* It is never too high, but it can lag. */
static uint32_t acknowledged_by(const struct tp_wing *wing)
{
	return wing->own.edge - ((uint32_t)wing->window << (wing->flags & TP_WING_SCALE));
}

/* Where the bytes that have left in this direction end, or have their first hole. */
static uint32_t delivered(const struct tp_visit *visit, enum tp_direction direction)
{
	const struct tp_inspection_work *work = visit->inspection->work;
	const struct tp_stream *stream = work ? &work->sides[direction].stream : NULL;
	struct tp_segment segment = tp_segment_read(visit->packet);
	uint32_t sent = tp_visit_wing(visit, direction)->own.end;
	uint32_t end = direction == visit->direction ? segment.sequence : sent;
	uint32_t acknowledged = acknowledged_by(tp_visit_wing(visit, !direction));

	if (direction != visit->direction && tp_visit_session(visit)->tcp.state == TP_TCP_PICKED_UP)
		return segment.acknowledged;
	if (stream && stream->early && tp_sequence_before(stream->next, end))
		end = stream->next;
	return acknowledged - end <= sent - end ? acknowledged : end;
}

static void send_segment(const struct tp_visit *visit, enum tp_direction direction, uint8_t flags,
			 struct tp_bytes data)
{
	const struct tp_wing *wing = tp_visit_wing(visit, direction);
	const struct tp_splice *splices = table_of(visit)->splices;
	struct tp_tcp_fields fields = {
		.sequence = delivered(visit, direction),
		.acknowledged = tp_visit_wing(visit, !direction)->own.end,
		.window = flags & TP_TCP_RST ? 0 : wing->window,
		.flags = flags | TP_TCP_ACK,
		.ttl = TP_OWN_TTL,
	};
	struct tp_packet out = {0};

	if (direction == TP_TO_CLIENT && tp_proxy_is_waiting(tp_visit_session(visit)))
		fields.sequence = splices[visit->id].cookie + 1;
	if (!begin(visit, direction, &out))
		return;
	tp_build_segment_with(&out, &fields, data);
	if (wing->flags & TP_WING_SPLICED)
		tp_splice_send(&splices[visit->id], direction, &out);
	send_to(visit, direction, &out);
}

/* Tracking must expect the client to acknowledge them. */
static void send_last_words(const struct tp_visit *visit, struct tp_bytes words)
{
	struct tp_wing *wing = tp_visit_wing(visit, TP_TO_CLIENT);

	send_segment(visit, TP_TO_CLIENT, TP_TCP_FIN | RTE_TCP_PSH_FLAG, words);
	tp_store(wing->own.end, wing->own.end + (uint32_t)words.size + 1);
}

static void end_connection(const struct tp_visit *visit, struct tp_bytes last_words)
{
	const struct tp_session *session = tp_visit_session(visit);
	uint8_t flags = tp_segment_read(visit->packet).flags;

	tp_gateway_hand_over(visit->core, visit->id);
	/* Until then, the server knows of no connection. */
	if (session->tcp.state != TP_TCP_SYN_SENT)
		send_segment(visit, TP_TO_SERVER, TP_TCP_RST, (struct tp_bytes){0});
	if (last_words.size > 0 && !(flags & TP_TCP_SYN))
		send_last_words(visit, last_words);
	else
		send_segment(visit, TP_TO_CLIENT, TP_TCP_RST, (struct tp_bytes){0});
}

TP_RARE void tp_interject(struct tp_visit *visit, struct tp_bytes last_words)
{
	if (!visit->packet)
		return;
	visit->inspection->has_told_hosts = true;
	if (tp_visit_is_tcp(visit))
		end_connection(visit, last_words);
	else
		tp_emit_rejection(visit->core, visit->packet);
}

/* The packet is as its sender wrote it, so its numbers need no translating. A segment that was sent
 * before the last words came gets a reset that is too old to cut them off. */
static void reset_sender(const struct tp_visit *visit, struct tp_segment segment)
{
	struct tp_tcp_fields fields = {
		.sequence = segment.acknowledged, .flags = TP_TCP_RST, .ttl = TP_OWN_TTL};
	struct tp_packet out = {0};

	if (!begin(visit, !visit->direction, &out))
		return;
	tp_build_segment(&out, &fields);
	send_to(visit, !visit->direction, &out);
}

TP_RARE void tp_interject_again(struct tp_visit *visit)
{
	if (!visit->inspection->has_told_hosts)
		return;
	if (!tp_visit_is_tcp(visit)) {
		tp_emit_rejection(visit->core, visit->packet);
		return;
	}

	struct tp_segment segment = tp_segment_read(visit->packet);

	if ((segment.flags & (TP_TCP_ACK | TP_TCP_RST)) == TP_TCP_ACK &&
	    segment.end != segment.sequence)
		reset_sender(visit, segment);
}

TP_RARE void tp_interject_answer(struct tp_visit *visit, struct tp_bytes answer)
{
	struct tp_packet out = {0};

	if (!begin(visit, !visit->direction, &out))
		return;
	tp_build_datagram(&out, answer);
	send_to(visit, !visit->direction, &out);
}
