/* Transparent mode. Ann is on the left, Bob on the right, and Eve in the middle where there is one.
 */
#include "pipeline/cluster/member.h"
#include "pipeline/pair.h"
#include "pipeline/stations.h"

#define ZONES "'zones': {'left': {%s}, 'right': {}, 'middle': {}}"
#define TWO_MEMBERS \
	"'left': {'port': 'left', 'zone': 'left', 'bridge': 'b'}," \
	"'right': {'port': 'right', 'zone': 'right', 'bridge': 'b'}"
#define THIRD_MEMBER ", 'middle': {'port': 'middle', 'zone': 'middle', 'bridge': 'b'}"
#define GATEWAY ", 'gateway': {'bridge': 'b', 'zone': 'inside', 'addresses': ['192.168.0.1/24']}"
#define WIRE "'mode': 'wire'"
#define RIGHTWARDS "{'name': 'out', 'from': ['left'], 'to': ['right'], 'action': 'permit'}"
#define ANYTHING "{'name': 'all', 'action': 'permit'}"

struct plan {
	const char *bridge, *more_interfaces, *policies, *left_zone;
};

static const struct station ann = {LEFT, 0, {2, 0, 0, 0, 0xa, 1}},
			    bob = {RIGHT, 0, {2, 0, 0, 0, 0xb, 1}},
			    eve = {MIDDLE, 0, {2, 0, 0, 0, 0xe, 1}};
static const struct end anns[] = {{"192.168.0.10", 40000}, {"2001:db8:a::10", 40000}},
			bobs[] = {{"192.168.0.20", 80}, {"2001:db8:a::20", 80}};
static const char *const modes[] = {WIRE, ""};

static const char *changes_for(struct plan plan)
{
	return text(MORE_PORTS "," ZONES ", 'bridges': {'b': {%s}}, 'interfaces': {" TWO_MEMBERS
			       "%s}, 'policies': [%s]",
		    plan.left_zone ?: "", plan.bridge ?: "", plan.more_interfaces ?: "",
		    plan.policies ?: RIGHTWARDS);
}

static struct firewall *start(struct plan plan)
{
	return firewall_start_with((struct setup){.has_own_links = true}, "%s", changes_for(plan));
}

static struct station tagged(struct station station, uint16_t tag)
{
	station.tag = tag;
	return station;
}

static void introduce(struct firewall *firewall, struct station station)
{
	assert_fate(
		station_sends(firewall, station, broadcast,
			      build_discovery(true, "192.168.0.99", station.mac, "192.168.0.98")),
		TP_PASS);
}

static void frames_cross_untouched_and_go_express(UNUSED void **state)
{
	for (unsigned i = 0; i < 8; i++) {
		struct firewall *firewall = start((struct plan){.bridge = modes[i % 2]});
		uint16_t tag = i & 4 ? 0xa000 | 300 : 0;
		struct packet asked = udp(anns[i / 2 % 2], bobs[i / 2 % 2]);

		asked.ttl = 1;
		assert_fate(
			station_sends(firewall, tagged(bob, tag), ann.mac, build(answer_to(asked))),
			TP_DROP_POLICY_DENY);
		for (unsigned round = 0; round < 3; round++) {
			assert_true(crosses(firewall, tagged(ann, tag), tagged(bob, tag),
					    build(asked)));
			assert_true(crosses(firewall, tagged(bob, tag), tagged(ann, tag),
					    build(answer_to(asked))));
		}
		assert_int_equal(totals_of(firewall).express, 5);
		stop_firewalls(NULL);
	}
}

static void a_whole_burst_crosses_to_the_stations_that_each_frame_names(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){
		.more_interfaces =
			", 'middle': {'port': 'middle', 'zone': 'right', 'bridge': 'b'}"});
	struct datagram datagram = build(udp(anns[0], bobs[0]));
	struct rte_mbuf *burst[32];

	introduce(firewall, bob);
	introduce(firewall, eve);
	assert_true(crosses(firewall, ann, bob, datagram));
	firewall_forget(firewall);
	for (unsigned i = 0; i < TP_COUNT(burst); i++)
		burst[i] = station_frame(firewall, ann, i < 16 || i % 2 ? bob.mac : eve.mac,
					 &datagram);
	tp_express_receive(firewall->pipeline->express[0], LEFT, burst, TP_COUNT(burst));
	assert_int_equal(totals_of(firewall).express, TP_COUNT(burst));
	for (size_t i = 0; i < firewall->frame_count; i++)
		assert_memory_equal(firewall->frames[i].destination,
				    firewall->frames[i].port == RIGHT ? bob.mac : eve.mac, 6);
	assert_int_equal(ports_reached(firewall), 1 << RIGHT | 1 << MIDDLE);
}

static void tcp_is_tracked_on_both_paths(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){.bridge = WIRE});
	struct packet opening = syn(anns[0], bobs[0]), answer = answer_to(opening), data = opening;

	data.flags = ACK;
	data.sequence++;
	data.acknowledged = answer.sequence + 1;
	data.mss = data.scale = 0;
	assert_fate(station_sends(firewall, ann, bob.mac, build(data)), TP_DROP_TCP_NO_SESSION);
	assert_true(crosses(firewall, ann, bob, build(opening)));
	assert_true(crosses(firewall, bob, ann, build(answer)));
	for (unsigned i = 0; i < 3; i++)
		assert_true(crosses(firewall, ann, bob, build(data)));
	assert_int_not_equal(totals_of(firewall).express, 0);
	data.sequence += 1U << 30;
	assert_fate(station_sends(firewall, ann, bob.mac, build(data)), TP_DROP_TCP_WINDOW);
}

static void errors_and_fragments_keep_their_frames_and_ttl(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){0});
	struct packet large = udp(anns[0], bobs[0]);
	struct station router = {RIGHT, 7, {2, 0, 0, 0, 0xb, 2}};

	large.size = 2000;
	large.may_fragment = true;

	struct datagram whole = build(large), small = build(udp(anns[0], bobs[0]));

	station_sends(firewall, tagged(ann, 7), bob.mac, build_fragment(&whole, 0, 1480, 9));
	station_sends(firewall, tagged(ann, 7), bob.mac, build_fragment(&whole, 1480, 1480, 9));
	assert_true(station_has_got(firewall, tagged(bob, 7), ann.mac,
				    build_fragment(&whole, 0, 1480, 9)));
	assert_int_equal(firewall->frame_count, 2);
	assert_true(crosses(firewall, router, tagged(ann, 7),
			    build_error("192.168.0.254", HOST_UNREACHABLE, &small)));
}

static void assert_answered_for_bob(const struct firewall *firewall)
{
	assert_int_equal(firewall->frame_count, 1);
	assert_int_equal(firewall->frames->port, LEFT);
	assert_int_equal(firewall->frames->tag, 9);
	assert_memory_equal(firewall->frames->source, bob.mac, 6);
	assert_memory_equal(firewall->frames->destination, ann.mac, 6);
	assert_string_equal(source_of(&firewall->frames->datagram).address, bobs[0].address);
}

static void a_rejection_comes_as_from_the_destination(UNUSED void **state)
{
	struct firewall *firewall = start(
		(struct plan){.bridge = WIRE, .policies = "{'name': 'no', 'action': 'reject'}"});

	station_sends(firewall, tagged(ann, 9), bob.mac, build(syn(anns[0], bobs[0])));
	assert_answered_for_bob(firewall);
	station_sends(firewall, tagged(ann, 9), bob.mac, build(udp(anns[0], bobs[0])));
	assert_answered_for_bob(firewall);
}

static void a_syn_cookie_is_spliced_across_a_bridge(UNUSED void **state)
{
	struct firewall *firewall =
		start((struct plan){.left_zone = "'screens': {'syn-flood': {'threshold': 1}}"});
	struct station client = tagged(ann, 9), server = tagged(bob, 9);
	struct packet opening = syn(anns[0], bobs[0]), last = opening;

	station_sends(firewall, client, bob.mac, build(syn(end_at(anns[0].address, 1), bobs[0])));
	station_sends(firewall, client, bob.mac, build(opening));
	assert_answered_for_bob(firewall);
	last.flags = ACK;
	last.sequence++;
	last.mss = last.scale = 0;
	last.acknowledged = segment_of(&firewall->frames->datagram).sequence + 1;
	assert_fate(station_sends(firewall, client, bob.mac, build(last)), TP_PASS);
	assert_int_equal(segment_of(only_output(firewall)).flags, SYN);
	station_sends(firewall, server, ann.mac, build(answer_to(opening)));
	assert_int_equal(ports_reached(firewall), 1 << LEFT | 1 << RIGHT);
	for (size_t i = 0; i < firewall->frame_count; i++) {
		const struct frame *frame = &firewall->frames[i];

		assert_int_equal(frame->tag, 9);
		assert_memory_equal(frame->source, frame->port == LEFT ? bob.mac : ann.mac, 6);
		assert_memory_equal(frame->destination, frame->port == LEFT ? ann.mac : bob.mac, 6);
	}
}

static void inspection_blocks_and_tells_both_ends(UNUSED void **state)
{
	static const char request[] = "GET / HTTP/1.1\r\nHost: bad.example\r\n\r\n";
	struct firewall *firewall =
		start((struct plan){.bridge = WIRE,
				    .policies = "{'name': 'web', 'action': 'permit', "
						"'filter': {'block': ['bad.example']}}"});
	struct packet opening = syn(anns[0], bobs[0]), answer = answer_to(opening), data = opening;

	assert_true(crosses(firewall, ann, bob, build(opening)));
	assert_true(crosses(firewall, bob, ann, build(answer)));
	data.flags = ACK;
	data.sequence++;
	data.acknowledged = answer.sequence + 1;
	data.mss = data.scale = 0;
	data.payload = request;
	data.size = sizeof(request) - 1;
	assert_fate(station_sends(firewall, ann, bob.mac, build(data)), TP_DROP_FILTER);
	assert_int_equal(ports_reached(firewall), 1 << LEFT | 1 << RIGHT);
	for (size_t i = 0; i < firewall->frame_count; i++)
		assert_memory_equal(firewall->frames[i].source,
				    firewall->frames[i].port == LEFT ? bob.mac : ann.mac, 6);
}

static struct datagram foreign(uint16_t ethertype, const char *start)
{
	struct datagram datagram = {ethertype, 46, {0}};

	memcpy(datagram.bytes, start, strlen(start));
	return datagram;
}

static void discovery_passes_and_other_frames_by_setting(UNUSED void **state)
{
	const struct station all = {RIGHT, 0, {1, 0x80, 0xc2, 0, 0, 0}};
	const struct {
		const char *word;
		struct datagram datagram;
	} kinds[] = {{"spanning-tree", foreign(38, "\x42\x42\x03")},
		     {"lacp", foreign(0x8809, "\1\1")},
		     {"lldp", foreign(0x88cc, "")},
		     {"other", foreign(0x8863, "")}};

	for (size_t i = 0; i < TP_COUNT(kinds); i++) {
		struct firewall *firewall = start((struct plan){
			.bridge = text("'pass': ['%s']", kinds[i].word), .policies = ""});

		for (size_t j = 0; j < TP_COUNT(kinds); j++)
			assert_fate(station_sends(firewall, ann, all.mac, kinds[j].datagram),
				    i == j ? TP_PASS : TP_DROP_NOT_IP);
		assert_true(crosses(firewall, ann, all, kinds[i].datagram));
		assert_fate(station_sends(firewall, tagged(ann, 5), bob.mac, foreign(0x8100, "")),
			    TP_DROP_NOT_IP);
		assert_fate(station_sends(firewall, ann, bob.mac, foreign(0x88a8, "")),
			    TP_DROP_NOT_IP);
		for (enum tp_family family = 0; family < TP_FAMILIES; family++)
			assert_true(crosses(firewall, bob, ann,
					    build_discovery(false, bobs[family].address, bob.mac,
							    anns[family].address)));
		stop_firewalls(NULL);
	}
}

static void what_has_no_known_station_is_flooded_by_policy(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){.more_interfaces = THIRD_MEMBER});
	struct datagram unicast = build(udp(anns[0], bobs[0]));

	introduce(firewall, ann);
	assert_int_equal(ports_reached(firewall), 1 << RIGHT | 1 << MIDDLE);
	assert_true(crosses(firewall, ann, bob, unicast));
	assert_fate(station_sends(firewall, ann, broadcast,
				  build(udp(end_at("0.0.0.0", 68), end_at("255.255.255.255", 67)))),
		    TP_PASS);
	assert_int_equal(ports_reached(firewall), 1 << RIGHT);
	assert_fate(station_sends(firewall, eve, broadcast,
				  build(udp(bobs[0], end_at("224.0.0.251", 5353)))),
		    TP_DROP_POLICY_DENY);
	assert_int_equal(session_count(firewall), 0);
	assert_fate(station_sends(firewall, ann, eve.mac, unicast), TP_DROP_POLICY_DENY);
	assert_fate(station_sends(firewall, ann, ann.mac, unicast), TP_DROP_OTHER_MAC);

	firewall_commit(firewall, changes_for((struct plan){
					  .more_interfaces = THIRD_MEMBER,
					  .policies = "{'name': 'web', 'action': 'permit', "
						      "'filter': {'block': ['bad.example']}}"}));
	assert_fate(station_sends(firewall, ann, bob.mac, unicast), TP_DROP_UNKNOWN_STATION);
	assert_true(crosses(firewall, ann, eve, unicast));
}

static void a_session_never_carries_a_frame_into_another_zone(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){.more_interfaces = THIRD_MEMBER});
	struct packet asked = udp(anns[0], bobs[0]);

	introduce(firewall, bob);
	introduce(firewall, eve);
	for (unsigned i = 0; i < 2; i++)
		assert_true(crosses(firewall, ann, bob, build(asked)));
	assert_fate(station_sends(firewall, eve, ann.mac, build(answer_to(asked))),
		    TP_DROP_POLICY_DENY);
	assert_fate(station_sends(firewall, bob, eve.mac, build(answer_to(asked))),
		    TP_DROP_OTHER_MAC);
	assert_fate(station_sends(firewall, ann, eve.mac, build(asked)), TP_DROP_POLICY_DENY);
}

static void express_traffic_keeps_its_stations_known_and_silent_ones_age(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){
		.bridge = "'ageing': 10", .more_interfaces = THIRD_MEMBER, .policies = ANYTHING});
	struct packet asked = udp(anns[0], bobs[0]);

	introduce(firewall, bob);
	introduce(firewall, eve);
	assert_true(crosses(firewall, ann, bob, build(asked)));

	uint64_t slow = totals_of(firewall).slow;

	for (unsigned i = 0; i < 5; i++) {
		assert_true(crosses(firewall, bob, ann, build(answer_to(asked))));
		assert_true(crosses(firewall, ann, bob, build(asked)));
		firewall_wait(firewall, 4000);
	}
	assert_int_equal(totals_of(firewall).slow, slow);
	station_sends(firewall, ann, eve.mac, build(udp(anns[1], bobs[1])));
	assert_int_equal(ports_reached(firewall), 1 << RIGHT | 1 << MIDDLE);
}

static void each_flooded_copy_gets_its_own_policys_treatment(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){
		.more_interfaces = THIRD_MEMBER,
		.policies = "{'name': 'tv', 'to': ['right'], 'action': 'permit', 'set-dscp': "
			    "{'to-server': 'ef'},"
			    " 'bandwidth': {'to-server': {'maximum': '8k'}}}," ANYTHING});
	struct packet plain = udp(anns[0], end_at("239.1.1.1", 5000));

	plain.size = 1400;

	struct packet stamped = plain;

	stamped.traffic_class = 46 << 2;
	station_sends(firewall, ann, bob.mac, build(plain));
	assert_int_equal(firewall->frame_count, 2);
	assert_true(station_has_got(firewall, bob, ann.mac, build(stamped)));
	for (unsigned i = 0; i < 10; i++) {
		firewall_wait(firewall, 1);
		station_sends(firewall, ann, eve.mac, build(plain));
		assert_true(station_has_got(firewall, eve, ann.mac, build(plain)));
	}
	assert_int_equal(ports_reached(firewall), 1 << MIDDLE);
}

static void a_flood_of_addresses_displaces_none_that_is_in_use(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){.more_interfaces = THIRD_MEMBER});
	const struct tp_bridge *bridge = firewall->pipeline->snapshot->bridges;
	struct tp_mac own;

	memcpy(&own, bob.mac, sizeof(own));
	for (uint64_t i = 0; i < 16 * TP_STATION_PLACES; i++) {
		if (i % 4096 == 0) {
			assert_true(i == 0 || tp_bridge_find(bridge, own, 0, firewall->now_ms));
			firewall->now_ms += 1000;
			introduce(firewall, bob);
		}
		tp_stations_learn(bridge->stations, tp_station_key(tp_station_mac(i << 8), 0),
				  bridge->members[2]->id, firewall->now_ms);
	}
	assert_null(tp_bridge_find(bridge, tp_station_mac(0), 0, firewall->now_ms));
}

static void a_bridges_routed_interface_leads_to_the_routed_ones(UNUSED void **state)
{
	struct firewall *firewall =
		start((struct plan){.more_interfaces = GATEWAY, .policies = ANYTHING});
	struct tp_mac own = firewall->pipeline->snapshot->bridges->gateway->mac;
	struct packet asked = udp(bobs[0], servers[TP_IPV4]);

	station_sends(firewall, bob, broadcast,
		      build_discovery(true, bobs[0].address, bob.mac, "192.168.0.1"));
	assert_int_equal(ports_reached(firewall), 1 << LEFT | 1 << RIGHT);
	assert_int_equal(firewall->frame_count, 2);
	station_sends(firewall, bob, own.bytes, build(asked));
	assert_true(has_sent_only(firewall, one_hop_on(asked)));

	send_packet(firewall, answer_to(asked));
	assert_int_equal(ports_reached(firewall), 1 << LEFT | 1 << RIGHT);
	assert_true(is_discovery_of(&firewall->frames->datagram, true, bobs[0].address));
	station_sends(firewall, bob, own.bytes,
		      build_discovery(false, bobs[0].address, bob.mac, "192.168.0.1"));
	for (unsigned i = 0; i < 2; i++) {
		assert_true(station_has_got(firewall, bob, own.bytes,
					    build(one_hop_on(answer_to(asked)))));
		assert_int_equal(firewall->frame_count, 1);
		send_packet(firewall, answer_to(asked));
	}
	assert_int_equal(totals_of(firewall).express, 2);
	/* On another VLAN of the trunk, that address is any station's. */
	station_sends(firewall, tagged(bob, 5), own.bytes, build(asked));
	assert_int_equal(ports_reached(firewall), 1 << LEFT);
}

static void a_commit_ends_only_the_bridged_sessions_that_it_denies(UNUSED void **state)
{
	struct firewall *firewall =
		start((struct plan){.more_interfaces = THIRD_MEMBER, .policies = ANYTHING});

	introduce(firewall, bob);
	introduce(firewall, eve);
	assert_true(crosses(firewall, ann, bob, build(udp(anns[0], bobs[0]))));
	assert_true(crosses(firewall, ann, eve, build(udp(anns[1], bobs[1]))));
	assert_int_equal(firewall_commit(firewall, changes_for((struct plan){
							   .more_interfaces = THIRD_MEMBER})),
			 1);
	assert_true(crosses(firewall, bob, ann, build(udp(bobs[0], anns[0]))));
	assert_int_equal(totals_of(firewall).express, 1);
	assert_int_equal(firewall_commit(firewall, NO_CHANGES), 1);
}

static void a_trunk_never_leads_into_a_vlan_that_is_anothers(UNUSED void **state)
{
	const char *changes = changes_for((struct plan){
		.bridge = WIRE,
		.more_interfaces = ", 'routed': {'port': 'right', 'vlan': 100, 'zone': 'dmz'}"});
	struct firewall *firewall = firewall_start_with(
		(struct setup){.has_own_links = true},
		"%s, 'tenants': {'acme': {'ports': {'right': [101]}}}", changes);
	struct datagram question = build_discovery(true, anns[0].address, ann.mac, bobs[0].address);

	for (uint16_t vlan = 99; vlan <= 102; vlan++)
		assert_fate(station_sends(firewall, tagged(ann, vlan), broadcast, question),
			    vlan == 100 || vlan == 101 ? TP_DROP_NO_INTERFACE : TP_PASS);
	assert_fate(station_sends(firewall, tagged(bob, 101), broadcast, question),
		    TP_DROP_NO_INTERFACE);
}

static void both_paths_cut_padding_and_refuse_a_group_as_the_sender(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){.bridge = WIRE});
	struct datagram datagram = build(udp(anns[0], bobs[0])), padded = datagram;
	struct station group = {LEFT, 0, {1}};

	padded.size += 8;
	for (unsigned i = 0; i < 2; i++) {
		assert_fate(station_sends(firewall, group, bob.mac, datagram), TP_DROP_BAD_ADDRESS);
		station_sends(firewall, ann, bob.mac, padded);
		assert_true(station_has_got(firewall, bob, ann.mac, datagram));
	}
	assert_int_equal(totals_of(firewall).express, 1);
}

static void listener_reports_need_no_policy_unless_they_come_in_fragments(UNUSED void **state)
{
	struct firewall *firewall = start((struct plan){.policies = ""});
	struct packet report = ping(anns[1], end_at("ff02::16", 0));

	report.ttl = 1;
	report.size = 2000;

	struct datagram large = build(report);

	report.size = 20;

	struct datagram small = build(report);

	large.bytes[40] = small.bytes[40] = 143;
	assert_fate(station_sends(firewall, ann, broadcast, small), TP_PASS);
	station_sends(firewall, ann, broadcast, build_fragment(&large, 0, 1200, 1));
	station_sends(firewall, ann, broadcast, build_fragment(&large, 1200, 1200, 1));
	assert_int_equal(firewall->frame_count, 0);
}

static struct station random_station(uint64_t *seed)
{
	struct station station = {LEFT + random_below(seed, 3), 7 * random_below(seed, 2), {2}};

	/* Now and then one has moved. */
	station.mac[5] = random_below(seed, 20) > 0 ? station.port : LEFT + random_below(seed, 3);
	return station;
}

static void assert_same_output(const struct firewall *a, const struct firewall *b)
{
	assert_int_equal(a->frame_count, b->frame_count);
	for (size_t i = 0; i < a->frame_count; i++) {
		const struct frame *frame = &a->frames[i];
		struct station to = {frame->port, frame->tag, {0}};

		memcpy(to.mac, frame->destination, sizeof(to.mac));
		assert_true(station_has_got(b, to, frame->source, frame->datagram));
	}
}

static void both_paths_agree_on_any_frames(UNUSED void **state)
{
	struct firewall *twins[2];
	uint64_t seed = 8;

	for (unsigned i = 0; i < 2; i++)
		twins[i] = start((struct plan){
			.bridge = "'ageing': 10",
			.more_interfaces = THIRD_MEMBER,
			.policies = text(
				"{'name': 'out', 'to': ['right', 'middle'], 'action': 'permit',"
				" 'express': '%s'}",
				i == 0 ? "both" : "off")});
	for (unsigned round = 0; round < 5000; round++) {
		struct station from = random_station(&seed), to = random_station(&seed);
		enum tp_family family = random_below(&seed, TP_FAMILIES);
		struct packet packet = udp(end_at(anns[family].address, from.mac[5]),
					   end_at(anns[family].address, to.mac[5]));
		unsigned pause_ms = random_below(&seed, 200) == 0 ? 6000 : 0;
		enum tp_drop fates[2];

		packet.ttl = 1 + random_below(&seed, 2);
		for (unsigned i = 0; i < 2; i++) {
			firewall_wait(twins[i], pause_ms);
			fates[i] = station_sends(twins[i], from, to.mac, build(packet));
		}
		assert_fate(fates[0], fates[1]);
		assert_same_output(twins[0], twins[1]);
	}
	assert_in_range(totals_of(twins[0]).express, 500, 5000);
	assert_int_equal(totals_of(twins[1]).express, 0);
}

static void after_a_takeover_sessions_go_on_and_switches_are_told(UNUSED void **state)
{
	const char *changes = changes_for((struct plan){.bridge = WIRE});
	struct pair *pair =
		pair_start_with((struct setup){.has_own_links = true}, changes, changes);
	struct firewall *b = pair->b.firewall;
	struct packet asked = udp(anns[0], bobs[0]);
	unsigned told = 0;

	pair_connect(pair, true);
	assert_true(crosses(pair->a.firewall, tagged(ann, 9), tagged(bob, 9), build(asked)));
	pair_run(pair, 100);
	assert_fate(station_sends(b, ann, broadcast,
				  build_discovery(true, anns[0].address, ann.mac, bobs[0].address)),
		    TP_DROP_STANDBY);
	tp_cluster_take_stance(b->pipeline, TP_STANCE_MASTER, TP_CAUSE_DEATH, 1, b->now_ms);
	firewall_wait(b, 2000);
	for (size_t i = 0; i < b->frame_count; i++)
		if (b->frames[i].datagram.ethertype == 0x8035 && b->frames[i].tag == 9 &&
		    memcmp(b->frames[i].source, b->frames[i].port == LEFT ? bob.mac : ann.mac, 6) ==
			    0)
			told |= 1U << b->frames[i].port;
	assert_int_equal(told, 1 << LEFT | 1 << RIGHT);
	assert_true(crosses(b, tagged(bob, 9), tagged(ann, 9), build(answer_to(asked))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(frames_cross_untouched_and_go_express),
		FIREWALL_TEST(a_whole_burst_crosses_to_the_stations_that_each_frame_names),
		FIREWALL_TEST(tcp_is_tracked_on_both_paths),
		FIREWALL_TEST(errors_and_fragments_keep_their_frames_and_ttl),
		FIREWALL_TEST(a_rejection_comes_as_from_the_destination),
		FIREWALL_TEST(a_syn_cookie_is_spliced_across_a_bridge),
		FIREWALL_TEST(inspection_blocks_and_tells_both_ends),
		FIREWALL_TEST(discovery_passes_and_other_frames_by_setting),
		FIREWALL_TEST(what_has_no_known_station_is_flooded_by_policy),
		FIREWALL_TEST(a_session_never_carries_a_frame_into_another_zone),
		FIREWALL_TEST(express_traffic_keeps_its_stations_known_and_silent_ones_age),
		FIREWALL_TEST(each_flooded_copy_gets_its_own_policys_treatment),
		FIREWALL_TEST(a_flood_of_addresses_displaces_none_that_is_in_use),
		FIREWALL_TEST(a_bridges_routed_interface_leads_to_the_routed_ones),
		FIREWALL_TEST(a_commit_ends_only_the_bridged_sessions_that_it_denies),
		FIREWALL_TEST(a_trunk_never_leads_into_a_vlan_that_is_anothers),
		FIREWALL_TEST(both_paths_cut_padding_and_refuse_a_group_as_the_sender),
		FIREWALL_TEST(listener_reports_need_no_policy_unless_they_come_in_fragments),
		FIREWALL_TEST(both_paths_agree_on_any_frames),
		PAIR_TEST(after_a_takeover_sessions_go_on_and_switches_are_told),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
