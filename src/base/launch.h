/* Starts a program that inherits no more than it is given. */
#pragma once

#include <sys/types.h>

/* Returns 0 or an errno. The program gets a session of its own, so that a terminal's signals miss
 * it, and the default for every signal. It reads nothing, and writes to the log. Its descriptors
 * from 3 on are copies of the `count` in `inherited`, which must all be above those. */
int tp_launch(pid_t *child, char *const *words, char *const *environment, const int *inherited,
	      int count);
