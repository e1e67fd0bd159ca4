/* The buffers of protocols, their transforms, and the literal by which a rule is looked for. */
#include "base/heap.h"
#include "inspect/rules/fixture.h"

#include <string.h>

static void assert_field(struct scene *scene, const char *options, enum tp_field_name field,
			 const char *value, enum tp_match expected)
{
	memset(scene->values, 0, sizeof(scene->values));
	scene->values[field][0].bytes = bytes_of(value);
	scene->flow.protocol = field == TP_FIELD_DNS_QUERY         ? TP_PROTOCOL_DNS
			       : field < TP_FIELD_TLS_SERVER_NAME  ? TP_PROTOCOL_HTTP
			       : field < TP_FIELD_SSH_VERSION      ? TP_PROTOCOL_TLS
			       : field < TP_FIELD_QUIC_SERVER_NAME ? TP_PROTOCOL_SSH
								   : TP_PROTOCOL_HTTP;
	assert_outcome(scene, options, expected);
}

static void each_keyword_reads_its_field(void **state)
{
	static const struct {
		enum tp_field_name field;
		const char *options, *matching, *other;
	} rows[] = {
		{TP_FIELD_HTTP_URI, "http.uri; content:\"/a\";", "/a", "/b"},
		{TP_FIELD_HTTP_URI, "uricontent:\"/a\"; nocase;", "/A", "/b"},
		{TP_FIELD_HTTP_URI,
		 "content:\"a\"; http_uri; content:\"b\"; http_uri; within:1; pcre:\"/^c/UR\";",
		 "abc", "ab.c"},
		{TP_FIELD_HTTP_URI, "urilen:2<>4;", "/ab", "/abc"},
		{TP_FIELD_HTTP_RAW_URI, "urilen:>2,raw;", "/ab", "/a"},
		{TP_FIELD_HTTP_HOST, "http.host; bsize:<=2;", "ab", "abc"},
		{TP_FIELD_HTTP_COOKIE, "http.cookie; bsize:0;", "", "a"},
		{TP_FIELD_REQUEST_BODY, "content:\"a\"; http_client_body;", "a", "b"},
		{TP_FIELD_FILE, "file_data; content:\"MZ\"; within:2;", "MZ.", ".MZ"},
		{TP_FIELD_FILE, "filesize:3;", "abc", "ab"},
		{TP_FIELD_FILE_NAME, "fileext:\"exe\";", "A.EXE", "a.exe.txt"},
		{TP_FIELD_TLS_SUBJECT, "tls.subject:!\"CN=a\";", "CN=b", "O=x, CN=a"},
		{TP_FIELD_TLS_SERIAL, "tls.cert_serial; content:\"0a:\";", "0A:0B", "0B:0C"},
		{TP_FIELD_JA3_HASH, "ja3.hash; content:\"ABC\";", "abc", "abd"},
		{TP_FIELD_SSH_VERSION, "ssh.protoversion:2_compat;", "1.99", "1.5"},
		{TP_FIELD_SSH_SOFTWARE, "ssh.softwareversion:\"a_1\";", "a_1", "a_12"},

		{TP_FIELD_DNS_QUERY, "dns.query; dotprefix; content:\".a.org\";", "a.org",
		 "ba.org"},
		{TP_FIELD_FILE, "file.data; strip_whitespace; content:\"ab\";", "a \t\nb", "a.b"},
		{TP_FIELD_FILE, "file.data; compress_whitespace; content:\"a b\";", "a \tb", "ab"},
		{TP_FIELD_HTTP_URI, "http.uri; to_lowercase; content:\"a[\";", "A[", "A{"},
		{TP_FIELD_HTTP_URI, "http.uri; to_uppercase; content:\"A{\";", "a{", "a["},
		{TP_FIELD_HTTP_URI, "http.uri; url_decode; content:\"a b/%\";", "a+b%2F%",
		 "a%2Bb/%"},
		{TP_FIELD_HTTP_URI, "http.uri; url_decode; to_lowercase; content:\"a\";", "%41",
		 "%42"},
		{TP_FIELD_HTTP_URI, "http.uri; xor:\"2001\"; content:\"acc\";", "AbC", "acc"},
		{TP_FIELD_HTTP_URI, "http.uri; pcrexform:\"=(\\w+)\"; bsize:2;", "q=ab&c", "q=abc"},
		{TP_FIELD_HTTP_URI, "http.uri; to_md5; content:\"|90 01 50 98|\";", "abc", "abd"},
		{TP_FIELD_HTTP_URI, "http.uri; to_sha1; content:\"|a9 99 3e 36|\";", "abc", "abd"},
		{TP_FIELD_HTTP_URI, "http.uri; to_sha256; content:\"|ba 78 16 bf|\";", "abc",
		 "abd"},
		{TP_FIELD_HTTP_HEADERS, "http.header; header_lowercase; content:\"b: B\";",
		 "A: A\r\nB: B\r\n", "B: b\r\n"},
		{TP_FIELD_HTTP_HEADERS, "http.header; strip_pseudo_headers; content:!\"x\";",
		 ":x: 1\r\na: 1\r\n", "x: 1\r\n"},
		{TP_FIELD_TLS_RANDOM, "tls.random_bytes; content:\"b\"; startswith;", "aaaab",
		 "baaaa"},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		enum tp_field_name field = rows[i].field;

		assert_field(*state, rows[i].options, field, rows[i].matching, TP_MATCH_FOUND);
		assert_field(*state, rows[i].options, field, rows[i].other, TP_MATCH_NEVER);
	}
}

static void an_absent_buffer_fails_and_an_awaited_one_waits(void **state)
{
	struct scene *scene = *state;
	const char *both = "http.cookie; content:!\"a\"; http.uri; content:\"/a\";";

	assert_field(scene, both, TP_FIELD_HTTP_URI, "/a", TP_MATCH_NEVER);
	scene->awaited = TP_FIELD_BIT(TP_FIELD_HTTP_COOKIE);
	assert_field(scene, both, TP_FIELD_HTTP_URI, "/a", TP_MATCH_NOT_YET);
	assert_field(scene, both, TP_FIELD_HTTP_URI, "/b", TP_MATCH_NEVER);
}

static void naming_a_repeated_buffer_again_lets_another_value_match(void **state)
{
	struct scene *scene = *state;

	scene->values[TP_FIELD_HTTP_EACH_HEADER][0].bytes = TP_BYTES("A: 1");
	scene->values[TP_FIELD_HTTP_EACH_HEADER][1].bytes = TP_BYTES("B: 2");
	assert_outcome(scene, "http.request_header; content:\"B\"; content:\"2\";", TP_MATCH_FOUND);
	assert_outcome(scene, "http.request_header; content:\"B\"; content:\"1\";", TP_MATCH_NEVER);
	assert_outcome(scene,
		       "http.request_header; content:\"B\"; http.request_header; content:\"1\";",
		       TP_MATCH_FOUND);
}

static void a_variable_is_set_before_another_buffer_reads_it(void **state)
{
	struct scene *scene = *state;
	const char *options = "http.host; content:\"a\"; http.uri; byte_extract:1,1,n,string; "
			      "http.host; bsize:3; content:\"x\"; offset:n; depth:1;";

	scene->values[TP_FIELD_HTTP_HOST][0].bytes = TP_BYTES("a.x");
	scene->values[TP_FIELD_HTTP_URI][0].bytes = TP_BYTES("/2");
	assert_outcome(scene, options, TP_MATCH_FOUND);
	scene->values[TP_FIELD_HTTP_URI][0].bytes = TP_BYTES("/1");
	assert_outcome(scene, options, TP_MATCH_NEVER);
}

static void a_digest_waits_for_the_whole_body(void **state)
{
	struct scene *scene = *state;

	scene->values[TP_FIELD_FILE][0] = (struct tp_text){TP_BYTES("abc"), 0, true};
	assert_outcome(scene, "file.data; to_md5; content:\"|90 01 50 98|\";", TP_MATCH_NOT_YET);
}

static unsigned messages_tried;

static void try_opcodes(void *context, struct tp_message *message)
{
	struct scene *scene = context;

	scene->subject.message = message;
	assert_outcome(scene, "dns.opcode:5;", TP_MATCH_FOUND);
	assert_outcome(scene, "dns.opcode:!5;", TP_MATCH_NEVER);
	scene->subject.message = NULL;
	messages_tried++;
}

static void ignore_fields(UNUSED void *context, UNUSED struct tp_message *message,
			  UNUSED tp_field_set fresh)
{
}

static void a_number_comes_from_the_message(void **state)
{
	struct scene *scene = *state;
	struct tp_conversation *conversation = tp_conversation_create(&scene->budget, false, 53);
	struct tp_listener listener = {scene, .settled = ignore_fields, .ended = try_opcodes};

	tp_conversation_read(conversation, TP_TO_SERVER,
			     TP_BYTES("\0\1\x28\0\0\1\0\0\0\0\0\0\1a\3org\0\0\6\0\1"), &listener);
	tp_conversation_destroy(conversation);
	assert_int_equal(messages_tried, 1);
}

static void the_literal_is_in_every_match(UNUSED void **state)
{
	static const struct {
		const char *options, *bytes;
		tp_view_id view;
		uint32_t start, end;
	} rows[] = {
		{"content:\"ab\"; content:\"cde\";", "cde", TP_FIELD_PAYLOAD, 0, UINT32_MAX},
		{"content:\"ab\"; fast_pattern; content:\"cde\";", "ab", TP_FIELD_PAYLOAD, 0,
		 UINT32_MAX},
		{"content:\"abcd\"; fast_pattern:1,2; depth:9;", "bc", TP_FIELD_PAYLOAD, 1, 9},
		{"content:\"ab\"; content:!\"cde\"; fast_pattern;", "ab", TP_FIELD_PAYLOAD, 0,
		 UINT32_MAX},
		{"content:\"a\"; depth:2; content:\"bc\"; distance:1; within:4;", "bc",
		 TP_FIELD_PAYLOAD, 2, 7},
		{"http.method; content:\"POST\"; http.uri; content:\"/a\"; bsize:<9;", "/a",
		 TP_FIELD_HTTP_URI, 0, 8},
		{"http.host; content:\"a\"; bsize:4;", "a", TP_FIELD_HTTP_HOST, 0, 4},
		{"pcre:\"/a/\"; base64_decode; base64_data; content:\"a\";", "", 0, 0, 0},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		struct tp_rule_book *book = load_options(rows[i].options);
		const struct tp_literal *literal = &book->rules[0].literal;

		assert_int_equal(literal->bytes.size, strlen(rows[i].bytes));
		assert_memory_equal(literal->bytes.data, rows[i].bytes, literal->bytes.size);
		assert_int_equal(literal->view, rows[i].view);
		assert_int_equal(literal->least_start, rows[i].start);
		assert_int_equal(literal->greatest_end, rows[i].end);
		tp_rule_book_free(book);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(each_keyword_reads_its_field),
		SCENE_TEST(an_absent_buffer_fails_and_an_awaited_one_waits),
		SCENE_TEST(naming_a_repeated_buffer_again_lets_another_value_match),
		SCENE_TEST(a_variable_is_set_before_another_buffer_reads_it),
		SCENE_TEST(a_digest_waits_for_the_whole_body),
		SCENE_TEST(a_number_comes_from_the_message),
		cmocka_unit_test(the_literal_is_in_every_match),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
