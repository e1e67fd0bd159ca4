#include "runtime/card.h"

#include "unit.h"

enum {
	MOST_CARDS = 4,
	LARGEST_FRAME = 9728,
	FRAME_OVERHEAD = 26, /* The header, two tags and the CRC. */
	SHORTEST_QUEUE = 64,
	LONGEST_QUEUE = 4096,
	QUEUE_STEP = 32,
	PACKET_BUFFER_KB = 968,
};

static const uint64_t i40e_hash_types =
	RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER |
	RTE_ETH_RSS_NONFRAG_IPV6_OTHER | RTE_ETH_RSS_NONFRAG_IPV4_TCP |
	RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_NONFRAG_IPV4_UDP | RTE_ETH_RSS_NONFRAG_IPV6_UDP |
	RTE_ETH_RSS_SCTP | RTE_ETH_RSS_L2_PAYLOAD;

static struct card cards[MOST_CARDS];
static uint16_t card_count;

static bool is_i40e(const struct card *card)
{
	return card->model == XL710 || card->model == XXV710;
}

struct card *card_plug_in(const char *address, enum card_model model)
{
	if (model == E810_WITHOUT_DDP) {
		rte_log(RTE_LOG_ERR, RTE_LOGTYPE_PMD, "Failed to load the DDP package\n");
		return NULL;
	}
	assert_true(card_count < MOST_CARDS);
	cards[card_count] = (struct card){
		.model = model,
		.address = address,
		.most_queues = CARD_QUEUES,
		.flow_control = {.high_water = 900, .low_water = 800, .pause_time = UINT16_MAX},
		.mac = {{0x3c, 0xfd, 0xfe, 0, 0, card_count}},
		.has_carrier = true,
		.speed_mbps = model == XL710    ? 40000
			      : model == XXV710 ? 25000
						: 100000,
	};
	return &cards[card_count++];
}

void cards_unplug(void)
{
	card_count = 0;
}

void card_set_carrier(struct card *card, bool has_carrier)
{
	card->has_carrier = has_carrier;
	if (card->conf.intr_conf.lsc && card->on_link)
		card->on_link(card - cards, RTE_ETH_EVENT_INTR_LSC, card->on_link_argument, NULL);
}

/* Finding and describing */

int rte_eth_iterator_init(struct rte_dev_iterator *iter, const char *devargs)
{
	iter->dev_str = devargs;
	return 0;
}

uint16_t rte_eth_iterator_next(struct rte_dev_iterator *iter)
{
	for (uint16_t i = 0; i < card_count; i++)
		if (strcmp(cards[i].address, iter->dev_str) == 0)
			return i;
	return RTE_MAX_ETHPORTS;
}

void rte_eth_iterator_cleanup(UNUSED struct rte_dev_iterator *iter)
{
}

int rte_eth_dev_socket_id(uint16_t port_id)
{
	return cards[port_id].node;
}

static uint32_t speeds_of(const struct card *card)
{
	if (is_i40e(card))
		return card->model == XL710 ? RTE_ETH_LINK_SPEED_40G : RTE_ETH_LINK_SPEED_25G;
	return RTE_ETH_LINK_SPEED_1G | RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_25G |
	       RTE_ETH_LINK_SPEED_50G | RTE_ETH_LINK_SPEED_100G;
}

static uint64_t hash_types_of(const struct card *card)
{
	if (is_i40e(card))
		return i40e_hash_types;
	return card->model == E810 ? i40e_hash_types | RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_IPV6 : 0;
}

int rte_eth_dev_info_get(uint16_t port_id, struct rte_eth_dev_info *dev_info)
{
	static const uint32_t flags = RTE_ETH_DEV_INTR_LSC;
	const struct card *card = &cards[port_id];

	*dev_info = (struct rte_eth_dev_info){
		.driver_name = is_i40e(card) ? "net_i40e" : "net_ice",
		.dev_flags = &flags,
		.max_rx_queues = card->most_queues,
		.max_tx_queues = card->most_queues,
		.max_rx_pktlen = LARGEST_FRAME,
		.max_mtu = LARGEST_FRAME - FRAME_OVERHEAD,
		.rx_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		.tx_offload_capa = RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE |
				   RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_TCP_TSO,
		.hash_key_size = CARD_KEY_SIZE,
		.flow_type_rss_offloads = hash_types_of(card),
		.speed_capa = speeds_of(card),
	};
	return 0;
}

/* Setting up */

/* Neither ethdev nor the drivers look at the speed here. */
int rte_eth_dev_configure(uint16_t port_id, uint16_t nb_rx_queue, uint16_t nb_tx_queue,
			  const struct rte_eth_conf *eth_conf)
{
	struct card *card = &cards[port_id];
	struct rte_eth_dev_info info;

	rte_eth_dev_info_get(port_id, &info);
	if (card->is_started)
		return -EBUSY;
	if (nb_rx_queue > info.max_rx_queues || nb_tx_queue > info.max_tx_queues ||
	    eth_conf->rxmode.mtu > info.max_mtu ||
	    eth_conf->rxmode.offloads & ~info.rx_offload_capa ||
	    eth_conf->txmode.offloads & ~info.tx_offload_capa ||
	    eth_conf->rx_adv_conf.rss_conf.rss_hf & ~info.flow_type_rss_offloads)
		return -EINVAL;
	card->conf = *eth_conf;
	card->receive_count = nb_rx_queue;
	card->transmit_count = nb_tx_queue;
	return 0;
}

static uint16_t nearest_length(unsigned length)
{
	unsigned whole = RTE_ALIGN_CEIL(length, QUEUE_STEP);

	return whole < SHORTEST_QUEUE ? SHORTEST_QUEUE : RTE_MIN(whole, (unsigned)LONGEST_QUEUE);
}

int rte_eth_dev_adjust_nb_rx_tx_desc(UNUSED uint16_t port_id, uint16_t *nb_rx_desc,
				     uint16_t *nb_tx_desc)
{
	*nb_rx_desc = nearest_length(*nb_rx_desc);
	*nb_tx_desc = nearest_length(*nb_tx_desc);
	return 0;
}

static int set_up_queue(const struct card *card, struct card_queue *place, struct card_queue queue)
{
	if (queue.length != nearest_length(queue.length))
		return -EINVAL;
	if (card->node_lacks_memory && queue.node == card->node)
		return -ENOMEM;
	*place = queue;
	return 0;
}

int rte_eth_rx_queue_setup(uint16_t port_id, uint16_t rx_queue_id, uint16_t nb_rx_desc,
			   unsigned socket_id, UNUSED const struct rte_eth_rxconf *rx_conf,
			   struct rte_mempool *mb_pool)
{
	struct card *card = &cards[port_id];

	if (rx_queue_id >= card->receive_count)
		return -EINVAL;
	return set_up_queue(card, &card->receive[rx_queue_id],
			    (struct card_queue){nb_rx_desc, (int)socket_id, mb_pool});
}

int rte_eth_tx_queue_setup(uint16_t port_id, uint16_t tx_queue_id, uint16_t nb_tx_desc,
			   unsigned socket_id, UNUSED const struct rte_eth_txconf *tx_conf)
{
	struct card *card = &cards[port_id];

	if (tx_queue_id >= card->transmit_count)
		return -EINVAL;
	return set_up_queue(card, &card->transmit[tx_queue_id],
			    (struct card_queue){nb_tx_desc, (int)socket_id, NULL});
}

/* i40e reads the key only now, and takes its well-known one in place of a short one. */
int rte_eth_dev_start(uint16_t port_id)
{
	struct card *card = &cards[port_id];
	const struct rte_eth_rss_conf *rss = &card->conf.rx_adv_conf.rss_conf;

	for (unsigned i = 0; i < card->receive_count; i++)
		if (!card->receive[i].pool)
			return -EINVAL;
	for (unsigned i = 0; i < card->transmit_count; i++)
		if (card->transmit[i].length == 0)
			return -EINVAL;
	if (rss->rss_key && rss->rss_key_len >= CARD_KEY_SIZE)
		memcpy(card->key, rss->rss_key, CARD_KEY_SIZE);
	card->is_started = card->is_link_enabled = true;
	return 0;
}

int rte_eth_dev_stop(uint16_t port_id)
{
	cards[port_id].is_started = false;
	return 0;
}

int rte_eth_dev_close(uint16_t port_id)
{
	cards[port_id].is_closed = true;
	return 0;
}

int rte_eth_macaddr_get(uint16_t port_id, struct rte_ether_addr *mac_addr)
{
	*mac_addr = cards[port_id].mac;
	return 0;
}

int rte_eth_dev_default_mac_addr_set(uint16_t port_id, struct rte_ether_addr *mac_addr)
{
	cards[port_id].mac = *mac_addr;
	return 0;
}

int rte_eth_promiscuous_enable(uint16_t port_id)
{
	cards[port_id].takes_everything = true;
	return 0;
}

int rte_eth_promiscuous_disable(uint16_t port_id)
{
	cards[port_id].takes_everything = false;
	return 0;
}

int rte_eth_allmulticast_enable(uint16_t port_id)
{
	cards[port_id].takes_multicast = true;
	return 0;
}

/* The link. Neither driver has error correction, and ice has no flow control. */

int rte_eth_fec_set(UNUSED uint16_t port_id, uint32_t fec_capa)
{
	return fec_capa == 0 ? -EINVAL : -ENOTSUP;
}

int rte_eth_dev_flow_ctrl_get(uint16_t port_id, struct rte_eth_fc_conf *fc_conf)
{
	if (!is_i40e(&cards[port_id]))
		return -ENOTSUP;
	*fc_conf = cards[port_id].flow_control;
	return 0;
}

int rte_eth_dev_flow_ctrl_set(uint16_t port_id, struct rte_eth_fc_conf *fc_conf)
{
	if (!is_i40e(&cards[port_id]))
		return -ENOTSUP;
	if (fc_conf->high_water > PACKET_BUFFER_KB || fc_conf->high_water < fc_conf->low_water)
		return -EINVAL;
	cards[port_id].flow_control = *fc_conf;
	return 0;
}

int rte_eth_dev_set_link_up(uint16_t port_id)
{
	cards[port_id].is_link_enabled = true;
	return 0;
}

int rte_eth_dev_set_link_down(uint16_t port_id)
{
	cards[port_id].is_link_enabled = false;
	return 0;
}

int rte_eth_link_get_nowait(uint16_t port_id, struct rte_eth_link *link)
{
	const struct card *card = &cards[port_id];

	*link = (struct rte_eth_link){.link_speed = card->speed_mbps,
				      .link_status = card->has_carrier && card->is_link_enabled};
	return 0;
}

int rte_eth_dev_callback_register(uint16_t port_id, enum rte_eth_event_type event,
				  rte_eth_dev_cb_fn cb_fn, void *cb_arg)
{
	assert_int_equal(event, RTE_ETH_EVENT_INTR_LSC);
	cards[port_id].on_link = cb_fn;
	cards[port_id].on_link_argument = cb_arg;
	return 0;
}

int rte_eth_dev_callback_unregister(uint16_t port_id, UNUSED enum rte_eth_event_type event,
				    rte_eth_dev_cb_fn cb_fn, void *cb_arg)
{
	if (cards[port_id].on_link == cb_fn && cards[port_id].on_link_argument == cb_arg)
		cards[port_id].on_link = NULL;
	return 0;
}

/* The choice of burst functions, on a processor with AVX2 */

int rte_eth_rx_burst_mode_get(uint16_t port_id, uint16_t queue_id, struct rte_eth_burst_mode *mode)
{
	const struct card *card = &cards[port_id];
	const struct card_queue *queue = &card->receive[queue_id];
	unsigned room = rte_pktmbuf_data_room_size(queue->pool) - RTE_PKTMBUF_HEADROOM;

	snprintf(mode->info, sizeof(mode->info), "%s%s",
		 rte_is_power_of_2(queue->length) ? "Vector AVX2" : "Scalar",
		 card->conf.rxmode.mtu + FRAME_OVERHEAD > RTE_ALIGN_FLOOR(room, 128) ? " Scattered"
										     : "");
	return 0;
}

int rte_eth_tx_burst_mode_get(uint16_t port_id, UNUSED uint16_t queue_id,
			      struct rte_eth_burst_mode *mode)
{
	bool has_offloads =
		cards[port_id].conf.txmode.offloads & ~RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;

	snprintf(mode->info, sizeof(mode->info), has_offloads ? "Scalar" : "Vector AVX2");
	return 0;
}

/* Counters */

int rte_eth_stats_get(uint16_t port_id, struct rte_eth_stats *stats)
{
	*stats = (struct rte_eth_stats){.imissed = cards[port_id].discards,
					.ierrors = cards[port_id].crc_errors};
	return 0;
}

/* A few of each sort. */
static const char *const counter_names[] = {
	"rx_dropped_packets", "rx_crc_errors",      "rx_xoff_packets",           "rx_good_packets",
	"rx_q0_errors",       "rx_size_64_packets", "rx_priority0_xoff_packets",
};

int rte_eth_xstats_get_names(UNUSED uint16_t port_id, struct rte_eth_xstat_name *xstats_names,
			     unsigned size)
{
	for (unsigned i = 0; i < RTE_DIM(counter_names) && i < size; i++)
		snprintf(xstats_names[i].name, sizeof(xstats_names[i].name), "%s",
			 counter_names[i]);
	return RTE_DIM(counter_names);
}

int rte_eth_xstats_get(uint16_t port_id, struct rte_eth_xstat *xstats, unsigned n)
{
	uint64_t values[RTE_DIM(counter_names)] = {cards[port_id].discards,
						   cards[port_id].crc_errors};

	for (unsigned i = 0; i < RTE_DIM(values) && i < n; i++)
		xstats[i] = (struct rte_eth_xstat){i, values[i]};
	return RTE_DIM(values);
}
