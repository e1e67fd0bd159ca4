#include "fixture.h"

#include "base/heap.h"
#include "cli/arguments.h"

static void options_and_operands_mix(void **state)
{
	char *words[] = {"replay",
			 "--json",
			 "a.json",
			 "--out=b.pcap",
			 "--state-dir",
			 "dir",
			 "--ignore-checksums",
			 "--",
			 "--odd.pcap",
			 NULL};
	struct tp_invocation invocation = {0};
	struct tp_error error;

	(void)state;
	assert_true(tp_arguments_parse(words, &invocation, &error));
	assert_string_equal(invocation.command->name, "replay");
	assert_string_equal(invocation.operands[0], "a.json");
	assert_string_equal(invocation.operands[1], "--odd.pcap");
	assert_string_equal(invocation.state_dir, "dir");
	assert_true(invocation.json);
	assert_string_equal(tp_option_value(&invocation, "--out"), "b.pcap");
	assert_non_null(tp_option_value(&invocation, "--ignore-checksums"));
	assert_null(tp_option_value(&invocation, "--events"));
}

static void what_is_left_out_has_a_default(void **state)
{
	struct tp_invocation invocation = {0};
	struct tp_error error;

	(void)state;
	assert_true(tp_arguments_parse((char *[]){"run", NULL}, &invocation, &error));
	assert_null(invocation.operands[0]);
	assert_string_equal(invocation.state_dir, "/var/lib/turnpike");
	assert_false(invocation.json);
}

static void wrong_usage_is_explained(void **state)
{
	static const struct {
		char *words[4];
		const char *message;
	} cases[] = {
		{{"stauts"}, "unknown command \"stauts\"; did you mean \"status\"?"},
		{{"show", "session"},
		 "unknown command \"show session\"; did you mean \"show sessions\"?"},
		{{"shwo", "drops"}, "unknown command \"shwo drops\"; did you mean \"show drops\"?"},
		{{"xylophone"}, "unknown command \"xylophone\""},
		{{"show", "--json"}, "\"show\" needs one more word, as in \"show sessions\""},
		{{"--json", "status"}, "options go after the command's name"},
		{{"status", "--jsno"}, "unknown option \"--jsno\"; did you mean \"--json\"?"},
		{{"status", "--json=1"}, "--json takes no value"},
		{{"status", "--state-dir"}, "--state-dir needs a value: DIR"},
		{{"status", "--state-dir", "--json"}, "--state-dir needs a value: DIR"},
		{{"status", "--state-dir="}, "--state-dir needs a value: DIR"},
		{{"status", "now"}, "unexpected argument \"now\""},
		{{"replay", "a.json"}, "CAPTURE is missing"},
	};

	(void)state;
	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct tp_invocation invocation = {0};
		struct tp_error error;

		assert_false(tp_arguments_parse(cases[i].words, &invocation, &error));
		assert_string_equal(error.text, cases[i].message);
	}
}

static void no_command_has_too_many_options(void **state)
{
	(void)state;
	for (const struct tp_command *command = tp_commands; command->name; command++)
		assert_null(tp_command_option(command, TP_MAX_OPTIONS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_and_operands_mix),
		cmocka_unit_test(what_is_left_out_has_a_default),
		cmocka_unit_test(wrong_usage_is_explained),
		cmocka_unit_test(no_command_has_too_many_options),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
