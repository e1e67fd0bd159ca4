/* One worker with both roles, on DPDK's ring and null ports. */
#include "pipeline/fixture.h"
#include "pipeline/worker.h"
#include "runtime/link.h"
#include "runtime/objects.h"

#include <rte_dev.h>
#include <rte_eth_ring.h>

enum {
	RING_SIZE = 256,
	JUMBO_MTU = 9000,
};

static struct rte_ring *arriving[2], *leaving[2]; /* By port. */

static int plug_in_rings(UNUSED void **state)
{
	static const char *const names[] = {"lan", "wan"};

	for (unsigned port = LAN; port <= WAN; port++) {
		arriving[port] = tp_pipe_create(RING_SIZE, 0);
		leaving[port] = tp_pipe_create(RING_SIZE, 0);
		if (rte_eth_from_rings(names[port], &arriving[port], 1, &leaving[port], 1, 0) < 0)
			return -1;
	}
	return 0;
}

static int unplug_rings(void **state)
{
	stop_firewalls(state);
	rte_eal_hotplug_remove("vdev", "net_ring_lan");
	rte_eal_hotplug_remove("vdev", "net_ring_wan");
	for (unsigned port = LAN; port <= WAN; port++) {
		rte_ring_free(arriving[port]);
		rte_ring_free(leaving[port]);
	}
	return 0;
}

#define RING_TEST(test) cmocka_unit_test_setup_teardown(test, plug_in_rings, unplug_rings)

/* A full ring would be the port losing a packet because the worker fell behind. */
static void arrive(struct firewall *firewall, struct packet packet)
{
	struct datagram datagram = build(packet);
	enum link link = link_of(packet.from.address);

	assert_int_equal(rte_ring_enqueue(arriving[port_of(link)],
					  firewall_frame(firewall, link, &datagram)),
			 0);
}

static bool turn(struct firewall *firewall, struct tp_worker *worker)
{
	bool was_busy = tp_worker_turn(worker, firewall->now_ms);

	for (unsigned port = LAN; port <= WAN; port++)
		for (void *mbuf; rte_ring_dequeue(leaving[port], &mbuf) == 0;)
			firewall_capture(firewall, port, mbuf);
	return was_busy;
}

static bool crosses(struct firewall *firewall, struct tp_worker *worker, struct packet packet)
{
	firewall_forget(firewall);
	arrive(firewall, packet);
	while (turn(firewall, worker))
		continue;
	return has_sent_only(firewall, one_hop_on(packet));
}

static void jumbo_frames_cross_ring_ports_on_both_paths(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.shared_cores = 1, .has_ports = true, .mtu = JUMBO_MTU},
		"'interfaces': {'dmz': {'mtu': %d}, 'outside': {'mtu': %d}}", JUMBO_MTU, JUMBO_MTU);
	struct tp_worker worker;

	tp_worker_init(&worker, firewall->pipeline, &firewall->ports, 0);
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet packet = udp(servers[family], dmz_hosts[family]);

		packet.size += JUMBO_MTU - build(packet).size;
		assert_true(crosses(firewall, &worker, packet));
		assert_true(crosses(firewall, &worker, packet));
		assert_true(crosses(firewall, &worker, answer_to(packet)));
	}
	assert_int_equal(totals_of(firewall).slow, 2);
	assert_int_equal(totals_of(firewall).express, 4);
}

static void a_disabled_port_passes_nothing_and_its_sessions_wait(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.shared_cores = 1, .has_ports = true}, NO_CHANGES);
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);
	struct tp_worker worker;

	tp_worker_init(&worker, firewall->pipeline, &firewall->ports, 0);
	assert_true(crosses(firewall, &worker, packet));
	assert_int_equal(firewall_commit(firewall, "'ports': {'wan': {'disabled': true}}"), 0);
	firewall_forget(firewall);
	arrive(firewall, packet);
	arrive(firewall, udp(clients[TP_IPV6], servers[TP_IPV6]));
	arrive(firewall, answer_to(packet));
	while (turn(firewall, &worker))
		continue;
	assert_int_equal(firewall->frame_count, 0);
	assert_int_equal(totals_of(firewall).drops[TP_DROP_PORT_DISABLED], 2);
	assert_int_equal(totals_of(firewall).drops[TP_DROP_FROM_DISABLED_PORT], 1);
	assert_true(crosses(firewall, &worker, udp(clients[TP_IPV4], dmz_hosts[TP_IPV4])));

	assert_int_equal(firewall_commit(firewall, NO_CHANGES), 0);
	assert_true(crosses(firewall, &worker, answer_to(packet)));
	assert_int_equal(totals_of(firewall).opened, 3);
}

#define TWO_WAYS_OUT \
	"'interfaces': {'dmz': {'zone': 'outside'}}," \
	"'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'}," \
	"           {'prefix': '198.51.100.0/24', 'via': ['203.0.113.254', '10.0.2.254']}]"

static unsigned flows_leaving_by(struct firewall *firewall, enum link link, unsigned flows)
{
	unsigned count = 0;

	for (unsigned i = 0; i < flows; i++) {
		assert_fate(
			send_packet(firewall, udp(end_at("10.1.9.9", 1024 + i), servers[TP_IPV4])),
			TP_PASS);
		count += firewall->frames[0].link == link;
	}
	return count;
}

static void old_and_new_flows_leave_a_disabled_path_for_an_equal_one(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(TWO_WAYS_OUT);

	assert_in_range(flows_leaving_by(firewall, OUTSIDE, 32), 1, 31);
	assert_int_equal(
		firewall_commit(firewall, TWO_WAYS_OUT ", 'ports': {'wan': {'disabled': true}}"),
		0);
	assert_int_equal(flows_leaving_by(firewall, DMZ, 64), 64);
	assert_int_equal(firewall_commit(firewall, TWO_WAYS_OUT), 0);
	assert_in_range(flows_leaving_by(firewall, OUTSIDE, 96), 1, 31);
}

/* Every turn brings a full burst, in which all packets but one are new flows. */
static void assert_session_survives_flood(const char *express)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.shared_cores = 1, .has_ports = true},
		"'policies': [{'name': 'all', 'action': 'permit', 'express': '%s'}]", express);
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);
	struct tp_worker worker;
	unsigned flows = 0, seen = 0;

	tp_worker_init(&worker, firewall->pipeline, &firewall->ports, 0);
	assert_true(crosses(firewall, &worker, packet));
	for (bool is_busy = true; is_busy;) {
		if (packet.mark < 150) {
			for (unsigned i = 1; i < TP_BURST; i++)
				arrive(firewall,
				       syn(end_at("10.1.9.9", 1024 + flows++), packet.to));
			arrive(firewall, packet);
			packet.mark++;
		}
		firewall_forget(firewall);
		firewall->now_ms++;
		is_busy = turn(firewall, &worker);
		for (size_t i = 0; i < firewall->frame_count; i++)
			if (same_end(source_of(&firewall->frames[i].datagram), packet.from))
				assert_int_equal(mark_of(&firewall->frames[i].datagram), seen++);
	}
	assert_int_equal(seen, packet.mark);
	assert_true(totals_of(firewall).drops[TP_DROP_NEW_FLOW_SHED] > 0);
	/* More than were left waiting at the end: new flows are not starved either. */
	assert_true(totals_of(firewall).opened > 1 + tp_common_part(TP_NEW_FLOW_LIMIT));
}

static void a_flood_costs_an_express_session_nothing(UNUSED void **state)
{
	assert_session_survives_flood("both");
}

static void a_flood_costs_a_slow_session_nothing(UNUSED void **state)
{
	assert_session_survives_flood("off");
}

/* A null port makes up frames without writing them, and there is nothing in them to forward. */
static void it_starts_on_null_ports_and_drops_what_they_bring(UNUSED void **state)
{
	assert_int_equal(rte_dev_probe("net_null0"), 0);
	assert_int_equal(rte_dev_probe("net_null1"), 0);

	struct firewall *firewall = firewall_start_with(
		(struct setup){.shared_cores = 1, .has_ports = true},
		"'ports': {'lan': {'device': 'net_null0'}, 'wan': {'device': 'net_null1'}}");
	struct tp_worker worker;

	tp_worker_init(&worker, firewall->pipeline, &firewall->ports, 0);
	assert_true(tp_link_look(&firewall->ports, LAN).is_up);
	assert_true(tp_worker_turn(&worker, firewall->now_ms));
	assert_int_equal(totals_of(firewall).received, 2 * TP_BURST);
	assert_int_equal(totals_of(firewall).dropped, 2 * TP_BURST);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		/* First, while no buffer's memory holds a frame of another test. */
		FIREWALL_TEST(it_starts_on_null_ports_and_drops_what_they_bring),
		RING_TEST(jumbo_frames_cross_ring_ports_on_both_paths),
		RING_TEST(a_disabled_port_passes_nothing_and_its_sessions_wait),
		FIREWALL_TEST(old_and_new_flows_leave_a_disabled_path_for_an_equal_one),
		RING_TEST(a_flood_costs_an_express_session_nothing),
		RING_TEST(a_flood_costs_a_slow_session_nothing),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
