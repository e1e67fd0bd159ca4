/* Published lists of domains and URLs, and a policy's `filter`. */
#include "base/heap.h"
#include "config/domains/filter.h"
#include "config/list_reader.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FEEDS "'feeds': {'hosts': {}, 'names': {'type': 'domains'}}, "
#define POLICY(keys) FEEDS "'policies': [{'name': 'p', " keys "}]"
#define FILTER(keys) POLICY("'action': 'permit', 'filter': {" keys "}")

static bool read_list(const char *text, union tp_feed_set *set, struct tp_list_report *report,
		      struct tp_error *error)
{
	int file = memfd_create("list", 0);

	assert_int_equal(pwrite(file, text, strlen(text), 0), strlen(text));

	bool is_read = tp_list_read(file, &tp_domain_feed, set, report, error);

	close(file);
	return is_read;
}

/* The lines come after a good one. `expected` has a space before each entry. */
static void assert_reads(const char *lines, const char *expected, size_t skipped)
{
	char *text = tp_format("\xef\xbb\xbf"
			       "first.example\r\n%s",
			       lines),
	     found[256] = "";
	struct tp_list_report report;
	struct tp_error error;
	union tp_feed_set set;

	assert_true(read_list(text, &set, &report, &error));
	assert_string_equal(set.domains.text, "first.example");
	for (const char *entry = set.domains.text;
	     (entry = tp_domain_list_next(&set.domains, entry));)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), " %s", entry);
	assert_string_equal(found, expected);
	assert_int_equal(report.skipped, skipped);
	tp_domain_feed.clear(&set);
	free(text);
}

static void published_forms_are_read(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"  A.Example.\t# note\r\n\r\n; note\n! note\n// note\nFIRST.example",
		 " a.example"},
		{"127.0.0.1 localhost\n::1 ip6-loopback\n0.0.0.0 0.0.0.0\nfe80::1%lo0 localhost",
		 ""},
		{"0.0.0.0\ta.example b.example#c.example d.example", " a.example b.example"},
		{"1,a.example\n2.example,3", " a.example 2.example"},
		{"1;a.example\n2\tb.example\n\"3\",\"c.example\"\n4,1,d.example",
		 " a.example b.example c.example d.example"},
		{"*.a.example\n.b.example\n*.zip", " a.example b.example zip"},
		{"[Adblock Plus 2.0]\n||a.example^\n||b.example/ads^$all",
		 " a.example b.example/ads"},
		{"a.example,malware\n\"b.example\";2\nc.example phishing",
		 " a.example b.example c.example"},
		{"http://a.example,malware\nb.example?c,d", " a.example/ b.example/?c,d"},
		{"HTTPS://a.example:8443/B,c/?d=1#e\nb.example/x/*",
		 " a.example/b,c?d=1 b.example/x"},
		{"B\xc3\xbc"
		 "cher.example\xc2\xa0",
		 " xn--bcher-kva.example"},
		{"192.0.2.1\n2001:db8::1\nhttp://192.0.2.2/i",
		 " 192.0.2.1 [2001:db8::1] 192.0.2.2/i"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_reads(cases[i][0], cases[i][1], 0);
}

static void what_a_filter_cannot_do_is_skipped(void **state UNUSED)
{
	static const char *const lines[] = {
		"Domain,Category",
		"ads*.example",
		"a.example/*.gif",
		"*.a.example/path",
		"a.example##.banner",
		"||a.example^$third-party",
		"@@||a.example^",
		"/^ads\\./",
		"a..example",
		"a.example:x",
		"me@a.example",
		"192.0.2.0/24",
		"1.5",
		"a.example\x01",
	};
	char *long_label = tp_format("a%063d.example", 0),
	     *long_line = tp_format("a.example %05000d", 0);

	for (size_t i = 0; i < TP_COUNT(lines); i++)
		assert_reads(lines[i], "", 1);
	assert_reads(long_label, "", 1);
	assert_reads(long_line, "", 1);
	free(long_label);
	free(long_line);
}

static void a_comma_ends_a_path_only_in_a_table(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"url,threat\nhttp://a.example/x,phishing", "a.example/x"},
		{"b.example,ads\na.example/x,phishing", "a.example/x"},
		{"url,threat\n\"a.example/x,y\",phishing", "a.example/x,y"},
		{"b.example\nc.example,ads\na.example/x,y", "a.example/x,y"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct tp_list_report report;
		struct tp_error error;
		union tp_feed_set set;

		assert_true(read_list(cases[i][0], &set, &report, &error));
		assert_true(tp_domain_list_has(&set.domains, cases[i][1]));
		tp_domain_feed.clear(&set);
	}
}

static void a_page_is_no_list(void **state UNUSED)
{
	struct tp_list_report report;
	struct tp_error error;
	union tp_feed_set set;

	assert_false(read_list("<html>\nexample.com\n", &set, &report, &error));
	assert_non_null(strstr(error.text, "not a list of domains"));
	assert_int_equal(set.domains.count, 0);
}

static void a_filter_is_loaded(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		FILTER("'block': ['feed/names', 'Bad.Example'], 'allow': ['bad.example/ok']")));
	const struct tp_filter_config *filter = config->policies[0].filter;

	assert_int_equal(filter->block.feeds, 1 << 1);
	assert_true(tp_domain_list_has(&filter->block.written, "bad.example"));
	assert_true(tp_domain_list_has(&filter->allow.written, "bad.example/ok"));
	assert_false(filter->blocks_by_default);
	tp_config_free(config);
}

static void mistakes_are_named(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{FILTER("'block': ['names']"), "policies[0].filter.block[0]", "feed/NAME"},
		{FILTER("'block': ['feed/nomes']"), "policies[0].filter.block[0]", "names"},
		{FILTER("'block': ['feed/hosts']"), "policies[0].filter.block[0]",
		 "holds addresses"},
		{FILTER("'allow': ['a.example']"), "policies[0].filter", "blocks nothing"},
		{POLICY("'action': 'deny', 'source': ['feed/names']"), "policies[0].source[0]",
		 "holds domains"},
		{POLICY("'action': 'deny', 'filter': {'default': 'block'}"), "policies[0].filter",
		 "permits"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_only_problem(problems_of(document_with(cases[i][0])), cases[i][1],
				    cases[i][2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(published_forms_are_read),
		cmocka_unit_test(what_a_filter_cannot_do_is_skipped),
		cmocka_unit_test(a_comma_ends_a_path_only_in_a_table),
		cmocka_unit_test(a_page_is_no_list),
		cmocka_unit_test(a_filter_is_loaded),
		cmocka_unit_test(mistakes_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
