/* Putting TCP segments back in order. */
#include "base/hash.h"
#include "inspect/stream.h"
#include "unit.h"

#include <string.h>
#include <sys/param.h>

enum {
	SIZE = 3000
};

/* So that sequence numbers wrap. */
static const uint32_t first = UINT32_MAX - SIZE / 2;

struct trial {
	struct tp_stream stream;
	struct tp_budget budget;
	struct tp_stream_reader reader;
	uint8_t got[SIZE]; /* What is skipped stays zero. */
	size_t size;
};

static void on_read(void *context, struct tp_bytes bytes)
{
	struct trial *trial = context;

	assert_true(trial->size + bytes.size <= SIZE);
	memcpy(trial->got + trial->size, bytes.data, bytes.size);
	trial->size += bytes.size;
}

static void on_skip(void *context, size_t count)
{
	((struct trial *)context)->size += count;
}

static void begin(struct trial *trial)
{
	*trial = (struct trial){.budget.limit = 1 << 20, .reader = {trial, on_read, on_skip}};
	tp_stream_begin(&trial->stream, first);
}

static bool add(struct trial *trial, size_t at, const void *bytes, size_t size)
{
	return tp_stream_add(&trial->stream, &trial->budget, first + at,
			     (struct tp_bytes){bytes, size}, &trial->reader);
}

static void acknowledge(struct trial *trial, size_t size)
{
	tp_stream_acknowledge(&trial->stream, &trial->budget, first + size, &trial->reader);
}

static bool agrees(const struct trial *trial, size_t at, const char *text)
{
	return tp_stream_agrees(&trial->stream, first + at,
				(struct tp_bytes){(const uint8_t *)text, strlen(text)});
}

static void any_order_and_overlap_give_the_same_bytes(UNUSED void **state)
{
	uint8_t text[SIZE];
	uint64_t draws = 0;
	struct trial trial;

	for (size_t i = 0; i < SIZE; i++)
		text[i] = (uint8_t)tp_scatter(++draws);
	for (int round = 0; round < 300; round++) {
		begin(&trial);
		while (trial.size < SIZE) {
			uint64_t draw = tp_scatter(++draws);
			size_t at = draw % 4 == 0 ? trial.size : (draw >> 8) % SIZE;

			assert_true(
				add(&trial, at, text + at, MIN(1 + (draw >> 32) % 90, SIZE - at)));
			if (draw % 16 == 1)
				acknowledge(&trial, trial.size);
		}
		assert_memory_equal(trial.got, text, SIZE);
		acknowledge(&trial, SIZE);
		assert_int_equal(trial.budget.used, 0);
	}
}

static void bytes_are_remembered_until_they_are_acknowledged(UNUSED void **state)
{
	struct trial trial;

	begin(&trial);
	add(&trial, 0, "read", 4);
	add(&trial, 8, "early", 5);
	assert_true(agrees(&trial, 2, "ad....ea"));
	assert_false(agrees(&trial, 2, "aD"));
	assert_false(agrees(&trial, 6, "..eA"));
	acknowledge(&trial, 4);
	assert_true(agrees(&trial, 2, "aD"));
	tp_stream_clear(&trial.stream, &trial.budget);
	assert_int_equal(trial.budget.used, 0);
}

static void a_gap_is_skipped_once_the_receiver_has_its_bytes(UNUSED void **state)
{
	struct trial trial;

	begin(&trial);
	add(&trial, 3, "def", 3);
	acknowledge(&trial, 2);
	assert_int_equal(trial.size, 0);
	acknowledge(&trial, 3);
	assert_int_equal(trial.size, 6);
	assert_memory_equal(trial.got, "\0\0\0def", 6);
	tp_stream_clear(&trial.stream, &trial.budget);
}

static void scattered_bytes_have_a_limit(UNUSED void **state)
{
	struct trial trial;

	begin(&trial);
	for (size_t i = 1; i <= TP_STREAM_EARLY_RUNS; i++)
		assert_true(add(&trial, 2 * i, "x", 1));
	assert_false(add(&trial, 2 * TP_STREAM_EARLY_RUNS + 2, "x", 1));
	tp_stream_clear(&trial.stream, &trial.budget);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_order_and_overlap_give_the_same_bytes),
		cmocka_unit_test(bytes_are_remembered_until_they_are_acknowledged),
		cmocka_unit_test(a_gap_is_skipped_once_the_receiver_has_its_bytes),
		cmocka_unit_test(scattered_bytes_have_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
