/* What reaches the host, and what may leave it. The tests stand at the taps' end of the rings. */
#include "pipeline/cluster/gate.h"
#include "pipeline/gateway_scene.h"
#include "pipeline/host/state.h"
#include "pipeline/pair.h"
#include "pipeline/stations.h"

#include <stdlib.h>

#define TAPS \
	"'interfaces': {'inside': {'tap': true}, 'outside': {'tap': true}}, " \
	"'zones': {'inside': {'host-inbound': ['ping', 'bgp', 'bfd', 'ospf', 'ssh', 'dhcp', " \
	"'dns']%s}}%s"

enum {
	BFD = 3784,
	EXCESS = 10,
};

static const struct end neighbor = {"10.0.1.9", 50000};

static struct firewall *with_host(struct firewall *firewall)
{
	assert_true(tp_host_state_prepare(firewall->pipeline));
	return firewall;
}

static struct firewall *start(const char *zone, const char *more)
{
	return with_host(
		firewall_start_with((struct setup){.has_all_buffers = true}, TAPS, zone, more));
}

static struct end own(unsigned port)
{
	return end_at("10.0.1.1", port);
}

/* Empties a class's rings, and returns how many frames they had. `last` may be NULL. */
static unsigned take(struct firewall *firewall, enum tp_host_class class, struct datagram *last)
{
	struct tp_frames *frames = &firewall->pipeline->host->queues[0][class].frames;
	unsigned count = 0;

	for (const struct tp_tap_frame *frame; (frame = tp_frames_peek(frames)); count++) {
		if (last) {
			last->size = frame->size - RTE_ETHER_HDR_LEN;
			memcpy(last->bytes, frame->bytes + RTE_ETHER_HDR_LEN, last->size);
		}
		tp_frames_remove(frames, frame);
	}
	return count;
}

static bool reaches(struct firewall *firewall, struct datagram datagram, enum tp_host_class class)
{
	struct datagram got;

	return send_datagram(firewall, &datagram) == TP_PASS && take(firewall, class, &got) == 1 &&
	       got.size == datagram.size && memcmp(got.bytes, datagram.bytes, got.size) == 0;
}

/* Returns how many frames have left the firewall. */
static size_t host_sends(struct firewall *firewall, enum link link, struct datagram datagram)
{
	const struct tp_interface *interface =
		firewall->pipeline->snapshot->ports[port_of(link)].by_vlan[0];
	struct tp_frames *frames = &firewall->pipeline->host->outbound;
	struct tp_tap_frame *frame = tp_frames_reserve(frames, RTE_ETHER_HDR_LEN + datagram.size);

	*frame = (struct tp_tap_frame){RTE_ETHER_HDR_LEN + datagram.size, interface->tag,
				       interface->id};
	memcpy(frame->bytes, (uint8_t[]){2, 0, 0, 0, 9, 9}, RTE_ETHER_ADDR_LEN);
	tp_put16(frame->bytes + 2 * RTE_ETHER_ADDR_LEN, rte_cpu_to_be_16(datagram.ethertype));
	memcpy(frame->bytes + RTE_ETHER_HDR_LEN, datagram.bytes, datagram.size);
	tp_frames_add(frames, frame);
	firewall_forget(firewall);
	firewall_settle(firewall);
	return firewall->frame_count;
}

static enum tp_drop broadcast_on_lan(struct firewall *firewall, struct packet packet)
{
	return station_sends(firewall, (struct station){LAN, 0, {2, 0, 0, 0, 9, 9}}, broadcast,
			     build(packet));
}

static void only_what_the_zone_admits_reaches_the_host_and_opens_no_session(UNUSED void **state)
{
	struct firewall *firewall = start("", "");
	struct packet ipv6 = syn(clients[TP_IPV6], end_at("2001:db8:1::1", 179));

	assert_true(reaches(firewall, build(syn(neighbor, own(179))), TP_CLASS_ROUTING));
	assert_true(reaches(firewall, build(ipv6), TP_CLASS_ROUTING));
	assert_true(
		reaches(firewall, build(syn(end_at("10.0.1.9", 179), own(22))), TP_CLASS_OTHER));
	assert_fate(send_packet(firewall, syn(neighbor, own(23))), TP_DROP_HOST_DENIED);
	assert_fate(send_packet(firewall, udp(neighbor, own(123))), TP_DROP_HOST_DENIED);
	assert_fate(send_packet(firewall, syn(servers[TP_IPV4], own(179))), TP_DROP_HOST_DENIED);
	assert_fate(send_packet(firewall, ping(neighbor, own(0))), TP_PASS);
	assert_int_equal(firewall->frame_count, 1);
	assert_int_equal(take(firewall, TP_CLASS_OTHER, NULL), 0);
	assert_int_equal(session_count(firewall), 0);
}

static void a_broadcast_reaches_only_its_own_service_and_is_never_forwarded(UNUSED void **state)
{
	struct firewall *firewall = start(", 'screens': {'spoofing': 'drop'}", "");
	struct end nobody = {"0.0.0.0", 68};

	assert_fate(broadcast_on_lan(firewall, udp(nobody, end_at("255.255.255.255", 67))),
		    TP_PASS);
	assert_int_equal(take(firewall, TP_CLASS_OTHER, NULL), 1);
	assert_fate(broadcast_on_lan(firewall, udp(nobody, end_at("255.255.255.255", 53))),
		    TP_DROP_BAD_ADDRESS);
	assert_fate(broadcast_on_lan(firewall, udp(neighbor, end_at("224.0.0.5", 53))),
		    TP_DROP_HOST_DENIED);
	assert_fate(broadcast_on_lan(firewall, udp(neighbor, servers[TP_IPV4])),
		    TP_DROP_HOST_DENIED);
	assert_fate(send_packet(firewall, udp(end_at("10.0.2.9", 1), own(53))),
		    TP_DROP_HOST_DENIED);
	assert_fate(send_on(firewall, INSIDE,
			    (struct datagram[]){build(udp(servers[TP_IPV4], own(53)))}),
		    TP_DROP_SPOOFED);
}

static void policies_to_self_narrow_it_and_destination_nat_wins(UNUSED void **state)
{
	struct firewall *firewall = start(
		"", ", 'policies': [{'name': 'not-him', 'to': ['self'], 'source': ['10.0.1.9'],"
		    "  'action': 'deny'}, {'name': 'all', 'action': 'permit'}],"
		    "'nat': {'destination': [{'name': 'in', 'service': ['tcp/22'],"
		    "  'destination': ['10.0.1.1'], 'translate': {'address': '198.51.100.7'}}]}");
	struct end client = clients[TP_IPV4];

	assert_fate(send_packet(firewall, syn(neighbor, own(179))), TP_DROP_POLICY_DENY);
	assert_true(reaches(firewall, build(syn(client, own(179))), TP_CLASS_ROUTING));
	assert_true(passes_as(firewall, syn(client, own(22)), client, end_at("198.51.100.7", 22)));
	assert_int_equal(take(firewall, TP_CLASS_OTHER, NULL), 0);
}

static void replies_and_errors_come_back_for_a_while_and_nothing_else(UNUSED void **state)
{
	struct firewall *firewall = start("", "");
	struct end from[] = {{"203.0.113.1", 40000}, {"2001:db8:f::1", 40000}};

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct packet question = udp(from[family], servers[family]);
		struct packet echo = ping(from[family], servers[family]),
			      stray = answer_to(question);
		struct datagram sent = build(question);
		struct datagram error = build_error(servers[family].address, TIME_EXCEEDED, &sent);

		assert_fate(send_datagram(firewall, &error), TP_DROP_ICMP_UNRELATED);
		assert_int_equal(host_sends(firewall, OUTSIDE, sent), 1);
		assert_true(has_sent_only(firewall, question));
		assert_int_equal(host_sends(firewall, OUTSIDE, build(echo)), 1);
		assert_true(reaches(firewall, build(answer_to(question)), TP_CLASS_OTHER));
		assert_true(reaches(firewall, build(answer_to(echo)), TP_CLASS_OTHER));
		assert_true(reaches(firewall, error, TP_CLASS_OTHER));
		assert_fate(send_on(firewall, INSIDE, (struct datagram[]){build(stray)}),
			    TP_DROP_HOST_DENIED);
		stray.from.port++;
		assert_fate(send_packet(firewall, stray), TP_DROP_HOST_DENIED);
		firewall_wait(firewall, TP_HOST_DATAGRAM_MS);
		assert_fate(send_packet(firewall, answer_to(question)), TP_DROP_HOST_DENIED);
	}
}

static void forged_sources_and_replies_do_not_reach_the_host(UNUSED void **state)
{
	struct firewall *firewall = start("", "");
	struct datagram forged = build(udp(dmz_hosts[TP_IPV4], own(53)));
	struct packet reply = ping(end_at("2001:db8:1::9", 130), end_at("2001:db8:1::1", 130));

	assert_fate(send_on(firewall, INSIDE, &forged), TP_DROP_NO_RETURN_ROUTE);
	reply.is_reply = true;
	assert_fate(send_packet(firewall, reply), TP_DROP_ICMP_UNRELATED);
	assert_int_equal(take(firewall, TP_CLASS_OTHER, NULL), 0);
}

static void a_client_that_the_host_has_answered_obeys_the_next_commit(UNUSED void **state)
{
	struct firewall *firewall = start("", "");
	struct packet knock = syn(neighbor, own(22));

	assert_true(reaches(firewall, build(knock), TP_CLASS_OTHER));
	assert_int_equal(host_sends(firewall, INSIDE, build(answer_to(knock))), 1);
	firewall_commit(firewall, "'interfaces': {'inside': {'tap': true}}");
	assert_fate(send_packet(firewall, knock), TP_DROP_HOST_DENIED);
}

static void the_host_sends_only_from_its_routers_addresses(UNUSED void **state)
{
	struct firewall *firewall = start("", "");
	struct packet large = udp(own(1), neighbor);

	large.size = 1500;
	assert_int_equal(host_sends(firewall, OUTSIDE, build(udp(own(1), servers[TP_IPV4]))), 1);
	assert_int_equal(host_sends(firewall, OUTSIDE, build(udp(neighbor, servers[TP_IPV4]))), 0);
	assert_int_equal(host_sends(firewall, INSIDE, build(large)), 0);
	assert_int_equal(firewall->pipeline->host->fates[TP_FATE_FOREIGN], 1);
	assert_int_equal(firewall->pipeline->host->fates[TP_FATE_UNFIT], 1);
}

static void a_flood_of_new_flows_sheds_no_routing_protocol(UNUSED void **state)
{
	struct firewall *firewall = start("", "");
	struct packet opened = syn(own(40000), end_at(neighbor.address, 179));

	host_sends(firewall, INSIDE, build(opened));
	for (unsigned i = 0; i < TP_NEW_FLOW_LIMIT; i++)
		firewall_receive_packet(firewall, 0,
					udp(end_at(neighbor.address, 1024 + i), servers[TP_IPV4]));

	uint64_t shed = totals_of(firewall).drops[TP_DROP_NEW_FLOW_SHED];

	firewall_receive_packet(firewall, 0, udp(neighbor, own(BFD)));
	firewall_receive_packet(firewall, 0, answer_to(opened));
	firewall_receive_packet(firewall, 0, udp(neighbor, end_at("198.51.100.7", BFD)));
	assert_int_equal(totals_of(firewall).drops[TP_DROP_NEW_FLOW_SHED], shed + 1);
	tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, false);
	assert_int_equal(take(firewall, TP_CLASS_ROUTING, NULL), 2);
	firewall_settle(firewall);
}

static void one_sender_cannot_fill_the_routing_lane(UNUSED void **state)
{
	struct firewall *firewall = start("", "");

	for (unsigned i = 0; i < TP_ROUTING_LIMIT; i++)
		firewall_receive_packet(firewall, 0, udp(neighbor, own(BFD)));
	firewall_receive_packet(firewall, 0, udp(clients[TP_IPV4], own(BFD)));
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_QUEUE_FULL, TP_ROUTING_LIMIT / 3);
	assert_int_equal(take(firewall, TP_CLASS_ROUTING, NULL), TP_ROUTING_LIMIT * 2 / 3 + 1);
}

static void a_flood_to_the_host_leaves_room_for_routing_and_for_others(UNUSED void **state)
{
	struct firewall *firewall = start("", ", 'host': {'rate': 800}");

	for (unsigned i = 0; i < 100 + EXCESS; i++)
		send_packet(firewall, udp(neighbor, own(53)));
	assert_only_drops(firewall, TP_DROP_HOST_RATE, EXCESS);
	assert_int_equal(take(firewall, TP_CLASS_OTHER, NULL), 100);
	assert_true(reaches(firewall, build(udp(neighbor, own(BFD))), TP_CLASS_ROUTING));
	assert_true(reaches(firewall, build(udp(clients[TP_IPV4], own(53))), TP_CLASS_OTHER));
	firewall_wait(firewall, 10);
	assert_true(reaches(firewall, build(udp(neighbor, own(53))), TP_CLASS_OTHER));
}

static void forged_sources_leave_room_for_other_interfaces(UNUSED void **state)
{
	struct tp_allowance *allowance = tp_allocate(1, sizeof(*allowance));
	unsigned admitted = 0;

	for (unsigned i = 0; i < 1000; i++)
		admitted +=
			tp_allowance_admit(allowance, (struct tp_sender){(uint8_t)i, 1}, 1600, 1);
	assert_int_equal(admitted, 300);
	assert_true(tp_allowance_admit(allowance, (struct tp_sender){0, 2}, 1600, 1));
	free(allowance);
}

static void a_full_ring_drops_and_then_wraps_without_damage(UNUSED void **state)
{
	struct firewall *firewall = start("", ", 'host': {'rate': 1000000}");
	struct packet packet = udp(neighbor, own(53));

	packet.size = 1400;
	while (send_packet(firewall, packet) == TP_PASS)
		packet.mark++;
	assert_only_drops(firewall, TP_DROP_QUEUE_FULL, 1);
	assert_in_range(packet.mark, 700, TP_FRAMES_BYTES / packet.size);
	assert_int_equal(take(firewall, TP_CLASS_OTHER, NULL), packet.mark);
	for (packet.size = 0; packet.size < 1400; packet.size++)
		assert_true(reaches(firewall, build(packet), TP_CLASS_OTHER));
}

static void a_full_table_of_flows_keeps_the_newest(UNUSED void **state)
{
	struct tp_host_flows *flows = &start("", "")->pipeline->host->flows;
	struct tp_tuple tuple = {0};

	for (uint32_t i = 1; i <= 8 * TP_HOST_FLOWS; i++) {
		tp_key_set(&tuple.key, i, 0x50505050, 0, IPPROTO_TCP, 0);
		tp_host_flows_note(flows, &tuple, i);
		tp_tuple_reverse(&tuple);
		assert_true(tp_host_flows_expect(flows, &tuple, i));
	}
	assert_in_range(tp_host_flows_count(flows, 1), TP_HOST_FLOWS * 99 / 100, TP_HOST_FLOWS);
	assert_int_equal(flows->displaced + tp_host_flows_count(flows, 1), 8 * TP_HOST_FLOWS);
}

static void a_syn_flood_gives_the_hosts_clients_no_cookie(UNUSED void **state)
{
	struct firewall *firewall = start(", 'screens': {'syn-flood': {'threshold': 1}}", "");

	for (unsigned i = 0; i < EXCESS; i++)
		send_packet(firewall, syn(end_at(neighbor.address, 1024 + i), servers[TP_IPV4]));
	assert_true(firewall->counters[0].cookies_sent > 0);
	assert_true(reaches(firewall, build(syn(neighbor, own(179))), TP_CLASS_ROUTING));
	assert_int_equal(firewall->frame_count, 0);
}

static bool passes_gate(struct firewall *firewall, struct packet packet)
{
	struct datagram datagram = build(packet);
	struct rte_mbuf *mbuf = firewall_frame(firewall, INSIDE, &datagram);

	*rte_pktmbuf_mtod(mbuf, struct tp_mac *) = firewall->pipeline->cluster->own_macs[LAN];
	return tp_gate_admit(&firewall->pipeline->express[0]->role, LAN, &mbuf, 1) == 1 &&
	       send_frame(firewall, LAN, mbuf) == TP_PASS;
}

static void a_standbys_host_has_only_its_own_addresses(UNUSED void **state)
{
	struct pair *pair = pair_start(text(TAPS, "", ""));
	struct firewall *a = with_host(pair->a.firewall), *b = with_host(pair->b.firewall);
	struct end member = {"10.0.1.3", BFD};

	assert_true(passes_gate(b, udp(neighbor, member)));
	assert_false(passes_gate(b, udp(neighbor, own(BFD))));
	assert_int_equal(take(b, TP_CLASS_ROUTING, NULL), 1);
	pair_run(pair, 2);
	assert_int_equal(take(a, TP_CLASS_ROUTING, NULL), 1);
	assert_int_equal(host_sends(b, INSIDE, build(udp(member, neighbor))), 1);
	assert_int_equal(host_sends(b, INSIDE, build(udp(own(BFD), neighbor))), 0);
	assert_int_equal(b->pipeline->host->fates[TP_FATE_STANDBY], 1);
	assert_int_equal(host_sends(a, INSIDE, build(udp(own(BFD), neighbor))), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(only_what_the_zone_admits_reaches_the_host_and_opens_no_session),
		FIREWALL_TEST(a_broadcast_reaches_only_its_own_service_and_is_never_forwarded),
		FIREWALL_TEST(policies_to_self_narrow_it_and_destination_nat_wins),
		FIREWALL_TEST(replies_and_errors_come_back_for_a_while_and_nothing_else),
		FIREWALL_TEST(forged_sources_and_replies_do_not_reach_the_host),
		FIREWALL_TEST(a_client_that_the_host_has_answered_obeys_the_next_commit),
		FIREWALL_TEST(the_host_sends_only_from_its_routers_addresses),
		FIREWALL_TEST(a_flood_of_new_flows_sheds_no_routing_protocol),
		FIREWALL_TEST(one_sender_cannot_fill_the_routing_lane),
		FIREWALL_TEST(a_flood_to_the_host_leaves_room_for_routing_and_for_others),
		cmocka_unit_test(forged_sources_leave_room_for_other_interfaces),
		FIREWALL_TEST(a_full_ring_drops_and_then_wraps_without_damage),
		FIREWALL_TEST(a_full_table_of_flows_keeps_the_newest),
		FIREWALL_TEST(a_syn_flood_gives_the_hosts_clients_no_cookie),
		PAIR_TEST(a_standbys_host_has_only_its_own_addresses),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
