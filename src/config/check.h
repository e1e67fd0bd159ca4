/* Holds a document against the description: keys, types, ranges, choices and the form of names. */
#pragma once

#include "config/node.h"

/* Reports every value at or below `node` that does not fit its shape. */
void tp_check_shape(const struct tp_node *node);
