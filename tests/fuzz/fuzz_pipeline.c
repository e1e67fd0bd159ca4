/* An input is a story for a new pair of firewalls: a byte for their cores and hosts, one for their
 * configuration, and then steps. A step's zeros mean what a well-behaved host would do.
 *
 * Hosts answer what really came out, so a story gets through NAT and SYN cookies without having to
 * guess a port or a sequence number. */
#include "fuzz/input.h"
#include "fuzz/twins.h"
#include "proto/checksum.h"

enum action {
	OPEN,
	ANSWER, /* A packet that came out. */
	GO_ON, /* After a packet that went in. */
	COMPLAIN, /* With an ICMP error about a packet that came out. */
	DISCOVER,
	PAUSE,
	COMMIT,
	LIST,
	IMPROVISE,
};

enum mishap {
	SHORT_LIFE = 1,
	OPTIONS,
	FRAGMENTS,
	WRONG_LINK,
	/* From here on they are damage. */
	PATCH,
	PATCH_UNMENDED,
	CUT,
	HEADER_CHAIN,
	MISHAPS = 16,
};

struct step {
	uint8_t action;
	uint8_t subject; /* Two hosts, or how many packets ago. */
	uint8_t kind; /* The family, protocol and port; or the flags; or the error. */
	uint8_t size, window, sequence_shift, acknowledged_shift;
	uint8_t train; /* The packets that follow this one, and how they differ. */
	uint8_t mishap, where, what;
	uint8_t is_fragile; /* The lowest bit sets DF. */
};

enum {
	ROUTED_HOSTS = 5,
	FIREWALL_HOSTS = 7,
	NEIGHBOR_HOSTS = 9,
	MOST_IMPROVISED = 600,
};

/* Those behind routers, those without a route, the firewall itself, and its neighbours. */
static const char *const hosts[][TP_FAMILIES] = {
	{"10.1.0.10", "2001:db8:11::10"}, {"198.51.100.7", "2001:db8:ff::7"},
	{"10.2.0.80", "2001:db8:22::80"}, {"198.51.100.8", "2001:db8:ff::8"},
	{"10.1.0.11", "2001:db8:11::11"}, {"192.0.2.1", "2001:db8:99::1"},
	{"224.0.0.1", "ff02::1"},         [FIREWALL_HOSTS] = {"10.0.1.1", "2001:db8:1::1"},
	{"203.0.113.1", "2001:db8:f::1"}, [NEIGHBOR_HOSTS] = {"10.0.1.9", "2001:db8:1::9"},
	{"203.0.113.9", "2001:db8:f::9"}, {"203.0.113.8", "2001:db8:f::8"},
};

static struct twins twins;
static struct packet sent[REMEMBERED];
static unsigned sent_count, host_count, improvised_left;

static const char *host(unsigned number, const struct step *step)
{
	return hosts[number % host_count][step->kind % TP_FAMILIES];
}

/* Half of all bytes give 0. The others span every magnitude, in both directions. */
static uint32_t shift_of(uint8_t byte)
{
	uint32_t magnitude = byte & 128 ? 1U << byte % 32 : 0;

	return byte & 32 ? -magnitude : magnitude;
}

/* Mishaps */

/* Overwrites a byte, and mends the checksums that cover it. */
static void patch(struct datagram *datagram, unsigned offset, uint8_t value)
{
	struct layout layout = layout_of(datagram);
	uint8_t *word = datagram->bytes + (offset & ~1U), protocol = layout.protocol;
	uint8_t *checksum = datagram->bytes + layout.transport +
			    (protocol == IPPROTO_TCP   ? 16
			     : protocol == IPPROTO_UDP ? 6
						       : 2);
	unsigned addresses = tp_source_offset(layout.is_ipv6 ? TP_IPV6 : TP_IPV4);
	uint16_t before = tp_get16(word);

	datagram->bytes[offset] = value;
	if (offset >= (protocol == IPPROTO_ICMP ? layout.transport : addresses) && word != checksum)
		tp_put16(checksum, tp_checksum_adjust(tp_get16(checksum),
						      tp_sum_change(before, tp_get16(word))));
	seal_header(datagram);
}

static void insert_extension_header(struct datagram *datagram, unsigned choice)
{
	static const uint8_t types[] = {IPPROTO_DSTOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT,
					IPPROTO_HOPOPTS};
	struct rte_ipv6_hdr *ip = (void *)datagram->bytes;
	uint8_t *header = (uint8_t *)(ip + 1), empty[8] = {ip->proto};

	memmove(header + sizeof(empty), header, datagram->size - sizeof(*ip));
	memcpy(header, empty, sizeof(empty));
	datagram->size += sizeof(empty);
	ip->payload_len = htons(datagram->size - sizeof(*ip));
	ip->proto = types[choice % TP_COUNT(types)];
}

/* The bits of `what` reverse their order, make them overlap, and lose one. */
static void add_fragments(enum link link, const struct datagram *whole, const struct step *step)
{
	unsigned size = 8 * (1 + step->where), overlap = step->what & 2 ? 8 : 0;
	unsigned count = (whole->size - layout_of(whole).transport + size - 1) / size;

	for (unsigned i = step->what & 4 ? 1 : 0; i < count; i++) {
		struct datagram piece =
			build_fragment(whole, (step->what & 1 ? count - 1 - i : i) * size,
				       size + overlap, step->what / 8);

		twins_add(&twins, link, &piece);
	}
	twins.has_damage |= step->what & 6; /* Its pieces may join those of another datagram. */
}

static void add_datagram(enum link link, struct datagram *datagram, const struct step *step)
{
	enum mishap mishap = step->mishap % MISHAPS;
	bool is_ip = datagram->ethertype != RTE_ETHER_TYPE_ARP;

	twins.has_damage |= mishap >= PATCH && mishap <= HEADER_CHAIN;
	if (mishap == FRAGMENTS && is_ip) {
		add_fragments(link, datagram, step);
		return;
	}
	if (mishap == PATCH && is_ip)
		patch(datagram, step->where % datagram->size, step->what);
	else if (mishap == PATCH || mishap == PATCH_UNMENDED)
		datagram->bytes[step->where % datagram->size] = step->what;
	else if (mishap == CUT)
		datagram->size = step->where % datagram->size;
	else if (mishap == HEADER_CHAIN && datagram->ethertype == RTE_ETHER_TYPE_IPV6)
		for (unsigned i = 0; i <= step->where % 10; i++)
			insert_extension_header(datagram, step->what >> 2 * i);
	twins_add(&twins, link, datagram);
}

static enum link link_for(const char *sender, const struct step *step)
{
	return step->mishap % MISHAPS == WRONG_LINK ? step->where % LINKS : link_of(sender);
}

static void send_alone(struct datagram datagram, const char *sender, const struct step *step)
{
	add_datagram(link_for(sender, step), &datagram, step);
	twins_deliver(&twins, link_for(sender, step));
}

/* Packets */

static void step_address(struct end *end)
{
	struct tp_address address;

	assert_true(tp_address_parse(end->address, &address));
	address.value++;
	*end = end_at(tp_address_text(address).text, end->port);
}

/* A train is more of one flow, or a flood, a scan or a sweep. */
static void advance(struct packet *packet, unsigned train)
{
	switch (train % 8) {
	case 4:
		packet->from.port++;
		break;
	case 5:
		step_address(&packet->from);
		break;
	case 6:
		packet->to.port++;
		break;
	case 7:
		step_address(&packet->to);
		break;
	default:
		packet->sequence += packet->size;
	}
}

static void send_train(struct packet packet, const struct step *step)
{
	static const uint8_t lengths[32] = {[24] = 1, 1, 2, 3, 7, 8, 20, 100};
	enum link link = link_for(packet.from.address, step);

	packet.size = step->size < 224 ? step->size % 64 : (step->size - 224) * 50;
	packet.window = (uint16_t)(~step->window * 257);
	packet.sequence += shift_of(step->sequence_shift);
	packet.acknowledged += shift_of(step->acknowledged_shift);
	packet.mss = packet.flags & SYN ? 1460 - step->where * 5 : 0;
	packet.scale = packet.flags & SYN ? step->what % 16 : 0;
	packet.ttl = step->mishap % MISHAPS == SHORT_LIFE ? step->where % 3 : 64;
	packet.has_options = step->mishap % MISHAPS == OPTIONS;
	packet.may_fragment = !(step->is_fragile & 1);
	for (unsigned i = 0; i <= lengths[step->train / 8]; i++) {
		if (i > 0)
			advance(&packet, step->train);

		struct datagram datagram = build(packet);

		add_datagram(link, &datagram, step);
	}
	sent[sent_count++ % REMEMBERED] = packet;
	twins_deliver(&twins, link);
}

static struct packet first_packet(const struct step *step)
{
	static const uint8_t protocols[] = {IPPROTO_TCP, IPPROTO_UDP,    IPPROTO_ICMP,
					    IPPROTO_GRE, IPPROTO_TCP,    IPPROTO_UDP,
					    IPPROTO_TCP, IPPROTO_UDPLITE};
	static const uint16_t ports[] = {80, 80, 80, 80, 81, 40000, 7, 9};
	struct packet packet =
		syn(end_at(host(step->subject % 16, step), 40000),
		    end_at(host(step->subject / 16 + 1, step), ports[step->kind / 16 % 8]));

	packet.protocol = protocols[step->kind / 2 % 8];
	return packet;
}

static struct packet with_flags(struct packet packet, const struct step *step)
{
	static const uint8_t endings[] = {FIN | ACK, FIN | ACK, RST, RST | ACK};

	if (step->kind >= 192)
		packet.flags = step->kind % 64;
	else if (step->kind >= 128)
		packet.flags = endings[step->kind % TP_COUNT(endings)];
	return packet;
}

static struct packet answer_to_datagram(const struct datagram *datagram)
{
	struct layout layout = layout_of(datagram);
	const struct rte_tcp_hdr *tcp = (const void *)(datagram->bytes + layout.transport);
	struct packet heard = udp(source_of(datagram), destination_of(datagram));

	if (layout.protocol == tp_icmp_protocol(layout.is_ipv6 ? TP_IPV6 : TP_IPV4))
		heard.protocol = IPPROTO_ICMP;
	else
		heard.protocol = tp_has_ports(layout.protocol) ? layout.protocol : IPPROTO_GRE;
	if (heard.protocol == IPPROTO_ICMP)
		heard.from.port = ntohs(((const struct tp_icmp_header *)tcp)->identifier);
	heard.flags = tcp->tcp_flags;
	heard.sequence = ntohl(tcp->sent_seq) + (heard.flags & FIN);
	heard.acknowledged = ntohl(tcp->recv_ack);
	heard.size = (uint16_t)(datagram->size - layout.transport - (tcp->data_off >> 4) * 4);
	return answer_to(heard);
}

static struct packet sequel_to(struct packet packet)
{
	if (!(packet.flags & SYN))
		packet.sequence += packet.size;
	return packet;
}

/* Steps */

/* The place in a ring that `count` entries have been put in. Most choices give the latest. */
static unsigned recent(unsigned count, const struct step *step)
{
	return (count - 1 - (step->subject < 128 ? 0 : step->subject % count)) % REMEMBERED;
}

static void complain(struct datagram about, const struct step *step)
{
	struct end receiver = destination_of(&about);

	about.size = RTE_MIN(about.size, 200U - step->size % 200);
	send_alone(build_error(receiver.address, step->kind % (REDIRECT + 1), &about),
		   receiver.address, step);
}

static void discover(const struct step *step)
{
	const char *neighbor = host(NEIGHBOR_HOSTS + step->subject % 2, step);
	const char *firewall = host(FIREWALL_HOSTS + step->subject % 2, step);
	const uint8_t mac[] = {2, 0, 0, 0, 9, step->size};

	send_alone(build_discovery(step->kind & 2, neighbor, mac, firewall), neighbor, step);
}

static void take_step(const struct step *step);

/* Starting the firewalls costs as much as hundreds of steps, so one step may stand for many. They
 * follow from its bytes, and most of theirs are zero. */
static void improvise(const struct step *theme)
{
	uint64_t seed = tp_get64(theme);
	unsigned count = improvised_left;

	improvised_left = 0;
	while (count-- > 0) {
		struct step step;

		for (uint8_t *byte = (uint8_t *)&step; byte < (uint8_t *)(&step + 1); byte++)
			*byte = random_below(&seed, 2 + theme->what % 8) ? 0
									 : random_below(&seed, 256);
		step.action = random_below(&seed, 256);
		if (step.action % 32 != COMMIT || random_below(&seed, 4) == 0)
			take_step(&step);
	}
}

static void take_step(const struct step *step)
{
	static const enum action actions[32] = {
		OPEN,      ANSWER, GO_ON,  COMPLAIN, DISCOVER, PAUSE,  COMMIT, LIST,
		IMPROVISE, OPEN,   OPEN,   OPEN,     OPEN,     PAUSE,  PAUSE,  COMPLAIN,
		ANSWER,    ANSWER, ANSWER, ANSWER,   ANSWER,   ANSWER, ANSWER, ANSWER,
		ANSWER,    ANSWER, ANSWER, GO_ON,    GO_ON,    GO_ON,  GO_ON,  GO_ON,
	};
	enum action action = twins.heard_count && sent_count ? actions[step->action % 32] : OPEN;
	const struct datagram *heard =
		action == OPEN ? NULL : &twins.heard[recent(twins.heard_count, step)].datagram;

	switch (action) {
	case OPEN:
		return send_train(first_packet(step), step);
	case ANSWER:
		return send_train(with_flags(answer_to_datagram(heard), step), step);
	case GO_ON:
		return send_train(with_flags(sequel_to(sent[recent(sent_count, step)]), step),
				  step);
	case COMPLAIN:
		return complain(*heard, step);
	case DISCOVER:
		return discover(step);
	case PAUSE:
		return twins_wait(&twins, 1U << step->subject % 18);
	case COMMIT:
		return twins_commit(&twins, step->subject);
	case IMPROVISE:
		return improvise(step);
	case LIST:
		return twins_list(&twins, step->kind & 2 ? TP_LIST_FEED : TP_LIST_BLOCKS,
				  step->kind & 4 ? NULL : host(step->subject % ROUTED_HOSTS, step));
	}
}

void fuzz_start(void)
{
	assert_int_equal(start_eal(NULL), 0);
}

void fuzz_one(struct input input)
{
	static const struct setup setups[] = {
		{0},
		{.shared_cores = 1},
		{.express_cores = 2, .slow_cores = 2, .shared_cores = 1},
		{.express_cores = 2, .slow_cores = 2, .shared_cores = 2},
	};
	unsigned setting = take_number(&input, 1);
	struct step step;

	twins_start(&twins, setups[setting % TP_COUNT(setups)], take_number(&input, 1));
	/* Waiting for a neighbour ends the comparison of the twins, so few stories have any. */
	host_count = setting >= 192 ? TP_COUNT(hosts) : NEIGHBOR_HOSTS;
	improvised_left = MOST_IMPROVISED;
	sent_count = 0;
	while (input.size >= sizeof(step)) {
		memcpy(&step, take_bytes(&input, sizeof(step)).bytes, sizeof(step));
		take_step(&step);
	}
	twins_stop(&twins);
}
