/* The memory that turnpike-dp shares with turnpiked: counters, and an event ring for each core.
 *
 * Ownership: the data plane creates and removes it. It is not backed by a disk, so writing to it
 * never waits. Each ring has one writer, its core, and one reader, turnpiked. */
#pragma once

#include "base/error.h"
#include "turnpike/counters.h"
#include "turnpike/events.h"

struct tp_shared;

/* For the data plane. Replaces what an earlier one left. Zeroed, but for core_count. */
struct tp_shared *tp_shared_create(const char *state_dir, unsigned core_count,
				   struct tp_error *error);
/* For turnpiked. Refuses memory that has another layout version. */
struct tp_shared *tp_shared_attach(const char *state_dir, struct tp_error *error);
/* Also removes the memory if this process created it. */
void tp_shared_close(struct tp_shared *shared);

struct tp_counters *tp_shared_counters(struct tp_shared *shared);

/* False means that the ring is full; the caller counts the loss. */
bool tp_shared_put_event(struct tp_shared *shared, unsigned core, const struct tp_event *event);
bool tp_shared_take_event(struct tp_shared *shared, unsigned core, struct tp_event *event);

/* This process's heap, from jemalloc; zeros under another allocator. */
struct tp_heap_usage tp_heap_usage(void);
