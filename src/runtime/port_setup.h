/* Takes one port from found to started. For ports.c.
 *
 * A setting that the driver cannot honour is an error that names the key. A default never is. */
#pragma once

#include "runtime/ports.h"

#include <rte_ethdev.h>

struct tp_port_setup {
	struct tp_port *port; /* Comes with its `config` and `place`. */
	uint16_t device;
	struct tp_mac *mac;
	unsigned mtu;
	bool is_in_cluster; /* It has two MAC addresses, and its link must be followed closely. */
	tp_core_set express, near; /* All express cores, and those that had best poll it. */
	struct rte_mempool *pool;
	bool sends_only_own_pool; /* And every buffer in it is a whole frame. */
	struct rte_eth_dev_info info; /* Filled in on the way. */
	struct tp_error *error;
};

bool tp_port_set_up(struct tp_port_setup *setup);
