/* Each cap of the pipeline is filled, and then does what docs/security.md says and no worse. */
#include "pipeline/fixture.h"

enum {
	EXCESS = 10
};

#define EXPRESS_MODE "'policies': [{'name': 'all', 'action': 'permit', 'express': '%s'}]"

static const struct setup roomy = {.has_all_buffers = true};

static struct packet new_flow(unsigned number)
{
	return udp(end_at("10.1.9.9", 1024 + number), servers[TP_IPV4]);
}

/* Returns a packet of a session that is open, and settled on core 0. */
static struct packet open_session(struct firewall *firewall)
{
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	assert_true(passes(firewall, packet));
	assert_true(passes(firewall, packet));
	firewall_forget(firewall);
	return packet;
}

static void receive_marked(struct firewall *firewall, unsigned core, struct packet packet,
			   unsigned count)
{
	for (unsigned i = 0; i < count; i++, packet.mark++)
		firewall_receive_packet(firewall, core, packet);
}

static void assert_marks_count_to(const struct firewall *firewall, unsigned count)
{
	assert_int_equal(firewall->frame_count, count);
	for (unsigned i = 0; i < count; i++)
		assert_int_equal(mark_of(&firewall->frames[i].datagram), i);
}

static void a_flood_of_new_flows_costs_an_open_session_nothing(UNUSED void **state)
{
	static const char *const modes[] = {"both", "off"};

	for (size_t mode = 0; mode < TP_COUNT(modes); mode++) {
		struct firewall *firewall = firewall_start_with(roomy, EXPRESS_MODE, modes[mode]);
		struct packet packet = open_session(firewall);
		unsigned flows = 0, seen = 0;

		for (; packet.mark < 80; packet.mark++) {
			for (unsigned i = 0; i < 2 * TP_BURST; i++)
				firewall_receive_packet(firewall, 0, new_flow(flows++));
			firewall_receive_packet(firewall, 0, packet);
			tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, true);
			tp_express_turn(firewall->pipeline->express[0], firewall->now_ms);
			for (size_t i = 0; i < firewall->frame_count; i++)
				if (same_end(source_of(&firewall->frames[i].datagram), packet.from))
					assert_int_equal(mark_of(&firewall->frames[i].datagram),
							 seen++);
			firewall_forget(firewall);
		}
		assert_int_equal(seen, packet.mark);
		assert_true(totals_of(firewall).drops[TP_DROP_NEW_FLOW_SHED] > 0);
		assert_true(totals_of(firewall).drops[TP_DROP_TABLE_FULL] > 0);
	}
}

/* Held packets count as away, so the hold queue must fill before the way to the slow core does. */
static void a_flood_towards_silent_neighbors_costs_an_open_session_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(roomy, EXPRESS_MODE, "off");
	struct packet packet = open_session(firewall);

	for (unsigned i = 0; i < TP_KNOWN_LIMIT; i++) {
		struct packet flood = udp(end_at("10.1.9.9", 1024 + i), end_at("", 80));

		snprintf(flood.to.address, sizeof(flood.to.address), "203.0.113.%u", 10 + i % 200);
		send_packet(firewall, flood);
	}
	assert_only_drops(firewall, TP_DROP_NEIGHBOR_QUEUE_FULL,
			  TP_KNOWN_LIMIT - tp_common_part(TP_HOLD_CAPACITY));
	assert_true(passes(firewall, packet));
}

static void exactly_max_sessions_fit_and_fit_again_after_expiry(UNUSED void **state)
{
	static const unsigned sizes[] = {1, 100, 5000};

	for (size_t i = 0; i < TP_COUNT(sizes); i++) {
		struct firewall *firewall =
			firewall_start_with((struct setup){.slow_cores = 3},
					    "'dataplane': {'max-sessions': %u}", sizes[i]);

		for (unsigned first = 0; first <= 10000; first += 10000) {
			for (unsigned flow = 0; flow < sizes[i]; flow++)
				assert_fate(send_packet(firewall, new_flow(first + flow)), TP_PASS);
			assert_fate(send_packet(firewall, new_flow(30000)), TP_DROP_TABLE_FULL);
			assert_true(passes(firewall, answer_to(new_flow(first))));
			firewall_wait(firewall, 121000);
			assert_int_equal(session_count(firewall), 0);
		}
	}
}

static void new_flows_past_their_limit_are_shed(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (unsigned i = 0; i < tp_common_part(TP_NEW_FLOW_LIMIT) + EXCESS; i++)
		firewall_receive_packet(firewall, 0, new_flow(i));
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_NEW_FLOW_SHED, EXCESS);
	assert_int_equal(session_count(firewall), tp_common_part(TP_NEW_FLOW_LIMIT));
	assert_true(passes(firewall, new_flow(tp_common_part(TP_NEW_FLOW_LIMIT))));
}

static void a_full_way_to_the_slow_core_still_has_room_for_arp(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(roomy, EXPRESS_MODE, "off");
	struct datagram question =
		build_discovery(true, "10.0.1.9", (const uint8_t[]){2, 0, 0, 0, 1, 9}, "10.0.1.8");
	unsigned room = tp_common_part(TP_KNOWN_LIMIT);

	receive_marked(firewall, 0, open_session(firewall), room + EXCESS);
	assert_only_drops(firewall, TP_DROP_QUEUE_FULL, EXCESS);
	for (unsigned i = 0; i < tp_common_part(TP_DISCOVERY_LIMIT) + EXCESS; i++) {
		struct rte_mbuf *mbuf = firewall_frame(firewall, INSIDE, &question);

		tp_express_receive(firewall->pipeline->express[0], LAN, &mbuf, 1);
	}
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_QUEUE_FULL, 2 * EXCESS);
	assert_int_equal(totals_of(firewall).host, tp_common_part(TP_DISCOVERY_LIMIT));
	assert_marks_count_to(firewall, room);
}

static void a_full_waiting_room_drops_rather_than_reorders(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(roomy, NO_CHANGES);
	struct packet packet = open_session(firewall), leader = packet;

	leader.has_options = true;
	firewall_receive_packet(firewall, 0, leader);
	packet.mark = 1;
	receive_marked(firewall, 0, packet, TP_WAITING_ROOM + EXCESS);
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_QUEUE_FULL, EXCESS);
	assert_marks_count_to(firewall, 1 + TP_WAITING_ROOM);
}

static void a_full_handover_ring_drops_what_does_not_fit(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start_with((struct setup){.express_cores = 2}, NO_CHANGES);

	receive_marked(firewall, 1, open_session(firewall), TP_HANDOVER_RING - 1 + EXCESS);
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_QUEUE_FULL, EXCESS);
	assert_marks_count_to(firewall, TP_HANDOVER_RING - 1);
}

static void one_neighbor_gets_only_its_share_of_the_hold_queue(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct datagram answer = build_discovery(
		false, "203.0.113.9", (const uint8_t[]){2, 0, 0, 0, 3, 9}, "203.0.113.1");

	receive_marked(firewall, 0, udp(clients[TP_IPV4], end_at("203.0.113.9", 80)),
		       TP_HOLD_PER_HOP + EXCESS);
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_NEIGHBOR_QUEUE_FULL, EXCESS);
	send_on(firewall, OUTSIDE, &answer);
	assert_marks_count_to(firewall, TP_HOLD_PER_HOP);
}

static void a_full_neighbor_table_refuses_only_new_next_hops(UNUSED void **state)
{
	struct firewall *firewall = firewall_start("'dataplane': {'max-sessions': 70000}");
	struct packet packet = udp(clients[TP_IPV6], end_at("", 80));
	unsigned room =
		tp_common_part(TP_MAX_HOPS - TP_RESERVED_HOPS) - firewall->config->neighbor_count;

	for (unsigned i = 0; i < room + EXCESS; i++) {
		snprintf(packet.to.address, sizeof(packet.to.address), "2001:db8:f::%x:%x",
			 1 + i / 256, i % 256);
		firewall_receive_packet(firewall, 0, packet);
		if (i % TP_BURST == 0)
			firewall_settle(firewall);
		firewall_forget(firewall);
	}
	firewall_settle(firewall);
	assert_int_equal(totals_of(firewall).drops[TP_DROP_NEIGHBOR_TABLE_FULL], EXCESS);
	assert_int_equal(session_count(firewall), tp_common_part(TP_HOLD_CAPACITY));
	assert_true(passes(firewall, new_flow(0)));
	/* A commit can still add one. */
	firewall_commit(firewall, "'neighbors': [{'interface': 'dmz', 'address': '10.0.2.9', "
				  "'mac': '02:00:00:00:02:09'}]");
	assert_true(passes(firewall, udp(clients[TP_IPV4], end_at("10.0.2.9", 80))));
}

static void packets_that_a_port_refuses_are_counted_on_both_paths(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = open_session(firewall);

	firewall->refuses_to_transmit = true;
	assert_fate(send_packet(firewall, packet), TP_DROP_TRANSMIT_FULL);
	assert_fate(send_packet(firewall, new_flow(0)), TP_DROP_TRANSMIT_FULL);
	firewall->refuses_to_transmit = false;
	assert_true(passes(firewall, packet));
}

static void without_buffers_for_all_its_fragments_a_packet_sends_none(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = udp(clients[TP_IPV4], dmz_hosts[TP_IPV4]);
	struct rte_mbuf *hoard = rte_pktmbuf_alloc(firewall->buffers);

	/* One is left for the packet, and one for the first of its two fragments. */
	for (unsigned spare = rte_mempool_avail_count(firewall->buffers); spare > 2; spare--) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(firewall->buffers);

		assert_int_equal(rte_pktmbuf_chain(mbuf, hoard), 0);
		hoard = mbuf;
	}
	packet.size = DMZ_MTU;
	packet.may_fragment = true;
	assert_fate(send_packet(firewall, packet), TP_DROP_NO_BUFFER);
	assert_int_equal(firewall->frame_count, 0);
	rte_pktmbuf_free(hoard);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_flood_of_new_flows_costs_an_open_session_nothing),
		FIREWALL_TEST(a_flood_towards_silent_neighbors_costs_an_open_session_nothing),
		FIREWALL_TEST(exactly_max_sessions_fit_and_fit_again_after_expiry),
		FIREWALL_TEST(new_flows_past_their_limit_are_shed),
		FIREWALL_TEST(a_full_way_to_the_slow_core_still_has_room_for_arp),
		FIREWALL_TEST(a_full_waiting_room_drops_rather_than_reorders),
		FIREWALL_TEST(a_full_handover_ring_drops_what_does_not_fit),
		FIREWALL_TEST(one_neighbor_gets_only_its_share_of_the_hold_queue),
		FIREWALL_TEST(a_full_neighbor_table_refuses_only_new_next_hops),
		FIREWALL_TEST(packets_that_a_port_refuses_are_counted_on_both_paths),
		FIREWALL_TEST(without_buffers_for_all_its_fragments_a_packet_sends_none),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
