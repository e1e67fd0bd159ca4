#include "siege.h"

#include "flood.h"
#include "honest.h"

enum {
	TICKS_PER_SECOND = 40000,
	TICKS_IN_A_PAUSE = 8, /* A turn that takes longer was interrupted. */
	RECEIVE_BURST = LANE_BURST / 2, /* An end may answer with two frames. */
};

/* Nobody else's traffic stops while the generator is off its CPU, and then arrives all at once. So
 * after a pause its schedule runs this much faster than the clock, until it has caught up. */
static const double catch_up = 1.25;

static bool is_of_open_session(const struct workload *workload, const struct rte_mbuf *frame)
{
	return frame_tcp(workload, frame)->tcp_flags == RTE_TCP_ACK_FLAG &&
	       frame_tcp_data_length(workload, frame) > 0;
}

static unsigned receive_on(struct worker *worker, enum side side)
{
	struct rte_mbuf *frames[RECEIVE_BURST], *of_open[RECEIVE_BURST];
	unsigned count = worker_receive(worker, side, frames, RECEIVE_BURST), open_count = 0;

	for (unsigned i = 0; i < count; i++) {
		if (is_of_open_session(worker->workload, frames[i]))
			of_open[open_count++] = frames[i];
		else if (!flood_take(worker, side, frames[i]))
			honest_take(worker, side, frames[i]);
	}
	stream_take(worker, side, of_open, open_count);
	lane_release(frames, count);
	worker->tally.events[OTHER_WITHOUT_ROOM] += lane_flush_or_lose(&worker->lanes[side]);
	return count;
}

/* It empties the rings, so that the device has room for whatever is sent next. */
static void receive_all(struct worker *worker, const void *order __rte_unused)
{
	for (enum side side = INSIDE; side < SIDES; side++)
		while (receive_on(worker, side) == RECEIVE_BURST)
			continue;
}

static void offer_open(struct worker *worker, const struct siege_order *order __rte_unused,
		       unsigned count)
{
	stream_send(worker, count, false);

	uint64_t lost = lane_flush_or_lose(&worker->lanes[INSIDE]) +
			lane_flush_or_lose(&worker->lanes[OUTSIDE]);

	advance(&worker->tally.progress.sent, -lost);
	worker->tally.events[OPEN_WITHOUT_ROOM] += lost;
}

static void offer_honest(struct worker *worker, const struct siege_order *order, unsigned count)
{
	int64_t first = honest_connect(worker, count);

	for (int second = 0; second <= order->repeats; second++) {
		if (second > 0)
			honest_repeat(worker, first - (int64_t)(second * order->per_second[HONEST]),
				      count);
		worker->tally.events[OTHER_WITHOUT_ROOM] +=
			lane_flush_or_lose(&worker->lanes[INSIDE]);
	}
}

static void offer_forged(struct worker *worker, const struct siege_order *order __rte_unused,
			 unsigned count)
{
	flood_send(worker, count);

	unsigned lost = lane_flush_or_lose(&worker->lanes[INSIDE]);

	worker->tally.events[FORGED_SENT] += count - lost;
	worker->tally.events[FORGED_WITHOUT_ROOM] += lost;
}

/* The flood goes first, so that the others have no better chance of the last room in a ring. */
static void offer_due(struct worker *worker, const struct siege_order *order, uint64_t scheduled,
		      uint64_t offered[PARTIES])
{
	static void (*const offer[PARTIES])(struct worker *, const struct siege_order *,
					    unsigned) = {
		[OPEN] = offer_open, [HONEST] = offer_honest, [FORGED] = offer_forged};
	double own_seconds = (double)scheduled / rte_get_tsc_hz() / crew_size();

	for (enum party party = PARTIES; party-- > 0;) {
		uint64_t due = own_seconds * order->per_second[party];

		while (offered[party] < due) {
			unsigned count = RTE_MIN(due - offered[party], (uint64_t)LANE_BURST);

			offer[party](worker, order, count);
			offered[party] += count;
		}
	}
}

void siege_job(struct worker *worker, const void *argument)
{
	const struct siege_order *order = argument;
	uint64_t tick = rte_get_tsc_hz() / TICKS_PER_SECOND;
	uint64_t offered[PARTIES] = {0}, scheduled = 0, elapsed = 0;

	stream_begin(worker, order->sizes);

	uint64_t start = rte_rdtsc();

	while (elapsed < order->cycles && !crew_is_interrupted()) {
		receive_all(worker, order);

		uint64_t turn = rte_rdtsc() - start - elapsed;

		if (turn < tick)
			continue;
		elapsed += turn;
		scheduled += catch_up * RTE_MIN(turn, TICKS_IN_A_PAUSE * tick);
		scheduled = RTE_MIN(scheduled, RTE_MIN(elapsed, order->cycles));
		offer_due(worker, order, scheduled, offered);
	}
	worker->tally.cycles = elapsed;
	for (start = rte_rdtsc(); rte_rdtsc() - start < order->patience;)
		receive_all(worker, order);
	worker_settle(worker, receive_all, order, order->patience);
}
