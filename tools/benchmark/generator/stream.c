#include "stream.h"

#include "watch.h"

#include <stdlib.h>

enum {
	SEND_BURST = 64, /* For both sides together. */
	CHECK_PERIOD = 127, /* A prime, so that the sample keeps in step with nothing. */
	/* A segment acknowledges only what was sent this many frames ago, so the device saw it. */
	ACKNOWLEDGEMENT_LAG = 4096,
};

/* A lap sends one frame of each flow. */
struct route {
	struct flow *flows;
	uint32_t position;
	uint64_t lap;
	struct shape shapes[SIZE_CYCLE];
	unsigned next_shape;
};

static struct __rte_cache_aligned sender {
	struct route routes[SIDES];
	uint32_t flow_count;
	enum side next_side;
	unsigned until_check;
} senders[RTE_MAX_LCORE];

void stream_prepare_job(struct worker *worker, const void *order __rte_unused)
{
	uint32_t unwatched = worker->workload->session_count - worker->workload->watched;
	struct block own = worker->share;

	own.count = RTE_MIN(own.count, unwatched - RTE_MIN(own.first, unwatched));
	senders[worker->index].flow_count = own.count;
	for (enum side side = INSIDE; side < SIDES; side++) {
		struct route *route = &senders[worker->index].routes[side];

		free(route->flows);
		*route = (struct route){
			.flows = workload_shuffled_flows(worker->workload, side, own)};
	}
}

void stream_begin(const struct worker *worker, const unsigned sizes[SIZE_CYCLE])
{
	unsigned overhead = frame_overhead(worker->workload);

	for (enum side side = INSIDE; side < SIDES; side++) {
		for (unsigned i = 0; i < SIZE_CYCLE; i++)
			senders[worker->index].routes[side].shapes[i] = frame_shape(
				worker->workload, side, sizes[i] - overhead, RTE_TCP_ACK_FLAG);
	}
}

static __rte_always_inline void write_frames(struct route *route, uint32_t flow_count, bool ipv6,
					     bool tcp, struct rte_mbuf **frames, unsigned count,
					     uint64_t stamp)
{
	uint64_t lap = route->lap, lag = 2 + ACKNOWLEDGEMENT_LAG / SIDES / flow_count;
	unsigned position = route->position, next_shape = route->next_shape;
	const struct flow *flows = route->flows;

	for (unsigned i = 0; i < count; i++) {
		struct flow flow = flows[position];
		const struct shape *shape =
			&route->shapes[(tcp ? flow.session : next_shape++) % SIZE_CYCLE];
		uint32_t first = first_sequence(flow.session) + 1;
		struct marks marks = {
			.sequence = first + lap * shape->payload_length,
			.acknowledgement =
				first + (lap > lag ? lap - lag : 0) * shape->payload_length,
			.stamp = stamp,
		};

		__builtin_prefetch(&flows[position + SEND_BURST]);
		frame_write(frames[i], ipv6, tcp, shape, flow, marks);
		if (++position == flow_count) {
			position = 0;
			lap++;
		}
	}
	route->position = position;
	route->lap = lap;
	route->next_shape = next_shape % SIZE_CYCLE;
}

static void send_from(struct worker *worker, enum side side, unsigned count, bool timed)
{
	const struct workload *workload = worker->workload;
	struct route *route = &senders[worker->index].routes[side];
	struct rte_mbuf **frames = lane_append(&worker->lanes[side], count);
	uint32_t flows = senders[worker->index].flow_count;
	uint64_t stamp = timed ? rte_rdtsc() : 0;

	if (workload->ipv6)
		write_frames(route, flows, true, workload->tcp, frames, count, stamp);
	else if (workload->tcp)
		write_frames(route, flows, false, true, frames, count, stamp);
	else
		write_frames(route, flows, false, false, frames, count, stamp);
	lane_flush(&worker->lanes[side]);
}

/* The sides take turns at an odd frame, so neither gets ahead. */
void stream_send(struct worker *worker, unsigned count, bool timed)
{
	struct sender *sender = &senders[worker->index];
	enum side first = sender->next_side, second = first == INSIDE ? OUTSIDE : INSIDE;

	if (sender->flow_count == 0)
		return;
	advance(&worker->tally.progress.sent, count);
	send_from(worker, first, count - count / 2, timed);
	if (count > 1)
		send_from(worker, second, count / 2, timed);
	if (count % 2)
		sender->next_side = second;
}

static void record_latencies(struct worker *worker, struct rte_mbuf **frames, unsigned count)
{
	uint64_t now = rte_rdtsc();

	for (unsigned i = 0; i < count; i++)
		histogram_add(&worker->tally.latency,
			      now - frame_payload(worker->workload, frames[i])->stamp);
}

void stream_take(struct worker *worker, enum side side, struct rte_mbuf **frames, unsigned count)
{
	unsigned *next = &senders[worker->index].until_check;

	for (; *next < count; *next += CHECK_PERIOD)
		worker_check(worker, side, frames[*next],
			     frame_payload(worker->workload, frames[*next])->session);
	*next -= count;
	advance(&worker->tally.progress.received, count);
}

/* Reading a frame is most of the cost of receiving it, so it is avoided where it can be. */
static void receive_frames(struct worker *worker, const void *argument)
{
	const struct stream_order *order = argument;
	struct rte_mbuf *frames[LANE_BURST];

	for (enum side side = INSIDE; side < SIDES; side++) {
		unsigned count = order->timed || order->foreign
					 ? worker_receive(worker, side, frames, LANE_BURST)
					 : lane_receive(&worker->lanes[side], frames, LANE_BURST);

		if (worker->workload->watched > 0)
			count = watch_sift(worker, frames, count);
		if (count == 0)
			continue;
		if (order->timed)
			record_latencies(worker, frames, count);
		stream_take(worker, side, frames, count);
		lane_release(frames, count);
	}
}

/* Frames that are late stay due, so a pause lowers the rate only if it is never made up. */
static unsigned frames_to_send(const struct worker *worker, const struct stream_order *order,
			       uint64_t elapsed, int64_t outstanding)
{
	uint64_t count = SEND_BURST;

	if (order->frames_per_cycle > 0) {
		double part = (double)worker->share.count / worker->workload->session_count;
		uint64_t due = elapsed * order->frames_per_cycle * part;

		count = RTE_MIN(count, due - worker->tally.progress.sent);
	}
	if (order->window == 0)
		return count;
	count = RTE_MIN(count, order->window);
	return outstanding + (int64_t)count <= order->window ? count : 0;
}

/* The watch may prolong a stream, unless the device has fallen silent. */
static bool goes_on(const struct worker *worker, const struct stream_order *order, uint64_t elapsed,
		    uint64_t silent_since)
{
	if (elapsed < order->cycles && !crew_is_interrupted())
		return true;
	return watch_wants_more(worker) &&
	       (silent_since == 0 || rte_rdtsc() - silent_since < order->patience);
}

void stream_job(struct worker *worker, const void *argument)
{
	const struct stream_order *order = argument;
	struct tally *tally = &worker->tally;
	uint64_t received = 0, silent_since = 0;

	stream_begin(worker, order->sizes);
	watch_begin(worker);

	uint64_t start = rte_rdtsc(), now = start;

	for (; goes_on(worker, order, now - start, silent_since); now = rte_rdtsc()) {
		uint64_t own = tally->progress.received;

		receive_frames(worker, order);

		struct progress progress = crew_progress();

		if (on_the_way(progress) >= order->window / 2)
			tally->backlogged += tally->progress.received - own;

		/* A pause runs from one empty look to another, so the generator's own is none. */
		if (progress.received != received || on_the_way(progress) <= 0)
			silent_since = 0;
		else if (silent_since == 0)
			silent_since = rte_rdtsc();
		else
			tally->longest_pause = RTE_MAX(tally->longest_pause, now - silent_since);
		received = progress.received;

		unsigned count = frames_to_send(worker, order, now - start, on_the_way(progress));
		bool inside_free = lane_flush(&worker->lanes[INSIDE]);

		if (lane_flush(&worker->lanes[OUTSIDE]) && inside_free && count > 0) {
			watch_send(worker);
			stream_send(worker, count, order->timed);
		}
	}
	tally->cycles = now - start;
	worker_settle(worker, receive_frames, order, order->patience);
}
