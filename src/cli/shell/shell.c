#include "cli/shell/shell.h"

#include "base/log.h"
#include "cli/dispatch.h"
#include "cli/shell/prompt.h"

#include <errno.h>
#include <histedit.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct shell {
	const char *state_dir;
	bool has_ended;
	enum tp_exit last_failure;
};

/* In a process of its own, so that Ctrl-C ends the command and not the shell. */
static enum tp_exit run_apart(char *const *words, const char *state_dir)
{
	int status = 0;

	fflush(stdout);

	pid_t child = fork();

	if (child < 0) {
		tp_log("cannot start the command: %s", strerror(errno));
		return TP_EXIT_FAILURE;
	}
	if (child == 0) {
		signal(SIGINT, SIG_DFL);
		/* Not exit, which would wind back the input that the shell has read ahead. */
		_exit(tp_dispatch(words, state_dir));
	}
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : TP_EXIT_FAILURE;
}

static enum tp_exit run_words(struct shell *shell, char *const *words)
{
	if (strcmp(words[0], "exit") == 0 || strcmp(words[0], "quit") == 0) {
		shell->has_ended = true;
		return TP_EXIT_SUCCESS;
	}
	if (strcmp(words[0], "?") == 0)
		return run_apart((char *[]){"help", NULL}, shell->state_dir);
	return run_apart(words, shell->state_dir);
}

static void run_line(struct shell *shell, const char *line)
{
	if (line[strspn(line, " \t")] == '#')
		return;

	Tokenizer *tokenizer = tok_init(NULL);
	enum tp_exit status = TP_EXIT_SUCCESS;
	const char **words;
	int count;

	if (tok_str(tokenizer, line, &count, &words) != 0) {
		tp_log("the line ends inside a quotation, or after a backslash");
		status = TP_EXIT_USAGE;
	} else if (count > 0) {
		status = run_words(shell, (char *const *)words);
	}
	if (status != TP_EXIT_SUCCESS)
		shell->last_failure = status;
	tok_end(tokenizer);
}

/* Unlike SIG_IGN, it cuts a read short, which abandons the line. */
static void on_interrupt(int signal_number)
{
	(void)signal_number;
}

static void converse(struct shell *shell)
{
	struct tp_prompt *prompt = tp_prompt_create(shell->state_dir);
	const char *line;

	sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
	puts("Turnpike " TP_VERSION ". Tab completes, `help` lists the commands, `exit` leaves.");
	while (!shell->has_ended && (line = tp_prompt_read(prompt)))
		run_line(shell, line);
	tp_prompt_destroy(prompt);
}

enum tp_exit tp_shell(const char *state_dir)
{
	struct shell shell = {.state_dir = state_dir};
	char *line = NULL;
	size_t capacity = 0;

	signal(SIGCHLD, SIG_DFL); /* If it came to us ignored, commands would leave no status. */
	if (isatty(STDIN_FILENO)) {
		converse(&shell);
		return TP_EXIT_SUCCESS;
	}
	while (!shell.has_ended && getline(&line, &capacity, stdin) >= 0)
		run_line(&shell, line);
	free(line);
	return shell.last_failure;
}
