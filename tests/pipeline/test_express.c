/* What express traffic must still do for its session, and what watches it. */
#include "pipeline/fixture.h"

#include "pipeline/wiretap.h"

static struct packet open_flow(struct firewall *firewall, unsigned core)
{
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	firewall_receive_packet(firewall, 0, packet);
	firewall_settle(firewall);
	firewall_receive_packet(firewall, core, answer_to(packet));
	firewall_settle(firewall);
	return packet;
}

static struct tp_policy_use use_of(const struct firewall *firewall, uint32_t policy)
{
	return *tp_slow_policy_use(firewall->pipeline->slow[0], firewall->pipeline->snapshot,
				   policy);
}

static void it_keeps_its_session_alive_and_counts_for_its_policy(UNUSED void **state)
{
	struct firewall *firewall = firewall_start("'flow': {'timeouts': {'udp': 2}}");
	struct packet packet = open_flow(firewall, 0);

	for (unsigned second = 0; second < 10; second++) {
		firewall_wait(firewall, 1000);
		assert_true(passes(firewall, packet));
	}

	uint64_t last_ms = firewall->now_ms;

	assert_int_equal(totals_of(firewall).express, 11);
	firewall_wait(firewall, 3000);
	assert_int_equal(use_of(firewall, 0).hits, 1);
	assert_int_equal(use_of(firewall, 0).last_ms, last_ms);
	assert_int_equal(use_of(firewall, 0).traffic.packets, 12);
	assert_int_equal(use_of(firewall, 0).traffic.bytes, 12 * build(packet).size);
}

static void a_policy_keeps_its_counts_by_name_and_gets_no_others(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = open_flow(firewall, 0);

	firewall_commit(firewall, "'policies': [{'name': 'first', 'action': 'permit'}, {'name': "
				  "'all', 'action': 'permit'}]");
	assert_true(passes(firewall, packet));
	tp_pipeline_end_sessions(firewall->pipeline);
	assert_int_equal(use_of(firewall, 0).hits, 0);
	assert_int_equal(use_of(firewall, 0).traffic.packets, 1);
	assert_int_equal(use_of(firewall, 1).hits, 1);
	assert_int_equal(use_of(firewall, 1).traffic.packets, 2);
}

static void it_ends_with_its_session_on_every_core_though_the_rings_are_full(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.express_cores = 2, .has_all_buffers = true}, NO_CHANGES);
	struct packet packet = open_flow(firewall, 1);

	for (unsigned i = 0; i < 2 * (tp_common_part(TP_NEW_FLOW_LIMIT) + 1); i++)
		firewall_receive_packet(firewall, i % 2,
					udp(end_at("10.1.9.9", 1000 + i), servers[TP_IPV4]));
	assert_int_equal(totals_of(firewall).drops[TP_DROP_NEW_FLOW_SHED], 2);

	firewall->pipeline->sweep =
		(struct tp_sweep){1, .to_clear = &(struct tp_session_filter){0}};
	while (firewall->pipeline->slow[0]->sweep.number == 0)
		tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, false);
	firewall_forget(firewall);
	firewall_receive_packet(firewall, 0, packet);
	firewall_receive_packet(firewall, 1, answer_to(packet));
	assert_int_equal(firewall->frame_count, 0);
	assert_int_equal(session_count(firewall), 0);
}

static struct tp_wiretap *start_tap(struct firewall *firewall, const char *filter)
{
	struct tp_error error;

	firewall->pipeline->wiretap = tp_wiretap_create(
		&(struct tp_wiretap_options){.filter = filter, .snap_length = TP_MAX_MTU}, 1,
		&error);
	assert_non_null(firewall->pipeline->wiretap);
	firewall_settle(firewall);
	return firewall->pipeline->wiretap;
}

static void stop_tap(struct firewall *firewall)
{
	tp_wiretap_destroy(firewall->pipeline->wiretap);
	firewall->pipeline->wiretap = NULL;
	firewall_settle(firewall);
}

static void a_capture_sees_it_in_and_out_with_or_without_a_tag(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = udp(clients[TP_IPV4], dmz_hosts[TP_IPV4]);

	assert_true(passes(firewall, packet));

	struct tp_wiretap *tap = start_tap(firewall, "udp port 8080");

	assert_true(passes(firewall, packet) &&
		    passes(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])));
	assert_int_equal(totals_of(firewall).express, 1);
	assert_int_equal(tp_wiretap_take(tap)->direction, TP_TAP_IN);

	const struct tp_tapped_frame *out = tp_wiretap_take(tap);
	struct datagram expected = build(one_hop_on(packet));

	assert_int_equal(out->direction, TP_TAP_OUT);
	assert_int_equal(out->size, RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + expected.size);
	assert_memory_equal(out->bytes + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN, expected.bytes,
			    expected.size);
	assert_null(tp_wiretap_take(tap));
	stop_tap(firewall);
}

static void a_full_capture_loses_copies_and_no_packets(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = open_flow(firewall, 0);
	struct tp_wiretap *tap = start_tap(firewall, "");
	uint64_t taken = 0;

	for (unsigned i = 0; i < 1000; i++)
		assert_true(passes(firewall, packet));
	while (tp_wiretap_take(tap))
		taken++;
	assert_in_range(taken, 1, 1999);
	assert_int_equal(taken + tp_wiretap_lost(tap), 2000);
	stop_tap(firewall);
}

static unsigned recorded(const struct firewall *firewall, enum tp_drop reason)
{
	struct tp_drop_record record;
	unsigned count = 0;

	for (unsigned place = 0; place < TP_RECORDS_PER_REASON; place++)
		count += tp_recorder_read(firewall->pipeline->slow[0]->role.recorder, reason, place,
					  &record);
	return count;
}

static void a_flood_of_one_kind_of_drop_leaves_the_record_of_another(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = open_flow(firewall, 0);

	packet.ttl = 1;
	assert_fate(send_packet(firewall, packet), TP_DROP_TTL_EXPIRED);
	for (unsigned i = 0; i < 300; i++)
		assert_fate(send_packet(firewall, udp(clients[TP_IPV4], end_at("192.0.2.1", 80))),
			    TP_DROP_NO_ROUTE);
	assert_int_equal(recorded(firewall, TP_DROP_TTL_EXPIRED), 1);
	assert_int_equal(recorded(firewall, TP_DROP_NO_ROUTE), TP_RECORDS_PER_REASON);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(it_keeps_its_session_alive_and_counts_for_its_policy),
		FIREWALL_TEST(a_policy_keeps_its_counts_by_name_and_gets_no_others),
		FIREWALL_TEST(it_ends_with_its_session_on_every_core_though_the_rings_are_full),
		FIREWALL_TEST(a_capture_sees_it_in_and_out_with_or_without_a_tag),
		FIREWALL_TEST(a_full_capture_loses_copies_and_no_packets),
		FIREWALL_TEST(a_flood_of_one_kind_of_drop_leaves_the_record_of_another),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
