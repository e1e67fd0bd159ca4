/* From the words after `turnpike` to an invocation. Names are never abbreviated, so that a new
 * command or option cannot change what a script means. */
#pragma once

#include "base/error.h"
#include "cli/commands.h"

/* `words` has one at least and ends with NULL. After a failure, invocation->command is set if the
 * words named one. */
bool tp_arguments_parse(char *const *words, struct tp_invocation *invocation,
			struct tp_error *error);
