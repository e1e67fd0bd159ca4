/* An input is a byte of choices and an Ethernet frame. The frame goes to every parser of packets,
 * those of captures included. Where two parsers read the same thing, they must agree. */
#include "fuzz/capture.h"
#include "pipeline/fixture.h"
#include "pipeline/intake.h"
#include "pipeline/intake_avx2.h"
#include "proto/discovery.h"
#include "proto/fragment.h"
#include "proto/tcp_segment.h"

#include <sanitizer/asan_interface.h>

enum {
	LONGEST_FRAME = 2000,
	TAGGED_HEADER = RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN,
	SMALLEST_MTU = 68,
	CLAMPED_MSS = 536,
	/* The choices. The lowest three bits are a lane of the vector parser, and a link type. */
	CHOICE_MASK = 7,
	KEEPS_CHECKSUM = 8,
};

static struct firewall *firewall;

static const struct tp_role *role(void)
{
	return &firewall->pipeline->express[0]->role;
}

static struct rte_mbuf *buffer_of(struct input frame, bool mends_checksum)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(firewall->buffers);
	uint8_t *bytes = (uint8_t *)rte_pktmbuf_append(mbuf, (uint16_t)frame.size);

	memset(bytes, 0, RTE_CACHE_LINE_SIZE * 2);
	memcpy(bytes, frame.bytes, frame.size);

	uint8_t *network = bytes + tp_frame_link_size(bytes, mbuf->data_len);

	if (mends_checksum && *network >> 4 == 4)
		tp_ipv4_set_checksum((void *)network);
	return mbuf;
}

static void assert_same_tuple(const struct tp_tuple *a, const struct tp_tuple *b)
{
	assert_memory_equal(&a->key, &b->key, sizeof(a->key));
	if (tp_key_family(&a->key) == TP_IPV6)
		assert_memory_equal(&a->ipv6, &b->ipv6, sizeof(a->ipv6));
}

static void assert_same_packet(const struct tp_flight *flight, const struct tp_packet *expected)
{
	const struct tp_packet *packet = tp_flight_unfold(flight);

	assert_same_tuple(&packet->tuple, &expected->tuple);
	assert_ptr_equal(packet->ingress, expected->ingress);
	assert_int_equal(tp_packet_link_size(packet), tp_packet_link_size(expected));
	assert_int_equal(packet->length, expected->length);
	if (!(expected->traits & TP_TRAIT_ARP))
		assert_int_equal(packet->transport, expected->transport);
	assert_int_equal(packet->traits, expected->traits);
	assert_int_equal(flight->hash, tp_table_hash(&role()->pipeline->table, &expected->tuple));
}

/* Intake tries the quick parsers first. Alone, the frame meets the plain one, and in a lane among
 * good frames the vector one. `expected` is NULL if the general parser has refused it. */
static void check_intake(struct rte_mbuf *frame, unsigned lane, unsigned count,
			 const struct tp_packet *expected)
{
	const struct datagram good = build(udp(clients[TP_IPV4], servers[TP_IPV4]));
	bool is_tagged = tp_step_is_tagged(rte_pktmbuf_mtod(frame, uint8_t *));
	struct input bytes = {rte_pktmbuf_mtod(frame, uint8_t *), frame->data_len};
	struct rte_mbuf *mbufs[TP_INTAKE_GROUP];
	struct tp_flight flights[TP_INTAKE_GROUP];

	for (unsigned i = 0; i < count; i++)
		mbufs[i] = i == lane ? buffer_of(bytes, false)
				     : firewall_frame(firewall, is_tagged ? DMZ : INSIDE, &good);

	struct tp_flight *end =
		tp_intake(firewall->pipeline->express[0], LAN, mbufs, count, flights);

	assert_int_equal(end - flights, expected ? count : count - 1);
	if (expected)
		assert_same_packet(&flights[lane], expected);
	while (end > flights)
		rte_pktmbuf_free((--end)->mbuf);
}

static void check_excerpt(const struct tp_packet *packet)
{
	struct tp_tuple tuple;

	assert_true(tp_parse_excerpt(tp_packet_family(packet), packet->network, packet->length,
				     &tuple));
	tuple.key.scope = packet->tuple.key.scope;
	if (!(packet->traits & (TP_TRAIT_FRAGMENT | TP_TRAIT_ICMP_ERROR)))
		assert_same_tuple(&tuple, &packet->tuple);
}

static void check_tcp_options(const struct tp_packet *packet)
{
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	struct tp_syn_options offer = tp_segment_syn_options(packet);
	unsigned size = (tcp->data_off >> 4) * 4, sum = rte_raw_cksum(tcp, size);

	tp_segment_clamp_mss(packet, CLAMPED_MSS);

	struct tp_syn_options clamped = tp_segment_syn_options(packet);

	assert_int_equal(rte_raw_cksum(tcp, size) % UINT16_MAX, sum % UINT16_MAX);
	assert_in_range(clamped.mss, RTE_MIN(offer.mss, CLAMPED_MSS), offer.mss);
	assert_int_equal(clamped.window_scale, offer.window_scale);
	assert_int_equal(clamped.permits_sack, offer.permits_sack);
	assert_in_range(offer.window_scale, 0, TP_NO_WINDOW_SCALE);
}

/* A message that is built from what was read reads the same. */
static void check_discovery(const struct tp_packet *packet)
{
	struct tp_discovery message, again;

	if (tp_discovery_read(packet, &message) != TP_PASS)
		return;

	struct tp_packet built = {.mbuf = rte_pktmbuf_alloc(firewall->buffers)};

	tp_discovery_build(&built, &message, &(struct tp_mac){0});
	assert_int_equal(tp_discovery_read(&built, &again), TP_PASS);
	assert_int_equal(again.is_question, message.is_question);
	assert_true(tp_address_equal(again.sender, message.sender));
	assert_memory_equal(&again.mac, &message.mac, sizeof(message.mac));
	rte_pktmbuf_free(built.mbuf);
}

/* Each piece parses, and starts where the one before it ended. */
static void check_splitting(const struct tp_packet *whole)
{
	struct tp_splitter splitter = {whole, SMALLEST_MTU};
	uint32_t reached = 0;

	for (bool has_more = true; has_more;) {
		struct tp_packet piece = {.mbuf = rte_pktmbuf_alloc(firewall->buffers)};

		has_more = tp_split_next(&splitter, &piece);
		assert_int_equal(tp_parse(&piece, TP_IPV4,
					  (struct tp_extent){piece.length, piece.length}, 0, false),
				 TP_PASS);

		struct tp_fragment fragment = tp_fragment_read(&piece);

		assert_in_range(piece.length, 0, SMALLEST_MTU);
		assert_int_equal(fragment.start, reached);
		assert_int_equal(fragment.is_last, !has_more);
		reached = fragment.end;
		rte_pktmbuf_free(piece.mbuf);
	}
	assert_int_equal(reached, whole->length - whole->transport);
}

static void check_contents(const struct tp_packet *packet)
{
	if (packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND)) {
		check_discovery(packet);
		return;
	}
	check_excerpt(packet);
	if (tp_packet_family(packet) == TP_IPV6)
		assert_in_range(tp_parse_extensions(packet).count, 0, TP_MAX_EXTENSION_HEADERS);
	if (packet->traits & TP_TRAIT_FRAGMENT) {
		struct tp_fragment fragment = tp_fragment_read(packet);

		assert_int_equal(fragment.end - fragment.start, packet->length - packet->transport);
		return;
	}
	tp_packet_checksum_holds(packet);
	if (packet->tuple.key.protocol == IPPROTO_TCP && !(packet->traits & TP_TRAIT_ICMP_ERROR))
		check_tcp_options(packet);
	if (tp_may_fragment(packet))
		check_splitting(packet);
}

void fuzz_start(void)
{
	assert_int_equal(start_eal(NULL), 0);
	firewall = firewall_start(NO_CHANGES);
}

void fuzz_one(struct input input)
{
	unsigned choices = take_number(&input, 1);
	struct input frame = take_bytes(&input, LONGEST_FRAME);
	struct rte_mbuf *mbuf = buffer_of(frame, !(choices & KEEPS_CHECKSUM));
	uint8_t *bytes = rte_pktmbuf_mtod(mbuf, uint8_t *);
	/* ASan knows nothing of DPDK's buffers. A link header is read before the length is. */
	uint8_t *end = bytes + RTE_MAX(frame.size, (size_t)TAGGED_HEADER);
	size_t beyond = (size_t)((uint8_t *)mbuf->buf_addr + mbuf->buf_len - end);
	struct tp_packet packet;
	struct tp_tuple tuple;

	ASAN_POISON_MEMORY_REGION(end, beyond);

	bool passes = tp_step_parse(role(), LAN, mbuf, &packet) == TP_PASS;
	bool is_taken = passes && packet.length <= packet.ingress->receive_limit;

	check_intake(mbuf, 0, 1, is_taken ? &packet : NULL);
	check_intake(mbuf, choices & CHOICE_MASK, TP_INTAKE_GROUP, is_taken ? &packet : NULL);
	if (passes)
		check_contents(&packet);
	ASAN_UNPOISON_MEMORY_REGION(end, beyond);
	rte_pktmbuf_free(mbuf);

	check_captures(frame, choices & CHOICE_MASK);
	tp_parse_frame_excerpt(frame.bytes, (uint32_t)frame.size, &tuple);
	assert_int_equal(rte_mempool_in_use_count(firewall->buffers), 0);
}
