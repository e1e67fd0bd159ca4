/* Reads a file of rules or classes: skips comments and blank lines, and joins continued ones. */
#pragma once

#include "base/error.h"

enum {
	TP_MAX_RULE_FILE_MIB = 256,
	TP_MAX_RULE_SIZE = 65535,
};

/* It may change `text`, which is NULL for a line past TP_MAX_RULE_SIZE. False ends the reading. */
typedef bool tp_line_taker(void *context, char *text, unsigned number, struct tp_error *error);

/* A relative path counts from `folder`. The error names the file. */
bool tp_read_lines(const char *folder, const char *path, tp_line_taker *take, void *context,
		   struct tp_error *error);
