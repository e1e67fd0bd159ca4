/* The workers, one on each core but the main one, and what they count during a job.
 *
 * Ownership: during a job a worker alone writes its own structure, and others read only its
 * progress. Between jobs the workers sleep and the main thread has everything.
 * A frame may come back to any worker, so only sums over the crew mean anything. */
#pragma once

#include "frame.h"
#include "histogram.h"
#include "ports.h"

struct progress {
	uint64_t sent, received;
	uint64_t begun, finished; /* Sessions */
	uint64_t settling; /* Workers that have sent their last */
};

/* What befalls the traffic that is not the workload's sessions. */
enum event {
	OPEN_WITHOUT_ROOM, /* The sessions' frames that a full ring kept from being sent. */
	FORGED_SENT,
	FORGED_WITHOUT_ROOM,
	FORGED_AT_SERVER,
	FORGED_ANSWERED,
	HONEST_BEGUN,
	HONEST_REPEATS, /* SYNs sent again. */
	HONEST_HELD, /* Clients that were given no window at first. */
	HONEST_ASTRAY, /* Segments that no end could accept. */
	HONEST_SUCCEEDED,
	OTHER_WITHOUT_ROOM, /* Frames of honest clients, and of the server. */
	EVENTS
};

extern const char *const event_names[EVENTS];

struct tally {
	struct progress progress __rte_cache_aligned;
	uint64_t checked __rte_cache_aligned;
	uint64_t flaws[FLAWS];
	uint64_t events[EVENTS];
	uint64_t watched_lap; /* The latest from which a frame came through, counted from 1. */
	/* Frames received while the device had at least half of the window still to forward. */
	uint64_t backlogged;
	uint64_t cycles, longest_pause;
	struct histogram latency;
};

struct worker {
	unsigned index;
	struct workload *workload;
	struct block share; /* The sessions that it begins and sends for. */
	struct lane lanes[SIDES];
	struct tally tally;
};

typedef void job_function(struct worker *worker, const void *order);

void crew_init(struct workload *workload);
unsigned crew_size(void);

/* Runs a job on every worker, and returns the sum of their tallies, valid until the next job.
 * Input on the descriptor asks the job to end early. */
const struct tally *crew_run(job_function *job, const void *order, int interruption);

bool crew_is_interrupted(void);
struct progress crew_progress(void);

static inline int64_t on_the_way(struct progress progress)
{
	return (int64_t)(progress.sent - progress.received);
}

/* Adds to a count of the worker's own progress. */
static inline void advance(uint64_t *count, uint64_t by)
{
	__atomic_store_n(count, *count + by, __ATOMIC_RELEASE);
}

/* Checks a frame and counts the outcome. Returns whether it is right. */
static inline bool worker_check(struct worker *worker, enum side side, const struct rte_mbuf *frame,
				uint32_t session)
{
	enum flaw flaw = frame_check(worker->workload, side, frame, session);

	worker->tally.checked++;
	worker->tally.flaws[flaw]++;
	return flaw == FLAW_NONE;
}

/* Receives the workload's frames and frees all others. The caller counts and frees them. */
unsigned worker_receive(struct worker *worker, enum side side, struct rte_mbuf **frames,
			unsigned most);

typedef void receive_function(struct worker *worker, const void *order);

/* Receives until all that the crew sent is back, or nothing has come for `patience` cycles. */
void worker_settle(struct worker *worker, receive_function *receive, const void *order,
		   uint64_t patience);
