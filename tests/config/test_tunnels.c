/* The `tunnel` key of an interface, with manual keys. */
#include "base/heap.h"
#include "config/diff.h"
#include "config/redact.h"
#include "config/tunnel_warnings.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

#define TIMES_4(text) text text text text
#define BYTES_16(byte) TIMES_4(TIMES_4(byte))
#define BYTES_32(byte) BYTES_16(byte) BYTES_16(byte)
#define GCM_KEY(byte) BYTES_32(byte) TIMES_4(byte)

#define AT "interfaces.t0.tunnel"
#define INBOUND(keys) "'manual': {'inbound': {" keys "}}"
#define WITH_HASH(keys) \
	keys ", 'manual': {'inbound': {'integrity-key': {'file': 'in.hash'}}," \
	     " 'outbound': {'integrity-key': {'file': 'out.hash'}}}"

enum {
	FIRST_TUNNEL = 2 /* After the fixture's interfaces. */
};

/* Adds tunnel tN, with its keys in files. `keys` are merged into those of its `tunnel`. */
static json_t *add_tunnel(json_t *document, const char *keys)
{
	json_t *interfaces = json_object_get(document, "interfaces");
	size_t number = json_object_size(interfaces) - FIRST_TUNNEL;
	char *name = tp_format("t%zu", number), *given = tp_format("{%s}", keys);
	char *usual = tp_format(
		"{'zone': 'dmz', 'tunnel': {'interface': 'wan', 'peer': '198.51.100.7', 'manual': {"
		" 'inbound': {'spi': %zu, 'encryption-key': {'file': 'in.key'}},"
		" 'outbound': {'spi': %zu, 'encryption-key': {'file': 'out.key'}}}}}",
		1000 + number, 2000 + number);
	json_t *interface = parse_json(usual), *changes = parse_json(given);

	json_object_update_recursive(json_object_get(interface, "tunnel"), changes);
	json_object_set_new(interfaces, name, interface);
	json_decref(changes);
	free(usual);
	free(given);
	free(name);
	return document;
}

static json_t *document_of(const char *keys)
{
	return add_tunnel(document_with("'routes': []"), keys);
}

static json_t *first_interface(json_t *document)
{
	return json_object_get(json_object_get(document, "interfaces"), "t0");
}

static void a_manual_tunnel_has_defaults(UNUSED void **state)
{
	struct tp_config *config = load_document(document_of(""));
	const struct tp_tunnel_config *tunnel = config->interfaces[FIRST_TUNNEL].tunnel;

	assert_int_equal(config->tunnel_count, 1);
	assert_string_equal(config->interfaces[tunnel->outer].name, "wan");
	assert_string_equal(tp_address_text(tunnel->local).text, "203.0.113.1");
	assert_int_equal(tunnel->suite.ciphers.count, 1);
	assert_int_equal(tunnel->suite.ciphers.each[0], TP_AES256_GCM);
	assert_int_equal(tunnel->selector_count, 0);
	assert_int_equal(tunnel->replay_window, 4096);
	assert_false(tunnel->has_extended_sequence);
	assert_false(tunnel->is_legacy);
	assert_false(tunnel->manual->is_encapsulated);
	assert_int_equal(tunnel->manual->keys[TP_INBOUND].spi, 1000);
	assert_string_equal(tunnel->manual->keys[TP_OUTBOUND].encryption.file, "out.key");
	tp_config_free(config);
}

/* Of 1500 bytes, headers, the IV and the check value leave whole blocks, less a trailer of 2. */
static void the_default_mtu_is_the_most_that_fits(UNUSED void **state)
{
	static const struct {
		const char *keys;
		unsigned mtu;
	} cases[] = {
		{"", 1446},
		{"'manual': {'encapsulate': true}", 1438},
		{"'interface': 'lan', 'peer': '2001:db8:7::7'", 1426},
		{WITH_HASH("'encryption': 'aes128-cbc'"), 1438},
		{WITH_HASH("'encryption': 'aes256-cbc', 'integrity': 'sha512'"), 1422},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct tp_config *config = load_document(document_of(cases[i].keys));

		assert_int_equal(config->interfaces[FIRST_TUNNEL].mtu, cases[i].mtu);
		tp_config_free(config);
	}
}

static void the_mtu_stays_between_what_ipv6_needs_and_a_full_frame(UNUSED void **state)
{
	json_t *document = document_of("");

	json_object_set_new(json_object_get(json_object_get(document, "interfaces"), "wan"), "mtu",
			    json_integer(1300));

	struct tp_config *config = load_document(json_deep_copy(document));

	assert_int_equal(config->interfaces[FIRST_TUNNEL].mtu, 1280);
	tp_config_free(config);
	json_object_set_new(first_interface(document), "mtu", json_integer(1500));
	tp_config_free(load_document(json_deep_copy(document)));
	json_object_set_new(first_interface(document), "mtu", json_integer(1501));
	assert_only_problem(problems_of(document), "interfaces.t0.mtu", "at most 1500");
}

static void assert_mistakes(const char *const cases[][3], size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_only_problem(problems_of(document_of(cases[i][0])), cases[i][1],
				    cases[i][2]);
}

static void mistakes_in_ends_and_traffic_are_named(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{"'interface': 'absent'", AT ".interface", "absent"},
		{"'interface': 't0'", AT ".interface", "inside a tunnel"},
		{"'peer': 'any'", AT ".peer", "need the peer's address"},
		{"'peer': 'fe80::7'", AT ".peer", "link-local"},
		{"'peer': '2001:db8:7::7'", AT, "no address from which"},
		{"'local': '10.0.0.1'", AT ".local", "not an address of \"wan\""},
		{"'local': '2001:db8::1'", AT ".local", "as the peer is"},
		{"'selectors': [{'local': '10.0.0.0/8', 'remote': '::/0'}]", AT ".selectors[0]",
		 "one family"},
		{"'replay-window': 63", AT ".replay-window", "at least 64"},
		{"'replay-window': 0, 'extended-sequence': true", AT ".replay-window",
		 "need a window"},
		{"'ike': {'pre-shared-key': {'file': 'shared.key'}}", AT, "either"},
	};

	assert_mistakes(cases, TP_COUNT(cases));
}

static void mistakes_in_algorithms_are_named(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{"'encryption': 'des-cbc'", AT ".encryption", "56 bits"},
		{"'encryption': 'des-cbc', 'legacy-algorithms': true", AT ".encryption", "56 bits"},
		{WITH_HASH("'encryption': '3des-cbc'"), AT ".encryption", "3des-cbc is weak"},
		{WITH_HASH("'encryption': 'aes128-cbc', 'integrity': 'sha1'"), AT ".integrity",
		 "sha1 is weak"},
		{WITH_HASH("'encryption': 'aes128-cbc', 'integrity': 'md5'"), AT ".integrity",
		 "md5 is weak"},
		{"'encryption': ['aes128-gcm', 'aes128-gcm']", AT ".encryption[1]", "twice"},
		{"'encryption': ['aes128-gcm', 'aes256-gcm']", AT, "one cipher"},
	};

	assert_mistakes(cases, TP_COUNT(cases));
}

static void mistakes_in_keys_are_named(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{INBOUND("'spi': 255"), AT ".manual.inbound.spi", "256"},
		{INBOUND("'encryption-key': '" BYTES_32("5a") "'"),
		 AT ".manual.inbound.encryption-key", "72 hex digits"},
		{INBOUND("'encryption-key': '" GCM_KEY("5a") "5a'"),
		 AT ".manual.inbound.encryption-key", "72 hex digits"},
		{INBOUND("'encryption-key': '" GCM_KEY("5g") "'"),
		 AT ".manual.inbound.encryption-key", "72 hex digits"},
		{INBOUND("'integrity-key': {'file': 'in.hash'}"),
		 AT ".manual.inbound.integrity-key", "by itself"},
		{"'encryption': 'aes128-cbc', " INBOUND("'integrity-key': {'file': 'in.hash'}"),
		 AT ".manual.outbound", "integrity-key"},
		{INBOUND("'encryption-key': {'file': 'out.key'}"), AT ".manual", "of its own"},
		{"'manual': {'inbound': {'encryption-key': '" GCM_KEY(
			 "5a") "'},"
			       " 'outbound': {'encryption-key': '" GCM_KEY("5a") "'}}",
		 AT ".manual", "of its own"},
	};

	assert_mistakes(cases, TP_COUNT(cases));
}

static void an_spi_is_used_once_by_whoever_receives_it(UNUSED void **state)
{
	assert_only_problem(problems_of(add_tunnel(document_of(""), INBOUND("'spi': 1000"))),
			    "interfaces.t1.tunnel.manual.inbound.spi", "SPI 1000");
	assert_only_problem(
		problems_of(add_tunnel(document_of(""), "'manual': {'outbound': {'spi': 2000}}")),
		"interfaces.t1.tunnel.manual.outbound.spi", "SPI 2000 of 198.51.100.7");
	tp_config_free(load_document(add_tunnel(
		document_of(""), "'peer': '198.51.100.8', 'manual': {'outbound': {'spi': 2000}}")));
}

static void one_ikev1_key_cannot_open_two_tunnels(UNUSED void **state)
{
	static const char *const keys[] = {
		"'ike': {'version': 1, 'pre-shared-key': 'one secret', 'peer-id': 'a.example'}",
		"'ike': {'version': 1, 'pre-shared-key': 'another one', 'peer-id': 'b.example'}",
	};
	json_t *document = add_tunnel(document_of(keys[0]), keys[1]), *interface;
	const char *name;

	json_object_foreach (json_object_get(document, "interfaces"), name, interface)
		json_object_del(json_object_get(interface, "tunnel"), "manual");
	assert_only_problem(problems_of(document), "interfaces.t1.tunnel.ike",
			    "IKEv1 with a pre-shared key");
}

static json_t *warnings_of(json_t *document)
{
	struct tp_config *config = load_document(document);
	json_t *warnings = json_array();

	tp_warn_of_tunnels(config, "/nonexistent", warnings);
	tp_config_free(config);
	return warnings;
}

static void legacy_algorithms_and_missing_files_warn(UNUSED void **state)
{
	static const char legacy[] =
		WITH_HASH("'encryption': '3des-cbc', 'legacy-algorithms': true");
	json_t *many = document_of(legacy);

	assert_json(warnings_of(document_of("'legacy-algorithms': true")),
		    "['tunnel t0 stays down until there is a file in.key']");
	assert_json(warnings_of(document_of(legacy)),
		    "['tunnel t0 uses legacy algorithms, which protect it poorly',"
		    " 'tunnel t0 stays down until there is a file in.key']");
	for (unsigned i = 1; i < 13; i++)
		add_tunnel(many, legacy);

	json_t *warnings = warnings_of(many);

	assert_int_equal(json_array_size(warnings), 22);
	assert_string_equal(json_string_value(json_array_get(warnings, 20)),
			    "3 more tunnels use legacy algorithms");
	assert_string_equal(json_string_value(json_array_get(warnings, 21)),
			    "3 more tunnels lack a file");
	json_decref(warnings);
}

/* Takes over `value`. */
static void assert_hidden(json_t *value)
{
	char *text = json_dumps(value, 0);

	assert_non_null(strstr(text, TP_REDACTED));
	assert_null(strstr(text, "5a5a"));
	free(text);
	json_decref(value);
}

static void keys_are_hidden_and_missed(UNUSED void **state)
{
	json_t *bare = document_with("'routes': []"), *filed = document_of("");
	json_t *written = document_of(INBOUND("'encryption-key': '" GCM_KEY("5a") "'"));
	json_t *hashed = document_of(INBOUND("'integrity-key': '" BYTES_32("5a") "'"));

	assert_hidden(tp_redact(written));
	assert_hidden(tp_redact(hashed));
	assert_hidden(tp_config_diff(bare, written));
	assert_hidden(tp_config_diff(written, bare));
	assert_hidden(tp_config_diff(filed, written));
	assert_hidden(tp_config_diff(filed, hashed));
	assert_only_problem(problems_of(tp_redact(written)), AT ".manual.inbound.encryption-key",
			    "the secret was hidden");
	tp_config_free(load_document(tp_redact(filed)));
	tp_config_free(load_document(written));
	json_decref(hashed);
	json_decref(filed);
	json_decref(bare);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_manual_tunnel_has_defaults),
		cmocka_unit_test(the_default_mtu_is_the_most_that_fits),
		cmocka_unit_test(the_mtu_stays_between_what_ipv6_needs_and_a_full_frame),
		cmocka_unit_test(mistakes_in_ends_and_traffic_are_named),
		cmocka_unit_test(mistakes_in_algorithms_are_named),
		cmocka_unit_test(mistakes_in_keys_are_named),
		cmocka_unit_test(an_spi_is_used_once_by_whoever_receives_it),
		cmocka_unit_test(one_ikev1_key_cannot_open_two_tunnels),
		cmocka_unit_test(legacy_algorithms_and_missing_files_warn),
		cmocka_unit_test(keys_are_hidden_and_missed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
