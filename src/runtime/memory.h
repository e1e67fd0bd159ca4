/* Memory for large tables that packet cores read at random. It is backed by hugepages if there are
 * any, and otherwise by transparent ones, which DPDK's own heap does not ask for. */
#pragma once

#include <stddef.h>

/* Zeroed and faulted in, so that no packet waits for a page. NULL means out of memory. */
void *tp_memory_map(size_t size);
void tp_memory_unmap(void *memory, size_t size);
