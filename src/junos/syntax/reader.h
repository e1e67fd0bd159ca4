/* Reads a configuration as people save it: in braces or as commands, with a terminal's prompts and
 * banners around it. */
#pragma once

#include "junos/syntax/tree.h"

/* What is wrong goes among the file's errors. */
void tp_srx_read(struct tp_srx_file *file, const char *bytes, size_t size);
