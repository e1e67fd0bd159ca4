/* Text files as people save them. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* All of a file, or of standard input for "-", from the heap and with a zero after it. NULL if it
 * cannot be read, or is longer than `most` bytes. */
char *tp_file_contents(const char *path, size_t most, size_t *size, struct tp_error *error);
/* A copy for g_free: in UTF-8 if the bytes begin with UTF-16's byte-order mark, and without any
 * such mark. It need not be valid. NULL means damaged UTF-16. */
char *tp_text_without_mark(const char *bytes, size_t *size);
