/* A flow's packets leave in the order in which they came, however the cores' turns fall. */
#include "pipeline/fixture.h"

enum {
	FLOWS = 8,
	STEPS = 2000,
	SEEDS = 8,
	FIRST_PORT = 3000,
	SERVER_PORT = 80,
};

/* What takes a flow's packets off the express path, besides its being new. */
enum hazard {
	OPTIONS = 1 << 0,
	UNKNOWN_NEIGHBORS = 1 << 1,
	FRAGMENTS = 1 << 2,
	OTHER_END_OPENS = 1 << 3, /* Its packet comes at the same time, to another core. */
};

struct trial {
	struct firewall *firewall;
	unsigned hazards;
	uint64_t seed;
	uint32_t sent[FLOWS], seen[FLOWS];
	bool is_asked_for[FLOWS];
};

static const struct setup one_by_one = {0}, two_by_two = {.express_cores = 2, .slow_cores = 2};
static const struct setup two_with_both_roles = {
	.express_cores = 2, .slow_cores = 2, .shared_cores = 2};

static struct end server_of(const struct trial *trial, unsigned flow)
{
	static const char *const starts[2][TP_FAMILIES] = {{"198.51.100.", "2001:db8:ff::"},
							   {"203.0.113.", "2001:db8:f::"}};
	struct end server = {.port = SERVER_PORT};

	snprintf(server.address, sizeof(server.address), "%s%u",
		 starts[trial->hazards & UNKNOWN_NEIGHBORS ? 1 : 0][flow % 2], 10 + flow);
	return server;
}

static bool befalls(struct trial *trial, enum hazard hazard)
{
	return trial->hazards & hazard && random_below(&trial->seed, 8) == 0;
}

/* All of a flow's packets come by one queue: between two queues there is no order to keep. */
static void receive_next(struct trial *trial, unsigned flow)
{
	unsigned core = flow / 2 % trial->firewall->plan.express_count;
	struct packet packet =
		udp(end_at(clients[flow % 2].address, FIRST_PORT + flow), server_of(trial, flow));

	if (trial->hazards & OTHER_END_OPENS && trial->sent[flow] == 0)
		firewall_receive_packet(trial->firewall, !core, answer_to(packet));
	packet.mark = trial->sent[flow]++;
	if (befalls(trial, FRAGMENTS)) {
		struct datagram whole = build(packet);

		for (unsigned start = 0; start < packet.size; start += 24) {
			struct datagram piece = build_fragment(&whole, start, 24, packet.mark);

			firewall_receive(trial->firewall, core, &piece);
		}
	} else {
		packet.has_options = befalls(trial, OPTIONS);
		firewall_receive_packet(trial->firewall, core, packet);
	}
}

static void answer_if_asked(struct trial *trial, unsigned flow)
{
	static const char *const asker[] = {"203.0.113.1", "2001:db8:f::1"};
	static const uint8_t mac[] = {2, 0, 0, 0, 3, 10};

	if (!trial->is_asked_for[flow])
		return;

	struct datagram answer =
		build_discovery(false, server_of(trial, flow).address, mac, asker[flow % 2]);
	struct rte_mbuf *mbuf = firewall_frame(trial->firewall, OUTSIDE, &answer);

	tp_express_receive(trial->firewall->pipeline->express[0], WAN, &mbuf, 1);
	trial->is_asked_for[flow] = false;
}

static bool note_question(struct trial *trial, const struct datagram *datagram)
{
	for (unsigned flow = 0; flow < FLOWS; flow++)
		if (is_discovery_of(datagram, true, server_of(trial, flow).address))
			return trial->is_asked_for[flow] = true;
	return false;
}

static void check_output(struct trial *trial)
{
	for (size_t i = 0; i < trial->firewall->frame_count; i++) {
		const struct datagram *datagram = &trial->firewall->frames[i].datagram;

		if (note_question(trial, datagram) || layout_of(datagram).start > 0 ||
		    source_of(datagram).port == SERVER_PORT)
			continue;

		unsigned flow = source_of(datagram).port - FIRST_PORT;

		assert_in_range(flow, 0, FLOWS - 1);
		assert_int_equal(mark_of(datagram), trial->seen[flow]++);
	}
	firewall_forget(trial->firewall);
}

static void take_a_step(struct trial *trial)
{
	struct firewall *firewall = trial->firewall;
	const struct tp_pipeline *pipeline = firewall->pipeline;
	unsigned choice = random_below(&trial->seed, 20), which = random_below(&trial->seed, FLOWS);

	if (choice < 11)
		receive_next(trial, which);
	else if (choice < 15)
		tp_express_turn(pipeline->express[which % pipeline->express_count],
				firewall->now_ms);
	else if (choice < 17)
		tp_slow_turn(pipeline->slow[which % pipeline->slow_count], firewall->now_ms,
			     random_below(&trial->seed, 2));
	else if (choice < 19)
		answer_if_asked(trial, which);
	else
		firewall->now_ms++;
}

static void assert_order_is_kept(struct setup setup, unsigned hazards)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct trial trial = {firewall_start_with(setup, NO_CHANGES), hazards,
				      .seed = seed};

		for (unsigned step = 0; step < STEPS; step++) {
			take_a_step(&trial);
			check_output(&trial);
		}
		firewall_settle(trial.firewall);
		check_output(&trial);
		assert_memory_equal(trial.seen, trial.sent, sizeof(trial.sent));
		assert_int_equal(totals_of(trial.firewall).opened, FLOWS);
		assert_true(totals_of(trial.firewall).express > STEPS / 10);
		stop_firewalls(NULL);
	}
}

static void order_survives_promotion_and_demotion(UNUSED void **state)
{
	assert_order_is_kept(one_by_one, OPTIONS);
	assert_order_is_kept(two_by_two, OPTIONS);
}

static void order_survives_both_ends_opening_at_once(UNUSED void **state)
{
	assert_order_is_kept(two_by_two, OPTIONS | OTHER_END_OPENS);
	assert_order_is_kept(two_with_both_roles, OPTIONS | OTHER_END_OPENS);
	assert_order_is_kept(two_with_both_roles, OPTIONS | OTHER_END_OPENS | FRAGMENTS);
}

static void order_survives_waiting_for_a_neighbor(UNUSED void **state)
{
	assert_order_is_kept(one_by_one, OPTIONS | UNKNOWN_NEIGHBORS);
	assert_order_is_kept(two_by_two, OPTIONS | UNKNOWN_NEIGHBORS);
}

static void order_survives_reassembly(UNUSED void **state)
{
	assert_order_is_kept(one_by_one, OPTIONS | UNKNOWN_NEIGHBORS | FRAGMENTS);
}

static void order_survives_reassembly_on_several_cores(UNUSED void **state)
{
	assert_order_is_kept(two_by_two, OPTIONS | UNKNOWN_NEIGHBORS | FRAGMENTS);
}

static void assert_segments_keep_their_order(struct setup setup)
{
	struct firewall *firewall = firewall_start_with(setup, NO_CHANGES);
	struct packet opening = syn(clients[TP_IPV4], servers[TP_IPV4]);
	struct packet segment = answer_to(answer_to(opening));

	assert_true(passes(firewall, opening));
	assert_true(passes(firewall, answer_to(opening)));
	firewall_forget(firewall);
	segment.size = 100;
	for (; segment.mark < 20; segment.mark++, segment.sequence += segment.size) {
		segment.flags = segment.mark == 19 ? FIN | ACK : ACK;
		segment.has_options = segment.mark == 0 || segment.mark == 18;
		firewall_receive_packet(firewall, 0, segment);
		if (segment.mark % 4 == 0)
			tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, true);
		if (segment.mark % 4 == 2)
			tp_express_turn(firewall->pipeline->express[0], firewall->now_ms);
	}
	firewall_settle(firewall);
	assert_int_equal(firewall->frame_count, 20);
	for (unsigned i = 0; i < 20; i++)
		assert_int_equal(mark_of(&firewall->frames[i].datagram), i);
	assert_true(totals_of(firewall).express > 0);
}

static void data_does_not_overtake_the_handshake_nor_a_fin_the_data(UNUSED void **state)
{
	assert_segments_keep_their_order(one_by_one);
	assert_segments_keep_their_order((struct setup){.shared_cores = 1});
}

/* A packet comes between any two turns, so the flow never has a quiet moment. */
static void a_busy_flow_reaches_the_express_path(UNUSED void **state)
{
	struct trial trial = {.firewall = firewall_start(NO_CHANGES)};
	struct firewall *firewall = trial.firewall;

	for (unsigned round = 0; round < 200; round++) {
		receive_next(&trial, 0);
		tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, true);
		receive_next(&trial, 0);
		tp_express_turn(firewall->pipeline->express[0], firewall->now_ms);
		check_output(&trial);
	}
	assert_int_equal(trial.seen[0], 400);
	assert_in_range(totals_of(firewall).slow, 1, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(order_survives_promotion_and_demotion),
		FIREWALL_TEST(order_survives_both_ends_opening_at_once),
		FIREWALL_TEST(order_survives_waiting_for_a_neighbor),
		FIREWALL_TEST(order_survives_reassembly),
		FIREWALL_TEST(order_survives_reassembly_on_several_cores),
		FIREWALL_TEST(data_does_not_overtake_the_handshake_nor_a_fin_the_data),
		FIREWALL_TEST(a_busy_flow_reaches_the_express_path),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
