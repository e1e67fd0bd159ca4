/* turnpike(1), from the table of commands. */
#include "cli/help.h"
#include "cli/options.h"
#include "ipc/state_dir.h"

static const char opening[] =
	".TH TURNPIKE 1 \"\" \"Turnpike " TP_VERSION "\" \"User Commands\"\n"
	".SH NAME\n"
	"turnpike \\- run, change and inspect the Turnpike firewall\n"
	".SH SYNOPSIS\n"
	".B turnpike\n.I COMMAND\n.RI [ OPTION ]...\n.br\n"
	".B turnpike\n.RB [ \\-\\-state\\-dir\n.IR DIR ]\n"
	".SH DESCRIPTION\n"
	"Most commands are clients of the control socket of\n.BR turnpiked (8).\n"
	"Without a command,\n.B turnpike\n"
	"reads commands: from a terminal, with history and completion, or from a pipe.\n"
	".SH OPTIONS\n"
	"Every command takes these, after its name.\n";

static const char closing[] =
	".SH EXIT STATUS\n"
	"0 on success, 1 on failure and 2 on wrong usage. An import that has not carried over all\n"
	"that affects security gives 3.\n"
	".SH ENVIRONMENT\n"
	".TP\n.BR VISUAL \", \" EDITOR\nThe editor that\n.B edit\nopens.\n"
	".SH FILES\n"
	".TP\n.I " TP_DEFAULT_STATE_DIR "\nThe revisions, the control socket and the event log.\n"
	".TP\n.I ~/.turnpike_history\nThe shell's history.\n"
	".SH SEE ALSO\n"
	".BR turnpiked (8),\n.BR turnpike\\-dp (8),\n.BR pcap\\-filter (7)\n";

/* Roff would set a bare dash as a hyphen, which no shell takes for an option's. */
static void print_text(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	for (; *text; text++) {
		if (*text == '-')
			putchar('\\');
		putchar(*text);
	}
	fputs(after, stdout);
}

static void print_options(const struct tp_option *option)
{
	for (; option && option->name; option++) {
		print_text(".TP\n\\fB", option->name, "\\fR");
		if (option->alias)
			print_text(", \\fB", option->alias, "\\fR");
		if (option->value_name)
			print_text(" \\fI", option->value_name, "\\fR");
		print_text("\n", option->summary, "\n");
	}
}

static void print_command(const struct tp_command *command)
{
	print_text(".SS ", command->name, "");
	for (size_t i = 0; i < TP_MAX_OPERAND_NAMES && command->operands[i]; i++)
		print_text(" \\fI", command->operands[i], "\\fP");
	print_text("\n", command->summary, "\n");
	if (command->details)
		print_text("", command->details, "\n");
	if (command->alias)
		print_text("It is also called \\fB", command->alias, "\\fR.\n");
	for (size_t i = 0; i < TP_MAX_OPTION_LISTS; i++)
		print_options(command->options[i]);
}

void tp_help_manual(void)
{
	fputs(opening, stdout);
	print_options(tp_common_options);
	puts(".SH COMMANDS");
	for (const struct tp_command *command = tp_commands; command->name; command++)
		print_command(command);
	fputs(closing, stdout);
}
