/* A file or pipe that takes whole lines. Its calls can block, so they are for the writer thread.
 *
 * The path is looked up before each write, so rotating the file takes only a rename. A write that
 * fails is undone, so a full disk leaves no half line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct tp_event_file {
	const char *state_dir; /* Where a relative path starts. */
	int fd; /* -1 while closed. */
};

/* Makes `path` the open file, creating it if need be. Returns 0 or an errno value. */
int tp_event_file_open(struct tp_event_file *file, const char *path);
void tp_event_file_close(struct tp_event_file *file);

/* Moves `*done` past what it wrote of `lines`. Returns 0 or an errno value: EAGAIN, after a short
 * wait, if a pipe has no room for the rest. */
int tp_event_file_write(struct tp_event_file *file, const char *lines, size_t size, size_t *done);
