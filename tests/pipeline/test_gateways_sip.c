/* SIP calls and their media through the pipeline. */
#include "pipeline/gateway_scene.h"

#include <stdlib.h>

#define INVITE "INVITE sip:bob@example.com SIP/2.0"
#define ANSWER "SIP/2.0 200 OK"

enum {
	SIP = 5060,
	CALLER_MEDIA = 6000,
	CALLEE_MEDIA = 7000,
	RINGING_MS = 180000,
};

static const char *in_uri(struct end end)
{
	return strchr(end.address, ':') ? text("[%s]:%u", end.address, end.port)
					: text("%s:%u", end.address, end.port);
}

static const char *message(const char *start, struct end caller, struct end sender, unsigned media)
{
	const char *body = text("v=0\r\nc=IN IP%d %s\r\nm=audio %u RTP/AVP 0\r\n",
				strchr(sender.address, ':') ? 6 : 4, sender.address, media);

	return text("%s\r\nVia: SIP/2.0/UDP %s;branch=z9hG4bK1\r\nContact: <sip:a@%s>\r\n"
		    "Call-ID: 1\r\nCSeq: 1 INVITE\r\nContent-Type: application/sdp\r\n"
		    "Content-Length: %zu\r\n\r\n%s",
		    start, in_uri(caller), in_uri(sender), strlen(body), body);
}

/* Each phone's address and port, as it knows them and as the other does. */
struct call {
	struct firewall *firewall;
	struct end caller, callee, seen_caller, seen_callee;
};

static struct call invite(struct firewall *firewall, struct end caller, struct end callee)
{
	struct call call = {firewall, caller, .seen_callee = callee};

	assert_fate(
		send_text(firewall, caller, callee, message(INVITE, caller, caller, CALLER_MEDIA)),
		TP_PASS);
	call.seen_caller = source_of(only_output(firewall));
	call.callee = destination_of(only_output(firewall));
	return call;
}

static struct call invite_server(struct firewall *firewall, const char *caller)
{
	return invite(firewall, end_at(caller, SIP), end_at(servers[TP_IPV4].address, SIP));
}

static void answer(const struct call *call)
{
	assert_fate(send_text(call->firewall, call->callee, call->seen_caller,
			      message(ANSWER, call->seen_caller, call->callee, CALLEE_MEDIA)),
		    TP_PASS);
	assert_string_equal(output_text(call->firewall),
			    message(ANSWER, call->caller, call->seen_callee, CALLEE_MEDIA));
}

/* `public` is the port that the callee has been told of. RTCP's are 1 higher. */
static void stream(const struct call *call, unsigned public, unsigned higher, bool callee_starts)
{
	struct end caller = end_at(call->caller.address, CALLER_MEDIA + higher);
	struct end callee = end_at(call->callee.address, CALLEE_MEDIA + higher);
	struct end seen_caller = end_at(call->seen_caller.address, public + higher);
	struct end seen_callee = end_at(call->seen_callee.address, CALLEE_MEDIA + higher);
	uint64_t express = totals_of(call->firewall).express;

	for (unsigned i = callee_starts; i < 4U + callee_starts; i++)
		assert_true(i % 2 ? passes_as(call->firewall, udp(callee, seen_caller), seen_callee,
					      caller)
				  : passes_as(call->firewall, udp(caller, seen_callee), seen_caller,
					      callee));
	assert_in_range(totals_of(call->firewall).express - express, 2, 3);
}

static void a_call_opens_rtp_and_rtcp_behind_any_nat(void **state)
{
	for (unsigned i = 0; i < SCENES; i++) {
		struct scene scene = scene_start(i, (struct setup){.slow_cores = 3}, SIP);
		struct call call = invite(scene.firewall, scene.client, scene.server);

		assert_string_equal(
			output_text(scene.firewall),
			message(INVITE, call.seen_caller, call.seen_caller, CALLER_MEDIA));
		answer(&call);
		stream(&call, CALLER_MEDIA, 0, false);
		stream(&call, CALLER_MEDIA, 1, true);
		assert_int_not_equal(
			send_packet(scene.firewall,
				    udp(end_at(call.callee.address, CALLEE_MEDIA),
					end_at(call.seen_caller.address, CALLER_MEDIA + 2))),
			TP_PASS);
		stop_firewalls(state);
	}
}

static void two_phones_with_the_same_ports_get_their_own(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct call first = invite_server(firewall, "10.1.0.10");
	struct call second = invite_server(firewall, "10.1.0.11");
	const char *heard = output_text(firewall);
	unsigned public = strtoul(strstr(heard, "m=audio ") + strlen("m=audio "), NULL, 10);

	assert_int_not_equal(public, CALLER_MEDIA);
	assert_int_equal(public % 2, 0);
	assert_string_equal(heard, message(INVITE, second.seen_caller, second.seen_caller, public));

	/* A repeated request must read the same. */
	invite_server(firewall, "10.1.0.11");
	assert_string_equal(output_text(firewall), heard);
	answer(&second);
	answer(&first);
	stream(&second, public, 0, false);
	stream(&first, CALLER_MEDIA, 0, true);
}

static void media_that_never_came_is_closed_by_the_end_of_the_call_or_by_time(UNUSED void **state)
{
	static const char *const endings[] = {"BYE sip:b SIP/2.0", "CANCEL sip:b SIP/2.0",
					      "SIP/2.0 486 Busy"};
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);

	for (size_t i = 0; i < TP_COUNT(endings); i++) {
		struct call call = invite_server(firewall, "10.1.0.10");

		for (unsigned id = 2; id > 0; id--) {
			assert_int_equal(expected_count(firewall), 2);
			assert_fate(send_text(firewall, call.callee, call.seen_caller,
					      text("%s\r\ni: %u\r\nCSeq: 1 INVITE\r\n\r\n",
						   endings[i], id)),
				    TP_PASS);
		}
		assert_int_equal(expected_count(firewall), 0);
	}
	invite_server(firewall, "10.1.0.10");
	firewall_wait(firewall, RINGING_MS);
	assert_int_equal(expected_count(firewall), 0);
}

static void a_description_of_another_host_opens_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct end other = end_at("10.1.0.11", SIP);
	const char *said = message(INVITE, other, other, CALLER_MEDIA);

	assert_fate(
		send_text(firewall, clients[TP_IPV4], end_at(servers[TP_IPV4].address, SIP), said),
		TP_PASS);
	assert_string_equal(output_text(firewall), said);
	assert_int_equal(expected_count(firewall), 0);
}

static void switched_off_it_leaves_messages_untouched(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(GATEWAYS ", " MASQUERADE ", 'gateways': {'sip': false}");
	struct call call = invite_server(firewall, "10.1.0.10");

	assert_string_equal(output_text(firewall),
			    message(INVITE, call.caller, call.caller, CALLER_MEDIA));
	assert_int_equal(expected_count(firewall), 0);
}

static void one_session_has_a_limit_of_expectations(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(GATEWAYS ", " MASQUERADE ", 'dataplane': {'max-sessions': 8192}");
	struct end caller = clients[TP_IPV4], callee = end_at(servers[TP_IPV4].address, SIP);

	for (unsigned i = 0; i <= 512; i++)
		assert_fate(send_text(firewall, caller, callee,
				      message(INVITE, caller, caller, CALLER_MEDIA + 2 * i)),
			    i < 512 ? TP_PASS : TP_DROP_GATEWAY);
	assert_int_equal(expected_count(firewall), 1024);
	invite_server(firewall, "10.1.0.11");
	firewall_wait(firewall, RINGING_MS);
	invite(firewall, caller, callee);
}

static void a_datagram_that_outgrows_the_link_leaves_in_fragments(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct end caller = end_at(family == TP_IPV4 ? "10.1.0.10" : "2001:db8:1::a", SIP);
		struct end callee = end_at(servers[family].address, SIP);
		uint32_t identifiers[2];

		/* The second phone loses its port to the first, and the new one is written in. */
		assert_fate(
			send_text(firewall,
				  end_at(family == TP_IPV4 ? "10.1.0.9" : "2001:db8:11::9", SIP),
				  callee, "\r\n"),
			TP_PASS);
		for (size_t i = 0; i < TP_COUNT(identifiers); i++) {
			const char *head =
				text(INVITE "\r\nVia: SIP/2.0/UDP %s%s%s\r\n\r\n",
				     family ? "[" : "", caller.address, family ? "]" : "");
			int room = 1500 - 8 - (family == TP_IPV4 ? 20 : 40) - (int)strlen(head);

			assert_fate(
				send_text(firewall, caller, callee, text("%s%*s", head, room, "")),
				TP_PASS);
			assert_int_equal(firewall->frame_count, 2);
			assert_true(layout_of(&firewall->frames[0].datagram).has_more);
			memcpy(&identifiers[i], firewall->frames[0].datagram.bytes + 44,
			       sizeof(uint32_t));
		}
		if (family == TP_IPV6)
			assert_int_not_equal(identifiers[0], identifiers[1]);
	}
}

static void over_tcp_segmenting_and_retransmitting_change_nothing(void **state)
{
	for (uint64_t round = 0; round < 4 * SCENES; round++) {
		struct scene scene = scene_start(round % SCENES, (struct setup){0}, SIP);
		struct talk talk = talk_open(scene.firewall, scene.client, scene.server);
		struct call call = {scene.firewall, talk.from[TP_TO_SERVER],
				    talk.from[TP_TO_CLIENT], talk.to[TP_TO_CLIENT],
				    talk.to[TP_TO_SERVER]};
		uint64_t seed = round;

		for (unsigned i = 0; i < 12; i++) {
			talk_badly(
				&talk, TP_TO_SERVER,
				message(INVITE, call.caller, call.caller, CALLER_MEDIA),
				message(INVITE, call.seen_caller, call.seen_caller, CALLER_MEDIA),
				&seed);
			talk_badly(&talk, TP_TO_CLIENT,
				   message(ANSWER, call.seen_caller, call.callee, CALLEE_MEDIA),
				   message(ANSWER, call.caller, call.seen_callee, CALLEE_MEDIA),
				   &seed);
			talk_badly(&talk, TP_TO_SERVER, "\r\n\r\n", "\r\n\r\n", &seed);
		}
		stream(&call, CALLER_MEDIA, 0, round % 3 == 0);
		stop_firewalls(state);
	}
}

static void a_stream_that_is_no_sip_goes_express(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk =
		talk_open(firewall, clients[TP_IPV4], end_at(servers[TP_IPV4].address, SIP));

	for (unsigned i = 0; i < 3; i++)
		assert_fate(talk_say(&talk, i % 2, "hello\r\n"), TP_PASS);
	assert_true(talk_is_express(&talk));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_call_opens_rtp_and_rtcp_behind_any_nat),
		FIREWALL_TEST(two_phones_with_the_same_ports_get_their_own),
		FIREWALL_TEST(media_that_never_came_is_closed_by_the_end_of_the_call_or_by_time),
		FIREWALL_TEST(a_description_of_another_host_opens_nothing),
		FIREWALL_TEST(switched_off_it_leaves_messages_untouched),
		FIREWALL_TEST(one_session_has_a_limit_of_expectations),
		FIREWALL_TEST(a_datagram_that_outgrows_the_link_leaves_in_fragments),
		FIREWALL_TEST(over_tcp_segmenting_and_retransmitting_change_nothing),
		FIREWALL_TEST(a_stream_that_is_no_sip_goes_express),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
