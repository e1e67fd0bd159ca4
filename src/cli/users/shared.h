/* What the commands for sign-ins and for accounts share. */
#pragma once

#include "cli/commands.h"
#include "cli/show/rows.h"

/* A new array of the names in --groups, or NULL without that option. */
json_t *tp_groups_option(const struct tp_invocation *invocation);
/* Prints the rows under `key`, and how many a limit has left out. */
void tp_print_listing(const json_t *result, const char *key, const struct tp_field *fields,
		      const char *if_empty);
