/* Sends frames of open sessions, half from each side, visiting the sessions in a shuffled order.
 *
 * Ownership: each worker has its own place in that order, which it keeps from one job to the next
 * because TCP's sequence numbers follow from it. */
#pragma once

#include "crew.h"

enum {
	SIZE_CYCLE = 12 /* Frame sizes repeat after this many, which suits IMIX. */
};

struct stream_order {
	/* With the frame check sequence. In TCP each session keeps one, so they must not change. */
	unsigned sizes[SIZE_CYCLE];
	uint64_t cycles;
	double frames_per_cycle; /* 0 is as fast as the generator can. */
	unsigned window; /* The most frames on their way. 0 is an open loop. */
	bool timed; /* UDP: stamp every frame and measure its latency. */
	bool foreign; /* The links may carry others' frames, so each must be looked at. */
	uint64_t patience; /* Cycles without a frame at the end, after which the rest are lost. */
};

/* Fixes the order. It must run each time that the sessions have been opened. */
job_function stream_prepare_job;
job_function stream_job;

/* The steps of the job, for one that mixes the sessions' frames with others. What the ports do not
 * take stays in the outboxes, and taken frames are still the caller's to free. */
void stream_begin(const struct worker *worker, const unsigned sizes[SIZE_CYCLE]);
void stream_send(struct worker *worker, unsigned count, bool timed);
void stream_take(struct worker *worker, enum side side, struct rte_mbuf **frames, unsigned count);
