/* Writes frames from prebuilt shapes, and checks those that come back. It has no state.
 *
 * Only a frame's head is ever written. The rest of every transmit buffer stays zero, which adds
 * nothing to a checksum, so a long frame costs no more than a short one and is still valid.
 * A payload opens with the session's number. In UDP a time stamp follows. */
#pragma once

#include "workload.h"

#include <string.h>

#include <rte_ip.h>
#include <rte_mbuf.h>
#include <rte_tcp.h>
#include <rte_udp.h>

enum {
	HEAD_BYTES_IPV4 = 64,
	HEAD_BYTES_IPV6 = 80,
	TCP_WINDOW_SCALE = 7,
};

struct __rte_packed payload {
	uint32_t session;
	uint64_t stamp;
};

/* A frame with zero wherever flows differ, and the sums of all the rest. */
struct shape {
	uint8_t head[HEAD_BYTES_IPV6];
	uint16_t length, payload_length;
	uint16_t ip_sum, transport_sum;
};

/* What all TCP segments of one shape say. Options may reach past the head only with zeros. */
struct tcp_manner {
	uint8_t flags;
	uint16_t window;
	const uint8_t *options;
	unsigned options_length;
};

/* What varies between frames of one flow. */
struct marks {
	uint32_t sequence, acknowledgement; /* TCP */
	uint64_t stamp; /* UDP */
};

enum flaw {
	FLAW_NONE,
	FLAW_LENGTH,
	FLAW_CHECKSUM,
	FLAW_SESSION,
	FLAW_NAT,
	FLAW_TTL,
	FLAW_MAC,
	FLAW_ESP,
	FLAWS
};

extern const char *const flaw_names[FLAWS];

/* The least payload that holds what the generator puts there. */
unsigned frame_least_payload(const struct workload *workload);
/* The bytes of a frame that are not payload, with the frame check sequence. */
unsigned frame_overhead(const struct workload *workload);

struct shape frame_shape(const struct workload *workload, enum side from, unsigned payload_length,
			 uint8_t tcp_flags);
struct shape frame_shape_in(const struct workload *workload, enum side from,
			    unsigned payload_length, struct tcp_manner manner);

/* Only its length and its checksums. */
enum flaw frame_check_integrity(const struct workload *workload, const struct rte_mbuf *frame);
/* Whether a frame that came out on a side is the session's, as the device should have left it. */
enum flaw frame_check(const struct workload *workload, enum side side, const struct rte_mbuf *frame,
		      uint32_t session);

/* Where things are. Of an IPv6 address, these give the last 32 bits. */
static inline unsigned source_offset(bool ipv6)
{
	return RTE_ETHER_HDR_LEN + (ipv6 ? offsetof(struct rte_ipv6_hdr, src_addr) + PREFIX_BYTES
					 : offsetof(struct rte_ipv4_hdr, src_addr));
}

static inline unsigned transport_offset(bool ipv6)
{
	return RTE_ETHER_HDR_LEN +
	       (ipv6 ? sizeof(struct rte_ipv6_hdr) : sizeof(struct rte_ipv4_hdr));
}

static inline unsigned destination_offset(bool ipv6)
{
	return transport_offset(ipv6) - sizeof(rte_be32_t);
}

static inline unsigned payload_offset(bool ipv6, bool tcp)
{
	return transport_offset(ipv6) +
	       (tcp ? sizeof(struct rte_tcp_hdr) : sizeof(struct rte_udp_hdr));
}

static inline void *frame_at(const struct rte_mbuf *frame, unsigned offset)
{
	return rte_pktmbuf_mtod_offset(frame, void *, offset);
}

static inline struct payload *frame_payload(const struct workload *workload,
					    const struct rte_mbuf *frame)
{
	return frame_at(frame, payload_offset(workload->ipv6, workload->tcp));
}

static inline const struct rte_tcp_hdr *frame_tcp(const struct workload *workload,
						  const struct rte_mbuf *frame)
{
	return frame_at(frame, transport_offset(workload->ipv6));
}

/* Of the transport header and the payload, as the IP header gives it. */
static inline uint16_t frame_segment_length(const struct workload *workload,
					    const struct rte_mbuf *frame)
{
	const struct rte_ipv4_hdr *ipv4 = frame_at(frame, RTE_ETHER_HDR_LEN);
	const struct rte_ipv6_hdr *ipv6 = (const void *)ipv4;

	return workload->ipv6 ? rte_be_to_cpu_16(ipv6->payload_len)
			      : rte_be_to_cpu_16(ipv4->total_length) - sizeof(*ipv4);
}

static inline unsigned tcp_header_length(const struct rte_tcp_hdr *tcp)
{
	return (tcp->data_off >> 4) * 4;
}

static inline int frame_tcp_data_length(const struct workload *workload,
					const struct rte_mbuf *frame)
{
	return frame_segment_length(workload, frame) -
	       (int)tcp_header_length(frame_tcp(workload, frame));
}

/* False for what else a link may carry, such as ARP or LLDP. */
static inline bool frame_is_ours(const struct workload *workload, const struct rte_mbuf *frame)
{
	const struct rte_ether_hdr *ethernet = frame_at(frame, 0);
	const struct rte_ipv4_hdr *ipv4 = frame_at(frame, RTE_ETHER_HDR_LEN);
	const struct rte_ipv6_hdr *ipv6 = frame_at(frame, RTE_ETHER_HDR_LEN);
	uint8_t protocol = workload->tcp ? IPPROTO_TCP : IPPROTO_UDP;

	if (workload->ipv6)
		return ethernet->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV6) &&
		       ipv6->proto == protocol;
	return ethernet->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4) &&
	       (ipv4->next_proto_id == protocol ||
		(workload->tunnelled && ipv4->next_proto_id == IPPROTO_ESP));
}

/* Adding a word to its own rotation leaves the sum of its halves, with their carry, on top. */
static inline uint16_t fold_sum(uint64_t sum)
{
	uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;

	return (half + (half << 16 | half >> 16)) >> 16;
}

static __rte_always_inline void finish_tcp(struct rte_tcp_hdr *tcp, bool has_payload,
					   uint32_t session, struct marks marks, uint64_t sum)
{
	rte_be32_t sequence = rte_cpu_to_be_32(marks.sequence);
	rte_be32_t acknowledgement = rte_cpu_to_be_32(marks.acknowledgement);

	if (has_payload) {
		memcpy(tcp + 1, &session, sizeof(session));
		sum += session;
	}
	tcp->sent_seq = sequence;
	tcp->recv_ack = acknowledgement;
	tcp->cksum = ~fold_sum(sum + sequence + acknowledgement);
}

static __rte_always_inline void finish_udp(struct rte_udp_hdr *udp, uint32_t session,
					   uint64_t stamp, uint64_t sum)
{
	uint16_t checksum = ~fold_sum(sum + session + (uint32_t)stamp + (stamp >> 32));

	*(struct payload *)(udp + 1) = (struct payload){session, stamp};
	udp->dgram_cksum = checksum ? checksum : UINT16_MAX;
}

/* The family and protocol are arguments so that a caller's loop can have them as constants. */
static __rte_always_inline void frame_write(struct rte_mbuf *frame, bool ipv6, bool tcp,
					    const struct shape *shape, struct flow flow,
					    struct marks marks)
{
	uint8_t *bytes = frame_at(frame, 0);
	struct rte_ipv4_hdr *ipv4 = (void *)(bytes + RTE_ETHER_HDR_LEN);
	struct rte_udp_hdr *transport = (void *)(bytes + transport_offset(ipv6));
	uint64_t addresses = (uint64_t)flow.source + flow.destination;
	uint64_t sum = addresses + flow.source_port + flow.destination_port + shape->transport_sum;

	frame->pkt_len = frame->data_len = shape->length;
	memcpy(bytes, shape->head, HEAD_BYTES_IPV4);
	if (ipv6)
		memcpy(bytes + HEAD_BYTES_IPV4, shape->head + HEAD_BYTES_IPV4,
		       HEAD_BYTES_IPV6 - HEAD_BYTES_IPV4);
	else
		ipv4->hdr_checksum = ~fold_sum(addresses + shape->ip_sum);
	memcpy(bytes + source_offset(ipv6), &flow.source, sizeof(flow.source));
	memcpy(bytes + destination_offset(ipv6), &flow.destination, sizeof(flow.destination));
	transport->src_port = flow.source_port;
	transport->dst_port = flow.destination_port;
	if (tcp)
		finish_tcp((void *)transport, shape->payload_length > 0, flow.session, marks, sum);
	else
		finish_udp(transport, flow.session, marks.stamp, sum);
}

static inline struct flow flow_reversed(struct flow flow)
{
	return (struct flow){flow.destination, flow.source, flow.destination_port, flow.source_port,
			     flow.session};
}

/* The addresses and ports of a frame, without its session. */
static inline struct flow frame_flow(const struct workload *workload, const struct rte_mbuf *frame)
{
	const struct rte_udp_hdr *transport = frame_at(frame, transport_offset(workload->ipv6));
	struct flow flow = {.source_port = transport->src_port,
			    .destination_port = transport->dst_port};

	memcpy(&flow.source, frame_at(frame, source_offset(workload->ipv6)), sizeof(flow.source));
	memcpy(&flow.destination, frame_at(frame, destination_offset(workload->ipv6)),
	       sizeof(flow.destination));
	return flow;
}
