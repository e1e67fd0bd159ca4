/* Sweeps the field's values from 0 upwards. At each boundary of a set, the bits of the rules that
 * use it flip, and the bitmap as it then stands is interned. */
#include "policy/field_index.h"

#include "base/heap.h"
#include "policy/interner.h"

#include <stdlib.h>

/* Some of the rules that use one set. */
struct use {
	const struct tp_range_set *set;
	unsigned word;
	uint64_t rules;
};

struct boundary {
	tp_u128 value;
	const struct use *uses;
	size_t use_count;
};

struct sweep {
	uint64_t words[TP_INDEX_RULES / 64];
	uint64_t changed_blocks;
	struct tp_rule_row *row;
	struct tp_interner blocks, rows;
	struct boundary *boundaries;
	size_t boundary_count, boundary_capacity;
};

static int by_set_then_word(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	if (a->set != b->set)
		return (uintptr_t)a->set < (uintptr_t)b->set ? -1 : 1;
	return (int)a->word - (int)b->word;
}

static int by_value(const void *left, const void *right)
{
	const struct boundary *a = left, *b = right;

	return (a->value > b->value) - (a->value < b->value);
}

/* Leaves one use for each set and word, with a set's together. Returns how many. */
static size_t gather_uses(const struct tp_range_set *const *sets, size_t count, struct use *uses)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		uses[i] = (struct use){sets[i], (unsigned)(i / 64), UINT64_C(1) << i % 64};
	qsort(uses, count, sizeof(*uses), by_set_then_word);
	for (size_t i = 0; i < count; i++) {
		if (kept > 0 && by_set_then_word(&uses[kept - 1], &uses[i]) == 0)
			uses[kept - 1].rules |= uses[i].rules;
		else
			uses[kept++] = uses[i];
	}
	return kept;
}

static void add_boundary(struct sweep *sweep, tp_u128 value, const struct use *uses,
			 size_t use_count)
{
	sweep->boundaries = tp_grow(sweep->boundaries, &sweep->boundary_capacity,
				    sweep->boundary_count + 1, sizeof(struct boundary));
	sweep->boundaries[sweep->boundary_count++] = (struct boundary){value, uses, use_count};
}

static void add_boundaries_of_set(struct sweep *sweep, const struct use *uses, size_t use_count)
{
	if (!uses->set) {
		add_boundary(sweep, 0, uses, use_count);
		return;
	}
	for (size_t i = 0; i < uses->set->count; i++) {
		const struct tp_range *range = &uses->set->ranges[i];

		add_boundary(sweep, range->first, uses, use_count);
		if (range->last != ~(tp_u128)0)
			add_boundary(sweep, range->last + 1, uses, use_count);
	}
}

static void cross(struct sweep *sweep, const struct boundary *boundary)
{
	for (size_t i = 0; i < boundary->use_count; i++) {
		const struct use *use = &boundary->uses[i];

		sweep->words[use->word] ^= use->rules;
		sweep->changed_blocks |= UINT64_C(1) << use->word / TP_BLOCK_WORDS;
	}
}

static uint8_t occupied_among(const uint64_t words[TP_BLOCK_WORDS])
{
	unsigned occupied = 0;

	for (unsigned i = 0; i < TP_BLOCK_WORDS; i++)
		occupied |= (unsigned)(words[i] != 0) << i;
	return (uint8_t)occupied;
}

static uint32_t intern_row(struct sweep *sweep)
{
	for (; sweep->changed_blocks != 0; sweep->changed_blocks &= sweep->changed_blocks - 1) {
		size_t at = (size_t)__builtin_ctzll(sweep->changed_blocks);
		const uint64_t *words = &sweep->words[at * TP_BLOCK_WORDS];
		uint32_t block = tp_intern(&sweep->blocks, words);

		sweep->row->entries[at] = (struct tp_row_entry){block, occupied_among(words)};
		sweep->row->occupied &= ~(UINT64_C(1) << at);
		sweep->row->occupied |= (uint64_t)(block != 0) << at;
	}
	sweep->row->first_word = sweep->words[0];
	return tp_intern(&sweep->rows, sweep->row);
}

void tp_field_index_build(struct tp_field_index *index, const struct tp_range_set *const *sets,
			  size_t count)
{
	size_t block_count = (count + TP_BLOCK_RULES - 1) / TP_BLOCK_RULES;
	size_t entry_words = (block_count * sizeof(struct tp_row_entry) + 7) / sizeof(uint64_t);
	size_t row_size = sizeof(struct tp_rule_row) + entry_words * sizeof(uint64_t);
	struct use *uses = tp_allocate(count, sizeof(*uses));
	size_t use_count = gather_uses(sets, count, uses);
	struct sweep sweep = {
		.row = tp_allocate(1, row_size),
		.blocks.record_size = sizeof(struct tp_rule_block),
		.rows.record_size = row_size,
	};

	add_boundary(&sweep, 0, NULL, 0);
	for (size_t first = 0, next = 0; first < use_count; first = next) {
		while (next < use_count && uses[next].set == uses[first].set)
			next++;
		add_boundaries_of_set(&sweep, &uses[first], next - first);
	}
	qsort(sweep.boundaries, sweep.boundary_count, sizeof(struct boundary), by_value);

	*index = (struct tp_field_index){.row_size = row_size};
	tp_intern(&sweep.blocks, sweep.words); /* So that block 0 is the empty one. */
	for (size_t i = 0; i < sweep.boundary_count; i++) {
		const struct boundary *boundary = &sweep.boundaries[i];

		cross(&sweep, boundary);
		if (i + 1 == sweep.boundary_count || boundary[1].value != boundary->value)
			tp_range_map_set_from(&index->map, boundary->value, intern_row(&sweep));
	}
	index->blocks = tp_interner_finish(&sweep.blocks);
	index->rows = tp_interner_finish(&sweep.rows);
	free(sweep.boundaries);
	free(sweep.row);
	free(uses);
}

void tp_field_index_clear(struct tp_field_index *index)
{
	tp_range_map_clear(&index->map);
	free(index->rows);
	free(index->blocks);
}
