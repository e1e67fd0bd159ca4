/* Why a call failed, in words for the user. The caller owns the struct. */
#pragma once

#include <stdbool.h>

struct tp_error {
	char text[512];
};

/* Always returns false, so that a failing function can end with `return tp_fail(...)`. */
bool tp_fail(struct tp_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
