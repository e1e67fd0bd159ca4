/* The vector intake takes exactly the frames that the general parser finds plain. */
#include "dice.h"
#include "pipeline/fixture.h"
#include "pipeline/intake_avx2.h"
#include "proto/parse_avx2.h"

enum {
	ROUNDS = 40000,
	HEADER_BYTES = 56,
};

static struct rte_mbuf *good_frame(struct firewall *firewall, enum link link)
{
	static const uint8_t flags[] = {SYN, SYN | ACK, ACK, ACK, FIN | ACK, RST, RST | ACK};
	struct packet packet =
		udp(end_at(clients[TP_IPV4].address, (uint16_t)roll()), servers[TP_IPV4]);

	packet.size = roll_below(2) ? roll_below(40) : roll_below(1400);
	if (roll_below(2)) {
		packet.protocol = IPPROTO_TCP;
		packet.flags = flags[roll_below(RTE_DIM(flags))];
	}

	struct datagram datagram = build(packet);

	return firewall_frame(firewall, link, &datagram);
}

static void damage(struct rte_mbuf *mbuf)
{
	const uint8_t values[] = {0,  1,  6,  7,    8,    17,   20,
				  27, 28, 39, 0x40, 0x50, 0xff, (uint8_t)roll()};
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	struct rte_ipv4_hdr *ip = (void *)(frame + tp_frame_link_size(frame, mbuf->data_len));

	switch (roll_below(8)) {
	case 0:
		rte_pktmbuf_trim(mbuf, (uint16_t)roll_below(roll_below(2) ? 3 : mbuf->data_len));
		break;
	case 1:
		ip->total_length = rte_cpu_to_be_16((uint16_t)(RTE_ETHER_MTU + roll_below(2)));
		rte_pktmbuf_append(mbuf, RTE_ETHER_MTU + 20 - mbuf->data_len);
		break;
	case 2:
	case 3:
		frame[roll_below(HEADER_BYTES)] ^= 1 << roll_below(8);
		break;
	default:
		frame[roll_below(HEADER_BYTES)] = values[roll_below(RTE_DIM(values))];
	}
	if (roll_below(4) != 0)
		tp_ipv4_set_checksum(ip);
}

static bool is_plain(const struct tp_role *role, struct rte_mbuf *mbuf, struct tp_packet *packet)
{
	return tp_step_parse(role, LAN, mbuf, packet) == TP_PASS &&
	       !(packet->traits & ~TP_TRAIT_TCP_CONTROL) && tp_packet_family(packet) == TP_IPV4 &&
	       tp_has_ports(packet->tuple.key.protocol) &&
	       packet->length <= packet->ingress->receive_limit;
}

static void assert_same(const struct tp_table *table, const struct tp_flight *flight,
			const struct tp_packet *packet)
{
	struct tp_flight expected = {.wing = flight->wing};

	tp_flight_set(&expected, packet,
		      packet->tuple.key.protocol == IPPROTO_TCP ? TP_SHAPE_TCP4 : TP_SHAPE_UDP4);
	tp_flight_aim(&expected, table, tp_table_hash(table, &packet->tuple));
	assert_memory_equal(flight, &expected, sizeof(expected));
}

/* Returns whether the group was taken. */
static bool compare_group(const struct tp_role *role, struct rte_mbuf **mbufs)
{
	struct tp_packet packets[TP_INTAKE_GROUP];
	struct tp_flight flights[TP_INTAKE_GROUP] = {0};
	struct tp_traffic expected = {TP_INTAKE_GROUP, 0};

	for (unsigned i = 0; i < TP_INTAKE_GROUP; i++) {
		if (!is_plain(role, mbufs[i], &packets[i]) ||
		    packets[i].ingress != packets[0].ingress) {
			assert_int_equal(tp_intake_avx2(role, LAN, mbufs, TP_INTAKE_GROUP, flights),
					 0);
			return false;
		}
		expected.bytes += packets[i].length;
	}

	struct tp_traffic *received = &role->counters->interfaces[packets[0].ingress->id].received;

	*received = (struct tp_traffic){0};
	assert_int_equal(tp_intake_avx2(role, LAN, mbufs, TP_INTAKE_GROUP, flights),
			 TP_INTAKE_GROUP);
	assert_memory_equal(received, &expected, sizeof(expected));
	for (unsigned i = 0; i < TP_INTAKE_GROUP; i++)
		assert_same(&role->pipeline->table, &flights[i], &packets[i]);
	return true;
}

static void one_damaged_frame_in_any_lane_is_judged_as_it_is_alone(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	unsigned taken = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		struct rte_mbuf *mbufs[TP_INTAKE_GROUP];

		for (unsigned i = 0; i < TP_INTAKE_GROUP; i++)
			mbufs[i] = good_frame(firewall, round % 2 ? DMZ : INSIDE);
		damage(mbufs[roll_below(TP_INTAKE_GROUP)]);
		taken += compare_group(&firewall->pipeline->express[0]->role, mbufs);
		rte_pktmbuf_free_bulk(mbufs, TP_INTAKE_GROUP);
	}
	assert_in_range(taken, ROUNDS / 4, ROUNDS * 3 / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(one_damaged_frame_in_any_lane_is_judged_as_it_is_alone),
	};

	if (!tp_processor_has_avx2())
		cmocka_set_skip_filter("*");
	return cmocka_run_group_tests(tests, start_eal, NULL);
}
