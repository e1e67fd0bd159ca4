/* One end bends TCP to get past rules. A decoy stands for a segment that passes the firewall but
 * never reaches its receiver, as one with a low TTL does. */
#include "inspect/stream.h"
#include "pipeline/receiver.h"
#include "pipeline/rule_file.h"

#define RULE(action, options) action " tcp any any -> any any (" options ")\n"
#define EVIL(action) RULE(action, "flow:established; content:\"evil\"; sid:1;")
#define EVIL_URI(action) action " http any any -> any any (http.uri; content:\"/evil\"; sid:1;)\n"
#define ALERTING IPS("'mode': 'alert', 'depth': 'unlimited'")
#define BLOCKING IPS("'mode': 'block', 'depth': 'unlimited'")
#define MEGABYTE ", 'inspection': {'memory': 1}"

static const char evil_request[] = "GET /%65vil HTTP/1.1\r\nHost: a\r\n\r\n";

static struct talk open_with(const char *mode, const char *rules)
{
	char changes[512];
	const char *gap = strstr(mode, "%s");

	snprintf(changes, sizeof(changes), "%.*s%s%s", (int)(gap - mode), mode, rule_file(rules),
		 gap + 2);
	return talk_to_port(firewall_start("%s", changes), TP_IPV4, 4000);
}

static struct packet segment(struct talk *talk, enum tp_direction direction, uint8_t flags,
			     const char *text)
{
	struct packet packet = talk_next(talk, direction, text, strlen(text));

	packet.flags = flags;
	talk->next[direction] += (flags & (SYN | FIN)) != 0;
	return packet;
}

static enum tp_drop send_as(struct talk *talk, enum tp_direction direction, uint8_t flags,
			    const char *text)
{
	return send_packet(talk->firewall, segment(talk, direction, flags, text));
}

/* Its sender goes on as if it had never been sent. */
static void send_decoy(struct talk talk, enum tp_direction direction, uint8_t flags,
		       const char *text)
{
	assert_fate(send_as(&talk, direction, flags, text), TP_PASS);
}

/* Only the client's SYN has been sent. */
static struct talk half_open(const char *rules)
{
	struct end client = clients[TP_IPV4], server = servers[TP_IPV4];
	struct talk talk = {firewall_start(BLOCKING, rule_file(rules)),
			    {client, server},
			    {server, client},
			    .next = {1000, 5000},
			    .heard = {1001, 5001}};

	assert_fate(send_as(&talk, TP_TO_SERVER, SYN, ""), TP_PASS);
	return talk;
}

static void a_stray_syn_does_not_move_the_stream(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop")), stray = talk;

	stray.next[TP_TO_SERVER] += 100000;
	send_decoy(stray, TP_TO_SERVER, SYN, "");
	assert_fate(talk_say(&talk, TP_TO_SERVER, "ev"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, "il"), TP_DROP_IPS);
}

static void a_server_may_answer_anew_while_it_says_nothing(UNUSED void **state)
{
	struct talk talk = half_open(EVIL("drop")), earlier = talk;

	earlier.next[TP_TO_CLIENT] += 100000;
	send_decoy(earlier, TP_TO_CLIENT, SYN | ACK, "");
	assert_fate(send_as(&talk, TP_TO_CLIENT, SYN | ACK, ""), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, ""), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "ev"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "il"), TP_DROP_IPS);
}

static void a_server_cannot_start_again_after_data(UNUSED void **state)
{
	struct talk talk = half_open(EVIL("drop")), earlier = talk;

	earlier.next[TP_TO_CLIENT] += 100000;
	send_decoy(earlier, TP_TO_CLIENT, SYN | ACK, "decoy");
	assert_fate(send_as(&talk, TP_TO_CLIENT, SYN | ACK, ""), TP_DROP_INSPECTION_OVERFLOW);
}

static void a_server_cannot_put_bytes_before_its_stream(UNUSED void **state)
{
	struct talk talk = half_open(RULE("drop", "content:\"evil\"; depth:4; sid:1;"));

	send_decoy(talk, TP_TO_CLIENT, SYN | ACK, "");
	talk.next[TP_TO_CLIENT] -= 5;
	assert_fate(send_as(&talk, TP_TO_CLIENT, SYN | ACK, ""), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "decoy"), TP_DROP_INSPECTION_OVERFLOW);
}

static void data_before_the_handshake_ends_counts_as_established(UNUSED void **state)
{
	struct talk talk = half_open(EVIL("drop"));

	assert_fate(send_as(&talk, TP_TO_CLIENT, SYN | ACK, ""), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "evil"), TP_DROP_IPS);
	talk.from[TP_TO_SERVER].port++;
	assert_fate(send_as(&talk, TP_TO_SERVER, SYN, "evil"), TP_DROP_IPS);
}

static void nothing_may_follow_a_fin_when_blocking(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL_URI("drop")), later = talk;

	send_decoy(talk, TP_TO_SERVER, FIN | ACK, "");
	later.next[TP_TO_SERVER] += 1000;
	send_decoy(later, TP_TO_SERVER, FIN | ACK, "");
	assert_fate(talk_say(&talk, TP_TO_SERVER, evil_request), TP_DROP_TCP_OVERLAP);
}

static void a_closed_side_may_repeat_itself_and_keep_alive(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop"));
	struct packet last = segment(&talk, TP_TO_SERVER, FIN | ACK, "bye");

	assert_fate(send_packet(talk.firewall, last), TP_PASS);
	assert_fate(send_packet(talk.firewall, last), TP_PASS);
	talk.heard[TP_TO_SERVER] = talk.next[TP_TO_SERVER]--;
	assert_fate(talk_say(&talk, TP_TO_CLIENT, ""), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, "?"), TP_PASS);
}

static void a_fin_that_never_arrives_hides_no_alert(UNUSED void **state)
{
	struct talk talk = open_with(ALERTING, EVIL_URI("alert"));

	send_decoy(talk, TP_TO_SERVER, FIN | ACK, "");
	assert_fate(talk_say(&talk, TP_TO_SERVER, evil_request), TP_PASS);
	assert_string_equal(alerts_of(talk.firewall), "1");
}

static void a_fin_that_arrives_decides_what_was_open(UNUSED void **state)
{
	struct talk talk =
		open_with(ALERTING, RULE("alert", "content:\"bye\"; isdataat:!1,relative; sid:1;"));

	assert_fate(send_as(&talk, TP_TO_SERVER, FIN | ACK, "bye"), TP_PASS);
	talk.heard[TP_TO_SERVER] = talk.next[TP_TO_SERVER];
	assert_fate(talk_say(&talk, TP_TO_CLIENT, ""), TP_PASS);
	assert_string_equal(alerts_of(talk.firewall), "1");
}

static void a_reset_that_never_arrives_hides_nothing(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop"));

	assert_fate(talk_say(&talk, TP_TO_SERVER, "ev"), TP_PASS);
	send_decoy(talk, TP_TO_SERVER, RST, "");
	assert_fate(talk_say(&talk, TP_TO_SERVER, "il"), TP_DROP_IPS);
}

static void a_reset_carries_no_match(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop"));

	assert_fate(send_as(&talk, TP_TO_SERVER, RST, "evil"), TP_DROP_IPS);
}

static void acknowledged_bytes_cannot_come_again_as_a_match(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop")), again = talk;

	assert_fate(talk_say(&talk, TP_TO_SERVER, "good"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, ""), TP_PASS);
	send_decoy(again, TP_TO_SERVER, ACK, "good");
	assert_fate(talk_say(&again, TP_TO_SERVER, "evil"), TP_DROP_IPS);
}

static void a_gap_that_was_acknowledged_cannot_be_filled_with_a_match(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop"));
	struct packet late = segment(&talk, TP_TO_SERVER, ACK, "evil");

	assert_fate(talk_say(&talk, TP_TO_SERVER, "good"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, ""), TP_PASS);
	assert_fate(send_packet(talk.firewall, late), TP_DROP_IPS);
}

static void a_server_alone_cannot_feign_encryption(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop"));

	assert_fate(talk_say(&talk, TP_TO_CLIENT, "\x17\x03\x03\x01\x01"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, "hello"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "evil"), TP_DROP_IPS);
}

static void an_answer_cuts_no_match_in_a_protocol_that_is_not_read(UNUSED void **state)
{
	static const char smb[] = "\0\0\0\x40\xfeSMB\x40\0\0\0 ev";
	struct talk talk = open_with(BLOCKING, EVIL("drop"));

	assert_fate(talk_send(&talk, TP_TO_SERVER, smb, sizeof(smb) - 1), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "go on"), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, "il"), TP_DROP_IPS);
}

static void a_rule_on_a_message_and_its_payload_does_not_wait_for_the_end(UNUSED void **state)
{
	struct talk talk =
		open_with(BLOCKING, "drop http any any -> any any (http.method; "
				    "content:\"POST\"; pkt_data; content:\"evil\"; sid:1;)");

	assert_fate(talk_say(&talk, TP_TO_SERVER, "POST / HTTP/1.1\r\nContent-Length: 99\r\n\r\n"),
		    TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, "evil"), TP_DROP_IPS);
}

static uint64_t overflows_of(const struct firewall *firewall)
{
	uint64_t sum = 0;

	for (unsigned core = 0; core < firewall->plan.count; core++)
		sum += firewall->counters[core].tallies[TP_TALLY_OVERFLOWS];
	return sum;
}

/* Returns the last segment's fate. None is acknowledged. */
static enum tp_drop pour(struct talk *talk, size_t bytes)
{
	static const char padding[1400];
	enum tp_drop fate = TP_PASS;

	for (size_t sent = 0; sent < bytes && fate == TP_PASS; sent += sizeof(padding))
		fate = talk_send(talk, TP_TO_SERVER, padding, sizeof(padding));
	return fate;
}

#define UNCHECKED(mode) \
	IPS_WITH("", "'relax': ['sequence'], 'ips': {'mode': '" mode "', 'depth': 'unlimited'}")

static void one_stream_cannot_take_all_memory(UNUSED void **state)
{
	struct talk talk = open_with(UNCHECKED("block") MEGABYTE, EVIL("drop"));

	assert_fate(pour(&talk, 400 << 10), TP_DROP_INSPECTION_OVERFLOW);
}

static void alerts_go_on_without_acknowledgements(UNUSED void **state)
{
	struct talk talk = open_with(UNCHECKED("alert") MEGABYTE, EVIL("alert"));

	assert_fate(pour(&talk, 2 << 20), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, "evil"), TP_PASS);
	assert_string_equal(alerts_of(talk.firewall), "1");
}

static void swapped_bytes_cannot_make_a_stream_ever_slower(UNUSED void **state)
{
	struct talk talk = open_with(BLOCKING, EVIL("drop"));

	for (unsigned pairs = 0; overflows_of(talk.firewall) == 0; pairs++) {
		struct packet first = segment(&talk, TP_TO_SERVER, ACK, "a");

		assert_in_range(pairs, 0, 10000);
		send_as(&talk, TP_TO_SERVER, ACK, "b");
		send_packet(talk.firewall, first);
	}
}

static void a_segment_from_half_way_round_is_not_put_in_order(UNUSED void **state)
{
	struct talk talk = open_with(UNCHECKED("block"), EVIL("drop"));

	talk.next[TP_TO_SERVER] += INT32_MAX;
	assert_fate(talk_say(&talk, TP_TO_SERVER, "far"), TP_DROP_INSPECTION_OVERFLOW);
}

static void a_session_that_fails_open_answers_for_what_was_read(UNUSED void **state)
{
	struct talk talk = open_with(IPS("'mode': 'block', 'fail': 'open'"),
				     RULE("drop", "dsize:4; content:\"evil\"; sid:1;"));

	for (unsigned gaps = 0; gaps < TP_STREAM_EARLY_RUNS; gaps++) {
		talk.next[TP_TO_SERVER]++;
		assert_fate(talk_say(&talk, TP_TO_SERVER, "a"), TP_PASS);
	}
	talk.next[TP_TO_SERVER]++;
	assert_fate(talk_say(&talk, TP_TO_SERVER, "evil"), TP_DROP_IPS);
}

/* Short segments near the receiver's place, which mostly spell the match, with any flags. Returns
 * whether the story ended in a block. */
static bool play_story(struct talk talk, uint64_t *seed)
{
	static const uint8_t flags[16] = {FIN, RST, SYN | ACK, SYN, URG, ACK};
	static struct receiver receivers[TP_DIRECTIONS];
	uint64_t ended = totals_of(talk.firewall).ended;
	enum tp_drop fate = TP_PASS;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		receivers[direction] = (struct receiver){.start = talk.next[direction]};
	while (fate != TP_DROP_IPS && random_below(seed, 80) > 0) {
		enum tp_direction direction = random_below(seed, TP_DIRECTIONS);
		char text[4] = "";

		talk.next[direction] = talk.heard[direction] + random_below(seed, 7) - 2;
		for (uint32_t i = 0, size = random_below(seed, sizeof(text)); i < size; i++)
			text[i] = random_below(seed, 8) ? "evil"[(talk.next[direction] + i) % 4]
							: '.';

		struct packet packet =
			segment(&talk, direction, ACK ^ flags[random_below(seed, 16)], text);

		fate = send_packet(talk.firewall, packet);
		if (totals_of(talk.firewall).ended != ended)
			return false;
		if (fate == TP_PASS && random_below(seed, 4) > 0)
			receive(&receivers[direction], &talk, direction, packet);
		assert_false(has_received(&receivers[direction], "evil"));
	}
	return fate == TP_DROP_IPS;
}

static void no_story_of_segments_and_decoys_delivers_a_match(UNUSED void **state)
{
	enum {
		STORIES = 2000
	};
	struct firewall *firewall = open_with(BLOCKING, EVIL("drop")).firewall;
	uint64_t seed = 1;
	unsigned blocked = 0;

	for (unsigned i = 0; i < STORIES; i++)
		blocked += play_story(talk_to_port(firewall, i % TP_FAMILIES, 4000), &seed);
	assert_in_range(blocked, STORIES / 10, STORIES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_stray_syn_does_not_move_the_stream),
		FIREWALL_TEST(a_server_may_answer_anew_while_it_says_nothing),
		FIREWALL_TEST(a_server_cannot_start_again_after_data),
		FIREWALL_TEST(a_server_cannot_put_bytes_before_its_stream),
		FIREWALL_TEST(data_before_the_handshake_ends_counts_as_established),
		FIREWALL_TEST(nothing_may_follow_a_fin_when_blocking),
		FIREWALL_TEST(a_closed_side_may_repeat_itself_and_keep_alive),
		FIREWALL_TEST(a_fin_that_never_arrives_hides_no_alert),
		FIREWALL_TEST(a_fin_that_arrives_decides_what_was_open),
		FIREWALL_TEST(a_reset_that_never_arrives_hides_nothing),
		FIREWALL_TEST(a_reset_carries_no_match),
		FIREWALL_TEST(acknowledged_bytes_cannot_come_again_as_a_match),
		FIREWALL_TEST(a_gap_that_was_acknowledged_cannot_be_filled_with_a_match),
		FIREWALL_TEST(a_server_alone_cannot_feign_encryption),
		FIREWALL_TEST(an_answer_cuts_no_match_in_a_protocol_that_is_not_read),
		FIREWALL_TEST(a_rule_on_a_message_and_its_payload_does_not_wait_for_the_end),
		FIREWALL_TEST(one_stream_cannot_take_all_memory),
		FIREWALL_TEST(alerts_go_on_without_acknowledgements),
		FIREWALL_TEST(swapped_bytes_cannot_make_a_stream_ever_slower),
		FIREWALL_TEST(a_segment_from_half_way_round_is_not_put_in_order),
		FIREWALL_TEST(a_session_that_fails_open_answers_for_what_was_read),
		FIREWALL_TEST(no_story_of_segments_and_decoys_delivers_a_match),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
