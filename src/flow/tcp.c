#include "flow/tcp.h"

#include "flow/tcp_window.h"

/* What is known of one side. The connection's state follows from the two sides' progress. These
 * bits and the states' numbers are part of sync/record.h's format. */
enum progress {
	BEGUN = 1 << 0, /* Its bounds are known, from its SYN or from a pick-up. */
	SYN_ACKED = 1 << 1,
	FIN_SENT = 1 << 2,
	FIN_ACKED = 1 << 3,
	RESET_IN_DOUBT = 1 << 4,
	RESET = 1 << 5,
	CHALLENGED = 1 << 6, /* `challenge` is what its answer to a stray segment must have. */
	PICKED_UP = 1 << 7,
};

const struct tp_tcp_state_info tp_tcp_states[] = {
	[TP_TCP_SYN_SENT] = {"syn-sent", TP_TIMEOUT_TCP_OPENING, TP_BOTH_DIRECTIONS},
	[TP_TCP_SYN_RECEIVED] = {"syn-received", TP_TIMEOUT_TCP_OPENING, TP_BOTH_DIRECTIONS},
	[TP_TCP_PICKED_UP] = {"picked-up", TP_TIMEOUT_TCP_OPENING, TP_BOTH_DIRECTIONS},
	[TP_TCP_ESTABLISHED] = {"established", TP_TIMEOUT_TCP_ESTABLISHED, 0},
	[TP_TCP_HALF_CLOSED] = {"half-closed", TP_TIMEOUT_TCP_CLOSING, 0},
	[TP_TCP_CLOSING] = {"closing", TP_TIMEOUT_TCP_CLOSING, TP_BOTH_DIRECTIONS},
	[TP_TCP_RESET_IN_DOUBT] = {"reset-in-doubt", TP_TIMEOUT_TCP_CLOSING, TP_BOTH_DIRECTIONS},
	[TP_TCP_CLOSED] = {"closed", TP_TIMEOUT_TCP_CLOSED, TP_BOTH_DIRECTIONS},
};

/* The first row that fits gives the state. */
static const struct state_rule {
	uint8_t of_either, of_both;
	uint8_t state;
} state_rules[] = {
	{RESET, 0, TP_TCP_CLOSED},
	{0, FIN_ACKED, TP_TCP_CLOSED},
	{RESET_IN_DOUBT, SYN_ACKED, TP_TCP_RESET_IN_DOUBT},
	{0, SYN_ACKED | FIN_SENT, TP_TCP_CLOSING},
	{FIN_SENT, SYN_ACKED, TP_TCP_HALF_CLOSED},
	{0, SYN_ACKED, TP_TCP_ESTABLISHED},
	{PICKED_UP, 0, TP_TCP_PICKED_UP},
	{0, BEGUN, TP_TCP_SYN_RECEIVED},
};

static enum tp_tcp_state apply_rules(unsigned either, unsigned both)
{
	for (const struct state_rule *rule = state_rules; rule < state_rules + RTE_DIM(state_rules);
	     rule++)
		if (!(rule->of_either & ~either) && !(rule->of_both & ~both))
			return rule->state;
	return TP_TCP_SYN_SENT;
}

/* The rules, worked out for every pair. Few of its lines are ever read. */
static uint8_t states_by_progress[UINT8_MAX + 1][UINT8_MAX + 1];

static __attribute__((constructor)) void work_out_states(void)
{
	for (unsigned client = 0; client <= UINT8_MAX; client++)
		for (unsigned server = 0; server <= UINT8_MAX; server++)
			states_by_progress[client][server] =
				apply_rules(client | server, client & server);
}

struct side {
	struct tp_wing *wing;
	uint8_t *progress;
	uint32_t *initial;
};

/* One segment, with the connection as its sender sees it. */
struct step {
	struct side own, peer;
	struct tp_tcp_record *record;
	const struct tp_packet *packet;
	struct tp_segment segment;
	unsigned relax;
	bool from_client;
};

static unsigned scale_of(const struct tp_wing *wing)
{
	return wing->flags & TP_WING_SCALE;
}

static void set_scale(struct tp_wing *wing, unsigned scale)
{
	tp_store(wing->flags, (wing->flags & ~TP_WING_SCALE) | scale);
}

static bool acknowledges_syn(const struct step *step)
{
	uint32_t acknowledged = step->segment.acknowledged;

	return step->segment.flags & TP_TCP_ACK &&
	       (step->relax & TP_RELAX_SEQUENCE ||
		(tp_sequence_before(*step->peer.initial, acknowledged) &&
		 !tp_sequence_before(step->peer.wing->own.end, acknowledged)));
}

/* Passes a segment that belongs to some other connection on these ports, because the answer to it
 * is how the two hosts find that out (RFC 9293, section 3.5.1). */
static enum tp_tcp_verdict pass_stray(const struct step *step, uint32_t answer)
{
	bool has_data =
		step->segment.end - step->segment.sequence > (step->segment.flags == TP_TCP_SYN);

	if (has_data)
		return TP_TCP_WRONG_STATE;
	*step->own.progress &= ~CHALLENGED;
	*step->peer.progress |= CHALLENGED;
	step->record->challenge = answer;
	return TP_TCP_PASS;
}

static bool answers_challenge(const struct step *step, uint32_t number)
{
	return *step->own.progress & CHALLENGED && number == step->record->challenge;
}

static unsigned offered_scale(const struct tp_tcp_record *record, bool by_client)
{
	return record->offered_scales >> (by_client ? 0 : 4) & TP_WING_SCALE;
}

/* A SYN's window is never scaled, and counts from the other side's first byte. */
static void open_window(struct tp_wing *wing, uint32_t peer_initial, unsigned scale)
{
	set_scale(wing, scale);
	wing->own.edge = peer_initial + 1 + wing->window;
	wing->window = (uint16_t)((wing->window + (1U << scale) - 1) >> scale);
}

/* Neither wing is express before the handshake is over, so both may be written. */
static void begin_with_syn(const struct step *step)
{
	struct tp_wing *own = step->own.wing, *peer = step->peer.wing;
	bool is_repeat = *step->own.progress & BEGUN;
	unsigned own_scale = tp_segment_window_scale(step->packet);
	unsigned peer_scale = offered_scale(step->record, !step->from_client);

	*step->own.progress |= BEGUN;
	*step->own.initial = step->segment.sequence;
	own->own.end = step->segment.end;
	own->window = step->segment.window;
	step->record->offered_scales =
		step->from_client ? own_scale | peer_scale << 4 : peer_scale | own_scale << 4;
	if (!(*step->peer.progress & BEGUN))
		return;
	*step->peer.progress &= ~CHALLENGED;
	if (own_scale == TP_NO_WINDOW_SCALE || peer_scale == TP_NO_WINDOW_SCALE)
		own_scale = peer_scale = 0;
	if (is_repeat)
		peer->window = UINT16_MAX;
	open_window(own, *step->peer.initial, own_scale);
	open_window(peer, *step->own.initial, peer_scale);
	tp_window_renew(own, peer);
	tp_window_renew(peer, own);
}

static enum tp_tcp_verdict track_syn(const struct step *step)
{
	enum tp_tcp_state state = step->record->state;
	bool has_begun = *step->own.progress & BEGUN;

	if (state == TP_TCP_CLOSED ||
	    (step->from_client && (state == TP_TCP_CLOSING || state == TP_TCP_PICKED_UP)))
		return TP_TCP_SUPERSEDED;
	if (state == TP_TCP_PICKED_UP)
		return TP_TCP_WRONG_STATE;
	if (has_begun && step->segment.sequence != *step->own.initial) {
		if (!step->from_client)
			return TP_TCP_WRONG_STATE;
		return state == TP_TCP_SYN_SENT || step->relax & TP_RELAX_SEQUENCE
			       ? TP_TCP_SUPERSEDED
			       : pass_stray(step, step->segment.end);
	}
	/* A repeated SYN may have lost its data or its options on the way to being understood. */
	if (state == TP_TCP_SYN_SENT) {
		uint32_t sent = step->own.wing->own.end;

		begin_with_syn(step);
		if (has_begun && tp_sequence_before(step->segment.end, sent))
			step->own.wing->own.end = sent;
	}
	return TP_TCP_PASS;
}

static enum tp_tcp_verdict track_syn_ack(const struct step *step)
{
	bool is_repeat =
		*step->own.progress & BEGUN && step->segment.sequence == *step->own.initial;

	if (!is_repeat && answers_challenge(step, step->segment.acknowledged))
		return TP_TCP_SUPERSEDED;
	if (*step->peer.progress & PICKED_UP)
		return TP_TCP_WRONG_STATE;
	if (!acknowledges_syn(step))
		return TP_TCP_OUT_OF_WINDOW;
	if (!is_repeat) {
		/* A server that keeps no state for half-open connections answers each SYN anew. */
		if (step->from_client || *step->own.progress & SYN_ACKED)
			return TP_TCP_OUT_OF_WINDOW;
		begin_with_syn(step);
	}
	if (*step->peer.progress & BEGUN)
		*step->peer.progress |= SYN_ACKED;
	return TP_TCP_PASS;
}

/* A host obeys a reset only at the very number that it expects, and challenges any other in its
 * window (RFC 5961). The session does likewise, so that a lucky guess does not end it. */
static enum tp_tcp_verdict track_reset_in_window(const struct step *step)
{
	struct tp_wing *own = step->own.wing, *peer = step->peer.wing;
	uint32_t sequence = step->segment.sequence;
	uint32_t edge = tp_load(peer->own.edge);
	uint32_t expected = edge - ((uint32_t)tp_load(peer->window) << scale_of(peer));
	bool is_at_fin = *step->own.progress & FIN_SENT && sequence == own->own.end - 1;

	if (sequence == own->own.end || sequence == expected || is_at_fin)
		*step->own.progress |= RESET;
	else if (sequence - expected <= edge - expected)
		*step->own.progress |= RESET_IN_DOUBT;
	else
		return TP_TCP_OUT_OF_WINDOW;
	return TP_TCP_PASS;
}

static enum tp_tcp_verdict track_reset(const struct step *step)
{
	const struct tp_segment *segment = &step->segment;
	bool refuses_syn = !(*step->own.progress & SYN_ACKED) && *step->peer.progress & BEGUN &&
			   acknowledges_syn(step);
	bool answers_stray = answers_challenge(step, step->from_client ? segment->sequence
								       : segment->acknowledged);

	/* A client that resets a stray segment goes on opening its own connection. */
	if (answers_stray && step->from_client) {
		*step->own.progress &= ~CHALLENGED;
		return TP_TCP_PASS;
	}
	if (refuses_syn || answers_stray || step->relax & TP_RELAX_SEQUENCE) {
		*step->own.progress |= RESET;
		return TP_TCP_PASS;
	}
	if (*step->own.progress & *step->peer.progress & BEGUN)
		return track_reset_in_window(step);

	/* With one side unheard there is no window yet, only the other's own numbers. */
	bool is_exact = *step->own.progress & BEGUN
				? segment->sequence == step->own.wing->own.end
				: *step->peer.progress & PICKED_UP &&
					  segment->sequence == step->peer.wing->peer.end;

	if (!is_exact)
		return TP_TCP_OUT_OF_WINDOW;
	*step->own.progress |= RESET;
	return TP_TCP_PASS;
}

/* Without the SYNs the window's scale is unknown, so it is taken to be the largest. Until the peer
 * has spoken, the copy of its bounds is made up from what this side says. */
static void pick_up(const struct step *step)
{
	struct tp_wing *wing = step->own.wing;
	const struct tp_segment *segment = &step->segment;

	*step->own.progress |= BEGUN | SYN_ACKED | PICKED_UP;
	*step->own.initial = segment->sequence - 1;
	set_scale(wing, TP_MAX_WINDOW_SCALE);
	tp_store(wing->own.end, segment->end);
	tp_store(wing->own.edge, segment->acknowledged);
	wing->peer = (struct tp_tcp_bounds){segment->acknowledged, segment->end};
}

static bool is_near(uint32_t a, uint32_t b)
{
	const uint32_t in_flight = UINT32_C(1) << 26;

	return a - b + in_flight <= 2 * in_flight;
}

/* Either first segment can be a keep-alive or a repeat, from below what its side has sent. What the
 * other side acknowledges is then the better measure. */
static enum tp_tcp_verdict pick_up_second_side(const struct step *step)
{
	struct tp_wing *own = step->own.wing, *peer = step->peer.wing;
	const struct tp_segment *segment = &step->segment;

	if (step->relax & TP_RELAX_SEQUENCE) {
		pick_up(step);
		return TP_TCP_PASS;
	}
	if (!is_near(segment->acknowledged, peer->own.end) ||
	    !is_near(segment->sequence, peer->peer.end))
		return TP_TCP_OUT_OF_WINDOW;
	pick_up(step);
	if (tp_sequence_before(peer->own.end, segment->acknowledged))
		peer->own.end = segment->acknowledged;
	if (tp_sequence_before(own->own.end, peer->peer.end))
		own->own.end = peer->peer.end;
	return TP_TCP_PASS;
}

static enum tp_tcp_verdict admit_before_both_spoke(const struct step *step)
{
	if (*step->peer.progress & PICKED_UP)
		return pick_up_second_side(step);
	if (!step->from_client || !(step->relax & TP_RELAX_SYN))
		return TP_TCP_WRONG_STATE;
	pick_up(step);
	return TP_TCP_PASS;
}

static enum tp_tcp_verdict admit_in_window(const struct step *step)
{
	if (!(*step->peer.progress & SYN_ACKED) && !acknowledges_syn(step))
		return TP_TCP_OUT_OF_WINDOW;
	return tp_window_admits(step->own.wing, step->peer.wing, &step->segment)
		       ? TP_TCP_PASS
		       : TP_TCP_OUT_OF_WINDOW;
}

static enum tp_tcp_verdict track_ack(const struct step *step)
{
	const struct tp_segment *segment = &step->segment;
	bool both_begun = *step->own.progress & *step->peer.progress & BEGUN;

	if (step->record->state == TP_TCP_SYN_SENT && !step->from_client)
		return pass_stray(step, segment->acknowledged);

	enum tp_tcp_verdict verdict =
		both_begun ? admit_in_window(step) : admit_before_both_spoke(step);

	if (verdict != TP_TCP_PASS)
		return verdict;
	tp_window_advance(step->own.wing, segment);
	if (segment->flags & TP_TCP_FIN)
		*step->own.progress |= FIN_SENT;
	if (both_begun)
		*step->peer.progress |= SYN_ACKED;
	/* The first FIN's acknowledgement may go express, but the second FIN repeats it. */
	if (*step->own.progress & *step->peer.progress & FIN_SENT &&
	    segment->acknowledged == tp_load(step->peer.wing->own.end))
		*step->peer.progress |= FIN_ACKED;
	*step->own.progress &= ~RESET_IN_DOUBT;
	*step->peer.progress &= ~RESET_IN_DOUBT;
	return TP_TCP_PASS;
}

bool tp_tcp_may_open(const struct tp_packet *packet, unsigned relax)
{
	unsigned flags = tp_segment_read(packet).flags;

	return flags == TP_TCP_SYN || (flags == TP_TCP_ACK && relax & TP_RELAX_SYN);
}

/* A one-way stream that nobody checks would otherwise never go express. */
static unsigned watched_in(const struct tp_session *session, enum tp_tcp_state state)
{
	bool is_unchecked = state == TP_TCP_PICKED_UP && session->relax & TP_RELAX_SEQUENCE;

	return is_unchecked ? 1 << TP_TO_CLIENT : tp_tcp_states[state].watched;
}

void tp_tcp_set_holds(struct tp_session *session)
{
	tp_store(session->holds,
		 (session->holds & ~TP_HOLD(TP_HELD_BY_TCP, TP_BOTH_DIRECTIONS)) |
			 TP_HOLD(TP_HELD_BY_TCP, watched_in(session, session->tcp.state)));
}

static struct side side_of(struct tp_tcp_record *record, struct tp_wing *wings, unsigned direction)
{
	return (struct side){&wings[direction], &record->progress[direction],
			     &record->initial[direction]};
}

enum tp_tcp_verdict tp_tcp_track(struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS],
				 enum tp_direction direction, const struct tp_packet *packet,
				 uint64_t now_ms)
{
	struct tp_tcp_record *record = &session->tcp;
	struct step step = {
		.own = side_of(record, wings, direction),
		.peer = side_of(record, wings, !direction),
		.record = record,
		.packet = packet,
		.segment = tp_segment_read(packet),
		.relax = session->relax,
		.from_client = direction == TP_TO_SERVER,
	};
	enum tp_tcp_verdict verdict;

	if (step.segment.flags & TP_TCP_RST)
		verdict = track_reset(&step);
	else if (step.segment.flags == TP_TCP_SYN)
		verdict = track_syn(&step);
	else if (step.segment.flags & TP_TCP_SYN)
		verdict = track_syn_ack(&step);
	else
		verdict = track_ack(&step);

	enum tp_tcp_state state = states_by_progress[record->progress[0]][record->progress[1]];

	if (state == TP_TCP_CLOSED && record->state != TP_TCP_CLOSED) {
		/* One by one: a load of both would wait for the byte that was just stored. */
		for (unsigned i = 0; i < TP_DIRECTIONS; i++)
			tp_store(record->progress[i], record->progress[i] & ~CHALLENGED);
		record->closed_ms = (uint32_t)now_ms;
	}
	tp_store(record->state, state);
	tp_tcp_set_holds(session);
	return verdict;
}

/* Without the server's SYN its scale is unknown, and is taken to be the largest. */
void tp_tcp_skip_handshake(struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS])
{
	struct tp_tcp_record *record = &session->tcp;
	unsigned client_scale = offered_scale(record, true);

	if (record->state == TP_TCP_SYN_SENT && client_scale != TP_NO_WINDOW_SCALE) {
		set_scale(&wings[TP_TO_SERVER], client_scale);
		set_scale(&wings[TP_TO_CLIENT], TP_MAX_WINDOW_SCALE);
	}
	if (record->state == TP_TCP_PICKED_UP)
		set_scale(&wings[TP_TO_CLIENT], TP_MAX_WINDOW_SCALE);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		record->progress[i] = (record->progress[i] & ~CHALLENGED) | BEGUN | SYN_ACKED;
	if (record->state == TP_TCP_SYN_SENT)
		tp_store(record->state, TP_TCP_SYN_RECEIVED);
}

bool tp_tcp_may_have_sent(const struct tp_wing *sender, const struct tp_wing *receiver,
			  uint32_t sequence)
{
	return tp_load(sender->own.end) - sequence <=
		       tp_window_reach(tp_load(receiver->window_logs)) ||
	       sender->flags & TP_WING_ANY_SEQUENCE;
}
