/* Finds a content's bytes. */
#pragma once

#include "inspect/rules/tests.h"

/* The first place in `text` at which all of them lie, or NULL. It adds to `effort`. */
const uint8_t *tp_find_content(const struct tp_content *content, struct tp_bytes text,
			       uint64_t *effort);
