/* The one spelling of a host and a path. */
#include "base/heap.h"
#include "base/url.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static struct tp_url url_of(const char *text)
{
	struct tp_url_parts parts =
		tp_url_split((struct tp_bytes){(const uint8_t *)text, strlen(text)});
	struct tp_url url;

	tp_url_set_authority(&url, parts.authority);
	tp_url_add_path(&url, parts.path);
	return url;
}

static void spellings_of_one_url_agree(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"HTTP://Example.COM.:8080", "example.com/"},
		{"svn+ssh://user:a@b@example.com/A", "example.com/a"},
		{"ex%41mple..com/%61%2Fb", "example.com/a/b"},
		{"example.com//a/./b/../c/", "example.com/a/c"},
		{"example.com/../%2e%2E/a/...", "example.com/a/..."},
		{"example.com\\a\\b", "example.com/a/b"},
		{"example.com/a;id=1/b;c%2fd", "example.com/a/b/d"},
		{"example.com/a%20b%25%zz%00\xff", "example.com/a%20b%25%25zz%00%ff"},
		{"example.com?A=%42&c#d", "example.com/?a=b&c"},
		{"example.com/a%3Fb?", "example.com/a%3fb"},
		{"http://0xc0.0.02.1/", "192.0.2.1/"},
		{"http://3221225985:80", "192.0.2.1/"},
		{"http://[2001:DB8:0::1]:80/a", "[2001:db8::1]/a"},
		{"http://[::ffff:192.0.2.1]", "192.0.2.1/"},
		{"http:/a/b", "/a/b"},
		{"a<b>.example", "a*b*.example/"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_string_equal(url_of(cases[i][0]).text, cases[i][1]);
}

static void climbing_past_an_odd_separator_is_ambiguous(void **state UNUSED)
{
	assert_true(url_of("h/a//../b").is_ambiguous);
	assert_true(url_of("h/a/..;/b").is_ambiguous);
	assert_true(url_of("h/a/x\\../../b").is_ambiguous);
	assert_true(url_of("h/a%2f..").is_ambiguous);
	assert_false(url_of("h/a/../b?c=//..").is_ambiguous);
	assert_false(url_of("h/a//b%2fc;d").is_ambiguous);
}

static void padding_hides_neither_domain_nor_path(void **state UNUSED)
{
	char *host = tp_format("%05000d.example.com/a", 9);
	char *detour = tp_format("example.com/%05000d/x/../../a", 0);
	char *tail = tp_format("example.com/a/%05000d/b?c", 0);
	struct tp_url url = url_of(host);

	assert_int_equal(url.host_size, TP_MAX_HOST);
	assert_string_equal(strchr(url.text, '.'), ".example.com/a");
	assert_string_equal(url_of(detour).text, "example.com/a");
	assert_false(url_of(detour).is_cut);
	assert_string_equal(url_of(tail).text, "example.com/a");
	assert_true(url_of(tail).is_cut);
	free(host);
	free(detour);
	free(tail);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spellings_of_one_url_agree),
		cmocka_unit_test(climbing_past_an_odd_separator_is_ambiguous),
		cmocka_unit_test(padding_hides_neither_domain_nor_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
