#include "inspect/application/likeness.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <string.h>

enum {
	FIRST_SEQUENCE = 1, /* nDPI takes 0 for a number that it has yet to learn. */
	HIGH_PORTS = 0xc000,
	IPV6_VERSION = 6 << 28,
};

static size_t put(uint8_t *out, const void *bytes, size_t size)
{
	memcpy(out, bytes, size);
	return size;
}

/* nDPI names whatever uses one of these ports after the port, before it tries anything else. Nor
 * should a TCP client be able to choose its name with its own port. */
static uint16_t port_shown(uint16_t port, bool is_tcp_client)
{
	static const uint16_t telling[] = {20, 43, 4343, 5001, 5201};
	bool is_hidden = is_tcp_client;

	for (size_t i = 0; i < sizeof(telling) / sizeof(*telling); i++)
		is_hidden |= port == telling[i];
	return htons(is_hidden ? port | HIGH_PORTS : port);
}

static size_t write_transport(const struct tp_likeness *likeness, size_t payload, uint8_t *out)
{
	const struct tp_endpoints *ends = likeness->ends;
	enum tp_direction direction = likeness->direction;
	uint16_t ports[TP_DIRECTIONS] = {
		port_shown(ends->source_port, likeness->protocol == IPPROTO_TCP),
		port_shown(ends->destination_port, false),
	};

	if (likeness->protocol == IPPROTO_TCP) {
		struct tcphdr tcp = {
			.th_sport = ports[direction],
			.th_dport = ports[!direction],
			.th_seq = htonl(FIRST_SEQUENCE + likeness->sent[direction]),
			.th_ack = htonl(FIRST_SEQUENCE + likeness->sent[!direction]),
			.th_off = sizeof(tcp) / 4,
			.th_flags = TH_ACK | TH_PUSH,
			.th_win = UINT16_MAX,
		};

		return put(out, &tcp, sizeof(tcp));
	}
	if (likeness->protocol == IPPROTO_UDP) {
		struct udphdr udp = {
			.uh_sport = ports[direction],
			.uh_dport = ports[!direction],
			.uh_ulen = htons((uint16_t)(sizeof(udp) + payload)),
		};

		return put(out, &udp, sizeof(udp));
	}

	struct icmphdr icmp = {.type = (uint8_t)ends->destination_port};
	bool is_icmp = likeness->protocol == IPPROTO_ICMP || likeness->protocol == IPPROTO_ICMPV6;

	return is_icmp ? put(out, &icmp, sizeof(icmp)) : 0;
}

static struct in6_addr ipv6_of(struct tp_address address)
{
	uint64_t halves[] = {htobe64((uint64_t)(address.value >> 64)),
			     htobe64((uint64_t)address.value)};
	struct in6_addr out;

	memcpy(&out, halves, sizeof(out));
	return out;
}

static void write_network(const struct tp_likeness *likeness, size_t payload, uint8_t *out)
{
	const struct tp_endpoints *ends = likeness->ends;
	struct tp_address hosts[TP_DIRECTIONS] = {ends->source, ends->destination};
	struct tp_address from = hosts[likeness->direction], to = hosts[!likeness->direction];

	if (from.family == TP_IPV4) {
		struct iphdr ip = {
			.version = IPVERSION,
			.ihl = sizeof(ip) / 4,
			.tot_len = htons((uint16_t)(sizeof(ip) + payload)),
			.ttl = IPDEFTTL,
			.protocol = likeness->protocol,
			.saddr = htonl((uint32_t)from.value),
			.daddr = htonl((uint32_t)to.value),
		};

		put(out, &ip, sizeof(ip));
		return;
	}

	struct ip6_hdr ip = {0};

	ip.ip6_flow = htonl(IPV6_VERSION);
	ip.ip6_plen = htons((uint16_t)payload);
	ip.ip6_nxt = likeness->protocol;
	ip.ip6_hlim = IPDEFTTL;
	ip.ip6_src = ipv6_of(from);
	ip.ip6_dst = ipv6_of(to);
	put(out, &ip, sizeof(ip));
}

size_t tp_likeness_write(const struct tp_likeness *likeness, struct tp_bytes payload, uint8_t *out)
{
	size_t network = likeness->ends->source.family == TP_IPV4 ? sizeof(struct iphdr)
								  : sizeof(struct ip6_hdr);
	size_t size = write_transport(likeness, payload.size, out + network);

	size += put(out + network + size, payload.data, payload.size);
	write_network(likeness, size, out);
	return network + size;
}
