/* Headers, and the keywords about a flow or a packet. */
#include "base/heap.h"
#include "inspect/rules/fixture.h"

#include <netinet/in.h>
#include <stdlib.h>

enum {
	NEITHER,
	TO_SERVER = 1 << TP_TO_SERVER,
	TO_CLIENT = 1 << TP_TO_CLIENT,
	BOTH = TO_SERVER | TO_CLIENT,
};

static void assert_fits(const struct scene *scene, const char *header, unsigned expected)
{
	char *text = tp_format("alert %s (sid:1;)", header);
	struct tp_rule_book *book = load_book(text);
	unsigned fitting = 0;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		fitting |= tp_rule_fits_flow(book->rules, &scene->flow, direction) << direction;
	if (fitting != expected)
		fail_msg("%s fits the directions %u, not %u", header, fitting, expected);
	tp_rule_book_free(book);
	free(text);
}

static void a_header_chooses_flows_and_directions(void **state)
{
	static const struct {
		const char *header;
		unsigned directions;
	} rows[] = {
		{"ip any any -> any any", BOTH},
		{"udp any any -> any any", NEITHER},
		{"ipv6 any any -> any any", NEITHER},
		{"tcp $HOME_NET any -> $EXTERNAL_NET $HTTP_PORTS", TO_SERVER},
		{"tcp $EXTERNAL_NET any -> $HOME_NET any", TO_CLIENT},
		{"tcp 192.0.2.1 80 <> any any", BOTH},
		{"tcp 192.0.2.1 1024 <> any any", NEITHER},
		{"tcp 10.0.0.0/255.255.255.0 any -> any any", TO_SERVER},
		{"tcp 10.0.0.9/8 any -> any any", TO_SERVER},
		{"tcp 10.0.0.2-192.0.2.1 any -> any any", TO_CLIENT},
		{"tcp [0.0.0.0/0, !10.0.0.1] any -> any any", TO_CLIENT},
		{"tcp ![10.0.0.0/8,![10.0.0.1]] any -> any any", BOTH},
		{"tcp ::/0 any -> any any", NEITHER},
		{"tcp any 1024: -> any :80", TO_SERVER},
		{"tcp any any -> any [1:1024,!80]", TO_CLIENT},
		{"tcp any any -> any !80", TO_CLIENT},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++)
		assert_fits(*state, rows[i].header, rows[i].directions);
}

static void icmpv6_is_icmp_and_has_no_ports(void **state)
{
	struct scene *scene = *state;

	scene->flow.transport = IPPROTO_ICMPV6;
	scene->flow.ends =
		(struct tp_endpoints){address_of("2001:db8::1"), address_of("::2"), 0, 0};
	assert_fits(scene, "icmp 2001:db8::/32 any -> any any", TO_SERVER);
	assert_fits(scene, "icmp $EXTERNAL_NET any -> any any", BOTH);
	assert_fits(scene, "icmpv4 any any -> any any", NEITHER);
	assert_fits(scene, "ip any any -> any !80", NEITHER);
}

static void the_ports_of_sctp_are_those_of_each_packet(void **state)
{
	static const uint8_t packet[32] = {0x45, [21] = 7, [23] = 9};
	struct scene *scene = *state;
	struct tp_rule_book *book = load_book("alert sctp any 7 -> any 9 (sid:1;)\n"
					      "alert sctp 192.0.2.1 9 <> any 7 (sid:2;)\n"
					      "alert sctp 192.0.2.1 7 <> any 9 (sid:3;)\n"
					      "alert ip any any -> any !9 (sid:4;)");

	scene->flow.transport = IPPROTO_SCTP;
	scene->flow.ends.source_port = scene->flow.ends.destination_port = 0;
	scene->subject.packet = &(struct tp_packet_facts){packet, packet + 20, 12, false};
	for (size_t i = 0; i < book->rule_count; i++) {
		assert_true(tp_rule_fits_flow(&book->rules[i], &scene->flow, TP_TO_SERVER));
		assert_int_equal(try_rule(scene, book, i), i < 2 ? TP_MATCH_FOUND : TP_MATCH_NEVER);
	}
	tp_rule_book_free(book);
}

struct pair {
	const char *holding, *failing;
};

static void assert_pairs(struct scene *scene, const struct pair *pairs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert_outcome(scene, pairs[i].holding, TP_MATCH_FOUND);
		assert_outcome(scene, pairs[i].failing, TP_MATCH_NEVER);
	}
}

static void keywords_read_a_tcp_packet_and_its_flow(void **state)
{
	static const struct pair pairs[] = {
		{"flow:established;", "flow:not_established;"},
		{"flow:no_frag;", "flow:only_frag;"},
		{"stream_size:client,>,9;", "stream_size:both,>,9;"},
		{"stream_size:either,=,3;", "stream_size:server,!=,3;"},
		{"app-layer-protocol:!tls;", "app-layer-protocol:failed;"},
		{"ip_proto:tcp;", "ip_proto:>6;"},
		{"dsize:4<>6;", "dsize:5<>7;"},
		{"dsize:>=5;", "dsize:!5;"},
		{"ttl:64;", "ttl:<64;"},
		{"id:258;", "id:513;"},
		{"tos:0x10;", "tos:!16;"},
		{"fragbits:D;", "fragbits:M+;"},
		{"ipopts:nop;", "ipopts:lsrr;"},
		{"flags:SAE;", "flags:SA;"},
		{"flags:SA,12;", "flags:0;"},
		{"flags:S+;", "flags:+SF;"},
		{"flags:*SF;", "flags:*RF;"},
		{"flags:!R;", "flags:!S;"},
		{"seq:7; ack:9;", "seq:9;"},
		{"window:512;", "window:!512;"},
		{"tcp.mss:1400-1500;", "tcp.mss:<536;"},
		{"tcp.hdr; content:\"|02 04|\"; offset:20;", "udp.hdr; content:\"|00|\";"},
		{"ipv4.hdr; bsize:24;", "sameip;"},
	};
	static const uint8_t packet[] = "\x46\x10\0\x35\1\2\x40\0\x40\6\0\0srcadsta\1\1\1\0"
					"\4\0\0\x50\0\0\0\7\0\0\0\11\x60\x52\2\0\0\0\0\0\2\4\5\xb4";
	struct scene *scene = *state;

	scene->subject.packet = &(struct tp_packet_facts){packet, packet + 24, 5, false};
	scene->flow.stream_sizes[TP_TO_SERVER] = 10;
	scene->flow.stream_sizes[TP_TO_CLIENT] = 3;
	assert_pairs(scene, pairs, TP_COUNT(pairs));
}

static void keywords_read_an_icmpv6_packet(void **state)
{
	static const struct pair pairs[] = {
		{"itype:128; icode:0;", "itype:8;"},
		{"icmp_id:5; icmp_seq:6;", "icmp_id:6;"},
		{"ttl:3;", "flags:0;"},
		{"ipv6.hdr; bsize:40;", "icmpv6.mtu:>0;"},
	};
	static const uint8_t packet[48] = {0x60, [7] = 3, [40] = 128, [45] = 5, [47] = 6};
	struct scene *scene = *state;

	scene->flow.transport = IPPROTO_ICMPV6;
	scene->subject.packet = &(struct tp_packet_facts){packet, packet + 40, 0, false};
	assert_pairs(scene, pairs, TP_COUNT(pairs));
	scene->subject.packet = NULL;
}

static void a_rule_waits_for_its_protocol(void **state)
{
	struct scene *scene = *state;

	scene->flow.protocol = TP_PROTOCOL_UNDECIDED;
	assert_outcome(scene, "app-layer-protocol:http;", TP_MATCH_NOT_YET);
	assert_outcome(scene, "app-layer-protocol:!http;", TP_MATCH_NOT_YET);
}

static void a_rule_says_what_one_match_is_about(UNUSED void **state)
{
	static const struct {
		const char *rule;
		enum tp_rule_scope scope;
		unsigned directions;
	} rows[] = {
		{RULE("flowbits:set,a;"), TP_SCOPE_ADDRESSES, BOTH},
		{"alert ip $EXTERNAL_NET any -> any any (sid:1;)", TP_SCOPE_PACKET, BOTH},
		{"pass ip $EXTERNAL_NET any -> any any (sid:1;)", TP_SCOPE_ADDRESSES, BOTH},
		{"alert tls any any -> any any (sid:1;)", TP_SCOPE_PACKET, BOTH},
		{"drop tls any any -> any any (sid:1;)", TP_SCOPE_PROTOCOL, BOTH},
		{RULE("app-layer-protocol:ssh;"), TP_SCOPE_PROTOCOL, BOTH},
		{RULE("flow:from_server;"), TP_SCOPE_PACKET, TO_CLIENT},
		{RULE("dsize:1; content:\"a\";"), TP_SCOPE_PACKET, BOTH},
		{RULE("content:\"a\";"), TP_SCOPE_PAYLOAD, BOTH},
		{RULE("content:\"a\"; http.uri; content:\"b\";"), TP_SCOPE_MESSAGE, TO_SERVER},
		{RULE("ja3s.hash; content:\"b\";"), TP_SCOPE_MESSAGE, TO_CLIENT},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		struct tp_rule_book *book = load_book(rows[i].rule);

		assert_int_equal(book->rules[0].scope, rows[i].scope);
		assert_int_equal(book->rules[0].directions, rows[i].directions);
		tp_rule_book_free(book);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_header_chooses_flows_and_directions),
		SCENE_TEST(the_ports_of_sctp_are_those_of_each_packet),
		SCENE_TEST(icmpv6_is_icmp_and_has_no_ports),
		SCENE_TEST(keywords_read_a_tcp_packet_and_its_flow),
		SCENE_TEST(keywords_read_an_icmpv6_packet),
		SCENE_TEST(a_rule_waits_for_its_protocol),
		cmocka_unit_test(a_rule_says_what_one_match_is_about),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
