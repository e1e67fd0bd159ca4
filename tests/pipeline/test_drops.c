/* A packet that is dropped for what it is, is counted once and under its true reason. */
#include "pipeline/fixture.h"

/* A sound UDP packet with options, from the inside, with one byte of its frame changed. */
static const struct damage {
	enum tp_family family;
	int offset; /* From the IP header. */
	uint8_t value;
	enum tp_drop reason;
} damages[] = {
	{TP_IPV4, -14, 0x04, TP_DROP_OTHER_MAC},
	{TP_IPV4, -2, 0x88, TP_DROP_NOT_IP},
	{TP_IPV4, -2, 0x81, TP_DROP_NO_INTERFACE}, /* A tag of an unknown VLAN. */
	{TP_IPV4, 0, 0x57, TP_DROP_MALFORMED}, /* The version. */
	{TP_IPV4, 0, 0x44, TP_DROP_MALFORMED}, /* The header's length. */
	{TP_IPV4, 2, 1, TP_DROP_MALFORMED}, /* The total length. */
	{TP_IPV4, 20, 131, TP_DROP_MALFORMED}, /* An option of length 1. */
	{TP_IPV4, 33, 7, TP_DROP_MALFORMED}, /* The UDP length. */
	{TP_IPV4, 50, 0xff, TP_DROP_BAD_CHECKSUM},
	{TP_IPV6, 0, 0x40, TP_DROP_MALFORMED},
	{TP_IPV6, 4, 1, TP_DROP_MALFORMED},
	{TP_IPV6, 41, 200, TP_DROP_MALFORMED}, /* The extension header's length. */
	{TP_IPV6, 70, 0xff, TP_DROP_BAD_CHECKSUM},
};

static const struct misfit {
	const char *from, *to;
	uint16_t size;
	enum tp_drop reason;
} misfits[] = {
	{"10.1.0.10", "198.51.100.7", 1600, TP_DROP_OVERSIZED},
	{"10.1.0.10", "224.0.0.9", 0, TP_DROP_BAD_ADDRESS},
	{"10.1.0.10", "127.0.0.1", 0, TP_DROP_BAD_ADDRESS},
	{"10.1.0.10", "10.0.2.255", 0, TP_DROP_BAD_ADDRESS},
	{"10.0.1.1", "198.51.100.7", 0, TP_DROP_BAD_ADDRESS},
	{"fe80::9", "2001:db8:11::10", 0, TP_DROP_BAD_ADDRESS},
	{"10.1.0.10", "10.0.1.1", 0, TP_DROP_HOST_DENIED},
};

/* The reasons that take more than one packet or a configuration, by the file that tests them. */
static const enum tp_drop tested_elsewhere[] = {
	TP_DROP_UNKNOWN_STATION,
	TP_DROP_TENANT_SESSIONS,
	TP_DROP_TENANT_RATE,
	/* test_fragments.c */
	TP_DROP_FRAGMENT_INVALID,
	TP_DROP_FRAGMENT_TIMEOUT,
	TP_DROP_FRAGMENT_EVICTED,
	/* test_screens.c */
	TP_DROP_HEADER_CHAIN,
	TP_DROP_IP_OPTIONS,
	TP_DROP_SPOOFED,
	TP_DROP_LAND,
	TP_DROP_UDP_FLOOD,
	TP_DROP_ICMP_FLOOD,
	TP_DROP_PORT_SCAN,
	TP_DROP_ADDRESS_SWEEP,
	TP_DROP_SOURCE_SESSIONS,
	TP_DROP_DESTINATION_SESSIONS,
	/* test_tunnels.c */
	TP_DROP_TUNNEL_DOWN,
	TP_DROP_TUNNEL_SELECTOR,
	TP_DROP_ESP_UNKNOWN,
	TP_DROP_ESP_REPLAYED,
	TP_DROP_ESP_FORGED,
	/* test_syn_cookies.c */
	TP_DROP_SYN_FLOOD,
	/* test_icmp.c */
	TP_DROP_ICMP_UNRELATED,
	TP_DROP_TTL_EXPIRED,
	TP_DROP_TOO_BIG,
	/* test_ips.c */
	TP_DROP_TCP_OVERLAP,
	TP_DROP_IPS,
	TP_DROP_INSPECTION_OVERFLOW,
	/* test_host.c */
	TP_DROP_HOST_RATE,
	/* test_mirror.c */
	TP_DROP_MIRRORED,
	/* test_access.c */
	TP_DROP_SIGN_IN_NEEDED,
	/* test_shaping.c */
	TP_DROP_BANDWIDTH,
	/* test_filter.c */
	TP_DROP_FILTER,
	/* test_gateways.c */
	TP_DROP_GATEWAY,
	/* test_lists.c */
	TP_DROP_BLOCKED,
	/* test_nat.c */
	TP_DROP_NAT_EXHAUSTED,
	TP_DROP_SESSION_CLASH,
	/* test_overload.c */
	TP_DROP_TABLE_FULL,
	TP_DROP_NEIGHBOR_QUEUE_FULL,
	TP_DROP_NEIGHBOR_TABLE_FULL,
	TP_DROP_NEW_FLOW_SHED,
	TP_DROP_QUEUE_FULL,
	TP_DROP_NO_BUFFER,
	TP_DROP_TRANSMIT_FULL,
	/* test_standby.c */
	TP_DROP_STANDBY,
	/* test_worker.c */
	TP_DROP_FROM_DISABLED_PORT,
	TP_DROP_PORT_DISABLED,
	/* system/test_xdp.py */
	TP_DROP_XDP_FEED,
	TP_DROP_XDP_UNPOLLED,
	/* test_routing.c */
	TP_DROP_NO_ROUTE,
	TP_DROP_DISCARD_ROUTE,
	TP_DROP_NO_RETURN_ROUTE,
	TP_DROP_NEIGHBOR_UNREACHABLE,
	/* test_sessions.c */
	TP_DROP_POLICY_DENY,
	TP_DROP_POLICY_REJECT,
	/* test_tcp.c */
	TP_DROP_TCP_FLAGS,
	TP_DROP_TCP_NO_SESSION,
	TP_DROP_TCP_STATE,
	TP_DROP_TCP_WINDOW,
};

static struct datagram with_options(enum tp_family family)
{
	struct packet packet = udp(clients[family], servers[family]);

	packet.has_options = true;
	return build(packet);
}

static void send_damaged(struct firewall *firewall)
{
	for (size_t i = 0; i < TP_COUNT(damages); i++) {
		const struct damage *damage = &damages[i];
		struct datagram datagram = with_options(damage->family);

		if (damage->offset >= 0)
			datagram.bytes[damage->offset] = damage->value;
		seal_header(&datagram);

		struct rte_mbuf *mbuf = firewall_frame(firewall, INSIDE, &datagram);

		*rte_pktmbuf_mtod_offset(mbuf, uint8_t *, RTE_ETHER_HDR_LEN + damage->offset) =
			damage->value;
		assert_fate(send_frame(firewall, LAN, mbuf), damage->reason);
	}
}

static void send_misfits(struct firewall *firewall)
{
	for (size_t i = 0; i < TP_COUNT(misfits); i++) {
		struct packet packet =
			udp(end_at(misfits[i].from, 40000), end_at(misfits[i].to, 80));

		packet.size = misfits[i].size;
		assert_fate(send_packet(firewall, packet), misfits[i].reason);
	}
}

static void send_source_routed(struct firewall *firewall)
{
	struct datagram ipv4 = with_options(TP_IPV4), ipv6 = with_options(TP_IPV6);

	memcpy(ipv4.bytes + 20, (const uint8_t[]){131, 7, 4}, 3);
	seal_header(&ipv4);
	assert_fate(send_on(firewall, INSIDE, &ipv4), TP_DROP_SOURCE_ROUTE);
	ipv6.bytes[6] = IPPROTO_ROUTING;
	ipv6.bytes[43] = 1; /* Segments left. */
	assert_fate(send_on(firewall, INSIDE, &ipv6), TP_DROP_SOURCE_ROUTE);
}

static void every_reason_has_a_packet_that_earns_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	send_damaged(firewall);
	send_misfits(firewall);
	send_source_routed(firewall);

	struct totals totals = totals_of(firewall);

	assert_int_equal(totals.dropped, totals.received);
	for (size_t i = 0; i < TP_COUNT(tested_elsewhere); i++)
		totals.drops[tested_elsewhere[i]]++;
	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		if (totals.drops[reason] == 0)
			fail_msg("no test produces %s", tp_drop_name(reason));
}

static void a_frame_cut_short_anywhere_is_malformed_on_an_open_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct datagram whole = build(udp(dmz_hosts[family], servers[family]));

		assert_fate(send_datagram(firewall, &whole), TP_PASS);
		for (unsigned cut = 1; cut <= RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + whole.size;
		     cut++) {
			struct rte_mbuf *mbuf = firewall_frame(firewall, DMZ, &whole);

			rte_pktmbuf_trim(mbuf, cut);
			assert_fate(send_frame(firewall, LAN, mbuf), TP_DROP_MALFORMED);
		}
	}
}

static void the_express_path_checks_the_ip_checksum(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct datagram datagram = build(udp(clients[TP_IPV4], servers[TP_IPV4]));

	send_datagram(firewall, &datagram);
	send_datagram(firewall, &datagram);
	assert_int_equal(totals_of(firewall).express, 1);
	datagram.bytes[10] ^= 1;
	assert_fate(send_datagram(firewall, &datagram), TP_DROP_BAD_CHECKSUM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(every_reason_has_a_packet_that_earns_it),
		FIREWALL_TEST(a_frame_cut_short_anywhere_is_malformed_on_an_open_session),
		FIREWALL_TEST(the_express_path_checks_the_ip_checksum),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
