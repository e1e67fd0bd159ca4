/* Each case edits a fresh document, then reads a path or expects a problem. */
#include "base/heap.h"
#include "config/path.h"
#include "fixture.h"

static const char keys[] =
	"'routes': [{'prefix': '10.0.0.0/8', 'via': '10.0.0.2'}],"
	"'neighbors': [{'interface': 'lan', 'address': 'fe80::1', 'mac': 'm1'},"
	"              {'interface': 'wan', 'address': 'fe80::1', 'mac': 'm2'},"
	"              {'interface': 'lan', 'address': '2001:db8::9', 'mac': 'm3'}],"
	"'addresses': {'hosts': ['10.1.0.0/16', '10.0.0.7', '10.1.0.0/16']},"
	"'policies': [{'name': 'web', 'service': ['tcp/80', 'dns']}, {'name': 'mail'}],"
	"'nat': {'source': [{'name': 'office', 'translate': 'interface'}]}";

enum verb {
	GET,
	SET,
	DELETE,
	INSERT,
	MOVE
};

struct edit {
	enum verb verb;
	const char *path, *value;
	const char *place, *expected; /* Where to look, and for which JSON or words. */
	struct tp_position position;
};

#define CASE(what, where, with, at, result, ...) \
	{ \
		.verb = (what), .path = (where), .value = (with), .place = (at), \
		.expected = (result), __VA_ARGS__ \
	}
#define SET_GIVES(path, value, result) CASE(SET, path, value, path, result)

static const struct edit good[] = {
	CASE(GET, "", NULL, "routes/10.0.0.0/8/via", "'10.0.0.2'"),
	CASE(GET, "", NULL, "/neighbors/fe80::1%wan/mac/", "'m2'"),
	CASE(GET, "", NULL, "neighbors/2001:DB8:0::9/mac", "'m3'"),
	SET_GIVES("interfaces/lan/mtu", "'9000'", "9000"),
	SET_GIVES("policies/web/disabled", "'true'", "true"),
	SET_GIVES("policies/web/description", "42", "'42'"),
	SET_GIVES("policies/web/source", "'10.0.0.5'", "['10.0.0.5']"),
	SET_GIVES("addresses/new", "'10.0.0.5'", "['10.0.0.5']"),
	SET_GIVES("logging/file", "'false'", "false"),
	SET_GIVES("logging/file", "'a.log'", "'a.log'"),
	SET_GIVES("policies/mail", "{'to': 'dmz'}", "{'name': 'mail', 'to': ['dmz']}"),
	CASE(SET, "flow/timeouts/udp", "5", "flow", "{'timeouts': {'udp': 5}}"),
	CASE(SET, "routes/::/0/via", "'discard'", "routes/::/0",
	     "{'prefix': '::/0', 'via': 'discard'}"),
	CASE(SET, "nat/source/office/translate/pool", "'p'", "nat/source/office/translate",
	     "{'pool': 'p'}"),
	CASE(SET, "addresses/hosts/description", "'d'", "addresses/hosts/match/10.0.0.7",
	     "'10.0.0.7'"),
	CASE(DELETE, "policies/web/service/tcp/80", NULL, "policies/web/service", "['dns']"),
	CASE(DELETE, "addresses/hosts/10.1.0.0/16", NULL, "addresses/hosts", "['10.0.0.7']"),
	CASE(DELETE, "routes/10.0.0.0/8", NULL, "routes", "[]"),
	CASE(INSERT, "routes/10.0.0.0/8/via", "'10.0.0.3'", "routes/10.0.0.0/8/via",
	     "['10.0.0.2', '10.0.0.3']"),
	CASE(INSERT, "policies/web/service", "['a', 'b']", "policies/web/service",
	     "['tcp/80', 'a', 'b', 'dns']", .position.after = "tcp/80"),
	CASE(INSERT, "nat/source/first", "{}", "nat/source",
	     "[{'name': 'first'}, {'name': 'office', 'translate': 'interface'}]",
	     .position.before = "office"),
	CASE(INSERT, "nat/static", "{'name': 'a'}", "nat/static", "[{'name': 'a'}]"),
	CASE(MOVE, "policies/web/service/tcp/80", NULL, "policies/web/service", "['dns', 'tcp/80']",
	     .position.after = "dns"),
	CASE(MOVE, "policies/web/service/dns", NULL, "policies/web/service", "['tcp/80', 'dns']",
	     .position.before = "dns"),
};

static const struct edit bad[] = {
	CASE(GET, "polices/web", NULL, "polices", "did you mean \"policies\""),
	CASE(GET, "interfaces/lan/mtu", NULL, "interfaces/lan/mtu", "not set"),
	CASE(GET, "neighbors/fe80::1/mac", NULL, "neighbors/fe80::1", "%INTERFACE"),
	CASE(GET, "\xff", NULL, "", "UTF-8"),
	CASE(SET, "", "{}", "", "empty"),
	CASE(SET, "policies/wbe/action", "'permit'", "policies/wbe", "did you mean \"web\""),
	CASE(SET, "interfaces/lna/mtu", "1400", "interfaces/lna", "did you mean \"lan\""),
	CASE(SET, "flow/timeouts/upd", "5", "flow/timeouts/upd", "did you mean \"udp\""),
	CASE(SET, "version/x", "1", "version", "single value"),
	CASE(SET, "policies/web", "{'name': 'other'}", "policies/web", "differs"),
	CASE(SET, "policies/web", "7", "policies/web", "expected an object"),
	CASE(DELETE, "policies/web/service/tcp/81", NULL, "policies/web/service/tcp/81",
	     "\"tcp/80\""),
	CASE(INSERT, "policies", "{'name': 'web'}", "policies", "already"),
	CASE(INSERT, "addresses/host", "'::1'", "addresses/host", "did you mean \"hosts\""),
	CASE(INSERT, "zones", "{}", "zones", "not a list"),
	CASE(INSERT, "nat/static", "{}", "nat/static", "unknown entry", .position.before = "a"),
	CASE(MOVE, "policies/web", NULL, "policies/web", "did you mean \"mail\"",
	     .position.after = "mial"),
	CASE(MOVE, "policies/web", NULL, "policies/web", "not both", .position = {"mail", "mail"}),
	CASE(MOVE, "zones/dmz", NULL, "zones/dmz", "only an entry of a list"),
};

static bool perform(json_t *document, const struct edit *edit, struct tp_problems *problems)
{
	json_t *value = edit->value != NULL ? parse_json(edit->value) : NULL;
	bool done;

	if (edit->verb == GET) {
		value = tp_path_get(document, edit->path, problems);
		done = value != NULL;
	} else if (edit->verb == SET) {
		done = tp_path_set(document, edit->path, value, problems);
	} else if (edit->verb == DELETE) {
		done = tp_path_delete(document, edit->path, problems);
	} else if (edit->verb == INSERT) {
		done = tp_path_insert(document, edit->path, value, edit->position, problems);
	} else {
		done = tp_path_move(document, edit->path, edit->position, problems);
	}
	json_decref(value);
	return done;
}

static void assert_untouched(json_t *document)
{
	json_t *fresh = document_with(keys);

	assert_true(json_equal(document, fresh));
	json_decref(fresh);
	json_decref(document);
}

static void edits_reach_their_place_and_spare_the_original(void **state UNUSED)
{
	for (size_t i = 0; i < TP_COUNT(good); i++) {
		json_t *original = document_with(keys), *document = json_copy(original);
		struct tp_problems problems = {0};

		if (!perform(document, &good[i], &problems))
			fail_msg("%s: %s", good[i].path, problems.items[0].message);
		assert_json(tp_path_get(document, good[i].place, &problems), good[i].expected);
		json_decref(document);
		assert_untouched(original);
	}
}

static void a_failed_edit_says_why_and_changes_nothing(void **state UNUSED)
{
	for (size_t i = 0; i < TP_COUNT(bad); i++) {
		json_t *document = document_with(keys);
		struct tp_problems problems = {0};

		assert_false(perform(document, &bad[i], &problems));
		assert_only_problem(problems, bad[i].place, bad[i].expected);
		assert_untouched(document);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(edits_reach_their_place_and_spare_the_original),
		cmocka_unit_test(a_failed_edit_says_why_and_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
