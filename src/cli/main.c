/* turnpike: the command line. */
#include "cli/dispatch.h"
#include "cli/shell/shell.h"
#include "ipc/state_dir.h"

#include <string.h>

/* The shell's folder if the words name a folder at most; otherwise NULL. */
static const char *shell_state_dir(int count, char *const *words)
{
	static const char joined[] = "--state-dir=";

	if (count <= 0)
		return TP_DEFAULT_STATE_DIR;
	if (count == 1 && strncmp(words[0], joined, strlen(joined)) == 0)
		return words[0] + strlen(joined);
	return count == 2 && strcmp(words[0], "--state-dir") == 0 ? words[1] : NULL;
}

int main(int argc, char **argv)
{
	const char *state_dir = shell_state_dir(argc - 1, argv + 1);

	if (state_dir && *state_dir)
		return tp_shell(state_dir);
	return tp_dispatch(argv + 1, NULL);
}
