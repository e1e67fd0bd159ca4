/* Which ports take the XDP shield, and what their settings may say. */
#include "base/heap.h"
#include "config/feed_use.h"
#include "fixture.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#define AF_XDP_DEVICE "net_af_xdp0,iface=eth0,force_copy=1"

static json_t *with_port(const char *device, const char *xdp)
{
	char *keys = tp_format("'ports': {'p0': {'device': '%s', 'xdp': {%s}},"
			       "          'p1': {'device': 'net_af_xdp1,iface=eth1'}},"
			       "'feeds': {'bad': {}, 'worse': {}},"
			       "'services': {'odd': {'match': ['tcp/1'], 'source-port': 2}}",
			       device, xdp);
	json_t *document = document_with(keys);

	free(keys);
	return document;
}

static void settings_are_resolved(void **state UNUSED)
{
	struct tp_config *config = load_document(with_port(
		AF_XDP_DEVICE, "'feeds': ['worse', 'feed/bad'], 'management': {"
			       "'addresses': ['10.0.0.1', '2001:db8::9'], 'services': ['ssh']}"));
	const struct tp_xdp_config *xdp = &config->ports[0].xdp;
	const struct tp_range_set *services = &xdp->management->services;

	assert_string_equal(xdp->interface, "eth0");
	assert_int_equal(xdp->feed_count, 2);
	assert_string_equal(config->feeds[xdp->feeds[0]].name, "worse");
	assert_string_equal(config->feeds[xdp->feeds[1]].name, "bad");
	assert_addresses(&xdp->management->addresses, "10.0.0.1-10.0.0.1 2001:db8::9-2001:db8::9");
	assert_addresses(&xdp->management->shared, "10.0.0.1-10.0.0.1");
	assert_true(tp_range_set_contains(services, tp_service_number(IPPROTO_TCP, 22)));
	assert_false(tp_range_set_contains(services, tp_service_number(IPPROTO_UDP, 22)));
	assert_true(config->ports[1].xdp.takes_shield);
	assert_false(tp_xdp_is_used(&config->ports[1].xdp));
	tp_config_free(config);
}

static void a_port_that_cannot_have_it_loads_only_without_settings(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"net_tap0,iface=eth0", "only af_xdp ports"},
		{"0000:01:00.0", "only af_xdp ports"},
		{"net_af_xdp0,iface=eth0,xdp_prog=/own.o", "xdp_prog"},
		{"net_af_xdp0,start_queue=1,iface=eth1", "the same iface"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		json_t *plain = with_port(cases[i][0], "");

		json_object_del(json_object_get(json_object_get(plain, "ports"), "p0"), "xdp");

		struct tp_config *config = load_document(plain);

		assert_false(config->ports[0].xdp.takes_shield);
		tp_config_free(config);
		assert_only_problem(problems_of(with_port(cases[i][0], "'feeds': ['bad']")),
				    "ports.p0.xdp", cases[i][1]);
	}
}

static void each_mistake_is_reported_once(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{"'feeds': ['bda']", "feeds[0]", "did you mean \"bad\"?"},
		{"'feeds': ['bad', 'feed/bad']", "feeds[1]", "ports.p0.xdp.feeds[0]"},
		{"'management': {}", "management", "\"addresses\" is required"},
		{"'management': {'addresses': ['10.0.0.9/24']}", "management.addresses[0]",
		 "address"},
		{"'management': {'addresses': ['224.0.0.1']}", "management.addresses[0]",
		 "unicast"},
		{"'management': {'addresses': ['10.0.0.1']}", "management.addresses[0]",
		 "\"services\" must say"},
		{"'management': {'addresses': ['10.0.0.9'], 'services': ['odd']}",
		 "management.services", "source-port"},
		{"'management': {'addresses': ['10.0.0.9'], 'sources': ['feed/bad']}",
		 "management.sources", "feed"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		char *place = tp_format("ports.p0.xdp.%s", cases[i][1]);

		assert_only_problem(problems_of(with_port(AF_XDP_DEVICE, cases[i][0])), place,
				    cases[i][2]);
		free(place);
	}
}

/* p0 is in the zone trust. */
static json_t *with_nat(const char *nat, const char *management)
{
	json_t *document = with_port(AF_XDP_DEVICE, management);

	json_object_set_new(document, "nat", parse_json(nat));
	return document;
}

static void an_address_that_nat_uses_on_the_port_is_shared(void **state UNUSED)
{
	static const char *const cases[] = {
		"{'static': [{'name': 'r', 'from': ['%'], 'external': '10.0.0.8/31',"
		" 'internal': '192.0.2.8/31'}]}",
		"{'destination': [{'name': 'r', 'from': ['%'], 'destination': ['10.0.0.9'],"
		" 'translate': {'address': '192.0.2.9'}}]}",
		"{'source': [{'name': 'r', 'from': ['dmz'], 'to': ['%'],"
		" 'translate': {'address': '10.0.0.9'}}]}",
		"{'pools': {'p': {'addresses': ['10.0.0.8/30']}}, 'source': [{'name': 'r',"
		" 'from': ['dmz'], 'to': ['%'], 'translate': {'pool': 'p'}}]}",
	};
	static const char management[] = "'management': {'addresses': ['10.0.0.9']}";

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		const char *zone = strchr(cases[i], '%');
		int before = (int)(zone - cases[i]);
		char *here = tp_format("%.*strust%s", before, cases[i], zone + 1);
		char *elsewhere = tp_format("%.*suntrust%s", before, cases[i], zone + 1);

		assert_only_problem(problems_of(with_nat(here, management)),
				    "ports.p0.xdp.management.addresses[0]",
				    "\"services\" must say");
		tp_config_free(load_document(with_nat(elsewhere, management)));
		free(here);
		free(elsewhere);
	}
}

static json_t *with_mac(const char *xdp)
{
	json_t *document = with_port(AF_XDP_DEVICE, xdp);

	json_object_set_new(json_object_get(json_object_get(document, "ports"), "p0"), "mac",
			    json_string("02:00:00:00:00:01"));
	return document;
}

static void a_shared_address_cannot_have_two_macs(void **state UNUSED)
{
	tp_config_free(load_document(with_mac("'management': {'addresses': ['10.0.0.9']}")));
	assert_only_problem(
		problems_of(
			with_mac("'management': {'addresses': ['10.0.0.1'], 'services': ['ssh']}")),
		"ports.p0.xdp.management.addresses[0]", "\"mac\"");
}

static void a_feed_with_no_set_is_warned_of(void **state UNUSED)
{
	json_t *document = with_port(AF_XDP_DEVICE, "'feeds': ['bad']");
	json_t *warnings = tp_feed_warnings(document, "/nonexistent", true);

	assert_int_equal(json_array_size(warnings), 1);
	assert_non_null(strstr(json_string_value(json_array_get(warnings, 0)), "feed/bad has no"));
	json_decref(warnings);
	json_decref(document);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(settings_are_resolved),
		cmocka_unit_test(a_port_that_cannot_have_it_loads_only_without_settings),
		cmocka_unit_test(each_mistake_is_reported_once),
		cmocka_unit_test(an_address_that_nat_uses_on_the_port_is_shared),
		cmocka_unit_test(a_shared_address_cannot_have_two_macs),
		cmocka_unit_test(a_feed_with_no_set_is_warned_of),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
