/* From the words after `turnpike` to an invocation. Names are never abbreviated, so that a new
 * command or option cannot change what a script means. */
#pragma once

#include "base/error.h"
#include "cli/commands.h"

/* `words` has one at least and ends with NULL. After a failure, invocation->command is set if the
 * words named one. A state_dir that is already set is the default. */
bool tp_arguments_parse(char *const *words, struct tp_invocation *invocation,
			struct tp_error *error);

bool tp_is_option(const char *word);
/* The command that `words` begin with, and how many of them name it; or NULL. */
const struct tp_command *tp_find_command(const char *const *words, size_t *word_count);
/* The option that `word` names, with or without "=VALUE", and its index; or NULL. */
const struct tp_option *tp_find_option(const struct tp_command *command, const char *word,
				       size_t *index);
