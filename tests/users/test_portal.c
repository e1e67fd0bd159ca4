#include "control/users/page.h"
#include "control/users/throttle.h"
#include "unit.h"

#include <glib.h>

enum {
	START_MS = 1000000
};

static struct tp_throttle *throttle;
static struct tp_charge charge;

static int make_throttle(UNUSED void **state)
{
	throttle = tp_throttle_create();
	return 0;
}

static int free_throttle(UNUSED void **state)
{
	tp_throttle_destroy(throttle);
	return 0;
}

static struct tp_address address_of(const char *text)
{
	struct tp_address address;

	assert_true(tp_address_parse(text, &address));
	return address;
}

static unsigned attempt(const char *address, const char *name, uint64_t after_s)
{
	return tp_throttle_charge(throttle, address_of(address), name, START_MS + after_s * 1000,
				  &charge);
}

static void a_network_has_ten_attempts_and_then_few(UNUSED void **state)
{
	for (int i = 0; i < 10; i++) {
		g_autofree char *address = g_strdup_printf("2001:db8::%d", i);

		assert_int_equal(attempt(address, address, 0), 0);
	}
	assert_int_equal(attempt("2001:db8::ff", "bob", 0), 20);
	assert_int_equal(attempt("2001:db8::ff", "bob", 20), 0);
	assert_int_equal(attempt("2001:db8::ff", "bob", 21), 19);
}

static void a_stranger_delays_a_user_briefly_and_not_at_home(UNUSED void **state)
{
	tp_throttle_trust(throttle, address_of("10.0.0.1"), "bob");
	for (int i = 0; i < 5; i++)
		assert_int_equal(attempt("10.0.0.66", i % 2 ? "bob" : "b o-b", 0), 0);
	assert_int_equal(attempt("10.0.0.2", "bob", 0), 5);
	assert_int_equal(attempt("10.0.0.1", "bob", 0), 0);
	assert_int_equal(attempt("10.0.0.2", "bob", 5), 0);
}

static void a_realm_gives_no_more_attempts(UNUSED void **state)
{
	static const char *const names[] = {"bob@x", "bob@y.example", "x\\bob", "y\\bob@z", "bob@"};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		assert_int_equal(attempt("10.0.0.66", names[i], 0), 0);
	assert_int_equal(attempt("10.0.0.2", "bob", 0), 5);
	assert_int_equal(attempt("10.0.0.2", "x\\carol@x", 0), 0);
}

static void success_costs_nothing_and_forgives_nothing(UNUSED void **state)
{
	for (int i = 0; i < 4; i++)
		assert_int_equal(attempt("10.0.0.1", "bob", 0), 0);
	for (int i = 0; i < 100; i++) {
		assert_int_equal(attempt("10.0.0.1", "bob", 0), 0);
		tp_throttle_refund(charge, 1);
	}
	assert_int_equal(attempt("10.0.0.1", "bob", 0), 0);
	assert_int_not_equal(attempt("10.0.0.1", "bob", 0), 0);
}

static void texts_stay_text(UNUSED void **state)
{
	static const char text[] = "\"><b>%s%n\xff";
	const struct tp_page pages[] = {
		{.notice = text, .name = text, .to = "http://a/\"><b>"},
		{.token = text, .prompt = text},
		{.user = text, .address = text, .to = "http://a/\"><b>"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
		g_autofree char *html = tp_page_render(&pages[i]);

		assert_null(strstr(html, "<b>"));
		assert_true(g_utf8_validate(html, -1, NULL));
	}
}

static void only_web_addresses_are_linked(UNUSED void **state)
{
	static const char *const urls[] = {
		"https://a.example:8/x?y", "javascript:alert(1)", "//a.example",
		"http://bank@a.example/",  "http://\\a.example",  "http://",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
		g_autofree char *html =
			tp_page_render(&(struct tp_page){.user = "a", .to = urls[i]});

		assert_int_equal(strstr(html, "href") != NULL, i == 0);
	}
}

#define THROTTLED(test) cmocka_unit_test_setup_teardown(test, make_throttle, free_throttle)

int main(void)
{
	const struct CMUnitTest tests[] = {
		THROTTLED(a_network_has_ten_attempts_and_then_few),
		THROTTLED(a_stranger_delays_a_user_briefly_and_not_at_home),
		THROTTLED(a_realm_gives_no_more_attempts),
		THROTTLED(success_costs_nothing_and_forgives_nothing),
		cmocka_unit_test(texts_stay_text),
		cmocka_unit_test(only_web_addresses_are_linked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
