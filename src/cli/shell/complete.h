/* What the last word of a command line could become: the one source for every shell. */
#pragma once

#include <jansson.h>

/* `words` are those after `turnpike`, and end with NULL. Returns a new array of whole words, each
 * of which begins with the last of them. One that ends with a slash can go on. Names come from the
 * firewall in `state_dir`, unless the words name another. Nothing is logged. */
json_t *tp_complete(const char *const *words, const char *state_dir);
