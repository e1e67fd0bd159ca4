#include "cli/users/account_csv.h"
#include "config/account.h"
#include "config/fixture.h"

#include <glib.h>

#define CLEAN "user,password,groups\nzoë,\"a,\"\"b\",staff;ops\nbob,x,\n"

static json_t *accounts_in(const char *bytes, size_t size)
{
	struct tp_error error = {0};
	json_auto_t *file = tp_account_csv_read(bytes, size, &error);

	assert_string_equal(error.text, "");
	return json_incref(json_object_get(file, "accounts"));
}

static void files_read_alike_however_they_were_saved(UNUSED void **state)
{
	static const char *const texts[] = {
		"\xef\xbb\xbf" CLEAN,
		"Groups;Password;User Name\r\n\"ops, staff\";\"a,\"\"b\";ZOË\r\n;;\r\n\r\n;x;Bob",
		"sep=\t\rOur people\r\ruser\tmail\tpassword\tgroup\rzoë\t\t\"a,\"\"b\"\tops|staff\r"
		"bob\tb@example.org\tx",
		" user , password , groups,,\n zoë , \"a,\"\"b\" , staff;ops,,\n bob , x\n",
	};
	json_auto_t *clean = accounts_in(CLEAN, strlen(CLEAN));
	gsize size;
	g_autofree char *wide = g_convert(CLEAN, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
	json_auto_t *from_wide = accounts_in(wide, size);

	assert_json(json_incref(json_array_get(clean, 0)),
		    "{'user': 'zoë', 'password': 'a,\\\"b', 'groups': ['ops', 'staff']}");
	assert_true(json_equal(clean, from_wide));
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		json_auto_t *accounts = accounts_in(texts[i], strlen(texts[i]));

		assert_true(json_equal(clean, accounts));
	}
}

static void errors_name_the_line_and_no_password(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"", "line 1: there is no header"},
		{"alice,hush\n", "line 1: there is no header"},
		{"user,password\n", "no account"},
		{"user,password,login\n", "line 1: the column"},
		{"user,password\r\n\r\na,hush\r\nA,hush\r\n", "line 4: this user is on line 3 too"},
		{"user,password\na,hush,hush\n", "line 2: it has more cells"},
		{"user,password\na,hush\nb,\"hush\nc,d\n", "line 3: a quote"},
		{"user,password\na,\n", "line 2: it has no password"},
		{"user,password\n,hush\n", "line 2: the user's name"},
		{"user,password\na,hush\nz\xeb,hush\n", "line 3: this is not UTF-8"},
		{"user,hash\na,hush\n", "line 2: the hash must be"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct tp_error error;

		assert_null(tp_account_csv_read(cases[i][0], strlen(cases[i][0]), &error));
		assert_non_null(strstr(error.text, cases[i][1]));
		assert_null(strstr(error.text, "hush"));
	}
}

static void hashes_are_salted_and_bounded(UNUSED void **state)
{
	struct tp_password_hash first, second;

	assert_true(tp_password_hash("word", &first) && tp_password_hash("word", &second));
	assert_string_not_equal(first.text, second.text);
	assert_true(tp_password_hash_is_fit(first.text));
	assert_true(tp_password_matches("word", first.text));
	assert_false(tp_password_matches("Word", first.text));

	g_autofree char *costly =
		g_strconcat("$argon2id$v=19$m=4000000", strstr(first.text, ",t="), NULL);

	assert_false(tp_password_hash_is_fit(costly));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_read_alike_however_they_were_saved),
		cmocka_unit_test(errors_name_the_line_and_no_password),
		cmocka_unit_test(hashes_are_salted_and_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
