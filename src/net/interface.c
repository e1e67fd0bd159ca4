#include "net/interface.h"

/* The modified EUI-64 of RFC 4291, appendix A. */
struct tp_address tp_link_local_of(struct tp_mac mac)
{
	const uint8_t *b = mac.bytes;
	uint8_t bytes[16] = {0xfe, 0x80, [8] = b[0] ^ 2, b[1], b[2], 0xff, 0xfe, b[3], b[4], b[5]};

	return tp_address_read(TP_IPV6, bytes);
}

void tp_interface_init(struct tp_interface *interface, const struct tp_config *config,
		       unsigned index, struct tp_mac mac)
{
	const struct tp_interface_config *own = &config->interfaces[index];

	*interface = (struct tp_interface){
		.mac = mac,
		.vlan = (uint16_t)own->vlan,
		.mtu = own->mtu,
		.receive_limit = RTE_MAX(own->mtu, (unsigned)RTE_ETHER_MTU),
		.id = (uint16_t)index,
		.port = (uint16_t)own->port,
		.scope = (uint16_t)own->zone,
		.link_size = RTE_ETHER_HDR_LEN + (own->vlan != 0 ? RTE_VLAN_HLEN : 0),
		.config = own,
		.zone = &config->zones[own->zone],
		.link_local = tp_link_local_of(mac),
	};
}

/* These two look at its first `count` addresses. */

static const struct tp_prefix *subnet_among(const struct tp_interface *interface, size_t count,
					    struct tp_address address)
{
	for (size_t i = 0; i < count; i++)
		if (tp_prefix_contains(interface->config->addresses[i], address))
			return &interface->config->addresses[i];
	return NULL;
}

static bool address_among(const struct tp_interface *interface, size_t count,
			  struct tp_address peer, struct tp_address *out)
{
	const struct tp_prefix *own = subnet_among(interface, count, peer);

	if (!own && peer.family == TP_IPV6 && tp_is_link_local(peer)) {
		*out = interface->link_local;
		return true;
	}
	for (size_t i = 0; !own && i < count; i++) {
		const struct tp_prefix *candidate = &interface->config->addresses[i];

		if (candidate->address.family == peer.family &&
		    !tp_is_link_local(candidate->address))
			own = candidate;
	}
	if (own)
		*out = own->address;
	return own != NULL;
}

const struct tp_prefix *tp_interface_subnet_of(const struct tp_interface *interface,
					       struct tp_address address)
{
	return subnet_among(interface, interface->config->address_count, address);
}

bool tp_interface_address_for(const struct tp_interface *interface, struct tp_address peer,
			      struct tp_address *out)
{
	return address_among(interface, interface->config->address_count, peer, out);
}

bool tp_interface_shared_address_for(const struct tp_interface *interface, struct tp_address peer,
				     struct tp_address *out)
{
	return address_among(interface, tp_shared_address_count(interface->config), peer, out);
}

bool tp_interface_has_address(const struct tp_interface *interface, struct tp_address address)
{
	for (size_t i = 0; i < interface->config->address_count; i++)
		if (tp_address_equal(interface->config->addresses[i].address, address))
			return true;
	return tp_address_equal(interface->link_local, address);
}

bool tp_interface_has_own_address(const struct tp_interface *interface, struct tp_address address)
{
	const struct tp_interface_config *config = interface->config;

	for (size_t i = tp_shared_address_count(config); i < config->address_count; i++)
		if (tp_address_equal(config->addresses[i].address, address))
			return true;
	return false;
}

bool tp_interface_own_address_for(const struct tp_interface *interface, struct tp_address peer,
				  struct tp_address *out)
{
	const struct tp_interface_config *config = interface->config;

	for (size_t i = tp_shared_address_count(config); i < config->address_count; i++) {
		*out = config->addresses[i].address;
		if (tp_prefix_contains(config->addresses[i], peer))
			return true;
	}
	return false;
}
