/* A member as a host on its links. The fixture holds that only a master sends from a shared MAC. */
#include "pipeline/cluster/ferry.h"
#include "pipeline/cluster/gate.h"
#include "pipeline/cluster/member.h"
#include "pipeline/pair.h"

static const uint8_t host_mac[6] = {2, 0, 0, 0, 9, 9};

/* Whether the standby takes a frame, which is for its own MAC address or else the shared one. */
static bool takes(struct firewall *firewall, struct datagram datagram, bool is_to_own_mac)
{
	struct rte_mbuf *mbuf = firewall_frame(firewall, INSIDE, &datagram);

	firewall_forget(firewall);
	if (is_to_own_mac)
		*rte_pktmbuf_mtod(mbuf, struct tp_mac *) =
			firewall->pipeline->cluster->own_macs[LAN];
	return tp_gate_admit(&firewall->pipeline->express[0]->role, LAN, &mbuf, 1) == 1 &&
	       send_frame(firewall, LAN, mbuf) == TP_PASS;
}

static unsigned count_discoveries(const struct firewall *firewall, bool is_question,
				  const char *address)
{
	unsigned count = 0;

	for (size_t i = 0; i < firewall->frame_count; i++)
		count += is_discovery_of(&firewall->frames[i].datagram, is_question, address);
	return count;
}

static void a_standby_forwards_nothing_and_answers_only_for_itself(UNUSED void **state)
{
	struct firewall *b = pair_start(NO_CHANGES)->b.firewall;
	struct end host = end_at("10.0.1.9", 1);

	assert_false(takes(b, build(udp(host, servers[TP_IPV4])), false));
	assert_false(takes(b, build(udp(host, end_at("10.0.1.3", 53))), true));
	assert_only_drops(b, TP_DROP_STANDBY, 2);
	assert_true(takes(b, build(ping(host, end_at("10.0.1.3", 0))), true));
	assert_int_equal(b->frame_count, 1);
	assert_true(takes(b, build_discovery(true, host.address, host_mac, "10.0.1.1"), true));
	assert_int_equal(b->frame_count, 0);
	assert_true(takes(b, build_discovery(true, host.address, host_mac, "10.0.1.3"), true));
	assert_int_equal(count_discoveries(b, false, "10.0.1.3"), 1);
}

static void what_is_routed_to_the_standby_crosses_to_the_master(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);
	struct firewall *a = pair->a.firewall, *b = pair->b.firewall;

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct packet packet = udp(clients[family], servers[family]);

		firewall_forget(a);
		takes(b, build(packet), true);
		pair_run(pair, 2);
		assert_true(has_sent_only(a, one_hop_on(packet)));
		assert_int_equal(b->frame_count, 0);
		assert_true(passes(a, answer_to(packet)));
	}
	assert_int_equal(pair->a.counters.packets_crossed_in, 2);
	pair_connect(pair, false);
	takes(b, build(udp(clients[TP_IPV4], servers[TP_IPV4])), true);
	assert_only_drops(b, TP_DROP_STANDBY, 1);
}

static void what_crosses_meets_the_masters_policies_and_has_a_cap(UNUSED void **state)
{
	struct pair *pair = pair_start("'policies': []");

	for (unsigned i = 0; i <= TP_FERRY_ROOM; i++)
		takes(pair->b.firewall, build(udp(clients[TP_IPV4], servers[TP_IPV4])), true);
	assert_only_drops(pair->b.firewall, TP_DROP_STANDBY, 1);
	pair_run(pair, 100);
	assert_only_drops(pair->a.firewall, TP_DROP_POLICY_DENY, TP_FERRY_ROOM);
	assert_false(tp_replication_receive(pair->a.replication, TP_MESSAGE_PACKETS,
					    TP_BYTES("a label that lies"),
					    pair->a.firewall->now_ms));
}

static void a_new_master_announces_every_address_several_times(UNUSED void **state)
{
	struct firewall *b = pair_start(NO_CHANGES)->b.firewall;

	firewall_forget(b);
	tp_cluster_take_stance(b->pipeline, TP_STANCE_MASTER, TP_CAUSE_DEATH, 1, b->now_ms);
	firewall_settle(b);
	assert_int_equal(b->event_count, 1);
	assert_int_equal(b->events[0].role.cause, TP_CAUSE_DEATH);
	assert_string_equal(b->events[0].role.member, "b");
	assert_int_equal(count_discoveries(b, true, "10.0.2.1"), 1);
	assert_int_equal(count_discoveries(b, false, "2001:db8:f::1"), 1);
	firewall_wait(b, 10000);
	assert_int_equal(count_discoveries(b, true, "203.0.113.1"), 6);

	/* As after a split. */
	tp_cluster_take_stance(b->pipeline, TP_STANCE_MASTER, TP_CAUSE_DEATH, 2, b->now_ms);
	firewall_settle(b);
	assert_int_equal(count_discoveries(b, true, "203.0.113.1"), 7);
	assert_int_equal(b->event_count, 1);
}

static void a_standby_resolves_its_sessions_neighbors_ahead(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);
	struct firewall *b = pair->b.firewall;
	struct packet packet = udp(end_at("10.0.1.9", 1), servers[TP_IPV4]);

	assert_true(passes(pair->a.firewall, packet));
	firewall_forget(b);
	pair_run(pair, 3);
	assert_int_equal(count_discoveries(b, true, "10.0.1.9"), 1);
	assert_true(takes(b, build_discovery(false, "10.0.1.9", host_mac, "10.0.1.3"), true));
	assert_true(passes(take_over(pair, &pair->b), answer_to(packet)));
	assert_memory_equal(b->frames[0].destination, host_mac, sizeof(host_mac));
}

static void a_next_hop_is_lost_after_three_probes(UNUSED void **state)
{
	struct pair *pair = pair_start("'cluster': {'watch': {'next-hops': ['10.0.1.9']}}");
	struct firewall *b = pair->b.firewall;
	struct datagram answer = build_discovery(false, "10.0.1.9", host_mac, "10.0.1.3");

	assert_true(takes(b, answer, true));
	pair_run(pair, 300);
	assert_int_equal(count_discoveries(b, true, "10.0.1.9"), 3);
	assert_int_equal(b->pipeline->cluster->lost_hops, 0);
	pair_run(pair, 100);
	assert_int_equal(b->pipeline->cluster->lost_hops, 1);
	assert_true(takes(b, answer, true));
	pair_run(pair, 100);
	assert_int_equal(b->pipeline->cluster->lost_hops, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(a_standby_forwards_nothing_and_answers_only_for_itself),
		PAIR_TEST(what_is_routed_to_the_standby_crosses_to_the_master),
		PAIR_TEST(what_crosses_meets_the_masters_policies_and_has_a_cap),
		PAIR_TEST(a_new_master_announces_every_address_several_times),
		PAIR_TEST(a_standby_resolves_its_sessions_neighbors_ahead),
		PAIR_TEST(a_next_hop_is_lost_after_three_probes),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
