#include "crew.h"

#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include <rte_launch.h>
#include <rte_malloc.h>

const char *const event_names[EVENTS] = {
	[OPEN_WITHOUT_ROOM] = "open-without-room",
	[FORGED_SENT] = "forged-sent",
	[FORGED_WITHOUT_ROOM] = "forged-without-room",
	[FORGED_AT_SERVER] = "forged-at-server",
	[FORGED_ANSWERED] = "forged-answered",
	[HONEST_BEGUN] = "honest-begun",
	[HONEST_REPEATS] = "honest-repeats",
	[HONEST_HELD] = "honest-held",
	[HONEST_ASTRAY] = "honest-astray",
	[HONEST_SUCCEEDED] = "honest-succeeded",
	[OTHER_WITHOUT_ROOM] = "other-without-room",
};

static struct {
	struct worker *workers;
	unsigned size;
	job_function *job;
	const void *order;
	bool interrupted;
	unsigned running;
	int done; /* An eventfd, so that the main thread takes no time from a worker's core. */
	struct tally total;
} crew;

unsigned crew_size(void)
{
	return rte_lcore_count() - 1;
}

void crew_init(struct workload *workload)
{
	uint64_t sessions = workload->session_count;

	crew.size = crew_size();
	crew.workers = rte_calloc(NULL, crew.size, sizeof(*crew.workers), RTE_CACHE_LINE_SIZE);
	crew.done = eventfd(0, 0);
	if (!crew.workers || crew.done < 0)
		errx(EXIT_FAILURE, "no memory for the workers");
	for (unsigned i = 0; i < crew.size; i++) {
		struct worker *worker = &crew.workers[i];
		uint32_t first = sessions * i / crew.size;

		worker->index = i;
		worker->workload = workload;
		worker->share = (struct block){first, sessions * (i + 1) / crew.size - first};
		for (enum side side = INSIDE; side < SIDES; side++)
			worker->lanes[side] = ports_lane(side, i);
	}
}

static int work(void *argument)
{
	struct worker *worker = argument;

	crew.job(worker, crew.order);
	for (enum side side = INSIDE; side < SIDES; side++)
		lane_discard(&worker->lanes[side]);
	if (__atomic_sub_fetch(&crew.running, 1, __ATOMIC_ACQ_REL) == 0)
		eventfd_write(crew.done, 1);
	return 0;
}

static void await_workers(int interruption)
{
	struct pollfd events[] = {{crew.done, POLLIN, 0}, {interruption, POLLIN, 0}};
	eventfd_t ignored;

	while (poll(events, RTE_DIM(events), -1) < 0 && errno == EINTR)
		continue;
	__atomic_store_n(&crew.interrupted, true, __ATOMIC_RELAXED);
	eventfd_read(crew.done, &ignored);
	rte_eal_mp_wait_lcore();
}

static void add_tally(struct tally *total, const struct tally *part)
{
	total->checked += part->checked;
	total->backlogged += part->backlogged;
	total->cycles = RTE_MAX(total->cycles, part->cycles);
	total->longest_pause = RTE_MAX(total->longest_pause, part->longest_pause);
	total->watched_lap = RTE_MAX(total->watched_lap, part->watched_lap);
	for (enum flaw flaw = FLAW_NONE; flaw < FLAWS; flaw++)
		total->flaws[flaw] += part->flaws[flaw];
	for (enum event event = 0; event < EVENTS; event++)
		total->events[event] += part->events[event];
	histogram_merge(&total->latency, &part->latency);
}

const struct tally *crew_run(job_function *job, const void *order, int interruption)
{
	unsigned lcore = rte_get_main_lcore();

	crew.job = job;
	crew.order = order;
	crew.interrupted = false;
	crew.running = crew.size;
	for (unsigned i = 0; i < crew.size; i++)
		crew.workers[i].tally = (struct tally){0};
	for (unsigned i = 0; i < crew.size; i++) {
		lcore = rte_get_next_lcore(lcore, true, true);
		rte_eal_remote_launch(work, &crew.workers[i], lcore);
	}
	await_workers(interruption);

	crew.total = (struct tally){.progress = crew_progress()};
	for (unsigned i = 0; i < crew.size; i++)
		add_tally(&crew.total, &crew.workers[i].tally);
	return &crew.total;
}

bool crew_is_interrupted(void)
{
	return __atomic_load_n(&crew.interrupted, __ATOMIC_RELAXED);
}

struct progress crew_progress(void)
{
	struct progress sum = {0};

	for (unsigned i = 0; i < crew.size; i++) {
		const struct progress *part = &crew.workers[i].tally.progress;

		sum.settling += __atomic_load_n(&part->settling, __ATOMIC_ACQUIRE);
		sum.received += __atomic_load_n(&part->received, __ATOMIC_ACQUIRE);
		sum.sent += __atomic_load_n(&part->sent, __ATOMIC_ACQUIRE);
		sum.finished += __atomic_load_n(&part->finished, __ATOMIC_ACQUIRE);
		sum.begun += __atomic_load_n(&part->begun, __ATOMIC_ACQUIRE);
	}
	return sum;
}

unsigned worker_receive(struct worker *worker, enum side side, struct rte_mbuf **frames,
			unsigned most)
{
	unsigned count = lane_receive(&worker->lanes[side], frames, most), kept = 0;

	for (unsigned i = 0; i < count; i++)
		rte_prefetch0(frame_at(frames[i], 0));
	for (unsigned i = 0; i < count; i++) {
		if (frame_is_ours(worker->workload, frames[i]))
			frames[kept++] = frames[i];
		else
			rte_pktmbuf_free(frames[i]);
	}
	return kept;
}

/* A worker stays until all have come here, because what others still send may come back to it. */
void worker_settle(struct worker *worker, receive_function *receive, const void *order,
		   uint64_t patience)
{
	uint64_t last_news = rte_rdtsc(), received = 0;

	advance(&worker->tally.progress.settling, 1);
	for (;;) {
		uint64_t now = rte_rdtsc();

		for (enum side side = INSIDE; side < SIDES; side++)
			lane_flush(&worker->lanes[side]);
		receive(worker, order);

		struct progress progress = crew_progress();

		if (progress.received != received || progress.settling < crew.size) {
			received = progress.received;
			last_news = rte_rdtsc();
		} else if (on_the_way(progress) <= 0 || now > last_news + patience) {
			return;
		}
	}
}
