/* ESP between two firewalls. tests/system/test_ipsec*.py hold it to other implementations. */
#include "pipeline/pair.h"
#include "pipeline/routing/routing.h"
#include "pipeline/sites.h"
#include "pipeline/tunnel/keeper.h"
#include "pipeline/tunnel/post.h"
#include "pipeline/tunnel/sas.h"
#include "vpn/ledger.h"

#include <stdlib.h>
#include <unistd.h>

#define NARROW "'selectors': [{'local': '%s', 'remote': '%s'}],"
#define EXTENDED "'extended-sequence': true,"

static char folder[] = "/tmp/turnpike-tunnels-XXXXXX";

/* The fixture's state folder is the working one. */
static int enter_folder(void **state)
{
	return !mkdtemp(folder) || chdir(folder) != 0 || start_eal(state);
}

static int leave_folder(UNUSED void **state)
{
	return rmdir(folder);
}

static int stop_and_forget(void **state)
{
	stop_pair(state);
	unlink("tunnels.json");
	return 0;
}

#define TUNNEL_TEST(test) cmocka_unit_test_teardown(test, stop_and_forget)

static void commit_site(struct firewall *firewall, struct tunnel_setup setup, bool is_far)
{
	char *changes = site_changes(setup, is_far);

	firewall_commit(firewall, changes);
	free(changes);
}

static void assert_both_families_cross(struct sites sites)
{
	for (enum tp_family inner = 0; inner < TP_FAMILIES; inner++) {
		for (unsigned size = 4; size < 22; size++) {
			assert_true(tunnels_through(sites.near, sites.far, crossing(inner, size)));
			assert_true(tunnels_through(sites.far, sites.near,
						    answer_to(crossing(inner, size))));
		}
	}
}

static void every_algorithm_carries_both_families_in_either(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});

	for (unsigned i = 0; i < 4 * TP_CIPHERS; i++) {
		struct tunnel_setup setup = {.outer = i / TP_CIPHERS % TP_FAMILIES,
					     .cipher = i % TP_CIPHERS,
					     .integrity = i % TP_INTEGRITIES,
					     .is_encapsulated = i % 3 == 0,
					     .tunnel_keys = i < 2 * TP_CIPHERS ? "" : EXTENDED};

		commit_site(sites.near, setup, false);
		commit_site(sites.far, setup, true);
		assert_both_families_cross(sites);
	}
	assert_true(totals_of(sites.far).express > 0.95 * 4 * TP_CIPHERS * 72);
}

static void a_changed_packet_is_refused_wherever_the_change_is(UNUSED void **state)
{
	for (enum tp_cipher cipher = TP_AES128_GCM; cipher < TP_CIPHERS; cipher += 3) {
		struct sites sites = sites_start((struct tunnel_setup){.cipher = cipher});
		struct datagram esp = sealed(sites.near, crossing(TP_IPV4, 20));

		for (unsigned at = 20; at < esp.size; at++) {
			struct datagram changed = esp;

			changed.bytes[at] ^= 0x10;
			assert_fate(send_on(sites.far, OUTSIDE, &changed),
				    at < 24 ? TP_DROP_ESP_UNKNOWN : TP_DROP_ESP_FORGED);
		}
		assert_fate(send_on(sites.far, OUTSIDE, &esp), TP_PASS);
		stop_and_forget(NULL);
	}
}

static void a_packet_that_is_cut_short_is_refused(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});
	struct datagram esp = sealed(sites.near, crossing(TP_IPV4, 20));

	while (--esp.size >= 20) {
		tp_put16(esp.bytes + 2, htons((uint16_t)esp.size));
		seal_header(&esp);
		assert_int_not_equal(send_on(sites.far, OUTSIDE, &esp), TP_PASS);
		assert_int_equal(sites.far->frame_count, 0);
	}
}

static void assert_each_number_passes_once(const char *keys)
{
	enum {
		WINDOW = 128,
		COUNT = 5 * WINDOW
	};
	struct sites sites = sites_start((struct tunnel_setup){
		.tunnel_keys = text("'replay-window': %d, %s", WINDOW, keys)});
	struct datagram *all = tp_allocate(COUNT, sizeof(*all));

	for (unsigned i = 0; i < COUNT; i++) {
		all[i] = sealed(sites.near, crossing(TP_IPV4, 8));
		if (i % 5 != 0)
			assert_fate(send_on(sites.far, OUTSIDE, &all[i]), TP_PASS);
		if (i % 5 == 0 || i < WINDOW)
			continue;
		for (unsigned again = 0; again < 2; again++)
			assert_fate(send_on(sites.far, OUTSIDE, &all[i - WINDOW + 1]),
				    (i - WINDOW + 1) % 5 == 0 && !again ? TP_PASS
									: TP_DROP_ESP_REPLAYED);
		assert_fate(send_on(sites.far, OUTSIDE, &all[i - WINDOW]), TP_DROP_ESP_REPLAYED);
	}
	free(all);
}

static void each_number_passes_once_however_late_within_the_window(UNUSED void **state)
{
	assert_each_number_passes_once("");
	assert_each_number_passes_once(EXTENDED);
}

static void a_copy_within_one_burst_is_refused(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});
	struct datagram esp = sealed(sites.near, crossing(TP_IPV4, 8));
	struct rte_mbuf *burst[] = {firewall_frame(sites.far, OUTSIDE, &esp),
				    firewall_frame(sites.far, OUTSIDE, &esp)};

	tp_express_receive(sites.far->pipeline->express[0], WAN, burst, 2);
	firewall_settle(sites.far);
	assert_int_equal(sites.far->frame_count, 1);
	assert_only_drops(sites.far, TP_DROP_ESP_REPLAYED, 1);
}

static void count_from(struct sites sites, uint64_t sequence)
{
	tp_tunnel_restart_sa(sites.near->pipeline, newest_sa(sites.near, TP_OUTBOUND), sequence);
	tp_tunnel_restart_sa(sites.far->pipeline, newest_sa(sites.far, TP_INBOUND), sequence);
}

static void only_extended_numbers_go_past_32_bits(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){.tunnel_keys = EXTENDED});

	count_from(sites, UINT32_MAX - 5);
	for (unsigned i = 0; i < 10; i++)
		assert_true(tunnels_through(sites.near, sites.far, crossing(TP_IPV4, 8)));
	assert_int_equal(tp_sa_sequence(newest_sa(sites.far, TP_INBOUND)),
			 UINT32_MAX + UINT64_C(5));

	sites = sites_start((struct tunnel_setup){0});
	count_from(sites, UINT32_MAX - 5);
	for (unsigned i = 0; i < 10; i++)
		assert_fate(send_packet(sites.near, crossing(TP_IPV4, 8)),
			    i < 4 ? TP_PASS : TP_DROP_TUNNEL_DOWN);
	tend(sites.near, 100);
	assert_non_null(strstr(
		tp_tunnel_trouble(sites.near->pipeline, sites.near->pipeline->snapshot->tunnels[0]),
		"used up"));
}

static void selectors_hold_both_ways(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});
	struct packet stranger = udp(end_at("10.1.9.9", 1), dmz_hosts[TP_IPV4]);

	commit_site(
		sites.far,
		(struct tunnel_setup){.tunnel_keys = text(NARROW, "10.2.0.0/16", "10.1.0.0/24")},
		true);
	assert_true(tunnels_through(sites.near, sites.far, crossing(TP_IPV4, 8)));
	sealed(sites.near, stranger);
	assert_fate(relay(sites.near, sites.far), TP_DROP_TUNNEL_SELECTOR);
	sealed(sites.near, crossing(TP_IPV6, 8));
	assert_fate(relay(sites.near, sites.far), TP_DROP_TUNNEL_SELECTOR);
	assert_fate(send_packet(sites.far, answer_to(stranger)), TP_DROP_TUNNEL_SELECTOR);
	assert_int_equal(sites.far->frame_count, 0);
}

static void an_error_from_outside_the_selectors_goes_with_its_flow(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});

	commit_site(
		sites.near,
		(struct tunnel_setup){.tunnel_keys = text(NARROW, "10.1.0.0/16", "10.2.0.0/16")},
		false);
	commit_site(
		sites.far,
		(struct tunnel_setup){.tunnel_keys = text(NARROW, "10.2.0.0/16", "10.1.0.0/16")},
		true);
	assert_true(tunnels_through(sites.near, sites.far, crossing(TP_IPV4, 8)));

	struct datagram error = build_error("10.0.2.254", TOO_BIG, only_output(sites.far));

	assert_fate(send_on(sites.far, DMZ, &error), TP_PASS);
	assert_fate(relay(sites.far, sites.near), TP_PASS);
	assert_int_equal(sites.near->frames[0].link, INSIDE);
}

static void a_tunnel_without_keys_leaks_nothing(UNUSED void **state)
{
	struct tunnel_setup setup = {
		.other_keys = "'policies': [{'name': 'steer', 'destination': ['198.51.100.0/24'],"
			      "  'action': 'permit', 'next-hop': 'interface/site'},"
			      " {'name': 'all', 'action': 'permit'}]"};
	struct firewall *firewall = sites_start(setup).near;

	sealed(firewall, crossing(TP_IPV4, 8));
	tp_tunnel_remove_all(firewall->pipeline, firewall->pipeline->snapshot->tunnels[0]->id);
	tp_routing_settle(firewall->pipeline, firewall_patience(firewall));
	assert_fate(send_packet(firewall, crossing(TP_IPV4, 8)), TP_DROP_TUNNEL_DOWN);
	assert_int_equal(firewall->frame_count, 0);
	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])),
		    TP_DROP_TUNNEL_DOWN);
	assert_int_equal(firewall->frame_count, 0);
}

static void a_tunnel_that_is_down_gives_way_only_to_another(UNUSED void **state)
{
	const char *tunnel = "{'zone': 'dmz', 'tunnel': {'interface': 'outside', 'peer': '%s',"
			     "'encryption': 'aes128-gcm', 'manual': {"
			     "'inbound': {'spi': %u, 'encryption-key': '%040u'},"
			     "'outbound': {'spi': 999, 'encryption-key': '%040u'}}}}";
	struct firewall *firewall = firewall_start(
		"'interfaces': {'first': %s, 'second': %s}, 'routes': ["
		"{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'},"
		"{'prefix': '198.51.100.0/24', 'via': '203.0.113.254'},"
		"{'prefix': '10.2.0.0/16', 'via': ['interface/first',"
		"  {'next-hop': '203.0.113.254', 'preference': 6},"
		"  {'next-hop': 'interface/second', 'preference': 7}]}]",
		text(tunnel, "198.51.100.1", 1001, 1, 2), text(tunnel, "198.51.100.2", 1002, 3, 4));
	struct tp_pipeline *pipeline = firewall->pipeline;

	for (unsigned i = 0; i < 2; i++) {
		assert_int_equal(sealed(firewall, crossing(TP_IPV4, 8)).bytes[19], 1 + i);
		tp_tunnel_remove_all(pipeline, pipeline->snapshot->tunnels[i]->id);
		tp_routing_settle(pipeline, firewall_patience(firewall));
	}
	assert_fate(send_packet(firewall, crossing(TP_IPV4, 8)), TP_DROP_TUNNEL_DOWN);
}

static void no_policy_steers_a_tunnels_traffic_into_the_clear(UNUSED void **state)
{
	struct tunnel_setup setup = {.other_keys =
					     "'policies': [{'name': 'steer', 'action': 'permit',"
					     " 'next-hop': '203.0.113.254'}]"};
	struct datagram out = sealed(sites_start(setup).near, crossing(TP_IPV4, 8));

	assert_int_equal(layout_of(&out).protocol, IPPROTO_ESP);
}

static void an_open_session_waits_when_its_route_leaves_the_tunnel(UNUSED void **state)
{
	struct firewall *firewall = sites_start((struct tunnel_setup){0}).near;
	struct tp_pipeline *pipeline = firewall->pipeline;
	const struct tp_router *router = pipeline->snapshot->routers;
	struct tp_lesson lesson = {
		.origin = "bgp", .via_count = 1, .via = {{pipeline->snapshot->tunnels[0]->id}}};
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	assert_true(tp_prefix_parse("198.51.100.0/25", &lesson.prefix));
	for (unsigned round = 0; round < 2; round++) {
		assert_true(
			tp_routing_learn(pipeline, router, &lesson, firewall_patience(firewall)));
		tp_routing_settle(pipeline, firewall_patience(firewall));

		struct datagram out = sealed(firewall, packet);

		assert_int_equal(layout_of(&out).protocol, IPPROTO_ESP);
		tp_routing_forget(pipeline, router, lesson.prefix);
		tp_routing_settle(pipeline, firewall_patience(firewall));
		assert_fate(send_packet(firewall, packet), TP_DROP_NO_ROUTE);
	}

	/* Nor does a change of a feed, a schedule or a user let it out. */
	uint64_t *all = tp_allocate(pipeline->table.capacity, 1);

	memset(all, 0xff, pipeline->table.capacity);
	assert_int_equal(
		tp_sweep_suspects(pipeline, all, TP_END_SCHEDULE, firewall_patience(firewall)), 0);
	assert_fate(send_packet(firewall, packet), TP_DROP_NO_ROUTE);
	free(all);
}

static void a_tunnel_is_down_while_its_link_is(UNUSED void **state)
{
	struct firewall *firewall = sites_start((struct tunnel_setup){0}).near;

	for (unsigned is_up = 0; is_up < 2; is_up++) {
		tp_routing_set_down_ports(firewall->pipeline, is_up ? 0 : 1 << WAN);
		tend(firewall, 100);
		assert_int_equal(firewall->pipeline->vpn->up_count, is_up);
	}
}

static void a_full_size_packet_arrives_or_is_answered(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});
	unsigned mtu = sites.near->pipeline->snapshot->tunnels[0]->mtu;
	struct packet full = crossing(TP_IPV4, 1472);
	struct datagram as_sent = build(full);

	assert_int_equal(sealed(sites.near, crossing(TP_IPV4, mtu - 28)).size, 1500);
	assert_fate(send_packet(sites.near, full), TP_DROP_TOO_BIG);
	assert_true(is_error_about(only_output(sites.near), TOO_BIG, mtu, &as_sent));

	full.may_fragment = true;
	assert_fate(send_packet(sites.near, full), TP_PASS);
	assert_int_equal(sites.near->frame_count, 2);
	assert_false(layout_of(&sites.near->frames[0].datagram).is_fragment);
	assert_fate(relay(sites.near, sites.far), TP_PASS);
	assert_int_equal(sites.far->frame_count, 2);

	struct packet opening = syn(clients[TP_IPV4], dmz_hosts[TP_IPV4]);

	opening.mss = 1460;
	sealed(sites.near, opening);
	relay(sites.near, sites.far);
	assert_int_equal(segment_of(only_output(sites.far)).mss, mtu - 40);
}

static void with_a_full_mtu_the_esp_is_fragmented_and_joined(UNUSED void **state)
{
	for (enum tp_family outer = 0; outer < TP_FAMILIES; outer++) {
		struct sites sites = sites_start(
			(struct tunnel_setup){outer, .is_encapsulated = outer == TP_IPV6,
					      .interface_keys = "'mtu': 1500,"});

		assert_true(tunnels_through(sites.near, sites.far, crossing(TP_IPV4, 1472)));
		assert_true(tunnels_through(sites.near, sites.far, crossing(TP_IPV6, 1452)));
		assert_int_equal(sites.near->frame_count, 2);
		stop_and_forget(NULL);
	}
}

static void a_narrow_link_on_the_way_is_heeded_for_a_while(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){.outer = TP_IPV6});
	struct datagram esp = sealed(sites.near, crossing(TP_IPV4, 1350));

	esp.size = 1000;

	struct datagram error = build_error("2001:db8:f::fe", TOO_BIG, &esp);

	assert_fate(send_on(sites.near, OUTSIDE, &error), TP_PASS);
	assert_true(tunnels_through(sites.near, sites.far, crossing(TP_IPV4, 1350)));
	assert_int_equal(sites.near->frame_count, 2);
	tend(sites.near, 601000);
	sealed(sites.near, crossing(TP_IPV4, 1350));
}

static void the_class_is_copied_out_and_congestion_in(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});
	struct datagram inside = build(crossing(TP_IPV4, 8));

	inside.bytes[1] = 0xb8 | 0x02;
	seal_header(&inside);
	assert_fate(send_datagram(sites.near, &inside), TP_PASS);

	struct datagram esp = *only_output(sites.near);

	assert_int_equal(esp.bytes[1], inside.bytes[1]);
	esp.bytes[1] = 0x03;
	seal_header(&esp);
	assert_fate(send_on(sites.far, OUTSIDE, &esp), TP_PASS);
	assert_int_equal(only_output(sites.far)->bytes[1], 0xb8 | 0x03);
	assert_true(checksums_hold(only_output(sites.far)));
}

static struct datagram sealed_by(struct firewall *firewall, unsigned core)
{
	struct packet packet = crossing(TP_IPV4, 8);

	packet.from.port += core;
	firewall_forget(firewall);
	firewall_receive_packet(firewall, core, packet);
	firewall_settle(firewall);
	return *only_output(firewall);
}

static void no_iv_or_number_repeats_across_cores_commits_and_restarts(UNUSED void **state)
{
	for (enum tp_cipher cipher = TP_AES128_GCM; cipher <= TP_AES128_CBC; cipher += 4) {
		char *changes = site_changes((struct tunnel_setup){.cipher = cipher}, false);
		uint64_t nonces[12];
		uint32_t sequence = 0;
		unsigned count = 0;

		for (unsigned run = 0; run < 2; run++) {
			struct firewall *firewall = firewall_start_with(
				(struct setup){.express_cores = 2}, "%s", changes);

			for (unsigned i = 0; i < 6; i++, count++) {
				struct datagram esp = sealed_by(firewall, i % 2);

				assert_true(esp_sequence(&esp) > sequence);
				sequence = esp_sequence(&esp);
				nonces[count] = esp_nonce(&esp);
				for (unsigned before = 0; before < count; before++)
					assert_int_not_equal(nonces[before], nonces[count]);
				if (i == 2) {
					firewall_commit(firewall, "'interfaces': {}");
					firewall_commit(firewall, changes);
				}
			}
			/* The next starts as after a crash, since this one has not stopped. */
		}
		free(changes);
		stop_and_forget(NULL);
	}
}

static void nonces_rise_without_the_file_or_without_the_clock(UNUSED void **state)
{
	const uint64_t day_ms = 86400000, now_ms = 21000 * day_ms;
	struct tp_ledger *first = tp_ledger_open(".", now_ms);
	uint64_t used = tp_ledger_first_nonce(first, 1, 0) + (UINT64_C(1) << 37);

	assert_true(tp_ledger_note_nonce(first, used));
	tp_ledger_save(first);

	struct tp_ledger *set_back = tp_ledger_open(".", 0);
	struct tp_ledger *reinstalled = tp_ledger_open(NULL, now_ms + day_ms);

	assert_true(tp_ledger_first_nonce(set_back, 1, 0) > used);
	assert_true(tp_ledger_first_nonce(reinstalled, 1, 0) > used);
	tp_ledger_close(first);
	tp_ledger_close(set_back);
	tp_ledger_close(reinstalled);
}

static void a_restart_lets_in_no_replay_until_the_tunnel_is_rewound(UNUSED void **state)
{
	struct sites sites = sites_start((struct tunnel_setup){0});
	struct datagram esp = sealed(sites.near, crossing(TP_IPV4, 8));
	char *changes = site_changes((struct tunnel_setup){0}, true);

	stop_and_forget(NULL);

	struct firewall *far = firewall_start("%s", changes);

	assert_fate(send_on(far, OUTSIDE, &esp), TP_PASS);
	stop_firewalls(NULL);
	far = firewall_start("%s", changes);
	free(changes);
	assert_fate(send_on(far, OUTSIDE, &esp), TP_DROP_ESP_REPLAYED);
	tp_tunnel_reset_manual(far->pipeline, far->pipeline->snapshot->tunnels[0]);
	assert_fate(send_on(far, OUTSIDE, &esp), TP_DROP_ESP_REPLAYED);
	tp_tunnel_rewind(far->pipeline, far->pipeline->snapshot->tunnels[0]);
	assert_fate(send_on(far, OUTSIDE, &esp), TP_PASS);
}

static void run_pair(struct pair *pair, unsigned ms)
{
	for (unsigned passed = 0; passed < ms; passed += TP_TUNNEL_TICK_MS) {
		pair_run(pair, TP_TUNNEL_TICK_MS);
		tp_tunnels_tend(pair->a.firewall->pipeline, pair->a.firewall->now_ms);
		tp_tunnels_tend(pair->b.firewall->pipeline, pair->b.firewall->now_ms);
	}
}

static void a_takeover_goes_on_ahead_of_what_the_peer_has_seen(UNUSED void **state)
{
	char *near = site_changes((struct tunnel_setup){0}, false);
	struct firewall *far = sites_start((struct tunnel_setup){0}).far;
	struct pair *pair = pair_start(near);
	struct firewall *master = pair->a.firewall;

	free(near);
	count_from((struct sites){master, far}, 100000000);
	assert_true(tunnels_through(master, far, crossing(TP_IPV4, 8)));

	uint64_t nonce = esp_nonce(only_output(master));
	struct datagram reply = sealed(far, answer_to(crossing(TP_IPV4, 8)));

	assert_fate(send_on(master, OUTSIDE, &reply), TP_PASS);
	run_pair(pair, 1200);
	master = take_over(pair, &pair->b);
	assert_true(tunnels_through(master, far, crossing(TP_IPV4, 8)));
	assert_int_not_equal(esp_nonce(only_output(master)) >> 60, nonce >> 60);
	assert_fate(send_on(master, OUTSIDE, &reply), TP_DROP_ESP_REPLAYED);
	assert_true(tunnels_through(far, master, answer_to(crossing(TP_IPV4, 8))));
}

static void after_a_split_the_master_catches_up_with_what_the_other_sent(UNUSED void **state)
{
	char *near = site_changes((struct tunnel_setup){0}, false);
	struct pair *pair = pair_start(near);
	struct firewall *far = sites_start((struct tunnel_setup){0}).far;

	free(near);
	run_pair(pair, 100);
	assert_true(tunnels_through(take_over(pair, &pair->b), far, crossing(TP_IPV4, 8)));
	side_become(&pair->b, TP_STANCE_STANDBY);
	pair_connect(pair, true);
	run_pair(pair, 100);
	assert_true(tunnels_through(pair->a.firewall, far, crossing(TP_IPV4, 8)));
}

#define NEGOTIATED \
	"'interfaces': {'site': {'zone': 'dmz', 'tunnel': {'interface': 'outside'," \
	"'peer': '198.51.100.7', 'ike': {'pre-shared-key': 'open sesame'}}}}"

static struct tp_sa *install_negotiated(struct firewall *firewall, uint32_t spi)
{
	const struct tp_interface *tunnel = firewall->pipeline->snapshot->tunnels[0];
	struct tp_sa_terms *terms = tp_terms_create(1);
	struct tp_error error;

	terms->spi = spi;
	terms->direction = TP_OUTBOUND;
	terms->key[0] = (uint8_t)spi;
	terms->local = tunnel->config->tunnel->local;
	terms->peer = tunnel->config->tunnel->peer;
	terms->lifetime_ms = 60000;
	terms->selectors[0] = tp_selector_of((struct tp_selector_config){0});

	struct tp_sa *sa = tp_tunnel_install(firewall->pipeline, tunnel, terms, &error);

	tp_terms_free(terms);
	return sa;
}

static void a_standby_has_the_negotiated_keys_while_the_master_has(UNUSED void **state)
{
	struct pair *pair = pair_start(NEGOTIATED);
	struct firewall *master = pair->a.firewall, *standby = pair->b.firewall;

	run_pair(pair, 20);

	struct tp_sa *old = install_negotiated(master, 1001),
		     *new = install_negotiated(master, 1002);

	run_pair(pair, 100);
	assert_true(tp_terms_agree(newest_sa(standby, TP_OUTBOUND)->terms, new->terms));
	assert_true(tp_terms_agree(newest_sa(standby, TP_OUTBOUND)->older->terms, old->terms));
	tp_tunnel_remove(master->pipeline, old);
	run_pair(pair, 100);
	assert_null(newest_sa(standby, TP_OUTBOUND)->older);
	tend(take_over(pair, &pair->b), 60000);
	assert_null(newest_sa(standby, TP_OUTBOUND));
}

static void a_tunnel_has_room_for_only_so_many_keys(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NEGOTIATED);

	for (unsigned i = 0; i < TP_MOST_SAS_OF_TUNNEL; i++)
		assert_non_null(install_negotiated(firewall, 1000 + i));
	assert_null(install_negotiated(firewall, 999));
}

static void answer_ike(void *context, const struct tp_datagram *datagram)
{
	const struct tp_endpoints *ends = &datagram->ends;

	tp_post_send(context, &(struct tp_datagram){{ends->destination, ends->source,
						     ends->destination_port, ends->source_port},
						    datagram->payload});
}

static void only_the_peer_reaches_ike(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NEGOTIATED);
	struct packet request = udp(end_at("198.51.100.7", 500), end_at("203.0.113.1", 500));

	request.size = 300;
	assert_fate(send_packet(firewall, request), TP_PASS);
	tp_post_collect(firewall->pipeline, answer_ike, firewall->pipeline);
	firewall_settle(firewall);
	assert_true(same_end(destination_of(only_output(firewall)), request.from));
	assert_int_equal(only_output(firewall)->size, 328);
	assert_true(checksums_hold(only_output(firewall)));
	request.from = end_at("198.51.100.8", 500);
	assert_fate(send_packet(firewall, request), TP_DROP_HOST_DENIED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TUNNEL_TEST(every_algorithm_carries_both_families_in_either),
		TUNNEL_TEST(a_changed_packet_is_refused_wherever_the_change_is),
		TUNNEL_TEST(a_packet_that_is_cut_short_is_refused),
		TUNNEL_TEST(each_number_passes_once_however_late_within_the_window),
		TUNNEL_TEST(a_copy_within_one_burst_is_refused),
		TUNNEL_TEST(only_extended_numbers_go_past_32_bits),
		TUNNEL_TEST(selectors_hold_both_ways),
		TUNNEL_TEST(an_error_from_outside_the_selectors_goes_with_its_flow),
		TUNNEL_TEST(a_tunnel_without_keys_leaks_nothing),
		TUNNEL_TEST(a_tunnel_that_is_down_gives_way_only_to_another),
		TUNNEL_TEST(no_policy_steers_a_tunnels_traffic_into_the_clear),
		TUNNEL_TEST(an_open_session_waits_when_its_route_leaves_the_tunnel),
		TUNNEL_TEST(a_tunnel_is_down_while_its_link_is),
		TUNNEL_TEST(a_full_size_packet_arrives_or_is_answered),
		TUNNEL_TEST(with_a_full_mtu_the_esp_is_fragmented_and_joined),
		TUNNEL_TEST(a_narrow_link_on_the_way_is_heeded_for_a_while),
		TUNNEL_TEST(the_class_is_copied_out_and_congestion_in),
		TUNNEL_TEST(no_iv_or_number_repeats_across_cores_commits_and_restarts),
		TUNNEL_TEST(nonces_rise_without_the_file_or_without_the_clock),
		TUNNEL_TEST(a_restart_lets_in_no_replay_until_the_tunnel_is_rewound),
		TUNNEL_TEST(a_takeover_goes_on_ahead_of_what_the_peer_has_seen),
		TUNNEL_TEST(after_a_split_the_master_catches_up_with_what_the_other_sent),
		TUNNEL_TEST(a_standby_has_the_negotiated_keys_while_the_master_has),
		TUNNEL_TEST(a_tunnel_has_room_for_only_so_many_keys),
		TUNNEL_TEST(only_the_peer_reaches_ike),
	};

	return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
