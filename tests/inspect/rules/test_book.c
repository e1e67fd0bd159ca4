/* Files of rules: what loads, in which order, and why the rest does not. */
#include "base/heap.h"
#include "inspect/rules/fixture.h"
#include "inspect/rules/read/lines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_has(const char *text, const char *words)
{
	if (!strstr(text, words))
		fail_msg("\"%s\" lacks \"%s\"", text, words);
}

static void assert_refused(const char *rule, const char *reason)
{
	struct tp_rule_book *book = read_book(rule);

	if (book->refusal_count != 1 || book->rule_count != 0)
		fail_msg("%.200s is not refused", rule);
	assert_has(book->refusals[0].reason, reason);
	tp_rule_book_free(book);
}

/* It frees the book. */
static void assert_sids(struct tp_rule_book *book, const char *expected)
{
	char sids[64] = "";

	for (size_t i = 0; i < book->rule_count; i++)
		snprintf(sids + strlen(sids), sizeof(sids) - strlen(sids), "%u",
			 book->rules[i].sid);
	assert_string_equal(sids, expected);
	tp_rule_book_free(book);
}

static void assert_fails(struct tp_ips_config config, struct tp_bytes text, const char *reason)
{
	struct tp_error error;

	assert_null(try_book(config, text, &error));
	assert_has(error.text, reason);
}

static void a_refusal_names_its_cause(UNUSED void **state)
{
	static const struct {
		const char *rule, *reason;
	} rows[] = {
		{"<html>", "this is no rule"},
		{ANY_TCP "(sid:1;", "does not end with a parenthesis"},
		{ANY_TCP "(msg:\"a\";)", "no sid"},
		{"log tcp any any -> any any (sid:1;)", "\"log\" is none of alert"},
		{"alert tcp any -> any (sid:1;)", "the header is not"},
		{"alert tcp any any <- any any (sid:1;)", "\"<-\" is none of"},
		{"alert nfs any any -> any any (sid:1;)", "protocol \"nfs\" is not supported"},
		{"alert tcp $LAN any -> any any (sid:1;)", "$LAN is not defined"},
		{"alert tcp 10.0.0.256 any -> any any (sid:1;)", "not an address"},
		{"alert tcp !any any -> any any (sid:1;)", "leaves nothing"},
		{"alert tcp any 65536 -> any any (sid:1;)", "not a port"},
		{"alert tcp any 9:1 -> any any (sid:1;)", "no range"},
		{RULE("lua:a.lua;"), "keyword \"lua\" is not supported"},
		{RULE("tag:session,5,packets;"), "keyword \"tag\" is not supported"},
		{RULE("contnet:\"a\";"), "did you mean \"content\"?"},
		{RULE("content:a;"), "content: the value must be in quotes"},
		{RULE("content:\"a;b\";"), "\\; for a semicolon"},
		{RULE("content:\"\";"), "it is empty"},
		{RULE("content:\"|4|\";"), "odd number of digits"},
		{RULE("content:\"|41\";"), "no partner"},
		{RULE("nocase;"), "no content comes before"},
		{RULE("content:\"a\"; nocase:1;"), "takes no value"},
		{RULE("content:\"abc\"; depth:2;"), "2 is less than the content's 3 bytes"},
		{RULE("content:\"a\"; depth:2; within:2;"), "do not go with"},
		{RULE("content:\"a\"; distance:n;"), "sets \"n\""},
		{RULE("pcre:\"/(/\";"), "missing closing parenthesis"},
		{RULE("pcre:\"/a/K\";"), "no flag \"K\""},
		{RULE("pcre:\"/a/i,K\";"), "no flag \",\""},
		{RULE("msg:\"a\" content:\"b\";"), "msg: a semicolon is missing before content"},
		{RULE("pcre:\"/a/\" pcre:!\"/b/\";"), "missing before pcre"},
		{RULE("reference:url,a.example dsize:1;"), "missing before dsize"},
		{RULE("flowbits:set,a flow:to_server;"), "missing before flow"},
		{RULE("byte_test:1,=,1,0,hex;"), "need string"},
		{RULE("byte_test:1,=,1,0,string,hex,dec;"), "only one of"},
		{RULE("byte_jump:2,0,big,little;"), "big does not go with little"},
		{RULE("byte_jump:2,0,multiplier 2,multiplier 3;"), "it has multiplier already"},
		{RULE("byte_extract:1,0,a; http.uri; byte_extract:1,a,b; pkt_data; isdataat:b;"),
		 "a variable from the other"},
		{RULE("http.uri;"), "no test of it follows"},
		{RULE("to_lowercase; content:\"a\";"), "must follow a sticky buffer"},
		{RULE("flow:to_client; http.uri; content:\"a\";"), "traffic to the server"},
		{RULE("dns.query; content:\"a\"; tls.sni; content:\"a\";"), "another protocol"},
		{RULE("dsize:1; http.uri; content:\"a\";"), "both one packet and"},
		{"alert smtp any any -> any any (file.data; content:\"a\"; sid:1;)",
		 "only from HTTP"},
		{RULE("dsize:4<>5;"), "nothing lies between"},
		{RULE("byte_test:9,=,1,0;"), "at most 8 bytes"},
		{RULE("byte_test:1,=,1,0,dce;"), "DCE/RPC"},
		{RULE("byte_math:bytes 1;"), "it needs bytes, offset"},
		{RULE("base64_decode;"), "no base64_data follows"},
		{RULE("threshold:type limit,count 1;"), "needs track, count and seconds"},
		{RULE("tls_cert_notafter:>soon;"), "not a date"},
		{RULE("requires:version >= 8;"), "not for Suricata 7"},
		{"alert\xc2\xa0ip any any -> any any (sid:1;)", "no-break spaces"},
		{RULE("msg:\xe2\x80\x9cx\xe2\x80\x9d;"), "curly quotes"},
		{RULE("caf\xe9;"), "\"caf?\""},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++)
		assert_refused(rows[i].rule, rows[i].reason);
}

static void a_rule_past_a_limit_is_refused(UNUSED void **state)
{
	static const struct {
		const char *lead, *option;
		size_t count;
		const char *reason;
	} rows[] = {
		{"", "content:\"a\";", 129, "at most 128 tests"},
		{"", "dns.query; content:\"a\";", 33, "at most 32 buffers"},
		{"", "ttl:1;", 33, "at most 32 numbers"},
		{"", "flowbits:set,a;", 65, "at most 64 marks"},
		{"", "byte_extract:1,0,a;", 17, "at most 16 variables"},
		{"http.uri;", "url_decode;", 17, "at most 16 transforms"},
		{"", " ", TP_MAX_RULE_SIZE, "longer than 65535 bytes"},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		char *rule = tp_allocate((size_t)2 * TP_MAX_RULE_SIZE, 1);
		char *end = stpcpy(stpcpy(rule, ANY_TCP "(sid:1;"), rows[i].lead);

		for (size_t count = 0; count < rows[i].count; count++)
			end = stpcpy(end, rows[i].option);
		*end = ')';
		assert_refused(rule, rows[i].reason);
		free(rule);
	}
}

static void a_file_reads_the_same_however_it_was_saved(UNUSED void **state)
{
#define FIRST ANY_TCP "(sid:1;)"
#define SECOND ANY_TCP "(sid:2;)"
	static const char *const files[] = {
		"# Rules\n" FIRST "\n\nwrong\n" SECOND "\n",
		"\xef\xbb\xbf# Rules\r\n" FIRST "\r\n\r\nwrong\r\n" SECOND,
		"# Rules\r" FIRST "\r\rwrong\r" SECOND "\r",
		"  # R\xe8gles\n\t" FIRST " \t\n \nwrong\n\xef\xbb\xbf" SECOND " # why\n\n",
		"\n" ANY_TCP "\\ \r\n  (sid:1;)\nwrong\nALERT\tTCP any  any -> any any(SID : 2)",
		"#" ANY_TCP "\\\n  (sid:3;)\n" FIRST "\nwrong\n" SECOND,
	};

	for (size_t i = 0; i < TP_COUNT(files); i++) {
		struct tp_rule_book *book = read_book(files[i]);

		assert_int_equal(book->refusal_count, 1);
		assert_int_equal(book->refusals[0].line, 4);
		assert_sids(book, "12");
	}
}

static void what_is_no_file_of_rules_is_an_error(UNUSED void **state)
{
	static const char *paths[][2] = {{"absent.rules", "/dev/absent.rules: No such file"},
					 {"null", "not a regular file"}};
	struct tp_error error;

	assert_fails((struct tp_ips_config){0}, TP_BYTES("\xff\xfe#\0"), "save it as UTF-8");
	for (size_t i = 0; i < TP_COUNT(paths); i++) {
		struct tp_ips_config config = {.files = {paths[i], 1}};

		assert_null(tp_rule_book_read(&config, "/dev", &error));
		assert_has(error.text, paths[i][1]);
	}
}

static void a_rule_is_described_by_its_options_and_class(UNUSED void **state)
{
	struct tp_ips_config config = {.classification = file_with(TP_BYTES(
					       "config classification: own,Ours, all,2\r\n"))};
	struct tp_error error;
	struct tp_rule_book *book = try_book(
		config,
		TP_BYTES(
			ANY_TCP "(msg:\"a \\\"b\\\"\\; \xc3\xa9\"; classtype:Own; gid:3; rev:4; "
				"sid:1;)\n" //
			ANY_TCP "(msg:\"caf\xe9\"; priority:9; classtype:trojan-activity; sid:2;)"),
		&error);

	assert_int_equal(book->rule_count, 2);
	assert_string_equal(book->rules[0].message, "a \"b\"; \xc3\xa9");
	assert_string_equal(book->rules[0].category, "Ours, all");
	assert_int_equal(book->rules[0].priority, 2);
	assert_int_equal(book->rules[0].gid, 3);
	assert_int_equal(book->rules[0].revision, 4);
	assert_string_equal(book->rules[1].message, "caf?");
	assert_int_equal(book->rules[1].priority, 9);
	tp_rule_book_free(book);
}

static void rules_are_ordered_by_action_then_marks_then_priority(UNUSED void **state)
{
	assert_sids(load_book(ANY_TCP "(sid:1;)\n" //
			      ANY_TCP "(priority:1; sid:2;)\n" //
			      ANY_TCP "(flowbits:isset,a; sid:3;)\n" //
			      ANY_TCP "(flowbits:isset,a; flowbits:set,b; sid:4;)\n" //
			      ANY_TCP "(flowbits:set,a; sid:5;)\n"
				      "drop ip any any -> any any (sid:6;)\n"
				      "pass ip any any -> any any (sid:7;)"),
		    "7654321");
}

static void the_latest_revision_of_a_sid_is_kept(UNUSED void **state)
{
	struct tp_rule_book *book = read_book(RULE("rev:1;") "\n" RULE("rev:2;"));

	assert_int_equal(book->rules[0].revision, 2);
	assert_has(book->refusals[0].reason, ":2 has the same sid, with rev 2");
	assert_sids(book, "1");
}

static void the_configuration_switches_rules_off_or_makes_them_drop(UNUSED void **state)
{
	const char *classes[] = {"misc-attack", "typo"};
	struct tp_ips_config config = {.dropping.classes = {classes, 1}};
	struct tp_bytes text = TP_BYTES(ANY_TCP "(sid:1;)\n" ANY_TCP "(lua:a; sid:2;)\n" //
					ANY_TCP "(sid:3;)\n" //
					ANY_TCP "(classtype:misc-attack; sid:4;)\n" //
					ANY_TCP "(classtype:misc-attack; noalert; sid:5;)");
	struct tp_error error;

	tp_range_set_add(&config.disabled.sids, 1, 2);

	struct tp_rule_book *book = try_book(config, text, &error);

	assert_int_equal(book->disabled_count, 2);
	assert_int_equal(book->refusal_count, 0);
	assert_int_equal(book->rules[0].action, TP_RULE_DROP);
	assert_sids(book, "453");
	config.dropping.classes.count = 2;
	assert_fails(config, text, "ips.drop names the unknown class \"typo\"");
	tp_range_set_clear(&config.disabled.sids);
}

static void variables_replace_the_defaults_that_others_build_on(UNUSED void **state)
{
	struct tp_rule_variable home = {"HOME_NET", "192.0.2.0/24"};
	struct tp_ips_config config = {.variables = &home, .variable_count = 1};
	struct tp_bytes text = TP_BYTES("alert ip $EXTERNAL_NET any -> any any (sid:1;)");
	struct tp_error error;
	struct tp_rule_book *book = try_book(config, text, &error);
	const struct tp_range_set *sources = &book->rules[0].sources->of[TP_IPV4];

	assert_true(tp_range_set_contains(sources, address_of("10.0.0.1").value));
	assert_false(tp_range_set_contains(sources, address_of("192.0.2.1").value));
	tp_rule_book_free(book);
	home.value = "192.0.2";
	assert_fails(config, text, "HOME_NET is wrong: \"192.0.2\" is not an address");
	home.value = "$EXTERNAL_NET";
	assert_fails(config, text, "is defined by itself");
	home.value = "any";
	assert_fails(config, text, "EXTERNAL_NET is wrong: !$HOME_NET leaves nothing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_refusal_names_its_cause),
		cmocka_unit_test(a_rule_past_a_limit_is_refused),
		cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
		cmocka_unit_test(what_is_no_file_of_rules_is_an_error),
		cmocka_unit_test(a_rule_is_described_by_its_options_and_class),
		cmocka_unit_test(rules_are_ordered_by_action_then_marks_then_priority),
		cmocka_unit_test(the_latest_revision_of_a_sid_is_kept),
		cmocka_unit_test(the_configuration_switches_rules_off_or_makes_them_drop),
		cmocka_unit_test(variables_replace_the_defaults_that_others_build_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
