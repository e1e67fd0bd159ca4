#include "proto/build.h"

#include "proto/checksum.h"
#include "proto/tcp_segment.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

enum {
	OWN_TTL = 64
};

static const struct icmp_code {
	uint8_t type, code;
} icmp_codes[][TP_FAMILIES] = {
	[TP_ICMP_NO_ROUTE] = {{ICMP_DEST_UNREACH, ICMP_NET_UNREACH},
			      {ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_NOROUTE}},
	[TP_ICMP_HOST_UNREACHABLE] = {{ICMP_DEST_UNREACH, ICMP_HOST_UNREACH},
				      {ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_ADDR}},
	[TP_ICMP_PORT_UNREACHABLE] = {{ICMP_DEST_UNREACH, ICMP_PORT_UNREACH},
				      {ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_NOPORT}},
	[TP_ICMP_PROHIBITED] = {{ICMP_DEST_UNREACH, ICMP_PKT_FILTERED},
				{ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_ADMIN}},
	[TP_ICMP_TTL_EXPIRED] = {{ICMP_TIME_EXCEEDED, ICMP_EXC_TTL},
				 {ICMP6_TIME_EXCEEDED, ICMP6_TIME_EXCEED_TRANSIT}},
	[TP_ICMP_TOO_BIG] = {{ICMP_DEST_UNREACH, ICMP_FRAG_NEEDED}, {ICMP6_PACKET_TOO_BIG, 0}},
};

/* Writes the header at `out->network`, for a packet of `out->length` bytes. */
static void write_ip_header(struct tp_packet *out, const struct tp_ip_fields *fields,
			    rte_be16_t ipv4_identifier)
{
	enum tp_family family = fields->source.family;
	uint8_t *source = out->network + tp_source_offset(family);

	out->transport = (uint16_t)tp_ip_header_size(family);
	out->traits = 0;
	tp_key_set(&out->tuple.key, 0, 0, 0, fields->protocol, family == TP_IPV6 ? TP_KEY_IPV6 : 0);
	memset(out->network, 0, out->transport);
	tp_address_write(source, fields->source);
	tp_address_write(source + tp_family_bits(family) / 8, fields->destination);
	if (family == TP_IPV6) {
		struct rte_ipv6_hdr *ip = (void *)out->network;

		ip->vtc_flow = RTE_BE32(6 << 28);
		ip->payload_len = rte_cpu_to_be_16((uint16_t)(out->length - TP_IPV6_HEADER));
		ip->proto = fields->protocol;
		ip->hop_limits = fields->ttl;
	} else {
		struct rte_ipv4_hdr *ip = (void *)out->network;

		ip->version_ihl = RTE_IPV4_VHL_DEF;
		ip->total_length = rte_cpu_to_be_16((uint16_t)out->length);
		ip->packet_id = ipv4_identifier;
		ip->time_to_live = fields->ttl;
		ip->next_proto_id = fields->protocol;
		tp_ipv4_set_checksum(ip);
	}
}

uint8_t *tp_build_ip(struct tp_packet *out, const struct tp_ip_fields *fields,
		     unsigned payload_size)
{
	out->length = tp_ip_header_size(fields->source.family) + payload_size;
	out->network = (uint8_t *)rte_pktmbuf_append(out->mbuf, (uint16_t)out->length);
	write_ip_header(out, fields, 0);
	return memset(tp_packet_transport(out), 0, payload_size);
}

void tp_build_icmp_error(struct tp_packet *out, const struct tp_packet *about,
			 struct tp_address source, enum tp_icmp_error error, unsigned mtu)
{
	enum tp_family family = source.family;
	struct tp_ip_fields fields = {source, tp_packet_source(about), tp_icmp_protocol(family),
				      OWN_TTL};
	unsigned room = tp_minimum_mtu(family) - tp_ip_header_size(family) - TP_ICMP_HEADER;
	unsigned quoted = RTE_MIN(about->length, room);
	struct tp_icmp_header *icmp = (void *)tp_build_ip(out, &fields, TP_ICMP_HEADER + quoted);
	const void *quote =
		rte_pktmbuf_read(about->mbuf, tp_packet_link_size(about), quoted, icmp + 1);

	memmove(icmp + 1, quote, quoted);
	icmp->type = icmp_codes[error][family].type;
	icmp->code = icmp_codes[error][family].code;
	icmp->detail = rte_cpu_to_be_32(mtu);
	tp_packet_set_icmp_checksum(out);
}

void tp_build_tcp_reset(struct tp_packet *out, const struct tp_packet *syn)
{
	struct tp_ip_fields fields = {tp_packet_destination(syn), tp_packet_source(syn),
				      IPPROTO_TCP, OWN_TTL};
	struct rte_tcp_hdr *tcp = (void *)tp_build_ip(out, &fields, TP_TCP_HEADER);

	tcp->src_port = syn->tuple.key.ends.destination_port;
	tcp->dst_port = syn->tuple.key.ends.source_port;
	tcp->recv_ack = rte_cpu_to_be_32(tp_segment_read(syn).end);
	tcp->data_off = TP_TCP_HEADER / 4 << 4;
	tcp->tcp_flags = TP_TCP_RST | TP_TCP_ACK;
	tcp->cksum = (uint16_t)~tp_sum_fold(tp_sum_pseudo_header(fields.source.family, out->network,
								 IPPROTO_TCP, TP_TCP_HEADER) +
					    tp_sum_chain(out->mbuf, out->transport, TP_TCP_HEADER));
}

void tp_turn_into_echo_reply(struct tp_packet *request)
{
	enum tp_family family = tp_packet_family(request);
	struct tp_ip_fields fields = {tp_packet_destination(request), tp_packet_source(request),
				      tp_icmp_protocol(family), OWN_TTL};
	/* The request's identifier is unique enough for a reply that needs fragmenting. */
	rte_be16_t identifier = ((struct rte_ipv4_hdr *)request->network)->packet_id;
	unsigned options = request->transport - tp_ip_header_size(family);

	request->network += options;
	request->length -= options;
	write_ip_header(request, &fields, identifier);
	*tp_packet_transport(request) = family == TP_IPV4 ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY;
	tp_packet_set_icmp_checksum(request);
}
