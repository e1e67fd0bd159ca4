#include "ports.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_errno.h>

enum {
	RX_DESCRIPTORS = 4096,
	TX_DESCRIPTORS = 1024,
	LEAST_POOL = 8191,
	SPARE_BUFFERS = 2047, /* For the outbox and the pool's cache, beside a full ring. */
	LINK_WAIT_MS = 30000,
	LINK_POLL_MS = 5,
};

static struct {
	uint16_t id;
	struct rte_mempool *blanks[RTE_MAX_LCORE], *used[RTE_MAX_LCORE];
} ports[SIDES];

static void require(int status, const char *device, const char *action)
{
	if (status < 0)
		errx(EXIT_FAILURE, "%s: cannot %s: %s", device, action, rte_strerror(-status));
}

static void blank(struct rte_mempool *pool __rte_unused, void *context __rte_unused, void *object,
		  unsigned index __rte_unused)
{
	struct rte_mbuf *frame = object;

	memset(frame->buf_addr, 0, frame->buf_len);
}

static struct rte_mempool *create_pool(const char *use, uint16_t port, unsigned queue,
				       unsigned ring)
{
	unsigned size = RTE_MAX(ring + SPARE_BUFFERS, (unsigned)LEAST_POOL);
	char name[RTE_MEMPOOL_NAMESIZE];

	snprintf(name, sizeof(name), "%s-%u-%u", use, port, queue);

	struct rte_mempool *pool =
		rte_pktmbuf_pool_create(name, size, RTE_MEMPOOL_CACHE_MAX_SIZE, 0,
					RTE_MBUF_DEFAULT_BUF_SIZE, (int)rte_socket_id());

	if (!pool)
		errx(EXIT_FAILURE, "no memory for packet buffers: %s", rte_strerror(rte_errno));
	rte_mempool_obj_iter(pool, blank, NULL);
	return pool;
}

static void configure(enum side side, const char *device, unsigned queues, unsigned ring)
{
	uint16_t rx_size = RX_DESCRIPTORS, tx_size = TX_DESCRIPTORS, id;
	struct rte_eth_conf settings = {0};
	struct rte_eth_dev_info info;

	require(rte_eth_dev_get_port_by_name(device, &id), device, "find the port");
	require(rte_eth_dev_info_get(id, &info), device, "read what it can do");
	if (queues > RTE_MIN(info.max_rx_queues, info.max_tx_queues))
		errx(EXIT_FAILURE, "%s: too few queues for %u cores", device, queues);
	if (queues > 1 && info.flow_type_rss_offloads) {
		settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		settings.rx_adv_conf.rss_conf.rss_hf =
			info.flow_type_rss_offloads &
			(RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP);
	}
	require(rte_eth_dev_configure(id, queues, queues, &settings), device, "configure");
	require(rte_eth_dev_adjust_nb_rx_tx_desc(id, &rx_size, &tx_size), device, "size its rings");
	for (unsigned queue = 0; queue < queues; queue++) {
		ports[side].used[queue] = create_pool("rx", id, queue, ring);
		require(rte_eth_rx_queue_setup(id, queue, rx_size, rte_socket_id(), NULL,
					       ports[side].used[queue]),
			device, "set up a receive queue");
		require(rte_eth_tx_queue_setup(id, queue, tx_size, rte_socket_id(), NULL), device,
			"set up a transmit queue");
		ports[side].blanks[queue] = create_pool("tx", id, queue, ring);
	}
	ports[side].id = id;
}

static struct rte_eth_link link_of(enum side side)
{
	struct rte_eth_link link;

	return rte_eth_link_get_nowait(ports[side].id, &link) == 0 ? link
								   : (struct rte_eth_link){0};
}

static void start(enum side side, const char *device)
{
	require(rte_eth_dev_start(ports[side].id), device, "start");

	/* The workload's MAC addresses are not the ports' own. */
	int status = rte_eth_promiscuous_enable(ports[side].id);

	require(status == -ENOTSUP ? 0 : status, device, "receive for every address");
	for (unsigned waited = 0; !link_of(side).link_status; waited += LINK_POLL_MS) {
		if (waited >= LINK_WAIT_MS)
			errx(EXIT_FAILURE, "%s: no link after %u s", device, waited / 1000);
		usleep(LINK_POLL_MS * 1000);
	}
}

/* A zero-copy memif closes the file of DPDK's heap as it connects, though the next port has yet to
 * share it. So the ports connect in turn, and the descriptor is put back after each. */
static void start_in_turn(const char *const devices[SIDES])
{
	int heap = rte_memseg_get_fd(rte_mem_virt2memseg(ports[INSIDE].blanks[0], NULL));
	int spare = heap < 0 ? -1 : dup(heap);

	for (enum side side = INSIDE; side < SIDES; side++) {
		start(side, devices[side]);
		if (spare >= 0)
			dup2(spare, heap);
	}
	if (spare >= 0)
		close(spare);
}

void ports_start(const char *const devices[SIDES], unsigned queues, unsigned ring)
{
	for (enum side side = INSIDE; side < SIDES; side++)
		configure(side, devices[side], queues, ring);
	start_in_turn(devices);
}

void ports_stop(void)
{
	for (enum side side = INSIDE; side < SIDES; side++) {
		rte_eth_dev_stop(ports[side].id);
		rte_eth_dev_close(ports[side].id);
	}
}

struct lane ports_lane(enum side side, unsigned queue)
{
	return (struct lane){.port = ports[side].id,
			     .queue = queue,
			     .blanks = ports[side].blanks[queue],
			     .used = ports[side].used[queue]};
}

unsigned ports_megabits(void)
{
	unsigned speed = RTE_MIN(link_of(INSIDE).link_speed, link_of(OUTSIDE).link_speed);

	return speed == RTE_ETH_SPEED_NUM_UNKNOWN ? 0 : speed;
}

uint64_t ports_missed(void)
{
	uint64_t missed = 0;
	struct rte_eth_stats stats;

	for (enum side side = INSIDE; side < SIDES; side++) {
		if (rte_eth_stats_get(ports[side].id, &stats) == 0)
			missed += stats.imissed;
	}
	return missed;
}

struct rte_mbuf **lane_append(struct lane *lane, unsigned count)
{
	struct rte_mbuf **frames = lane->outbox + lane->waiting;

	if (count == 0)
		return frames;
	/* Nothing but their lengths ever changes, so the buffers need no reset. */
	if (rte_mempool_get_bulk(lane->blanks, (void **)frames, count) != 0)
		errx(EXIT_FAILURE, "port %u does not give its buffers back", lane->port);
	/* Whoever read a buffer last has its first line. Asking for all at once overlaps waits. */
	for (unsigned i = 0; i < count; i++)
		__builtin_prefetch(rte_pktmbuf_mtod(frames[i], void *), 1);
	lane->waiting += count;
	return frames;
}

void lane_discard(struct lane *lane)
{
	rte_pktmbuf_free_bulk(lane->outbox, lane->waiting);
	lane->waiting = 0;
}

bool lane_flush(struct lane *lane)
{
	if (lane->waiting == 0)
		return true;

	unsigned taken = rte_eth_tx_burst(lane->port, lane->queue, lane->outbox, lane->waiting);

	lane->waiting -= taken;
	memmove(lane->outbox, lane->outbox + taken, lane->waiting * sizeof(struct rte_mbuf *));
	return lane->waiting == 0;
}

unsigned lane_flush_or_lose(struct lane *lane)
{
	lane_flush(lane);

	unsigned lost = lane->waiting;

	lane_discard(lane);
	return lost;
}
