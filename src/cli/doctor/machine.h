/* The files in which a machine describes itself: /sys, /proc and /lib/firmware, under some root.
 *
 * Ownership: all text and lists returned here belong to the machine, and last until it is closed.
 * Paths are printf formats, and start at the root. What cannot be read is empty, never NULL. */
#pragma once

#include "base/error.h"

#include <sched.h>
#include <stdint.h>

#define TP_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

struct tp_machine;

/* Fails unless `root` is a folder that at least lists the CPUs. */
struct tp_machine *tp_machine_open(const char *root, struct tp_error *error);
void tp_machine_close(struct tp_machine *machine);

/* Takes over text from the heap, and returns it. */
const char *tp_machine_keep(struct tp_machine *machine, char *text);

/* The start of a file, without the white space at its end. */
const char *tp_machine_text(struct tp_machine *machine, const char *path, ...) TP_PRINTF(2);
/* Decimal, or hexadecimal after 0x. Returns -1 if there is no number. */
long long tp_machine_number(struct tp_machine *machine, const char *path, ...) TP_PRINTF(2);
/* From a list such as 0-3,8. */
cpu_set_t tp_machine_cpus(struct tp_machine *machine, const char *path, ...) TP_PRINTF(2);
/* The last name in a symbolic link's target. */
const char *tp_machine_link(struct tp_machine *machine, const char *path, ...) TP_PRINTF(2);
bool tp_machine_has(struct tp_machine *machine, const char *path, ...) TP_PRINTF(2);
/* In bytes, or -1. */
long long tp_machine_size(struct tp_machine *machine, const char *path, ...) TP_PRINTF(2);
/* The names in a folder that fit a shell pattern, in order, and then NULL. */
const char *const *tp_machine_list(struct tp_machine *machine, const char *pattern,
				   const char *path, ...) TP_PRINTF(3);

/* A field of /proc/meminfo, in bytes, or 0. */
uint64_t tp_machine_memory(struct tp_machine *machine, const char *field);
/* Whether white space sets `word` apart somewhere in `text`. */
bool tp_has_word(const char *text, const char *word);
