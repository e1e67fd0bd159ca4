#include "ipc/shared.h"

#include <stddef.h>

/* jemalloc's. Weak, so that it is NULL in a program that has another allocator. */
int mallctl(const char *name, void *old_value, size_t *old_size, void *new_value, size_t new_size)
	__attribute__((weak));

static uint64_t statistic(const char *name)
{
	size_t value = 0, size = sizeof(value);

	return mallctl(name, &value, &size, NULL, 0) == 0 ? value : 0;
}

struct tp_heap_usage tp_heap_usage(void)
{
	uint64_t epoch = 1;

	if (!mallctl)
		return (struct tp_heap_usage){0};
	/* The statistics are a snapshot, which a write to the epoch renews. */
	mallctl("epoch", NULL, NULL, &epoch, sizeof(epoch));
	return (struct tp_heap_usage){
		.allocated = statistic("stats.allocated"),
		.resident = statistic("stats.resident"),
	};
}
