#include "proto/build.h"

#include "proto/checksum.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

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
				      TP_OWN_TTL};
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

/* A flood is answered with segments at full rate. Reading back what was just written stalls the
 * processor, so they are written in whole words that are summed on the way. */
struct pen {
	uint8_t *at;
	uint64_t sum;
};

static void write_word(struct pen *pen, rte_be32_t word)
{
	tp_put32(pen->at, word);
	pen->at += sizeof(word);
	pen->sum += word;
}

static void write_number(struct pen *pen, uint32_t number)
{
	write_word(pen, rte_cpu_to_be_32(number));
}

static void write_syn_options(struct pen *pen, const struct tp_syn_options *offer)
{
	write_number(pen, TCPOPT_MAXSEG << 24 | TCPOLEN_MAXSEG << 16 | offer->mss);
	if (offer->permits_sack)
		write_number(pen, TCPOPT_NOP << 24 | TCPOPT_NOP << 16 | TCPOPT_SACK_PERMITTED << 8 |
					  TCPOLEN_SACK_PERMITTED);
	if (offer->window_scale != TP_NO_WINDOW_SCALE)
		write_number(pen, TCPOPT_NOP << 24 | TCPOPT_WINDOW << 16 | TCPOLEN_WINDOW << 8 |
					  offer->window_scale);
}

/* Returns the sum of the addresses. */
static uint64_t write_network_of_segment(const struct tp_packet *packet, unsigned size, uint8_t ttl)
{
	const struct tp_tuple *tuple = &packet->tuple;
	struct pen pen = {.at = packet->network};
	uint64_t addresses = 0;

	if (tp_packet_family(packet) == TP_IPV6) {
		write_number(&pen, 6 << 28);
		write_number(&pen, size << 16 | IPPROTO_TCP << 8 | ttl);
		for (unsigned i = 0; i < RTE_DIM(tuple->ipv6.words); i++) {
			tp_put64(pen.at + i * sizeof(uint64_t), tuple->ipv6.words[i]);
			addresses += tp_sum_word(tuple->ipv6.words[i]);
		}
		return addresses;
	}
	addresses = tp_sum_word(tuple->key.words[0]);
	write_number(&pen, RTE_IPV4_VHL_DEF << 24 | (TP_IPV4_HEADER + size));
	write_number(&pen, 0);
	write_number(&pen, (uint32_t)ttl << 24 | IPPROTO_TCP << 16);
	tp_put64(pen.at, tuple->key.words[0]);
	((struct rte_ipv4_hdr *)packet->network)->hdr_checksum =
		(uint16_t)~tp_sum_fold(pen.sum + addresses);
	return addresses;
}

void tp_turn_into_segment(struct tp_packet *packet, const struct tp_tcp_fields *fields)
{
	unsigned offset = tp_ip_header_size(tp_packet_family(packet));
	uint8_t *header = packet->network + offset;
	struct pen pen = {.at = header + TP_TCP_HEADER};

	if (fields->flags & TP_TCP_SYN)
		write_syn_options(&pen, &fields->options);

	unsigned size = (unsigned)(pen.at - header);

	pen.at = header;
	write_word(&pen, (rte_be32_t)packet->tuple.key.words[1]);
	write_number(&pen, fields->sequence);
	write_number(&pen, fields->acknowledged);
	write_number(&pen, size / 4 << 28 | fields->flags << 16 | fields->window);
	pen.sum += write_network_of_segment(packet, size, fields->ttl) +
		   rte_cpu_to_be_32(size + IPPROTO_TCP);
	write_word(&pen, (uint16_t)~tp_sum_fold(pen.sum));
	packet->transport = (uint16_t)offset;
	packet->length = offset + size;
	packet->traits = fields->flags == TP_TCP_ACK ? 0 : TP_TRAIT_TCP_CONTROL;
	if (unlikely(packet->mbuf->nb_segs > 1))
		tp_chain_trim(packet->mbuf, packet->mbuf->data_len);
	packet->mbuf->data_len = (uint16_t)(tp_packet_link_size(packet) + packet->length);
	packet->mbuf->pkt_len = packet->mbuf->data_len;
}

void tp_build_segment(struct tp_packet *out, const struct tp_tcp_fields *fields)
{
	out->network = rte_pktmbuf_mtod(out->mbuf, uint8_t *);
	tp_turn_into_segment(out, fields);
}

/* Returns the transport's header, of which only the ports are filled in. */
static void *build_with_data(struct tp_packet *out, uint8_t ttl, unsigned header_size,
			     struct tp_bytes data)
{
	struct tp_tuple tuple = out->tuple;
	struct tp_endpoints ends;

	tp_tuple_to_endpoints(&tuple, &ends);

	struct tp_ip_fields fields = {ends.source, ends.destination, tuple.key.protocol, ttl};
	uint8_t *header = tp_build_ip(out, &fields, header_size + (unsigned)data.size);

	out->tuple = tuple;
	tp_put32(header, (rte_be32_t)tuple.key.words[1]);
	if (data.size > 0)
		memcpy(header + header_size, data.data, data.size);
	return header;
}

static uint16_t transport_checksum(const struct tp_packet *packet)
{
	uint32_t length = packet->length - packet->transport;

	return (uint16_t)~tp_sum_fold(tp_sum_bytes(tp_packet_transport(packet), length) +
				      tp_sum_pseudo_header(tp_packet_family(packet),
							   packet->network,
							   packet->tuple.key.protocol, length));
}

void tp_build_segment_with(struct tp_packet *out, const struct tp_tcp_fields *fields,
			   struct tp_bytes data)
{
	struct rte_tcp_hdr *tcp = build_with_data(out, fields->ttl, TP_TCP_HEADER, data);

	tcp->sent_seq = rte_cpu_to_be_32(fields->sequence);
	tcp->recv_ack = rte_cpu_to_be_32(fields->acknowledged);
	tcp->data_off = TP_TCP_HEADER / 4 << 4;
	tcp->tcp_flags = fields->flags;
	tcp->rx_win = rte_cpu_to_be_16(fields->window);
	tcp->cksum = transport_checksum(out);
}

void tp_build_datagram(struct tp_packet *out, struct tp_bytes data)
{
	struct rte_udp_hdr *udp = build_with_data(out, TP_OWN_TTL, sizeof(*udp), data);

	udp->dgram_len = rte_cpu_to_be_16((uint16_t)(sizeof(*udp) + data.size));
	udp->dgram_cksum = transport_checksum(out) ?: UINT16_MAX;
}

void tp_build_tcp_reset(struct tp_packet *out, const struct tp_packet *syn, uint32_t sequence)
{
	out->tuple = syn->tuple;
	tp_tuple_reverse(&out->tuple);
	tp_build_segment(out, &(struct tp_tcp_fields){.sequence = sequence,
						      .acknowledged = tp_segment_read(syn).end,
						      .flags = TP_TCP_RST | TP_TCP_ACK,
						      .ttl = TP_OWN_TTL});
}

void tp_turn_into_echo_reply(struct tp_packet *request)
{
	enum tp_family family = tp_packet_family(request);
	struct tp_ip_fields fields = {tp_packet_destination(request), tp_packet_source(request),
				      tp_icmp_protocol(family), TP_OWN_TTL};
	/* The request's identifier is unique enough for a reply that needs fragmenting. */
	rte_be16_t identifier = ((struct rte_ipv4_hdr *)request->network)->packet_id;
	unsigned options = request->transport - tp_ip_header_size(family);

	request->network += options;
	request->length -= options;
	write_ip_header(request, &fields, identifier);
	*tp_packet_transport(request) = family == TP_IPV4 ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY;
	tp_packet_set_icmp_checksum(request);
}
