/* The XDP program's maps. Each port has its own; layout.h says what is in them. */
#pragma once

#include "runtime/shield/layout.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The driver finds this one by its name, and enters a socket for each queue that it opens. */
struct {
	__uint(type, BPF_MAP_TYPE_XSKMAP);
	__uint(max_entries, TP_SHIELD_QUEUES);
	__type(key, uint32_t);
	__type(value, uint32_t);
} xsks_map SEC(".maps");

struct table {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE | BPF_F_INNER_MAP);
	__uint(max_entries, 1); /* Each table has its own. */
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(union tp_shield_cell));
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, TP_SLOTS);
	__type(key, uint32_t);
	__array(values, struct table);
} tables SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct tp_shield_state);
} state SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, TP_SHIELD_RING_SIZE);
} copies SEC(".maps");

/* NULL if the slot is empty. */
static __always_inline void *table_in(uint32_t slot)
{
	return bpf_map_lookup_elem(&tables, &slot);
}
