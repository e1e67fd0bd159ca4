#include "base/heap.h"
#include "dice.h"
#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"
#include "inspect/protocol/text.h"

#define ORIGIN TP_BYTES("first id")

/* The CRYPTO frame of the client's Initial in RFC 9001 and RFC 9369, A.2. */
static const char published_frame[] =
	"060040f1010000ed0303ebf8fa56f12939b9584a3896472ec40bb863cfd3e86804fe3a47f06a2b69484c0000"
	"0413011302010000c000000010000e00000b6578616d706c652e636f6dff01000100000a00080006001d0017"
	"001800100007000504616c706e000500050100000000003300260024001d00209370b2c9caa47fbabaf4559f"
	"edba753de171fa71f50f1ce15d43e994ec74d748002b0003020304000d0010000e0403050306030203080408"
	"050806002d00020101001c00024001003900320408ffffffffffffffff05048000ffff07048000ffff080110"
	"0104800075300901100f088394c8f03e51570806048000ffff";

static void add_hex(struct text *text, const char *digits)
{
	for (; *digits; digits += 2)
		add_number(text, tp_text_hex_value(digits[0]) << 4 | tp_text_hex_value(digits[1]),
			   1);
}

static struct initial from_client(struct tp_bytes origin)
{
	return (struct initial){QUIC_1, TP_TO_SERVER, origin, origin, 0, 1};
}

/* It clears the frames. */
static void send_frames(struct transcript *heard, struct initial initial, struct text *frames)
{
	struct text datagram = {0};

	add_initial(&datagram, &initial, text_bytes(frames));
	say_text(heard, initial.direction, &datagram);
	text_clear(frames);
}

static void send_crypto(struct transcript *heard, struct initial initial, size_t offset,
			struct tp_bytes bytes)
{
	struct text frames = {0};

	add_crypto_frame(&frames, offset, bytes);
	send_frames(heard, initial, &frames);
}

/* Returns the size of the whole hello. */
static size_t greet(struct transcript *heard, struct initial initial, const char *name, size_t most)
{
	struct text hello = {0};

	add_client_hello(&hello, name, 0);
	send_crypto(heard, initial, 0, tp_bytes_first(text_bytes(&hello), most));

	size_t size = hello.size;

	text_clear(&hello);
	return size;
}

/* That a packet ends in the published tag shows that it is the published packet. */
static void opens_the_samples_of_both_versions(UNUSED void **state)
{
	static const struct {
		uint32_t version;
		const char *tag, *line;
	} rows[] = {
		{QUIC_1, "e221af44860018ab0856972e194cd934", "quic_version=\\x00\\x00\\x00\\x01"},
		{QUIC_2, "a18b2faa745b6fe189cf772a9f84cbfc", "quic_version=k3C\\xcf"},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		struct transcript *heard = transcript_of_datagrams(8443);
		struct tp_bytes origin = TP_BYTES("\x83\x94\xc8\xf0\x3e\x51\x57\x08");
		struct initial initial = {rows[i].version, TP_TO_SERVER, origin, origin, 2, 4};
		struct text frames = {0}, datagram = {0}, tag = {0};

		add_hex(&frames, published_frame);
		add_repeated(&frames, 0, 1162 - frames.size);
		add_initial(&datagram, &initial, text_bytes(&frames));
		add_hex(&tag, rows[i].tag);
		assert_memory_equal(datagram.data + datagram.size - tag.size, tag.data, tag.size);
		say_text(heard, TP_TO_SERVER, &datagram);
		assert_heard(heard, TP_TO_SERVER, "quic_sni=example.com");
		assert_heard(heard, TP_TO_SERVER, rows[i].line);
		text_clear(&frames);
		text_clear(&tag);
		transcript_free(heard);
	}
}

static void joins_overlapping_frames_in_any_order(UNUSED void **state)
{
	enum {
		PARTS = 12
	};
	struct text hello = {0};

	add_client_hello(&hello, "example.org", 2000);
	for (unsigned round = 0; round < 100; round++) {
		struct transcript *heard = transcript_of_datagrams(443);
		size_t step = hello.size / PARTS + 1;
		struct text frames = {0};
		unsigned order[PARTS];

		roll_order(order, PARTS);
		for (unsigned i = 0; i < PARTS; i++) {
			struct tp_bytes rest = tp_bytes_after(text_bytes(&hello), order[i] * step);

			add_crypto_frame(&frames, order[i] * step,
					 tp_bytes_first(rest, step + roll_below(9)));
			add_repeated(&frames, 0, roll_below(40));
			text_add(&frames,
				 TP_BYTES("\1"
					  "\3\5\0\1\0\0\0\0\0\0")); /* A ping and an ACK. */
			assert_unheard(heard, TP_TO_SERVER, "quic_sni=");
			if (roll_below(3) == 0 || i == PARTS - 1)
				send_frames(heard, from_client(ORIGIN), &frames);
		}
		assert_heard(heard, TP_TO_SERVER, "quic_sni=example.org");
		assert_heard(heard, TP_TO_SERVER, "ja3=" CLIENT_JA3);
		assert_false(status_of(heard)->has_overflowed);
		transcript_free(heard);
	}
	text_clear(&hello);
}

static void is_encrypted_after_both_hellos(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(443);
	struct initial server = {QUIC_2, TP_TO_CLIENT, ORIGIN, TP_BYTES(""), 0, 2};
	struct text hello = {0};

	greet(heard, from_client(ORIGIN), "example.org", SIZE_MAX);
	SERVER(heard, "\x40 a short header");
	assert_false(status_of(heard)->is_encrypted);
	add_server_hello(&hello, 0x0304);
	send_crypto(heard, server, 0, text_bytes(&hello));
	assert_heard(heard, TP_TO_CLIENT, "ja3=771,47,43");
	assert_true(status_of(heard)->is_encrypted);
	text_clear(&hello);
	transcript_free(heard);
}

static void reads_a_second_hello_under_the_first_keys(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(443);
	struct initial server = {QUIC_1, TP_TO_CLIENT, ORIGIN, TP_BYTES(""), 0, 1};
	struct initial client = {QUIC_1, TP_TO_SERVER, ORIGIN, TP_BYTES("server's"), 255, 1};
	struct text retry = {0}, hello = {0};
	size_t offset = greet(heard, from_client(ORIGIN), "first.example", SIZE_MAX);

	add_retry_request(&retry);
	send_crypto(heard, server, 0, text_bytes(&retry));
	add_client_hello(&hello, "second.example", 0);
	send_crypto(heard, client, offset, tp_bytes_first(text_bytes(&hello), 10));
	client.number++; /* Its one byte wraps. */
	send_crypto(heard, client, offset + 10, tp_bytes_after(text_bytes(&hello), 10));
	assert_heard(heard, TP_TO_SERVER, "quic_sni=second.example");
	text_clear(&retry);
	text_clear(&hello);
	transcript_free(heard);
}

static void ignores_a_packet_that_a_server_would(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(443);
	struct initial forged = from_client(ORIGIN);

	forged.origin = TP_BYTES("other keys");
	greet(heard, forged, "decoy.example", SIZE_MAX);
	greet(heard, from_client(ORIGIN), "example.org", SIZE_MAX);
	assert_heard(heard, TP_TO_SERVER, "quic_sni=example.org");
	assert_unheard(heard, TP_TO_SERVER, "quic_sni=decoy");
	transcript_free(heard);
}

static void a_hello_that_is_left_unfinished_overflows_unless_retried(UNUSED void **state)
{
	for (unsigned is_retried = 0; is_retried < 2; is_retried++) {
		struct transcript *heard = transcript_of_datagrams(443);

		greet(heard, from_client(ORIGIN), "first.example", 20);
		if (is_retried)
			SERVER(heard, "\xf0\0\0\0\1\0\7next id, a token and a tag of 16");
		greet(heard, from_client(TP_BYTES("next id")), "second.example", SIZE_MAX);
		assert_heard(heard, TP_TO_SERVER, "quic_sni=second.example");
		assert_int_equal(status_of(heard)->has_overflowed, !is_retried);
		transcript_free(heard);
	}
}

static void frames_that_disagree_overflow(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(443);

	send_crypto(heard, from_client(ORIGIN), 50, TP_BYTES("good"));
	send_crypto(heard, from_client(ORIGIN), 48, TP_BYTES("a good one"));
	assert_false(status_of(heard)->has_overflowed);
	send_crypto(heard, from_client(ORIGIN), 50, TP_BYTES("evil"));
	assert_true(status_of(heard)->has_overflowed);
	transcript_free(heard);
}

static void other_versions_have_only_their_number(UNUSED void **state)
{
	struct transcript *web = transcript_of_datagrams(443), *other = transcript_of_datagrams(9);

	CLIENT(web, "\xc0NEXT and more");
	CLIENT(other, "\xc0NEXT and more");
	assert_heard(web, TP_TO_SERVER, "quic_version=NEXT");
	assert_int_equal(status_of(other)->protocol, TP_PROTOCOL_OTHER);
	transcript_free(web);
	transcript_free(other);
}

static void overflows_just_past_each_limit(UNUSED void **state)
{
	for (unsigned extra = 0; extra < 2; extra++) {
		struct transcript *far = transcript_of_datagrams(443),
				  *large = transcript_of_datagrams(443);
		struct text padding = {0};

		send_crypto(far, from_client(ORIGIN), TP_MAX_QUIC_HELLO_BYTES - 1 + extra,
			    TP_BYTES("a"));
		assert_int_equal(status_of(far)->has_overflowed, extra);
		add_repeated(&padding, 0, TP_MAX_QUIC_PACKET_BYTES - 17 + extra);
		send_frames(large, from_client(ORIGIN), &padding);
		assert_int_equal(status_of(large)->has_overflowed, extra);
		transcript_free(far);
		transcript_free(large);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opens_the_samples_of_both_versions),
		cmocka_unit_test(joins_overlapping_frames_in_any_order),
		cmocka_unit_test(is_encrypted_after_both_hellos),
		cmocka_unit_test(reads_a_second_hello_under_the_first_keys),
		cmocka_unit_test(ignores_a_packet_that_a_server_would),
		cmocka_unit_test(a_hello_that_is_left_unfinished_overflows_unless_retried),
		cmocka_unit_test(frames_that_disagree_overflow),
		cmocka_unit_test(other_versions_have_only_their_number),
		cmocka_unit_test(overflows_just_past_each_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
