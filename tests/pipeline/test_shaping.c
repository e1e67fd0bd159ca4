/* Rates and priorities, on the test's clock. Senders offer more than they may have, and do not
 * back off. */
#include "pipeline/fixture.h"

#include "pipeline/shaping/shaper.h"

#include <stdlib.h>

#define LINK(rate) "'interfaces': {'outside': {'bandwidth': '" rate "'}}, "
#define CLASS(port, keys) \
	"{'name': 'p" #port "', 'service': ['udp/" #port "'], 'action': 'permit'," \
	" 'bandwidth': {'to-server': {" keys "}}},"
#define POLICIES(classes) "'policies': [" classes "{'name': 'rest', 'action': 'permit'}]"

enum {
	SIZE = 1000, /* Of an IPv4 packet. One in each millisecond is 8M. */
	HEADERS = 28,
	MOST_SENDERS = 8,
	WARM_MS = 300,
	TIMED_MS = 1000,
};

struct sender {
	unsigned port, host;
	unsigned per_ms;
	unsigned expected; /* Megabits a second, times ten. */
	uint32_t sent, last_mark;
	uint64_t bytes;
};

static struct packet packet_of(const struct sender *sender, unsigned number)
{
	char address[INET6_ADDRSTRLEN];

	snprintf(address, sizeof(address), "10.1.0.%u", 10 + sender->host);

	struct packet packet = udp(end_at(address, 40000 + number),
				   end_at(servers[TP_IPV4].address, sender->port));

	packet.size = SIZE - HEADERS;
	packet.mark = sender->sent + 1;
	return packet;
}

/* Holds that each sender's packets keep their order. */
static void run(struct firewall *firewall, struct sender *senders, unsigned ms)
{
	for (unsigned i = 0; senders[i].port != 0; i++)
		senders[i].bytes = 0;
	while (ms-- > 0) {
		firewall_forget(firewall);
		for (unsigned i = 0; senders[i].port != 0; i++)
			for (unsigned n = 0; n < senders[i].per_ms; n++, senders[i].sent++)
				firewall_receive_packet(firewall, i % firewall->plan.express_count,
							packet_of(&senders[i], i));
		firewall_wait(firewall, 1);
		for (size_t i = 0; i < firewall->frame_count; i++) {
			const struct datagram *datagram = &firewall->frames[i].datagram;
			struct sender *sender = &senders[source_of(datagram).port - 40000];

			assert_true(sender->port == 0 || mark_of(datagram) > sender->last_mark);
			sender->last_mark = mark_of(datagram);
			sender->bytes += datagram->size;
		}
	}
}

static void assert_rates(struct firewall *firewall, struct sender *senders)
{
	run(firewall, senders, WARM_MS);
	run(firewall, senders, TIMED_MS);
	for (; senders->port != 0; senders++)
		assert_in_range(senders->bytes * 8 / 1000, senders->expected * 97,
				senders->expected * 103);
}

static struct firewall *start(unsigned cores, const char *changes)
{
	return firewall_start_with((struct setup){.express_cores = cores, .has_all_buffers = true},
				   "%s", changes);
}

/* Each holds on one core, and with the senders spread over three. */
#define RATES(changes, ...) \
	for (unsigned cores = 1; cores <= 3; cores += 2, stop_firewalls(NULL)) \
	assert_rates(start(cores, changes), (struct sender[MOST_SENDERS]){__VA_ARGS__})
#define SENDER(port_, host_, offered, gets) \
	{ \
		.port = (port_), .host = (host_), .per_ms = (offered) / 8, .expected = (gets)*10 \
	}

static void guarantees_come_first_and_the_rest_goes_by_priority(UNUSED void **state)
{
	RATES(LINK("40M") POLICIES(CLASS(1, "'guaranteed': '12M', 'priority': 7")
					   CLASS(2, "'priority': 0, 'maximum': '10M'")
						   CLASS(3, "'guaranteed': '4M', 'priority': 1")),
	      SENDER(1, 0, 24, 12), SENDER(2, 0, 16, 10), SENDER(3, 0, 24, 18), SENDER(9, 0, 8, 0));
}

static void an_unused_guarantee_is_lent_in_equal_parts(UNUSED void **state)
{
	RATES(LINK("40M") POLICIES(CLASS(1, "'guaranteed': '30M'") CLASS(2, "'guaranteed': '4M'")),
	      SENDER(1, 0, 8, 8), SENDER(2, 0, 24, 18), SENDER(9, 0, 32, 14));
}

static void a_maximum_needs_no_limit_on_the_interface(UNUSED void **state)
{
	RATES(POLICIES(CLASS(1, "'maximum': '12M'")), SENDER(1, 0, 8, 6), SENDER(1, 1, 8, 6),
	      SENDER(9, 0, 32, 32));
}

static void each_source_has_its_cap_within_the_maximum(UNUSED void **state)
{
	RATES(POLICIES(CLASS(1, "'per-source': '4M'")
			       CLASS(2, "'per-source': '8M', 'maximum': '10M'")),
	      SENDER(1, 0, 8, 4), SENDER(1, 1, 16, 4), SENDER(2, 0, 8, 5), SENDER(2, 1, 24, 5));
}

static void a_commit_changes_the_rates_of_open_sessions(UNUSED void **state)
{
	struct sender senders[MOST_SENDERS] = {SENDER(1, 0, 16, 16)};
	struct firewall *firewall = start(2, POLICIES(""));

	assert_rates(firewall, senders);
	firewall_commit(firewall, POLICIES(CLASS(1, "'maximum': '4M'")));
	senders[0].expected = 40;
	assert_rates(firewall, senders);
	firewall_commit(firewall, POLICIES(CLASS(1, "'maximum': '8M'")));
	senders[0].expected = 80;
	assert_rates(firewall, senders);
	assert_int_equal(totals_of(firewall).slow, 2);
}

static void a_full_scheduler_still_takes_an_urgent_packet_at_once(UNUSED void **state)
{
	struct firewall *firewall = start(1, LINK("8M") POLICIES(CLASS(1, "'priority': 0") CLASS(
						     2, "") CLASS(3, "'priority': 7")));
	struct sender senders[MOST_SENDERS] = {SENDER(2, 0, 160, 0), SENDER(3, 0, 160, 0),
					       SENDER(9, 0, 160, 0), SENDER(1, 0, 0, 0)};

	run(firewall, senders, 200);
	assert_true(totals_of(firewall).drops[TP_DROP_BANDWIDTH] > TP_SCHEDULER_ROOM);
	senders[3].per_ms = 1;
	run(firewall, senders, 1);
	senders[3].per_ms = 0;

	uint64_t at_once = senders[3].bytes;

	run(firewall, senders, 1);
	assert_int_equal(at_once + senders[3].bytes, SIZE);
	firewall_wait(firewall, 2 * TP_LONGEST_QUEUEING_MS);
	assert_int_equal(rte_mempool_in_use_count(firewall->buffers), 0);
}

static void a_guaranteed_burst_does_not_delay_the_first_priority(UNUSED void **state)
{
	struct firewall *firewall = start(
		1, LINK("40M") POLICIES(CLASS(1, "'priority': 0") CLASS(2, "'guaranteed': '30M'")));
	struct sender senders[MOST_SENDERS] = {SENDER(2, 0, 800, 0), SENDER(1, 0, 0, 0)};

	run(firewall, senders, 1);
	senders[0].per_ms = 0;
	senders[1].per_ms = 1;
	run(firewall, senders, 1);
	assert_int_equal(senders[1].bytes, SIZE);
	assert_in_range(senders[0].bytes, SIZE, 10 * SIZE);
}

static void many_stuck_classes_leave_room_for_another(UNUSED void **state)
{
	char *policies = tp_format("%s", "");

	for (unsigned port = 100; port < 300; port++) {
		char *before = policies;

		policies = tp_format("%s{'name': 'p%u', 'service': ['udp/%u'], 'action': 'permit',"
				     " 'bandwidth': {'to-server': {'maximum': '8k'}}},",
				     before, port, port);
		free(before);
	}

	struct firewall *firewall = firewall_start_with(
		(struct setup){.has_all_buffers = true},
		LINK("1G") "'policies': [%s{'name': 'rest', 'action': 'permit'}]", policies);
	struct sender senders[MOST_SENDERS] = {SENDER(9, 0, 256, 0)};

	free(policies);
	for (unsigned i = 0; i < 200 * 50; i++)
		send_packet(firewall, packet_of(&(struct sender){.port = 100 + i % 200}, 1));
	firewall_wait(firewall, 5);
	run(firewall, senders, 10);
	assert_int_equal(senders[0].bytes, 10 * 32 * SIZE);
}

static void fragments_count_for_their_policy(UNUSED void **state)
{
	struct firewall *firewall = start(1, POLICIES(CLASS(1, "'maximum': '8k'")));
	struct packet large = udp(clients[TP_IPV4], end_at(servers[TP_IPV4].address, 1));

	large.size = 2000;
	large.may_fragment = true;

	struct datagram whole = build(large);

	for (uint16_t i = 0; i < 20; i++) {
		struct datagram first = build_fragment(&whole, 0, 1200, i);
		struct datagram second = build_fragment(&whole, 1200, 1200, i);

		firewall_receive(firewall, 0, &first);
		firewall_receive(firewall, 0, &second);
		firewall_wait(firewall, 1);
	}
	assert_in_range(firewall->frame_count, 8, 10); /* What the meter starts with. */
}

static void more_sources_than_are_remembered_all_pass(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'dataplane': {'max-sessions': 65536}," POLICIES(CLASS(1, "'per-source': '1M'")));
	char address[INET6_ADDRSTRLEN];

	for (unsigned i = 0; i < 10 * TP_SCHEDULER_ROOM; i++) {
		snprintf(address, sizeof(address), "10.1.%u.%u", i / 256, i % 256);
		send_packet(firewall, udp(end_at(address, 1), end_at(servers[TP_IPV4].address, 1)));
		assert_int_equal(firewall->frame_count, 1);
	}
}

static void a_vlan_is_shaped_apart_from_its_port(UNUSED void **state)
{
	struct firewall *firewall = start(1, "'interfaces': {'dmz': {'bandwidth': '8k'}}");
	struct packet packet = udp(servers[TP_IPV6], dmz_hosts[TP_IPV6]);

	packet.size = SIZE;
	assert_true(passes(firewall, packet));
	send_packet(firewall, packet);
	assert_int_equal(firewall->frame_count, 0);
	packet.to = clients[TP_IPV6];
	assert_true(passes(firewall, packet) && passes(firewall, packet));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(guarantees_come_first_and_the_rest_goes_by_priority),
		FIREWALL_TEST(an_unused_guarantee_is_lent_in_equal_parts),
		FIREWALL_TEST(a_maximum_needs_no_limit_on_the_interface),
		FIREWALL_TEST(each_source_has_its_cap_within_the_maximum),
		FIREWALL_TEST(a_commit_changes_the_rates_of_open_sessions),
		FIREWALL_TEST(a_full_scheduler_still_takes_an_urgent_packet_at_once),
		FIREWALL_TEST(a_guaranteed_burst_does_not_delay_the_first_priority),
		FIREWALL_TEST(many_stuck_classes_leave_room_for_another),
		FIREWALL_TEST(fragments_count_for_their_policy),
		FIREWALL_TEST(more_sources_than_are_remembered_all_pass),
		FIREWALL_TEST(a_vlan_is_shaped_apart_from_its_port),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
