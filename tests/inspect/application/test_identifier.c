/* What nDPI makes of a flow's first bytes. */
#include "base/heap.h"
#include "inspect/application/caches.h"
#include "inspect/application/identifier.h"
#include "unit.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

static const char request[] = "GET /watch HTTP/1.1\r\nAccept: */*\r\nHost: www.youtube.com\r\n\r\n";
/* TLS 1.2 with one cipher suite, and no extension but the server's name. */
static const char hello[] = "\x16\x03\x01\x00\x47\x01\x00\x00\x43\x03\x03"
			    "thirty-two bytes that are random"
			    "\x00\x00\x02\xc0\x2f\x01\x00\x00\x18"
			    "\x00\x00\x00\x14\x00\x12\x00\x00\x0f"
			    "www.youtube.com";
static const char query[] = "\x12\x34\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00"
			    "\x03www\x07youtube\x03"
			    "com\x00\x00\x01\x00\x01";

#define BYTES(text) ((struct tp_bytes){(const uint8_t *)(text), sizeof(text) - 1})

static struct tp_identifier *identifier;
static struct tp_budget budget = {.limit = SIZE_MAX};

static struct tp_identification flow_to(const char *server, uint8_t protocol, uint16_t port)
{
	struct tp_identification flow = {{.source_port = 40000, .destination_port = port},
					 .protocol = protocol};

	assert_true(tp_address_parse(strchr(server, ':') ? "2001:db8::1" : "10.0.0.1",
				     &flow.ends.source));
	assert_true(tp_address_parse(server, &flow.ends.destination));
	return flow;
}

static void say(struct tp_identification *flow, enum tp_direction direction, struct tp_bytes bytes)
{
	assert_true(tp_identify(identifier, &budget, flow, direction, bytes, 1000));
}

/* Also clears the flow, which must leave the budget as it was. */
static void assert_certain(struct tp_identification *flow, const char *expected)
{
	assert_true(flow->is_certain);
	assert_string_equal(tp_application_name(flow->application),
			    tp_application_name(tp_application_parse(expected)));
	assert_int_equal(flow->application, tp_application_parse(expected));
	tp_identification_clear(flow, &budget);
	assert_int_equal(budget.used, 0);
}

static void openings_are_named_wherever_they_are_cut(UNUSED void **state)
{
	const struct {
		struct tp_bytes bytes;
		enum tp_direction direction;
		const char *application;
	} openings[] = {
		{BYTES(request), TP_TO_SERVER, "http/youtube"},
		{BYTES("GET / HTTP/1.0\r\n\r\n"), TP_TO_SERVER, "http"},
		{BYTES(hello), TP_TO_SERVER, "tls/youtube"},
		{BYTES("SSH-2.0-OpenSSH_9.2p1\r\n"), TP_TO_SERVER, "ssh"},
		{BYTES("SSH-2.0-OpenSSH_9.2p1\r\n"), TP_TO_CLIENT, "ssh"},
	};

	for (size_t i = 0; i < TP_COUNT(openings); i++) {
		struct tp_bytes whole = openings[i].bytes;

		for (size_t cut = 1; cut <= whole.size; cut++) {
			struct tp_identification flow =
				flow_to(cut % 2 ? "192.0.2.1" : "2001:db8::2", IPPROTO_TCP, 4242);

			say(&flow, openings[i].direction, (struct tp_bytes){whole.data, cut});
			if (cut < whole.size)
				say(&flow, openings[i].direction,
				    (struct tp_bytes){whole.data + cut, whole.size - cut});
			assert_certain(&flow, openings[i].application);
		}
	}
}

static void another_protocols_port_hides_nothing(UNUSED void **state)
{
	static const uint16_t ports[] = {20, 22, 25, 43, 443, 465, 993, 4343, 5001, 5201};

	for (size_t i = 0; i < 2 * TP_COUNT(ports); i++) {
		struct tp_identification web = flow_to("192.0.2.1", IPPROTO_TCP, 4242);

		*(i % 2 ? &web.ends.source_port : &web.ends.destination_port) = ports[i / 2];

		struct tp_identification shell = web, video = web;

		say(&web, TP_TO_SERVER, BYTES("GET / HTTP/1.1\r\nHost: example.org\r\n\r\n"));
		assert_certain(&web, "http");
		say(&shell, TP_TO_SERVER, BYTES("SSH-2.0-OpenSSH_9.2p1\r\n"));
		assert_certain(&shell, "ssh");
		say(&video, TP_TO_SERVER, BYTES(hello));
		assert_certain(&video, "tls/youtube");
	}
}

static void a_query_for_a_service_is_only_dns(UNUSED void **state)
{
	struct tp_identification flow = flow_to("8.8.8.8", IPPROTO_UDP, 53);

	say(&flow, TP_TO_SERVER, BYTES(query));
	assert_certain(&flow, "dns");
}

static void other_transports_are_named_at_once(UNUSED void **state)
{
	struct tp_identification ping = flow_to("192.0.2.1", IPPROTO_ICMP, 8);
	struct tp_identification ping6 = flow_to("2001:db8::2", IPPROTO_ICMPV6, 128);
	struct tp_identification tunnel = flow_to("192.0.2.1", IPPROTO_GRE, 0);

	say(&ping, TP_TO_SERVER, BYTES(""));
	assert_certain(&ping, "icmp");
	say(&ping6, TP_TO_SERVER, BYTES("ping"));
	assert_certain(&ping6, "icmpv6");
	say(&tunnel, TP_TO_SERVER, BYTES("\0\0\x08\0"));
	assert_certain(&tunnel, "gre");
}

static void a_port_names_nothing(UNUSED void **state)
{
	static const uint16_t ports[] = {20, 21, 22, 25, 43, 53, 80, 443, 3478, 5001};

	for (size_t i = 0; i < 2 * TP_COUNT(ports); i++) {
		struct tp_identification flow =
			flow_to("192.0.2.1", i % 2 ? IPPROTO_TCP : IPPROTO_UDP, ports[i / 2]);

		for (unsigned turn = 0; turn < 16; turn++)
			say(&flow, turn % 2, BYTES("nothing that anybody knows, said at length"));
		if (flow.application > TP_APPLICATION_UNKNOWN)
			fail_msg("port %u is %s", ports[i / 2],
				 tp_application_name(flow.application));
		tp_identification_clear(&flow, &budget);
	}
}

static void every_shortage_of_memory_is_reported_and_made_good(UNUSED void **state)
{
	bool fits = false;

	for (budget.limit = 0; !fits; budget.limit += 64) {
		struct tp_identification flow = flow_to("192.0.2.1", IPPROTO_TCP, 4242);

		fits = tp_identify(identifier, &budget, &flow, TP_TO_SERVER, BYTES(hello), 1000);
		assert_true(!fits || budget.used <= budget.limit);
		tp_identification_clear(&flow, &budget);
		assert_int_equal(budget.used, 0);
	}
	assert_in_range(budget.limit, 512, 8192);
	budget.limit = SIZE_MAX;
}

/* It comes last, because nDPI may start a cache on the budget. */
static void damaged_openings_take_bounded_memory(UNUSED void **state)
{
	static uint8_t bytes[UINT16_MAX];
	const struct tp_bytes samples[] = {BYTES(request), BYTES(hello), BYTES(query)};
	unsigned seed = 1;

	for (unsigned round = 0; round < 1000; round++) {
		struct tp_bytes sample = samples[round % TP_COUNT(samples)];
		struct tp_identification flow =
			flow_to("192.0.2.1", rand_r(&seed) % 2 ? IPPROTO_TCP : IPPROTO_UDP, 53);
		size_t before = budget.used;

		memcpy(bytes, sample.data, sample.size);
		for (unsigned turn = 0; turn < 4; turn++) {
			size_t most = round % 50 == 0 ? sizeof(bytes) : sample.size;

			bytes[(size_t)rand_r(&seed) % sample.size] = (uint8_t)rand_r(&seed);
			say(&flow, rand_r(&seed) % 2,
			    (struct tp_bytes){bytes, 1 + (size_t)rand_r(&seed) % most});
		}
		assert_in_range(budget.used - before, 1, 4 * TP_IDENTIFY_BYTES);
		tp_identification_clear(&flow, &budget);
	}
	assert_in_range(budget.used, 0, 1 << 20);
}

static bool is_torrent(uint64_t realm, struct tp_bytes opening)
{
	struct tp_identification flow = flow_to("192.0.2.77", IPPROTO_TCP, 7777);

	flow.realm = realm;
	say(&flow, TP_TO_SERVER, opening);
	for (unsigned i = 1; i < 16; i++)
		say(&flow, i % 2, BYTES("nothing that any dissector would know"));
	tp_identification_clear(&flow, &budget);
	return flow.application == tp_application_parse("bittorrent");
}

static void what_is_learned_of_a_host_stays_in_its_realm(UNUSED void **state)
{
	struct tp_bytes vague = BYTES("nothing that any dissector would know");
	struct tp_bytes handshake = BYTES("\x13"
					  "BitTorrent protocol\0\0\0\0\0\0\0\0"
					  "twenty bytes of hash"
					  "twenty bytes of peer");

	assert_false(is_torrent(1, vague));
	assert_true(is_torrent(1, handshake));
	assert_false(is_torrent(2, vague));
	assert_true(is_torrent(1, vague));

	for (uint64_t realm = 100; realm <= 100 + TP_NDPI_SHELVED_REALMS; realm++)
		assert_true(is_torrent(realm, handshake));

	size_t most = budget.used;

	assert_true(is_torrent(200, handshake));
	assert_in_range(budget.used, 0, most);
	assert_false(is_torrent(1, vague));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(openings_are_named_wherever_they_are_cut),
		cmocka_unit_test(another_protocols_port_hides_nothing),
		cmocka_unit_test(a_query_for_a_service_is_only_dns),
		cmocka_unit_test(other_transports_are_named_at_once),
		cmocka_unit_test(a_port_names_nothing),
		cmocka_unit_test(every_shortage_of_memory_is_reported_and_made_good),
		cmocka_unit_test(damaged_openings_take_bounded_memory),
		cmocka_unit_test(what_is_learned_of_a_host_stays_in_its_realm),
	};

	identifier = tp_identifier_create();

	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	tp_identifier_destroy(identifier);
	return failures;
}
