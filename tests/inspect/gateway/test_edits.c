/* Replaced text in a stream, against a plain copy of what the stream becomes. */
#include "dice.h"
#include "inspect/gateway/edits.h"
#include "unit.h"

#include <string.h>

enum {
	STREAM = 200,
	ROOM = 8 * STREAM,
};

static const uint32_t first = UINT32_MAX - STREAM / 2; /* The numbers wrap. */

struct stream {
	uint8_t said[STREAM], heard[ROOM];
	size_t heard_size;
};

static void edit_at_random(struct stream *stream, struct tp_edits *edits, struct tp_budget *budget)
{
	for (unsigned at = 0; at < STREAM;) {
		size_t size = 1 + roll_below(STREAM - at < 20 ? STREAM - at : 20);
		bool is_kept = roll_below(2);
		uint8_t *old = stream->said + at, *new = stream->heard + stream->heard_size;
		size_t new_size = is_kept ? size : 1 + roll_below(20);

		for (size_t i = 0; i < size; i++)
			old[i] = (uint8_t)roll_below(4);
		for (size_t i = 0; i < new_size; i++)
			new[i] = is_kept ? old[i] : (uint8_t)roll_below(4);
		assert_true(tp_edits_add(edits, budget, first + at, (struct tp_bytes){old, size},
					 (struct tp_bytes){new, new_size}));
		at += size;
		stream->heard_size += new_size;
	}
}

static void any_segment_becomes_its_part_of_the_edited_stream(UNUSED void **state)
{
	struct tp_budget budget = {.limit = SIZE_MAX};

	for (unsigned round = 0; round < 200; round++) {
		struct stream stream = {0};
		struct tp_edits edits = {0};
		uint8_t out[ROOM];

		edit_at_random(&stream, &edits, &budget);
		for (uint32_t start = 0; start < STREAM; start++) {
			uint32_t size = 1 + roll_below(STREAM - start);
			uint32_t moved = tp_edits_move(&edits, first + start);
			struct tp_bytes edited = tp_edits_apply(
				&edits, first + start, (struct tp_bytes){stream.said + start, size},
				out, sizeof(out));

			assert_int_equal(edited.size,
					 tp_edits_move(&edits, first + start + size) - moved);
			assert_memory_equal(edited.data, stream.heard + (moved - first),
					    edited.size);
		}
		/* What an acknowledgement covers has all arrived. */
		for (uint32_t got = 0; got <= stream.heard_size; got++)
			assert_in_range(
				tp_edits_move(&edits, tp_edits_restore(&edits, first + got)) -
					first,
				0, got);
		assert_int_equal(tp_edits_restore(&edits, first + stream.heard_size),
				 first + STREAM);
		tp_edits_clear(&edits, &budget);
	}
	assert_int_equal(budget.used, 0);
}

static void only_acknowledgements_make_room(UNUSED void **state)
{
	struct tp_budget budget = {.limit = SIZE_MAX};
	struct tp_edits edits = {0};

	for (unsigned i = 0; i <= TP_MOST_EDITS; i++)
		assert_int_equal(tp_edits_add(&edits, &budget, i, TP_BYTES("a"), TP_BYTES("bc")),
				 i < TP_MOST_EDITS);
	assert_false(tp_edits_have_forgotten(&edits, 0));
	tp_edits_acknowledge(&edits, &budget, TP_MOST_EDITS);
	assert_true(tp_edits_have_forgotten(&edits, TP_MOST_EDITS - TP_LINGERING_EDITS - 1));
	assert_false(tp_edits_have_forgotten(&edits, TP_MOST_EDITS - TP_LINGERING_EDITS));
	assert_true(tp_edits_add(&edits, &budget, TP_MOST_EDITS, TP_BYTES("a"), TP_BYTES("bc")));
	assert_int_equal(tp_edits_move(&edits, 1000), 1000 + TP_MOST_EDITS + 1);
	tp_edits_clear(&edits, &budget);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_segment_becomes_its_part_of_the_edited_stream),
		cmocka_unit_test(only_acknowledgements_make_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
