#include "runtime/ports.h"

#include "base/log.h"

#include <rte_bus.h>
#include <rte_ethdev.h>

enum {
	DESCRIPTORS = 1024
};

struct port_setup {
	const struct tp_port_config *config;
	uint16_t device;
	struct rte_eth_dev_info info;
	struct tp_error *error;
};

/* `result` is what a DPDK call returned. */
static bool succeeded(const struct port_setup *setup, int result, const char *step)
{
	return result == 0 ||
	       tp_fail(setup->error, "ports.%s: %s refused to %s: %s", setup->config->name,
		       setup->info.driver_name, step, rte_strerror(-result));
}

static bool find_device(struct port_setup *setup)
{
	const char *device = setup->config->device;
	char name[RTE_DEV_NAME_MAX_LEN];
	struct rte_dev_iterator iterator;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(device, ","), device);
	RTE_ETH_FOREACH_MATCHING_DEV(setup->device, name, &iterator)
	{
		rte_eth_iterator_cleanup(&iterator);
		return succeeded(setup, rte_eth_dev_info_get(setup->device, &setup->info),
				 "describe it");
	}
	return tp_fail(
		setup->error,
		"ports.%s: DPDK found no Ethernet port at %s (a card must be bound to vfio-pci)",
		setup->config->name, name);
}

static bool configure(const struct port_setup *setup, unsigned queue_count, unsigned mtu)
{
	const struct rte_eth_dev_info *info = &setup->info;
	unsigned most_queues = RTE_MIN(info->max_rx_queues, info->max_tx_queues);
	unsigned most_mtu = RTE_MIN((unsigned)info->max_mtu,
				    info->max_rx_pktlen - RTE_ETHER_HDR_LEN - RTE_ETHER_CRC_LEN);
	struct rte_eth_conf conf = {.rxmode.mtu = RTE_MIN(mtu, most_mtu)};
	uint64_t spread_by = (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP);

	if (queue_count > most_queues)
		return tp_fail(setup->error,
			       "ports.%s: %u express cores need a queue each; it has %u",
			       setup->config->name, queue_count, most_queues);
	if (mtu > most_mtu)
		tp_log("ports.%s: %s promises an MTU of only %u, not %u", setup->config->name,
		       info->driver_name, most_mtu, mtu);
	if (queue_count > 1 && info->flow_type_rss_offloads & spread_by) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf.rss_hf = info->flow_type_rss_offloads & spread_by;
	}
	return succeeded(setup,
			 rte_eth_dev_configure(setup->device, queue_count, queue_count, &conf),
			 "take its settings");
}

static bool set_up_queues(const struct port_setup *setup, unsigned count,
			  struct rte_mempool *buffers)
{
	uint16_t device = setup->device, receive = DESCRIPTORS, transmit = DESCRIPTORS;
	unsigned node = (unsigned)rte_eth_dev_socket_id(device);
	int result = rte_eth_dev_adjust_nb_rx_tx_desc(device, &receive, &transmit);

	for (unsigned queue = 0; queue < count && result == 0; queue++) {
		result = rte_eth_rx_queue_setup(device, queue, receive, node, NULL, buffers);
		if (result == 0)
			result = rte_eth_tx_queue_setup(device, queue, transmit, node, NULL);
	}
	return succeeded(setup, result, "set up its queues");
}

/* A card is given the configured address. A virtual port is not, because a tap would give it to
 * the kernel's end as well: it takes every frame, and the pipeline filters. */
static bool set_up_filter(const struct port_setup *setup, struct tp_mac *mac)
{
	bool is_card = strcmp(rte_bus_name(rte_dev_bus(setup->info.device)), "vdev") != 0;
	struct rte_ether_addr address;

	if (!succeeded(setup, rte_eth_macaddr_get(setup->device, &address), "give its address"))
		return false;
	if (setup->config->has_mac)
		memcpy(&address, &setup->config->mac, sizeof(address));
	memcpy(mac, &address, sizeof(*mac));
	if (!is_card) {
		int result = rte_eth_promiscuous_enable(setup->device);

		/* Those without the call have no filter to turn off. */
		return succeeded(setup, result == -ENOTSUP ? 0 : result, "take every frame");
	}
	if (setup->config->has_mac &&
	    !succeeded(setup, rte_eth_dev_default_mac_addr_set(setup->device, &address),
		       "take its address"))
		return false;
	return succeeded(setup, rte_eth_allmulticast_enable(setup->device), "take multicast");
}

unsigned tp_port_mtu(const struct tp_config *config, unsigned port)
{
	unsigned mtu = RTE_ETHER_MTU;

	for (size_t i = 0; i < config->interface_count; i++)
		if (config->interfaces[i].port == port)
			mtu = RTE_MAX(mtu, config->interfaces[i].mtu);
	return mtu;
}

bool tp_ports_start(struct tp_ports *ports, const struct tp_config *config, unsigned queue_count,
		    struct rte_mempool *buffers, struct tp_error *error)
{
	*ports = (struct tp_ports){0};
	for (unsigned i = 0; i < config->port_count; i++) {
		struct port_setup setup = {.config = &config->ports[i], .error = error};

		if (!find_device(&setup))
			return false;
		ports->devices[ports->count++] = setup.device;
		if (!configure(&setup, queue_count, tp_port_mtu(config, i)) ||
		    !set_up_queues(&setup, queue_count, buffers) ||
		    !succeeded(&setup, rte_eth_dev_start(setup.device), "start") ||
		    !set_up_filter(&setup, &ports->macs[i]))
			return false;
	}
	return true;
}

void tp_ports_stop(struct tp_ports *ports)
{
	for (unsigned i = 0; i < ports->count; i++)
		if (rte_eth_dev_stop(ports->devices[i]) == 0)
			rte_eth_dev_close(ports->devices[i]);
	ports->count = 0;
}

/* What a driver will not tell stays zero. */
struct tp_port_state tp_port_state(const struct tp_ports *ports, unsigned port)
{
	uint16_t device = ports->devices[port];
	struct rte_eth_dev_info info = {0};
	struct rte_eth_link link = {0};
	struct rte_eth_stats stats = {0};

	rte_eth_dev_info_get(device, &info);
	rte_eth_link_get_nowait(device, &link);
	rte_eth_stats_get(device, &stats);
	return (struct tp_port_state){
		.driver = info.driver_name,
		.is_up = link.link_status,
		.speed_mbps = link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN ? link.link_speed : 0,
		.received = {stats.ipackets, stats.ibytes},
		.sent = {stats.opackets, stats.obytes},
		.missed = stats.imissed + stats.rx_nombuf,
		.errors = stats.ierrors + stats.oerrors,
	};
}
