/* The NAT addresses that the firewall answers ARP and neighbour discovery for. */
#pragma once

#include "config/model.h"

/* Fills `out`, which starts zeroed, with those that lie in one of this interface's subnets. */
void tp_nat_proxied(const struct tp_config *config, const struct tp_interface_config *interface,
		    struct tp_address_set *out);
