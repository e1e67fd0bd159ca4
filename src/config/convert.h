/* Fits a value from a command line, where types are guesswork, to the description. */
#pragma once

#include "config/shape.h"

#include <jansson.h>

/* A new value that shares no list or object with `value`. What cannot be converted is left as it
 * is, for tp_check_shape to explain. */
json_t *tp_convert(const struct tp_shape *shape, json_t *value);
