#include "pipeline/host/services.h"

#include <netinet/icmp6.h>

enum {
	OSPF = 89,
	BGP = 179,
	RIP = 520,
	RIPNG = 521,
	BFD = 3784,
	MULTIHOP_BFD = 4784,
	V4 = 1 << TP_IPV4,
	V6 = 1 << TP_IPV6,
	/* A switch that snoops sends a group only to those who answer its queries. */
	LISTENERS = TP_HOST_OSPF | TP_HOST_RIP | TP_HOST_DHCPV6 | TP_HOST_ROUTER_DISCOVERY,
};

#define LINK_GROUP(number) ((tp_u128)0xff02 << 112 | (number))

/* `port` is the type for ICMP. */
static const struct service {
	unsigned bits;
	uint8_t families, protocol;
	uint16_t port;
	tp_u128 groups[2];
} services[] = {
	{TP_HOST_PING, V4, IPPROTO_ICMP, 8, {0}},
	{TP_HOST_PING, V6, IPPROTO_ICMPV6, ICMP6_ECHO_REQUEST, {0}},
	{TP_HOST_BGP, V4 | V6, IPPROTO_TCP, BGP, {0}},
	{TP_HOST_OSPF, V4, OSPF, 0, {RTE_IPV4(224, 0, 0, 5), RTE_IPV4(224, 0, 0, 6)}},
	{TP_HOST_OSPF, V6, OSPF, 0, {LINK_GROUP(5), LINK_GROUP(6)}},
	{TP_HOST_BFD, V4 | V6, IPPROTO_UDP, BFD, {0}},
	{TP_HOST_BFD, V4 | V6, IPPROTO_UDP, MULTIHOP_BFD, {0}},
	{TP_HOST_RIP, V4, IPPROTO_UDP, RIP, {RTE_IPV4(224, 0, 0, 9)}},
	{TP_HOST_RIP, V6, IPPROTO_UDP, RIPNG, {LINK_GROUP(9)}},
	{TP_HOST_DHCP, V4, IPPROTO_UDP, TP_DHCP_SERVER_PORT, {UINT32_MAX}},
	{TP_HOST_DHCPV6, V6, IPPROTO_UDP, 547, {LINK_GROUP(0x10002)}},
	{TP_HOST_ROUTER_DISCOVERY, V6, IPPROTO_ICMPV6, ND_ROUTER_SOLICIT, {LINK_GROUP(2)}},
	{TP_HOST_ROUTER_DISCOVERY, V6, IPPROTO_ICMPV6, ND_ROUTER_ADVERT, {LINK_GROUP(1)}},
	{LISTENERS, V6, IPPROTO_ICMPV6, MLD_LISTENER_QUERY, {LINK_GROUP(1)}},
	{TP_HOST_SSH, V4 | V6, IPPROTO_TCP, 22, {0}},
	{TP_HOST_DNS, V4 | V6, IPPROTO_UDP, 53, {0}},
	{TP_HOST_DNS, V4 | V6, IPPROTO_TCP, 53, {0}},
	{TP_HOST_NTP, V4 | V6, IPPROTO_UDP, 123, {0}},
	{TP_HOST_SNMP, V4 | V6, IPPROTO_UDP, 161, {0}},
};

unsigned tp_host_services_of(const struct tp_endpoints *ends, uint8_t protocol)
{
	struct tp_address to = ends->destination;

	for (const struct service *each = services; each < services + RTE_DIM(services); each++)
		if (each->protocol == protocol && each->port == ends->destination_port &&
		    each->families >> to.family & 1 &&
		    (!tp_is_group(to) || to.value == each->groups[0] ||
		     to.value == each->groups[1]))
			return each->bits;
	return 0;
}

unsigned tp_host_services_of_tuple(const struct tp_tuple *tuple)
{
	struct tp_endpoints ends;

	tp_tuple_to_endpoints(tuple, &ends);
	return tuple->key.kind & TP_KEY_ICMP_REPLY
		       ? 0
		       : tp_host_services_of(&ends, tuple->key.protocol);
}

unsigned tp_host_services_in(const struct tp_config *config, const struct tp_endpoints *ends,
			     uint8_t protocol)
{
	bool is_portal = config->portal.port != 0 && protocol == IPPROTO_TCP &&
			 ends->destination_port == config->portal.port &&
			 !tp_is_group(ends->destination);

	return is_portal ? TP_HOST_SIGN_IN : tp_host_services_of(ends, protocol);
}

bool tp_is_routing_protocol(const struct tp_tuple *tuple)
{
	unsigned port = rte_be_to_cpu_16(tuple->key.ends.destination_port);

	if (tuple->key.protocol == IPPROTO_TCP)
		return port == BGP ||
		       (tuple->key.ends.source_port == RTE_BE16(BGP) && port >= IPPORT_RESERVED);
	if (tuple->key.protocol == IPPROTO_UDP)
		return port == BFD || port == MULTIHOP_BFD || port == RIP || port == RIPNG;
	return tuple->key.protocol == OSPF;
}
