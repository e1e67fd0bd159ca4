/* Help and the manual page, from the table of commands. */
#pragma once

#include "cli/commands.h"

#include <stdio.h>

/* Describes `command` on standard output, or lists them all if it is NULL. */
void tp_help(const struct tp_command *command);
void tp_help_usage_line(FILE *out, const struct tp_command *command);
/* turnpike(1), as roff. */
void tp_help_manual(void);
