/* DPDK's named objects, made under names that cannot clash. NULL means out of memory. */
#pragma once

#include <rte_mbuf.h>
#include <rte_ring.h>

struct tp_object_name {
	char text[16];
};

struct tp_object_name tp_object_name(void);

/* A ring of pointers from one core to one other. It holds `size` - 1; `size` is a power of two.
 * It is on `node` if that has room. */
struct rte_ring *tp_pipe_create(unsigned size, unsigned node);

enum {
	TP_BUFFER_NOTES = 128
}; /* Bytes of private area in each buffer. */

/* Packet buffers, each of which holds a tagged frame of this MTU. */
struct rte_mempool *tp_buffers_create(unsigned count, unsigned mtu);
/* The same, on this NUMA node or not at all. */
struct rte_mempool *tp_buffers_create_on(int node, unsigned count, unsigned mtu);
/* The bytes that an empty one has room for. */
static inline unsigned tp_buffer_room(struct rte_mempool *buffers)
{
	return rte_pktmbuf_data_room_size(buffers) - RTE_PKTMBUF_HEADROOM;
}

/* How much of DPDK's heap those take, rounded up. */
size_t tp_buffers_size(unsigned count, unsigned mtu);
