/* The commands of `turnpike`. Parsing, help and hints all come from one table, so a new command is
 * a function and a row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum tp_exit {
	TP_EXIT_SUCCESS,
	TP_EXIT_FAILURE,
	TP_EXIT_USAGE,
};

enum {
	TP_MAX_OPERANDS = 4,
	TP_MAX_OPTIONS = 16, /* Of one command, with the common ones. */
};

struct tp_option {
	const char *name; /* With its dashes. NULL ends a list. */
	const char *value_name; /* NULL for a flag. */
	const char *summary;
};

/* A parsed command line. Its strings are those of argv. */
struct tp_invocation {
	const struct tp_command *command;
	const char *state_dir;
	bool json;
	const char *operands[TP_MAX_OPERANDS]; /* NULL for one that was left out. */
	const char *option_values[TP_MAX_OPTIONS]; /* Read them with tp_option_value. */
};

struct tp_command {
	const char *name; /* One word or two. NULL ends the table. */
	const char *summary;
	enum tp_exit (*run)(const struct tp_invocation *invocation);
	const char *operands[TP_MAX_OPERANDS]; /* Their names; in brackets if optional. */
	const struct tp_option *options; /* Besides the common ones. May be NULL. */
};

extern const struct tp_command tp_commands[];

/* The command's own options, then the common ones, then NULL. */
const struct tp_option *tp_command_option(const struct tp_command *command, size_t index);
/* NULL if the option was not given. A flag's value is its name. */
const char *tp_option_value(const struct tp_invocation *invocation, const char *name);

enum tp_exit tp_command_run(const struct tp_invocation *invocation);
enum tp_exit tp_command_check(const struct tp_invocation *invocation);
enum tp_exit tp_command_replay(const struct tp_invocation *invocation);
enum tp_exit tp_command_status(const struct tp_invocation *invocation);
enum tp_exit tp_command_show_sessions(const struct tp_invocation *invocation);
enum tp_exit tp_command_show_drops(const struct tp_invocation *invocation);
enum tp_exit tp_command_show_interfaces(const struct tp_invocation *invocation);
