#include "fuzz/twins.h"

#include "pipeline/list_change.h"

#include <jansson.h>
#include <netinet/icmp6.h>
#include <stdlib.h>
#include <zlib.h>

enum {
	DENIED_PORT = 7
};

static const struct screening {
	const char *action;
	unsigned threshold;
} screenings[] = {{NULL}, {"drop", 1}, {"drop", 20}, {"alarm", 2}};

static const char *const translations[] = {
	"",
	"'source': [{'name': 's', 'to': ['outside'], 'translate': 'interface'}]",
	"'pools': {'p': {'addresses': ['203.0.113.8', '2001:db8:f::8']}},"
	"'source': [{'name': 's', 'translate': {'pool': 'p'}}]",
	"'destination': [{'name': 'd4', 'destination': ['203.0.113.1'], 'service': ['tcp/80', "
	"'udp/80'],"
	"                 'translate': {'address': '10.2.0.80', 'port': 8080}},"
	"                {'name': 'd6', 'destination': ['2001:db8:f::1'],"
	"                 'translate': {'address': '2001:db8:22::80'}}],"
	"'source': [{'name': 's', 'from': ['inside'], 'translate': 'interface'}]",
};

static const char *const verdicts[] = {
	"'action': 'permit'",
	"'action': 'permit', 'relax': ['syn']",
	"'action': 'permit', 'relax': ['syn', 'sequence']",
	"'action': 'permit', 'from': ['inside']",
};

/* Every screen that there is, alike. On the heap. */
static char *screened_zone(struct screening screening)
{
	json_t *screens = json_object();

#define PLAIN(constant, name, ...) \
	json_object_set_new(screens, name, json_string(screening.action));
#define COUNTING(constant, name, reason, text, least, greatest, usual) \
	json_object_set_new(screens, name, \
			    json_pack("{ss si}", "action", screening.action, "threshold", \
				      (int)RTE_MIN(screening.threshold, (unsigned)(greatest))));

	if (screening.action) {
		TP_SCREEN_LIST(COUNTING, PLAIN)
	}

	json_t *zone = json_pack("{so}", "screens", screens);
	char *text = json_dumps(zone, JSON_COMPACT);

	json_decref(zone);
	return text;
}

/* The table is small, so that a few bursts fill it. */
static char *configuration(unsigned variant, bool has_express)
{
	char *zone = screened_zone(screenings[variant % 4]);
	char *members = tp_format(
		"'dataplane': {'max-sessions': 1024}, 'feeds': {'bad': {}},"
		"'flow': {'timeouts': {'udp': 20, 'tcp-established': 60, 'tcp-closing': 30}},"
		"'zones': {'inside': %s, 'dmz': %s, 'outside': %s}, 'nat': {%s},"
		"'policies': [{'name': 'deny', 'service': ['udp/%d', 'tcp/%d'], 'action': 'deny'},"
		"  {'name': 'feed', 'source': ['feed/bad'], 'action': 'deny', 'log': ['deny']},"
		"  {'name': 'reject', 'service': ['udp/9', 'tcp/9'], 'action': 'reject'},"
		"  {'name': 'rest', %s, 'log': ['close'], 'express': '%s'}]",
		zone, zone, zone, translations[variant / 4 % 4], DENIED_PORT, DENIED_PORT,
		verdicts[variant / 16 % 4], has_express ? "both" : "off");

	free(zone);
	return members;
}

static bool asks_for_neighbor(const struct datagram *datagram)
{
	const uint8_t *bytes = datagram->bytes;

	if (datagram->ethertype == RTE_ETHER_TYPE_ARP)
		return bytes[7] == 1 && memcmp(bytes + 14, bytes + 24, 4) != 0;
	return datagram->ethertype == RTE_ETHER_TYPE_IPV6 && bytes[6] == IPPROTO_ICMPV6 &&
	       bytes[TP_IPV6_HEADER] == ND_NEIGHBOR_SOLICIT;
}

static bool is_blocked(const struct firewall *firewall, struct end end)
{
	struct tp_address address;

	return tp_address_parse(end.address, &address) &&
	       tp_lists_blocks(&firewall->pipeline->snapshot->lists, address);
}

static void check_packet(const struct twins *twins, const struct frame *frame)
{
	const struct datagram *datagram = &frame->datagram;
	enum tp_family family = datagram->ethertype == RTE_ETHER_TYPE_IPV4 ? TP_IPV4 : TP_IPV6;
	uint32_t length = tp_header_length(datagram->bytes, family);

	assert_int_equal(htons(datagram->ethertype), tp_ethertype(family));
	assert_int_equal(datagram->bytes[0] >> 4, family == TP_IPV4 ? 4 : 6);
	assert_int_equal(length, datagram->size);
	assert_in_range(length, 0, frame->link == DMZ ? DMZ_MTU : RTE_ETHER_MTU);
	assert_int_not_equal(datagram->bytes[family == TP_IPV4 ? 8 : 7], 0); /* The hop limit. */
	if (family == TP_IPV4)
		assert_int_equal(rte_ipv4_cksum((const void *)datagram->bytes), 0);
	if (!twins->has_damage) {
		assert_true(checksums_hold(datagram));
		assert_int_not_equal(destination_of(datagram).port, DENIED_PORT);
	}
	if (!twins->may_differ)
		assert_false(is_blocked(twins->firewalls[0], source_of(datagram)));
}

/* Different flows may leave in another order, so this is a sum. */
static uint64_t digest_of_output(const struct firewall *firewall)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < firewall->frame_count; i++) {
		const struct frame *frame = &firewall->frames[i];

		digest += crc32(crc32(frame->link, frame->destination, sizeof(frame->destination)),
				frame->datagram.bytes, frame->datagram.size);
	}
	return digest;
}

static void check_agreement(const struct firewall *with, const struct firewall *without)
{
	struct totals a = totals_of(with), b = totals_of(without);

	assert_memory_equal(a.drops, b.drops, sizeof(a.drops));
	assert_int_equal(a.express + a.slow, b.slow);
	assert_int_equal(session_count(with), session_count(without));
	assert_int_equal(with->frame_count, without->frame_count);
	assert_int_equal(digest_of_output(with), digest_of_output(without));
}

static void check_output(struct twins *twins)
{
	struct firewall *first = twins->firewalls[0];

	for (size_t i = 0; i < first->frame_count; i++) {
		const struct frame *frame = &first->frames[i];

		twins->may_differ |= asks_for_neighbor(&frame->datagram);
		if (frame->datagram.ethertype != RTE_ETHER_TYPE_ARP) {
			check_packet(twins, frame);
			twins->heard[twins->heard_count++ % REMEMBERED] = *frame;
		}
	}
	if (!twins->may_differ)
		check_agreement(first, twins->firewalls[1]);
	firewall_forget(first);
	firewall_forget(twins->firewalls[1]);
}

void twins_start(struct twins *twins, struct setup setup, unsigned variant)
{
	*twins = (struct twins){0};
	for (unsigned i = 0; i < 2; i++) {
		char *members = configuration(variant, i == 0);

		twins->firewalls[i] = firewall_start_with(setup, "%s", members);
		firewall_forget(twins->firewalls[i]);
		free(members);
	}
}

void twins_stop(struct twins *twins)
{
	twins_wait(twins, TP_REASSEMBLY_TIMEOUT_MS);
	stop_firewalls(NULL);
}

void twins_add(struct twins *twins, enum link link, const struct datagram *datagram)
{
	if (twins->bursts[0].count == TP_BURST)
		twins_deliver(twins, link);
	for (unsigned i = 0; i < 2; i++)
		twins->bursts[i].mbufs[twins->bursts[i].count++] =
			firewall_frame(twins->firewalls[i], link, datagram);
}

void twins_deliver(struct twins *twins, enum link link)
{
	for (unsigned i = 0; i < 2; i++) {
		const struct tp_pipeline *pipeline = twins->firewalls[i]->pipeline;

		tp_express_receive(pipeline->express[port_of(link) % pipeline->express_count],
				   port_of(link), twins->bursts[i].mbufs, twins->bursts[i].count);
		twins->bursts[i].count = 0;
		firewall_settle(twins->firewalls[i]);
	}
	check_output(twins);
}

void twins_wait(struct twins *twins, uint64_t ms)
{
	for (unsigned i = 0; i < 2; i++)
		firewall_wait(twins->firewalls[i], ms);
	check_output(twins);
}

void twins_commit(struct twins *twins, unsigned variant)
{
	for (unsigned i = 0; i < 2; i++) {
		char *members = configuration(variant, i == 0);

		firewall_commit(twins->firewalls[i], members);
		free(members);
	}
	check_output(twins);
}

void twins_list(struct twins *twins, enum tp_list_kind kind, const char *address)
{
	struct tp_address_list_builder builder = {0};
	struct tp_address host;

	if (address && tp_address_parse(address, &host))
		tp_address_list_add(&builder, host.family,
				    (struct tp_range){host.value, host.value});

	struct tp_list *list = tp_list_create(kind, "bad", tp_address_list_finish(&builder));

	for (unsigned i = 0; i < 2; i++)
		tp_list_change(twins->firewalls[i]->pipeline, NULL, list,
			       firewall_patience(twins->firewalls[i]));
	tp_list_release(list);
	check_output(twins);
}
