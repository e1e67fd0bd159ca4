/* The values of options: checking them, reading them, and passing them on to a method. */
#pragma once

#include "base/error.h"
#include "cli/commands.h"

#include <jansson.h>

bool tp_option_check(const struct tp_option *option, const char *value, struct tp_error *error);

/* A number, or a duration in seconds. */
long long tp_option_number(const struct tp_invocation *invocation, const char *name,
			   long long if_absent);
/* A new object of the options that were given and are parameters. */
json_t *tp_option_parameters(const struct tp_invocation *invocation);

/* Takes the whole text, which is digits alone, or returns false. */
bool tp_whole_number_parse(const char *text, long long *out);

/* Logs a mistake that only the command can see, with its usage. Returns TP_EXIT_USAGE. */
enum tp_exit tp_wrong_usage(const struct tp_invocation *invocation, const char *message);
