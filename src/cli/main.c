/* turnpike: the command line. */
#include "base/log.h"
#include "cli/arguments.h"
#include "cli/help.h"

#include <string.h>

static bool asks_for_help(const char *word)
{
	return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool any_asks_for_help(char *const *words)
{
	for (; *words && strcmp(*words, "--") != 0; words++)
		if (asks_for_help(*words))
			return true;
	return false;
}

static enum tp_exit run_command(char *const *words)
{
	bool help_first = strcmp(words[0], "help") == 0;
	struct tp_invocation invocation = {0};
	struct tp_error error;

	if (help_first)
		words++;

	bool parsed = *words && tp_arguments_parse(words, &invocation, &error);

	if (help_first || any_asks_for_help(words)) {
		if (invocation.command)
			tp_help_command(stdout, invocation.command);
		else
			tp_help_overview(stdout);
		return TP_EXIT_SUCCESS;
	}
	if (parsed)
		return invocation.command->run(&invocation);
	tp_log("%s", error.text);
	if (invocation.command)
		tp_help_usage_line(stderr, invocation.command);
	else
		tp_help_overview(stderr);
	return TP_EXIT_USAGE;
}

int main(int argc, char **argv)
{
	enum tp_exit status = TP_EXIT_SUCCESS;

	if (argc < 2) {
		tp_help_overview(stderr);
		return TP_EXIT_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0)
		puts("turnpike " TP_VERSION);
	else
		status = run_command(argv + 1);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		tp_log("cannot write to standard output");
		return TP_EXIT_FAILURE;
	}
	return status;
}
