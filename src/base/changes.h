/* Which items of a table have changed since a reader last looked. It cannot overflow, and an item
 * that changes many times is found once.
 *
 * Ownership: any thread marks, after it has made its change; one thread takes, before it reads. */
#pragma once

#include "base/atomic.h"

#include <stdint.h>

enum {
	TP_CHANGE_GROUP = 256
};

/* Bytes and not bits, so that marking needs no locked instruction. */
struct tp_changes {
	uint8_t *items, *groups;
	uint32_t group_count;
	uint32_t cursor; /* The taker's: the next item to look at. */
};

/* For items from 1 to `last`. */
struct tp_changes *tp_changes_create(uint32_t last);
void tp_changes_destroy(struct tp_changes *changes);

/* NULL means that nobody looks. */
static inline void tp_changes_mark(struct tp_changes *changes, uint32_t item)
{
	if (__builtin_expect(!changes, 1))
		return;
	tp_publish(changes->items[item], 1);
	tp_publish(changes->groups[item / TP_CHANGE_GROUP], 1);
}

/* Takes the next marked items, in passes over the table. Fewer than `room` ends a pass, which has
 * found every mark that was made before it began. */
unsigned tp_changes_take(struct tp_changes *changes, uint32_t *items, unsigned room);
