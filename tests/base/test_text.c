/* Numbers, errors and log lines. */
#include "base/error.h"
#include "base/log.h"
#include "base/number.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void numbers_are_plain_decimals_up_to_a_limit(void **state UNUSED)
{
	uint32_t value;

	assert_true(tp_number_parse("65535-", 5, 65535, &value));
	assert_int_equal(value, 65535);
	assert_true(tp_number_parse("0", 1, 0, &value));
	assert_int_equal(value, 0);
	assert_false(tp_number_parse("65536", 5, 65535, &value));
	assert_false(tp_number_parse("4294967296", 10, UINT32_MAX, &value));
	assert_false(tp_number_parse("080", 3, 65535, &value));
	assert_false(tp_number_parse("-1", 2, 65535, &value));
	assert_false(tp_number_parse("", 0, 65535, &value));
}

static void a_long_error_is_cut(void **state UNUSED)
{
	struct tp_error error;

	assert_false(tp_fail(&error, "port %d", 3));
	assert_string_equal(error.text, "port 3");
	tp_fail(&error, "%1000s", "x");
	assert_int_equal(strlen(error.text), sizeof(error.text) - 1);
}

static void quoted_text_cannot_forge_a_log_line(void **state UNUSED)
{
	int real = dup(STDERR_FILENO), capture = memfd_create("log", 0);
	char line[100] = "";

	dup2(capture, STDERR_FILENO);
	tp_log("name %s", "caf\xc3\xa9\nready\x1b");
	dup2(real, STDERR_FILENO);
	assert_true(pread(capture, line, sizeof(line) - 1, 0) > 0);
	assert_string_equal(line, "test_text: name caf\xc3\xa9\\x0aready\\x1b\n");
	close(capture);
	close(real);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_plain_decimals_up_to_a_limit),
		cmocka_unit_test(a_long_error_is_cut),
		cmocka_unit_test(quoted_text_cannot_forge_a_log_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
