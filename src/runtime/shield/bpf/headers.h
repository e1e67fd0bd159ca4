/* Reads as much of a frame as the XDP program needs. It judges nothing: what it cannot read goes
 * on to the firewall, or to the kernel, which both check for themselves. */
#pragma once

#include "base/address.h"

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

/* The verifier follows a function that is not static once, rather than once for each way to reach
 * it, which keeps loading quick. In return, the function must test its pointers. */
#define VERIFIED_ONCE __noinline

enum {
	VLAN_TAG_SIZE = 4,
	MAX_EXTENSION_HEADERS = 8,
	IPV4_MORE_FRAGMENTS = 0x2000,
	IPV4_FRAGMENT_OFFSET = 0x1fff,
	IPV6_FRAGMENT_OFFSET = 0xfff8,
};

struct datagram {
	__be32 source[4], destination[4]; /* IPv4 takes the first word. */
	enum tp_family family;
	__be32 service; /* Its tp_service_number. */
	uint32_t transport; /* Its offset in the frame. */
	/* Zero if the frame does not have the transport header. */
	union {
		struct {
			__be16 source_port, destination_port;
		};
		uint8_t icmp_type;
	};
	uint8_t protocol;
	bool is_fragment, is_later_fragment;
};

static __always_inline bool load(struct xdp_md *frame, uint32_t offset, void *to, uint32_t size)
{
	return bpf_xdp_load_bytes(frame, offset, to, size) == 0;
}

/* Returns the EtherType behind any VLAN tag, or 0, and sets `network` to the offset after it. */
static __always_inline uint16_t read_link(struct xdp_md *frame, uint32_t *network)
{
	struct {
		__be16 type, tag, tagged_type;
	} link;

	if (!load(frame, 2 * ETH_ALEN, &link, sizeof(link)))
		return 0;

	bool is_tagged = link.type == bpf_htons(ETH_P_8021Q);

	*network = ETH_HLEN + (is_tagged ? VLAN_TAG_SIZE : 0);
	return bpf_ntohs(is_tagged ? link.tagged_type : link.type);
}

static __always_inline bool read_ipv4(struct xdp_md *frame, uint32_t network, struct datagram *out)
{
	struct iphdr header;

	if (!load(frame, network, &header, sizeof(header)))
		return false;
	out->source[0] = header.saddr;
	out->destination[0] = header.daddr;
	out->protocol = header.protocol;
	out->transport = network + header.ihl * 4;
	out->is_fragment = header.frag_off & bpf_htons(IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET);
	out->is_later_fragment = header.frag_off & bpf_htons(IPV4_FRAGMENT_OFFSET);
	return true;
}

/* False if there is none to skip. */
static __always_inline bool skip_extension_header(struct xdp_md *frame, struct datagram *datagram)
{
	uint8_t kind = datagram->protocol;
	struct {
		uint8_t next, units;
		__be16 fragment_offset;
	} header;

	if ((kind != IPPROTO_HOPOPTS && kind != IPPROTO_DSTOPTS && kind != IPPROTO_FRAGMENT) ||
	    !load(frame, datagram->transport, &header, sizeof(header)))
		return false;
	datagram->protocol = header.next;
	if (kind == IPPROTO_FRAGMENT) {
		datagram->is_fragment = true;
		datagram->is_later_fragment =
			header.fragment_offset & bpf_htons(IPV6_FRAGMENT_OFFSET);
		header.units = 0;
	}
	datagram->transport += (header.units + 1) * 8;
	return !datagram->is_later_fragment;
}

static __always_inline bool read_ipv6(struct xdp_md *frame, uint32_t network, struct datagram *out)
{
	struct ipv6hdr header;

	if (!load(frame, network, &header, sizeof(header)))
		return false;
	__builtin_memcpy(out->source, &header.saddr, sizeof(out->source));
	__builtin_memcpy(out->destination, &header.daddr, sizeof(out->destination));
	out->protocol = header.nexthdr;
	out->transport = network + sizeof(header);
	for (unsigned i = 0; i < MAX_EXTENSION_HEADERS; i++)
		if (!skip_extension_header(frame, out))
			break;
	return true;
}

static __always_inline bool is_icmp(const struct datagram *datagram)
{
	return datagram->protocol == (datagram->family == TP_IPV4 ? IPPROTO_ICMP : IPPROTO_ICMPV6);
}

static __always_inline uint16_t port_or_type(const struct datagram *datagram)
{
	if (datagram->protocol == IPPROTO_TCP || datagram->protocol == IPPROTO_UDP)
		return bpf_ntohs(datagram->destination_port);
	return is_icmp(datagram) ? datagram->icmp_type : 0;
}

VERIFIED_ONCE bool read_datagram(struct xdp_md *frame, enum tp_family family, uint32_t network,
				 struct datagram *out)
{
	if (!out)
		return false;
	*out = (struct datagram){.family = family};
	if (!(family == TP_IPV4 ? read_ipv4(frame, network, out) : read_ipv6(frame, network, out)))
		return false;
	if (!out->is_later_fragment)
		load(frame, out->transport, &out->source_port, 2 * sizeof(__be16));
	out->service = bpf_htonl((uint32_t)out->protocol << 16 | port_or_type(out));
	return true;
}
