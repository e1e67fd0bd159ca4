/* Domains and URLs in requests, handshakes and queries, and what the hosts are told of a block. */
#include "pipeline/talk.h"

#include "pipeline/list_change.h"

#include <stdlib.h>

#define FILTER(keys) \
	"'feeds': {'names': {'type': 'domains'}}," \
	"'policies': [{'name': 'web', 'action': 'permit', 'filter': {" keys "}}]"
#define BLOCKING \
	FILTER("'block': ['feed/names', 'bad.example', 'good.example/secret']," \
	       "'allow': ['ok.bad.example', 'bad.example/open']")
#define ALLOWING FILTER("'allow': ['good.example'], 'default': 'block'")
#define NAT \
	"'nat': {'source': [{'name': 's', 'translate': 'interface'}]," \
	"        'destination': [{'name': 'd', 'destination': ['198.51.100.0/24']," \
	"                         'translate': {'address': '198.51.100.77', 'port': 8080}}]}"
#define GET(target, host) "GET " target " HTTP/1.1\r\nHost: " host "\r\n\r\n"
#define GOOD_REQUEST GET("/", "good.example")
#define BAD_REQUEST GET("/", "bad.example")
#define RESPONSE "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
#define QUERY(name) "\x12\x34\1\0\0\1\0\0\0\0\0\0" name "\0\0\1\0\1"

static struct talk open_with(struct firewall *firewall, enum tp_family family, unsigned port)
{
	static unsigned client_port = 10000;

	return talk_open(firewall, end_at(clients[family].address, client_port++),
			 end_at(servers[family].address, port));
}

static struct talk open_web(struct firewall *firewall)
{
	return open_with(firewall, TP_IPV4, 80);
}

static enum tp_drop ask(struct firewall *firewall, const char *request)
{
	struct talk talk = open_web(firewall);

	return talk_say(&talk, TP_TO_SERVER, request);
}

/* The one segment that the receiver of this direction got, at the very number that it expects. */
static struct packet told(const struct talk *talk, enum tp_direction direction)
{
	const struct firewall *firewall = talk->firewall;

	assert_int_equal(firewall->frame_count, 2);

	bool is_second =
		same_end(destination_of(&firewall->frames[1].datagram), talk->from[!direction]);
	const struct datagram *datagram = &firewall->frames[is_second].datagram;
	struct packet segment = segment_of(datagram);

	assert_true(checksums_hold(datagram));
	assert_true(same_end(segment.to, talk->from[!direction]));
	assert_true(same_end(segment.from, talk->to[!direction]));
	assert_int_equal(segment.sequence, talk->heard[direction]);
	segment.payload = datagram->bytes + datagram->size - segment.size;
	return segment;
}

static void assert_both_reset(const struct talk *talk)
{
	assert_true(told(talk, TP_TO_SERVER).flags & RST);
	assert_true(told(talk, TP_TO_CLIENT).flags & RST);
}

static bool page_has(const struct talk *talk, const char *text)
{
	struct packet page = told(talk, TP_TO_CLIENT);

	assert_true(page.flags & FIN);
	assert_in_range(page.size, 1, 536);
	return memmem(page.payload, page.size, text, strlen(text)) != NULL;
}

static void fill_feed(struct firewall *firewall, const char *entry)
{
	union tp_feed_set set = {0};

	assert_true(tp_domain_feed.add_entry(&set, entry));
	tp_domain_feed.finish(&set);

	struct tp_list *list =
		tp_list_of_feed(&firewall->pipeline->snapshot->config->feeds[0], &set);

	tp_list_change(firewall->pipeline, NULL, list, firewall_patience(firewall));
	tp_list_release(list);
}

/* HTTP */

static void a_blocked_request_gets_a_page_through_nat(void **state UNUSED)
{
	struct firewall *firewall = firewall_start(BLOCKING "," NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct talk talk = open_with(firewall, family, 80);

		assert_fate(talk_say(&talk, TP_TO_SERVER, GOOD_REQUEST), TP_PASS);
		assert_fate(talk_say(&talk, TP_TO_CLIENT, RESPONSE), TP_PASS);
		assert_fate(talk_say(&talk, TP_TO_SERVER, GET("/<b>", "bad.example")),
			    TP_DROP_FILTER);
		assert_true(told(&talk, TP_TO_SERVER).flags & RST);
		assert_true(page_has(&talk, "HTTP/1.1 403 "));
		assert_true(page_has(&talk, "bad.example/&#60;b&#62;"));
		assert_int_equal(firewall->event_count, 1);
		assert_int_equal(firewall->events[0].kind, TP_EVENT_FILTER);
		assert_string_equal(firewall->events[0].filter.name, "bad.example/<b>");
		talk.heard[TP_TO_CLIENT] += told(&talk, TP_TO_CLIENT).size + 1;
		assert_fate(talk_send(&talk, TP_TO_SERVER, NULL, 0), TP_DROP_FILTER);
		assert_int_equal(firewall->frame_count, 0);
		assert_fate(talk_say(&talk, TP_TO_SERVER, "more"), TP_DROP_FILTER);
		assert_int_equal(segment_of(only_output(firewall)).flags, RST);
		assert_int_equal(segment_of(only_output(firewall)).sequence,
				 talk.heard[TP_TO_CLIENT]);
	}
}

static void a_page_fits_its_request(void **state UNUSED)
{
	struct firewall *firewall = firewall_start(BLOCKING);
	struct talk head = open_web(firewall), lengthy = open_web(firewall);
	char *request = tp_format(GET("/%0900d", "bad.example"), 0);

	assert_fate(talk_say(&head, TP_TO_SERVER, "HEAD / HTTP/1.1\r\nHost: bad.example\r\n\r\n"),
		    TP_DROP_FILTER);
	assert_false(page_has(&head, "<"));
	memset(strchr(request, '0'), '"', 900);
	assert_fate(talk_say(&lengthy, TP_TO_SERVER, request), TP_DROP_FILTER);
	assert_true(page_has(&lengthy, "&#34;...</code>"));
	free(request);
}

static void no_spelling_gets_past(void **state UNUSED)
{
	static const char *const blocked[] = {
		GET("/", "WWW.Bad.Example.:8080"),
		GET("http://bad.example/", "good.example"),
		GET("http://good.example/", "bad.example"),
		GET("HTTP://me@good.example:80/secret", "other.example"),
		GET("/", "good.example\r\nhost:bad.example"),
		GET("/", "\r\n bad.example"),
		GET("/", "a b c d e f g h i"),
		GET("/", "bad.example:80@good.example"),
		GET("/", "good.example:80@bad.example"),
		GET("/", "bad.example:/"),
		GET("http://good.example\\@bad.example/", "good.example"),
		GET("http://a\\@good.example/secret", "other.example"),
		GET("/a#/../secret", "good.example"),
		GET("/a b/../secret", "good.example"),
		"GET /secret\tHTTP/1.1 \r\nHost: good.example\r\n\r\n",
		GET("/open /../shut", "bad.example"),
		GET("/%53ecret/x", "good.example"),
		GET("//a/.././secret?x", "good.example"),
		GET("/a;%2f..%2fsecret", "good.example"),
		GET("/secret/a\\../../b", "good.example"),
		GET("/open/../shut", "bad.example"),
		GET("/shut//../open", "bad.example"),
		"\r\nFETCH /secret HTTP/1.0\nHost: good.example\n\n",
		"CONNECT bad.example:443 HTTP/1.1\r\n\r\n",
	};
	static const char *const allowed[] = {
		GET("/secrets", "good.example"),
		GET("/secret/../open", "good.example"),
		GET("/?next=http://bad.example/", "notbad.example"),
		GET("/", "www.ok.bad.example"),
		GET("/open/a", "bad.example"),
		GET("/a b#c", "other.example"),
		GET("http://good.example/@bad.example", "good.example"),
		"CONNECT good.example:443 HTTP/1.1\r\n\r\n",
		"POST / HTTP/1.1\r\nHost: good.example\r\nContent-Length: 99\r\n\r\n" BAD_REQUEST,
	};
	struct firewall *firewall = firewall_start(BLOCKING);

	for (size_t i = 0; i < TP_COUNT(blocked); i++)
		if (ask(firewall, blocked[i]) != TP_DROP_FILTER)
			fail_msg("not blocked: %s", blocked[i]);
	for (size_t i = 0; i < TP_COUNT(allowed); i++)
		if (ask(firewall, allowed[i]) != TP_PASS)
			fail_msg("not allowed: %s", allowed[i]);
}

/* Sends the text in random pieces and order. Returns how much of it the server can read. */
static size_t send_scrambled(struct talk *talk, const char *text, uint64_t *seed)
{
	struct packet pieces[256];
	bool has_arrived[TP_COUNT(pieces) + 1] = {0};
	unsigned count = 0;

	for (size_t at = 0, size; text[at] != '\0'; at += size) {
		size = strnlen(text + at, 1 + random_below(seed, 40));
		pieces[count++] = talk_next(talk, TP_TO_SERVER, text + at, size);
	}
	while (count > 0) {
		struct packet *piece = &pieces[random_below(seed, count)];

		if (send_packet(talk->firewall, *piece) == TP_PASS)
			memset(has_arrived + ((const char *)piece->payload - text), true,
			       piece->size);
		*piece = pieces[--count];
	}
	return (size_t)((bool *)memchr(has_arrived, false, sizeof(has_arrived)) - has_arrived);
}

static void no_cut_delivers_a_blocked_request_whole(void **state UNUSED)
{
	static const char good[] = GOOD_REQUEST GOOD_REQUEST, bad[] = GOOD_REQUEST BAD_REQUEST;
	struct firewall *firewall = firewall_start(BLOCKING);
	uint64_t seed = 1;

	for (unsigned round = 0; round < 200; round++) {
		struct talk one = open_web(firewall), other = open_web(firewall);

		assert_int_equal(send_scrambled(&one, good, &seed), strlen(good));
		assert_true(send_scrambled(&other, bad, &seed) < strlen(bad));
	}
}

static void a_request_cannot_be_changed_after_it_has_passed(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));
	struct packet packet =
		talk_next(&talk, TP_TO_SERVER, GET("/", "dab.example"), strlen(BAD_REQUEST));

	assert_fate(send_packet(talk.firewall, packet), TP_PASS);
	packet.payload = BAD_REQUEST;
	assert_fate(send_packet(talk.firewall, packet), TP_DROP_TCP_OVERLAP);
}

static void nonsense_that_never_arrives_hides_no_request(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING)), afresh = talk;
	char nonsense[1024];

	memset(nonsense, '?', sizeof(nonsense));
	for (unsigned i = 0; i < 8; i++)
		assert_fate(talk_send(&talk, TP_TO_SERVER, nonsense, sizeof(nonsense)), TP_PASS);
	assert_fate(talk_send(&afresh, TP_TO_CLIENT, NULL, 0), TP_PASS);
	assert_fate(talk_say(&afresh, TP_TO_SERVER, BAD_REQUEST), TP_DROP_TCP_OVERLAP);
	assert_fate(talk_send(&talk, TP_TO_CLIENT, NULL, 0), TP_PASS);
	assert_true(talk_is_express(&talk));
}

static void a_fin_that_never_arrives_hides_no_request(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));
	struct packet fin = talk_next(&talk, TP_TO_SERVER, NULL, 0);

	fin.flags |= FIN;
	assert_fate(send_packet(talk.firewall, fin), TP_PASS);
	fin.sequence += 100;
	send_packet(talk.firewall, fin);
	assert_fate(talk_say(&talk, TP_TO_SERVER, BAD_REQUEST), TP_DROP_TCP_OVERLAP);
}

static void a_later_syn_hides_no_request(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));
	struct packet late = talk_next(&talk, TP_TO_SERVER, NULL, 0);

	late.sequence += 100;
	late.flags |= SYN;
	send_packet(talk.firewall, late);
	late.flags = SYN;
	send_packet(talk.firewall, late);
	assert_fate(talk_say(&talk, TP_TO_SERVER, BAD_REQUEST), TP_DROP_FILTER);
}

static void no_page_takes_the_place_of_another_answer(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));

	assert_fate(talk_say(&talk, TP_TO_SERVER, GOOD_REQUEST), TP_PASS);
	assert_fate(
		talk_say(&talk, TP_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"),
		TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_SERVER, BAD_REQUEST), TP_DROP_FILTER);
	assert_both_reset(&talk);
}

static void a_request_without_a_host_is_for_the_address(void **state UNUSED)
{
	struct firewall *firewall = firewall_start(BLOCKING);
	char *entry = tp_format("%s/old", servers[TP_IPV4].address);

	fill_feed(firewall, entry);
	assert_fate(ask(firewall, "GET /new HTTP/1.0\r\n\r\n"), TP_PASS);
	assert_fate(ask(firewall, "GET /old HTTP/1.0\r\n\r\n"), TP_DROP_FILTER);
	assert_fate(ask(firewall, "GET /old\r\n"), TP_DROP_FILTER);
	free(entry);
}

static void a_head_too_long_to_read_fails_closed(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));
	enum tp_drop fate = talk_say(&talk, TP_TO_SERVER, "GET / HTTP/1.1\r\nPadding: ");
	char padding[1024];

	memset(padding, 'x', sizeof(padding));
	for (unsigned i = 0; i < 70 && fate == TP_PASS; i++) {
		assert_fate(talk_send(&talk, TP_TO_CLIENT, NULL, 0), TP_PASS);
		fate = talk_send(&talk, TP_TO_SERVER, padding, sizeof(padding));
	}
	assert_fate(fate, TP_DROP_INSPECTION_OVERFLOW);
	assert_both_reset(&talk);
}

static void http_goes_express_once_the_server_takes_no_more_requests(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));

	assert_fate(talk_say(&talk, TP_TO_SERVER, GET("/", "good.example\r\nConnection: close")),
		    TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, RESPONSE), TP_PASS);
	assert_false(talk_is_express(&talk));
	assert_fate(talk_say(&talk, TP_TO_SERVER, GOOD_REQUEST), TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"),
		    TP_PASS);
	assert_true(talk_is_express(&talk));
}

static void other_protocols_pass_and_go_express(void **state UNUSED)
{
	struct talk talk = open_with(firewall_start(ALLOWING), TP_IPV6, 7000);

	assert_fate(talk_say(&talk, TP_TO_SERVER, "{\"question\": \"what is the time\"}\n"),
		    TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "{\"answer\": \"a quarter to three\"}\n"),
		    TP_PASS);
	assert_true(talk_is_express(&talk));
}

/* TLS */

struct hello {
	uint8_t bytes[256];
	size_t size;
};

/* Without a name, it has only padding. */
static struct hello hello_for(const char *name)
{
	enum {
		SERVER_NAME = 0,
		PADDING = 21
	};
	uint8_t size = (uint8_t)strlen(name);
	const uint8_t head[] = {22, 3, 1, 0, 56 + size, 1, 0, 0, 52 + size, 3, 3};
	const uint8_t choices[] = {0, 0, 2, 0x13, 1, 1, 0, 0, 9 + size};
	const uint8_t extension[] = {
		0, size ? SERVER_NAME : PADDING, 0, 5 + size, 0, 3 + size, 0, 0, size};
	struct hello hello = {0};
	uint8_t *end = (uint8_t *)mempcpy(hello.bytes, head, sizeof(head)) + 32;

	end = mempcpy(mempcpy(end, choices, sizeof(choices)), extension, sizeof(extension));
	hello.size = (size_t)((uint8_t *)mempcpy(end, name, size) - hello.bytes);
	return hello;
}

static enum tp_drop greet(struct firewall *firewall, const char *name)
{
	struct talk talk = open_with(firewall, TP_IPV6, 443);
	struct hello hello = hello_for(name);

	return talk_send(&talk, TP_TO_SERVER, hello.bytes, hello.size);
}

static void a_blocked_hello_is_reset_however_it_is_cut(void **state UNUSED)
{
	struct firewall *firewall = firewall_start(BLOCKING "," NAT);
	struct hello hello = hello_for("BAD.example.");

	for (size_t cut = 0; cut < hello.size; cut++) {
		struct talk talk = open_with(firewall, cut % TP_FAMILIES, 443);

		assert_fate(talk_send(&talk, TP_TO_SERVER, hello.bytes, cut), TP_PASS);
		assert_fate(talk_send(&talk, TP_TO_SERVER, hello.bytes + cut, hello.size - cut),
			    TP_DROP_FILTER);
		assert_both_reset(&talk);
	}
	assert_fate(greet(firewall, "good.example"), TP_PASS);
}

static void a_hello_without_a_name_is_for_the_address(void **state UNUSED)
{
	struct firewall *firewall =
		firewall_start(FILTER("'allow': ['feed/names'], 'default': 'block'"));

	assert_fate(greet(firewall, ""), TP_DROP_FILTER);
	fill_feed(firewall, servers[TP_IPV6].address);
	assert_fate(greet(firewall, ""), TP_PASS);
	assert_fate(greet(firewall, "other.example"), TP_DROP_FILTER);
}

static void a_hello_in_a_tunnel_is_judged_too(void **state UNUSED)
{
	struct talk talk = open_web(firewall_start(BLOCKING));
	struct hello hello = hello_for("bad.example");

	assert_fate(talk_say(&talk, TP_TO_SERVER, "CONNECT good.example:443 HTTP/1.1\r\n\r\n"),
		    TP_PASS);
	assert_fate(talk_say(&talk, TP_TO_CLIENT, "HTTP/1.0 200 Connection established\r\n\r\n"),
		    TP_PASS);
	assert_fate(talk_send(&talk, TP_TO_SERVER, hello.bytes, hello.size), TP_DROP_FILTER);
	assert_both_reset(&talk);
}

/* DNS */

static enum tp_drop send_query(struct firewall *firewall, enum tp_family family,
			       struct tp_bytes query)
{
	return send_packet(firewall, udp_with(clients[family], end_at(servers[family].address, 53),
					      query.data, query.size));
}

static void a_blocked_name_does_not_exist(void **state UNUSED)
{
	static const char answer[] =
		"\x12\x34\x81\x83\0\1\0\0\0\0\0\0\3www\3BAD\7example\0\0\1\0\1";
	struct firewall *firewall = firewall_start(
		BLOCKING ", 'nat': {'source': [{'name': 's', 'translate': 'interface'}]}");

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		assert_fate(send_query(firewall, family, TP_BYTES(QUERY("\3www\3BAD\7example"))),
			    TP_DROP_FILTER);

		const struct datagram *reply = only_output(firewall);

		assert_true(same_end(source_of(reply), end_at(servers[family].address, 53)));
		assert_true(same_end(destination_of(reply), clients[family]));
		assert_true(checksums_hold(reply));
		assert_memory_equal(reply->bytes + reply->size - (sizeof(answer) - 1), answer,
				    sizeof(answer) - 1);
		assert_fate(send_query(firewall, family, TP_BYTES(QUERY("\4good\7example"))),
			    TP_PASS);
		/* One of its URLs is allowed. */
		assert_fate(send_query(firewall, family, TP_BYTES(QUERY("\3bad\7example"))),
			    TP_PASS);
		assert_fate(send_query(firewall, family, TP_BYTES(QUERY("\1a\3bad\7example"))),
			    TP_DROP_FILTER);
	}
}

static void a_first_datagram_like_quic_hides_no_query(void **state UNUSED)
{
	static const uint8_t initial[1200] = {0xc0, 0, 0, 0, 1, 8, [16] = 0x44, 0x9e};
	struct firewall *firewall = firewall_start(ALLOWING);

	assert_fate(send_query(firewall, TP_IPV4, (struct tp_bytes){initial, sizeof(initial)}),
		    TP_PASS);
	assert_fate(send_query(firewall, TP_IPV4, TP_BYTES(QUERY("\3bad\7example"))),
		    TP_DROP_FILTER);
}

static void a_blocked_query_over_tcp_gets_a_reset(void **state UNUSED)
{
	static const char query[] = "\0\x1d" QUERY("\3bad\7example");
	struct talk talk = open_with(firewall_start(ALLOWING), TP_IPV4, 53);

	assert_fate(talk_send(&talk, TP_TO_SERVER, query, sizeof(query) - 1), TP_DROP_FILTER);
	assert_both_reset(&talk);
}

/* Changes */

static void open_sessions_follow_feeds_and_commits(void **state UNUSED)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct talk first = open_web(firewall), second = open_web(firewall),
		    third = open_web(firewall);

	assert_fate(talk_say(&first, TP_TO_SERVER, BAD_REQUEST), TP_PASS);
	assert_fate(talk_say(&first, TP_TO_CLIENT, RESPONSE), TP_PASS);
	assert_int_equal(firewall_commit(firewall, BLOCKING), 0);
	assert_fate(talk_say(&first, TP_TO_SERVER, BAD_REQUEST), TP_DROP_FILTER);
	assert_true(page_has(&first, "403"));

	assert_fate(talk_say(&second, TP_TO_SERVER, GOOD_REQUEST), TP_PASS);
	fill_feed(firewall, "good.example");
	firewall_commit(
		firewall,
		"'feeds': {'earlier': {}, 'names': {'type': 'domains'}}, 'policies': "
		"[{'name': 'web', 'action': 'permit', 'filter': {'block': ['feed/names']}}]");
	assert_fate(talk_say(&second, TP_TO_SERVER, GOOD_REQUEST), TP_DROP_FILTER);
	assert_string_equal(firewall->events[0].filter.feed, "names");

	firewall_commit(firewall, NO_CHANGES);
	assert_true(talk_is_express(&third));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_blocked_request_gets_a_page_through_nat),
		FIREWALL_TEST(a_page_fits_its_request),
		FIREWALL_TEST(no_spelling_gets_past),
		FIREWALL_TEST(no_cut_delivers_a_blocked_request_whole),
		FIREWALL_TEST(a_request_cannot_be_changed_after_it_has_passed),
		FIREWALL_TEST(nonsense_that_never_arrives_hides_no_request),
		FIREWALL_TEST(a_fin_that_never_arrives_hides_no_request),
		FIREWALL_TEST(a_later_syn_hides_no_request),
		FIREWALL_TEST(no_page_takes_the_place_of_another_answer),
		FIREWALL_TEST(a_request_without_a_host_is_for_the_address),
		FIREWALL_TEST(a_head_too_long_to_read_fails_closed),
		FIREWALL_TEST(http_goes_express_once_the_server_takes_no_more_requests),
		FIREWALL_TEST(other_protocols_pass_and_go_express),
		FIREWALL_TEST(a_blocked_hello_is_reset_however_it_is_cut),
		FIREWALL_TEST(a_hello_without_a_name_is_for_the_address),
		FIREWALL_TEST(a_hello_in_a_tunnel_is_judged_too),
		FIREWALL_TEST(a_blocked_name_does_not_exist),
		FIREWALL_TEST(a_first_datagram_like_quic_hides_no_query),
		FIREWALL_TEST(a_blocked_query_over_tcp_gets_a_reset),
		FIREWALL_TEST(open_sessions_follow_feeds_and_commits),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
