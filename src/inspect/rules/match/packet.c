#include "inspect/rules/match/packet.h"

#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

enum {
	FIXED_SIZE = 20, /* Of the headers of IPv4 and TCP, before their options. */
	SHORT_SIZE = 8, /* Of those of UDP and ICMP. */
	OPTION_END = 0,
	OPTION_PADDING = 1,
};

/* The quantities that lie at a fixed place in a header. ICMPv6 has them where ICMP does. */
static const struct place {
	uint8_t source, offset, size;
} places[] = {
	[TP_PACKET_ID] = {TP_SOURCE_IPV4_HEADER, 4, 2},
	[TP_PACKET_TOS] = {TP_SOURCE_IPV4_HEADER, 1, 1},
	[TP_PACKET_FRAGMENT_BITS] = {TP_SOURCE_IPV4_HEADER, 6, 1},
	[TP_PACKET_IP_OPTIONS] = {TP_SOURCE_IPV4_HEADER, 0, 0},
	[TP_PACKET_TCP_FLAGS] = {TP_SOURCE_TCP_HEADER, 13, 1},
	[TP_PACKET_TCP_SEQUENCE] = {TP_SOURCE_TCP_HEADER, 4, 4},
	[TP_PACKET_TCP_ACKNOWLEDGEMENT] = {TP_SOURCE_TCP_HEADER, 8, 4},
	[TP_PACKET_TCP_WINDOW] = {TP_SOURCE_TCP_HEADER, 14, 2},
	[TP_PACKET_TCP_MSS] = {TP_SOURCE_TCP_HEADER, 0, 0},
	[TP_PACKET_ICMP_TYPE] = {TP_SOURCE_ICMPV4_HEADER, 0, 1},
	[TP_PACKET_ICMP_CODE] = {TP_SOURCE_ICMPV4_HEADER, 1, 1},
	[TP_PACKET_ICMP_ID] = {TP_SOURCE_ICMPV4_HEADER, 4, 2},
	[TP_PACKET_ICMP_SEQUENCE] = {TP_SOURCE_ICMPV4_HEADER, 6, 2},
	[TP_PACKET_ICMPV6_MTU] = {TP_SOURCE_ICMPV6_HEADER, 4, 4},
};

static bool is_ipv4(const struct tp_packet_facts *packet)
{
	return packet->network[0] >> 4 == 4;
}

bool tp_packet_header(const struct tp_subject *subject, enum tp_chain_source source,
		      struct tp_bytes *header)
{
	static const uint8_t transports[] = {
		[TP_SOURCE_TCP_HEADER] = IPPROTO_TCP,
		[TP_SOURCE_UDP_HEADER] = IPPROTO_UDP,
		[TP_SOURCE_ICMPV4_HEADER] = IPPROTO_ICMP,
		[TP_SOURCE_ICMPV6_HEADER] = IPPROTO_ICMPV6,
	};
	const struct tp_packet_facts *packet = subject->packet;

	if (!packet)
		return false;
	if (source <= TP_SOURCE_IPV6_HEADER) {
		*header = (struct tp_bytes){packet->network, packet->transport - packet->network};
		return is_ipv4(packet) == (source == TP_SOURCE_IPV4_HEADER);
	}
	if (subject->flow->transport != transports[source])
		return false;
	header->data = packet->transport;
	header->size = source == TP_SOURCE_TCP_HEADER ? (header->data[12] >> 4) * 4 : SHORT_SIZE;
	return true;
}

/* Takes the next option of IPv4 or TCP off `options`. It is empty after the last. */
static struct tp_bytes take_option(struct tp_bytes *options)
{
	struct tp_bytes rest = *options;
	size_t size = 0;

	if (rest.size > 0 && rest.data[0] <= OPTION_PADDING)
		size = 1;
	else if (rest.size >= 2 && rest.data[1] >= 2 && rest.data[1] <= rest.size)
		size = rest.data[1];
	*options = tp_bytes_after(rest, size == 0 || rest.data[0] == OPTION_END ? rest.size : size);
	return tp_bytes_first(rest, size);
}

static int64_t ip_options(struct tp_bytes options)
{
	int64_t numbers = 0;

	for (struct tp_bytes option; (option = take_option(&options)).size > 0;)
		numbers |= INT64_C(1) << (option.data[0] & IPOPT_NUMBER_MASK);
	return numbers;
}

static bool find_mss(struct tp_bytes options, int64_t *mss)
{
	for (struct tp_bytes option; (option = take_option(&options)).size > 0;) {
		if (option.data[0] == TCPOPT_MAXSEG && option.size == TCPOLEN_MAXSEG) {
			*mss = option.data[2] << 8 | option.data[3];
			return true;
		}
	}
	return false;
}

static bool is_query(uint8_t transport, uint8_t type)
{
	if (transport == IPPROTO_ICMPV6)
		return type == ICMP6_ECHO_REQUEST || type == ICMP6_ECHO_REPLY;
	return type == ICMP_ECHOREPLY || type == ICMP_ECHO ||
	       (type >= ICMP_TIMESTAMP && type <= ICMP_ADDRESSREPLY);
}

static bool header_quantity(const struct tp_subject *subject, enum tp_quantity quantity,
			    int64_t *value)
{
	struct place place = places[quantity];
	uint8_t transport = subject->flow->transport;
	struct tp_bytes header;

	if (place.source == TP_SOURCE_ICMPV4_HEADER && transport == IPPROTO_ICMPV6)
		place.source = TP_SOURCE_ICMPV6_HEADER;
	if (!tp_packet_header(subject, place.source, &header))
		return false;
	*value = 0;
	for (size_t i = 0; i < place.size; i++)
		*value = *value << 8 | header.data[place.offset + i];
	switch (quantity) {
	case TP_PACKET_FRAGMENT_BITS: /* A datagram is whole by now, but its first part said so. */
		*value = *value >> 5 | subject->packet->was_fragmented;
		return true;
	case TP_PACKET_IP_OPTIONS:
		*value = ip_options(tp_bytes_after(header, FIXED_SIZE));
		return true;
	case TP_PACKET_TCP_MSS:
		return find_mss(tp_bytes_after(header, FIXED_SIZE), value);
	case TP_PACKET_ICMP_ID:
	case TP_PACKET_ICMP_SEQUENCE:
		return is_query(transport, header.data[0]);
	case TP_PACKET_ICMPV6_MTU:
		return header.data[0] == ICMP6_PACKET_TOO_BIG;
	default:
		return true;
	}
}

bool tp_packet_quantity(const struct tp_subject *subject, enum tp_quantity quantity, int64_t *value)
{
	const struct tp_packet_facts *packet = subject->packet;
	const struct tp_endpoints *ends = &subject->flow->ends;

	if (quantity == TP_PACKET_FRAGMENTED) {
		*value = packet && packet->was_fragmented;
		return true;
	}
	if (!packet)
		return false;
	if (quantity == TP_PACKET_PAYLOAD_SIZE)
		*value = (int64_t)packet->payload_size;
	else if (quantity == TP_PACKET_SAME_ADDRESSES)
		*value = tp_address_equal(ends->source, ends->destination);
	else if (quantity == TP_PACKET_TTL)
		*value = packet->network[is_ipv4(packet) ? 8 : 7];
	else
		return header_quantity(subject, quantity, value);
	return true;
}
