/* Mistakes in routers, bridges and links, each reported once and at its place. */
#include "config/bounds.h"
#include "fixture.h"

#define ZONES \
	"'zones': {'trust': {}, 'untrust': {}, 'red': {'router': 'red'}, 'l2': {}}, 'routers': " \
	"{'red': {}},"
#define LAN "'lan': {'port': 'p0', 'zone': 'trust', 'addresses': ['10.0.0.1/24']}"
#define WITH(interfaces) ZONES "'interfaces': {" LAN "," interfaces "}"
#define RED "'red': {'port': 'p1', 'zone': 'red', 'addresses': ['10.0.0.1/24', '10.5.0.1/24']}"
#define MEMBER(name, port, more) \
	"'" name "': {'port': '" port "', 'vlan': 5, 'zone': 'l2', 'bridge': 'b'" more "}"
#define BRIDGE(keys, interfaces) "'bridges': {'b': {" keys "}}," WITH(interfaces)
#define PAIR MEMBER("x", "p0", "") "," MEMBER("y", "p1", "")
#define END(name) "'" name "': {'link': 'k', 'zone': 'trust'}"
#define ROUTE(via) ", 'routes': [{'prefix': '0.0.0.0/0', 'via': " via "}]"
#define POLICY(keys) ", 'policies': [{'name': 'p', " keys "}]"

/* clang-format off */
static const struct {
	const char *keys, *place, *words;
} mistakes[] = {
	{"'routers': {'default': {}}", "routers.default", "always there"},
	{"'zones': {'trust': {'router': 'rd'}, 'untrust': {}}, 'routers': {'red': {}}",
	 "zones.trust.router", "did you mean \"red\"?"},
	{WITH(RED) ROUTE("'10.5.0.2'"), "routes[0].via", "in no interface's subnet"},
	{WITH(RED) ROUTE("'interface/red'"), "routes[0].via", "lead the route to router/red"},
	{WITH(RED) ROUTE("'router/default'"), "routes[0].via", "its own router"},
	{WITH(RED) ROUTE("['router/red']"), "routes[0].via[0]", "stands alone"},
	{WITH(RED) ROUTE("['10.0.0.2', {'next-hop': '10.0.0.2', 'preference': 9}]"),
	 "routes[0].via[1]", "listed twice"},
	{WITH(RED) POLICY("'action': 'permit', 'next-hop': '10.0.0.2'"),
	 "policies[0].next-hop", "in one router"},
	{WITH(RED) POLICY("'from': ['red'], 'action': 'deny', 'next-hop': '10.5.0.2'"),
	 "policies[0].next-hop", "only a policy that permits"},
	{WITH(RED) POLICY("'from': ['self'], 'action': 'deny'"), "policies[0].from", "only a policy's"},
	{WITH(RED) POLICY("'to': ['self'], 'action': 'permit', 'application': ['ssh']"),
	 "policies[0]", "has no session"},
	{WITH("'x': {'zone': 'trust'}"), "interfaces.x", "\"port\" is required"},
	{WITH("'x': {'zone': 'trust', 'loopback': true, 'port': 'p1'}"), "interfaces.x", "only one"},
	{WITH("'x': {'zone': 'trust', 'loopback': true, 'vlan': 4}"), "interfaces.x.vlan", "with a port"},
	{WITH("'x': {'zone': 'trust', 'loopback': true}") ROUTE("'interface/x'"),
	 "routes[0].via", "a loopback"},
	{WITH(END("x") "," END("y") "," END("z")), "interfaces.z.link", "already has two ends"},
	/* Two names with one CRC-32. */
	{"'tenants': {'t': {'config': {'zones': {'plumless': {}, 'buckeroo': {}}}}}",
	 "tenants.t.config.zones.buckeroo", "checksum of another"},
	{BRIDGE("", MEMBER("x", "p1", "")), "bridges.b", "at least two"},
	{BRIDGE("", PAIR) ROUTE("'interface/x'"), "routes[0].via", "a member of a bridge"},
	{BRIDGE("", MEMBER("x", "p0", "") "," MEMBER("y", "p1", ", 'addresses': ['10.7.0.1/24']")),
	 "interfaces.y", "has no addresses"},
	{BRIDGE("", PAIR ", 'z': {'port': 'p1', 'zone': 'l2', 'bridge': 'b'}"),
	 "interfaces.z", "the VLAN of \"x\""},
	{BRIDGE("", PAIR ", 'z': {'port': 'p1', 'zone': 'l2'}"), "interfaces.z", "one is bridged"},
	{BRIDGE("'mode': 'wire'", PAIR ", 'z': {'zone': 'trust', 'bridge': 'b'}"),
	 "interfaces.z", "a wire has no routed interface"},
	{BRIDGE("", PAIR ", 'g': {'zone': 'trust', 'bridge': 'b'}, 'h': {'zone': 'trust', 'bridge': 'b'}"),
	 "interfaces.h", "already used at interfaces.g"},
};
/* clang-format on */

static void each_mistake_is_reported_once(void **state UNUSED)
{
	for (size_t i = 0; i < sizeof(mistakes) / sizeof(*mistakes); i++)
		assert_only_problem(problems_of(document_with(mistakes[i].keys)), mistakes[i].place,
				    mistakes[i].words);
}

static void a_next_hop_is_sought_in_its_own_router(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(WITH(RED) ROUTE("'10.0.0.2'") POLICY(
		"'from': ['red'], 'action': 'permit', 'next-hop': '10.0.0.2'")));

	assert_int_equal(config->routes->via->interface, 0);
	assert_int_equal(config->policies->next_hop->via->interface, 1);
	tp_config_free(config);
}

static void a_tenant_cannot_fill_the_table_of_next_hops(void **state UNUSED)
{
	json_t *document = document_with("'tenants': {'t': {'ports': {'p0': [5]}, 'config': "
					 "{'zones': {'z': {}}, 'routes': [],"
					 "  'interfaces': {'i': {'port': 'p0', 'vlan': 5, 'zone': "
					 "'z', 'addresses': ['10.0.0.1/8']}}}}}");
	json_t *routes;

	assert_int_equal(
		json_unpack(document, "{s{s{s{so}}}}", "tenants", "t", "config", "routes", &routes),
		0);
	for (unsigned i = 0; i <= 2 * TP_MAX_TENANT_GATEWAYS; i++)
		json_array_append_new(routes,
				      json_pack("{so so}", "prefix",
						json_sprintf("11.0.%u.%u", i / 256, i % 256), "via",
						json_sprintf("10.1.%u.%u", i / 512, i / 2 % 256)));
	assert_only_problem(problems_of(document), "tenants.t.config.routes[512].via",
			    "256 different");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_mistake_is_reported_once),
		cmocka_unit_test(a_tenant_cannot_fill_the_table_of_next_hops),
		cmocka_unit_test(a_next_hop_is_sought_in_its_own_router),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
