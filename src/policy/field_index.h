/* For one field of a packet: from its value to the rules that accept that value, as a bitmap.
 *
 * The bitmap is cut into blocks of one cache line. Neighbouring values share most of their blocks,
 * and each distinct block is stored once. Immutable once built. */
#pragma once

#include "base/range_map.h"
#include "base/range_set.h"

enum {
	TP_WORD_RULES = 64,
	TP_BLOCK_WORDS = 8, /* As many as a byte has bits: see `occupied`. */
	TP_BLOCK_RULES = TP_WORD_RULES * TP_BLOCK_WORDS,
	TP_INDEX_RULES = 64 * TP_BLOCK_RULES, /* The most that one index holds. */
};

struct tp_rule_block {
	_Alignas(64) uint64_t words[TP_BLOCK_WORDS];
};

struct tp_rule_row {
	uint64_t first_word; /* A copy, which is all that a short list needs. */
	uint64_t occupied; /* A bit for each block that has any rule. */
	struct __attribute__((packed)) tp_row_entry {
		uint32_t block;
		uint8_t occupied; /* A bit for each of the block's words that has any rule. */
	} entries[];
};

struct tp_field_index {
	struct tp_range_map map; /* To row numbers. */
	uint8_t *rows;
	size_t row_size;
	struct tp_rule_block *blocks;
};

/* `sets` has what each rule accepts; NULL accepts all. A set that rules share is read once. */
void tp_field_index_build(struct tp_field_index *index, const struct tp_range_set *const *sets,
			  size_t count);
void tp_field_index_clear(struct tp_field_index *index);

static inline const struct tp_rule_row *tp_field_index_find(const struct tp_field_index *index,
							    tp_u128 value)
{
	return (const void *)(index->rows +
			      tp_range_map_find(&index->map, value) * index->row_size);
}
