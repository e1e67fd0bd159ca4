#include "tunnel.h"

#include <err.h>
#include <stdlib.h>

enum {
	SEND_BURST = 64
};

struct batch {
	unsigned packets;
	unsigned frames_per_packet[SIDES];
	struct rte_mbuf *frames[SIDES][TUNNEL_BATCH];
};

/* The sessions in a shuffled order, and what their frames look like in the clear. */
struct source {
	struct flow *flows;
	uint64_t turns;
	struct shape shape;
};

static enum side opposite(enum side side)
{
	return side == INSIDE ? OUTSIDE : INSIDE;
}

static unsigned frame_count(const struct batch *batch, enum side side)
{
	return batch->packets * batch->frames_per_packet[side];
}

static void allocate(const struct lane *lane, struct rte_mbuf **frames, unsigned count)
{
	if (rte_pktmbuf_alloc_bulk(lane->used, frames, count) != 0)
		errx(EXIT_FAILURE, "port %u does not give its buffers back", lane->port);
}

static void write_clear(const struct workload *workload, struct source *source,
			struct rte_mbuf *frame)
{
	struct flow flow = source->flows[source->turns++ % workload->session_count];

	memset(frame_at(frame, 0), 0, source->shape.length);
	frame_write(frame, false, false, &source->shape, flow, (struct marks){0});
}

static void make(const struct worker *worker, const struct tunnel_order *order,
		 struct source *source, struct batch *batch, struct rte_mbuf *scratch)
{
	struct rte_mbuf **frames = batch->frames[order->from];
	unsigned count = frame_count(batch, order->from);

	allocate(&worker->lanes[order->from], frames, count);
	for (unsigned i = 0; i < count; i += batch->frames_per_packet[order->from]) {
		write_clear(worker->workload, source, order->from == INSIDE ? frames[i] : scratch);
		if (order->from == OUTSIDE)
			peer_seal(worker->workload, &order->peers, scratch, &frames[i]);
	}
}

/* The timed part, which reads no frame. Returns how many came out. */
static unsigned cross(struct worker *worker, const struct tunnel_order *order, struct batch *batch)
{
	enum side from = order->from, to = opposite(from);
	const struct lane *entry = &worker->lanes[from];
	unsigned to_send = frame_count(batch, from), to_receive = frame_count(batch, to);
	unsigned window = order->window / batch->frames_per_packet[OUTSIDE];
	unsigned sent = 0, received = 0;
	uint64_t start = rte_rdtsc(), last_news = start;

	while (received < to_receive && rte_rdtsc() - last_news < order->patience) {
		unsigned count = lane_receive(&worker->lanes[to], batch->frames[to] + received,
					      RTE_MIN(to_receive - received, (unsigned)LANE_BURST));

		received += count;
		if (count > 0)
			last_news = rte_rdtsc();

		unsigned waiting = sent / batch->frames_per_packet[from] -
				   received / batch->frames_per_packet[to];

		if (waiting >= window / 2)
			worker->tally.backlogged += count;
		if (sent < to_send && waiting + SEND_BURST <= window)
			sent += rte_eth_tx_burst(entry->port, entry->queue,
						 batch->frames[from] + sent,
						 RTE_MIN(to_send - sent, (unsigned)SEND_BURST));
	}
	worker->tally.cycles += last_news - start;
	histogram_add(&worker->tally.latency, last_news - start);
	rte_pktmbuf_free_bulk(batch->frames[from] + sent, to_send - sent);
	return received;
}

static void check_clear(struct worker *worker, enum side side, const struct rte_mbuf *frame)
{
	worker_check(worker, side, frame, frame_payload(worker->workload, frame)->session);
}

static void check(struct worker *worker, const struct tunnel_order *order,
		  const struct batch *batch, struct rte_mbuf *scratch)
{
	enum side side = opposite(order->from);
	struct rte_mbuf *const *frames = batch->frames[side];
	unsigned each = batch->frames_per_packet[side];

	for (unsigned i = 0; i < frame_count(batch, side); i += each) {
		if (side == INSIDE) {
			check_clear(worker, side, frames[i]);
		} else if (peer_open(worker->workload, &order->peers, &frames[i], each, scratch)) {
			check_clear(worker, side, scratch);
		} else {
			worker->tally.checked++;
			worker->tally.flaws[FLAW_ESP]++;
		}
	}
}

/* Frames are counted on the side where they come out, however many went in. */
void tunnel_job(struct worker *worker, const void *argument)
{
	const struct tunnel_order *order = argument;
	const struct workload *workload = worker->workload;
	struct progress *progress = &worker->tally.progress;
	enum side to = opposite(order->from);
	struct source source = {
		.flows = workload_shuffled_flows(workload, order->from, worker->share),
		.shape = frame_shape(workload, order->from, order->size - frame_overhead(workload),
				     0),
	};
	unsigned fragments = peer_fragments(source.shape.length);
	struct batch batch = {.packets = RTE_MIN(order->batch, TUNNEL_BATCH / fragments),
			      .frames_per_packet = {[INSIDE] = 1, [OUTSIDE] = fragments}};
	uint64_t end = rte_rdtsc() + order->cycles;
	struct rte_mbuf *scratch;

	allocate(&worker->lanes[INSIDE], &scratch, 1);
	while (on_the_way(*progress) == 0 && !crew_is_interrupted() &&
	       (source.turns < workload->session_count || rte_rdtsc() < end)) {
		make(worker, order, &source, &batch, scratch);

		unsigned received = cross(worker, order, &batch);

		advance(&progress->sent, frame_count(&batch, to));
		advance(&progress->received, received);
		if (on_the_way(*progress) == 0)
			check(worker, order, &batch, scratch);
		rte_pktmbuf_free_bulk(batch.frames[to], received);
	}
	rte_pktmbuf_free(scratch);
	free(source.flows);
}
