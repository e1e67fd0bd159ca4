/* An interface as packets meet it: a port, a VLAN, a zone and addresses. Immutable once built. */
#pragma once

#include "config/model.h"
#include "proto/packet.h"

/* Besides the ports that run. */
enum {
	TP_NO_PORT = TP_MAX_PORTS, /* It has none, or one that will start with the next restart. */
	TP_LOOP_PORT, /* Inside the firewall. Its VLANs are the `slot`s of interfaces. */
	/* The first of those on which each VLAN is a tunnel, in the order of their identifiers. */
	TP_TUNNEL_PORT,
	TP_TUNNELS_PER_PORT = RTE_ETHER_MAX_VLAN_ID + 1,
	TP_PORT_PLACES = TP_TUNNEL_PORT + TP_INTERFACE_IDS / TP_TUNNELS_PER_PORT,
};

struct tp_interface {
	/* What the express path reads comes first. */
	_Alignas(64) struct tp_mac mac;
	uint16_t vlan;
	uint32_t mtu;
	uint32_t receive_limit; /* The MTU, but at least Ethernet's: hosts may not know a lower one.
				 */
	uint16_t id; /* It stays the same across commits. */
	uint16_t port; /* Among those that run. */
	uint16_t scope; /* For session keys. */
	uint16_t link_size; /* Of the Ethernet header, with its tag. */
	tp_screen_set screens; /* Its zone's. */
	bool checks_each_source; /* It screens for spoofing, and its zone has other interfaces. */
	bool has_tap;
	/* Not 0 on a mirror port: the next hop of all its sessions, which never gets an address. */
	uint16_t mirror_hop;
	const struct tp_bridge *bridge; /* NULL unless it is a member of one. */
	const struct tp_interface *across; /* On a wire, the other member. */
	uint32_t tag; /* Of its name, for other processes. */
	uint16_t tenant; /* The identifier plus one, or 0. */

	uint16_t slot; /* Where frames for it go on the loop port, or 0. */
	uint16_t stub; /* A member's or tunnel's next hop for all sessions that leave by it. */
	const struct tp_bridge *routes_for;
	const struct tp_router *router;
	const struct tp_interface_config *config; /* NULL where an identifier is not in use. */
	const struct tp_zone_config *zone;
	struct tp_address link_local;
	struct tp_address host_link_local; /* Its tap's. In a pair it can be the member's own. */
};

static inline bool tp_is_tunnel(const struct tp_interface *interface)
{
	return interface->port >= TP_TUNNEL_PORT;
}

/* Whether its frames stay inside the firewall. All members of a cluster have one address there. */
static inline bool tp_is_internal(const struct tp_interface *interface)
{
	return interface->port > TP_NO_PORT;
}

/* Its identifier, port and scope are those of the configuration, for the caller to change. */
void tp_interface_init(struct tp_interface *interface, const struct tp_config *config,
		       unsigned index, struct tp_mac mac);

/* The interface's address in the subnet of `peer`, or else its first of that family. */
bool tp_interface_address_for(const struct tp_interface *interface, struct tp_address peer,
			      struct tp_address *out);
bool tp_interface_has_address(const struct tp_interface *interface, struct tp_address address);
/* As the first, among the addresses that all members of a cluster have. */
bool tp_interface_shared_address_for(const struct tp_interface *interface, struct tp_address peer,
				     struct tp_address *out);
/* These two are for the addresses that are one member's, and do not move with the master's role. */
bool tp_interface_has_own_address(const struct tp_interface *interface, struct tp_address address);
bool tp_interface_own_address_for(const struct tp_interface *interface, struct tp_address peer,
				  struct tp_address *out);
struct tp_address tp_link_local_of(struct tp_mac mac);
/* The subnet on this interface that contains `address`, or NULL. */
const struct tp_prefix *tp_interface_subnet_of(const struct tp_interface *interface,
					       struct tp_address address);

/* Puts this interface's link header before the packet, in place of any that was there, and cuts
 * off padding. `destination` has the MAC address in its first six bytes. */
static __rte_always_inline void tp_interface_frame(const struct tp_interface *interface,
						   const struct tp_packet *packet,
						   uint64_t destination, rte_be16_t ethertype)
{
	struct rte_mbuf *mbuf = packet->mbuf;
	size_t link_size = interface->link_size;
	uint8_t *frame = packet->network - link_size;
	uint32_t size = (uint32_t)link_size + packet->length;
	uint16_t offset = (uint16_t)(frame - (uint8_t *)mbuf->buf_addr);

	/* Each MAC address brings two more bytes, which the next write covers. */
	tp_put64(frame, destination);
	tp_put64(frame + RTE_ETHER_ADDR_LEN, tp_get64(&interface->mac));
	if (link_size > RTE_ETHER_HDR_LEN)
		tp_put32(frame + 12,
			 rte_cpu_to_be_32((uint32_t)RTE_ETHER_TYPE_VLAN << 16 | interface->vlan));
	tp_put16(packet->network - sizeof(ethertype), ethertype);
	if (likely(mbuf->nb_segs == 1)) {
		mbuf->data_off = offset;
		mbuf->data_len = (uint16_t)size;
		mbuf->pkt_len = size;
	} else {
		mbuf->data_len += mbuf->data_off - offset;
		mbuf->data_off = offset;
		tp_chain_trim(mbuf, size);
	}
}
