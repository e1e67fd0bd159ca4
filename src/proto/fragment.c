#include "proto/fragment.h"

#include "proto/checksum.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>

struct __attribute__((packed, may_alias)) ipv6_fragment_header {
	uint8_t next_header, reserved;
	rte_be16_t place;
	uint32_t identifier;
};

static struct ipv6_fragment_header *fragment_header_of(const struct tp_packet *packet)
{
	return (void *)(tp_packet_transport(packet) - TP_FRAGMENT_HEADER);
}

struct tp_fragment tp_fragment_read(const struct tp_packet *packet)
{
	struct tp_fragment fragment;

	if (tp_packet_family(packet) == TP_IPV4) {
		const struct rte_ipv4_hdr *ip = (void *)packet->network;
		unsigned place = rte_be_to_cpu_16(ip->fragment_offset);

		fragment.identifier = ip->packet_id;
		fragment.start = (place & IP_OFFMASK) * 8;
		fragment.is_last = !(place & IP_MF);
	} else {
		const struct ipv6_fragment_header *header = fragment_header_of(packet);

		fragment.identifier = header->identifier;
		fragment.start = rte_be_to_cpu_16(header->place & IP6F_OFF_MASK);
		fragment.is_last = !(header->place & IP6F_MORE_FRAG);
	}
	fragment.end = fragment.start + packet->length - packet->transport;
	return fragment;
}

bool tp_fragment_make_whole(struct tp_packet *first, uint32_t data_size)
{
	if (tp_packet_family(first) == TP_IPV4) {
		struct rte_ipv4_hdr *ip = (void *)first->network;

		first->length = first->transport + data_size;
		ip->total_length = rte_cpu_to_be_16((uint16_t)first->length);
		ip->fragment_offset &= RTE_BE16(IP_DF);
		tp_ipv4_set_checksum(ip);
		return first->length <= UINT16_MAX;
	}

	uint8_t *frame = rte_pktmbuf_mtod(first->mbuf, uint8_t *);
	struct ipv6_fragment_header *header = fragment_header_of(first);
	uint32_t payload_size = first->transport - TP_FRAGMENT_HEADER - TP_IPV6_HEADER + data_size;

	first->network[first->fragment_link] = header->next_header;
	((struct rte_ipv6_hdr *)first->network)->payload_len =
		rte_cpu_to_be_16((uint16_t)payload_size);
	memmove(frame + TP_FRAGMENT_HEADER, frame, (size_t)((uint8_t *)header - frame));
	rte_pktmbuf_adj(first->mbuf, TP_FRAGMENT_HEADER);
	first->network += TP_FRAGMENT_HEADER;
	first->transport -= TP_FRAGMENT_HEADER;
	first->length = TP_IPV6_HEADER + payload_size;
	return payload_size <= UINT16_MAX;
}

bool tp_may_fragment(const struct tp_packet *packet)
{
	const struct rte_ipv4_hdr *ip = (void *)packet->network;

	return tp_packet_family(packet) == TP_IPV4 && !(ip->fragment_offset & RTE_BE16(IP_DF));
}

static uint8_t *append_copy(struct tp_packet *out, const struct tp_packet *whole, uint32_t offset,
			    uint32_t size)
{
	uint8_t *to = (uint8_t *)rte_pktmbuf_append(out->mbuf, (uint16_t)size);

	memmove(to, rte_pktmbuf_read(whole->mbuf, tp_packet_link_size(whole) + offset, size, to),
		size);
	out->length += size;
	return to;
}

/* Later fragments carry only the options that ask to be copied. The list has been checked. */
static void blank_uncopied_options(uint8_t *option, const uint8_t *end)
{
	while (option < end && *option != IPOPT_EOL) {
		unsigned size = *option == IPOPT_NOP ? 1 : option[1];

		if (!IPOPT_COPIED(*option))
			memset(option, IPOPT_NOP, size);
		option += size;
	}
}

/* Appends as much data as fits after the headers, and returns whether any is left. */
static bool append_data(struct tp_splitter *splitter, struct tp_packet *out, unsigned shared_size)
{
	uint32_t left = splitter->whole->length - shared_size - splitter->done;
	uint32_t room = splitter->piece_size - out->length;
	uint32_t size = left <= room ? left : room & ~7U;

	append_copy(out, splitter->whole, shared_size + splitter->done, size);
	splitter->done += size;
	return size < left;
}

static bool split_ipv4(struct tp_splitter *splitter, struct tp_packet *out)
{
	unsigned header_size = splitter->whole->transport, start = splitter->done;

	out->network = append_copy(out, splitter->whole, 0, header_size);

	struct rte_ipv4_hdr *ip = (void *)out->network;
	bool more = append_data(splitter, out, header_size);

	if (start > 0)
		blank_uncopied_options(out->network + TP_IPV4_HEADER, out->network + header_size);
	ip->total_length = rte_cpu_to_be_16((uint16_t)out->length);
	ip->fragment_offset |= rte_cpu_to_be_16((uint16_t)(start / 8 | (more ? IP_MF : 0)));
	tp_ipv4_set_checksum(ip);
	return more;
}

static bool split_ipv6(struct tp_splitter *splitter, struct tp_packet *out)
{
	const uint8_t *network = splitter->whole->network;
	unsigned link = offsetof(struct rte_ipv6_hdr, proto), shared_size = TP_IPV6_HEADER;
	unsigned start = splitter->done;

	/* Hop-by-hop options go in every piece. They came in a piece, so they fit in one. */
	if (network[link] == IPPROTO_HOPOPTS) {
		link = TP_IPV6_HEADER;
		shared_size += (network[TP_IPV6_HEADER + 1] + 1) * 8;
	}
	out->network = append_copy(out, splitter->whole, 0, shared_size);

	struct ipv6_fragment_header *header =
		(void *)rte_pktmbuf_append(out->mbuf, sizeof(*header));

	out->length += sizeof(*header);

	bool more = append_data(splitter, out, shared_size);

	*header = (struct ipv6_fragment_header){
		.next_header = network[link],
		.place = rte_cpu_to_be_16((uint16_t)start) | (more ? IP6F_MORE_FRAG : 0),
		.identifier = splitter->ipv6_identifier,
	};
	out->network[link] = IPPROTO_FRAGMENT;
	((struct rte_ipv6_hdr *)out->network)->payload_len =
		rte_cpu_to_be_16((uint16_t)(out->length - TP_IPV6_HEADER));
	return more;
}

bool tp_split_next(struct tp_splitter *splitter, struct tp_packet *out)
{
	const struct tp_packet *whole = splitter->whole;

	*out = (struct tp_packet){.mbuf = out->mbuf, .tuple = whole->tuple};
	if (whole->length <= splitter->piece_size) {
		out->network = append_copy(out, whole, 0, whole->length);
		return false;
	}
	return tp_packet_family(whole) == TP_IPV4 ? split_ipv4(splitter, out)
						  : split_ipv6(splitter, out);
}
