/* Sets of domains and URLs. */
#include "base/domain_list.h"
#include "base/heap.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

#define LIST_OF(...) list_of((const char *[]){__VA_ARGS__, NULL})

static struct tp_domain_list list_of(const char *const *entries)
{
	struct tp_domain_list list = {0};

	while (*entries)
		tp_domain_list_add(&list, *entries++);
	tp_domain_list_finish(&list);
	return list;
}

static const char *match(const struct tp_domain_list *list, const char *host, const char *path)
{
	struct tp_url url;

	tp_url_set_name(&url, (struct tp_bytes){(const uint8_t *)host, strlen(host)});
	if (path)
		tp_url_add_path(&url, (struct tp_bytes){(const uint8_t *)path, strlen(path)});
	return tp_domain_list_match(list, &url) ?: "none";
}

static void a_domain_covers_its_subdomains(void **state UNUSED)
{
	struct tp_domain_list list = LIST_OF("bad.example", "zip", "bad.example");

	assert_int_equal(list.count, 2);
	assert_string_equal(match(&list, "bad.example", NULL), "bad.example");
	assert_string_equal(match(&list, "a.b.BAD.example.", "/x"), "bad.example");
	assert_string_equal(match(&list, "any.zip", NULL), "zip");
	assert_string_equal(match(&list, "notbad.example", NULL), "none");
	assert_string_equal(match(&list, "bad.example.org", NULL), "none");
	assert_string_equal(match(&list, "example", NULL), "none");
	assert_string_equal(match(&list, "", NULL), "none");
	tp_domain_list_clear(&list);
	assert_string_equal(match(&list, "bad.example", NULL), "none");
}

static void a_url_covers_what_is_below_it_on_its_host(void **state UNUSED)
{
	struct tp_domain_list list = LIST_OF("a.example/x/y", "a.example/v?id=1", "b.example/");

	assert_string_equal(match(&list, "a.example", "/x/y"), "a.example/x/y");
	assert_string_equal(match(&list, "a.example", "/x/y/z?q"), "a.example/x/y");
	assert_string_equal(match(&list, "a.example", "/v?id=1&t=2"), "a.example/v?id=1");
	assert_string_equal(match(&list, "b.example", NULL), "b.example/");
	assert_string_equal(match(&list, "a.example", "/x/yz"), "none");
	assert_string_equal(match(&list, "a.example", "/x"), "none");
	assert_string_equal(match(&list, "a.example", "/v?id=12"), "none");
	assert_string_equal(match(&list, "a.example", NULL), "none");
	assert_string_equal(match(&list, "www.b.example", "/"), "none");
	tp_domain_list_clear(&list);
}

static void edits_leave_the_other_entries(void **state UNUSED)
{
	enum {
		COUNT = 20000
	};
	struct tp_domain_list list = {0}, odd = {0};
	char entry[32];

	for (unsigned i = 0; i < COUNT; i++) {
		snprintf(entry, sizeof(entry), i % 3 ? "%u.example" : "example/%u", i);
		tp_domain_list_add(i % 2 ? &odd : &list, entry);
	}
	tp_domain_list_finish(&list);
	tp_domain_list_finish(&odd);
	tp_domain_list_unite(&list, &odd);
	assert_int_equal(list.count, COUNT);
	tp_domain_list_subtract(&list, &odd);
	assert_int_equal(list.count, COUNT / 2);
	for (unsigned i = 0; i < COUNT; i++) {
		snprintf(entry, sizeof(entry), i % 3 ? "%u.example" : "example/%u", i);
		assert_int_equal(tp_domain_list_has(&list, entry), i % 2 == 0);
	}
	assert_string_equal(match(&list, "example", "/6/a"), "example/6");
	tp_domain_list_clear(&list);
	tp_domain_list_clear(&odd);
}

static bool restores(struct tp_bytes text)
{
	struct tp_domain_list list;
	char *copy = memcpy(tp_allocate(text.size, 1), text.data, text.size);
	bool is_good = tp_domain_list_restore(&list, copy, text.size);

	tp_domain_list_clear(&list);
	return is_good;
}

static void only_entries_are_restored(void **state UNUSED)
{
	assert_true(restores(TP_BYTES("a.example\0b.example/c\0")));
	assert_false(restores(TP_BYTES("a.example")));
	assert_false(restores(TP_BYTES("a.example\0\0")));
	assert_false(restores(TP_BYTES("a example\0")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_domain_covers_its_subdomains),
		cmocka_unit_test(a_url_covers_what_is_below_it_on_its_host),
		cmocka_unit_test(edits_leave_the_other_entries),
		cmocka_unit_test(only_entries_are_restored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
