#include "base/heap.h"
#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"

static void makes_every_field_of_a_request(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "GET /a/../%62 HTTP/1.1\r\nHost: Example.ORG:81\r\nCookie: a\r\n"
		      "Accept:x \r\naccept: y,\r\n z\r\n\r\n");
	assert_string_equal(
		messages_of(heard, TP_TO_SERVER),
		"message http\nmethod=GET\nuri=/b\nraw_uri=/a/../%62\n"
		"request_line=GET /a/../%62 HTTP/1.1\nhost=example.org\nraw_host=Example.ORG:81\n"
		"accept=x, y, z\nhttp_version=HTTP/1.1\n"
		"start=GET /a/../%62 HTTP/1.1\\r\\nHost: Example.ORG:81\\r\\nCookie: a\\r\\n"
		"Accept: x, y, z\\r\\n\\r\\n\n"
		"headers=Host: Example.ORG:81\\r\\nAccept: x, y, z\\r\\n\n"
		"raw_headers=Host: Example.ORG:81\\r\\nCookie: a\\r\\nAccept:x \\r\\n"
		"accept: y,\\r\\n z\\r\\n\\r\\n\n"
		"header_names=\\r\\nHost\\r\\nCookie\\r\\nAccept\\r\\n\\r\\n\n"
		"header=Host: Example.ORG:81\nheader=Cookie: a\nheader=Accept: x, y, "
		"z\ncookie=a\n");
	transcript_free(heard);
}

static void normalises_targets(UNUSED void **state)
{
	static const char *const rows[][2] = {
		{"/a/./b//c", "uri=/a/b/c"},
		{"/a%2fb%5Cc\\d", "uri=/a/b/c/d"},
		{"/%2e%2e/../x", "uri=/x"},
		{"/%u0041%u2215%c0%afb", "uri=/A//b"},
		{"/%2541%zz%", "uri=/%41%zz%"},
		{"/a?b/../%41+c", "uri=/a?b/../A+c"},
		{"http://user@Other.example:81/p?q", "uri=/p?q"},
		{"http://user@Other.example:81/p?q", "host=other.example"},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		struct transcript *heard = transcript_of_stream(80);
		struct text request = {0};

		text_print(&request, "GET %s HTTP/1.1\r\nHost: a\r\n\r\n", rows[i][0]);
		say_text(heard, TP_TO_SERVER, &request);
		assert_heard(heard, TP_TO_SERVER, rows[i][1]);
		transcript_free(heard);
	}
}

static void a_line_settles_before_its_headers_come(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "GET /early HTTP/1.1\r\nHost: a\r\n");
	assert_heard(heard, TP_TO_SERVER, "uri=/early");
	assert_unheard(heard, TP_TO_SERVER, "host=");
	assert_false(status_of(heard)->is_between_messages[TP_TO_SERVER]);
	hang_up(heard);
	assert_heard(heard, TP_TO_SERVER, "host=a");
	transcript_free(heard);
}

static void pairs_responses_with_pipelined_requests(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "HEAD /one HTTP/1.1\r\n\r\nGET /two HTTP/1.1\r\n\r\n");
	SERVER(heard, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"
		      "HTTP/1.1 100 Continue\r\n\r\n"
		      "HTTP/1.1 404 Not Found\r\nSet-Cookie: c\r\nContent-Length: 2\r\n\r\nno");
	assert_int_equal(heard->sides[TP_TO_CLIENT].message_count, 3);
	assert_heard(heard, TP_TO_CLIENT, "reason=Not Found");
	assert_heard(heard, TP_TO_CLIENT, "cookie=c");
	assert_heard(heard, TP_TO_CLIENT, "file_name=/two");
	assert_heard(heard, TP_TO_CLIENT, "file=no");
	transcript_free(heard);
}

static void follows_a_tunnel_with_what_was_sent_early(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(3128);
	struct text hello = {0}, records = {0};

	add_client_hello(&hello, "inner.example", 0);
	add_records(&records, TLS_HANDSHAKE, text_bytes(&hello), 1000);
	CLIENT(heard, "CONNECT Outer.example:443 HTTP/1.1\r\n\r\n");
	say_text(heard, TP_TO_SERVER, &records);
	assert_heard(heard, TP_TO_SERVER, "host=outer.example");
	SERVER(heard, "HTTP/1.1 200 OK\r\n\r\n");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_TLS);
	assert_heard(heard, TP_TO_SERVER, "sni=inner.example");
	text_clear(&hello);
	transcript_free(heard);
}

static void a_refused_tunnel_stays_http(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(3128);

	CLIENT(heard, "CONNECT a:443 HTTP/1.1\r\n\r\n");
	SERVER(heard, "HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n");
	CLIENT(heard, "GET /next HTTP/1.1\r\n\r\n");
	assert_heard(heard, TP_TO_SERVER, "uri=/next");
	transcript_free(heard);
}

static void an_upgrade_leaves_http(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n");
	SERVER(heard, "HTTP/1.1 101 Go\r\nUpgrade: websocket\r\n\r\n\x81\5hello");
	CLIENT(heard, "\x81\x85maskhello");
	assert_int_equal(status_of(heard)->protocol, TP_PROTOCOL_OTHER);
	assert_unheard(heard, TP_TO_CLIENT, "file=");
	transcript_free(heard);
}

static void stray_text_is_a_body_until_the_next_message(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "GET /one HTTP/1.1\r\n\r\nstray\r\nGET /two HTTP/1.1\r\n\r\n");
	assert_heard(heard, TP_TO_SERVER, "body=stray\\r\\n");
	assert_heard(heard, TP_TO_SERVER, "uri=/two");
	transcript_free(heard);
}

static void two_lengths_in_a_request_overflow(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(80);

	CLIENT(heard, "PUT / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\na");
	assert_false(status_of(heard)->has_overflowed);
	CLIENT(heard, "PUT / HTTP/1.1\r\nContent-Length: 90\r\nContent-Length: 0\r\n\r\n");
	assert_true(status_of(heard)->has_overflowed);
	transcript_free(heard);
}

static void fill_line(struct text *text, size_t size)
{
	text_print(text, "GET /");
	add_repeated(text, 'a', size - sizeof("GET / HTTP/1.1\r\n") + 1);
	text_print(text, " HTTP/1.1\r\n\r\n");
}

static void fill_headers(struct text *text, size_t size)
{
	text_print(text, "GET / HTTP/1.1\r\nA: ");
	add_repeated(text, 'a', size - sizeof("A: \r\n\r\n") + 1);
	text_print(text, "\r\n\r\n");
}

static void fill_names(struct text *text, size_t count)
{
	text_print(text, "GET / HTTP/1.1\r\n");
	for (size_t i = 0; i < count; i++)
		text_print(text, "Name%zu: a\r\nname%zu: b\r\n", i, i);
	text_print(text, "\r\n");
}

static void fill_pipeline(struct text *text, size_t count)
{
	for (size_t i = 0; i < count; i++)
		text_print(text, "GET / HTTP/1.1\r\n\r\n");
}

static void fill_tunnel(struct text *text, size_t size)
{
	text_print(text, "CONNECT a:443 HTTP/1.1\r\n\r\n");
	add_repeated(text, TLS_HANDSHAKE, size);
}

static void fill_codings(struct text *text, size_t count)
{
	text_print(text, "PUT / HTTP/1.1\r\nContent-Length: 1\r\n");
	for (size_t i = 0; i < count; i++)
		text_print(text, "Content-Encoding: gzip\r\n");
	text_print(text, "\r\n");
}

static void fill_boundary(struct text *text, size_t size)
{
	text_print(text,
		   "POST / HTTP/1.1\r\nContent-Length: 99999999\r\nContent-Type: a; boundary=");
	add_repeated(text, 'b', size);
	text_print(text, "\r\n\r\n");
}

static void fill_form(struct text *text, size_t count)
{
	fill_boundary(text, 1);
	for (size_t i = 0; i < count; i++)
		text_print(text, "--b\r\nContent-Disposition: a; filename=f\r\n\r\n\r\n");
}

static void fill_part(struct text *text, size_t size)
{
	fill_boundary(text, 1);
	text_print(text, "--b");
	add_repeated(text, 'a', size - 2);
	text_print(text, "\n\n");
}

static void overflows_just_past_each_limit(UNUSED void **state)
{
	static const struct {
		void (*fill)(struct text *text, size_t amount);
		size_t limit;
	} rows[] = {
		{fill_line, TP_MAX_HTTP_HEAD_BYTES},
		{fill_headers, TP_MAX_HTTP_HEAD_BYTES},
		{fill_names, TP_MAX_HTTP_HEADER_NAMES},
		{fill_pipeline, TP_MAX_HTTP_UNANSWERED_REQUESTS},
		{fill_tunnel, TP_MAX_HTTP_EARLY_BYTES},
		{fill_codings, TP_MAX_HTTP_CODINGS},
		{fill_boundary, TP_MAX_HTTP_BOUNDARY_BYTES},
		{fill_form, TP_MAX_HTTP_FILE_NAMES},
		{fill_part, TP_MAX_HTTP_HEAD_BYTES},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++)
		for (size_t extra = 0; extra < 2; extra++) {
			struct transcript *heard = transcript_of_stream(80);
			struct text text = {0};

			rows[i].fill(&text, rows[i].limit + extra);
			say_text(heard, TP_TO_SERVER, &text);
			assert_int_equal(status_of(heard)->has_overflowed, extra);
			transcript_free(heard);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(makes_every_field_of_a_request),
		cmocka_unit_test(normalises_targets),
		cmocka_unit_test(a_line_settles_before_its_headers_come),
		cmocka_unit_test(pairs_responses_with_pipelined_requests),
		cmocka_unit_test(follows_a_tunnel_with_what_was_sent_early),
		cmocka_unit_test(a_refused_tunnel_stays_http),
		cmocka_unit_test(an_upgrade_leaves_http),
		cmocka_unit_test(stray_text_is_a_body_until_the_next_message),
		cmocka_unit_test(two_lengths_in_a_request_overflow),
		cmocka_unit_test(overflows_just_past_each_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
