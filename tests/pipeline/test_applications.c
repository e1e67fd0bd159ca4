/* Policies that name applications. */
#include "pipeline/rule_file.h"

#define ALL_LOGS "'log': ['open', 'close', 'deny']"
/* SSH is permitted, and the default policy denies the rest. */
#define ONLY_SSH \
	"'default-policy': {'log': ['deny']}, 'policies': [" \
	"{'name': 'shell', 'application': ['ssh'], 'action': 'permit', " ALL_LOGS "}]"
#define ALL_BUT(application, action) \
	"'policies': [{'name': 'bad', 'application': ['" application "'], 'action': '" action \
	"', " ALL_LOGS "}, {'name': 'rest', 'action': 'permit', " ALL_LOGS "}]"

enum {
	MOST_PACKETS = 16,
	MOST_BYTES = 16384,
};

static const char banner[] = "SSH-2.0-OpenSSH_9.2p1\r\n";
static const char request[] = "GET / HTTP/1.1\r\nHost: www.youtube.com\r\n\r\n";
static const char nonsense[] = "nothing that anybody knows, said at length";

static struct talk open_talk(struct firewall *firewall, enum tp_family family, unsigned number)
{
	return talk_open(firewall, end_at(clients[family].address, 40000 + number),
			 end_at(servers[family].address, 4242));
}

static uint64_t hits_of(const struct firewall *firewall, uint32_t policy)
{
	return tp_slow_policy_use(firewall->pipeline->slow[0], firewall->pipeline->snapshot, policy)
		->hits;
}

static size_t memory_of(const struct firewall *firewall)
{
	return firewall->pipeline->slow[0]->budget.used;
}

static void assert_only_event(const struct firewall *firewall, enum tp_event_kind kind,
			      const char *policy, const char *application)
{
	assert_int_equal(firewall->event_count, 1);
	assert_int_equal(firewall->events[0].kind, kind);
	assert_string_equal(firewall->events[0].policy, policy);
	assert_string_equal(firewall->events[0].application, application);
}

static void a_permitted_application_is_logged_once_known_and_goes_express(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		ONLY_SSH ", 'nat': {'source': [{'name': 'n', 'translate': 'interface'}]}");

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct talk talk = open_talk(firewall, family, 0);

		assert_false(talk_is_express(&talk));
		assert_int_equal(hits_of(firewall, 0), family);
		assert_fate(talk_say(&talk, TP_TO_CLIENT, banner), TP_PASS);
		assert_only_event(firewall, TP_EVENT_OPEN, "shell", "ssh");
		assert_int_equal(hits_of(firewall, 0), family + 1);
		assert_true(talk_is_express(&talk));
		assert_int_equal(memory_of(firewall), 0);
	}
	assert_int_equal(firewall->pipeline->slow[0]->role.counters->tallies[TP_TALLY_IDENTIFIED],
			 2);
}

static void the_packet_that_reveals_a_denied_application_never_leaves(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALL_BUT("youtube", "deny"));
	struct talk talk = open_talk(firewall, TP_IPV4, 0);

	assert_fate(talk_say(&talk, TP_TO_SERVER, request), TP_DROP_POLICY_DENY);
	assert_int_equal(firewall->frame_count, 0);
	assert_only_event(firewall, TP_EVENT_DENY, "bad", "youtube");
	assert_fate(talk_say(&talk, TP_TO_CLIENT, nonsense), TP_DROP_POLICY_DENY);
	assert_int_equal(memory_of(firewall), 0);

	firewall_wait(firewall, 35000);
	assert_int_equal(session_count(firewall), 0);
	assert_int_equal(firewall->event_count, 0);
	assert_int_equal(hits_of(firewall, 0), 1);
	assert_int_equal(hits_of(firewall, 1), 0);
}

static void a_rejected_application_has_both_ends_reset(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALL_BUT("ssh", "reject"));
	struct talk talk = open_talk(firewall, TP_IPV6, 0);

	assert_fate(talk_say(&talk, TP_TO_SERVER, banner), TP_DROP_POLICY_REJECT);
	assert_only_event(firewall, TP_EVENT_REJECT, "bad", "ssh");
	assert_int_equal(firewall->frame_count, 2);
	for (size_t i = 0; i < 2; i++)
		assert_true(segment_of(&firewall->frames[i].datagram).flags & RST);
}

static void the_first_policy_that_fits_wins(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'off', 'application': ['http'], 'action': 'deny',"
		"              'disabled': true},"
		"{'name': 'web', 'application': ['http'], 'action': 'permit', " ALL_LOGS "},"
		"{'name': 'video', 'application': ['youtube'], 'action': 'deny'}]");
	struct talk talk = open_talk(firewall, TP_IPV4, 0);

	assert_fate(talk_say(&talk, TP_TO_SERVER, request), TP_PASS);
	assert_only_event(firewall, TP_EVENT_OPEN, "web", "youtube");
}

static void a_flow_that_nothing_could_permit_is_refused_at_once(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'a', 'application': ['ssh', 'rdp'], 'action': 'deny'},"
		"{'name': 'b', 'application': ['ssh'], 'action': 'permit'},"
		"{'name': 'c', 'application': ['tls'], 'service': ['tcp/443'], 'action': 'permit'},"
		"{'name': 'd', 'action': 'reject'},"
		"{'name': 'e', 'application': ['http'], 'action': 'permit'}]");

	assert_fate(send_packet(firewall, syn(clients[TP_IPV4], servers[TP_IPV4])),
		    TP_DROP_POLICY_REJECT);
	assert_int_equal(session_count(firewall), 0);
}

static void flows_that_no_such_policy_matches_are_left_alone(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct talk talk = open_talk(firewall, TP_IPV4, 0);

	assert_null(firewall->pipeline->inspection.applications);
	firewall_commit(firewall,
			"'policies': [{'name': 'a', 'service': ['tcp/4242'], 'action': 'permit'},"
			"{'name': 'b', 'application': ['ssh'], 'action': 'deny'}]");
	assert_true(talk_is_express(&talk));
	talk = open_talk(firewall, TP_IPV4, 1);
	assert_true(talk_is_express(&talk));
	assert_int_equal(memory_of(firewall), 0);
}

static void an_unknown_flow_passes_only_so_many_packets(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ONLY_SSH);
	struct packet datagram =
		udp_with(clients[TP_IPV4], servers[TP_IPV4], nonsense, sizeof(nonsense));
	struct talk talk = open_talk(firewall, TP_IPV4, 0);
	struct packet segment = talk_next(&talk, TP_TO_SERVER, nonsense, sizeof(nonsense));
	unsigned passed = 0;

	/* A segment counts each time that it is sent. */
	for (unsigned i = 1; i < MOST_PACKETS; i++)
		assert_fate(send_packet(firewall, segment), TP_PASS);
	assert_fate(send_packet(firewall, segment), TP_DROP_POLICY_DENY);
	assert_only_event(firewall, TP_EVENT_DENY, "default-policy", "unknown");

	for (unsigned i = 0; i < 3 * MOST_PACKETS; i++)
		passed += send_packet(firewall, datagram) == TP_PASS;
	assert_in_range(passed, 1, MOST_PACKETS - 1);
}

static void an_unknown_flow_passes_only_so_many_bytes(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ONLY_SSH);
	struct talk talk = open_talk(firewall, TP_IPV4, 0);
	char block[1400];

	memset(block, '~', sizeof(block));
	for (size_t i = 0; i < MOST_BYTES / sizeof(block); i++)
		assert_fate(talk_send(&talk, TP_TO_SERVER, block, sizeof(block)), TP_PASS);
	assert_fate(talk_send(&talk, TP_TO_SERVER, block, sizeof(block)), TP_DROP_POLICY_DENY);
}

static void a_permitted_unknown_flow_goes_express_in_the_end(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALL_BUT("ssh", "deny"));
	struct talk talk = open_talk(firewall, TP_IPV4, 0);

	for (unsigned i = 0; i < MOST_PACKETS; i++)
		assert_fate(talk_say(&talk, i % 2, nonsense), TP_PASS);
	assert_true(talk_is_express(&talk));
	assert_int_equal(hits_of(firewall, 1), 1);
}

static void a_first_datagram_can_decide(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALL_BUT("icmp", "deny"));
	struct packet packet = ping(clients[TP_IPV6], servers[TP_IPV6]);

	assert_fate(send_packet(firewall, ping(clients[TP_IPV4], servers[TP_IPV4])),
		    TP_DROP_POLICY_DENY);
	assert_only_event(firewall, TP_EVENT_DENY, "bad", "icmp");
	assert_true(passes(firewall, packet));
	assert_only_event(firewall, TP_EVENT_OPEN, "rest", "icmpv6");
	assert_true(passes(firewall, packet));
	assert_int_equal(totals_of(firewall).express, 1);
}

static void segments_are_read_in_order(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALL_BUT("youtube", "deny"));

	for (unsigned cut = 1; cut < strlen(request); cut++) {
		struct talk talk = open_talk(firewall, TP_IPV4, cut);
		struct packet first = talk_next(&talk, TP_TO_SERVER, request, cut);

		assert_fate(send_packet(firewall, talk_next(&talk, TP_TO_SERVER, request + cut,
							    strlen(request) - cut)),
			    TP_PASS);
		assert_fate(send_packet(firewall, first), TP_DROP_POLICY_DENY);
	}
}

static void a_session_that_ends_unidentified_is_still_logged(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ONLY_SSH);

	assert_true(passes(firewall, syn(clients[TP_IPV4], servers[TP_IPV4])));
	assert_int_equal(firewall->event_count, 0);
	firewall_wait(firewall, 120000);
	assert_int_equal(firewall->event_count, 2);
	assert_int_equal(firewall->events[0].kind, TP_EVENT_OPEN);
	assert_int_equal(firewall->events[1].kind, TP_EVENT_CLOSE);
	assert_int_equal(memory_of(firewall), 0);
}

static void a_commit_judges_sessions_by_their_applications(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALL_BUT("rdp", "deny"));
	struct talk shell = open_talk(firewall, TP_IPV4, 0), web = open_talk(firewall, TP_IPV4, 1);
	struct talk silent = open_talk(firewall, TP_IPV4, 2);

	assert_fate(talk_say(&shell, TP_TO_SERVER, banner), TP_PASS);
	assert_fate(talk_say(&web, TP_TO_SERVER, request), TP_PASS);
	assert_int_equal(firewall_commit(firewall, ONLY_SSH), 1);
	assert_true(talk_is_express(&shell));
	assert_fate(talk_say(&web, TP_TO_SERVER, request), TP_DROP_TCP_NO_SESSION);
	assert_false(talk_is_express(&silent));

	assert_int_equal(firewall_commit(firewall, NO_CHANGES), 0);
	assert_true(talk_is_express(&silent));
	assert_int_equal(hits_of(firewall, 0), 1);
	assert_int_equal(memory_of(firewall), 0);
}

static void a_commit_has_older_sessions_identified(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct talk talk = open_talk(firewall, TP_IPV4, 0);

	assert_fate(talk_say(&talk, TP_TO_SERVER, request), TP_PASS);
	assert_int_equal(firewall_commit(firewall, ALL_BUT("http", "deny")), 0);
	assert_fate(talk_say(&talk, TP_TO_SERVER, request), TP_DROP_POLICY_DENY);
}

static void a_name_passes_its_own_policys_filter_or_else_all_that_may_apply(UNUSED void **state)
{
	static const char query[] = "\x12\x34\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00"
				    "\x03www\x07youtube\x03"
				    "com\x00\x00\x01\x00\x01";
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'a', 'application': ['http'], 'action': 'permit',"
		"              'filter': {'block': ['example.org']}},"
		"{'name': 'b', 'action': 'permit', 'filter': {'block': ['youtube.com']}}]");
	struct talk other = open_talk(firewall, TP_IPV4, 0), own = open_talk(firewall, TP_IPV4, 1);
	struct end resolver = end_at(servers[TP_IPV4].address, 4242);

	assert_fate(talk_say(&other, TP_TO_SERVER, request), TP_PASS);
	assert_fate(talk_say(&own, TP_TO_SERVER, "GET / HTTP/1.1\r\nHo"), TP_PASS);
	assert_fate(talk_say(&own, TP_TO_SERVER, "st: example.org\r\n\r\n"), TP_DROP_FILTER);
	/* The filter knows a query on any port, but nDPI does not. */
	assert_fate(send_packet(firewall,
				udp_with(clients[TP_IPV4], resolver, query, sizeof(query) - 1)),
		    TP_DROP_FILTER);
}

static void rules_see_the_first_bytes_as_strictly_as_any_policy_may_ask(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'ips': {'rules': ['%s']}, 'policies': ["
		"{'name': 'a', 'application': ['ssh'], 'action': 'permit'},"
		"{'name': 'b', 'application': ['http'], 'action': 'permit', 'ips': {'mode': "
		"'block'}},"
		"{'name': 'c', 'action': 'permit', 'ips': {'mode': 'alert'}}]",
		rule_file("drop tcp any any -> any any (content:\"/evil HTTP\"; sid:1;)\n"));
	struct talk web = open_talk(firewall, TP_IPV4, 0), shell = open_talk(firewall, TP_IPV4, 1);
	struct talk odd = open_talk(firewall, TP_IPV4, 2), late = open_talk(firewall, TP_IPV4, 3);

	assert_fate(talk_say(&web, TP_TO_SERVER, "GET /ev"), TP_PASS);
	assert_fate(talk_say(&web, TP_TO_SERVER, "il HTTP/1.1\r\nHost: a\r\n\r\n"), TP_DROP_IPS);
	assert_fate(talk_say(&odd, TP_TO_SERVER, "so /evil HTTP"), TP_DROP_IPS);

	assert_fate(talk_say(&shell, TP_TO_SERVER, "SSH-2.0-a /evil HTTP\r\n"), TP_PASS);
	assert_string_equal(alerts_of(firewall), "");
	assert_true(talk_is_express(&shell));

	for (unsigned i = 0; i < MOST_PACKETS; i++)
		assert_fate(talk_say(&late, i % 2, nonsense), TP_PASS);
	assert_fate(talk_say(&late, TP_TO_SERVER, "so /evil HTTP"), TP_PASS);
	assert_string_equal(alerts_of(firewall), "1");
}

static void without_memory_nothing_passes_unidentified(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'inspection': {'memory': 1}, " ALL_BUT("ssh", "deny"));
	struct packet packet = udp_with(clients[TP_IPV4], end_at(servers[TP_IPV4].address, 4242),
					nonsense, sizeof(nonsense));
	enum tp_drop fate = TP_PASS;

	for (packet.from.port = 40000; fate == TP_PASS && packet.from.port < 44000;
	     packet.from.port++)
		fate = send_packet(firewall, packet);
	assert_fate(fate, TP_DROP_INSPECTION_OVERFLOW);
	assert_in_range(memory_of(firewall), 1 << 19, 1 << 20);

	firewall_wait(firewall, 600000);
	assert_int_equal(memory_of(firewall), 0);
	assert_true(passes(firewall, packet));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_permitted_application_is_logged_once_known_and_goes_express),
		FIREWALL_TEST(the_packet_that_reveals_a_denied_application_never_leaves),
		FIREWALL_TEST(a_rejected_application_has_both_ends_reset),
		FIREWALL_TEST(the_first_policy_that_fits_wins),
		FIREWALL_TEST(a_flow_that_nothing_could_permit_is_refused_at_once),
		FIREWALL_TEST(flows_that_no_such_policy_matches_are_left_alone),
		FIREWALL_TEST(an_unknown_flow_passes_only_so_many_packets),
		FIREWALL_TEST(an_unknown_flow_passes_only_so_many_bytes),
		FIREWALL_TEST(a_permitted_unknown_flow_goes_express_in_the_end),
		FIREWALL_TEST(a_first_datagram_can_decide),
		FIREWALL_TEST(segments_are_read_in_order),
		FIREWALL_TEST(a_session_that_ends_unidentified_is_still_logged),
		FIREWALL_TEST(a_commit_judges_sessions_by_their_applications),
		FIREWALL_TEST(a_commit_has_older_sessions_identified),
		FIREWALL_TEST(a_name_passes_its_own_policys_filter_or_else_all_that_may_apply),
		FIREWALL_TEST(rules_see_the_first_bytes_as_strictly_as_any_policy_may_ask),
		FIREWALL_TEST(without_memory_nothing_passes_unidentified),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
