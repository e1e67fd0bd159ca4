/* Linked into a fuzzer, this changes most inputs that are JSON as trees. Changed bytes would seldom
 * get past the syntax. */
#pragma once

#include <jansson.h>

/* Takes over `value`, and adds its keys and its strings without spaces to what a change may put in.
 */
void learn_words(json_t *value);
