/* The express path changes nothing but speed: two firewalls, one with it and one without, are given
 * the same random traffic, and must send, drop and count the same. */
#include "pipeline/fixture.h"

enum {
	FLOWS = 48,
	FLOWS_PER_BURST = 6,
	ROUNDS = 2500,
	MOST_FRAMES = 1024,
};

enum phase {
	SEND_SYN,
	SEND_SYN_ACK,
	SEND_ACK,
	SEND_DATA,
	SEND_SECOND_FIN,
	SEND_LAST_ACK,
};

/* No two flows share a pair of addresses, so those tell the flows apart on any link. */
struct flow {
	struct packet models[TP_DIRECTIONS]; /* As each side sends. */
	enum phase phase;
	uint32_t next[TP_DIRECTIONS];
	uint8_t scale;
};

struct trial {
	struct firewall *firewalls[2]; /* With the express path, and without. */
	struct flow flows[FLOWS];
	uint64_t seed;
	uint16_t identifier;
	struct tp_batch bursts[2][2]; /* By firewall and port. */
};

/* Hosts on the links are denied. None would answer ARP, and the moment at which a held packet is
 * given up may differ by the short wait for the express path. */
static struct firewall *start(struct setup setup, const char *express)
{
	return firewall_start_with(
		setup,
		"'flow': {'timeouts': {'udp': 20, 'tcp-established': 60, 'tcp-closing': 30},"
		"         'icmp-errors-per-second': 1000000},"
		"'addresses': {'links': ['10.0.0.0/16', '203.0.113.0/24', '2001:db8::/44']},"
		"'policies': ["
		"  {'name': 'from-links', 'source': ['links'], 'action': 'deny'},"
		"  {'name': 'to-links', 'destination': ['links'], 'action': 'deny'},"
		"  {'name': 'deny', 'service': ['udp/7', 'tcp/7'], 'action': 'deny'},"
		"  {'name': 'reject', 'service': ['udp/9', 'tcp/9'], 'action': 'reject'},"
		"  {'name': 'loose', 'service': ['tcp/81'], 'relax': ['syn', 'sequence'],"
		"   'action': 'permit', 'log': ['close'], 'express': '%s'},"
		"  {'name': 'pick-up', 'service': ['tcp/82'], 'relax': ['syn'],"
		"   'action': 'permit', 'log': ['close'], 'express': '%s'},"
		"  {'name': 'rest', 'action': 'permit', 'log': ['close'], 'express': '%s'}],"
		"'nat': {'pools': {'public': {'addresses': ['203.0.113.8', '2001:db8:f::8']}},"
		"        'source': [{'name': 'out', 'to': ['outside'], 'translate': {'pool': "
		"'public'}}]}",
		express, express, express);
}

static uint32_t below(struct trial *trial, uint32_t limit)
{
	return random_below(&trial->seed, limit);
}

static bool one_in(struct trial *trial, uint32_t count)
{
	return below(trial, count) == 0;
}

static struct end numbered(const char *start, unsigned number, unsigned port)
{
	struct end end = {.port = (uint16_t)port};

	snprintf(end.address, sizeof(end.address), "%s%u", start, number + 1);
	return end;
}

/* Half of the flows go outside through NAT, and half into the DMZ's VLAN. */
static void invent_flow(struct trial *trial, unsigned number)
{
	static const char *const starts[TP_FAMILIES][LINKS] = {
		{"10.1.0.", "10.2.0.", "198.51.100."},
		{"2001:db8:11::", "2001:db8:22::", "2001:db8:ff::"},
	};
	static const char *const public[] = {"203.0.113.8", "2001:db8:f::8"};
	static const uint8_t protocols[] = {IPPROTO_TCP, IPPROTO_TCP, IPPROTO_TCP,  IPPROTO_TCP,
					    IPPROTO_UDP, IPPROTO_UDP, IPPROTO_ICMP, IPPROTO_GRE};
	static const uint16_t ports[] = {80, 80, 80, 80, 80, 80, 81, 81, 82, 82, 7, 9};
	unsigned family = number % 2;
	enum link link = number / 2 % 2 ? DMZ : OUTSIDE;
	struct packet *models = trial->flows[number].models;

	models[TP_TO_SERVER] =
		udp(numbered(starts[family][INSIDE], number, 2000 + number),
		    numbered(starts[family][link], number, ports[below(trial, TP_COUNT(ports))]));
	models[TP_TO_SERVER].protocol = protocols[below(trial, TP_COUNT(protocols))];
	models[TP_TO_CLIENT] = answer_to(models[TP_TO_SERVER]);
	if (link == OUTSIDE)
		models[TP_TO_CLIENT].to = end_at(public[family], 2000 + number);
}

static void deliver_bursts(struct trial *trial)
{
	for (unsigned i = 0; i < 2; i++) {
		for (unsigned port = LAN; port <= WAN; port++) {
			const struct tp_pipeline *pipeline = trial->firewalls[i]->pipeline;
			struct tp_batch *burst = &trial->bursts[i][port];

			tp_express_receive(pipeline->express[port % pipeline->express_count], port,
					   burst->mbufs, burst->count);
			burst->count = 0;
		}
	}
}

static void add_to_bursts(struct trial *trial, enum link link, const struct datagram *datagram)
{
	if (trial->bursts[0][port_of(link)].count == TP_BURST)
		deliver_bursts(trial);
	for (unsigned i = 0; i < 2; i++) {
		struct tp_batch *burst = &trial->bursts[i][port_of(link)];

		burst->mbufs[burst->count++] = firewall_frame(trial->firewalls[i], link, datagram);
	}
}

static void write_data_segment(struct trial *trial, struct flow *flow, struct packet *packet)
{
	switch (below(trial, 80)) {
	case 0:
		packet->flags = RST;
		packet->sequence += one_in(trial, 2) ? below(trial, 100000) : 0;
		packet->size = 0;
		flow->phase = one_in(trial, 4) ? SEND_DATA : SEND_SYN;
		break;
	case 1:
		packet->flags = FIN | ACK;
		flow->phase = SEND_SECOND_FIN;
		break;
	case 2: /* The client starts again without a word. */
		flow->phase = SEND_SYN;
		break;
	case 3:
		packet->flags = (uint8_t)below(trial, 64);
		break;
	case 4:
	case 5:
		packet->sequence += below(trial, UINT32_MAX) >> below(trial, 16);
		break;
	case 6:
		packet->acknowledged += below(trial, UINT32_MAX) >> below(trial, 32);
		break;
	case 7:
	case 8: /* A retransmission, perhaps a very late one. */
		packet->sequence -= below(trial, 100000);
		break;
	default:
		break;
	}
}

/* The next segment of a conversation that mostly follows the rules. */
static struct packet next_segment(struct trial *trial, struct flow *flow, unsigned side)
{
	static const uint8_t flags[] = {SYN, SYN | ACK, ACK, ACK, FIN | ACK, ACK};
	struct packet packet = flow->models[side];
	enum phase phase = flow->phase;

	if (phase == SEND_SYN) {
		flow->next[TP_TO_SERVER] = below(trial, UINT32_MAX);
		flow->next[TP_TO_CLIENT] = UINT32_MAX - below(trial, 20000);
		flow->scale = (uint8_t)below(trial, 8);
	}
	packet.flags = flags[phase];
	packet.sequence = flow->next[side];
	packet.acknowledged = flow->next[!side];
	packet.window = one_in(trial, 40) ? 0 : 8000 + below(trial, 50000);
	packet.size = phase == SEND_DATA ? below(trial, one_in(trial, 20) ? 1500 : 400) : 0;
	if (packet.flags & SYN) {
		packet.scale = flow->scale;
		packet.mss = 1460;
	}
	if (phase == SEND_DATA)
		write_data_segment(trial, flow, &packet);
	else
		flow->phase = phase == SEND_LAST_ACK ? SEND_SYN : phase + 1;
	if (packet.sequence == flow->next[side])
		flow->next[side] += packet.size + (packet.flags & (SYN | FIN) ? 1 : 0);
	return packet;
}

static struct packet next_packet(struct trial *trial, struct flow *flow, unsigned side)
{
	struct packet packet = flow->models[side];

	if (packet.protocol == IPPROTO_TCP)
		packet = next_segment(trial, flow, side);
	else
		packet.size = below(trial, one_in(trial, 10) ? 1600 : 200);
	packet.ttl = one_in(trial, 50) ? below(trial, 3) : packet.ttl;
	packet.has_options = one_in(trial, 30);
	packet.may_fragment = one_in(trial, 2);
	packet.lacks_checksum = packet.protocol == IPPROTO_UDP && one_in(trial, 20);
	return packet;
}

static unsigned next_side(struct trial *trial, const struct flow *flow)
{
	if (flow->models[0].protocol != IPPROTO_TCP || flow->phase >= SEND_DATA)
		return below(trial, 2);
	return flow->phase == SEND_SYN_ACK ? TP_TO_CLIENT : TP_TO_SERVER;
}

/* A few packets from one side. Those of the other side would depend on their fate. */
static void add_train(struct trial *trial, struct flow *flow)
{
	unsigned side = next_side(trial, flow);

	do {
		struct packet packet = next_packet(trial, flow, side);
		struct datagram datagram = build(packet);

		if (!one_in(trial, 60)) /* Or else it is lost on its way here. */
			add_to_bursts(trial, link_of(packet.from.address), &datagram);
	} while (flow->phase == SEND_DATA && side == next_side(trial, flow));
}

/* In reverse order, and now and then with a piece that is missing or overlaps. */
static void add_fragments(struct trial *trial, enum link link, const struct datagram *whole)
{
	unsigned size = 8 * (4 + below(trial, 40));
	unsigned count = (whole->size - layout_of(whole).transport + size - 1) / size;

	trial->identifier++;
	while (count-- > 0) {
		struct datagram piece = build_fragment(
			whole, count * size, size + (one_in(trial, 20) ? 8 : 0), trial->identifier);

		if (!one_in(trial, 20))
			add_to_bursts(trial, link, &piece);
	}
}

/* An error from this side, about a packet that it could have received. */
static struct datagram error_from(struct trial *trial, const struct flow *flow, unsigned side)
{
	struct packet received =
		readdressed(flow->models[!side], flow->models[side].to, flow->models[side].from);

	received.sequence = flow->next[!side] + (one_in(trial, 4) ? 1U << 30 : 0);

	struct datagram about = build(received);

	return build_error(received.to.address, below(trial, TOO_BIG + 1), &about);
}

/* These go alone: damage can make a packet another flow's, and errors have no place in a flow. */
static void add_oddity(struct trial *trial, struct flow *flow)
{
	unsigned side = next_side(trial, flow);
	struct packet packet = next_packet(trial, flow, side);
	enum link link = link_of(packet.from.address);

	packet.has_options = false;

	struct datagram datagram = one_in(trial, 4) ? error_from(trial, flow, side) : build(packet);

	switch (below(trial, 5)) {
	case 0:
		add_fragments(trial, link, &datagram);
		return;
	case 1:
		datagram.size = below(trial, datagram.size);
		break;
	case 2:
	case 3:
		datagram.bytes[below(trial, RTE_MIN(datagram.size, 64U))] ^= 1 << below(trial, 8);
		if (one_in(trial, 2))
			seal_header(&datagram);
		break;
	default:
		link = one_in(trial, 4) ? below(trial, LINKS) : link;
		break;
	}
	add_to_bursts(trial, link, &datagram);
}

static bool is_same_flow(const struct frame *a, const struct frame *b)
{
	bool is_ipv6 = a->datagram.ethertype == RTE_ETHER_TYPE_IPV6;
	unsigned addresses = is_ipv6 ? 8 : 12;

	return a->link == b->link && a->datagram.ethertype == b->datagram.ethertype &&
	       memcmp(a->datagram.bytes + addresses, b->datagram.bytes + addresses,
		      is_ipv6 ? 32 : 8) == 0;
}

static void assert_same_frames(const struct firewall *with, const struct firewall *without)
{
	bool is_matched[MOST_FRAMES] = {0};

	assert_int_equal(with->frame_count, without->frame_count);
	assert_in_range(with->frame_count, 0, MOST_FRAMES);
	for (size_t i = 0; i < with->frame_count; i++) {
		const struct frame *frame = &with->frames[i];
		size_t twin = 0;

		while (is_matched[twin] || !is_same_flow(frame, &without->frames[twin]))
			assert_true(++twin < without->frame_count);
		is_matched[twin] = true;
		assert_memory_equal(frame->destination, without->frames[twin].destination, 6);
		assert_int_equal(frame->datagram.size, without->frames[twin].datagram.size);
		assert_memory_equal(frame->datagram.bytes, without->frames[twin].datagram.bytes,
				    frame->datagram.size);
	}
}

static bool is_same_ending(const struct tp_event *a, const struct tp_event *b)
{
	return tp_address_equal(a->original.source, b->original.source) &&
	       tp_address_equal(a->original.destination, b->original.destination) &&
	       a->original.source_port == b->original.source_port && a->opened_ms == b->opened_ms &&
	       a->time_ms == b->time_ms && a->end_reason == b->end_reason &&
	       memcmp(a->packets, b->packets, sizeof(a->packets)) == 0 &&
	       memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

static void assert_same_endings(const struct firewall *with, const struct firewall *without)
{
	assert_int_equal(with->event_count, without->event_count);
	for (size_t i = 0; i < with->event_count; i++)
		for (size_t twin = 0; !is_same_ending(&with->events[i], &without->events[twin]);)
			assert_true(++twin < without->event_count);
}

static void assert_agreement(struct trial *trial)
{
	struct firewall *with = trial->firewalls[0], *without = trial->firewalls[1];
	struct totals a = totals_of(with), b = totals_of(without);

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		if (a.drops[reason] != b.drops[reason])
			fail_msg("%s: %" PRIu64 " with express, %" PRIu64 " without",
				 tp_drop_name(reason), a.drops[reason], b.drops[reason]);
	assert_int_equal(a.express + a.slow, b.slow);
	assert_int_equal(a.opened, b.opened);
	assert_same_frames(with, without);
	assert_same_endings(with, without);
	firewall_forget(with);
	firewall_forget(without);
}

static void play_round(struct trial *trial)
{
	unsigned first = below(trial, FLOWS);
	uint64_t pause_ms = below(trial, one_in(trial, 300) ? 70000 : 30);

	if (one_in(trial, 2))
		add_oddity(trial, &trial->flows[first]);
	else
		for (unsigned i = 0; i < FLOWS_PER_BURST; i++)
			add_train(trial, &trial->flows[(first + i) % FLOWS]);
	deliver_bursts(trial);
	for (unsigned i = 0; i < 2; i++) {
		firewall_settle(trial->firewalls[i]);
		firewall_wait(trial->firewalls[i], pause_ms);
	}
	assert_agreement(trial);
}

static void run_trial(struct setup setup, uint64_t seed)
{
	struct trial trial = {{start(setup, "both"), start(setup, "off")}, .seed = seed};
	unsigned reasons = 0;

	print_message("# seed %" PRIu64 "\n", seed);
	for (unsigned i = 0; i < FLOWS; i++)
		invent_flow(&trial, i);
	for (unsigned round = 0; round < ROUNDS; round++)
		play_round(&trial);
	for (unsigned i = 0; i < 2; i++)
		tp_pipeline_end_sessions(trial.firewalls[i]->pipeline);
	assert_agreement(&trial);

	/* Agreement means little unless the traffic did reach both paths and their checks. */
	struct totals totals = totals_of(trial.firewalls[0]);

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		reasons += totals.drops[reason] > 0;
	assert_in_range(100 * totals.express / totals.received, 33, 100);
	assert_in_range(reasons, 14, TP_DROPS);
	assert_int_equal(totals_of(trial.firewalls[1]).express, 0);
	stop_firewalls(NULL);
}

static void both_paths_agree_on_random_traffic(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= 3; seed++)
		run_trial((struct setup){0}, seed);
}

static void both_paths_agree_on_several_cores(UNUSED void **state)
{
	for (uint64_t seed = 4; seed <= 5; seed++)
		run_trial((struct setup){.express_cores = 2, .slow_cores = 2}, seed);
}

static void both_paths_agree_on_a_core_with_both_roles(UNUSED void **state)
{
	for (uint64_t seed = 6; seed <= 7; seed++)
		run_trial((struct setup){.shared_cores = 1}, seed);
	run_trial((struct setup){.express_cores = 2, .slow_cores = 2, .shared_cores = 1}, 8);
	run_trial((struct setup){.express_cores = 2, .slow_cores = 2, .shared_cores = 2}, 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(both_paths_agree_on_random_traffic),
		FIREWALL_TEST(both_paths_agree_on_several_cores),
		FIREWALL_TEST(both_paths_agree_on_a_core_with_both_roles),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
