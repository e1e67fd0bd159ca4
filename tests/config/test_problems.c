/* Each mistake is reported once, at its place, with its cause. */
#include "base/heap.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

struct mistake {
	const char *text, *place, *words;
};

/* Each mistake's text goes between `before` and `after`. A table ends with a zeroed entry. */
static void assert_reported(const char *before, const char *after, const struct mistake *mistakes)
{
	for (const struct mistake *mistake = mistakes; mistake->text != NULL; mistake++) {
		char *keys = tp_format("%s%s%s", before, mistake->text, after);

		assert_only_problem(problems_of(document_with(keys)), mistake->place,
				    mistake->words);
		free(keys);
	}
}

/* clang-format off */
static const struct mistake in_shape[] = {
	{"'polices': []", "polices", "unknown key \"polices\"; did you mean \"policies\"?"},
	{"'version': 2", "version", "must be 1, not 2"},
	{"'zones': ['trust']", "zones", "expected an object, not a list"},
	{"'nat': null", "nat", "expected an object, not null"},
	{"'dataplane': {'max-sessions': 0}", "dataplane.max-sessions", "from 1 to 268435456"},
	{"'dataplane': {'max-sessions': 1e6}", "dataplane.max-sessions", "a whole number"},
	{"'dataplane': {'idle': 'Spin'}", "dataplane.idle", "did you mean \"spin\"?"},
	{"'dataplane': {'slow-cpus': [1, 1]}", "dataplane.slow-cpus[1]",
	 "at dataplane.slow-cpus[0]"},
	{"'default-policy': {'action': 'allow'}", "default-policy.action",
	 "expected \"permit\" or \"deny\" or \"reject\", not \"allow\""},
	{"'policies': [{'name': 'p'}]", "policies[0]", "\"action\" is required"},
	{"'policies': [{'name': 'p', 'action': 'deny'}, {'name': 'p', 'action': 'deny'}]",
	 "policies[1].name", "already used at policies[0].name"},
	{"'policies': [{'name': 'default-policy', 'action': 'deny'}]", "policies[0].name", "used"},
	{0},
};

static const struct mistake in_addresses[] = {
	{"'': ['::1']", "addresses.", "must not be empty"},
	{"'any': ['::1']", "addresses.any", "is a literal"},
	{"'10.0.0.1': ['::1']", "addresses.10.0.0.1", "is a literal"},
	{"'feed/x': ['::1']", "addresses.feed/x", "must not hold \"/\""},
	{"'a\\nb': ['::1']", "addresses.a\nb", "control characters"},
	{"'a': []", "addresses.a", "an empty list"},
	{"'a': '::1'", "addresses.a", "expected a list or an object, not a string"},
	{"'a': ['a']", "addresses.a[0]", "\"a\" names itself"},
	{"'a': ['b'], 'b': {'match': ['::1', 'a']}", "addresses.b.match[1]",
	 "\"a\" already contains \"b\""},
	{0},
};

static const struct mistake in_services[] = {
	{"'s': {'match': ['tcp/21'], 'gateway': 'ftps'}", "services.s.gateway", "ftp"},
	{"'s': {'match': ['dns'], 'source-port': '9-1'}", "services.s.source-port", "rising range"},
	{"'s': {'match': ['t']}, 't': {'match': ['s']}", "services.t.match[0]", "a cycle"},
	{"'s': {'match': ['t'], 'source-port': 1}, 't': {'match': ['dns'], 'source-port': 2}",
	 "services.s.match[0]", "share no source port"},
	{0},
};

static const struct mistake in_match[] = {
	{"'source': []", "policies[0].source", "an empty list"},
	{"'source-except': []", "policies[0].source-except", "an empty list"},
	{"'from': 'trust'", "policies[0].from", "expected a list"},
	{"'to': ['any', 'turst']", "policies[0].to[1]", "zone \"turst\"; did you mean \"trust\"?"},
	{"'source': ['sevrers']", "policies[0].source[0]", "did you mean \"servers\"?"},
	{"'source': ['10.1.2.3/8']", "policies[0].source[0]", "the network 10.0.0.0/8?"},
	{"'source': ['10.0.0.256']", "policies[0].source[0]", "not an IP address"},
	{"'source': ['10.0.0.9-10.0.0.1']", "policies[0].source[0]", "ends before it starts"},
	{"'source': ['10.0.0.1-::1']", "policies[0].source[0]", "mixes IPv4 and IPv6"},
	{"'source': ['interface/lam']", "policies[0].source[0]", "did you mean \"lan\"?"},
	{"'source': ['country/DE']", "policies[0].source[0]", "needs a database"},
	{"'source': ['country/UK']", "policies[0].source[0]", "did you mean \"GB\""},
	{"'source': ['country/de']", "policies[0].source[0]", "did you mean \"DE\""},
	{"'source': ['country/QQ']", "policies[0].source[0]", "two-letter code"},
	{"'source': ['country/Germany']", "policies[0].source[0]", "two-letter code"},
	{"'source': ['feed/bad']", "policies[0].source[0]", "unknown feed \"bad\""},
	{"'service': [80]", "policies[0].service[0]", "expected a string"},
	{"'service': ['htps']", "policies[0].service[0]", "did you mean \"http"},
	{"'service': ['tcp/65536']", "policies[0].service[0]", "port up to 65535"},
	{"'service': ['icmp/256']", "policies[0].service[0]", "type up to 255"},
	{"'service': ['sctp/80']", "policies[0].service[0]", "ip/132"},
	{"'service': ['80/tcp']", "policies[0].service[0]", "is not tcp/PORT"},
	{0},
};

static const struct mistake in_second_port[] = {
	{"'device': '3B:00.0,rxq=2'", "ports.p1.device", "already used at ports.p0.device"},
	{"'device': 'x', 'mac': '01:00:5e:00:00:01'", "ports.p1.mac", "not a unicast"},
	{"'device': 'x', 'mac': '02-00'", "ports.p1.mac", "not a MAC address"},
	{"'device': 'x', 'speed': '100G'", "ports.p1.speed", "100g"},
	{"'device': 'x', 'descriptors': 1000", "ports.p1.descriptors", "a power of two"},
	{"'device': 'x', 'descriptors': 32", "ports.p1.descriptors", "from 64 to 32768"},
	{0},
};

static const struct mistake in_second_interface[] = {
	{"'port': 'p0'", "interfaces.b", "without a VLAN is already used at interfaces.a"},
	{"'port': 'p0', 'vlan': 4095", "interfaces.b.vlan", "from 1 to 4094"},
	{"'port': 'p1', 'addresses': ['10.0.9.1/24']", "interfaces.b.addresses",
	 "10.0.9.0/24 overlaps 10.0.0.0/16 of interface \"a\""},
	{"'port': 'p1', 'addresses': ['10.1.0.1']", "interfaces.b.addresses[0]", "subnet's length"},
	{"'port': 'p1', 'addresses': ['10.1.0.0/24']", "interfaces.b.addresses[0]", "network or"},
	{"'port': 'p1', 'addresses': ['ff02::1/64']", "interfaces.b.addresses[0]", "not a unicast"},
	{"'port': 'p1', 'addresses': ['fd00::1/64'], 'mtu': 1279", "interfaces.b.mtu", "1280"},
	{0},
};

static const struct mistake in_route[] = {
	{"'10.0.0.0/24', 'via': 'discard'", "routes[0].prefix", "connected subnet of interface"},
	{"'::/0', 'via': 'discard'}, {'prefix': '0::/0', 'via': 'discard'", "routes[1].prefix",
	 "already used at routes[0].prefix"},
	{"'10.1.0.1/16', 'via': '10.0.0.2'", "routes[0].prefix", "host bits"},
	{"'0.0.0.0/0', 'via': '10.0.1.2'", "routes[0].via", "in no interface's subnet"},
	{"'0.0.0.0/0', 'via': '10.0.0.1'", "routes[0].via", "own address"},
	{"'0.0.0.0/0', 'via': ['10.0.0.2', '10.0.0.2']", "routes[0].via[1]", "twice"},
	{"'0.0.0.0/0', 'via': ['discard']", "routes[0].via[0]", "stands alone"},
	{"'::/0', 'via': '10.0.0.2'", "routes[0].via", "an IPv6 route needs"},
	{"'::/0', 'via': 'fe80::1'", "routes[0].via", "fe80::1%INTERFACE"},
	{"'::/0', 'via': '2001:db8::2%lan'", "routes[0].via", "only a link-local"},
	{0},
};

static const struct mistake in_second_neighbor[] = {
	{"'10.0.0.2'", "neighbors[1].address", "already used at neighbors[0].address"},
	{"'203.0.113.2'", "neighbors[1].address", "in no subnet of interface \"lan\""},
	{0},
};

static const struct mistake in_nat[] = {
	{"'pools': {'p': {'addresses': ['10.0.0.0/16', '10.9.0.0']}}", "nat.pools.p.addresses",
	 "at most 65536 IPv4"},
	{"'pools': {'p': {'addresses': ['any-ipv6']}}", "nat.pools.p.addresses", "65536 IPv6"},
	{"'pools': {'p': {'addresses': ['::9'], 'port-range': '0-9'}}", "nat.pools.p.port-range",
	 "port 0"},
	{"'pools': {'p': {'addresses': ['x']}},"
	 "'source': [{'name': 'r', 'translate': {'pool': 'p'}}]",
	 "nat.pools.p.addresses[0]", "unknown address"},
	{"'static': [{'name': 'r', 'external': '10.0.0.0/24', 'internal': '10.1.0.0/25'}]",
	 "nat.static[0].internal", "must be a /24"},
	{"'static': [{'name': 'r', 'external': '10.0.0.9', 'internal': '::9'}]",
	 "nat.static[0].internal", "must be IPv4"},
	{"'destination': [{'name': 'r', 'translate': 'interface'}]", "nat.destination[0].translate",
	 "expected \"off\""},
	{"'destination': [{'name': 'r', 'to': ['dmz'], 'translate': 'off'}]",
	 "nat.destination[0].to", "unknown key"},
	{"'source': [{'name': 'r', 'translate': {'port': 80}}]", "nat.source[0].translate",
	 "either"},
	{"'source': [{'name': 'r', 'source': ['any-ipv6'], 'translate': {'address': '10.0.0.9'}}]",
	 "nat.source[0].translate.address", "no IPv6 address"},
	{0},
};
/* clang-format on */

static void keys_types_and_ranges(void **state UNUSED)
{
	assert_reported("", "", in_shape);
	assert_only_problem(problems_of(json_array()), "", "expected an object, not a list");
}

static void objects_and_matches(void **state UNUSED)
{
	assert_reported("'addresses': {", "}", in_addresses);
	assert_reported("'services': {", "}", in_services);
	assert_reported("'addresses': {'clients': ['::1'], 'servers': ['::2']},"
			"'policies': [{'name': 'p', 'action': 'deny', ",
			"}]", in_match);
}

static void ports_and_interfaces(void **state UNUSED)
{
	assert_reported("'ports': {'p0': {'device': '0000:3b:00.0'}, 'p1': {", "}}",
			in_second_port);
	assert_reported(
		"'interfaces': {'a': {'port': 'p0', 'zone': 'dmz', 'addresses': ['10.0.0.1/16']},"
		"'b': {'zone': 'dmz', ",
		"}}", in_second_interface);
}

static void routes_and_neighbors(void **state UNUSED)
{
	assert_reported("'routes': [{'prefix': ", "}]", in_route);
	assert_reported("'neighbors': [{'interface': 'lan', 'address': '10.0.0.2', 'mac': "
			"'02:00:00:00:00:02'},"
			"{'interface': 'lan', 'mac': '02:00:00:00:00:03', 'address': ",
			"}]", in_second_neighbor);
}

static void pools_and_translations(void **state UNUSED)
{
	assert_reported("'nat': {", "}", in_nat);
	assert_only_problem(
		problems_of(document_with("'feeds': {'f': {}}, 'addresses': {'a': ['feed/f']},"
					  "'nat': {'pools': {'p': {'addresses': ['a']}}}")),
		"nat.pools.p.addresses", "cannot hold a feed");
}

static void problems_of_shape_and_meaning_come_together(void **state UNUSED)
{
	struct tp_problems problems = problems_of(
		document_with("'policies': [{'name': 'p', 'action': 'deny', 'from': [1, 'dnz']}]"));
	json_t *got = tp_problems_to_json(&problems);
	json_t *expected =
		json_pack("[{ss ss} {ss ss}]", "place", "policies[0].from[0]", "message",
			  "expected a string, not a number", "place", "policies[0].from[1]",
			  "message", "unknown zone \"dnz\"; did you mean \"dmz\"?");

	assert_true(json_equal(got, expected));
	json_decref(got);
	json_decref(expected);
	tp_problems_clear(&problems);
}

static void a_long_name_is_cut_between_characters(void **state UNUSED)
{
	char name[3001] = "";
	json_t *document = document_with("");

	for (size_t i = 0; i + 1 < sizeof(name); i++)
		name[i] = "\xe2\x82\xac"[i % 3];
	json_object_set_new(json_object_get(document, "zones"), name, json_object());

	struct tp_problems problems = problems_of(document);
	json_t *as_json = tp_problems_to_json(&problems);

	assert_int_equal(json_array_size(as_json), 1);
	assert_int_equal(strlen(problems.items[0].place), strlen("zones.") + 78);
	assert_string_equal(problems.items[0].message, "a name has at most 63 bytes");
	json_decref(as_json);
	tp_problems_clear(&problems);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_types_and_ranges),
		cmocka_unit_test(objects_and_matches),
		cmocka_unit_test(ports_and_interfaces),
		cmocka_unit_test(routes_and_neighbors),
		cmocka_unit_test(pools_and_translations),
		cmocka_unit_test(problems_of_shape_and_meaning_come_together),
		cmocka_unit_test(a_long_name_is_cut_between_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
