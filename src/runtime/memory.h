/* Memory for large tables that packet cores read at random. It is backed by hugepages if there are
 * any, and otherwise by transparent ones, which DPDK's own heap does not ask for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A bit for each NUMA node. Memory is spread evenly over them, as far as they have room. With
 * none, it may be anywhere. */
typedef uint64_t tp_nodes;

static inline tp_nodes tp_node_alone(unsigned node)
{
	return (tp_nodes)1 << node;
}

/* Zeroed and faulted in, so that no packet waits for a page. NULL means out of memory. */
void *tp_memory_map(size_t size, tp_nodes nodes);
void tp_memory_unmap(void *memory, size_t size);
