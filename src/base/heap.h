/* Heap memory for the control side. Running out ends the program with a message, so callers do not
 * check. Packet cores never call these. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define TP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *tp_allocate(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
/* Zeroed, on cache lines of its own. */
void *tp_allocate_lines(size_t size) __attribute__((malloc, returns_nonnull));
/* Returns `items`, moved if need be, with room for `needed` of them. Capacity doubles. */
void *tp_grow(void *items, size_t *capacity, size_t needed, size_t size)
	__attribute__((returns_nonnull));
char *tp_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *tp_format_list(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));
/* As free, for what may hold a secret. */
void tp_free_wiped(void *memory);
/* Likewise as tp_grow, for bytes. */
void *tp_grow_wiped(void *bytes, size_t *capacity, size_t needed) __attribute__((returns_nonnull));
