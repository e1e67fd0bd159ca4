#include "cli/values.h"

#include "base/log.h"
#include "base/number.h"
#include "cli/help.h"
#include "ipc/json_text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool tp_whole_number_parse(const char *text, long long *out)
{
	char *end;

	errno = 0;
	*out = strtoll(text, &end, 10);
	return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}

/* 0 if it is not a duration. */
static long long seconds_of(const char *text)
{
	return tp_duration_parse(text, UINT32_MAX);
}

static bool is_among(const char *value, const char *choices)
{
	for (size_t length; *choices; choices += length + (choices[length] == '|')) {
		length = strcspn(choices, "|");
		if (strlen(value) == length && strncmp(value, choices, length) == 0)
			return true;
	}
	return false;
}

/* NULL if `value` will do. */
static const char *expected_instead(const struct tp_option *option, const char *value)
{
	long long number;

	switch (option->type) {
	case TP_OPTION_NUMBER:
		return tp_whole_number_parse(value, &number) ? NULL : "a whole number";
	case TP_OPTION_COUNT:
		return tp_whole_number_parse(value, &number) && number > 0
			       ? NULL
			       : "a whole number above 0";
	case TP_OPTION_DURATION:
		return seconds_of(value) > 0 ? NULL : "a time with its unit, such as 30s, 5m or 1h";
	default:
		return strchr(option->value_name, '|') && !is_among(value, option->value_name)
			       ? option->value_name
			       : NULL;
	}
}

bool tp_option_check(const struct tp_option *option, const char *value, struct tp_error *error)
{
	const char *expected = expected_instead(option, value);

	return !expected ||
	       tp_fail(error, "%s takes %s, not \"%s\"", option->name, expected, value);
}

long long tp_option_number(const struct tp_invocation *invocation, const char *name,
			   long long if_absent)
{
	const char *value = tp_option_value(invocation, name);
	long long number;

	if (!value)
		return if_absent;
	return tp_whole_number_parse(value, &number) ? number : seconds_of(value);
}

static json_t *parameter_of(const struct tp_option *option, const char *value)
{
	if (!option->value_name)
		return json_true();
	if (strcmp(option->value_name, "yes|no") == 0)
		return json_boolean(strcmp(value, "yes") == 0);
	if (option->type == TP_OPTION_NUMBER || option->type == TP_OPTION_COUNT)
		return json_integer(strtoll(value, NULL, 10));
	return tp_json_string(value);
}

json_t *tp_option_parameters(const struct tp_invocation *invocation)
{
	json_t *params = json_object();
	const struct tp_option *option;

	for (size_t i = 0; (option = tp_command_option(invocation->command, i)); i++)
		if (option->is_parameter && invocation->option_values[i])
			json_object_set_new(params, option->name + strlen("--"),
					    parameter_of(option, invocation->option_values[i]));
	return params;
}

enum tp_exit tp_wrong_usage(const struct tp_invocation *invocation, const char *message)
{
	tp_log("%s", message);
	tp_help_usage_line(stderr, invocation->command);
	return TP_EXIT_USAGE;
}
