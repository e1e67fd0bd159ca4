#include "cli/help.h"

enum {
	SUMMARY_COLUMN = 25
};

/* Returns how many characters it printed. */
static int print_synopsis(FILE *out, const struct tp_command *command)
{
	int width = fprintf(out, "%s", command->name);

	for (size_t i = 0; i < TP_MAX_OPERANDS && command->operands[i]; i++)
		width += fprintf(out, " %s", command->operands[i]);
	return width;
}

static void print_summary(FILE *out, int column, const char *summary)
{
	fprintf(out, "%*s%s\n", column < SUMMARY_COLUMN ? SUMMARY_COLUMN - column : 1, "", summary);
}

void tp_help_overview(FILE *out)
{
	fputs("Usage: turnpike COMMAND [--state-dir DIR] [--json]\n\nCommands:\n", out);
	for (const struct tp_command *command = tp_commands; command->name; command++) {
		int column = fprintf(out, "  ");

		column += print_synopsis(out, command);
		print_summary(out, column, command->summary);
	}
	fputs("\n`turnpike COMMAND --help` describes one. `turnpike --version` gives the "
	      "version.\n",
	      out);
}

void tp_help_usage_line(FILE *out, const struct tp_command *command)
{
	fputs("Usage: turnpike ", out);
	print_synopsis(out, command);
	fputs(" [OPTION]...\n", out);
}

void tp_help_command(FILE *out, const struct tp_command *command)
{
	const struct tp_option *option;

	tp_help_usage_line(out, command);
	fprintf(out, "%s\n\nOptions:\n", command->summary);
	for (size_t i = 0; (option = tp_command_option(command, i)); i++) {
		const char *value_name = option->value_name ? option->value_name : "";

		print_summary(out, fprintf(out, "  %s %s", option->name, value_name),
			      option->summary);
	}
}
