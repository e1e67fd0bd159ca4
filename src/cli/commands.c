#include "cli/commands.h"

#include "base/heap.h"
#include "ipc/state_dir.h"

#include <string.h>

static const struct tp_option common_options[] = {
	{"--state-dir", "DIR", "The firewall's folder; " TP_DEFAULT_STATE_DIR " unless given."},
	{"--json", NULL, "Print one JSON object."},
	{"--help", NULL, "Print this help."},
};

static const struct tp_option replay_options[] = {
	{"--out", "CAPTURE", "Write the packets that leave the firewall to this file."},
	{"--events", "FILE", "Write the events that the policies log to this file."},
	{"--ignore-checksums", NULL, "Accept wrong checksums, which offloading leaves behind."},
	{0},
};

const struct tp_command tp_commands[] = {
	{
		.name = "run",
		.summary = "Run the firewall, with CONFIG or the newest revision.",
		.run = tp_command_run,
		.operands = {"[CONFIG]"},
	},
	{
		.name = "check",
		.summary = "Validate a configuration file.",
		.run = tp_command_check,
		.operands = {"CONFIG"},
	},
	{
		.name = "replay",
		.summary = "Run a pcap or pcapng file through the pipeline.",
		.run = tp_command_replay,
		.operands = {"CONFIG", "CAPTURE"},
		.options = replay_options,
	},
	{
		.name = "status",
		.summary = "Show the state and counters of both daemons.",
		.run = tp_command_status,
	},
	{
		.name = "show sessions",
		.summary = "List the open sessions.",
		.run = tp_command_show_sessions,
	},
	{
		.name = "show drops",
		.summary = "Count dropped packets by reason.",
		.run = tp_command_show_drops,
	},
	{
		.name = "show interfaces",
		.summary = "List the interfaces and their traffic.",
		.run = tp_command_show_interfaces,
	},
	{0},
};

const struct tp_option *tp_command_option(const struct tp_command *command, size_t index)
{
	size_t own = 0;

	for (; command->options && command->options[own].name; own++)
		if (own == index)
			return &command->options[own];
	return index - own < TP_COUNT(common_options) ? &common_options[index - own] : NULL;
}

const char *tp_option_value(const struct tp_invocation *invocation, const char *name)
{
	const struct tp_option *option;

	for (size_t i = 0; (option = tp_command_option(invocation->command, i)); i++)
		if (strcmp(option->name, name) == 0)
			return invocation->option_values[i];
	return NULL;
}
