/* From packets to streams to messages, once for all inspectors of a session. */
#include "flow/tcp_window.h"
#include "pipeline/inspection/work.h"
#include "pipeline/report.h"
#include "proto/checksum.h"

enum {
	SHARES_OF_MEMORY = 4, /* One stream may keep one of them. */
	/* Of bytes that have been read, where they serve only to notice a contradiction. */
	MOST_KEPT_LENIENTLY = 2 << 20,
};

struct reading {
	struct tp_visit *visit;
	enum tp_direction direction;
};

static void on_settled(void *context, struct tp_message *message, tp_field_set fresh)
{
	struct tp_visit *visit = context;

	TP_TELL(visit, settled, message, fresh);
}

static void on_piece(void *context, struct tp_message *message, struct tp_piece piece)
{
	struct tp_visit *visit = context;

	TP_TELL(visit, piece, message, piece);
}

static void on_ended(void *context, struct tp_message *message)
{
	struct tp_visit *visit = context;

	TP_TELL(visit, ended, message);
}

/* NULL if nobody listens any more. */
static struct tp_conversation *conversation_of(struct tp_visit *visit, struct tp_listener *listener)
{
	const struct tp_inspection_work *work = visit->inspection->work;
	tp_inspector_set listeners = tp_listeners_among(tp_visit_inspectors(visit));

	*listener = (struct tp_listener){
		.context = visit, .settled = on_settled, .piece = on_piece, .ended = on_ended};
	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		if (listeners >> i & 1 && tp_inspectors[i]->wanted_pieces)
			listener->wanted_pieces |= tp_inspectors[i]->wanted_pieces(work->states[i]);
	return listeners ? work->conversation : NULL;
}

static void on_read(void *context, struct tp_bytes bytes)
{
	const struct reading *reading = context;
	struct tp_listener listener;

	TP_TELL(reading->visit, read, reading->direction, bytes);

	struct tp_conversation *conversation = conversation_of(reading->visit, &listener);
	uint8_t transport = tp_visit_wing(reading->visit, TP_TO_SERVER)->key.protocol;

	if (conversation && tp_has_ports(transport))
		tp_conversation_read(conversation, reading->direction, bytes, &listener);
}

static void on_skip(void *context, size_t count)
{
	const struct reading *reading = context;
	struct tp_listener listener;

	TP_TELL(reading->visit, skip, reading->direction, count);

	struct tp_conversation *conversation = conversation_of(reading->visit, &listener);

	if (conversation)
		tp_conversation_skip(conversation, reading->direction, count, &listener);
}

static void close_side(struct tp_visit *visit, enum tp_direction direction)
{
	struct tp_side *side = &visit->inspection->work->sides[direction];
	struct tp_listener listener;
	struct tp_conversation *conversation = conversation_of(visit, &listener);

	if (side->is_closed)
		return;
	side->is_closed = true;
	if (conversation)
		tp_conversation_close(conversation, direction, &listener);
	TP_TELL(visit, close, direction);
}

static bool is_strict(const struct tp_visit *visit)
{
	return visit->inspection->strict & tp_visit_inspectors(visit);
}

/* Only a session's first is reported, so that it cannot fill the log. */
static void note_overlap(struct tp_visit *visit, struct tp_side *side)
{
	struct tp_event event;

	tp_visit_count(visit, TP_TALLY_OVERLAPS);
	if (side->has_contradicted)
		return;
	side->has_contradicted = true;
	tp_visit_describe(visit, TP_EVENT_OVERLAP, &event);
	tp_report_event(&visit->core->role, &event);
}

/* Readers first judge what they have got, as they will not see the packet leave. */
static void give_up(struct tp_visit *visit)
{
	TP_TELL(visit, last_look);
	tp_visit_overflow(visit, tp_readers_among(tp_visit_inspectors(visit)));
}

/* Whether the stream is within its share of memory, after shedding what it can spare. */
static bool fits_its_share(struct tp_visit *visit, struct tp_stream *stream)
{
	struct tp_budget *budget = tp_visit_budget(visit);
	size_t share = budget->limit / SHARES_OF_MEMORY,
	       ample = RTE_MIN(share, (size_t)MOST_KEPT_LENIENTLY);

	if (unlikely(stream->kept > ample || stream->run_count > TP_STREAM_RUNS / 2) &&
	    !is_strict(visit))
		tp_stream_trim(stream, budget, ample);
	return stream->kept <= share;
}

/* The FIN may never have arrived. Once it is acknowledged, such bytes are only a keep-alive's. */
static bool overruns_fin(const struct tp_side *side, uint32_t end)
{
	return side->has_fin && tp_sequence_before(side->fin, end) &&
	       side->stream.acknowledged != side->fin + 1;
}

static void read_data(struct tp_visit *visit, struct tp_side *side, uint32_t sequence)
{
	struct tp_stream *stream = &side->stream;
	struct reading reading = {visit, visit->direction};
	struct tp_stream_reader reader = {&reading, on_read, on_skip};
	bool is_rival = !tp_stream_agrees(stream, sequence, visit->payload);
	uint8_t *scratch = visit->core->glimpse;

	if (is_strict(visit) &&
	    (is_rival || overruns_fin(side, sequence + (uint32_t)visit->payload.size))) {
		note_overlap(visit, side);
		tp_visit_drop(visit, TP_DROP_TCP_OVERLAP);
		return;
	}
	/* An honest receiver discards these, but they may be new to one that has lied. */
	if (is_strict(visit) && tp_stream_has_forgotten(stream, sequence))
		TP_TELL(visit, glance, visit->payload, false);
	if (is_rival)
		note_overlap(visit, side);
	/* Early bytes that lose their place would otherwise never be read. */
	if (is_rival && stream->early) {
		struct tp_bytes older =
			tp_stream_around(stream, sequence, visit->payload.size, scratch);

		TP_TELL(visit, glance, older, true);
	}
	if (!tp_stream_add(stream, tp_visit_budget(visit), sequence, visit->payload, &reader) ||
	    !fits_its_share(visit, stream)) {
		give_up(visit);
		return;
	}

	bool is_early = tp_stream_is_early(stream, sequence);

	if (is_early ? is_strict(visit) : is_rival) {
		struct tp_bytes newer =
			tp_stream_around(stream, sequence, visit->payload.size, scratch);

		TP_TELL(visit, glance, newer, !is_early);
	}
}

/* Hosts differ in whether they leave an urgent byte in the stream. */
static void make_ordinary(struct rte_tcp_hdr *tcp)
{
	uint16_t before = tp_get16(&tcp->data_off);

	tcp->tcp_flags &= ~RTE_TCP_URG_FLAG;
	tcp->cksum =
		tp_checksum_adjust(tcp->cksum, tp_sum_change(before, tp_get16(&tcp->data_off)));
}

/* Unless what follows a FIN is dropped, only its acknowledgement shows that nothing will. */
static void close_if_complete(struct tp_visit *visit, enum tp_direction direction)
{
	const struct tp_side *side = &visit->inspection->work->sides[direction];

	if (side->has_fin && side->fin == side->stream.next &&
	    (is_strict(visit) || side->stream.acknowledged == side->fin + 1))
		close_side(visit, direction);
}

/* Tracking also passes SYNs of other connections, and a server's second answer with a new number.
 */
static void read_syn(const struct tp_visit *visit, struct tp_side *side, uint32_t sequence)
{
	if (sequence != tp_visit_session(visit)->tcp.initial[visit->direction])
		return;
	side->has_rival_syns |= side->has_syn && side->syn != sequence;
	side->has_syn = true;
	side->syn = sequence;
	tp_stream_begin(&side->stream, sequence + 1);
}

static void read_acknowledgement(struct tp_visit *visit, uint32_t acknowledged)
{
	struct reading back = {visit, !visit->direction};
	struct tp_side *side = &visit->inspection->work->sides[back.direction];

	side->has_rival_syns = false;
	tp_stream_acknowledge(&side->stream, tp_visit_budget(visit), acknowledged,
			      &(struct tp_stream_reader){&back, on_read, on_skip});
	close_if_complete(visit, back.direction);
}

static void read_segment(struct tp_visit *visit)
{
	struct tp_side *side = &visit->inspection->work->sides[visit->direction];
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(visit->packet);
	struct tp_segment segment = tp_segment_read(visit->packet);
	uint32_t start = segment.sequence + ((segment.flags & TP_TCP_SYN) != 0);
	bool has_data = visit->payload.size > 0;

	/* A reset's bytes are no part of the stream. */
	if (segment.flags & TP_TCP_RST) {
		if (has_data && is_strict(visit))
			TP_TELL(visit, glance, visit->payload, false);
		return;
	}
	if (tcp->tcp_flags & RTE_TCP_URG_FLAG && is_strict(visit))
		make_ordinary(tcp);
	if (segment.flags & TP_TCP_SYN)
		read_syn(visit, side, segment.sequence);
	/* It cannot be known where the receiver takes these bytes to start. */
	if (unlikely(side->has_rival_syns) &&
	    (has_data || side->stream.position > 0 || side->stream.first)) {
		give_up(visit);
		return;
	}
	if (segment.flags & TP_TCP_ACK)
		read_acknowledgement(visit, segment.acknowledged);
	if (has_data)
		read_data(visit, side, start);
	if (segment.flags & TP_TCP_FIN && visit->verdict == TP_PASS && !side->is_closed) {
		side->has_fin = true;
		side->fin = start + (uint32_t)visit->payload.size;
	}
	close_if_complete(visit, visit->direction);
}

void tp_read_packet(struct tp_visit *visit)
{
	if (tp_visit_is_tcp(visit))
		read_segment(visit);
	else if (visit->payload.size > 0)
		on_read(&(struct reading){visit, visit->direction}, visit->payload);
}

void tp_read_to_end(struct tp_visit *visit)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		struct reading reading = {visit, direction};

		visit->direction = direction;
		tp_stream_flush(&visit->inspection->work->sides[direction].stream,
				&(struct tp_stream_reader){&reading, on_read, on_skip});
		close_side(visit, direction);
	}
}
