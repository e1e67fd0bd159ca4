/* Names and literals in the matches of rules. */
#include "base/heap.h"
#include "fixture.h"

#include <netinet/in.h>
#include <stdlib.h>

/* One policy with the keys in `match`, which may use `objects`. */
static struct tp_config *load_match(const char *objects, const char *match)
{
	char *keys =
		tp_format("%s, 'policies': [{'name': 'p', 'action': 'deny', %s}]", objects, match);
	struct tp_config *config = load_document(document_with(keys));

	free(keys);
	return config;
}

static bool has_service(const struct tp_range_set *set, uint8_t protocol, uint16_t port)
{
	return tp_range_set_contains(set, tp_service_number(protocol, port));
}

static void address_objects_nest_in_any_order(void **state UNUSED)
{
	struct tp_config *config = load_match(
		"'addresses': {'all': ['low', 'high', 'interface/lan'], 'low': ['10.1.0.0/24'],"
		" 'high': {'description': 'x', 'match': ['10.1.1.0-10.1.1.9', 'low']}}",
		"'source': ['all', '192.0.2.7']");

	assert_addresses(
		config->policies[0].rule.match.source,
		"10.0.0.1-10.0.0.1 10.1.0.0-10.1.1.9 192.0.2.7-192.0.2.7 2001:db8::1-2001:db8::1");
	tp_config_free(config);
}

static void exceptions_are_subtracted(void **state UNUSED)
{
	struct tp_config *config =
		load_match("'addresses': {'ten': ['10.0.0.0/8']}",
			   "'source-except': ['ten', 'any-ipv6'],"
			   "'destination': ['ten'], 'destination-except': ['any']");
	const struct tp_match_config *match = &config->policies[0].rule.match;

	assert_addresses(match->source, "0.0.0.0-9.255.255.255 11.0.0.0-255.255.255.255");
	assert_addresses(match->destination, "");
	tp_config_free(config);
}

static void only_equal_lists_share_a_set(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'addresses': {'a': ['10.0.0.0/8'], 'b': ['10.9.0.0/16']}, 'policies': ["
		" {'name': 'p', 'action': 'deny', 'source': ['a'], 'source-except': ['b']},"
		" {'name': 'q', 'action': 'deny', 'source': ['a', 'b'],"
		"  'destination': ['a'], 'destination-except': ['b']}]"));
	const struct tp_match_config *q = &config->policies[1].rule.match;

	assert_ptr_equal(config->policies[0].rule.match.source, q->destination);
	assert_addresses(q->destination, "10.0.0.0-10.8.255.255 10.10.0.0-10.255.255.255");
	assert_addresses(q->source, "10.0.0.0-10.255.255.255");
	tp_config_free(config);
}

static void service_literals_become_numbers(void **state UNUSED)
{
	struct tp_config *config =
		load_match("'services': {}", "'service': ['tcp/80-90', 'ping', 'ip/50']");
	const struct tp_match_config *match = &config->policies[0].rule.match;

	assert_int_equal(match->service->count, 4);
	assert_true(has_service(match->service, IPPROTO_TCP, 90));
	assert_false(has_service(match->service, IPPROTO_TCP, 91));
	assert_true(has_service(match->service, IPPROTO_ICMP, 8));
	assert_true(has_service(match->service, IPPROTO_ICMPV6, 128));
	assert_true(has_service(match->service, IPPROTO_ESP, 0));
	assert_int_equal(match->service_count, 0);
	tp_config_free(config);
}

static void a_definition_wins_over_a_predefined_service(void **state UNUSED)
{
	struct tp_config *config =
		load_match("'services': {'http': {'match': ['tcp/8080']}}", "'service': ['http']");

	assert_true(has_service(config->policies[0].rule.match.service, IPPROTO_TCP, 8080));
	assert_false(has_service(config->policies[0].rule.match.service, IPPROTO_TCP, 80));
	tp_config_free(config);
}

static void members_keep_their_settings_in_order(void **state UNUSED)
{
	struct tp_config *config = load_match(
		"'services': {'group': {'match': ['brief', 'dns']},"
		" 'brief': {'match': ['udp/1', 'udp/3'], 'timeout': 2, 'source-port': 123}}",
		"'service': ['tcp/9', 'group']");
	const struct tp_match_config *match = &config->policies[0].rule.match;
	const struct tp_service_config *brief = match->services[1];

	assert_int_equal(match->service_count, 3);
	assert_null(match->services[0]->name);
	assert_string_equal(brief->name, "brief");
	assert_true(brief->timeout_s == 2 && brief->match.count == 2);
	assert_true(tp_range_set_contains(&brief->source_ports, 123));
	assert_string_equal(match->services[2]->name, "dns");
	assert_int_equal(match->services[2]->source_ports.count, 0);
	assert_true(has_service(match->service, IPPROTO_UDP, 3));
	tp_config_free(config);
}

static void a_service_narrows_its_members(void **state UNUSED)
{
	struct tp_config *config = load_match(
		"'services': {'group': {'match': ['own', 'ntp'], 'timeout': 9, 'source-port': "
		"'10-20'},"
		" 'own': {'match': ['udp/1'], 'timeout': 2, 'source-port': [5, '15-30']}}",
		"'service': ['group']");
	const struct tp_service_config **services = config->policies[0].rule.match.services;
	const struct tp_range_set *own = &services[0]->source_ports,
				  *ntp = &services[1]->source_ports;

	assert_int_equal(services[0]->timeout_s, 2);
	assert_true(own->count == 1 && own->ranges[0].first == 15 && own->ranges[0].last == 20);
	assert_int_equal(services[1]->timeout_s, 9);
	assert_true(ntp->count == 1 && ntp->ranges[0].first == 10 && ntp->ranges[0].last == 20);
	tp_config_free(config);
}

static void gateways_are_inherited_and_leave_other_services_unsearched(void **state UNUSED)
{
	static const enum tp_gateway expected[] = {TP_GATEWAY_OFF, TP_GATEWAY_TFTP, TP_GATEWAY_FTP,
						   TP_GATEWAY_FTP};
	struct tp_config *config =
		load_match("'services': {'plain': {'match': ['ftp'], 'gateway': 'off'},"
			   " 'files': {'match': ['tftp', 'tcp/2121'], 'gateway': 'ftp'}}",
			   "'service': ['ssh', 'plain', 'files', 'ftp']");
	const struct tp_match_config *match = &config->policies[0].rule.match;

	assert_int_equal(match->service_count, 0);
	assert_int_equal(match->gateway_service_count, TP_COUNT(expected));
	for (size_t i = 0; i < TP_COUNT(expected); i++)
		assert_int_equal(match->gateway_services[i]->gateway, expected[i]);
	tp_config_free(config);
	assert_only_problem(problems_of(document_with(
				    "'services': {'s': {'match': ['udp/21'], 'gateway': 'ftp'}}")),
			    "services.s.match[0]", "does not read this protocol");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(address_objects_nest_in_any_order),
		cmocka_unit_test(exceptions_are_subtracted),
		cmocka_unit_test(only_equal_lists_share_a_set),
		cmocka_unit_test(service_literals_become_numbers),
		cmocka_unit_test(a_definition_wins_over_a_predefined_service),
		cmocka_unit_test(members_keep_their_settings_in_order),
		cmocka_unit_test(a_service_narrows_its_members),
		cmocka_unit_test(gateways_are_inherited_and_leave_other_services_unsearched),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
