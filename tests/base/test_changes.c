#include "base/changes.h"
#include "base/hash.h"
#include "unit.h"

#include <stdbool.h>

enum {
	LAST = 5000,
	ROOM = 7
};

/* Marks fall before, at and behind the cursor of passes that are taken in small steps. */
static void every_mark_is_found_and_nothing_else(UNUSED void **state)
{
	struct tp_changes *changes = tp_changes_create(LAST);
	bool is_marked[LAST + 1] = {0};
	unsigned quiet_passes = 0;
	uint32_t items[ROOM];

	for (uint64_t step = 0; quiet_passes < 2; step++) {
		for (uint64_t i = 0; step < 3000 && i < 6; i++) {
			uint32_t item = 1 + tp_hash_pick(tp_scatter(step * 8 + i), LAST);

			is_marked[item] = true;
			tp_changes_mark(changes, item);
		}

		unsigned count = tp_changes_take(changes, items, ROOM);

		for (unsigned i = 0; i < count; i++) {
			assert_true(is_marked[items[i]]);
			is_marked[items[i]] = false;
		}
		quiet_passes += step >= 3000 && count < ROOM;
	}
	for (unsigned item = 1; item <= LAST; item++)
		assert_false(is_marked[item]);
	tp_changes_destroy(changes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_mark_is_found_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
