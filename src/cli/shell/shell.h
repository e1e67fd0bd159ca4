/* `turnpike` alone: commands from a terminal, with history and completion, or from a pipe. */
#pragma once

#include "cli/commands.h"

/* From a pipe, it goes on after a command fails, and returns the status of the last that did. */
enum tp_exit tp_shell(const char *state_dir);
