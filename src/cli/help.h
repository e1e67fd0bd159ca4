/* Help, from the table of commands. */
#pragma once

#include "cli/commands.h"

#include <stdio.h>

void tp_help_overview(FILE *out);
void tp_help_command(FILE *out, const struct tp_command *command);
void tp_help_usage_line(FILE *out, const struct tp_command *command);
