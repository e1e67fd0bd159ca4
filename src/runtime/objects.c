#include "runtime/objects.h"

#include <rte_ether.h>
#include <rte_mbuf.h>

enum {
	BOOKKEEPING_PER_BUFFER = 512
};

struct tp_object_name tp_object_name(void)
{
	static unsigned made;
	struct tp_object_name name;

	snprintf(name.text, sizeof(name.text), "tp%u",
		 __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED));
	return name;
}

struct rte_ring *tp_pipe_create(unsigned size, unsigned node)
{
	(void)node;
	return rte_ring_create(tp_object_name().text, size, SOCKET_ID_ANY,
			       RING_F_SP_ENQ | RING_F_SC_DEQ);
}

/* Cards count their receive buffers in whole kilobytes. */
static uint16_t data_room(unsigned mtu)
{
	unsigned frame = mtu + RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + RTE_ETHER_CRC_LEN;

	return (uint16_t)(RTE_PKTMBUF_HEADROOM + RTE_MAX(RTE_ALIGN_CEIL(frame, 1024), 2048U));
}

struct rte_mempool *tp_buffers_create(unsigned count, unsigned mtu)
{
	return rte_pktmbuf_pool_create(tp_object_name().text, count, RTE_MEMPOOL_CACHE_MAX_SIZE,
				       TP_BUFFER_NOTES, data_room(mtu), SOCKET_ID_ANY);
}

size_t tp_buffers_size(unsigned count, unsigned mtu)
{
	return (size_t)count * (data_room(mtu) + BOOKKEEPING_PER_BUFFER);
}
