#include "runtime/objects.h"

#include <rte_ether.h>
#include <rte_mbuf.h>

enum {
	BOOKKEEPING_PER_BUFFER = 512,
	TRAILER_ROOM = 160, /* For a packet that comes out of one tunnel and goes into another. */
};

struct tp_object_name tp_object_name(void)
{
	static unsigned made;
	struct tp_object_name name;

	snprintf(name.text, sizeof(name.text), "tp%u",
		 __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED));
	return name;
}

static struct rte_ring *create_pipe_on(int node, unsigned size)
{
	return rte_ring_create(tp_object_name().text, size, node, RING_F_SP_ENQ | RING_F_SC_DEQ);
}

struct rte_ring *tp_pipe_create(unsigned size, unsigned node)
{
	return create_pipe_on((int)node, size) ?: create_pipe_on(SOCKET_ID_ANY, size);
}

/* Cards count their receive buffers in whole kilobytes. */
static uint16_t data_room(unsigned mtu)
{
	unsigned frame =
		mtu + RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + RTE_ETHER_CRC_LEN + TRAILER_ROOM;

	return (uint16_t)(RTE_PKTMBUF_HEADROOM + RTE_MAX(RTE_ALIGN_CEIL(frame, 1024), 2048U));
}

struct rte_mempool *tp_buffers_create_on(int node, unsigned count, unsigned mtu)
{
	return rte_pktmbuf_pool_create(tp_object_name().text, count, RTE_MEMPOOL_CACHE_MAX_SIZE,
				       TP_BUFFER_NOTES, data_room(mtu), node);
}

struct rte_mempool *tp_buffers_create(unsigned count, unsigned mtu)
{
	return tp_buffers_create_on(SOCKET_ID_ANY, count, mtu);
}

size_t tp_buffers_size(unsigned count, unsigned mtu)
{
	return (size_t)count * (data_room(mtu) + BOOKKEEPING_PER_BUFFER);
}
