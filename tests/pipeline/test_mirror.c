/* A port that only listens. Here that is the outside link, and the other two go on forwarding. */
#include "pipeline/rule_file.h"

#define MIRROR \
	"'ports': {'wan': {'mirror': true}}, 'routes': [{'prefix': '10.1.0.0/16', 'via': " \
	"'10.0.1.254'}]," \
	"'interfaces': {'outside': null, 'tap': {'port': 'wan', 'zone': 'outside'}}," \
	"'neighbors': [{'interface': 'inside', 'address': '10.0.1.9', 'mac': " \
	"'02:00:00:00:00:09'}," \
	"              {'interface': 'dmz', 'address': '10.0.2.9', 'mac': '02:00:00:00:00:0a'}]"
#define RULES \
	"drop tcp any any -> any any (content:\"evil\"; flow:established,to_client; sid:1;)\n" \
	"reject udp any any -> any any (content:\"evil\"; sid:2;)\n"

/* The frame is between two other hosts, on a VLAN that the firewall knows nothing of. */
static enum tp_drop show_datagram(struct firewall *firewall, const struct datagram *datagram)
{
	struct rte_mbuf *mbuf = firewall_frame(firewall, DMZ, datagram);

	rte_pktmbuf_mtod(mbuf, uint8_t *)[5] ^= 0x55;

	enum tp_drop fate = send_frame(firewall, WAN, mbuf);

	assert_int_equal(firewall->frame_count, 0);
	return fate;
}

static enum tp_drop show(struct firewall *firewall, struct packet packet)
{
	struct datagram datagram = build(packet);

	return show_datagram(firewall, &datagram);
}

static void a_mirrored_connection_alerts_and_goes_nowhere(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(IPS("'mode': 'block'") "," MIRROR, rule_file(RULES));

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct talk talk = {firewall,
				    {clients[family], servers[family]},
				    {servers[family], clients[family]},
				    {101, 501},
				    {101, 501}};
		struct packet opening = syn(clients[family], servers[family]);

		opening.sequence = 100;
		opening.ttl = 1;

		struct packet answer = answer_to(opening);

		answer.sequence = 500;
		assert_fate(show(firewall, opening), TP_DROP_MIRRORED);
		assert_fate(show(firewall, answer), TP_DROP_MIRRORED);
		assert_fate(show(firewall, talk_next(&talk, TP_TO_SERVER, NULL, 0)),
			    TP_DROP_MIRRORED);
		assert_fate(show(firewall, talk_next(&talk, TP_TO_CLIENT, "ev", 2)),
			    TP_DROP_MIRRORED);
		assert_fate(show(firewall, talk_next(&talk, TP_TO_CLIENT, "il", 2)),
			    TP_DROP_MIRRORED);
		assert_string_equal(alerts_of(firewall), "1");
		assert_false(firewall->events[0].alert.is_blocked);
	}
}

static void a_mirror_never_answers(UNUSED void **state)
{
	static const uint8_t mac[6] = {2, 0, 0, 0, 0, 9};
	struct firewall *firewall =
		firewall_start(IPS("'mode': 'block'") "," MIRROR, rule_file(RULES));
	struct firewall *rejecting =
		firewall_start("'policies': [{'name': 'all', 'action': 'reject'}]," MIRROR);
	struct datagram question = build_discovery(true, "10.0.1.9", mac, "10.0.1.1");

	assert_fate(show(firewall, udp_with(clients[TP_IPV4], servers[TP_IPV4], "evil", 4)),
		    TP_DROP_MIRRORED);
	assert_string_equal(alerts_of(firewall), "2");
	assert_fate(show_datagram(firewall, &question), TP_DROP_MIRRORED);
	assert_fate(show(firewall, ping(end_at("10.0.1.9", 1), end_at("10.0.1.1", 0))),
		    TP_DROP_MIRRORED);
	assert_fate(show(rejecting, syn(clients[TP_IPV4], servers[TP_IPV4])),
		    TP_DROP_POLICY_REJECT);
	firewall_wait(firewall, 10000);
	assert_int_equal(firewall->frame_count, 0);
}

static void a_copy_of_forwarded_traffic_is_not_forwarded_again(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(MIRROR);
	struct packet packet = udp(end_at("10.0.1.9", 1000), end_at("10.0.2.9", 2000));
	struct datagram datagram = build(packet);

	for (unsigned i = 0; i < 3; i++) {
		assert_fate(send_on(firewall, INSIDE, &datagram), TP_PASS);
		assert_int_equal(firewall->frame_count, 1);
		assert_fate(show(firewall, packet), TP_DROP_MIRRORED);
		assert_fate(send_on(firewall, OUTSIDE, &datagram), TP_DROP_MIRRORED);
		assert_int_equal(firewall->frame_count, 0);
	}
	assert_int_equal(session_count(firewall), 2);
}

static void a_mirror_needs_no_route_of_a_family_to_follow_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		IPS("'mode': 'alert'") ", 'ports': {'wan': {'mirror': true}}, 'routes': [], "
				       "'neighbors': [],"
				       "'interfaces': {'inside': null, 'dmz': null, 'outside': "
				       "null,"
				       "               'tap': {'port': 'wan', 'zone': 'outside'}}",
		rule_file(RULES));

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		assert_fate(show(firewall, udp_with(clients[family], servers[family], "evil", 4)),
			    TP_DROP_MIRRORED);
		assert_string_equal(alerts_of(firewall), "2");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_mirrored_connection_alerts_and_goes_nowhere),
		FIREWALL_TEST(a_mirror_never_answers),
		FIREWALL_TEST(a_copy_of_forwarded_traffic_is_not_forwarded_again),
		FIREWALL_TEST(a_mirror_needs_no_route_of_a_family_to_follow_it),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
