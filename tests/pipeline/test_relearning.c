/* TCP's windows after a takeover, when the connection has moved on since it was replicated. */
#include "pipeline/cluster/follower.h"
#include "pipeline/pair.h"

/* So a segment does not wait for one of its flow that is detained. */
#define NEVER_EXPRESS "'policies': [{'name': 'all', 'action': 'permit', 'express': 'off'}]"

enum {
	FAR = 50000000
};

/* The new master has none of what follows the handshake. */
static struct talk move_on(struct pair *pair, enum tp_family family)
{
	struct talk talk = talk_open(pair->a.firewall, clients[family], servers[family]);

	talk.firewall = take_over(pair, &pair->b);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		talk.heard[i] = talk.next[i] += FAR * (i + 1);
	return talk;
}

static struct packet peek(struct talk talk, enum tp_direction direction, const char *words)
{
	return talk_next(&talk, direction, words, strlen(words));
}

static void assert_becomes_probe(struct firewall *firewall, struct packet packet)
{
	assert_fate(send_packet(firewall, packet), TP_PASS);

	struct packet probe = segment_of(only_output(firewall));

	assert_true(checksums_hold(only_output(firewall)));
	assert_int_equal(probe.size, 0);
	assert_int_equal(probe.flags, ACK);
	assert_int_equal(probe.sequence, packet.sequence - (1 << 30));
}

static void assert_goes_on_unrepeated(struct firewall *firewall, const char *words)
{
	firewall_forget(firewall);
	firewall_wait(firewall, 1);
	assert_string_equal(output_text(firewall), words);
}

static void two_sides_that_agree_find_their_window(UNUSED void **state)
{
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct talk talk = move_on(pair_start(MASQUERADE), family);

		assert_becomes_probe(talk.firewall, peek(talk, TP_TO_CLIENT, "data"));
		assert_fate(talk_say(&talk, TP_TO_SERVER, ""), TP_PASS);
		assert_goes_on_unrepeated(talk.firewall, "data");
		assert_fate(talk_say(&talk, TP_TO_CLIENT, "data"), TP_PASS);
		assert_true(talk_is_express(&talk));
		stop_pair(NULL);
	}
}

static void a_forger_gets_no_data_through_and_changes_nothing(UNUSED void **state)
{
	struct talk talk = move_on(pair_start(NEVER_EXPRESS), TP_IPV4);
	uint64_t seed = 1;

	for (unsigned i = 0; i < TP_MOST_DETAINED + 10; i++) {
		struct packet forged = peek(talk, TP_TO_CLIENT, "forged");

		forged.sequence = random_below(&seed, UINT32_MAX);
		forged.acknowledged = random_below(&seed, UINT32_MAX);
		forged.flags = i % 2 ? ACK : ACK | FIN;
		assert_becomes_probe(talk.firewall, forged);
		forged.flags = RST;
		forged.size = 0;
		assert_fate(send_packet(talk.firewall, forged), TP_DROP_TCP_WINDOW);
		if (i % 100 == 0)
			assert_becomes_probe(talk.firewall, peek(talk, TP_TO_SERVER, "honest"));
	}
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "answer"), TP_PASS);
	assert_string_equal(output_text(talk.firewall), "answer");
	firewall_forget(talk.firewall);
	firewall_wait(talk.firewall, 1000);
	assert_int_equal(talk.firewall->frame_count, 11);
	for (size_t i = 0; i < talk.firewall->frame_count; i++)
		assert_true(
			same_end(source_of(&talk.firewall->frames[i].datagram), clients[TP_IPV4]));
}

static void an_idle_connection_can_relearn_much_later_but_only_once(UNUSED void **state)
{
	struct talk talk = move_on(pair_start(NO_CHANGES), TP_IPV4);

	firewall_wait(talk.firewall, 600000);
	assert_becomes_probe(talk.firewall, peek(talk, TP_TO_SERVER, "data"));
	assert_fate(talk_say(&talk, TP_TO_CLIENT, ""), TP_PASS);
	assert_goes_on_unrepeated(talk.firewall, "data");
	assert_fate(talk_say(&talk, TP_TO_SERVER, "data"), TP_PASS);
	talk.next[TP_TO_SERVER] += FAR;
	assert_fate(talk_say(&talk, TP_TO_SERVER, "wild"), TP_DROP_TCP_WINDOW);
}

static void a_connection_of_the_new_master_never_relearns(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);
	struct talk talk = talk_open(take_over(pair, &pair->b), clients[TP_IPV4], servers[TP_IPV4]);

	talk.next[TP_TO_SERVER] += FAR;
	assert_fate(talk_say(&talk, TP_TO_SERVER, "wild"), TP_DROP_TCP_WINDOW);
}

static void a_host_that_has_forgotten_the_connection_can_reset_it(UNUSED void **state)
{
	struct talk talk = move_on(pair_start(NO_CHANGES), TP_IPV4);
	struct packet reset = peek(talk, TP_TO_CLIENT, "");

	reset.flags = RST;
	assert_becomes_probe(talk.firewall, peek(talk, TP_TO_SERVER, "data"));
	assert_true(passes(talk.firewall, reset));
	firewall_wait(talk.firewall, 15000);
	assert_int_equal(session_count(talk.firewall), 0);
}

static void a_handshake_that_was_finished_unseen_is_picked_up(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);
	struct packet opening = syn(clients[TP_IPV4], servers[TP_IPV4]);

	assert_true(passes(pair->a.firewall, opening));

	struct talk talk = {take_over(pair, &pair->b),
			    {opening.from, opening.to},
			    {opening.to, opening.from},
			    {opening.sequence + 1, 777},
			    {opening.sequence + 1, 777}};

	assert_becomes_probe(talk.firewall, peek(talk, TP_TO_SERVER, "request"));
	assert_fate(talk_say(&talk, TP_TO_CLIENT, ""), TP_PASS);
	assert_goes_on_unrepeated(talk.firewall, "request");
	assert_fate(talk_say(&talk, TP_TO_SERVER, "request"), TP_PASS);
	assert_true(talk_is_express(&talk));
}

/* Both sides scale their windows by 1024, but the new master has seen only small ones. */
static struct talk move_on_with_scaling(struct pair *pair)
{
	struct packet opening = syn(clients[TP_IPV4], servers[TP_IPV4]);

	opening.scale = 10;
	assert_true(passes(pair->a.firewall, opening));
	assert_true(passes(pair->a.firewall, answer_to(opening)));
	return (struct talk){take_over(pair, &pair->b),
			     {opening.from, opening.to},
			     {opening.to, opening.from},
			     {FAR, 2 * FAR},
			     {FAR, 2 * FAR}};
}

static void a_window_that_has_grown_unseen_may_be_full(UNUSED void **state)
{
	struct talk talk = move_on_with_scaling(pair_start(NO_CHANGES));
	struct packet sender = peek(talk, TP_TO_SERVER, ""),
		      receiver = peek(talk, TP_TO_CLIENT, "");

	receiver.window = 1000;
	sender.sequence += 1000 << 10;
	assert_becomes_probe(talk.firewall, receiver);
	assert_true(passes(talk.firewall, sender));
	assert_fate(talk_say(&talk, TP_TO_SERVER, "again"), TP_PASS);
	assert_string_equal(output_text(talk.firewall), "again");
}

static void a_forger_cannot_widen_the_window_that_he_must_hit(UNUSED void **state)
{
	struct talk talk = move_on_with_scaling(pair_start(NO_CHANGES));
	struct packet forged = peek(talk, TP_TO_SERVER, "forged");
	struct packet honest = peek(talk, TP_TO_CLIENT, "");

	honest.window = 100;
	forged.sequence += 1000 << 10;
	assert_becomes_probe(talk.firewall, honest);
	assert_becomes_probe(talk.firewall, forged);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(two_sides_that_agree_find_their_window),
		PAIR_TEST(a_forger_gets_no_data_through_and_changes_nothing),
		PAIR_TEST(an_idle_connection_can_relearn_much_later_but_only_once),
		PAIR_TEST(a_connection_of_the_new_master_never_relearns),
		PAIR_TEST(a_host_that_has_forgotten_the_connection_can_reset_it),
		PAIR_TEST(a_handshake_that_was_finished_unseen_is_picked_up),
		PAIR_TEST(a_window_that_has_grown_unseen_may_be_full),
		PAIR_TEST(a_forger_cannot_widen_the_window_that_he_must_hit),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
