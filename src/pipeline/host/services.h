/* What the words of `host-inbound` mean on the wire. */
#pragma once

#include "config/model.h"
#include "proto/tuple.h"

enum {
	TP_DHCP_SERVER_PORT = 67
};

/* Whether it is a multicast address, or IPv4's broadcast to the link. */
static inline bool tp_is_group(struct tp_address address)
{
	return address.family == TP_IPV6
		       ? address.value >> 120 == 0xff
		       : address.value >> 28 == 0xe || address.value == UINT32_MAX;
}

/* The bits of tp_host_service of which any admits this, or 0. A group must be the service's own.
 * It is for the caller to see that any other destination is the firewall's. */
unsigned tp_host_services_of(const struct tp_endpoints *ends, uint8_t protocol);
unsigned tp_host_services_of_tuple(const struct tp_tuple *tuple);
/* With those whose ports the configuration chooses. */
unsigned tp_host_services_in(const struct tp_config *config, const struct tp_endpoints *ends,
			     uint8_t protocol);
/* Whether either end is a routing protocol's. */
bool tp_is_routing_protocol(const struct tp_tuple *tuple);
