/* What NAT changes in SIP and SDP, and where a stream's messages end. */
#include "base/heap.h"
#include "inspect/gateway/sip.h"
#include "inspect/gateway/sip_framer.h"
#include "unit.h"

#include <stdio.h>

#define REQUEST "INVITE sip:b SIP/2.0\n"
#define OWN "c=IN IP4 10.0.0.1\n"
#define SEEN "c=IN IP4 192.0.2.10\n"

enum {
	ROOM = 512,
	MOVED_BY = 1000,
};

static struct tp_bytes bytes_of(const char *text)
{
	return (struct tp_bytes){(const uint8_t *)text, strlen(text)};
}

static struct tp_address address_of(const char *text)
{
	struct tp_address address;

	assert_true(tp_read_host(bytes_of(text), &address));
	return address;
}

static void headers_name_both_ends_as_they_are_known_beyond_nat(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"BYE sip:b@192.0.2.20 SIP/2.0\n", "BYE sip:b@10.0.0.2:5070 SIP/2.0\n"},
		{REQUEST "v: SIP/2.0/UDP 10.0.0.1;x\n",
		 REQUEST "v: SIP/2.0/UDP 192.0.2.10:6000;x\n"},
		{REQUEST "Via: a 192.0.2.20:1;received=192.0.2.20;rport=5060\n",
		 REQUEST "Via: a 10.0.0.2:1;received=10.0.0.2;rport=5070\n"},
		{REQUEST "CONTACT :\n <sip:10.0.0.1@10.0.0.1:5060>\n",
		 REQUEST "CONTACT :\n <sip:10.0.0.1@192.0.2.10:6000>\n"},
		{REQUEST "From: <sip:a@10.0.0.1>\n", REQUEST "From: <sip:a@192.0.2.10>\n"},
		{REQUEST "m: <sip:10.0.0.11>, <sip:10.0.0.1.example>\n"},
		{REQUEST "Call-ID: 1@10.0.0.1\nAuthorization: Digest uri=\"sip:192.0.2.20\"\n"},
		{REQUEST "c: text/plain\n\nVia: 10.0.0.1\n"},
	};
	struct tp_endpoints before = {address_of("10.0.0.1"), address_of("192.0.2.20"), 5060, 5060};
	struct tp_endpoints after = {address_of("192.0.2.10"), address_of("10.0.0.2"), 6000, 5070};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		char out[ROOM] = "";
		struct tp_rewriter rewriter = {bytes_of(cases[i][0]), (uint8_t *)out,
					       .room = ROOM - 1};
		struct tp_sip_message message;

		assert_true(tp_sip_parse(rewriter.rest, &message));
		tp_sip_translate(&rewriter, &message, &before, &after, message.sdp);
		tp_rewriter_finish(&rewriter);
		assert_string_equal(out, cases[i][1] ?: cases[i][0]);
	}
}

static uint16_t listens(void *log, UNUSED struct tp_address address, uint16_t port, unsigned count)
{
	sprintf((char *)log + strlen(log), "%u*%u ", port, count);
	return port + MOVED_BY;
}

static void each_udp_stream_is_announced_with_its_rtcp(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{OWN "m=audio 4000 RTP/AVP 0\nm=video 4002 RTP/SAVP 9\n",
		 SEEN "m=audio 5000 RTP/AVP 0\nm=video 5002 RTP/SAVP 9\n", "4000*2 4002*2 "},
		{"m=audio 4000 RTP/AVP 0\na=rtcp:4100 IN IP4 10.0.0.1\n" OWN,
		 "m=audio 5000 RTP/AVP 0\na=rtcp:5100 IN IP4 192.0.2.10\n" SEEN, "4000*1 4100*1 "},
		{OWN "m=audio 4000 RTP/AVP 0\na=rtcp:4000\n",
		 SEEN "m=audio 5000 RTP/AVP 0\na=rtcp:5000\n", "4000*1 "},
		{OWN "m=image 4000 udptl t38\n", SEEN "m=image 5000 udptl t38\n", "4000*1 "},
		{OWN "m=audio 0 RTP/AVP 0\n", SEEN "m=audio 0 RTP/AVP 0\n", ""},
		{OWN "m=message 4000 TCP/MSRP *\n", SEEN "m=message 4000 TCP/MSRP *\n", ""},
		{"c=IN IP6 [2001:db8::1]\nm=audio 4000 RTP/AVP 0\n",
		 "c=IN IP6 [2001:db8::1]\nm=audio 5000 RTP/AVP 0\n", "4000*2 "},
		{"c=IN IP4 0.0.0.0\nm=audio 4000 RTP/AVP 0\n", NULL, ""},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		char out[ROOM] = "", log[ROOM] = "";
		struct tp_rewriter rewriter = {bytes_of(cases[i][0]), (uint8_t *)out,
					       .room = ROOM - 1};
		struct tp_sdp_sender sender = {address_of("10.0.0.1"), address_of("192.0.2.10"),
					       log, listens};

		tp_sdp_translate(&rewriter, &sender);
		tp_rewriter_finish(&rewriter);
		assert_string_equal(out, cases[i][1] ?: cases[i][0]);
		assert_string_equal(log, cases[i][2]);
	}
}

static void a_message_starts_only_where_the_last_one_ends(UNUSED void **state)
{
	static const struct {
		const char *stream;
		unsigned messages;
		bool is_lost;
	} cases[] = {
		{"\r\n" REQUEST "\n\r\n\r\nSIP/2.0 100 Trying\n\n", 2, false},
		{REQUEST "c: application/sdp\nl: 4\n\nv=0\n" REQUEST "\n", 2, false},
		{REQUEST "l: 22\n\n" REQUEST "\n", 1, false},
		{REQUEST "l: 1\nl: 2\n\nab" REQUEST "\n", 0, true},
		{"POST / HTTP/1.1\n\n" REQUEST "\n", 0, true},
	};
	struct tp_budget budget = {.limit = SIZE_MAX};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		for (size_t longest = 1; longest < 80; longest++) {
			struct tp_sip_framer framer = {0};
			struct tp_bytes rest = bytes_of(cases[i].stream), message;
			unsigned count = 0;

			for (; rest.size > 0; rest = tp_bytes_after(rest, longest))
				for (struct tp_bytes piece = tp_bytes_first(rest, longest);
				     tp_sip_frame(&framer, &budget, &piece, &message);)
					count++;
			assert_int_equal(count, cases[i].messages);
			assert_int_equal(framer.is_lost, cases[i].is_lost);
			tp_sip_framer_give_up(&framer, &budget);
		}
	}
	assert_int_equal(budget.used, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(headers_name_both_ends_as_they_are_known_beyond_nat),
		cmocka_unit_test(each_udp_stream_is_announced_with_its_rtcp),
		cmocka_unit_test(a_message_starts_only_where_the_last_one_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
