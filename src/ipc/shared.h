/* The memory that turnpike-dp shares with turnpiked: counters, and an event ring for each core.
 *
 * Ownership: the data plane creates and removes it. It is not backed by a disk, so writing to it
 * never waits. Each ring has one writer, its core, and one reader, turnpiked. An event keeps
 * its place until the reader releases it, so the next reader takes again what a killed one held. */
#pragma once

#include "base/error.h"
#include "turnpike/counters.h"
#include "turnpike/events.h"

struct tp_shared;

enum {
	TP_EVENT_RING_SIZE = 4096
}; /* Events that one core can have waiting. */

/* How far a reader had taken events from each ring. */
struct tp_event_mark {
	struct tp_shared *shared;
	uint64_t taken[TP_MAX_CORES];
};

/* For the data plane. Replaces what an earlier one left. Zeroed, but for core_count. If root
 * creates it, it belongs to the state folder's owner. */
struct tp_shared *tp_shared_create(const char *state_dir, unsigned core_count,
				   struct tp_error *error);
/* For turnpiked. Refuses memory that has another layout version. */
struct tp_shared *tp_shared_attach(const char *state_dir, struct tp_error *error);
/* Also removes the memory if this process created it. */
void tp_shared_close(struct tp_shared *shared);

/* Whether there is any memory to attach to, fit for use or not. */
bool tp_shared_exists(const char *state_dir);
/* Removes the memory of a data plane that was killed. That of a live one stays. */
void tp_shared_remove_abandoned(const char *state_dir);

/* Whether the process that created the memory still has it open. */
bool tp_shared_creator_lives(const struct tp_shared *shared);
/* Whether another data plane has put its own memory in the place of this one. */
bool tp_shared_is_replaced(const struct tp_shared *shared);

struct tp_counters *tp_shared_counters(struct tp_shared *shared);
/* Readers bound their loops by this: unlike the number in the counters, it cannot change. */
unsigned tp_shared_core_count(const struct tp_shared *shared);

/* False means that the ring is full; the caller counts the loss. */
bool tp_shared_put_event(struct tp_shared *shared, unsigned core, const struct tp_event *event);
/* Whatever the ring holds, `event` gets valid enums and terminated names. */
bool tp_shared_take_event(struct tp_shared *shared, unsigned core, struct tp_event *event);
struct tp_event_mark tp_shared_mark_events(struct tp_shared *shared);
/* Frees the places of the events before `mark`. Any thread may, with marks in their order. */
void tp_shared_release_events(const struct tp_event_mark *mark);
/* Whether events that were taken but not released fill half of some ring. */
bool tp_shared_is_crowded(const struct tp_shared *shared);

/* This process's heap, from jemalloc; zeros under another allocator. */
struct tp_heap_usage tp_heap_usage(void);
