/* Of the offloads, only fast freeing is ever asked for, and a buffer always holds a whole frame.
 * That is what keeps i40e and ice on their vector code. */
#define ALLOW_EXPERIMENTAL_API /* For rte_eth_fec_set. */

#include "runtime/port_setup.h"

#include "base/log.h"

#include <sys/random.h>

#include <rte_version.h>

static bool driver_is(const struct tp_port_setup *setup, const char *name)
{
	return strcmp(setup->info.driver_name, name) == 0;
}

/* `result` is what a DPDK call returned. `key` is the setting at fault, with its dot, or "". */
static bool accepted(const struct tp_port_setup *setup, const char *key, int result,
		     const char *step)
{
	return result == 0 ||
	       tp_fail(setup->error, "ports.%s%s: %s refused to %s: %s", setup->port->config->name,
		       key, setup->info.driver_name, step, rte_strerror(-result));
}

static bool succeeded(const struct tp_port_setup *setup, int result, const char *step)
{
	return accepted(setup, "", result, step);
}

/* The same for one of the port's links, which is the port itself unless that is a bundle. */
static struct tp_port_setup link_of(const struct tp_port_setup *setup, unsigned link)
{
	struct tp_port_setup own = *setup;

	own.device = setup->port->links[link];
	rte_eth_dev_info_get(own.device, &own.info);
	return own;
}

static bool for_each_link(const struct tp_port_setup *setup,
			  bool (*step)(const struct tp_port_setup *))
{
	for (unsigned link = 0; link < tp_port_link_count(setup->port->config); link++) {
		struct tp_port_setup own = link_of(setup, link);

		if (!step(&own))
			return false;
	}
	return true;
}

static uint32_t speed_flag(const struct tp_port_config *config)
{
	return rte_eth_speed_bitflag(config->speed_mbps, RTE_ETH_LINK_FULL_DUPLEX);
}

/* Drivers take any speed without a word, and then negotiate. So it is checked here. */
static bool check_speed(const struct tp_port_setup *setup)
{
	const struct tp_port_config *config = setup->port->config;
	uint32_t possible = setup->info.speed_capa;
	bool is_ignored =
		!setup->port->place.is_card ||
		(driver_is(setup, "net_ice") && RTE_VERSION < RTE_VERSION_NUM(23, 7, 0, 0));

	if (config->speed_mbps == 0)
		return true;
	if (is_ignored)
		return tp_fail(setup->error,
			       "ports.%s.speed: %s cannot set a speed; leave it at auto",
			       config->name, setup->info.driver_name);
	/* Of an XXV710's speeds, the driver lists only the highest. */
	if (driver_is(setup, "net_i40e") && possible & RTE_ETH_LINK_SPEED_25G)
		possible |= RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_1G;
	if (!(speed_flag(config) & possible))
		return tp_fail(setup->error, "ports.%s.speed: %s cannot run this port at %u Mbit/s",
			       config->name, setup->info.driver_name, config->speed_mbps);
	return true;
}

static uint32_t choose_mtu(const struct tp_port_setup *setup)
{
	const struct rte_eth_dev_info *info = &setup->info;
	unsigned most = RTE_MIN((unsigned)info->max_mtu,
				info->max_rx_pktlen - RTE_ETHER_HDR_LEN - RTE_ETHER_CRC_LEN);

	if (setup->mtu > most)
		tp_log("ports.%s: %s promises an MTU of only %u, not %u", setup->port->config->name,
		       info->driver_name, most, setup->mtu);
	return RTE_MIN(setup->mtu, most);
}

/* Fragments are never hashed by ports, so those of one datagram meet in one queue. */
static uint64_t hash_types(const struct tp_port_setup *setup)
{
	return setup->info.flow_type_rss_offloads &
	       (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_SCTP);
}

/* A random key, so that outsiders cannot aim their flows at one core. It need not be symmetric,
 * because each direction of a session finds its own core. */
static void spread_over_queues(const struct tp_port_setup *setup, struct rte_eth_conf *conf)
{
	struct rte_eth_rss_conf *rss = &conf->rx_adv_conf.rss_conf;
	uint8_t size = setup->info.hash_key_size;

	conf->rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
	rss->rss_hf = hash_types(setup);
	if (setup->port->place.is_card && size > 0 && size <= TP_RSS_KEY_ROOM &&
	    getrandom(setup->port->rss_key, size, 0) == size) {
		rss->rss_key = setup->port->rss_key;
		rss->rss_key_len = size;
	}
}

static unsigned queues_for(tp_core_set cores)
{
	return (unsigned)__builtin_popcountll(cores);
}

static bool configure(const struct tp_port_setup *setup)
{
	const struct rte_eth_dev_info *info = &setup->info;
	struct tp_port *port = setup->port;
	unsigned most_queues = RTE_MIN(info->max_rx_queues, info->max_tx_queues);
	struct rte_eth_conf conf = {
		.rxmode.mtu = choose_mtu(setup),
		.intr_conf.lsc = (port->place.is_card || setup->is_in_cluster) && !port->bundle &&
				 *info->dev_flags & RTE_ETH_DEV_INTR_LSC,
	};

	port->link.is_noted_silently = conf.intr_conf.lsc && !port->place.is_card;
	if (queues_for(setup->express) > most_queues)
		return tp_fail(setup->error,
			       "ports.%s: %u express cores need a queue each; it has %u",
			       port->config->name, queues_for(setup->express), most_queues);
	/* Without RSS the far side picks the queue, and may answer on any that has sent. */
	port->pollers = hash_types(setup) != 0 ? setup->near : setup->express;
	if (queues_for(port->pollers) > 1 && hash_types(setup) != 0)
		spread_over_queues(setup, &conf);
	if (setup->sends_only_own_pool)
		conf.txmode.offloads = info->tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (port->config->speed_mbps != 0)
		conf.link_speeds = speed_flag(port->config) | RTE_ETH_LINK_SPEED_FIXED;
	return for_each_link(setup, check_speed) &&
	       succeeded(setup,
			 rte_eth_dev_configure(setup->device, queues_for(port->pollers),
					       queues_for(setup->express), &conf),
			 "take its settings");
}

static int set_up_queues_on(const struct tp_port_setup *setup, unsigned node, uint16_t receive,
			    uint16_t transmit)
{
	int result = 0;

	for (unsigned queue = 0; queue < queues_for(setup->express) && result == 0; queue++) {
		if (queue < queues_for(setup->port->pollers))
			result = rte_eth_rx_queue_setup(setup->device, queue, receive, node, NULL,
							setup->pool);
		if (result == 0)
			result = rte_eth_tx_queue_setup(setup->device, queue, transmit, node, NULL);
	}
	return result;
}

static bool set_up_queues(const struct tp_port_setup *setup)
{
	const struct tp_port_config *config = setup->port->config;
	uint16_t wanted = (uint16_t)tp_port_descriptors(config), receive = wanted,
		 transmit = wanted;
	int result = rte_eth_dev_adjust_nb_rx_tx_desc(setup->device, &receive, &transmit);

	if (config->descriptors != 0 && (receive != wanted || transmit != wanted))
		return tp_fail(setup->error,
			       "ports.%s.descriptors: %s does not take %u; the nearest is %u",
			       config->name, setup->info.driver_name, wanted,
			       receive != wanted ? receive : transmit);
	if (result == 0)
		result = set_up_queues_on(setup, (unsigned)rte_eth_dev_socket_id(setup->device),
					  receive, transmit);
	if (result == -ENOMEM) /* The port's own node may have no hugepages. */
		result = set_up_queues_on(setup, (unsigned)SOCKET_ID_ANY, receive, transmit);
	setup->port->descriptors = receive;
	return accepted(setup, config->descriptors != 0 ? ".descriptors" : "", result,
			"set up its queues");
}

static bool set_fec(const struct tp_port_setup *setup)
{
	static const enum rte_eth_fec_mode modes[] = {[TP_FEC_AUTO] = RTE_ETH_FEC_AUTO,
						      [TP_FEC_OFF] = RTE_ETH_FEC_NOFEC,
						      [TP_FEC_BASER] = RTE_ETH_FEC_BASER,
						      [TP_FEC_RS] = RTE_ETH_FEC_RS};
	enum tp_fec fec = setup->port->config->fec;
	int result = rte_eth_fec_set(setup->device, RTE_ETH_FEC_MODE_TO_CAPA(modes[fec]));

	return fec == TP_FEC_AUTO || accepted(setup, ".fec", result, "set error correction");
}

/* The thresholds and the pause time stay the driver's own. */
static bool set_flow_control(const struct tp_port_setup *setup)
{
	static const enum rte_eth_fc_mode modes[] = {[TP_PAUSE_OFF] = RTE_ETH_FC_NONE,
						     [TP_PAUSE_RECEIVE] = RTE_ETH_FC_RX_PAUSE,
						     [TP_PAUSE_TRANSMIT] = RTE_ETH_FC_TX_PAUSE,
						     [TP_PAUSE_BOTH] = RTE_ETH_FC_FULL};
	enum tp_flow_control wanted = setup->port->config->flow_control;
	struct rte_eth_fc_conf conf = {0};
	int result = rte_eth_dev_flow_ctrl_get(setup->device, &conf);

	conf.mode = modes[wanted];
	if (result == 0)
		result = rte_eth_dev_flow_ctrl_set(setup->device, &conf);
	return wanted == TP_PAUSE_OFF ||
	       accepted(setup, ".flow-control", result, "set flow control");
}

static bool take_every_frame(const struct tp_port_setup *setup)
{
	int result = rte_eth_promiscuous_enable(setup->device);

	/* Virtual devices without the call have no filter to turn off. */
	return succeeded(setup, result == -ENOTSUP && !setup->port->place.is_card ? 0 : result,
			 "take every frame");
}

/* A card is given the configured address. A virtual port is not, because a tap would give it to
 * the kernel's end as well: it takes every frame, and the pipeline filters. So does every link of a
 * bundle, which then has no filter to change when it takes over from another. */
static bool set_up_filter(const struct tp_port_setup *setup)
{
	const struct tp_port_config *config = setup->port->config;
	struct rte_ether_addr address;

	if (!succeeded(setup, rte_eth_macaddr_get(setup->device, &address), "give its address"))
		return false;
	if (config->has_mac)
		memcpy(&address, &config->mac, sizeof(address));
	memcpy(setup->mac, &address, sizeof(*setup->mac));
	if (setup->port->bundle && !for_each_link(setup, take_every_frame))
		return false;
	if (setup->port->bundle || !setup->port->place.is_card || setup->is_in_cluster)
		return take_every_frame(setup);
	if (config->is_mirror)
		return accepted(setup, ".mirror", rte_eth_promiscuous_enable(setup->device),
				"take every frame");
	if (config->has_mac &&
	    !accepted(setup, ".mac", rte_eth_dev_default_mac_addr_set(setup->device, &address),
		      "take its address"))
		return false;
	setup->port->filters = true;
	return succeeded(setup, rte_eth_allmulticast_enable(setup->device), "take multicast");
}

static void warn_of_safe_mode(const struct tp_port_setup *setup)
{
	struct tp_port *port = setup->port;

	if (!driver_is(setup, "net_ice") || setup->info.flow_type_rss_offloads != 0)
		return;
	port->warning = "net_ice is in safe mode, so one core receives everything; "
			"install the DDP package as /lib/firmware/intel/ice/ddp/ice.pkg";
	tp_log("ports.%s: %s", port->config->name, port->warning);
}

bool tp_port_set_up(struct tp_port_setup *setup)
{
	if (rte_eth_dev_info_get(setup->device, &setup->info) != 0)
		return tp_fail(setup->error, "ports.%s: its driver refused to describe it",
			       setup->port->config->name);
	for (unsigned link = 0; link < tp_port_link_count(setup->port->config); link++) {
		struct tp_port_setup own = link_of(setup, link);

		warn_of_safe_mode(&own);
	}
	return configure(setup) && set_up_queues(setup) &&
	       succeeded(setup, rte_eth_dev_start(setup->device), "start") &&
	       for_each_link(setup, set_fec) && for_each_link(setup, set_flow_control) &&
	       set_up_filter(setup);
}
