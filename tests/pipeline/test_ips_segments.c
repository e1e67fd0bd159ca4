/* However a conversation is cut into segments, and in whatever order they come, the same rules
 * alert, and as often. */
#include "pipeline/rule_file.h"

#include <stdlib.h>
#include <zlib.h>

enum {
	SIDS = 32,
	ROUNDS = 150,
	LONGEST_TURN = 40000, /* Several windows of a stream. */
};

static const char rules[] =
	"alert tcp any any -> any any (content:\"needle\"; sid:1;)\n"
	"alert tcp any any -> any any (content:\"HELLO\"; depth:5; sid:2;)\n"
	"alert tcp any any -> any any (content:\"left\"; content:\"right\"; distance:2; within:9; "
	"sid:3;)\n"
	"alert tcp any any -> any any (content:\"user\"; content:!\"guest\"; within:6; sid:4;)\n"
	"alert tcp any any -> any any (content:\"id=\"; pcre:\"/^[0-9]{4}\\;/R\"; sid:5;)\n"
	"alert tcp any any -> any any (content:\"len\"; byte_jump:1,0,relative,string; "
	"content:\"X\"; within:1; sid:6;)\n"
	"alert tcp any any -> any any (content:\"bye\"; isdataat:!1,relative; sid:7;)\n"
	"alert tcp any any -> any any (content:\"b64:\"; base64_decode:bytes 8,relative; "
	"base64_data; content:\"secret\"; sid:8;)\n"
	"alert tcp any any -> any any (flow:to_server; content:\"knock\"; flowbits:set,knocked; "
	"noalert; sid:9;)\n"
	"alert tcp any any -> any any (flow:to_client; content:\"open\"; flowbits:isset,knocked; "
	"sid:10;)\n"
	"alert tcp any any -> any any (pcre:\"/z{3}[0-9]/\"; sid:11;)\n"
	"alert http any any -> any any (http.uri; content:\"/admin\"; endswith; sid:12;)\n"
	"alert http any any -> any any (http.method; content:\"POST\"; http.request_body; "
	"content:\"needle\"; sid:13;)\n"
	"alert http any any -> any any (http.user_agent; content:\"CURL\"; nocase; "
	"http.header_names; content:!\"Referer\"; sid:14;)\n"
	"alert http any any -> any any (flow:to_client; file.data; content:\"left\"; "
	"content:\"right\"; distance:0; sid:15;)\n"
	"alert http any any -> any any (http.stat_code; content:\"200\"; file.data; "
	"content:\"HELLO\"; startswith; sid:16;)\n"
	"alert http any any -> any any (http.host; to_md5; content:\"|af 60 be fa|\"; sid:17;)\n"
	"alert dns any any -> any any (dns.query; content:\".example\"; endswith; sid:18;)\n"
	"alert ssh any any -> any any (ssh.software; content:\"dropbear\"; sid:19;)\n";

static const uint32_t silent_sids = 1 << 0 | 1 << 9, last_sid = 19;

static const char *const words[] = {
	"needle",       "need",  "HELLO",    "left",  "..",      "right",
	"user ",        "guest", "id=1234;", "id=12", "len2..X", "bye",
	"b64:c2VjcmV0", "knock", "open",     "zzz7",  "\r\n",
};

struct turn {
	size_t size;
	uint8_t bytes[LONGEST_TURN + 1024];
};

/* The client speaks in the even turns. */
struct script {
	unsigned port, turn_count;
	struct turn turns[4];
};

static void add(struct turn *turn, const void *bytes, size_t size)
{
	memcpy(turn->bytes + turn->size, bytes, size);
	turn->size += size;
}

static void add_text(struct turn *turn, const char *text)
{
	add(turn, text, strlen(text));
}

static void add_words(struct turn *turn, uint64_t *seed)
{
	size_t padding = random_below(seed, 6) == 0 ? LONGEST_TURN / 12 : 0;

	for (unsigned left = 1 + random_below(seed, 12); left > 0; left--) {
		size_t gap = random_below(seed, (uint32_t)padding + 1);

		add_text(turn, words[random_below(seed, TP_COUNT(words))]);
		memset(turn->bytes + turn->size, '-', gap);
		turn->size += gap;
	}
}

static void add_body(struct turn *turn, uint64_t *seed, bool may_compress)
{
	static struct turn plain, packed;
	const struct turn *body = &plain;
	char line[64];

	plain.size = 0;
	add_words(&plain, seed);
	if (may_compress && random_below(seed, 2)) {
		uLongf size = sizeof(packed.bytes);

		assert_int_equal(compress(packed.bytes, &size, plain.bytes, plain.size), Z_OK);
		packed.size = size;
		body = &packed;
		add_text(turn, "Content-Encoding: deflate\r\n");
	}

	bool is_chunked = random_below(seed, 2);

	sprintf(line,
		is_chunked ? "Transfer-Encoding: chunked\r\n\r\n%zx\r\n"
			   : "Content-Length: %zu\r\n\r\n",
		body->size);
	add_text(turn, line);
	add(turn, body->bytes, body->size);
	add_text(turn, is_chunked ? "\r\n0\r\n\r\n" : "");
}

static void write_turn(struct turn *turn, unsigned port, bool is_client, uint64_t *seed)
{
	static const char query[] = "\0\x1b\x12\x34\1\0\0\1\0\0\0\0\0\0\1a\7example\0\0\1\0\1";
	static const char answer[] = "\0\x1b\x12\x34\x81\3\0\1\0\0\0\0\0\0\1a\7example\0\0\1\0\1";

	turn->size = 0;
	if (port == 53) {
		add(turn, is_client ? query : answer, sizeof(query) - 1);
	} else if (port == 22) {
		add_text(turn, is_client ? "SSH-2.0-dropbear_2022\r\n" : "SSH-2.0-OpenSSH_9\r\n");
	} else if (port != 80) {
		add_words(turn, seed);
	} else if (is_client) {
		add_text(turn, random_below(seed, 2) ? "POST /x/../%61dmin" : "PUT /admin/");
		add_text(turn, " HTTP/1.1\r\nHost: a.example\r\nUser-Agent: curl/8\r\n");
		add_text(turn, random_below(seed, 2) ? "Referer: /\r\n" : "");
		add_body(turn, seed, false);
	} else {
		add_text(turn, "HTTP/1.1 200 OK\r\n");
		add_body(turn, seed, true);
	}
}

static void write_script(struct script *script, uint64_t *seed)
{
	static const unsigned ports[] = {80, 80, 80, 4000, 4000, 4000, 53, 22};

	script->port = ports[random_below(seed, TP_COUNT(ports))];
	script->turn_count = script->port == 22 ? 2 : 4;
	for (unsigned i = 0; i < script->turn_count; i++)
		write_turn(&script->turns[i], script->port, i % 2 == 0, seed);
}

static void note_alerts(struct firewall *firewall, unsigned *counts)
{
	for (size_t i = 0; i < firewall->event_count; i++) {
		assert_int_equal(firewall->events[i].kind, TP_EVENT_ALERT);
		counts[firewall->events[i].alert.sid]++;
	}
	firewall_forget(firewall);
}

/* With a seed, segments have any size, overlap, and swap places. */
static void send_turn(struct talk *talk, enum tp_direction direction, const struct turn *turn,
		      uint64_t *seed, unsigned *counts)
{
	static const unsigned largest_sizes[] = {1, 7, 100, 1400};
	unsigned largest = seed ? largest_sizes[random_below(seed, 4)] + turn->size / 200 : 0;
	struct packet whole = talk_next(talk, direction, turn->bytes, turn->size);

	for (size_t at = 0; at < turn->size;) {
		struct packet batch[4];
		unsigned count = 0;

		for (; count < TP_COUNT(batch) && at < turn->size; count++) {
			size_t size = RTE_MIN(seed ? 1 + random_below(seed, largest) : 1400, 1400U);
			size_t again = seed ? RTE_MIN(at, (size_t)random_below(seed, 4)) : 0;

			size = RTE_MIN(size, turn->size - at);
			batch[count] = whole;
			batch[count].sequence += at - again;
			batch[count].payload = turn->bytes + at - again;
			batch[count].size = (uint16_t)(again + size);
			at += size;
		}
		while (count > 0) {
			unsigned chosen = seed ? random_below(seed, count) : 0;

			assert_fate(send_packet(talk->firewall, batch[chosen]), TP_PASS);
			note_alerts(talk->firewall, counts);
			memmove(&batch[chosen], &batch[chosen + 1],
				(--count - chosen) * sizeof(*batch));
		}
	}
	talk->heard[direction] = talk->next[direction];
}

static void play(struct firewall *firewall, const struct script *script, uint64_t *seed,
		 unsigned *counts)
{
	struct talk talk = talk_to_port(firewall, TP_IPV4, script->port);

	for (unsigned i = 0; i < script->turn_count; i++)
		send_turn(&talk, i % 2 == 0 ? TP_TO_SERVER : TP_TO_CLIENT, &script->turns[i], seed,
			  counts);
	tp_pipeline_end_sessions(firewall->pipeline);
	note_alerts(firewall, counts);
	firewall_wait(firewall, 10);
	assert_int_equal(firewall->pipeline->slow[0]->budget.used, 0);
}

static void any_cutting_of_a_stream_raises_the_same_alerts(UNUSED void **state)
{
	static struct script script;
	struct firewall *firewall = firewall_start(IPS("'mode': 'alert'"), rule_file(rules));
	uint32_t raised = silent_sids;

	for (uint64_t round = 1; round <= ROUNDS; round++) {
		unsigned whole[SIDS] = {0};
		uint64_t seed = round;

		write_script(&script, &seed);
		play(firewall, &script, NULL, whole);
		for (unsigned cutting = 0; cutting < 4; cutting++) {
			unsigned cut[SIDS] = {0};

			play(firewall, &script, &seed, cut);
			for (unsigned sid = 0; sid < SIDS; sid++) {
				if (cut[sid] != whole[sid])
					fail_msg("round %u: sid %u alerts %u times, not %u",
						 (unsigned)round, sid, cut[sid], whole[sid]);
				raised |= (uint32_t)(cut[sid] > 0) << sid;
			}
		}
	}
	assert_int_equal(raised, (2U << last_sid) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(any_cutting_of_a_stream_raises_the_same_alerts),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
