#include "base/heap.h"

#include "base/log.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	CACHE_LINE = 64
};

static void *or_abort(void *memory)
{
	if (memory == NULL) {
		tp_log("out of memory");
		abort();
	}
	return memory;
}

void *tp_allocate(size_t count, size_t size)
{
	/* calloc may answer a request for nothing with NULL. */
	return or_abort(count > 0 && size > 0 ? calloc(count, size) : calloc(1, 1));
}

void *tp_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
	if (items != NULL && needed <= *capacity)
		return items;
	*capacity = *capacity > 0 ? 2 * *capacity : 1;
	if (*capacity < needed)
		*capacity = needed;
	return or_abort(reallocarray(items, *capacity, size));
}

char *tp_format_list(const char *format, va_list arguments)
{
	char *text;

	return or_abort(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *tp_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = tp_format_list(format, arguments);
	va_end(arguments);
	return text;
}

void *tp_allocate_lines(size_t size)
{
	size_t whole = (size / CACHE_LINE + 1) * CACHE_LINE;

	return memset(or_abort(aligned_alloc(CACHE_LINE, whole)), 0, whole);
}

void tp_free_wiped(void *memory)
{
	if (memory)
		explicit_bzero(memory, malloc_usable_size(memory));
	free(memory);
}

void *tp_grow_wiped(void *bytes, size_t *capacity, size_t needed)
{
	size_t before = *capacity;

	if (bytes != NULL && needed <= before)
		return bytes;

	void *grown = tp_grow(NULL, capacity, needed, 1);

	if (bytes != NULL)
		memcpy(grown, bytes, before);
	tp_free_wiped(bytes);
	return grown;
}
