#include "cli/dispatch.h"

#include "base/log.h"
#include "cli/arguments.h"
#include "cli/help.h"

#include <string.h>

static bool asks_for_help(const struct tp_command *command, char *const *words)
{
	if (command && command->is_verbatim)
		return false;
	for (; *words && strcmp(*words, "--") != 0; words++)
		if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
			return true;
	return false;
}

static enum tp_exit run(char *const *words, const char *state_dir)
{
	struct tp_invocation invocation = {.state_dir = state_dir};
	struct tp_error error;
	bool parsed = tp_arguments_parse(words, &invocation, &error);

	if (strcmp(words[0], "--version") == 0) {
		puts("turnpike " TP_VERSION);
		return TP_EXIT_SUCCESS;
	}
	if (asks_for_help(invocation.command, words)) {
		tp_help(invocation.command);
		return TP_EXIT_SUCCESS;
	}
	if (parsed)
		return invocation.command->run(&invocation);
	tp_log("%s", error.text);
	if (invocation.command)
		tp_help_usage_line(stderr, invocation.command);
	else
		fputs("`turnpike help` lists the commands.\n", stderr);
	return TP_EXIT_USAGE;
}

enum tp_exit tp_dispatch(char *const *words, const char *state_dir)
{
	enum tp_exit status = run(words, state_dir);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		tp_log("cannot write to standard output");
		return TP_EXIT_FAILURE;
	}
	return status;
}
