/* ICMP errors that pass through the firewall, and those that it sends itself. */
#include "pipeline/fixture.h"

/* Everything that leaves the inside gets another address and port. */
#define SOURCE_NAT \
	"'nat': {'pools': {'public': {'addresses': ['192.0.2.8', '2001:db8:e::8']," \
	"                             'port-range': '2000-2000'}}," \
	"        'source': [{'name': 'out', 'from': ['inside'], 'translate': {'pool': " \
	"'public'}}]}"

static const struct end public[] = {{"192.0.2.8", 2000}, {"2001:db8:e::8", 2000}};
static const char *const routers[] = {"198.51.100.1", "2001:db8:ff::1"};
static const uint8_t protocols[] = {IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP, IPPROTO_GRE};

/* Returns the packet as it left. */
static struct datagram forward(struct firewall *firewall, struct packet packet)
{
	assert_fate(send_packet(firewall, packet), TP_PASS);
	return *only_output(firewall);
}

static void an_error_reaches_the_client_with_its_quote_translated(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < TP_COUNT(protocols); i++) {
			struct packet packet = syn(clients[family], servers[family]);

			packet.protocol = protocols[i];
			packet.size = 16;

			struct datagram left = forward(firewall, packet);
			struct datagram error = build_error(routers[family], TIME_EXCEEDED, &left);
			struct datagram quote = build(one_hop_on(packet));

			assert_fate(send_datagram(firewall, &error), TP_PASS);
			assert_true(
				is_error_about(only_output(firewall), TIME_EXCEEDED, 0, &quote));
			assert_string_equal(source_of(only_output(firewall)).address,
					    routers[family]);
		}
	}
}

static void a_clients_error_does_not_show_its_address(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet reply = udp(servers[family], public[family]);

		forward(firewall, udp(clients[family], servers[family]));

		struct datagram left = forward(firewall, reply), quote = build(one_hop_on(reply));
		struct datagram error =
			build_error(clients[family].address, PORT_UNREACHABLE, &left);

		assert_fate(send_datagram(firewall, &error), TP_PASS);
		assert_true(is_error_about(only_output(firewall), PORT_UNREACHABLE, 0, &quote));
		assert_string_equal(source_of(only_output(firewall)).address,
				    public[family].address);
	}
}

static void an_error_about_a_segment_that_was_never_sent_is_dropped(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet segment = syn(clients[TP_IPV4], servers[TP_IPV4]);

	assert_true(passes(firewall, segment));
	segment.sequence += 1000000;

	struct datagram forged = build(segment);
	struct datagram error = build_error(routers[TP_IPV4], HOST_UNREACHABLE, &forged);

	assert_fate(send_datagram(firewall, &error), TP_DROP_ICMP_UNRELATED);
}

static void an_error_passes_only_if_it_quotes_a_sessions_protocol_and_ports(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct datagram left = forward(firewall, udp(clients[family], servers[family]));
		unsigned ports_end = layout_of(&left).transport + 8;

		for (unsigned protocol = 0; protocol <= UINT8_MAX; protocol++) {
			for (unsigned size = ports_end - 9; size <= ports_end + 1; size++) {
				struct datagram quote = left;

				quote.bytes[family == TP_IPV4 ? 9 : 6] = (uint8_t)protocol;
				quote.size = size;

				struct datagram error =
					build_error(routers[family], NO_ROUTE, &quote);

				assert_int_equal(send_datagram(firewall, &error) == TP_PASS,
						 protocol == IPPROTO_UDP && size >= ports_end);
			}
		}
	}
}

/* Once as a first packet, and once on a session that is express. */
static void assert_refused(struct firewall *firewall, struct packet packet, enum tp_drop reason,
			   enum icmp_error error, unsigned mtu)
{
	struct datagram sent = build(packet);

	for (unsigned round = 0; round < 2; round++) {
		assert_fate(send_datagram(firewall, &sent), reason);
		assert_true(is_error_about(only_output(firewall), error, mtu, &sent));
		assert_int_equal(firewall->frames[0].link, link_of(packet.from.address));
		forward(firewall, udp(packet.from, packet.to));
		forward(firewall, udp(packet.from, packet.to));
	}
}

static void time_exceeded_quotes_the_packet_as_it_was_sent(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet request = udp(clients[family], servers[family]);
		struct packet reply = udp(servers[family], public[family]);

		request.ttl = reply.ttl = 1;
		assert_refused(firewall, request, TP_DROP_TTL_EXPIRED, TIME_EXCEEDED, 0);
		assert_refused(firewall, reply, TP_DROP_TTL_EXPIRED, TIME_EXCEEDED, 0);
	}
}

static void one_byte_past_the_mtu_gets_too_big(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet packet = udp(clients[family], dmz_hosts[family]);

		packet.size += DMZ_MTU + 1 - build(packet).size;
		assert_refused(firewall, packet, TP_DROP_TOO_BIG, TOO_BIG, DMZ_MTU);
		packet.size--;
		assert_true(passes_as(firewall, packet, public[family], packet.to));
	}
}

static void no_error_is_sent_about_an_error(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct datagram left = forward(firewall, udp(clients[TP_IPV4], servers[TP_IPV4]));
	struct datagram error = build_error(routers[TP_IPV4], NO_ROUTE, &left);

	error.bytes[8] = 1; /* The TTL. */
	seal_header(&error);
	assert_fate(send_datagram(firewall, &error), TP_DROP_TTL_EXPIRED);
	assert_int_equal(firewall->frame_count, 0);
}

static void errors_keep_to_the_configured_rate(UNUSED void **state)
{
	static const unsigned rates[] = {0, 5, 100};
	enum {
		OFFERED = 1000 /* Over two seconds. */
	};

	for (size_t i = 0; i < TP_COUNT(rates); i++) {
		struct firewall *firewall =
			firewall_start("'flow': {'icmp-errors-per-second': %u}", rates[i]);
		unsigned seen = 0;

		for (unsigned sent = 0; sent < OFFERED; sent++) {
			send_packet(firewall, udp(clients[TP_IPV4], end_at("192.0.2.1", 53)));
			seen += firewall->frame_count;
			firewall_wait(firewall, 2);
		}
		assert_in_range(seen, 2 * rates[i], 2 * rates[i] + (rates[i] + 9) / 10);
		assert_int_equal(totals_of(firewall).errors_sent, seen);
		assert_int_equal(totals_of(firewall).errors_suppressed, OFFERED - seen);
	}
}

static void the_firewall_answers_ping_where_the_zone_allows_it(UNUSED void **state)
{
	static const struct end own[] = {{"10.0.1.1", 0}, {"2001:db8:1::1", 0}};
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet request = ping(clients[family], own[family]);
		struct datagram reply = build(answer_to(request));
		unsigned icmp = layout_of(&reply).transport;

		assert_fate(send_packet(firewall, request), TP_PASS);
		assert_true(checksums_hold(only_output(firewall)));
		assert_memory_equal(only_output(firewall)->bytes + icmp, reply.bytes + icmp,
				    reply.size - icmp);
		assert_fate(send_packet(firewall, ping(servers[family], own[family])),
			    TP_DROP_HOST_DENIED);
	}
}

static void a_redirect_is_neither_forwarded_nor_answered(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct datagram left = forward(firewall, udp(clients[TP_IPV4], servers[TP_IPV4]));
	struct datagram redirect = build_error(routers[TP_IPV4], REDIRECT, &left);

	assert_int_not_equal(send_datagram(firewall, &redirect), TP_PASS);
	assert_int_equal(firewall->frame_count, 0);
	assert_int_equal(totals_of(firewall).opened, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(an_error_reaches_the_client_with_its_quote_translated),
		FIREWALL_TEST(a_clients_error_does_not_show_its_address),
		FIREWALL_TEST(an_error_about_a_segment_that_was_never_sent_is_dropped),
		FIREWALL_TEST(an_error_passes_only_if_it_quotes_a_sessions_protocol_and_ports),
		FIREWALL_TEST(time_exceeded_quotes_the_packet_as_it_was_sent),
		FIREWALL_TEST(one_byte_past_the_mtu_gets_too_big),
		FIREWALL_TEST(no_error_is_sent_about_an_error),
		FIREWALL_TEST(errors_keep_to_the_configured_rate),
		FIREWALL_TEST(the_firewall_answers_ping_where_the_zone_allows_it),
		FIREWALL_TEST(a_redirect_is_neither_forwarded_nor_answered),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
