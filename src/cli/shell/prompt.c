#include "cli/shell/prompt.h"

#include "base/heap.h"
#include "cli/shell/complete.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
	HISTORY_LINES = 1000,
	LISTED_CANDIDATES = 200,
	PAGE_WIDTH = 80,
};

struct tp_prompt {
	const char *state_dir;
	EditLine *editor;
	History *history;
	char *history_path; /* NULL without a home. */
};

static const char *prompt_text(EditLine *editor)
{
	(void)editor;
	return "turnpike> ";
}

static const char *candidate_at(const json_t *candidates, size_t index)
{
	return json_string_value(json_array_get(candidates, index));
}

static size_t common_length(const json_t *candidates)
{
	const char *first = candidate_at(candidates, 0);
	size_t length = strlen(first);

	for (size_t i = 1; i < json_array_size(candidates); i++)
		while (strncmp(first, candidate_at(candidates, i), length) != 0)
			length--;
	return length;
}

static void list_candidates(const json_t *candidates)
{
	size_t count = json_array_size(candidates), column = PAGE_WIDTH;

	for (size_t i = 0; i < count && i < LISTED_CANDIDATES; i++) {
		if (column + strlen(candidate_at(candidates, i)) >= PAGE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += (size_t)printf("%s  ", candidate_at(candidates, i));
	}
	if (count > LISTED_CANDIDATES)
		printf("\nand %zu more", count - LISTED_CANDIDATES);
	putchar('\n');
}

/* Types as much as all candidates share, or else lists them. Returns what libedit should do. */
static unsigned char offer(EditLine *editor, const json_t *candidates, size_t typed)
{
	if (json_array_size(candidates) == 0)
		return CC_ERROR;

	const char *first = candidate_at(candidates, 0);
	size_t shared = common_length(candidates);
	bool is_only = json_array_size(candidates) == 1;

	if (!is_only && shared == typed) {
		list_candidates(candidates);
		return CC_REDISPLAY;
	}

	char *rest = tp_allocate(2 * (shared + 1), 1), *end = rest;

	for (size_t i = typed; i < shared; i++) {
		if (strchr(" '\"\\", first[i]))
			*end++ = '\\';
		*end++ = first[i];
	}
	if (is_only && first[shared - 1] != '/')
		*end = ' ';
	el_insertstr(editor, rest);
	free(rest);
	return CC_REFRESH;
}

static unsigned char complete(EditLine *editor, int key)
{
	const LineInfo *line = el_line(editor);
	int length = (int)(line->cursor - line->buffer), count;
	/* An empty quotation makes a word of nothing, and adds nothing to one that is begun. */
	char *typed = tp_format("%.*s''", length, line->buffer);
	Tokenizer *tokenizer = tok_init(NULL);
	unsigned char action = CC_ERROR;
	struct tp_prompt *prompt;
	const char **words;

	(void)key;
	el_get(editor, EL_CLIENTDATA, &prompt);
	if (tok_str(tokenizer, typed, &count, &words) == 0 && count > 0) {
		json_t *candidates = tp_complete(words, prompt->state_dir);

		action = offer(editor, candidates, strlen(words[count - 1]));
		json_decref(candidates);
	}
	tok_end(tokenizer);
	free(typed);
	return action;
}

static void load_history(struct tp_prompt *prompt)
{
	const char *home = getenv("HOME");
	HistEvent event;

	prompt->history = history_init();
	history(prompt->history, &event, H_SETSIZE, HISTORY_LINES);
	history(prompt->history, &event, H_SETUNIQUE, 1);
	if (home) {
		prompt->history_path = tp_format("%s/.turnpike_history", home);
		history(prompt->history, &event, H_LOAD, prompt->history_path);
	}
}

struct tp_prompt *tp_prompt_create(const char *state_dir)
{
	struct tp_prompt *prompt = tp_allocate(1, sizeof(*prompt));

	setlocale(LC_CTYPE, "");
	load_history(prompt);
	prompt->state_dir = state_dir;
	prompt->editor = el_init("turnpike", stdin, stdout, stderr);
	el_set(prompt->editor, EL_CLIENTDATA, prompt);
	el_set(prompt->editor, EL_PROMPT, prompt_text);
	el_set(prompt->editor, EL_EDITOR, "emacs");
	el_set(prompt->editor, EL_SIGNAL, 1);
	el_set(prompt->editor, EL_HIST, history, prompt->history);
	el_set(prompt->editor, EL_ADDFN, "complete", "Complete a word", complete);
	el_set(prompt->editor, EL_BIND, "^I", "complete", NULL);
	el_set(prompt->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
	el_source(prompt->editor, NULL);
	return prompt;
}

void tp_prompt_destroy(struct tp_prompt *prompt)
{
	el_end(prompt->editor);
	history_end(prompt->history);
	free(prompt->history_path);
	free(prompt);
}

const char *tp_prompt_read(struct tp_prompt *prompt)
{
	int length;
	const char *line = el_gets(prompt->editor, &length);
	HistEvent event;

	if (!line) {
		bool was_interrupted = length < 0 && errno == EINTR;

		putchar('\n');
		return was_interrupted ? "" : NULL;
	}
	if (line[strspn(line, " \t\n")] != '\0') {
		history(prompt->history, &event, H_ENTER, line);
		if (prompt->history_path)
			history(prompt->history, &event, H_SAVE, prompt->history_path);
	}
	return line;
}
