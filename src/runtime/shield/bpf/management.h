/* Tells the kernel's traffic from the firewall's. pipeline/query/explain_shield.c puts the same
 * rules into words. */
#pragma once

#include "runtime/shield/bpf/search.h"

enum {
	TCP_FLAGS_OFFSET = 13,
	TCP_SYN = 0x02,
	ICMP_HEADER_SIZE = 8,
	ICMPV4_ECHO_REPLY = 0,
	ICMPV4_UNREACHABLE = 3,
	ICMPV4_TIME_EXCEEDED = 11,
	ICMPV4_BAD_PARAMETER = 12,
	ICMPV6_FIRST_MESSAGE = 128, /* Lower types are errors. */
	ICMPV6_ECHO_REPLY = 129,
	ICMPV6_LISTENER_QUERY = 130,
	ICMPV6_ROUTER_ADVERT = 134,
	ICMPV6_NEIGHBOR_SOLICIT = 135,
	ICMPV6_NEIGHBOR_ADVERT = 136,
};

/* What the table of management says of a datagram. */
enum standing {
	IS_TO_KERNEL = 1 << 0,
	IS_SHARED = 1 << 1, /* The firewall has its destination too. */
	IS_OFFERED = 1 << 2, /* Both its service and its source are listed. */
};

enum claim {
	CLAIM_NONE,
	CLAIM_KERNEL,
	CLAIM_BOTH,
	CLAIM_REFUSED, /* For the kernel's address, but not for what it offers. */
};

static __always_inline bool is_icmpv6(const struct datagram *datagram, uint8_t type)
{
	return datagram->family == TP_IPV6 && is_icmp(datagram) && !datagram->is_fragment &&
	       datagram->icmp_type == type;
}

static __always_inline bool is_discovery(const struct datagram *datagram)
{
	return is_icmpv6(datagram, ICMPV6_NEIGHBOR_SOLICIT) ||
	       is_icmpv6(datagram, ICMPV6_NEIGHBOR_ADVERT);
}

/* To fe80::/16 or ff02::/16, neither of which a kernel forwards. */
static __always_inline bool stays_on_link(const struct datagram *datagram)
{
	uint32_t prefix = bpf_ntohl(datagram->destination[0]) >> 16;

	return datagram->family == TP_IPV6 && (prefix == 0xfe80 || prefix == 0xff02);
}

static __always_inline bool is_icmp_error(const struct datagram *datagram)
{
	uint8_t type = datagram->icmp_type;

	if (!is_icmp(datagram))
		return false;
	if (datagram->family == TP_IPV6)
		return type < ICMPV6_FIRST_MESSAGE;
	return type == ICMPV4_UNREACHABLE || type == ICMPV4_TIME_EXCEEDED ||
	       type == ICMPV4_BAD_PARAMETER;
}

static __always_inline bool is_echo_reply(const struct datagram *datagram)
{
	return is_icmp(datagram) &&
	       datagram->icmp_type ==
		       (datagram->family == TP_IPV4 ? ICMPV4_ECHO_REPLY : ICMPV6_ECHO_REPLY);
}

/* Returns the size of the part that the family uses. */
static __always_inline uint32_t make_tuple(const struct datagram *datagram, bool is_outgoing,
					   struct bpf_sock_tuple *out)
{
	const __be32 *far = is_outgoing ? datagram->destination : datagram->source,
		     *near = is_outgoing ? datagram->source : datagram->destination;
	__be16 far_port = is_outgoing ? datagram->destination_port : datagram->source_port,
	       near_port = is_outgoing ? datagram->source_port : datagram->destination_port;

	if (datagram->family == TP_IPV4) {
		out->ipv4 = (typeof(out->ipv4)){far[0], near[0], far_port, near_port};
		return sizeof(out->ipv4);
	}
	__builtin_memcpy(out->ipv6.saddr, far, sizeof(out->ipv6.saddr));
	__builtin_memcpy(out->ipv6.daddr, near, sizeof(out->ipv6.daddr));
	out->ipv6.sport = far_port;
	out->ipv6.dport = near_port;
	return sizeof(out->ipv6);
}

static __always_inline bool is_syn(struct xdp_md *frame, const struct datagram *datagram)
{
	uint8_t flags = 0;

	load(frame, datagram->transport + TCP_FLAGS_OFFSET, &flags, sizeof(flags));
	return flags & TCP_SYN;
}

/* Returns the state that it had, or BPF_TCP_CLOSE for NULL. */
static __always_inline uint32_t release(struct bpf_sock *socket)
{
	if (!socket)
		return BPF_TCP_CLOSE;

	uint32_t socket_state = socket->state;

	bpf_sk_release(socket);
	return socket_state;
}

/* Unlike bpf_sk_lookup_tcp, this finds a connection that its program has closed, and whose peer has
 * yet to. It is not inlined, as the verifier lets no instruction read both kinds of socket. */
static __noinline uint32_t tcp_state(struct xdp_md *frame, struct bpf_sock_tuple *tuple,
				     uint32_t size)
{
	return release(bpf_skc_lookup_tcp(frame, tuple, size, BPF_F_CURRENT_NETNS, 0));
}

static __noinline uint32_t udp_state(struct xdp_md *frame, struct bpf_sock_tuple *tuple,
				     uint32_t size)
{
	return release(bpf_sk_lookup_udp(frame, tuple, size, BPF_F_CURRENT_NETNS, 0));
}

/* Whether the kernel has a socket with both of these ends. It is the kernel's own table that
 * tracks the server's connections, so nothing is lost when turnpike-dp ends. */
VERIFIED_ONCE bool is_connected(struct xdp_md *frame, const struct datagram *datagram,
				bool is_outgoing)
{
	if (!datagram)
		return false;

	struct bpf_sock_tuple tuple;
	uint32_t size = make_tuple(datagram, is_outgoing, &tuple);
	uint32_t socket_state = BPF_TCP_CLOSE;

	if (datagram->protocol == IPPROTO_TCP)
		socket_state = tcp_state(frame, &tuple, size);
	else if (datagram->protocol == IPPROTO_UDP)
		socket_state = udp_state(frame, &tuple, size);
	/* A SYN would reopen it, from a source that may no longer be welcome. */
	if (socket_state == BPF_TCP_TIME_WAIT)
		return !is_syn(frame, datagram);
	return socket_state != BPF_TCP_LISTEN && socket_state != BPF_TCP_CLOSE;
}

static __always_inline bool quotes_connection(struct xdp_md *frame, const struct datagram *error)
{
	struct datagram quote = {0};

	return read_datagram(frame, error->family, error->transport + ICMP_HEADER_SIZE, &quote) &&
	       is_connected(frame, &quote, true);
}

/* Returns bits of `standing`, all from one table. */
VERIFIED_ONCE unsigned standing_of(const struct datagram *datagram)
{
	void *table = table_in(TP_SLOT_MANAGEMENT);
	unsigned standing = IS_TO_KERNEL;

	if (!table || !datagram ||
	    !table_has(table, TP_PART_ADDRESSES, datagram->family, datagram->destination))
		return 0;
	if (table_has(table, TP_PART_SHARED, datagram->family, datagram->destination))
		standing |= IS_SHARED;
	if (table_has(table, TP_PART_SERVICES, TP_IPV4, &datagram->service) &&
	    table_has(table, TP_PART_SOURCES, datagram->family, datagram->source))
		standing |= IS_OFFERED;
	return standing;
}

/* On an address that the firewall has too, what cannot be told apart is the firewall's. */
static __always_inline bool is_kernels_share(struct xdp_md *frame, const struct datagram *datagram,
					     bool is_offered)
{
	if (datagram->is_fragment)
		return false;
	if (is_icmp_error(datagram))
		return quotes_connection(frame, datagram);
	return is_offered || is_connected(frame, datagram, false);
}

/* A later fragment is harmless: the kernel delivers nothing without the first. */
static __always_inline bool is_welcome(struct xdp_md *frame, const struct datagram *datagram,
				       bool is_offered)
{
	return is_offered || datagram->is_later_fragment || is_icmp_error(datagram) ||
	       is_echo_reply(datagram) || is_connected(frame, datagram, false);
}

VERIFIED_ONCE enum claim claim_of(struct xdp_md *frame, const struct datagram *datagram)
{
	unsigned standing = standing_of(datagram);

	if (!datagram || !(standing & IS_TO_KERNEL || stays_on_link(datagram)))
		return CLAIM_NONE;
	if (is_discovery(datagram))
		return CLAIM_BOTH;
	if (is_icmpv6(datagram, ICMPV6_ROUTER_ADVERT) || is_icmpv6(datagram, ICMPV6_LISTENER_QUERY))
		return CLAIM_KERNEL;
	if (!(standing & IS_TO_KERNEL))
		return CLAIM_NONE;
	if (standing & IS_SHARED)
		return is_kernels_share(frame, datagram, standing & IS_OFFERED) ? CLAIM_KERNEL
										: CLAIM_NONE;
	return is_welcome(frame, datagram, standing & IS_OFFERED) ? CLAIM_KERNEL : CLAIM_REFUSED;
}
