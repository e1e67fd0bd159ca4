#include "base/heap.h"
#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"
#include "inspect/protocol/text.h"

#define PLAIN "the same words, the same words, the same words"

static struct transcript *after_request(void)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "GET /file HTTP/1.1\r\n\r\n");
	return heard;
}

/* It clears the body. */
static void respond(struct transcript *heard, const char *codings, struct text *body)
{
	struct text head = {0};

	text_print(&head, "HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %zu\r\n\r\n",
		   codings, body->size);
	say_text(heard, TP_TO_CLIENT, &head);
	say_text(heard, TP_TO_CLIENT, body);
}

static void joins_chunks_and_reads_a_trailer(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "POST /up HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: Chunked\r\n\r\n"
		      "3;note=1\r\nabc\r\n0A\n0123456789\n0\r\nLate: yes\r\n\r\n");
	assert_heard(heard, TP_TO_SERVER, "body=abc0123456789");
	assert_heard(heard, TP_TO_SERVER, "file=abc0123456789");
	assert_heard(heard, TP_TO_SERVER, "header=Late: yes");
	assert_true(status_of(heard)->is_between_messages[TP_TO_SERVER]);
	transcript_free(heard);
}

static void sees_a_body_as_a_browser_would(UNUSED void **state)
{
	static const struct tp_bytes responses[] = {
		TP_WORD("HTTP/1.0 200 OK\n\nbody"),
		TP_WORD("HTTP/1.1 200 OK\rTransfer-Encoding: "
			"chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n"),
		TP_WORD("HTTP/1.1 200 OK\r\nTransfer\0-Encoding: chu\0nked\r\n\r\n4\r\nbody"),
		TP_WORD("HTTP/1.1 200 OK\r\nTransfer-Encoding\r\n :\r\n chunked\r\n\r\n4\r\nbody"),
		TP_WORD("HTTP/1.1 200 OK\r\nContent-Length: 2, 4\r\n\r\nbody"),
		TP_WORD("HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 4\r\n\r\nbody"),
		TP_WORD("HTTP/1.1 101 No upgrade\r\n\r\nbody"),
		TP_WORD("body"),
	};

	for (size_t i = 0; i < TP_COUNT(responses); i++) {
		struct transcript *heard = after_request();

		say(heard, TP_TO_CLIENT, responses[i]);
		hang_up(heard);
		assert_heard(heard, TP_TO_CLIENT, "file=body");
		transcript_free(heard);
	}
}

static void inflates_each_wrapping_under_either_name(UNUSED void **state)
{
	static const int wrappings[] = {GZIP, ZLIB, RAW_DEFLATE};

	for (size_t i = 0; i < 2 * TP_COUNT(wrappings); i++) {
		struct transcript *heard = after_request();
		struct text body = {0};

		add_compressed(&body, wrappings[i / 2], TP_BYTES(PLAIN));
		respond(heard, i % 2 ? "gzip" : "deflate", &body);
		assert_heard(heard, TP_TO_CLIENT, "file=" PLAIN);
		transcript_free(heard);
	}
}

static void passes_on_a_body_that_only_claims_to_be_compressed(UNUSED void **state)
{
	struct transcript *heard = after_request();
	struct text body = {0};

	text_print(&body, PLAIN);
	respond(heard, "gzip", &body);
	assert_heard(heard, TP_TO_CLIENT, "file=" PLAIN);
	transcript_free(heard);
}

static void inflates_layers_and_members(UNUSED void **state)
{
	struct transcript *heard = after_request();
	struct text inner = {0}, body = {0};

	add_compressed(&inner, GZIP, TP_BYTES("one, "));
	add_compressed(&inner, GZIP, TP_BYTES("two"));
	add_compressed(&body, ZLIB, text_bytes(&inner));
	respond(heard, "gzip, deflate", &body);
	assert_heard(heard, TP_TO_CLIENT, "file=one, two");
	text_clear(&inner);
	transcript_free(heard);
}

static void stops_a_bomb(UNUSED void **state)
{
	for (size_t times = 1; times <= 2; times++) {
		struct transcript *heard = after_request();
		struct text plain = {0}, body = {0};

		add_repeated(&plain, 'a', times * TP_HTTP_INFLATION_ALLOWANCE);
		add_compressed(&body, GZIP, text_bytes(&plain));

		size_t most = TP_HTTP_INFLATION_ALLOWANCE + TP_HTTP_INFLATION_RATIO * body.size;

		respond(heard, "gzip", &body);
		assert_int_equal(status_of(heard)->has_overflowed, plain.size > most);
		assert_in_range(heard->sides[TP_TO_CLIENT].messages.size,
				TP_HTTP_INFLATION_ALLOWANCE, most + 1000);
		text_clear(&plain);
		transcript_free(heard);
	}
}

static void spends_nothing_on_a_body_that_nobody_wants(UNUSED void **state)
{
	struct transcript *heard = after_request();

	heard->listener.wanted_pieces = 0;
	SERVER(heard, "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\0");
	assert_in_range(heard->budget.used, 1, 6000);
	transcript_free(heard);
}

static void finds_the_files_of_a_form(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "POST / HTTP/1.1\r\nContent-Length: 999\r\n"
		      "Content-Type: multipart/form-data; boundary=\"edge\"\r\n\r\n"
		      "--edge\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\nno file\r\n"
		      "--edge\r\nContent-Disposition: form-data; filename=\"a;b.txt\"\r\n\r\n"
		      "first\r\n--edgy\r\n"
		      "--edge\r\nContent-Disposition: form-data; filename=c\r\n\r\nsecond\r\n"
		      "--edge--\r\n");
	hang_up(heard);
	assert_heard(heard, TP_TO_SERVER, "file_name=a;b.txt");
	assert_heard(heard, TP_TO_SERVER, "file=first\\r\\n--edgy");
	assert_heard(heard, TP_TO_SERVER, "file=second");
	assert_int_equal(count_lines(heard, TP_TO_SERVER, "file=", false), 2);
	transcript_free(heard);
}

static void a_long_file_name_is_cut_short(UNUSED void **state)
{
	struct transcript *heard = after_request();
	struct text response = {0}, line = {0};

	text_print(&response, "HTTP/1.1 200 OK\r\nContent-Disposition: a; filename=");
	add_repeated(&response, 'n', TP_MAX_FILE_NAME_BYTES + 1);
	text_print(&response, "\r\n\r\n");
	say_text(heard, TP_TO_CLIENT, &response);
	text_print(&line, "file_name=");
	add_repeated(&line, 'n', TP_MAX_FILE_NAME_BYTES);
	assert_heard(heard, TP_TO_CLIENT, line.data);
	text_clear(&line);
	transcript_free(heard);
}

static void reads_on_after_gaps(UNUSED void **state)
{
	struct transcript *heard = after_request();

	SERVER(heard, "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nab");
	miss(heard, TP_TO_CLIENT, 2);
	SERVER(heard, "efHTTP/1.1 201 OK\r\nContent-Le");
	miss(heard, TP_TO_CLIENT, 20);
	SERVER(heard, "rest\nHTTP/1.1 204 OK\r\n\r\n");
	assert_heard(heard, TP_TO_CLIENT, "file=abef");
	assert_heard(heard, TP_TO_CLIENT, "status=201");
	assert_heard(heard, TP_TO_CLIENT, "status=204");
	assert_false(status_of(heard)->has_overflowed);
	transcript_free(heard);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(joins_chunks_and_reads_a_trailer),
		cmocka_unit_test(sees_a_body_as_a_browser_would),
		cmocka_unit_test(inflates_each_wrapping_under_either_name),
		cmocka_unit_test(passes_on_a_body_that_only_claims_to_be_compressed),
		cmocka_unit_test(inflates_layers_and_members),
		cmocka_unit_test(stops_a_bomb),
		cmocka_unit_test(spends_nothing_on_a_body_that_nobody_wants),
		cmocka_unit_test(finds_the_files_of_a_form),
		cmocka_unit_test(a_long_file_name_is_cut_short),
		cmocka_unit_test(reads_on_after_gaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
