/* The names of applications, and a policy's list of them. */
#include "base/heap.h"
#include "config/application/catalog.h"
#include "config/fixture.h"

#include <stdlib.h>
#include <string.h>

static json_t *document_naming(const char *list)
{
	char *keys =
		tp_format("'policies': [{'name': 'a', 'action': 'deny', 'application': %s}]", list);
	json_t *document = document_with(keys);

	free(keys);
	return document;
}

static bool matches(const char *list, const char *application)
{
	struct tp_config *config = load_document(document_naming(list));
	const struct tp_range_set *numbers = config->policies[0].rule.match.applications;
	tp_application_id id = tp_application_parse(application);

	assert_int_not_equal(id, TP_APPLICATION_PENDING);

	bool is_among = !numbers || tp_application_is_among(id, numbers);

	tp_config_free(config);
	return is_among;
}

static void every_name_stands_for_itself(UNUSED void **state)
{
	for (unsigned number = 0; number < tp_application_count; number++) {
		const char *name = tp_applications[number].name;

		assert_int_equal(tp_application_parse(name), tp_application_over(number, 0));
		assert_string_equal(tp_application_name(tp_application_parse(name)), name);
		assert_string_not_equal(name, "any");
	}
	assert_int_equal(tp_application_parse("unknown"), TP_APPLICATION_UNKNOWN);
}

static void other_text_is_no_application(UNUSED void **state)
{
	static const char *const texts[] = {"", "/", "ss", "sshd", "tls/", "/ssh", "ssh/youtube"};

	for (size_t i = 0; i < TP_COUNT(texts); i++)
		assert_int_equal(tp_application_parse(texts[i]), TP_APPLICATION_PENDING);
}

static void a_list_matches_by_name_carrier_or_category(UNUSED void **state)
{
	assert_true(matches("['ssh', 'youtube']", "tls/youtube"));
	assert_true(matches("['tls']", "tls/youtube"));
	assert_false(matches("['tls']", "quic/youtube"));
	assert_false(matches("['youtube']", "tls"));
	assert_true(matches("['category/vpn']", "wireguard"));
	assert_false(matches("['category/vpn']", "unknown"));
	assert_true(matches("['ssh', 'any']", "unknown"));
}

static void a_mistake_is_told_the_nearest_name(UNUSED void **state)
{
	assert_only_problem(problems_of(document_naming("['ssh', 'youtub']")),
			    "policies[0].application[1]", "\"youtube\"");
	assert_only_problem(problems_of(document_naming("['BitTorrent']")),
			    "policies[0].application[0]", "\"bittorrent\"");
	assert_only_problem(problems_of(document_naming("['category/games']")),
			    "policies[0].application[0]", "\"category/game\"");
	assert_only_problem(problems_of(document_naming("[]")), "policies[0].application", "empty");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_stands_for_itself),
		cmocka_unit_test(other_text_is_no_application),
		cmocka_unit_test(a_list_matches_by_name_carrier_or_category),
		cmocka_unit_test(a_mistake_is_told_the_nearest_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
