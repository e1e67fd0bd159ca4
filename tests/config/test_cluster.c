/* The `cluster` key, each member's view, the key, and which member a host is. */
#include "base/heap.h"
#include "config/diff.h"
#include "config/host.h"
#include "config/path.h"
#include "config/redact.h"
#include "config/warnings.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECRET "correct horse battery"

static char folder[] = "/tmp/turnpike-cluster-XXXXXX";

static json_t *with(json_t *document, const char *path, const char *text)
{
	struct tp_problems problems = {0};
	char *list = tp_format("[%s]", text);
	json_t *value = parse_json(list);

	assert_true(tp_path_set(document, path, json_array_get(value, 0), &problems));
	json_decref(value);
	free(list);
	return document;
}

static json_t *pair(void)
{
	return document_with(
		"'routes': [{'prefix': '0.0.0.0/0', 'via': '203.0.113.9'}],"
		"'cluster': {'name': 'edge', 'key': '" SECRET "', 'members': {"
		" 'a': {'id': 1, 'addresses': ['198.19.255.1', '2001:db8:9::1'],"
		"       'interfaces': {'lan': {'addresses': ['10.0.0.2/24']}}},"
		" 'b': {'id': 2, 'priority': 7, 'addresses': ['198.19.255.2', '2001:db8:9::2'],"
		"       'ports': {'p1': {'device': 'net_null9'}}, 'dataplane': {'slow-cpus': [5]},"
		"       'interfaces': {'lan': {'addresses': ['10.0.0.3/24']}}}}}");
}

static void each_member_has_its_own_view(UNUSED void **state)
{
	json_t *document =
		with(pair(), "policies",
		     "[{'name': 'me', 'action': 'deny', 'destination': ['interface/lan']}]");
	struct tp_problems problems = {0};
	struct tp_config *b = tp_config_for_member(document, "b", &problems);

	assert_null(tp_config_for_member(document, "c", &problems));
	assert_only_problem(problems, "cluster.members", "no member \"c\"");

	struct tp_config *plain = load_document(document);

	assert_null(plain->cluster.self);
	assert_int_equal(plain->interfaces[0].address_count, 2);
	assert_int_equal(plain->cluster.watched_ports, 3);
	assert_int_equal(plain->cluster.path_count, 2);
	assert_int_equal(plain->cluster.preempt_delay_ms, 10000);
	assert_int_equal(b->cluster.self->priority, 7);
	assert_string_equal(tp_cluster_peer(&b->cluster)->name, "a");
	assert_string_equal(b->ports[0].device, plain->ports[0].device);
	assert_string_equal(b->ports[1].device, "net_null9");
	assert_int_equal(b->dataplane.slow_cpus.cpus[0], 5);
	assert_int_equal(b->interfaces[0].address_count, 3);
	assert_int_equal(b->interfaces[0].own_address_count, 1);
	assert_string_equal(tp_prefix_text(b->interfaces[0].addresses[2]).text, "10.0.0.3/24");
	assert_addresses(b->policies[0].rule.match.destination,
			 "10.0.0.1-10.0.0.1 2001:db8::1-2001:db8::1");
	tp_config_free(plain);
	tp_config_free(b);
}

static void watches_name_ports_and_neighbours(UNUSED void **state)
{
	struct tp_config *config = load_document(
		with(pair(), "cluster/watch",
		     "{'ports': ['p1'], 'next-hops': ['203.0.113.9', 'fe80::1%lan']}"));

	assert_int_equal(config->cluster.watched_ports, 2);
	assert_int_equal(config->cluster.watched_hop_count, 2);
	assert_int_equal(config->cluster.watched_hops[0].interface, 1);
	assert_int_equal(config->cluster.watched_hops[1].interface, 0);
	tp_config_free(config);
	config = load_document(with(pair(), "cluster/watch/ports", "false"));
	assert_int_equal(config->cluster.watched_ports, 0);
	tp_config_free(config);
}

static void each_mistake_is_named_once(UNUSED void **state)
{
#define B "cluster/members/b/"
#define AT_B "cluster.members.b"
	static const char *const cases[][4] = {
		{"cluster/key", "'short'", "cluster.key", "at least 16"},
		{"cluster/key", "'" TP_REDACTED "'", "cluster.key", "was hidden"},
		{"cluster/heartbeat-ms", "11", "cluster.dead-ms", "three heartbeats, which is 33"},
		{"cluster/port", "65535", "cluster.port", "to 65534"},
		{"cluster/notify", "['logger', '']", "cluster.notify[0]", "full path"},
		{"cluster/watch/ports", "['p7']", "cluster.watch.ports[0]", "unknown port"},
		{"cluster/watch/next-hops", "['8.8.8.8']", "cluster.watch.next-hops[0]", "subnet"},
		{"cluster/watch/next-hops", "['discard']", "cluster.watch.next-hops[0]",
		 "not an IP"},
		{"cluster/members/c", "{'id': 3, 'addresses': ['198.19.255.3', '::1']}",
		 "cluster.members", "exactly two"},
		{B "id", "1", AT_B ".id", "already used at cluster.members.a.id"},
		{B "addresses", "['198.19.255.2']", AT_B ".addresses", "each path"},
		{B "addresses", "['198.19.255.1', '::1']", AT_B ".addresses[0]", "already used"},
		{B "addresses", "['198.19.255.2', '198.19.255.3']", AT_B ".addresses[1]",
		 "must be IPv6"},
		{B "addresses", "['198.19.255.2', 'fe80::2']", AT_B ".addresses[1]", "link-local"},
		{B "addresses", "['224.0.0.1', '::1']", AT_B ".addresses[0]", "unicast"},
		{B "ports/p7", "{}", AT_B ".ports.p7", "unknown port"},
		{B "ports/p1/descriptors", "100", AT_B ".ports.p1.descriptors", "power of two"},
		{B "ports/p1/xdp", "{}", AT_B ".ports.p1.xdp", "only af_xdp"},
		{B "ports/p1/device", "'net_null0'", AT_B ".ports.p1.device", "already used"},
		{"ports/p1", "{}", "cluster.members.a.ports.p1", "\"device\" is required"},
		{B "interfaces/lan/addresses", "['10.0.0.1/24']",
		 AT_B ".interfaces.lan.addresses[0]", "already used at interfaces.lan"},
		{B "interfaces/lan/addresses", "['10.0.0.2/24']",
		 AT_B ".interfaces.lan.addresses[0]", "already used at cluster.members.a"},
		{B "interfaces/wan", "{'addresses': ['203.0.113.9/24']}", AT_B,
		 "routes[0].via: 203.0.113.9 is the firewall's own"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_only_problem(problems_of(with(pair(), cases[i][0], cases[i][1])),
				    cases[i][2], cases[i][3]);
}

/* Takes over `value`. */
static void assert_hidden(json_t *value)
{
	char *text = json_dumps(value, 0);

	assert_null(strstr(text, "horse"));
	assert_non_null(strstr(text, TP_REDACTED));
	free(text);
	json_decref(value);
}

static void the_key_is_in_no_copy_and_no_difference(UNUSED void **state)
{
	json_t *document = pair(), *none = document_with("'routes': []");
	json_t *other = with(pair(), "cluster/key", "'another horse entirely'");
	json_t *filed = with(pair(), "cluster/key", "{'file': 'key'}");

	assert_hidden(tp_redact(document));
	assert_hidden(tp_config_diff(none, document));
	assert_hidden(tp_config_diff(document, none));
	assert_hidden(tp_config_diff(document, other));
	assert_hidden(tp_config_diff(document, filed));
	tp_config_free(load_document(document));
	json_decref(none), json_decref(other), json_decref(filed);
}

/* Without `bytes`, it removes the file. */
static void put_file(const char *name, const char *bytes, size_t size)
{
	char *path = tp_format("%s/%s", folder, name);

	unlink(path);
	if (bytes != NULL) {
		FILE *file = fopen(path, "w");

		assert_int_equal(fwrite(bytes, 1, size, file), size);
		fclose(file);
	}
	free(path);
}

#define BYTES(text) text, sizeof(text) - 1

static void a_key_file_reads_alike_however_it_was_saved(UNUSED void **state)
{
	static const struct {
		const char *bytes;
		size_t size;
		const char *fault;
	} files[] = {
		{BYTES(SECRET), NULL},
		{BYTES("\xef\xbb\xbf" SECRET " \r\n\r\n"), NULL},
		{BYTES("correct ho \r\n\trse battery\n"), NULL},
		{BYTES("\xff\xfe"
		       "c\0o\0r\0r\0e\0c\0t\0 \0h\0o\0r\0s\0e\0 \0b\0a\0t\0t\0e\0r\0y\0\n\0"),
		 NULL},
		{BYTES(""), "at least 16"},
		{BYTES("short\n\n\n\n\n\n\n\n\n\n\n\n"), "at least 16"},
		{BYTES(SECRET "\0more"), "not text"},
		{NULL, 0, "No such file"},
	};
	struct tp_cluster_config written = {"edge", .key.text = SECRET},
				 filed = {"edge", .key.file = "key"};
	struct tp_cluster_key expected, key;
	struct tp_error error;

	assert_true(tp_cluster_read_key(&written, folder, &expected, &error));
	for (size_t i = 0; i < TP_COUNT(files); i++) {
		put_file("key", files[i].bytes, files[i].size);
		assert_int_equal(tp_cluster_read_key(&filed, folder, &key, &error),
				 !files[i].fault);
		if (files[i].fault)
			assert_non_null(strstr(error.text, files[i].fault));
		else
			assert_memory_equal(&key, &expected, sizeof(key));
	}
	written.name = "core";
	assert_true(tp_cluster_read_key(&written, folder, &key, &error));
	assert_memory_not_equal(&key, &expected, sizeof(key));
}

static void a_missing_key_and_a_single_path_are_warned_of(UNUSED void **state)
{
	json_t *document = pair();

	assert_null(tp_config_warnings(document, folder, false));
	with(document, "cluster/key", "{'file': 'absent'}");
	with(with(document, B "addresses", "['198.19.255.2']"), "cluster/members/a/addresses",
	     "['198.19.255.1']");

	json_t *warnings = tp_config_warnings(document, folder, false);

	assert_non_null(strstr(json_string_value(json_array_get(warnings, 0)), "absent"));
	assert_non_null(strstr(json_string_value(json_array_get(warnings, 1)), "one path"));
	json_decref(warnings);
	json_decref(document);
}

/* Takes over `document`. `expected` is NULL if the host must not know itself. */
static void assert_host_is(json_t *document, const char *member, const char *expected)
{
	struct tp_error error;
	struct tp_config *config = tp_config_for_host(document, folder, member, &error);

	if (expected)
		assert_string_equal(config->cluster.self->name, expected);
	else
		assert_true(!config && strstr(error.text, "no member"));
	tp_config_free(config);
	json_decref(document);
}

static void a_host_knows_itself_by_its_addresses_and_remembers(UNUSED void **state)
{
	assert_host_is(pair(), NULL, NULL);
	assert_host_is(pair(), "a", "a");
	assert_host_is(with(pair(), B "addresses", "['127.0.0.1', '2001:db8:9::2']"), NULL, "b");
	assert_host_is(pair(), NULL, "b");
	assert_host_is(with(pair(), "cluster/name", "'core'"), NULL, NULL);
	put_file("member.json",
		 BYTES("{\"version\": 2, \"cluster\": \"edge\", \"member\": \"b\"}"));
	assert_host_is(pair(), NULL, NULL);
	put_file("member.json", NULL, 0);
}

static int make_folder(UNUSED void **state)
{
	return mkdtemp(folder) ? 0 : -1;
}

static int remove_folder(UNUSED void **state)
{
	return rmdir(folder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_member_has_its_own_view),
		cmocka_unit_test(watches_name_ports_and_neighbours),
		cmocka_unit_test(each_mistake_is_named_once),
		cmocka_unit_test(the_key_is_in_no_copy_and_no_difference),
		cmocka_unit_test(a_key_file_reads_alike_however_it_was_saved),
		cmocka_unit_test(a_missing_key_and_a_single_path_are_warned_of),
		cmocka_unit_test(a_host_knows_itself_by_its_addresses_and_remembers),
	};

	return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
