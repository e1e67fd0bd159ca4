#include "base/changes.h"

#include "base/heap.h"

#include <stdbool.h>
#include <stdlib.h>

struct tp_changes *tp_changes_create(uint32_t last)
{
	struct tp_changes *changes = tp_allocate(1, sizeof(*changes));

	changes->group_count = last / TP_CHANGE_GROUP + 1;
	changes->groups = tp_allocate(changes->group_count, 1);
	changes->items = tp_allocate(changes->group_count, TP_CHANGE_GROUP);
	return changes;
}

void tp_changes_destroy(struct tp_changes *changes)
{
	if (!changes)
		return;
	free(changes->items);
	free(changes->groups);
	free(changes);
}

/* The exchange orders it before what the caller reads next. */
static bool take(uint8_t *mark)
{
	return tp_load(*mark) && __atomic_exchange_n(mark, 0, __ATOMIC_SEQ_CST);
}

unsigned tp_changes_take(struct tp_changes *changes, uint32_t *items, unsigned room)
{
	uint32_t item = changes->cursor, end = changes->group_count * TP_CHANGE_GROUP;
	unsigned count = 0;

	while (item < end && count < room) {
		if (item % TP_CHANGE_GROUP == 0 &&
		    !take(&changes->groups[item / TP_CHANGE_GROUP])) {
			item += TP_CHANGE_GROUP;
			continue;
		}
		if (take(&changes->items[item]))
			items[count++] = item;
		item++;
	}
	changes->cursor = count < room ? 0 : item;
	return count;
}
