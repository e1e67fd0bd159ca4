#include "playback.h"

#include <err.h>
#include <stdlib.h>

struct record {
	uint16_t side, length;
};

static void discard_arrivals(struct worker *worker, const void *order __rte_unused)
{
	struct rte_mbuf *frames[LANE_BURST];

	for (enum side side = INSIDE; side < SIDES; side++) {
		unsigned count = lane_receive(&worker->lanes[side], frames, LANE_BURST);

		lane_release(frames, count);
		advance(&worker->tally.progress.received, count);
	}
}

static struct rte_mbuf *read_frame(FILE *file, const struct lane *lane, uint16_t length)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(lane->used);
	char *bytes = frame ? rte_pktmbuf_append(frame, length) : NULL;

	if (!bytes || fread(bytes, 1, length, file) != length)
		errx(EXIT_FAILURE, "cannot play a frame of %u bytes", length);
	return frame;
}

static void send_all(struct worker *worker, FILE *file)
{
	struct record record;

	while (!crew_is_interrupted() && fread(&record, sizeof(record), 1, file) == 1) {
		struct lane *lane = &worker->lanes[record.side % SIDES];

		lane->outbox[lane->waiting++] = read_frame(file, lane, record.length);
		advance(&worker->tally.progress.sent, 1);
		do
			discard_arrivals(worker, NULL);
		while (!lane_flush(lane) && !crew_is_interrupted());
	}
}

void playback_job(struct worker *worker, const void *argument)
{
	const struct playback_order *order = argument;

	if (worker->index == 0) {
		FILE *file = fopen(order->path, "rb");

		if (!file)
			err(EXIT_FAILURE, "%s", order->path);
		send_all(worker, file);
		fclose(file);
	}
	worker_settle(worker, discard_arrivals, order, order->patience);
}
