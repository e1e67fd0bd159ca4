/* Runs one command line, for main and for the shell. */
#pragma once

#include "cli/commands.h"

/* `words` has one at least and ends with NULL. `state_dir` is for a line that names none, and may
 * be NULL. Standard output is flushed, and a failure to write it is a failure. */
enum tp_exit tp_dispatch(char *const *words, const char *state_dir);
