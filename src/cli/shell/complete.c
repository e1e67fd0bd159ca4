#include "cli/shell/complete.h"

#include "base/heap.h"
#include "cli/arguments.h"
#include "cli/query.h"
#include "cli/text.h"
#include "config/application/catalog.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum {
	PATIENCE_MS = 2000
};

/* What the words before the last one say, and what has been found for it. */
struct search {
	const char *state_dir, *tenant, *typed;
	const struct tp_command *command;
	const struct tp_option *open_option; /* The word before, if it still needs its value. */
	const char *first_operand;
	size_t operand_count;
	json_t *found;
};

/* A name with control characters is left out: escaped, it would be another name. */
static __attribute__((format(printf, 2, 3))) void offer(struct search *search, const char *format,
							...)
{
	va_list arguments;

	va_start(arguments, format);
	char *word = tp_format_list(format, arguments);
	va_end(arguments);

	char *escaped = tp_escape_controls(word);
	const char *last = json_string_value(
		json_array_get(search->found, json_array_size(search->found) - 1));

	if (*word && strncmp(word, search->typed, strlen(search->typed)) == 0 &&
	    strcmp(word, escaped) == 0 && !(last && strcmp(word, last) == 0))
		json_array_append_new(search->found, json_string(word));
	free(escaped);
	free(word);
}

/* With `first` NULL, the first words of all commands; otherwise the words that may follow it. */
static void offer_commands(struct search *search, const char *first)
{
	for (const struct tp_command *command = tp_commands; command->name; command++) {
		const char *name = command->name;
		size_t length = strcspn(name, " ");

		if (!first)
			offer(search, "%.*s", (int)length, name);
		else if (name[length] && strlen(first) == length && !strncmp(name, first, length))
			offer(search, "%s", name + length + 1);
	}
}

static void offer_choices(struct search *search, const char *choices)
{
	for (size_t length; *choices; choices += length + (choices[length] == '|')) {
		length = strcspn(choices, "|");
		offer(search, "%.*s", (int)length, choices);
	}
}

static void offer_applications(struct search *search)
{
	for (unsigned i = 0; i < tp_application_count; i++)
		offer(search, "%s", tp_applications[i].name);
}

static void offer_files(struct search *search)
{
	char *pattern = tp_format("%s*", search->typed);
	glob_t files = {0};

	if (glob(pattern, GLOB_MARK, NULL, &files) == 0)
		for (size_t i = 0; i < files.gl_pathc; i++)
			offer(search, "%s", files.gl_pathv[i]);
	globfree(&files);
	free(pattern);
}

static json_t *ask(const struct search *search, const char *method, json_t *params)
{
	struct tp_error ignored;

	return tp_query_quietly(search->state_dir, method, tp_with_tenant(params, search->tenant),
				PATIENCE_MS, &ignored);
}

static bool has_named_parts(const json_t *value)
{
	return json_object_size(value) > 0 || json_object_get(json_array_get(value, 0), "name");
}

/* The parts of what is at the first `length` bytes of `path`: as paths, or else as bare names. */
static void offer_parts(struct search *search, const char *path, size_t length, bool as_paths)
{
	json_t *answer = ask(search, "config.get",
			     length > 0 ? json_pack("{ss%}", "path", path, length) : NULL);
	json_t *whole = json_object_get(answer, "config"), *part;
	int stem = as_paths && length > 0 ? (int)length + 1 : 0;
	const char *name;
	size_t index;

	json_object_foreach (whole, name, part)
		offer(search, "%.*s%s%s", stem, path, name,
		      as_paths && has_named_parts(part) ? "/" : "");
	json_array_foreach (whole, index, part)
		if (json_object_get(part, "name"))
			offer(search, "%.*s%s%s", stem, path, tp_text_at(part, "name"),
			      as_paths ? "/" : "");
	json_decref(answer);
}

static size_t parent_length(const char *path)
{
	const char *slash = memrchr(path, '/', strlen(path));

	return slash ? (size_t)(slash - path) : 0;
}

/* For --before and --after. `insert` names the list, and `move` one of its items. */
static void offer_siblings(struct search *search)
{
	if (!search->first_operand)
		return;

	char *path = tp_path_of(search->first_operand);
	bool names_item = search->command->run == tp_command_move;

	offer_parts(search, path, names_item ? parent_length(path) : strlen(path), false);
	free(path);
}

/* The `key` of each item in the `list` that `method` returns. */
static void offer_listed(struct search *search, const char *method, const char *list,
			 const char *key)
{
	json_t *answer = ask(search, method, NULL), *item;
	size_t index;

	json_array_foreach (json_object_get(answer, list), index, item)
		offer(search, "%s", tp_text_at(item, key));
	json_decref(answer);
}

/* An operand's or a value's name in the table of commands says what may stand there. */
static void offer_values(struct search *search, const char *name)
{
	static const char *const sections[][2] = {
		{"INTERFACE", "interfaces"}, {"POLICY", "policies"}, {"ZONE", "zones"},
		{"ROUTER", "routers"},       {"TENANT", "tenants"},
	};

	for (size_t i = 0; i < TP_COUNT(sections); i++)
		if (strcmp(name, sections[i][0]) == 0)
			offer_parts(search, sections[i][1], strlen(sections[i][1]), false);
	if (strstr(name, "FILE") || strstr(name, "CONFIG") || strstr(name, "CAPTURE") ||
	    strstr(name, "DIR"))
		offer_files(search);
	else if (strstr(name, "PATH"))
		offer_parts(search, search->typed, parent_length(search->typed), true);
	else if (strstr(name, "COMMAND"))
		offer_commands(search, search->first_operand);
	else if (strcmp(name, "NAME") == 0)
		offer_siblings(search);
	else if (strcmp(name, "REASON") == 0)
		offer_listed(search, "drops.list", "drops", "reason");
	else if (strstr(name, "FEED"))
		offer_listed(search, "feeds.list", "feeds", "name");
	else if (strcmp(name, "BLOCK") == 0)
		offer_listed(search, "blocks.list", "blocks", "address");
	else if (strcmp(name, "APPLICATION") == 0)
		offer_applications(search);
	else if (strcmp(name, "PROTOCOL") == 0)
		offer_choices(search, "tcp|udp|icmp|icmpv6");
	else if (strchr(name, '|'))
		offer_choices(search, name);
}

static void note_word(struct search *search, const char *word)
{
	const struct tp_option *option = search->open_option;
	const char *value = word;
	size_t index;

	search->open_option = NULL;
	if (tp_is_option(word)) {
		option = tp_find_option(search->command, word, &index);
		value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
		if (option && option->value_name && !value)
			search->open_option = option;
	} else if (!option && search->operand_count++ == 0) {
		search->first_operand = word;
	}
	if (option && value && strcmp(option->name, "--state-dir") == 0)
		search->state_dir = value;
	if (option && value && strcmp(option->name, "--tenant") == 0)
		search->tenant = value;
}

static void offer_arguments(struct search *search)
{
	const char *operand = tp_command_operand(search->command, search->operand_count);
	const struct tp_option *option;

	if (search->open_option)
		offer_values(search, search->open_option->value_name);
	else if (operand && search->typed[0] != '-')
		offer_values(search, operand);
	else
		for (size_t i = 0; (option = tp_command_option(search->command, i)); i++)
			offer(search, "%s", option->name);
}

json_t *tp_complete(const char *const *words, const char *state_dir)
{
	struct search search = {.state_dir = state_dir, .found = json_array()};
	size_t before = 0, name_words;

	while (words[0] && words[before + 1])
		before++;
	search.typed = words[0] ? words[before] : "";
	search.command = tp_find_command(words, &name_words);
	if (search.command && name_words <= before) {
		for (size_t i = name_words; i < before; i++)
			note_word(&search, words[i]);
		offer_arguments(&search);
	} else if (before == 0 && search.typed[0] == '-') {
		offer_choices(&search, "--help|--state-dir|--version");
	} else if (before == 1 && strcmp(words[0], "--state-dir") == 0) {
		offer_files(&search);
	} else if (before <= 1) {
		offer_commands(&search, before == 1 ? words[0] : NULL);
	}
	return search.found;
}

enum tp_exit tp_command_complete(const struct tp_invocation *invocation)
{
	json_t *candidates = tp_complete(invocation->operands, invocation->state_dir), *candidate;
	size_t index;

	json_array_foreach (candidates, index, candidate)
		puts(json_string_value(candidate));
	json_decref(candidates);
	return TP_EXIT_SUCCESS;
}
