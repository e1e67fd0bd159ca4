/* Intel cards that are not there: what net_i40e and net_ice of DPDK 22.11 offer, refuse and quietly
 * ignore, behind the checks of the ethdev library. They move no packets.
 *
 * Debian does not ship the headers that a driver needs, so card.c defines ethdev's control calls
 * itself, and the linker prefers them to DPDK's. */
#pragma once

#include <rte_ethdev.h>

enum card_model {
	XL710,
	XXV710,
	E810,
	E810_IN_SAFE_MODE, /* No DDP package, and safe-mode-support=1. */
	E810_WITHOUT_DDP, /* The driver gives up on it. */
};

enum {
	CARD_KEY_SIZE = 52,
	CARD_QUEUES = 64,
};

struct card_queue {
	uint16_t length;
	int node;
	struct rte_mempool *pool;
};

struct card {
	/* A test may change these before the set-up. */
	enum card_model model;
	int node;
	bool node_lacks_memory;
	uint16_t most_queues;
	struct rte_eth_fc_conf flow_control;

	/* What the set-up has done. */
	struct rte_eth_conf conf;
	uint16_t receive_count, transmit_count;
	struct card_queue receive[CARD_QUEUES], transmit[CARD_QUEUES];
	uint8_t key[CARD_KEY_SIZE]; /* As the hardware has it. */
	struct rte_ether_addr mac;
	bool is_started, is_closed, takes_multicast, takes_everything, is_link_enabled;

	/* What happens on the wire. */
	bool has_carrier;
	uint32_t speed_mbps;
	uint64_t crc_errors, discards;

	const char *address;
	rte_eth_dev_cb_fn on_link;
	void *on_link_argument;
};

struct card *card_plug_in(const char *address, enum card_model model);
void cards_unplug(void);
/* Raises the interrupt, if the set-up has asked for it. */
void card_set_carrier(struct card *card, bool has_carrier);
