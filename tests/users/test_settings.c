#include "config/diff.h"
#include "config/fixture.h"
#include "config/redact.h"
#include "config/user_settings.h"
#include "config/warnings.h"

#include <stdlib.h>
#include <string.h>

#define RADIUS(secret) "'radius': {'servers': [{'address': '::1', 'shared-secret': " secret "}]}"
#define LDAP(keys) \
	"'ldap': {'user-base': 'dc=a', 'servers': [{'address': '::1'}," \
	" {'address': '::1', 'tls': 'starttls'}]" keys "}"
#define WITH_SECRETS(secret) \
	"'users': {" RADIUS(secret) ", " LDAP(", 'bind-dn': 'cn=a', 'bind-password': " secret) "}"

static bool mentions(json_t *value, const char *words)
{
	char *text = json_dumps(value, JSON_ENCODE_ANY);
	bool is_there = text && strstr(text, words);

	free(text);
	json_decref(value);
	return is_there;
}

static void every_configured_source_is_asked_by_default(UNUSED void **state)
{
	json_auto_t *document = document_with("'users': {" LDAP("") "}");
	struct tp_user_settings settings = tp_user_settings_read(document);

	assert_int_equal(settings.source_count, 2);
	assert_int_equal(settings.sources[1], TP_SOURCE_LDAP);
	assert_int_equal(settings.servers[TP_SOURCE_LDAP].items[0].port, 636);
	assert_int_equal(settings.servers[TP_SOURCE_LDAP].items[1].port, 389);
	assert_int_equal(tp_user_settings_read(NULL).lifetime_s, 8 * 3600);
}

static void mistakes_are_named(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{"'users': {'sources': ['ldap']}", "users.sources[0]", "no users.ldap"},
		{"'users': {'sources': ['local', 'local']}", "users.sources[1]", "twice"},
		{"'users': {" LDAP(", 'bind-dn': 'cn=a'") "}", "users.ldap", "or neither"},
		{"'users': {" LDAP(", 'user-filter': 'a=b'") "}", "users.ldap.user-filter",
		 "parentheses"},
		{"'users': {" RADIUS("'" TP_REDACTED "'") "}",
		 "users.radius.servers[0].shared-secret", "hidden"},
		{"'users': {'radius': {'servers': [{'address': 'a.example', 'shared-secret': "
		 "'a'}]}}",
		 "users.radius.servers[0].address", "IP address"},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_only_problem(problems_of(document_with(cases[i][0])), cases[i][1],
				    cases[i][2]);
}

static void secrets_stay_out_of_copies_and_differences(UNUSED void **state)
{
	json_auto_t *none = document_with("'users': {}"), *bare = document_with("'routes': []");
	json_auto_t *old = document_with(WITH_SECRETS("'hush-1'"));
	json_auto_t *new = document_with(WITH_SECRETS("'hush-2'"));
	json_auto_t *filed = document_with(WITH_SECRETS("{'file': 'key'}"));

	assert_false(mentions(tp_redact(old), "hush"));
	assert_true(mentions(tp_config_diff(old, new), "bind-password"));
	assert_false(mentions(tp_config_diff(old, new), "hush"));
	assert_false(mentions(tp_config_diff(none, new), "hush"));
	assert_false(mentions(tp_config_diff(new, bare), "hush"));
	assert_false(mentions(tp_config_diff(new, filed), "hush"));
}

static void a_commit_warns_of_what_keeps_people_out(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"'users': {'portal': {}}", "without users.portal.certificate"},
		{"'users': {'portal': {'certificate': 'page.pem'}}", "until page.pem can be read"},
		{WITH_SECRETS("{'file': 'key'}"), "RADIUS server is passed over until key"},
		{"'zones': {'trust': {'host-inbound': ['sign-in']}}", "there is no users.portal"},
		{"'users': {'portal': {}}, 'zones': {'trust': {'host-inbound': ['sign-in']}}",
		 "none of its interfaces has a tap"},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		json_auto_t *document = document_with(cases[i][0]);

		assert_true(
			mentions(tp_config_warnings(document, "/nonexistent", true), cases[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_configured_source_is_asked_by_default),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(secrets_stay_out_of_copies_and_differences),
		cmocka_unit_test(a_commit_warns_of_what_keeps_people_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
