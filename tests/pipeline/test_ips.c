/* Rules at work on sessions: what alerts, what is dropped, and when a session is let go. */
#include "pipeline/rule_file.h"

#include <stdlib.h>

#define RULE(action, options) action " tcp any any -> any any (" options ")\n"
#define EVIL(action) \
	RULE(action, "msg:\"Evil\"; content:\"evil\"; classtype:trojan-activity; sid:1; rev:3;")
#define ALERTING IPS("'mode': 'alert'")
#define BLOCKING IPS("'mode': 'block'")
#define assert_alerts(firewall, sids) assert_string_equal(alerts_of(firewall), sids)

static uint64_t tally(const struct firewall *firewall, enum tp_inspection_tally which)
{
	uint64_t sum = 0;

	for (unsigned core = 0; core < firewall->plan.count; core++)
		sum += firewall->counters[core].tallies[which];
	return sum;
}

static struct talk open_one(struct firewall *firewall)
{
	return talk_to_port(firewall, TP_IPV4, 4000);
}

static enum tp_drop say(struct talk *talk, const char *text)
{
	return talk_say(talk, TP_TO_SERVER, text);
}

static struct packet next(struct talk *talk, const char *text)
{
	return talk_next(talk, TP_TO_SERVER, text, strlen(text));
}

static void commit_rules(struct firewall *firewall, const char *format, const char *path)
{
	char changes[512];
	const char *gap = strstr(format, "%s");

	snprintf(changes, sizeof(changes), "%.*s%s%s", (int)(gap - format), format, path, gap + 2);
	assert_int_equal(firewall_commit(firewall, changes), 0);
}

static void an_alert_describes_its_rule_and_lets_the_packet_pass(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALERTING, rule_file(EVIL("drop")));

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct talk talk = talk_to_port(firewall, family, 4000);

		assert_fate(talk_say(&talk, TP_TO_CLIENT, "an evil answer"), TP_PASS);
		assert_alerts(firewall, "1");

		const struct tp_event *event = &firewall->events[0];

		assert_string_equal(event->alert.signature, "Evil");
		assert_string_equal(event->alert.category, "A Network Trojan was detected");
		assert_int_equal(event->alert.revision, 3);
		assert_int_equal(event->direction, TP_TO_CLIENT);
		assert_false(event->alert.is_blocked);
		assert_fate(say(&talk, "more"), TP_PASS);
	}
	assert_int_equal(tally(firewall, TP_TALLY_ALERTS), 2);
}

static void the_segment_that_completes_a_match_never_leaves(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall), innocent = open_one(firewall);

	assert_fate(say(&talk, "so ev"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "go on"), TP_PASS);

	struct packet last = next(&talk, "il");

	assert_fate(send_packet(firewall, last), TP_DROP_IPS);
	assert_int_equal(firewall->frame_count, 0);
	assert_true(firewall->events[0].alert.is_blocked);
	assert_fate(send_packet(firewall, last), TP_DROP_IPS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "hello?"), TP_DROP_IPS);
	assert_fate(say(&innocent, "so good"), TP_PASS);
	firewall_wait(firewall, 35000);
	assert_int_equal(session_count(firewall), 1);
}

static void a_segment_that_fills_a_gap_completes_a_match(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);
	struct packet first = next(&talk, "e"), second = next(&talk, "v"),
		      third = next(&talk, "il");

	assert_fate(send_packet(firewall, third), TP_PASS);
	assert_fate(send_packet(firewall, first), TP_PASS);
	assert_fate(send_packet(firewall, second), TP_DROP_IPS);
}

static void a_match_behind_a_gap_is_stopped_too(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);

	next(&talk, "lost");
	assert_fate(send_packet(firewall, next(&talk, "ev")), TP_PASS);
	assert_fate(send_packet(firewall, next(&talk, "il")), TP_DROP_IPS);
}

static void a_segment_may_not_contradict_what_was_inspected(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);
	struct packet harmless = next(&talk, "exil"), rival = harmless;

	rival.payload = "evil";
	assert_fate(send_packet(firewall, harmless), TP_PASS);
	assert_fate(send_packet(firewall, rival), TP_DROP_TCP_OVERLAP);
	assert_int_equal(firewall->events[0].kind, TP_EVENT_OVERLAP);
	assert_fate(send_packet(firewall, harmless), TP_PASS);
}

static void both_versions_of_an_overlap_can_alert(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(ALERTING, rule_file(EVIL("alert")));
	struct talk talk = open_one(firewall);

	assert_fate(send_packet(firewall, next(&talk, "e")), TP_PASS);

	struct packet harmless = next(&talk, "xil"), rival = harmless;

	rival.payload = "vil";
	assert_fate(send_packet(firewall, harmless), TP_PASS);
	assert_fate(send_packet(firewall, rival), TP_PASS);
	assert_alerts(firewall, "1");
}

static void a_damaged_segment_cannot_hide_the_real_one(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);
	struct packet real = next(&talk, "evil");
	struct datagram decoy = build(real);

	decoy.bytes[decoy.size - 1] = 'x';
	assert_fate(send_datagram(firewall, &decoy), TP_DROP_BAD_CHECKSUM);
	assert_fate(send_packet(firewall, real), TP_DROP_IPS);
}

static void urgent_data_becomes_ordinary_when_blocking(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);
	struct packet packet = next(&talk, "evXil");

	packet.flags |= URG;
	assert_fate(send_packet(firewall, packet), TP_PASS);
	assert_int_equal(segment_of(only_output(firewall)).flags, ACK);
	assert_true(checksums_hold(only_output(firewall)));
}

static void a_reject_rule_resets_both_ends(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(EVIL("reject")));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "evil"), TP_DROP_IPS);
	assert_int_equal(firewall->frame_count, 2);
	for (unsigned i = 0; i < 2; i++)
		assert_true(segment_of(&firewall->frames[i].datagram).flags & RST);
}

static void a_pass_rule_overrules_and_lets_the_session_go(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		BLOCKING, rule_file(EVIL("drop") RULE("pass", "content:\"medi\"; sid:2;")));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "medievil"), TP_PASS);
	assert_alerts(firewall, "");
	assert_true(talk_is_express(&talk));
}

static void a_pass_rule_that_alerts_has_blocked_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		BLOCKING, rule_file(RULE("pass", "content:\"good\"; alert; sid:2;")));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "good"), TP_PASS);
	assert_alerts(firewall, "2");
	assert_false(firewall->events[0].alert.is_blocked);
}

static void rules_do_not_see_the_packet_that_shows_a_denied_application(UNUSED void **state)
{
	static const char query[] = "\1\2\1\0\0\1\0\0\0\0\0\0\7example\3com\0\0\1\0\1";
	struct firewall *firewall = firewall_start(
		"'ips': {'rules': ['%s']}, 'policies': ["
		"{'name': 'no', 'application': ['dns'], 'action': 'deny'},"
		"{'name': 'all', 'action': 'permit', 'ips': {'mode': 'block'}}]",
		rule_file("alert udp any any -> any any (content:\"example\"; sid:1;)\n"));
	struct end server = end_at(servers[TP_IPV4].address, 53);

	assert_fate(
		send_packet(firewall, udp_with(clients[TP_IPV4], server, query, sizeof(query) - 1)),
		TP_DROP_POLICY_DENY);
	assert_alerts(firewall, "");
}

static void rules_are_switched_off_and_made_to_drop_by_sid_and_class(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		IPS_WITH(", 'drop': {'classes': ['trojan-activity']}, 'disable': {'sids': [2]}",
			 "'ips': {'mode': 'block'}"),
		rule_file(EVIL("alert") RULE("drop", "content:\"bad\"; sid:2;")
				  RULE("alert", "content:\"odd\"; sid:3;")));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "bad and odd"), TP_PASS);
	assert_alerts(firewall, "3");
	assert_fate(say(&talk, "evil"), TP_DROP_IPS);
}

static void a_datagram_is_dropped_alone(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		BLOCKING, rule_file("drop udp any any -> any any (content:\"evil\"; sid:1;)\n"));

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct packet good = udp_with(clients[family], servers[family], "good", 4);

		assert_fate(send_packet(firewall, udp_with(good.from, good.to, "evil", 4)),
			    TP_DROP_IPS);
		assert_true(passes(firewall, good));
	}
}

static void an_icmp_error_is_inspected_and_dropped_alone(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		BLOCKING, rule_file("alert icmp any any -> any any (itype:<4; icode:>2; sid:1;)\n"
				    "drop icmp any any -> any any (content:\"evil\"; sid:2;)\n"));

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct packet good = udp_with(clients[family], servers[family], "good", 4);
		struct datagram left = build(good);
		struct datagram forged = build(udp_with(good.from, good.to, "evil", 4));
		struct datagram honest = build_error(good.to.address, PORT_UNREACHABLE, &left);
		struct datagram evil = build_error(good.to.address, TIME_EXCEEDED, &forged);

		assert_true(passes(firewall, good));
		assert_fate(send_datagram(firewall, &honest), TP_PASS);
		assert_alerts(firewall, "1");
		assert_fate(send_datagram(firewall, &evil), TP_DROP_IPS);
		assert_alerts(firewall, "2");
		assert_true(passes(firewall, good));
	}
}

static void block_lists_find_an_address_at_either_end(UNUSED void **state)
{
	char rules[16384];
	int size = 0;

	/* Each rule lists two addresses, and rule 900 a range that spans those of many others. */
	for (int i = 1; i < 60; i++)
		size += sprintf(
			rules + size,
			"alert ip any any -> [198.51.100.%d,192.0.2.%d] any (sid:%d;)\n"
			"alert ip [198.51.100.%d,2001:db8:f::%d] any -> any any (sid:%d;)\n",
			2 * i, i, i, 2 * i, i, 100 + i);
	sprintf(rules + size, "alert ip any any -> 198.51.100.9-198.51.100.99 any (sid:900;)\n");

	struct firewall *firewall = firewall_start(ALERTING, rule_file(rules));

	for (int host = 1; host < 120; host++) {
		char address[32], expected[32] = "";
		bool is_listed = host % 2 == 0, is_spanned = host >= 9 && host <= 99;

		sprintf(address, "198.51.100.%d", host);

		struct packet packet = udp(clients[TP_IPV4], end_at(address, 53));

		if (is_listed)
			sprintf(expected, "%d%s", host / 2, is_spanned ? " " : "");
		assert_true(passes(firewall, packet));
		assert_alerts(firewall, strcat(expected, is_spanned ? "900" : ""));
		sprintf(expected, "%d", 100 + host / 2);
		assert_true(passes(firewall, answer_to(packet)));
		assert_alerts(firewall, is_listed ? expected : "");
	}
}

static void fragments_hide_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		BLOCKING, rule_file("drop udp any any -> any any (content:\"evil\"; sid:1;)\n"));
	struct packet packet = udp_with(clients[TP_IPV4], servers[TP_IPV4], "......evil......", 16);

	packet.may_fragment = true;

	struct datagram whole = build(packet), first = build_fragment(&whole, 0, 16, 7),
			second = build_fragment(&whole, 16, 16, 7);

	assert_fate(send_datagram(firewall, &second), TP_PASS);
	assert_fate(send_datagram(firewall, &first), TP_DROP_IPS);
	assert_int_equal(firewall->frame_count, 0);
}

static void a_session_goes_express_past_its_depth(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(IPS("'mode': 'block', 'depth': 10"), rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "nine byte"), TP_PASS);
	assert_false(talk_is_express(&talk));
	assert_fate(say(&talk, "s"), TP_PASS);
	assert_true(talk_is_express(&talk));
	assert_int_equal(tally(firewall, TP_TALLY_PROMOTED), 1);
	assert_int_equal(firewall->pipeline->slow[0]->budget.used, 0);
}

static void an_unlimited_depth_finds_a_late_match_in_little_memory(UNUSED void **state)
{
	static const char padding[1400];
	struct firewall *firewall = firewall_start(IPS("'mode': 'block', 'depth': 'unlimited'"),
						   rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);

	for (size_t sent = 0; sent < 2 * TP_DEFAULT_DEPTH; sent += sizeof(padding)) {
		assert_fate(talk_send(&talk, TP_TO_SERVER, padding, sizeof(padding)), TP_PASS);
		assert_fate(talk_send(&talk, TP_TO_CLIENT, NULL, 0), TP_PASS);
	}
	assert_in_range(firewall->pipeline->slow[0]->budget.used, 1, 64 << 10);
	assert_fate(say(&talk, "evil"), TP_DROP_IPS);
}

/* Returns the fate of the first segment that does not fit the memory. */
static enum tp_drop exhaust(struct firewall *firewall, struct talk *last)
{
	static const char padding[1400];
	enum tp_drop fate = TP_PASS;

	for (unsigned i = 0; tally(firewall, TP_TALLY_OVERFLOWS) == 0; i++) {
		assert_in_range(i, 0, 10000);
		if (i % 40 == 0)
			*last = open_one(firewall);
		fate = talk_send(last, TP_TO_SERVER, padding, sizeof(padding));
	}
	assert_in_range(firewall->pipeline->slow[0]->budget.used, 1 << 19, 1 << 20);
	return fate;
}

static void at_the_memory_cap_a_policy_fails_as_it_says(UNUSED void **state)
{
	const char *rules = rule_file(EVIL("drop"));
	struct firewall *closed = firewall_start(BLOCKING ", 'inspection': {'memory': 1}", rules);
	struct firewall *open = firewall_start(
		IPS("'mode': 'block', 'fail': 'open'") ", 'inspection': {'memory': 1}", rules);
	struct talk talk;

	assert_fate(exhaust(closed, &talk), TP_DROP_INSPECTION_OVERFLOW);
	assert_fate(say(&talk, "more"), TP_DROP_INSPECTION_OVERFLOW);
	assert_fate(exhaust(open, &talk), TP_PASS);
	assert_true(talk_is_express(&talk));
}

static void a_closing_event_says_whether_its_session_alerted(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(IPS_WITH("", "'log': ['close'], 'ips': {'mode': 'alert'}"),
			       rule_file(EVIL("alert")));
	struct talk guilty = open_one(firewall), innocent = open_one(firewall);

	say(&guilty, "evil");
	say(&innocent, "good");
	firewall_forget(firewall);
	tp_pipeline_end_sessions(firewall->pipeline);
	assert_int_equal(firewall->event_count, 2);
	for (const struct tp_event *event = firewall->events; event < firewall->events + 2; event++)
		assert_int_equal(event->has_alerted,
				 event->original.source_port == guilty.from[TP_TO_SERVER].port);
}

static void an_odd_message_switches_no_rule_off(UNUSED void **state)
{
	const char *odd = "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab";
	struct talk talk = open_one(firewall_start(ALERTING, rule_file(EVIL("drop"))));

	assert_fate(say(&talk, odd), TP_PASS);
	assert_fate(say(&talk, "evil"), TP_PASS);
	assert_alerts(talk.firewall, "1");
	assert_int_equal(tally(talk.firewall, TP_TALLY_OVERFLOWS), 1);

	talk = open_one(firewall_start(BLOCKING, rule_file(EVIL("drop"))));
	assert_fate(say(&talk, odd), TP_DROP_INSPECTION_OVERFLOW);
}

static void without_its_rules_a_policy_fails_as_it_says(UNUSED void **state)
{
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	assert_fate(send_packet(firewall_start(BLOCKING, "/nowhere"), packet),
		    TP_DROP_INSPECTION_OVERFLOW);
	assert_true(passes(firewall_start(ALERTING, "/nowhere"), packet));
}

static void new_rules_take_over_in_mid_stream(UNUSED void **state)
{
	const char *old = RULE("alert", "content:\"odd\"; flowbits:set,odd; sid:2;");
	struct firewall *firewall = firewall_start(BLOCKING, rule_file(old));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "odd and ev"), TP_PASS);
	assert_alerts(firewall, "2");
	commit_rules(firewall, BLOCKING,
		     rule_file(RULE("drop", "content:\"evil\"; flowbits:isset,odd; sid:1;")
				       RULE("alert", "content:\"odd\"; flowbits:set,odd; sid:2;")));
	assert_fate(say(&talk, "il"), TP_DROP_IPS);
	assert_alerts(firewall, "1");
}

static void a_commit_begins_and_ends_the_inspection_of_open_sessions(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "evil"), TP_PASS);
	commit_rules(firewall, ALERTING, rule_file(EVIL("alert")));
	assert_fate(say(&talk, "evil"), TP_PASS);
	assert_alerts(firewall, "1");
	assert_int_equal(firewall_commit(firewall, NO_CHANGES), 0);
	assert_true(talk_is_express(&talk));
	assert_int_equal(firewall->pipeline->slow[0]->budget.used, 0);
}

static void both_directions_meet_on_one_core_through_nat(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.express_cores = 1, .slow_cores = 3},
		ALERTING ", 'nat': {'source': [{'name': 's', 'translate': 'interface'}]}",
		rule_file("alert tcp 10.1.0.0/16 any -> any any (content:\"ping\"; "
			  "flowbits:set,asked; noalert; sid:1;)\n"
			  "alert tcp any any -> 10.1.0.0/16 any (content:\"pong\"; "
			  "flowbits:isset,asked; sid:2;)\n"));

	for (unsigned i = 0; i < 30; i++) {
		struct talk talk = open_one(firewall);

		assert_fate(say(&talk, "ping"), TP_PASS);
		assert_fate(talk_say(&talk, TP_TO_CLIENT, "pong"), TP_PASS);
		assert_alerts(firewall, "2");
	}
	for (unsigned core = 0; core < 3; core++)
		assert_int_not_equal(firewall->pipeline->slow[core]->budget.used, 0);
}

static void a_policy_without_ips_is_not_inspected(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(IPS_WITH("", "'log': ['close']"), rule_file(EVIL("drop")));
	struct talk talk = open_one(firewall);

	assert_fate(say(&talk, "evil"), TP_PASS);
	assert_true(talk_is_express(&talk));
	assert_int_equal(tally(firewall, TP_TALLY_SESSIONS), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(an_alert_describes_its_rule_and_lets_the_packet_pass),
		FIREWALL_TEST(the_segment_that_completes_a_match_never_leaves),
		FIREWALL_TEST(a_segment_that_fills_a_gap_completes_a_match),
		FIREWALL_TEST(a_match_behind_a_gap_is_stopped_too),
		FIREWALL_TEST(a_segment_may_not_contradict_what_was_inspected),
		FIREWALL_TEST(both_versions_of_an_overlap_can_alert),
		FIREWALL_TEST(a_damaged_segment_cannot_hide_the_real_one),
		FIREWALL_TEST(urgent_data_becomes_ordinary_when_blocking),
		FIREWALL_TEST(a_reject_rule_resets_both_ends),
		FIREWALL_TEST(a_pass_rule_overrules_and_lets_the_session_go),
		FIREWALL_TEST(a_pass_rule_that_alerts_has_blocked_nothing),
		FIREWALL_TEST(rules_do_not_see_the_packet_that_shows_a_denied_application),
		FIREWALL_TEST(rules_are_switched_off_and_made_to_drop_by_sid_and_class),
		FIREWALL_TEST(a_datagram_is_dropped_alone),
		FIREWALL_TEST(an_icmp_error_is_inspected_and_dropped_alone),
		FIREWALL_TEST(block_lists_find_an_address_at_either_end),
		FIREWALL_TEST(fragments_hide_nothing),
		FIREWALL_TEST(a_session_goes_express_past_its_depth),
		FIREWALL_TEST(an_unlimited_depth_finds_a_late_match_in_little_memory),
		FIREWALL_TEST(at_the_memory_cap_a_policy_fails_as_it_says),
		FIREWALL_TEST(a_closing_event_says_whether_its_session_alerted),
		FIREWALL_TEST(an_odd_message_switches_no_rule_off),
		FIREWALL_TEST(without_its_rules_a_policy_fails_as_it_says),
		FIREWALL_TEST(new_rules_take_over_in_mid_stream),
		FIREWALL_TEST(a_commit_begins_and_ends_the_inspection_of_open_sessions),
		FIREWALL_TEST(both_directions_meet_on_one_core_through_nat),
		FIREWALL_TEST(a_policy_without_ips_is_not_inspected),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
