/* Holds docs/drops.md to the list of reasons. It runs from the top of the source tree. */
#include "fixture.h"

#include "turnpike/drops.h"

#include <stdio.h>
#include <string.h>

static void the_manual_has_every_reason_in_order_and_no_other(void **state)
{
	FILE *manual = fopen("docs/drops.md", "r");
	enum tp_drop reason = TP_PASS + 1;
	char line[256], expected[256];

	(void)state;
	assert_non_null(manual);
	while (fgets(line, sizeof(line), manual)) {
		if (strncmp(line, "| `", 3) != 0)
			continue;
		assert_true(reason < TP_DROPS);
		snprintf(expected, sizeof(expected), "| `%s` | %s |\n", tp_drop_name(reason),
			 tp_drop_text(reason));
		assert_string_equal(line, expected);
		reason++;
	}
	assert_int_equal(reason, TP_DROPS);
	fclose(manual);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_manual_has_every_reason_in_order_and_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
