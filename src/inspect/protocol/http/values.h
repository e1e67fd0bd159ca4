/* Reads within the value of a header. */
#pragma once

#include "inspect/protocol/text.h"

/* The value of `name=` among those that semicolons part, without quotes. */
struct tp_bytes tp_http_parameter(struct tp_bytes value, struct tp_bytes name);
/* The first number in the value of Content-Length. False means that it has none that fits. */
bool tp_http_parse_length(struct tp_bytes value, uint64_t *length);
/* Whether a second number in that value differs from the first. */
bool tp_http_is_ambiguous_length(struct tp_bytes value);
