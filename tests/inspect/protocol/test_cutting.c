/* Properties of whole sessions, both as they should be and with bytes damaged at random. */
#include "base/heap.h"
#include "dice.h"
#include "inspect/protocol/samples.h"

enum {
	TURNS = 4,
	ROUNDS = 150,
};

/* The client has the even turns. */
struct talk {
	struct text turns[TURNS];
};

static void write_downloads(struct talk *talk)
{
	struct text packed = {0};

	add_compressed(&packed, roll_below(2) ? GZIP : RAW_DEFLATE,
		       TP_BYTES("words, words, words"));
	text_print(&talk->turns[0],
		   "\r\nGET /a/../%%62?c HTTP/1.1\r\nHost: a\r\nA: b,\r\n c\r\n\r\n"
		   "HEAD /d HTTP/1.1\n\n");
	text_print(&talk->turns[1],
		   "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n"
		   "Transfer-Encoding: chunked\r\n\r\n%zx;a\r\n",
		   packed.size);
	text_add(&talk->turns[1], text_bytes(&packed));
	text_print(&talk->turns[1],
		   "\r\n0\r\nA: b\r\n\r\nHTTP/1.1 200 OK\rContent-Length: 5\r\n\r\n");
	text_print(&talk->turns[2], "stray\nGET /e HTTP/1.0\r\n\r\n");
	text_print(&talk->turns[3], "HTT\nHTTP/1.0 200 OK\r\n\r\nto the end");
	text_clear(&packed);
}

static void write_upload(struct talk *talk)
{
	static const char form[] =
		"--b\r\nContent-Disposition: a; filename=\"f\"\r\n\r\n1\r\n-\r\r\n"
		"--b\nContent-Disposition: a; filename=g\n\n2\n--b--\r\n";

	text_print(&talk->turns[0],
		   "POST / HTTP/1.1\r\nExpect: 100-continue\r\n"
		   "Content-Type: a; boundary=b\r\nContent-Length: %zu\r\n\r\n",
		   sizeof(form) - 1);
	text_print(&talk->turns[1], "HTTP/1.1 100 Continue\r\n\r\n");
	text_print(&talk->turns[2], "%s", form);
	text_print(&talk->turns[3], "HTTP/1.1 204 Done\r\n\r\n");
}

static void write_hellos(struct text *client, struct text *server)
{
	struct text hello = {0}, answer = {0}, certificate = {0};

	add_client_hello(&hello, "example.org", 10);
	add_records(client, TLS_HANDSHAKE, text_bytes(&hello), 1 + roll_below(200));
	add_certificate(&certificate, TP_BYTES("\x31\x0a\x30\x08\6\3\x55\4\3\x0c\1a"));
	add_server_hello(&answer, 0x0303);
	add_chain(&answer, text_bytes(&certificate), 2);
	add_records(server, TLS_HANDSHAKE, text_bytes(&answer), 1 + roll_below(400));
	text_clear(&hello);
	text_clear(&answer);
	text_clear(&certificate);
}

static void write_tls(struct talk *talk)
{
	write_hellos(&talk->turns[0], &talk->turns[1]);
	for (unsigned turn = 2; turn < TURNS; turn++) {
		add_records(&talk->turns[turn], TLS_CHANGE_CIPHER, TP_BYTES("\1"), 1);
		add_records(&talk->turns[turn], TLS_DATA, TP_BYTES("secret"), 6);
	}
}

static void write_tunnel(struct talk *talk)
{
	text_print(&talk->turns[0], "CONNECT a:443 HTTP/1.1\r\n\r\n");
	text_print(&talk->turns[1], "HTTP/1.1 200 OK\r\n\r\n");
	write_hellos(&talk->turns[2 * roll_below(2)], &talk->turns[3]);
}

static void write_mail(struct talk *talk)
{
	text_print(&talk->turns[0], "EHLO a\r\nSTARTTLS\r\n");
	text_print(&talk->turns[1], "250 fine\r\n220 go\r\n");
	write_hellos(&talk->turns[2], &talk->turns[3]);
}

static void write_ssh(struct talk *talk)
{
	for (unsigned turn = 0; turn < 2; turn++) {
		text_print(&talk->turns[turn], "%sSSH-2.0-a%*s\r\n", turn ? "hello\n" : "",
			   (int)(240 + roll_below(10)), "b");
		add_ssh_offer(&talk->turns[turn]);
		add_ssh_packet(&talk->turns[turn + 2], 21, TP_BYTES(""));
	}
}

static void write_dns(struct talk *talk)
{
	struct text query = {0};

	add_dns_query(&query, "www.example.org", 1);
	for (unsigned i = 0; i < 2 * TURNS; i++)
		add_counted(&talk->turns[i % TURNS], 2, text_bytes(&query));
	text_clear(&query);
}

static void (*const writers[])(struct talk *) = {
	write_downloads, write_upload, write_tls, write_tunnel, write_mail, write_ssh, write_dns,
};

static void damage(struct talk *talk)
{
	static const char telling[] = "\r\n\0 :-0\xff";
	struct text *turn = &talk->turns[roll_below(TURNS)];

	if (turn->size > 0)
		turn->data[roll_below(turn->size)] =
			roll_below(2) ? (char)roll() : telling[roll_below(sizeof(telling) - 1)];
}

static void forget(struct talk *talk)
{
	for (unsigned turn = 0; turn < TURNS; turn++)
		text_clear(&talk->turns[turn]);
}

/* With a `longest` of 0, each turn comes whole. */
static struct transcript *play(const struct talk *talk, uint32_t longest, size_t budget)
{
	struct transcript *heard = transcript_within(budget, true, 8000);

	for (unsigned turn = 0; turn < TURNS; turn++)
		for (struct tp_bytes rest = text_bytes(&talk->turns[turn]); rest.size > 0;) {
			size_t size = longest > 0 ? 1 + roll_below(longest) : rest.size;

			say(heard, turn % 2 ? TP_TO_CLIENT : TP_TO_SERVER,
			    tp_bytes_first(rest, size));
			rest = tp_bytes_after(rest, size);
		}
	hang_up(heard);
	return heard;
}

static void any_cutting_gives_the_same_messages(UNUSED void **state)
{
	for (unsigned round = 0; round < ROUNDS * TP_COUNT(writers); round++) {
		unsigned damages = roll_below(4);
		struct talk talk = {0};

		writers[round % TP_COUNT(writers)](&talk);
		for (unsigned i = 0; i < damages; i++)
			damage(&talk);

		struct transcript *whole = play(&talk, 0, SIZE_MAX);

		for (enum tp_direction direction = 0; damages == 0 && direction < TP_DIRECTIONS;
		     direction++)
			assert_int_not_equal(whole->sides[direction].message_count, 0);
		for (uint32_t longest = 1; longest < 100; longest *= 8) {
			struct transcript *cut = play(&talk, longest, SIZE_MAX);

			assert_same_transcripts(whole, cut);
			transcript_free(cut);
		}
		transcript_free(whole);
		forget(&talk);
	}
}

static void a_small_budget_loses_nothing_in_silence(UNUSED void **state)
{
	unsigned overflows = 0;

	for (unsigned round = 0; round < ROUNDS * TP_COUNT(writers); round++) {
		struct talk talk = {0};

		writers[round % TP_COUNT(writers)](&talk);

		struct transcript *rich = play(&talk, 0, SIZE_MAX);
		struct transcript *poor =
			play(&talk, 64, 200 + roll_below(round % 2 ? 8000 : 60000));

		if (status_of(poor)->has_overflowed)
			overflows++;
		else
			assert_same_transcripts(rich, poor);
		transcript_free(rich);
		transcript_free(poor);
		forget(&talk);
	}
	assert_in_range(overflows, ROUNDS, ROUNDS * (TP_COUNT(writers) - 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_cutting_gives_the_same_messages),
		cmocka_unit_test(a_small_budget_loses_nothing_in_silence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
