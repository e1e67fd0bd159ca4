#include "frame.h"

#include <netinet/tcp.h>

enum {
	TTL = 64,
	LEAST_FRAME = RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN,
};

const char *const flaw_names[FLAWS] = {
	[FLAW_LENGTH] = "length", [FLAW_CHECKSUM] = "checksum", [FLAW_SESSION] = "session",
	[FLAW_NAT] = "nat",       [FLAW_TTL] = "ttl",           [FLAW_MAC] = "mac",
	[FLAW_ESP] = "esp",
};

/* Without scaling, one flow could have only 64 kB on its way. */
static const uint8_t syn_options[] = {TCPOPT_NOP, TCPOPT_WINDOW, TCPOLEN_WINDOW, TCP_WINDOW_SCALE};

unsigned frame_least_payload(const struct workload *workload)
{
	return workload->tcp ? offsetof(struct payload, stamp) : sizeof(struct payload);
}

unsigned frame_overhead(const struct workload *workload)
{
	return payload_offset(workload->ipv6, workload->tcp) + RTE_ETHER_CRC_LEN;
}

static inline uint64_t sum_bytes(const uint8_t *bytes, unsigned length)
{
	uint64_t sum = 0;
	uint32_t word;

	for (; length >= sizeof(word); length -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		sum += word;
	}
	for (unsigned i = 0; i < length; i++)
		sum += (uint32_t)bytes[i] << 8 * i;
	return sum;
}

/* The addresses end where the transport header begins, so one run of bytes holds both. */
static inline uint16_t sum_transport(const struct workload *workload, const uint8_t *frame,
				     uint16_t segment_length, unsigned bytes_present)
{
	unsigned addresses = 2 * (sizeof(rte_be32_t) + (workload->ipv6 ? PREFIX_BYTES : 0));
	const uint8_t *start = frame + transport_offset(workload->ipv6) - addresses;

	return fold_sum(sum_bytes(start, addresses + bytes_present) +
			rte_cpu_to_be_16(segment_length) +
			(workload->tcp ? RTE_BE16(IPPROTO_TCP) : RTE_BE16(IPPROTO_UDP)));
}

/* Each of these two returns the length of the segment. */
static unsigned shape_tcp(struct rte_tcp_hdr *tcp, unsigned payload_length,
			  struct tcp_manner manner)
{
	tcp->data_off = (sizeof(*tcp) + manner.options_length) / 4 << 4;
	tcp->tcp_flags = manner.flags;
	tcp->rx_win = rte_cpu_to_be_16(manner.window);
	if (manner.options)
		memcpy(tcp + 1, manner.options, manner.options_length);
	return sizeof(*tcp) + manner.options_length + payload_length;
}

static unsigned shape_udp(struct rte_udp_hdr *udp, unsigned payload_length)
{
	udp->dgram_len = rte_cpu_to_be_16(sizeof(*udp) + payload_length);
	return sizeof(*udp) + payload_length;
}

static void shape_ip(const struct workload *workload, struct shape *shape, unsigned segment_length)
{
	struct rte_ipv4_hdr *ipv4 = (void *)(shape->head + RTE_ETHER_HDR_LEN);
	struct rte_ipv6_hdr *ipv6 = (void *)ipv4;
	uint8_t protocol = workload->tcp ? IPPROTO_TCP : IPPROTO_UDP;

	if (workload->ipv6) {
		ipv6->vtc_flow = RTE_BE32(6 << 28);
		ipv6->payload_len = rte_cpu_to_be_16(segment_length);
		ipv6->proto = protocol;
		ipv6->hop_limits = TTL;
		memcpy(&ipv6->src_addr, workload->prefix, PREFIX_BYTES);
		memcpy(&ipv6->dst_addr, workload->prefix, PREFIX_BYTES);
		return;
	}
	ipv4->version_ihl = RTE_IPV4_VHL_DEF;
	ipv4->total_length = rte_cpu_to_be_16(sizeof(*ipv4) + segment_length);
	ipv4->fragment_offset = RTE_BE16(RTE_IPV4_HDR_DF_FLAG);
	ipv4->time_to_live = TTL;
	ipv4->next_proto_id = protocol;
	shape->ip_sum = fold_sum(sum_bytes((void *)ipv4, sizeof(*ipv4)));
}

struct shape frame_shape_in(const struct workload *workload, enum side from,
			    unsigned payload_length, struct tcp_manner manner)
{
	struct shape shape = {.payload_length = payload_length};
	struct rte_ether_hdr *ethernet = (void *)shape.head;
	unsigned offset = transport_offset(workload->ipv6);
	void *transport = shape.head + offset;
	unsigned segment_length = workload->tcp ? shape_tcp(transport, payload_length, manner)
						: shape_udp(transport, payload_length);

	ethernet->dst_addr = workload->device_mac[from];
	ethernet->src_addr = workload->own_mac[from];
	ethernet->ether_type =
		rte_cpu_to_be_16(workload->ipv6 ? RTE_ETHER_TYPE_IPV6 : RTE_ETHER_TYPE_IPV4);
	shape_ip(workload, &shape, segment_length);
	shape.transport_sum =
		sum_transport(workload, shape.head, segment_length, sizeof(shape.head) - offset);
	shape.length = RTE_MAX(offset + segment_length, (unsigned)LEAST_FRAME);
	return shape;
}

struct shape frame_shape(const struct workload *workload, enum side from, unsigned payload_length,
			 uint8_t tcp_flags)
{
	struct tcp_manner manner = {tcp_flags, UINT16_MAX, syn_options,
				    tcp_flags & RTE_TCP_SYN_FLAG ? sizeof(syn_options) : 0};

	return frame_shape_in(workload, from, payload_length, manner);
}

enum flaw frame_check_integrity(const struct workload *workload, const struct rte_mbuf *frame)
{
	const struct rte_ipv4_hdr *ipv4 = frame_at(frame, RTE_ETHER_HDR_LEN);
	uint16_t segment_length = frame_segment_length(workload, frame);

	if (transport_offset(workload->ipv6) + segment_length > frame->data_len)
		return FLAW_LENGTH;
	if (!workload->ipv6 && fold_sum(sum_bytes((const void *)ipv4, sizeof(*ipv4))) != UINT16_MAX)
		return FLAW_CHECKSUM;
	if (sum_transport(workload, frame_at(frame, 0), segment_length, segment_length) !=
	    UINT16_MAX)
		return FLAW_CHECKSUM;
	return FLAW_NONE;
}

static bool is_translated_rightly(const struct workload *workload, const struct session *session)
{
	if (workload->pool.count == 0)
		return session->public == session->client &&
		       session->public_port == session->client_port;
	return rte_be_to_cpu_32(session->public) - workload->pool.first < workload->pool.count;
}

static bool has_our_prefixes(const struct workload *workload, const struct rte_ipv6_hdr *ipv6)
{
	return memcmp(&ipv6->src_addr, workload->prefix, PREFIX_BYTES) == 0 &&
	       memcmp(&ipv6->dst_addr, workload->prefix, PREFIX_BYTES) == 0;
}

/* What comes out on a side is the reverse of what that side sends. */
static enum flaw check_addresses(const struct workload *workload, enum side side,
				 const struct rte_mbuf *frame, uint32_t session)
{
	if (session >= workload->session_count)
		return FLAW_SESSION;

	struct flow got = frame_flow(workload, frame);
	struct flow reply = workload_flow(workload, side, session);

	if (got.source != reply.destination || got.source_port != reply.destination_port ||
	    got.destination != reply.source || got.destination_port != reply.source_port)
		return FLAW_SESSION;
	if (workload->ipv6 && !has_our_prefixes(workload, frame_at(frame, RTE_ETHER_HDR_LEN)))
		return FLAW_SESSION;
	return is_translated_rightly(workload, &workload->sessions[session]) ? FLAW_NONE : FLAW_NAT;
}

static enum flaw check_routing(const struct workload *workload, enum side side,
			       const struct rte_mbuf *frame)
{
	const struct rte_ether_hdr *ethernet = frame_at(frame, 0);
	const struct rte_ipv4_hdr *ipv4 = frame_at(frame, RTE_ETHER_HDR_LEN);
	const struct rte_ipv6_hdr *ipv6 = (const void *)ipv4;

	if ((workload->ipv6 ? ipv6->hop_limits : ipv4->time_to_live) != TTL - workload->routed)
		return FLAW_TTL;
	if (workload->routed &&
	    !rte_is_same_ether_addr(&ethernet->dst_addr, &workload->own_mac[side]))
		return FLAW_MAC;
	return FLAW_NONE;
}

enum flaw frame_check(const struct workload *workload, enum side side, const struct rte_mbuf *frame,
		      uint32_t session)
{
	enum flaw flaw = frame_check_integrity(workload, frame);

	if (!flaw)
		flaw = check_addresses(workload, side, frame, session);
	return flaw ? flaw : check_routing(workload, side, frame);
}
