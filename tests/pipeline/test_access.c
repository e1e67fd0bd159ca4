/* Users, schedules and DSCP, as new flows and open sessions meet them. */
#include "pipeline/pair.h"

#include "base/calendar.h"
#include "pipeline/access/present.h"
#include "policy/shadow.h"

#define PERMIT(name, keys) \
	"{'name': '" name "', 'action': 'permit', 'log': ['open', 'close'], " keys "}"
#define STAFF PERMIT("staff", "'user': ['group/Staff', 'CAROL']")
#define OFFICE \
	"'schedules': {'office': {'time-zone': 'UTC'," \
	"                         'weekly': [{'start': '08:00', 'end': '17:00'}]}}, "
#define PORTAL(keys) \
	"'users': {'portal': {" keys "}}," \
	"'zones': {'inside': {'host-inbound': ['sign-in']}}, 'policies': [" STAFF "]"

/* Makes this the only person, at the client's addresses. NULL is nobody. */
static uint64_t sign_in(struct firewall *firewall, const char *user, const char *group)
{
	struct tp_sign_in person = {
		.user = user, .groups = {&group, group != NULL}, .source = "test", .until = 1};
	struct tp_sign_ins all = {0};

	for (enum tp_family family = 0; user && family < TP_FAMILIES; family++) {
		tp_address_parse(clients[family].address, &person.address);
		tp_sign_ins_append(&all, &person);
	}

	struct tp_people *people = tp_people_create(&all, 0, &firewall->pipeline->table.secret);

	tp_sign_ins_clear(&all);
	firewall_forget(firewall);
	return tp_people_change(firewall->pipeline, people, firewall_patience(firewall));
}

/* Also lets the cores' clock pass, but for the first time. */
static uint64_t go_to(struct firewall *firewall, const char *time_of_day)
{
	struct tp_pipeline *pipeline = firewall->pipeline;
	int64_t unix_s;

	assert_true(tp_moment_parse(text("2027-01-04T%sZ", time_of_day), &unix_s));
	if (pipeline->calendar_s != 0)
		firewall_wait(firewall, (uint64_t)(unix_s - pipeline->calendar_s) * 1000);
	pipeline->unix_offset_ms = unix_s * 1000 - (int64_t)firewall->now_ms;
	return tp_schedules_follow(pipeline, unix_s, firewall_patience(firewall));
}

static struct packet flow(enum tp_family family, unsigned port)
{
	return udp(clients[family], end_at(servers[family].address, port));
}

static struct packet marked(struct packet packet, unsigned dscp)
{
	packet.traffic_class = (uint8_t)(dscp << 2 | 1);
	return packet;
}

static void a_policy_asks_for_a_user_or_a_group(UNUSED void **state)
{
	struct firewall *firewall = firewall_start("'policies': [" STAFF "]");

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		sign_in(firewall, NULL, NULL);
		assert_fate(send_packet(firewall, flow(family, 1)), TP_DROP_POLICY_DENY);
		sign_in(firewall, "staff", "carol");
		assert_fate(send_packet(firewall, flow(family, 1)), TP_DROP_POLICY_DENY);
		sign_in(firewall, "carol", NULL);
		assert_true(passes(firewall, flow(family, 1)));
		sign_in(firewall, "alice", "staff");
		assert_true(passes(firewall, flow(family, 2)));
		assert_string_equal(firewall->events[0].user, "alice");
		assert_fate(send_packet(firewall, udp(dmz_hosts[family], servers[family])),
			    TP_DROP_POLICY_DENY);
	}
}

static void a_user_who_leaves_takes_the_sessions_that_needed_one(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [" PERMIT("dns", "'service': ['udp/53']") "," STAFF "]");

	sign_in(firewall, "alice", "staff");
	assert_true(passes(firewall, flow(TP_IPV4, 53)) && passes(firewall, flow(TP_IPV6, 1)));
	assert_int_equal(sign_in(firewall, "alice", "staff"), 0);
	assert_int_equal(sign_in(firewall, "bob", "staff"), 1);
	assert_int_equal(firewall->events[0].end_reason, TP_END_SIGN_IN);
	assert_string_equal(firewall->events[0].user, "alice");
	assert_true(passes(firewall, flow(TP_IPV4, 1)));
	assert_int_equal(sign_in(firewall, "bob", "guests"), 1);
	assert_int_equal(sign_in(firewall, NULL, NULL), 0);
	assert_int_equal(session_count(firewall), 1);
}

static void signing_in_ends_what_only_the_unknown_may_do(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'policies': [" PERMIT("guests", "'user': ['unknown']") "]");

	assert_true(passes(firewall, flow(TP_IPV4, 1)));
	assert_int_equal(sign_in(firewall, "alice", NULL), 1);
}

static void another_router_has_no_users(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [" STAFF "], 'routers': {'red': {}}, 'routes': [], 'neighbors': [],"
		"'zones': {'inside': {'router': 'red'}, 'outside': {'router': 'red'}},"
		"'interfaces': {'inside': {'addresses': ['10.1.0.1/24']}}");

	sign_in(firewall, "carol", NULL);
	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], end_at("203.0.113.5", 1))),
		    TP_DROP_POLICY_DENY);
}

static const char *redirection(struct firewall *firewall, enum tp_family family,
			       const char *request)
{
	struct packet packet = syn(clients[family], servers[family]);

	assert_fate(send_packet(firewall, packet), TP_DROP_SIGN_IN_NEEDED);

	struct packet answer = segment_of(only_output(firewall));

	assert_int_equal(answer.flags, SYN | ACK);
	assert_true(same_end(answer.from, servers[family]));
	packet = (struct packet){packet.from,
				 packet.to,
				 IPPROTO_TCP,
				 .ttl = 64,
				 .flags = ACK,
				 .sequence = answer.acknowledged,
				 .acknowledged = answer.sequence,
				 .payload = request,
				 .size = (uint16_t)strlen(request)};
	send_packet(firewall, packet);
	assert_int_equal(segment_of(only_output(firewall)).flags, RST);
	packet.acknowledged++;
	assert_fate(send_packet(firewall, packet), TP_DROP_SIGN_IN_NEEDED);
	assert_int_equal(segment_of(only_output(firewall)).flags, FIN | ACK);
	assert_int_equal(session_count(firewall), 0);
	return strstr(output_text(firewall), "Location: ") + strlen("Location: ");
}

static void plain_http_is_sent_to_the_page(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(PORTAL(""));

	assert_string_equal(
		redirection(firewall, TP_IPV4, "GET /a?b=\"<c> HTTP/1.1\r\nHost: x.test\r\n\r\n"),
		"https://10.0.1.1/?to=http%3A%2F%2Fx.test%2Fa%3Fb%3D%22%3Cc%3E\r\n\r\n");
	assert_string_equal(
		redirection(firewall, TP_IPV6, "POST / HTTP/1.1\r\nHost: x.test\r\n\r\n"),
		"https://[2001:db8:1::1]/\r\n\r\n");
	firewall_commit(firewall, PORTAL("'host': 'fw.test', 'port': 8443"));

	char path[901] = "";

	memset(path, '%', sizeof(path) - 1);

	char request[1000];

	snprintf(request, sizeof(request), "GET /%s HTTP/1.1\r\nHost: x\r\n\r\n", path);
	assert_string_equal(redirection(firewall, TP_IPV4, request),
			    "https://fw.test:8443/\r\n\r\n");
}

static void nothing_else_is_sent_there(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(PORTAL(""));
	struct end client = clients[TP_IPV4], server = servers[TP_IPV4];

	assert_fate(send_packet(firewall, syn(client, end_at(server.address, 443))),
		    TP_DROP_POLICY_DENY);
	assert_fate(send_packet(firewall, syn(dmz_hosts[TP_IPV4], server)), TP_DROP_POLICY_DENY);
	sign_in(firewall, "mallory", NULL);
	assert_fate(send_packet(firewall, syn(client, server)), TP_DROP_POLICY_DENY);
	assert_int_equal(firewall->frame_count, 0);
}

static void sessions_end_with_their_schedule_unless_they_may_finish(UNUSED void **state)
{
	static const char policies[] = OFFICE "'policies': [" PERMIT(
		"strict",
		"'service': ['udp/1'], 'schedule': "
		"'office'") "," PERMIT("lenient", "'schedule': 'office', 'let-finish': true") "]";
	struct firewall *firewall = firewall_start("%s", policies);

	go_to(firewall, "07:59:59");
	assert_fate(send_packet(firewall, flow(TP_IPV4, 2)), TP_DROP_POLICY_DENY);
	go_to(firewall, "16:59:50");
	assert_true(passes(firewall, flow(TP_IPV4, 2)) && passes(firewall, flow(TP_IPV4, 1)));
	assert_int_equal(go_to(firewall, "17:00:00"),
			 0); /* The second has taken over from the first. */
	assert_int_equal(firewall_commit(firewall, policies), 0);
	assert_true(passes(firewall, flow(TP_IPV4, 2)));
	assert_fate(send_packet(firewall, flow(TP_IPV4, 3)), TP_DROP_POLICY_DENY);
	assert_int_equal(firewall_commit(firewall, OFFICE "'policies': [" PERMIT(
							   "lenient", "'schedule': 'office'") "]"),
			 2);
}

static void a_schedule_ends_sessions_as_it_begins_and_ends(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		OFFICE
		"'flow': {'timeouts': {'udp': 86400}},"
		"'policies': [{'name': 'no-games', 'service': ['udp/1'], 'schedule': 'office', "
		"'action': 'deny'}," PERMIT("games", "'service': ['udp/1']") "," PERMIT(
			"work", "'schedule': 'office'") "]");

	go_to(firewall, "07:59:59");
	assert_true(passes(firewall, flow(TP_IPV4, 1)));
	assert_int_equal(go_to(firewall, "08:00:00"), 1);
	assert_true(passes(firewall, flow(TP_IPV6, 2)));
	assert_int_equal(go_to(firewall, "16:59:59"), 0);
	firewall_forget(firewall);
	assert_int_equal(go_to(firewall, "17:00:00"), 1);
	assert_int_equal(firewall->events[0].end_reason, TP_END_SCHEDULE);
}

#define VOICE \
	OFFICE "'policies': [" PERMIT( \
		"voice", "'dscp': ['ef', 40], 'schedule': 'office', 'let-finish': true") "]"

static void the_first_packets_dscp_and_time_outlast_a_failover(UNUSED void **state)
{
	struct pair *pair = pair_start(VOICE);
	struct firewall *first = pair->a.firewall, *second = pair->b.firewall;

	go_to(first, "16:59:58");
	go_to(second, "16:59:58");
	assert_fate(send_packet(first, marked(flow(TP_IPV6, 1), 34)), TP_DROP_POLICY_DENY);
	assert_fate(send_packet(first, marked(flow(TP_IPV6, 1), 46)), TP_PASS);
	pair_connect(pair, false);
	go_to(first, "17:00:05");
	go_to(second, "17:00:05");
	pair_connect(pair, true);
	pair_run(pair, 200);
	assert_int_equal(firewall_commit(take_over(pair, &pair->b), VOICE), 0);
	assert_fate(send_packet(second, flow(TP_IPV6, 1)), TP_PASS);
}

static void dscp_is_stamped_alike_on_both_paths(UNUSED void **state)
{
	static const char *const modes[] = {"both", "off"};

	for (unsigned i = 0; i < 2 * TP_FAMILIES; i++) {
		struct firewall *firewall = firewall_start_with(
			(struct setup){.shared_cores = 1},
			"'policies': [" PERMIT("p", "'express': '%s', 'set-dscp': {'to-server': "
						    "'af41', 'to-client': 0}") "]",
			modes[i / 2]);
		struct packet packets[] = {flow(i % 2, 1), flow(i % 2, 1),
					   answer_to(flow(i % 2, 1)),
					   syn(clients[i % 2], servers[i % 2]),
					   answer_to(syn(clients[i % 2], servers[i % 2]))};

		for (size_t j = 0; j < TP_COUNT(packets); j++) {
			bool is_request = same_end(packets[j].from, clients[i % 2]);

			assert_fate(send_packet(firewall, marked(packets[j], 63)), TP_PASS);
			assert_true(has_sent_only(
				firewall, one_hop_on(marked(packets[j], is_request ? 34 : 0))));
		}
		assert_int_equal(totals_of(firewall).express, i < 2 ? 2 : 0);
		firewall_commit(firewall, "'policies': [" PERMIT("p", "'from': ['inside']") "]");
		assert_true(passes(firewall, marked(packets[0], 63)));
	}
}

static void a_gateways_connection_is_its_parents_user_and_direction(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS_WITH(
		", 'user': ['alice'], 'dscp': [0], 'set-dscp': {'to-client': 'cs1'}"));
	struct packet data = marked(
		syn(end_at(servers[TP_IPV4].address, 20), end_at(clients[TP_IPV4].address, 40001)),
		46);

	sign_in(firewall, "alice", NULL);

	struct talk talk =
		talk_open(firewall, clients[TP_IPV4], end_at(servers[TP_IPV4].address, 21));

	talk_say(&talk, TP_TO_SERVER, "PORT 10,1,0,10,156,65\r\n");
	assert_fate(send_packet(firewall, data), TP_PASS);
	assert_true(has_sent_only(firewall, one_hop_on(marked(data, 8))));
	assert_int_equal(sign_in(firewall, NULL, NULL), 2);
}

static void conditions_count_in_what_is_shadowed(UNUSED void **state)
{
	static const struct {
		const char *first, *second;
		bool is_shadowed;
	} cases[] = {
		{"'user': ['signed-in']", "'user': ['a', 'group/b']", true},
		{"'user': ['a']", "'user': ['a', 'group/b']", false},
		{"'user': ['signed-in']", "'user': ['any']", false},
		{"'schedule': 'office'", "'schedule': 'office', 'dscp': [1]", true},
		{"'schedule': 'office'", "'dscp': [1]", false},
		{"'dscp': [1]", "'dscp': [1, 2]", false},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct firewall *firewall = firewall_start(
			OFFICE "'policies': [" PERMIT("a", "%s") "," PERMIT("b", "%s") "]",
			cases[i].first, cases[i].second);

		assert_int_equal(
			tp_find_covering_rule(&firewall->pipeline->snapshot->policies, 1) == 0,
			cases[i].is_shadowed);
		stop_firewalls(NULL);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_policy_asks_for_a_user_or_a_group),
		FIREWALL_TEST(a_user_who_leaves_takes_the_sessions_that_needed_one),
		FIREWALL_TEST(signing_in_ends_what_only_the_unknown_may_do),
		FIREWALL_TEST(another_router_has_no_users),
		FIREWALL_TEST(plain_http_is_sent_to_the_page),
		FIREWALL_TEST(nothing_else_is_sent_there),
		FIREWALL_TEST(sessions_end_with_their_schedule_unless_they_may_finish),
		FIREWALL_TEST(a_schedule_ends_sessions_as_it_begins_and_ends),
		PAIR_TEST(the_first_packets_dscp_and_time_outlast_a_failover),
		FIREWALL_TEST(dscp_is_stamped_alike_on_both_paths),
		FIREWALL_TEST(a_gateways_connection_is_its_parents_user_and_direction),
		FIREWALL_TEST(conditions_count_in_what_is_shadowed),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
