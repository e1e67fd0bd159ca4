#include "watch.h"

#include <time.h>

enum {
	/* Longer than the stream's frames, which so need not be read. */
	FRAME_SIZE = 99,
	MAX_LAPS = 1 << 20,
};

static struct {
	struct shape shapes[SIDES];
	uint32_t position, finished_laps, wanted_laps;
	double lap_ends[MAX_LAPS];
} watch;

static bool is_watcher(const struct worker *worker)
{
	return worker->workload->watched > 0 && worker->index == 0;
}

static double monotonic_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

void watch_begin(const struct worker *worker)
{
	const struct workload *workload = worker->workload;

	if (!is_watcher(worker))
		return;
	for (enum side side = INSIDE; side < SIDES; side++)
		watch.shapes[side] =
			frame_shape(workload, side, FRAME_SIZE - frame_overhead(workload), 0);
	watch.position = watch.finished_laps = watch.wanted_laps = 0;
}

void watch_send(struct worker *worker)
{
	const struct workload *workload = worker->workload;

	if (!is_watcher(worker) || watch.finished_laps == MAX_LAPS)
		return;

	enum side from = watch.position % SIDES;
	uint32_t session = workload->session_count - 1 - watch.position / SIDES;

	frame_write(*lane_append(&worker->lanes[from], 1), workload->ipv6, false,
		    &watch.shapes[from], workload_flow(workload, from, session),
		    (struct marks){.stamp = watch.finished_laps + 1});
	if (++watch.position == SIDES * workload->watched) {
		watch.lap_ends[watch.finished_laps++] = monotonic_seconds();
		watch.position = 0;
	}
}

bool watch_wants_more(const struct worker *worker)
{
	if (!is_watcher(worker))
		return false;
	if (watch.wanted_laps == 0)
		watch.wanted_laps = RTE_MIN(watch.finished_laps + 2, (uint32_t)MAX_LAPS);
	return watch.finished_laps < watch.wanted_laps;
}

/* The device may also answer a barred frame with an ICMP error. */
static void take(struct worker *worker, struct rte_mbuf *frame)
{
	uint64_t lap = frame_payload(worker->workload, frame)->stamp;

	if (frame_is_ours(worker->workload, frame))
		worker->tally.watched_lap = RTE_MAX(worker->tally.watched_lap, lap);
	lane_release(&frame, 1);
}

unsigned watch_sift(struct worker *worker, struct rte_mbuf **frames, unsigned count)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < count; i++) {
		if (frames[i]->data_len < RTE_ETHER_MIN_LEN)
			frames[kept++] = frames[i];
		else
			take(worker, frames[i]);
	}
	return kept;
}

double watch_barred_by(const struct tally *total)
{
	uint64_t lap = total->watched_lap;

	return lap > 0 && lap < watch.finished_laps ? watch.lap_ends[lap] : 0;
}
