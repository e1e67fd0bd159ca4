#include "exchange.h"

enum {
	SYN = RTE_TCP_SYN_FLAG,
	ACK = RTE_TCP_ACK_FLAG,
	PSH = RTE_TCP_PSH_FLAG,
	FIN = RTE_TCP_FIN_FLAG,
	DATA = 4, /* The bytes of a request and of a reply. */
	SEND_BURST = 64,
};

/* A frame of the exchange, with sequence numbers counted from the session's first. */
struct step {
	enum side from;
	uint8_t flags, sequence, acknowledgement, payload;
};

static const struct step udp_opening[] = {
	{INSIDE, .payload = sizeof(struct payload)},
	{OUTSIDE, .payload = sizeof(struct payload)},
};

static const struct step tcp_opening[] = {
	{INSIDE, SYN, 0, 0, 0},
	{OUTSIDE, SYN | ACK, 0, 1, 0},
	{INSIDE, ACK, 1, 1, 0},
};

static const struct step tcp_connection[] = {
	{INSIDE, SYN, 0, 0, 0},
	{OUTSIDE, SYN | ACK, 0, 1, 0},
	{INSIDE, PSH | ACK, 1, 1, DATA},
	{OUTSIDE, FIN | PSH | ACK, 1, 1 + DATA, DATA},
	{INSIDE, FIN | ACK, 1 + DATA, 2 + DATA, 0},
	{OUTSIDE, ACK, 2 + DATA, 2 + DATA, 0},
};

struct script {
	const struct step *steps;
	unsigned length;
	struct shape shapes[RTE_DIM(tcp_connection)];
	/* By the side that a frame comes out on and its flags: the step after it, or 0 if unknown.
	 */
	uint8_t next[SIDES][UINT8_MAX + 1];
};

struct cue {
	uint32_t session;
	unsigned step;
};

static void write_script(struct script *script, const struct workload *workload,
			 enum exchange_end until)
{
	if (!workload->tcp)
		*script = (struct script){.steps = udp_opening, RTE_DIM(udp_opening)};
	else if (until == UNTIL_OPEN)
		*script = (struct script){.steps = tcp_opening, RTE_DIM(tcp_opening)};
	else
		*script = (struct script){.steps = tcp_connection, RTE_DIM(tcp_connection)};
	if (until == UNTIL_FIRST)
		script->length = 1;

	for (unsigned i = 0; i < script->length; i++) {
		const struct step *step = &script->steps[i];

		script->shapes[i] = frame_shape(workload, step->from, step->payload, step->flags);
		script->next[step->from == INSIDE ? OUTSIDE : INSIDE][step->flags] = i + 1;
	}
}

static void play(struct worker *worker, const struct script *script, enum side from,
		 const struct cue *cues, unsigned count)
{
	const struct workload *workload = worker->workload;
	struct rte_mbuf **frames = lane_append(&worker->lanes[from], count);

	for (unsigned i = 0; i < count; i++) {
		const struct step *step = &script->steps[cues[i].step];
		uint32_t first = first_sequence(cues[i].session);
		struct marks marks = {
			.sequence = first + step->sequence,
			.acknowledgement = step->flags & ACK ? first + step->acknowledgement : 0,
		};

		frame_write(frames[i], workload->ipv6, workload->tcp, &script->shapes[cues[i].step],
			    workload_flow(workload, from, cues[i].session), marks);
	}
	advance(&worker->tally.progress.sent, count);
	lane_flush(&worker->lanes[from]);
}

static struct cue recognise(const struct workload *workload, const struct script *script,
			    enum side side, const struct rte_mbuf *frame)
{
	const struct rte_tcp_hdr *tcp = frame_tcp(workload, frame);

	if (!workload->tcp)
		return (struct cue){frame_payload(workload, frame)->session, script->next[side][0]};
	return (struct cue){rte_be_to_cpu_32(tcp->sent_seq) >> SEQUENCE_SHIFT,
			    script->next[side][tcp->tcp_flags]};
}

static void learn_translation(struct workload *workload, uint32_t session,
			      const struct rte_mbuf *frame)
{
	struct flow flow = frame_flow(workload, frame);

	workload->sessions[session].public = flow.source;
	workload->sessions[session].public_port = flow.source_port;
}

/* A wrong frame ends its session, so that the rest can go on. */
static void answer(struct worker *worker, const struct script *script, enum side side,
		   struct rte_mbuf **frames, unsigned count)
{
	struct workload *workload = worker->workload;
	struct cue cues[SEND_BURST];
	unsigned answers = 0;

	for (unsigned i = 0; i < count; i++) {
		struct cue cue = recognise(workload, script, side, frames[i]);

		if (cue.step == 0)
			cue.session = MAX_SESSIONS; /* Nothing like it was sent: the check fails. */
		if (cue.step == 1 && cue.session < workload->session_count)
			learn_translation(workload, cue.session, frames[i]);
		if (worker_check(worker, side, frames[i], cue.session) && cue.step < script->length)
			cues[answers++] = cue;
	}
	play(worker, script, side, cues, answers);
	advance(&worker->tally.progress.received, count);
	advance(&worker->tally.progress.finished, count - answers);
}

/* Returns how many frames came. Answers leave in short bursts, so that the device has work while
 * the rest are checked. */
static unsigned serve(struct worker *worker, const struct script *script, enum side side)
{
	struct rte_mbuf *frames[LANE_BURST];

	if (!lane_flush(&worker->lanes[side]))
		return 0;

	unsigned count = worker_receive(worker, side, frames, LANE_BURST);

	for (unsigned done = 0; done < count; done += SEND_BURST)
		answer(worker, script, side, frames + done,
		       RTE_MIN(count - done, (unsigned)SEND_BURST));
	lane_release(frames, count);
	return count;
}

/* Returns whether it began any. */
static bool begin_sessions(struct worker *worker, const struct script *script, unsigned window)
{
	uint64_t *begun = &worker->tally.progress.begun;
	struct progress all = crew_progress();
	int64_t room = window - (int64_t)(all.begun - all.finished);
	int64_t count = RTE_MIN(room, (int64_t)(worker->share.count - *begun));
	struct cue cues[SEND_BURST];

	if (count <= 0 || !lane_flush(&worker->lanes[INSIDE]))
		return false;
	count = RTE_MIN(count, SEND_BURST);
	for (unsigned i = 0; i < count; i++)
		cues[i] = (struct cue){worker->share.first + *begun + i, 0};
	advance(begun, count);
	play(worker, script, INSIDE, cues, count);
	return true;
}

void exchange_job(struct worker *worker, const void *argument)
{
	const struct exchange_order *order = argument;
	struct progress progress = {0};
	struct script script;

	write_script(&script, worker->workload, order->until);

	uint64_t start = rte_rdtsc(), last_news = start;

	while (progress.finished < worker->workload->session_count && !crew_is_interrupted()) {
		uint64_t now = rte_rdtsc(), received = progress.received;

		while (begin_sessions(worker, &script, order->window))
			continue;

		unsigned count = serve(worker, &script, OUTSIDE) + serve(worker, &script, INSIDE);

		/* One frame of each session is on its way, so the device has all the others. */
		if (count <= order->window / 2)
			worker->tally.backlogged += count;
		progress = crew_progress();
		if (progress.received != received)
			last_news = rte_rdtsc();
		else if (now > last_news + order->patience)
			break;
	}
	worker->tally.cycles = last_news - start;
}
