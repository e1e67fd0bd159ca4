#include "cli/arguments.h"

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

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] != '\0';
}

static bool is_exactly(const char *text, size_t length, const char *word)
{
	return strncmp(text, word, length) == 0 && word[length] == '\0';
}

static bool has_first_word(const struct tp_command *command, const char *word)
{
	return is_exactly(command->name, strcspn(command->name, " "), word);
}

/* How many of `words` make up the command's name; 0 if they do not. */
static size_t match_name(const struct tp_command *command, char *const *words)
{
	const char *space = strchr(command->name, ' ');

	if (!has_first_word(command, words[0]))
		return 0;
	if (!space)
		return 1;
	return words[1] && strcmp(space + 1, words[1]) == 0 ? 2 : 0;
}

static bool fail_as_unknown_command(char *const *words, struct tp_error *error)
{
	bool has_second = words[1] && !is_option(words[1]);
	const char *names[MAX_CANDIDATES + 1] = {0};
	char typed[128];

	if (is_option(words[0]))
		return tp_fail(error, "options go after the command's name");
	for (size_t i = 0; i < MAX_CANDIDATES && tp_commands[i].name; i++) {
		names[i] = tp_commands[i].name;
		if (!has_second && has_first_word(&tp_commands[i], words[0]))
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

/* Moves `*cursor` to the last word that it used. */
static bool parse_option(char *const **cursor, struct tp_invocation *invocation,
			 struct tp_error *error)
{
	const char *word = (*cursor)[0], *next = (*cursor)[1];
	size_t name_length = strcspn(word, "="), index = 0;
	const char *value = word[name_length] ? &word[name_length + 1] : NULL;
	const struct tp_option *option;

	while ((option = tp_command_option(invocation->command, index)) &&
	       !is_exactly(word, name_length, option->name))
		index++;
	if (!option)
		return fail_as_unknown_option(invocation->command, word, error);
	if (!option->value_name) {
		invocation->option_values[index] = option->name;
		return !value || tp_fail(error, "%s takes no value", option->name);
	}
	if (!value && next && !is_option(next))
		value = *++*cursor;
	if (!value || !*value)
		return tp_fail(error, "%s needs a value: %s", option->name, option->value_name);
	invocation->option_values[index] = value;
	return true;
}

static bool parse_after_name(char *const *words, struct tp_invocation *invocation,
			     struct tp_error *error)
{
	const char *const *operand_names = invocation->command->operands;
	bool options_ended = false;
	size_t count = 0;

	for (; *words; words++) {
		if (options_ended || !is_option(*words)) {
			if (count == TP_MAX_OPERANDS || !operand_names[count])
				return tp_fail(error, "unexpected argument \"%s\"", *words);
			invocation->operands[count++] = *words;
		} else if (strcmp(*words, "--") == 0) {
			options_ended = true;
		} else if (!parse_option(&words, invocation, error)) {
			return false;
		}
	}
	if (count < TP_MAX_OPERANDS && operand_names[count] && operand_names[count][0] != '[')
		return tp_fail(error, "%s is missing", operand_names[count]);
	return true;
}

bool tp_arguments_parse(char *const *words, struct tp_invocation *invocation,
			struct tp_error *error)
{
	const struct tp_command *command = tp_commands;

	while (command->name && match_name(command, words) == 0)
		command++;
	if (!command->name)
		return fail_as_unknown_command(words, error);
	invocation->command = command;
	if (!parse_after_name(words + match_name(command, words), invocation, error))
		return false;

	const char *state_dir = tp_option_value(invocation, "--state-dir");

	invocation->state_dir = state_dir ? state_dir : TP_DEFAULT_STATE_DIR;
	invocation->json = tp_option_value(invocation, "--json") != NULL;
	return true;
}
