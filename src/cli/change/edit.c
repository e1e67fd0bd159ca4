/* turnpike edit.
 *
 * Invariant: the draft is removed only if it was committed, or if it holds no work. */
#include "base/heap.h"
#include "base/log.h"
#include "cli/change/outcome.h"
#include "cli/query.h"
#include "ipc/json_text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable_or(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

/* Returns the name of a new file that only this user can read, or NULL after logging. */
static char *write_draft(const json_t *value)
{
	const char *folder = variable_or("TMPDIR", "/tmp");
	char *path = tp_format("%s/turnpike-XXXXXX.json", folder);
	int fd = mkstemps(path, strlen(".json"));
	size_t style = JSON_INDENT(2) | JSON_ENCODE_ANY;

	if (fd >= 0 && json_dump_file(value, path, style) == 0) {
		close(fd);
		return path;
	}
	tp_log("cannot write a draft in %s: %s", folder, strerror(errno));
	if (fd >= 0) {
		close(fd);
		unlink(path);
	}
	free(path);
	return NULL;
}

/* The variable may hold arguments, so a shell reads it; the file's name is passed beside it. */
static bool run_editor(const char *path)
{
	const char *editor = variable_or("VISUAL", variable_or("EDITOR", "vi"));
	char *script = tp_format("%s \"$1\"", editor);
	sighandler_t on_interrupt = signal(SIGINT, SIG_IGN); /* Ctrl-C is the editor's. */
	int status = -1;

	signal(SIGCHLD, SIG_DFL);

	pid_t child = fork();

	if (child == 0) {
		signal(SIGINT, on_interrupt);
		execl("/bin/sh", "sh", "-c", script, "sh", path, NULL);
		_exit(EXIT_FAILURE);
	}
	if (child > 0)
		waitpid(child, &status, 0);
	signal(SIGINT, on_interrupt);
	if (status != 0)
		tp_log("the editor (%s) failed, so nothing is committed", editor);
	free(script);
	return status == 0;
}

static void report_syntax(const struct tp_invocation *invocation, const char *draft,
			  const json_error_t *fault)
{
	json_t *problems = json_pack(
		"[{so so}]", "place",
		fault->line > 0 ? json_sprintf("line %d, column %d", fault->line, fault->column)
				: json_string(""),
		"message", tp_json_string(fault->text));

	tp_report_problems(invocation, draft, problems);
	json_decref(problems);
}

static enum tp_exit commit_draft(const struct tp_invocation *invocation, const char *draft,
				 json_t *edited, long long based_on)
{
	const char *part = invocation->operands[0];
	json_t *params = json_pack("{sO sI}", part ? "value" : "config", edited, "based-on",
				   (json_int_t)based_on);

	return tp_change(invocation, part ? NULL : draft, part ? "config.set" : "config.commit",
			 tp_with_path(params, part));
}

static enum tp_exit edit_draft(const struct tp_invocation *invocation, const char *draft,
			       const json_t *original)
{
	bool editor_succeeded = run_editor(draft);
	json_error_t fault;
	json_t *edited = json_load_file(draft, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
	enum tp_exit status = TP_EXIT_FAILURE;

	if (editor_succeeded && edited)
		status =
			commit_draft(invocation, draft, edited, tp_number_at(original, "revision"));
	else if (editor_succeeded)
		report_syntax(invocation, draft, &fault);

	bool is_committed = status == TP_EXIT_SUCCESS && !tp_option_value(invocation, "--preview");

	fflush(stdout);
	if (is_committed || json_equal(edited, json_object_get(original, "config")))
		unlink(draft);
	else
		tp_log("your work is kept in %s", draft);
	json_decref(edited);
	return status;
}

enum tp_exit tp_command_edit(const struct tp_invocation *invocation)
{
	json_t *original = tp_query(invocation, "config.get",
				    tp_with_path(json_object(), invocation->operands[0]));
	char *draft = original ? write_draft(json_object_get(original, "config")) : NULL;
	enum tp_exit status = draft ? edit_draft(invocation, draft, original) : TP_EXIT_FAILURE;

	free(draft);
	json_decref(original);
	return status;
}
