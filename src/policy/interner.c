#include "policy/interner.h"

#include "base/hash.h"
#include "base/heap.h"
#include "proto/wire.h"

#include <stdlib.h>

static const uint8_t *record_at(const struct tp_interner *interner, size_t number)
{
	return interner->records + number * interner->record_size;
}

/* The slot that has this record, or the free one where it belongs. */
static uint32_t *slot_for(const struct tp_interner *interner, const uint8_t *record)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < interner->record_size; i += sizeof(hash))
		hash = tp_scatter(hash ^ tp_get64(record + i));
	for (;; hash++) {
		uint32_t *slot = &interner->slots[hash & (interner->slot_count - 1)];

		if (*slot == 0 ||
		    memcmp(record_at(interner, *slot - 1), record, interner->record_size) == 0)
			return slot;
	}
}

static void double_slots(struct tp_interner *interner)
{
	free(interner->slots);
	interner->slot_count = RTE_MAX(interner->slot_count * 2, (size_t)16);
	interner->slots = tp_allocate(interner->slot_count, sizeof(*interner->slots));
	for (size_t i = 0; i < interner->count; i++)
		*slot_for(interner, record_at(interner, i)) = (uint32_t)i + 1;
}

uint32_t tp_intern(struct tp_interner *interner, const void *record)
{
	if (interner->count * 2 >= interner->slot_count)
		double_slots(interner);

	uint32_t *slot = slot_for(interner, record);

	if (*slot == 0) {
		interner->records = tp_grow(interner->records, &interner->capacity,
					    interner->count + 1, interner->record_size);
		memcpy(interner->records + interner->count * interner->record_size, record,
		       interner->record_size);
		*slot = (uint32_t)++interner->count;
	}
	return *slot - 1;
}

void *tp_interner_finish(struct tp_interner *interner)
{
	size_t size = interner->count * interner->record_size;
	void *records = memcpy(tp_allocate_lines(size), interner->records, size);

	tp_interner_clear(interner);
	return records;
}

void tp_interner_clear(struct tp_interner *interner)
{
	free(interner->records);
	free(interner->slots);
	*interner = (struct tp_interner){0};
}
