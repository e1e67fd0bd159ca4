/* Keeps one copy of each distinct record of a fixed size, and numbers them from 0.
 * Start it zeroed but for `record_size`, which is a multiple of 8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tp_interner {
	size_t record_size;
	uint8_t *records;
	size_t count, capacity;
	uint32_t *slots; /* A record's number plus one, by its hash. */
	size_t slot_count;
};

uint32_t tp_intern(struct tp_interner *interner, const void *record);
/* Ends the interning. The caller owns the records, which are aligned to a cache line. */
void *tp_interner_finish(struct tp_interner *interner);
void tp_interner_clear(struct tp_interner *interner);
