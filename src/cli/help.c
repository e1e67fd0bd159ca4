#include "cli/help.h"

#include "cli/arguments.h"

#include <string.h>

enum {
	SUMMARY_COLUMN = 26,
	PAGE_WIDTH = 80,
};

/* Returns how many characters it printed. */
static int print_synopsis(FILE *out, const struct tp_command *command)
{
	int width = fprintf(out, "%s", command->name);

	for (size_t i = 0; i < TP_MAX_OPERAND_NAMES && command->operands[i]; i++)
		width += fprintf(out, " %s", command->operands[i]);
	return width;
}

static void print_summary(int column, const char *summary)
{
	if (column >= SUMMARY_COLUMN) {
		putchar('\n');
		column = 0;
	}
	printf("%*s%s\n", SUMMARY_COLUMN - column, "", summary);
}

static void print_paragraph(const char *text)
{
	const char *gap;

	while (strlen(text) > PAGE_WIDTH && (gap = memrchr(text, ' ', PAGE_WIDTH))) {
		printf("%.*s\n", (int)(gap - text), text);
		text = gap + 1;
	}
	puts(text);
}

static void print_overview(void)
{
	puts("Usage: turnpike COMMAND [--state-dir DIR] [--json]\n\nCommands:");
	for (const struct tp_command *command = tp_commands; command->name; command++) {
		int column = printf("  ");

		column += print_synopsis(stdout, command);
		print_summary(column, command->summary);
	}
	putchar('\n');
	print_paragraph("`turnpike help COMMAND` describes one. `turnpike` alone opens a shell, "
			"which `exit` ends. `turnpike --version` gives the version.");
}

void tp_help_usage_line(FILE *out, const struct tp_command *command)
{
	fputs("Usage: turnpike ", out);
	print_synopsis(out, command);
	fputs(command->is_verbatim ? "\n" : " [OPTION]...\n", out);
}

static void print_options(const struct tp_command *command)
{
	const struct tp_option *option;

	puts("\nOptions:");
	for (size_t i = 0; (option = tp_command_option(command, i)); i++) {
		int column = printf("  %s", option->name);

		if (option->alias)
			column += printf(", %s", option->alias);
		if (option->value_name)
			column += printf(" %s", option->value_name);
		print_summary(column, option->summary);
	}
}

void tp_help(const struct tp_command *command)
{
	if (!command) {
		print_overview();
		return;
	}
	tp_help_usage_line(stdout, command);
	puts(command->summary);
	if (command->details)
		print_paragraph(command->details);
	if (command->alias)
		printf("It is also called `%s`.\n", command->alias);
	if (!command->is_verbatim)
		print_options(command);
}

enum tp_exit tp_command_help(const struct tp_invocation *invocation)
{
	size_t word_count;

	if (tp_option_value(invocation, "--man"))
		tp_help_manual();
	else
		tp_help(tp_find_command(invocation->operands, &word_count));
	return TP_EXIT_SUCCESS;
}
