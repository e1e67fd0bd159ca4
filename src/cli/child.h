/* Starts Turnpike's other programs, which lie beside this one.
 *
 * Invariant: a child does not outlive this process, however that ends. It has its own process
 * group, so Ctrl-C reaches only its parent, which decides in what order to stop its children. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

/* arguments[0] is the program's bare name. `output` becomes its standard output. Returns -1 after
 * logging; a program that cannot be run logs that itself, and exits with 1. */
pid_t tp_child_start(const char *const *arguments, int output);

/* `status` is from waitpid. */
void tp_child_log_end(const char *program, int status);

/* Runs a program to its end. Returns the JSON that it printed, or NULL after logging. */
json_t *tp_child_ask(const char *const *arguments);
