/* Decimal numbers inside longer text, such as the length of a prefix or a port. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes exactly `length` digits. Refuses signs, spaces and leading zeros, which other programs read
 * as octal. */
bool tp_number_parse(const char *text, size_t length, uint32_t max, uint32_t *out);
/* The seconds of a whole number with its unit: 30s, 5m, 1h or 7d. 0 for any other text, and past
 * `max`. */
uint32_t tp_duration_parse(const char *text, uint32_t max);
