/* What the methods that change the configuration answer, for people to read. */
#pragma once

#include "cli/commands.h"

#include <jansson.h>

/* One line for each change, or two for a replacement. */
void tp_print_changes(const json_t *changes);

/* Calls a changing method and presents its answer. Takes `params`, and adds the options to them.
 * `origin` is the file that problems are in, or NULL. */
enum tp_exit tp_change(const struct tp_invocation *invocation, const char *origin,
		       const char *method, json_t *params);
