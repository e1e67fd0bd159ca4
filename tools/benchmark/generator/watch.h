/* Finds when the device begins to bar the watched sessions, amid a stream of all the others,
 * whose frames must have 64 bytes.
 *
 * Their UDP frames go out in laps, one of each direction of each session, and are stamped with the
 * lap. They do not count as sent or received, so losing them does not close the stream's window.
 *
 * Ownership: the first worker sends them and times the laps. Any worker may receive them. */
#pragma once

#include "crew.h"

/* These two do nothing if no session is watched. */
void watch_begin(const struct worker *worker);
/* Adds one frame to an outbox. */
void watch_send(struct worker *worker);

/* For when the stream is to end: true until a whole lap has followed the first such call. */
bool watch_wants_more(const struct worker *worker);

/* Notes and frees all but the stream's frames. Returns how many those are. */
unsigned watch_sift(struct worker *worker, struct rte_mbuf **frames, unsigned count);

/* The end of the lap after the last from which a frame came through, in seconds of CLOCK_MONOTONIC.
 * It is 0 if no frame ever came through, or if that lap was never finished. */
double watch_barred_by(const struct tally *total);
