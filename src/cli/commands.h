/* The commands of `turnpike`. Parsing, help, the man page, completion and hints all come from one
 * table, so a new command is a function and a row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum tp_exit {
	TP_EXIT_SUCCESS,
	TP_EXIT_FAILURE,
	TP_EXIT_USAGE,
	TP_EXIT_INCOMPLETE, /* An import has not carried over all that affects security. */
};

enum {
	TP_MAX_OPERAND_NAMES = 3,
	TP_MAX_OPERANDS = 4096,
	TP_MAX_REPEATS = 256,
	TP_MAX_OPTION_LISTS = 2,
	TP_MAX_OPTIONS = 24, /* Of one command, with the common ones. */
};

/* The parser checks an option's value against this. */
enum tp_option_type {
	TP_OPTION_TEXT, /* Or a flag, or one of the choices in its value's name. */
	TP_OPTION_NUMBER,
	TP_OPTION_COUNT, /* A number above zero. */
	TP_OPTION_DURATION, /* Such as 30s, 5m or 1h. */
};

struct tp_option {
	const char *name; /* With its dashes. NULL ends a list. */
	const char *value_name; /* NULL for a flag. Choices have bars between them. */
	const char *summary;
	enum tp_option_type type;
	bool is_parameter; /* Of the command's method, under the same name. */
	bool is_repeated; /* Every value counts. A command has at most one such option. */
	const char *alias;
};

/* A parsed command line. Its strings are those of argv. */
struct tp_invocation {
	const struct tp_command *command;
	const char *state_dir;
	bool json;
	const char *operands[TP_MAX_OPERANDS + 1]; /* NULL after the last. */
	const char *option_values[TP_MAX_OPTIONS]; /* Read them with tp_option_value. */
	const char *repeats[TP_MAX_REPEATS + 1]; /* Those of the repeated option, and NULL. */
};

typedef enum tp_exit tp_command_function(const struct tp_invocation *invocation);

struct tp_command {
	const char *name; /* One word or two. NULL ends the table. */
	const char *alias;
	const char *summary;
	const char *details; /* For the command's own help. May be NULL. */
	tp_command_function *run;
	/* Their names: in brackets if optional, and the last with dots if it may be repeated. */
	const char *operands[TP_MAX_OPERAND_NAMES];
	const struct tp_option *options[TP_MAX_OPTION_LISTS]; /* Besides the common ones. */
	bool is_verbatim; /* Every word is an operand, whatever it looks like. */
	bool has_views; /* It takes --tenant. */
};

extern const struct tp_command tp_commands[];

/* The command's own options, then the common ones, then NULL. */
const struct tp_option *tp_command_option(const struct tp_command *command, size_t index);
/* The name of the operand at `index`, or NULL if the command takes none there. */
const char *tp_command_operand(const struct tp_command *command, size_t index);
/* NULL if the option was not given. A flag's value is its name. */
const char *tp_option_value(const struct tp_invocation *invocation, const char *name);

tp_command_function tp_command_run, tp_command_check, tp_command_replay, tp_command_schema;
tp_command_function tp_command_commit, tp_command_confirm, tp_command_rollback, tp_command_edit;
tp_command_function tp_command_set, tp_command_delete, tp_command_insert, tp_command_move;
tp_command_function tp_command_history, tp_command_diff, tp_command_show_config;
tp_command_function tp_command_status, tp_command_top, tp_command_support_bundle;
tp_command_function tp_command_show_sessions, tp_command_clear_sessions, tp_command_show_drops;
tp_command_function tp_command_show_policies, tp_command_show_nat, tp_command_show_routes;
tp_command_function tp_command_show_neighbors, tp_command_show_interfaces, tp_command_show_stations;
tp_command_function tp_command_show_ports, tp_command_show_cores, tp_command_show_screens;
tp_command_function tp_command_show_gateways, tp_command_show_tenants, tp_command_show_host;
tp_command_function tp_command_show_schedules, tp_command_show_bandwidth;
tp_command_function tp_command_show_tunnels, tp_command_clear_tunnel;
tp_command_function tp_command_show_countries, tp_command_countries_reload;
tp_command_function tp_command_feed_load, tp_command_feed_add, tp_command_feed_remove;
tp_command_function tp_command_feed_refresh, tp_command_show_feeds;
tp_command_function tp_command_block, tp_command_unblock, tp_command_show_blocks;
tp_command_function tp_command_user_sign_in, tp_command_user_sign_out, tp_command_show_users;
tp_command_function tp_command_account_set, tp_command_account_remove, tp_command_account_import;
tp_command_function tp_command_show_accounts;
tp_command_function tp_command_token_add, tp_command_token_remove, tp_command_show_tokens;
tp_command_function tp_command_rules_check, tp_command_rules_reload, tp_command_show_rules;
tp_command_function tp_command_show_inspection, tp_command_show_applications;
tp_command_function tp_command_show_cluster, tp_command_cluster_failover;
tp_command_function tp_command_cluster_verify, tp_command_restart;
tp_command_function tp_command_explain, tp_command_capture, tp_command_doctor;
tp_command_function tp_command_help, tp_command_complete, tp_command_import_junos;
