#include "cli/arguments.h"

#include "cli/values.h"
#include "config/nearest.h"
#include "config/report.h"
#include "ipc/state_dir.h"

#include <stdio.h>
#include <string.h>

enum {
	MAX_CANDIDATES = 128
};

/* `candidates` ends with NULL. The search is the one that finds hints for a configuration. */
static bool fail_as_unknown(const char *kind, const char *wrong, const char *const *candidates,
			    struct tp_error *error)
{
	struct tp_report budget = {0};
	struct tp_node nowhere = {.report = &budget};
	struct tp_nearest search = tp_nearest_start(&nowhere, wrong);

	while (*candidates && tp_nearest_consider(&search, *candidates))
		candidates++;
	if (!tp_nearest_is_close(&search))
		return tp_fail(error, "unknown %s \"%s\"", kind, wrong);
	return tp_fail(error, "unknown %s \"%s\"; did you mean \"%s\"?", kind, wrong, search.best);
}

bool tp_is_option(const char *word)
{
	return word[0] == '-' && word[1] != '\0';
}

static bool is_exactly(const char *text, size_t length, const char *word)
{
	return strncmp(text, word, length) == 0 && word[length] == '\0';
}

static bool has_first_word(const char *name, const char *word)
{
	return is_exactly(name, strcspn(name, " "), word);
}

/* How many of `words` make up the name; 0 if they do not. */
static size_t match_name(const char *name, const char *const *words)
{
	if (!name || !words[0] || !has_first_word(name, words[0]))
		return 0;

	const char *space = strchr(name, ' ');

	if (!space)
		return 1;
	return words[1] && strcmp(space + 1, words[1]) == 0 ? 2 : 0;
}

const struct tp_command *tp_find_command(const char *const *words, size_t *word_count)
{
	for (const struct tp_command *command = tp_commands; command->name; command++) {
		*word_count = match_name(command->name, words) + match_name(command->alias, words);
		if (*word_count > 0)
			return command;
	}
	return NULL;
}

const struct tp_option *tp_find_option(const struct tp_command *command, const char *word,
				       size_t *index)
{
	size_t length = strcspn(word, "=");
	const struct tp_option *option;

	for (*index = 0; (option = tp_command_option(command, *index)); ++*index)
		if (is_exactly(word, length, option->name) ||
		    (option->alias && is_exactly(word, length, option->alias)))
			break;
	return option;
}

static bool fail_as_unknown_command(char *const *words, struct tp_error *error)
{
	bool has_second = words[1] && !tp_is_option(words[1]);
	const char *names[MAX_CANDIDATES + 1] = {0};
	char typed[128];

	if (tp_is_option(words[0]))
		return tp_fail(error, "options go after the command's name");
	for (size_t i = 0; i < MAX_CANDIDATES && tp_commands[i].name; i++) {
		names[i] = tp_commands[i].name;
		if (!has_second && has_first_word(names[i], words[0]))
			return tp_fail(error, "\"%s\" needs one more word, as in \"%s\"", words[0],
				       names[i]);
	}
	/* A second word is part of the name, unless it looks like a file. */
	if (has_second && !strpbrk(words[1], "./"))
		snprintf(typed, sizeof(typed), "%s %s", words[0], words[1]);
	else
		snprintf(typed, sizeof(typed), "%s", words[0]);
	return fail_as_unknown("command", typed, names, error);
}

static bool fail_as_unknown_option(const struct tp_command *command, const char *word,
				   struct tp_error *error)
{
	const char *names[TP_MAX_OPTIONS + 1] = {0};

	for (size_t i = 0; tp_command_option(command, i); i++)
		names[i] = tp_command_option(command, i)->name;
	return fail_as_unknown("option", word, names, error);
}

static bool add_repeat(struct tp_invocation *invocation, const char *name, const char *value,
		       struct tp_error *error)
{
	size_t count = 0;

	while (invocation->repeats[count])
		count++;
	if (count == TP_MAX_REPEATS)
		return tp_fail(error, "%s is given more than %zu times", name, count);
	invocation->repeats[count] = value;
	return true;
}

/* Moves `*cursor` to the last word that it used. */
static bool parse_option(char *const **cursor, struct tp_invocation *invocation,
			 struct tp_error *error)
{
	const char *word = (*cursor)[0], *next = (*cursor)[1], *equals = strchr(word, '=');
	const char *value = equals ? equals + 1 : NULL;
	size_t index;
	const struct tp_option *option = tp_find_option(invocation->command, word, &index);

	if (!option)
		return fail_as_unknown_option(invocation->command, word, error);
	if (!option->value_name) {
		invocation->option_values[index] = option->name;
		return !value || tp_fail(error, "%s takes no value", option->name);
	}
	if (!value && next && !tp_is_option(next))
		value = *++*cursor;
	if (!value || !*value)
		return tp_fail(error, "%s needs a value: %s", option->name, option->value_name);
	/* The last could be left to win, but then a filter given twice would lose one unseen. */
	if (option->is_parameter && invocation->option_values[index])
		return tp_fail(error, "%s is given twice", option->name);
	invocation->option_values[index] = value;
	return tp_option_check(option, value, error) &&
	       (!option->is_repeated || add_repeat(invocation, option->name, value, error));
}

static bool parse_after_name(char *const *words, struct tp_invocation *invocation,
			     struct tp_error *error)
{
	const struct tp_command *command = invocation->command;
	bool options_ended = command->is_verbatim;
	size_t count = 0;

	for (; *words; words++) {
		if (options_ended || !tp_is_option(*words)) {
			if (count == TP_MAX_OPERANDS)
				return tp_fail(error, "there are more than %zu arguments", count);
			if (!tp_command_operand(command, count))
				return tp_fail(error, "unexpected argument \"%s\"", *words);
			invocation->operands[count++] = *words;
		} else if (strcmp(*words, "--") == 0) {
			options_ended = true;
		} else if (!parse_option(&words, invocation, error)) {
			return false;
		}
	}

	const char *next = count < TP_MAX_OPERAND_NAMES ? command->operands[count] : NULL;

	return !next || next[0] == '[' ||
	       tp_fail(error, "%.*s is missing", (int)strcspn(next, ".["), next);
}

bool tp_arguments_parse(char *const *words, struct tp_invocation *invocation,
			struct tp_error *error)
{
	size_t name_words;

	invocation->command = tp_find_command((const char *const *)words, &name_words);
	if (!invocation->command)
		return fail_as_unknown_command(words, error);
	if (!parse_after_name(words + name_words, invocation, error))
		return false;

	const char *state_dir = tp_option_value(invocation, "--state-dir");

	if (state_dir || !invocation->state_dir)
		invocation->state_dir = state_dir ? state_dir : TP_DEFAULT_STATE_DIR;
	invocation->json = tp_option_value(invocation, "--json") != NULL;
	return true;
}
