#include "pipeline/packets.h"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <stdio.h>
#include <string.h>

enum {
	IPV4_HEADER = 20,
	IPV6_HEADER = 40,
	OPTIONS = 8,
	FRAGMENT_HEADER = 8,
	ICMP_HEADER = 8,
	DONT_FRAGMENT = 0x4000,
	MORE_FRAGMENTS = 0x2000,
	SOLICITATION = 135,
	ADVERTISEMENT = 136,
};

/* Type and code, for IPv4 and IPv6. */
static const uint8_t error_codes[][2][2] = {
	[NO_ROUTE] = {{3, 0}, {1, 0}},         [HOST_UNREACHABLE] = {{3, 1}, {1, 3}},
	[PORT_UNREACHABLE] = {{3, 3}, {1, 4}}, [TIME_EXCEEDED] = {{11, 0}, {3, 0}},
	[TOO_BIG] = {{3, 4}, {2, 0}},          [REDIRECT] = {{5, 1}, {137, 0}},
};

static void put16(uint8_t *at, unsigned value)
{
	at[0] = (uint8_t)(value >> 8);
	at[1] = (uint8_t)value;
}

static void put32(uint8_t *at, uint32_t value)
{
	put16(at, value >> 16);
	put16(at + 2, value);
}

static unsigned get16(const uint8_t *at)
{
	return at[0] << 8 | at[1];
}

static uint32_t get32(const uint8_t *at)
{
	return get16(at) << 16 | get16(at + 2);
}

static bool is_ipv6(const char *address)
{
	return strchr(address, ':') != NULL;
}

static void put_address(uint8_t *at, const char *address)
{
	inet_pton(is_ipv6(address) ? AF_INET6 : AF_INET, address, at);
}

static unsigned sum(unsigned total, const uint8_t *bytes, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		total += i % 2 ? bytes[i] : bytes[i] << 8;
	while (total > 0xffff)
		total = (total & 0xffff) + (total >> 16);
	return total;
}

static unsigned transport_sum(const struct datagram *datagram)
{
	struct layout layout = layout_of(datagram);
	unsigned size = datagram->size - layout.transport, pseudo = 0;

	if (layout.is_ipv6)
		pseudo = sum(layout.protocol + size, datagram->bytes + 8, 32);
	else if (layout.protocol != IPPROTO_ICMP)
		pseudo = sum(layout.protocol + size, datagram->bytes + 12, 8);
	return sum(pseudo, datagram->bytes + layout.transport, size);
}

/* 0 for a protocol without a checksum. */
static unsigned checksum_offset(uint8_t protocol)
{
	if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
		return 2;
	return protocol == IPPROTO_TCP ? 16 : protocol == IPPROTO_UDP ? 6 : 0;
}

void seal_header(struct datagram *datagram)
{
	if (datagram->ethertype != ETHERTYPE_IP)
		return;
	put16(datagram->bytes + 10, 0);
	put16(datagram->bytes + 10, ~sum(0, datagram->bytes, (datagram->bytes[0] & 0xf) * 4));
}

static void set_size(struct datagram *datagram, unsigned size)
{
	datagram->size = size;
	if (datagram->ethertype == ETHERTYPE_IP)
		put16(datagram->bytes + 2, size);
	else
		put16(datagram->bytes + 4, size - IPV6_HEADER);
	seal_header(datagram);
}

static void finish(struct datagram *datagram, const uint8_t *end, bool with_checksum)
{
	set_size(datagram, (unsigned)(end - datagram->bytes));

	struct layout layout = layout_of(datagram);
	unsigned offset = checksum_offset(layout.protocol);
	unsigned checksum = transport_sum(datagram) ^ 0xffff;

	if (with_checksum && offset != 0)
		put16(datagram->bytes + layout.transport + offset,
		      checksum == 0 && layout.protocol == IPPROTO_UDP ? 0xffff : checksum);
}

/* Each of these returns where the next header goes. */
static uint8_t *put_ipv4(struct datagram *datagram, const struct packet *packet)
{
	uint8_t *ip = datagram->bytes;
	unsigned size = IPV4_HEADER + (packet->has_options ? OPTIONS : 0);

	datagram->ethertype = ETHERTYPE_IP;
	ip[0] = 0x40 | size / 4;
	put16(ip + 6, packet->may_fragment ? 0 : DONT_FRAGMENT);
	ip[8] = packet->ttl;
	ip[9] = packet->protocol;
	ip[1] = packet->traffic_class;
	put_address(ip + 12, packet->from.address);
	put_address(ip + 16, packet->to.address);
	memset(ip + IPV4_HEADER, 1, size - IPV4_HEADER); /* No-operation options. */
	return ip + size;
}

static uint8_t *put_ipv6(struct datagram *datagram, const struct packet *packet)
{
	uint8_t *ip = datagram->bytes;
	uint8_t protocol = packet->protocol == IPPROTO_ICMP ? IPPROTO_ICMPV6 : packet->protocol;

	datagram->ethertype = ETHERTYPE_IPV6;
	put16(ip, 0x6000 | packet->traffic_class << 4);
	ip[6] = packet->has_options ? IPPROTO_DSTOPTS : protocol;
	ip[7] = packet->ttl;
	put_address(ip + 8, packet->from.address);
	put_address(ip + 24, packet->to.address);
	if (!packet->has_options)
		return ip + IPV6_HEADER;
	ip[IPV6_HEADER] = protocol;
	return ip + IPV6_HEADER + OPTIONS;
}

static uint8_t *put_ip(struct datagram *datagram, const struct packet *packet)
{
	return (is_ipv6(packet->from.address) ? put_ipv6 : put_ipv4)(datagram, packet);
}

static uint8_t *put_tcp(uint8_t *tcp, const struct packet *packet)
{
	uint8_t *option = tcp + 20;

	put16(tcp, packet->from.port);
	put16(tcp + 2, packet->to.port);
	put32(tcp + 4, packet->sequence);
	put32(tcp + 8, packet->acknowledged);
	tcp[13] = packet->flags;
	put16(tcp + 14, packet->window);
	if (packet->mss != 0) {
		put32(option, 0x02040000 | packet->mss);
		option += 4;
	}
	if (packet->scale != 0) {
		put32(option, 0x01030300 | packet->scale);
		option += 4;
	}
	if (packet->permits_sack) {
		put32(option, 0x01010402);
		option += 4;
	}
	if (packet->sack[0] != packet->sack[1]) {
		put32(option, 0x01050a00); /* Its numbers straddle the checksum's words. */
		put32(option + 3, packet->sack[0]);
		put32(option + 7, packet->sack[1]);
		option[11] = 1;
		option += 12;
	}
	tcp[12] = (uint8_t)((option - tcp) / 4 << 4);
	return option;
}

static uint8_t *put_transport(uint8_t *at, const struct packet *packet)
{
	static const uint8_t echo_types[2][2] = {{8, 0}, {128, 129}};

	switch (packet->protocol) {
	case IPPROTO_TCP:
		return put_tcp(at, packet);
	case IPPROTO_UDP:
		put16(at, packet->from.port);
		put16(at + 2, packet->to.port);
		put16(at + 4, 8 + packet->size);
		return at + 8;
	case IPPROTO_ICMP:
		at[0] = echo_types[is_ipv6(packet->from.address)][packet->is_reply];
		put16(at + 4, packet->is_reply ? packet->to.port : packet->from.port);
		return at + ICMP_HEADER;
	default:
		return at;
	}
}

struct end end_at(const char *address, unsigned port)
{
	struct end end = {.port = (uint16_t)port};

	snprintf(end.address, sizeof(end.address), "%s", address);
	return end;
}

bool same_end(struct end a, struct end b)
{
	return a.port == b.port && strcmp(a.address, b.address) == 0;
}

struct packet udp(struct end from, struct end to)
{
	return (struct packet){from, to, IPPROTO_UDP, .ttl = 64, .size = 32};
}

struct packet syn(struct end from, struct end to)
{
	return (struct packet){from, to, IPPROTO_TCP, .ttl = 64, .flags = SYN, .window = 8192};
}

struct packet ping(struct end from, struct end to)
{
	return (struct packet){from, to, IPPROTO_ICMP, .ttl = 64, .size = 32};
}

struct packet readdressed(struct packet packet, struct end from, struct end to)
{
	packet.from = from;
	packet.to = to;
	return packet;
}

struct packet answer_to(struct packet packet)
{
	struct packet answer = readdressed(packet, packet.to, packet.from);

	answer.is_reply = true;
	answer.flags = packet.flags == SYN ? SYN | ACK : ACK;
	answer.sequence = packet.acknowledged;
	answer.acknowledged = packet.sequence + packet.size + (packet.flags & SYN ? 1 : 0);
	return answer;
}

struct packet one_hop_on(struct packet packet)
{
	packet.ttl--;
	return packet;
}

struct datagram build(struct packet packet)
{
	struct datagram datagram = {0};
	uint8_t *payload = put_transport(put_ip(&datagram, &packet), &packet);

	for (unsigned i = 0; i < packet.size; i++)
		payload[i] = (uint8_t)(i % 251);
	if (packet.payload)
		memcpy(payload, packet.payload, packet.size);
	else if (packet.size >= sizeof(packet.mark))
		put32(payload, packet.mark);
	finish(&datagram, payload + packet.size, !packet.lacks_checksum);
	return datagram;
}

struct datagram build_error(const char *from, enum icmp_error error, const struct datagram *about)
{
	struct datagram datagram = {0};
	struct packet carrier = ping(end_at(from, 0), source_of(about));
	uint8_t *icmp = put_ip(&datagram, &carrier);

	memcpy(icmp, error_codes[error][is_ipv6(from)], 2);
	memcpy(icmp + ICMP_HEADER, about->bytes, about->size);
	finish(&datagram, icmp + ICMP_HEADER + about->size, true);
	return datagram;
}

struct datagram build_fragment(const struct datagram *whole, unsigned start, unsigned size,
			       uint16_t identifier)
{
	struct layout layout = layout_of(whole);
	struct datagram piece = {.ethertype = whole->ethertype};
	unsigned left = whole->size - layout.transport - start, headers = layout.transport;
	bool has_more = size < left;

	memcpy(piece.bytes, whole->bytes, headers);
	if (layout.is_ipv6) {
		piece.bytes[6] = IPPROTO_FRAGMENT;
		piece.bytes[headers] = layout.protocol;
		put16(piece.bytes + headers + 2, start | has_more);
		put32(piece.bytes + headers + 4, identifier);
		headers += FRAGMENT_HEADER;
	} else {
		put16(piece.bytes + 4, identifier);
		put16(piece.bytes + 6, start / 8 | (has_more ? MORE_FRAGMENTS : 0));
	}
	size = has_more ? size : left;
	memcpy(piece.bytes + headers, whole->bytes + layout.transport + start, size);
	set_size(&piece, headers + size);
	return piece;
}

struct datagram build_discovery(bool is_question, const char *from, const uint8_t mac[6],
				const char *to)
{
	if (!is_ipv6(from)) {
		struct datagram arp = {
			ETHERTYPE_ARP, 28, {0, 1, 8, 0, 6, 4, 0, is_question ? 1 : 2}};

		memcpy(arp.bytes + 8, mac, 6);
		put_address(arp.bytes + 14, from);
		put_address(arp.bytes + 24, to);
		return arp;
	}

	struct datagram datagram = {0};
	struct packet carrier = {end_at(from, 0), end_at(to, 0), IPPROTO_ICMP, .ttl = 255};
	uint8_t *icmp = put_ip(&datagram, &carrier);

	icmp[0] = is_question ? SOLICITATION : ADVERTISEMENT;
	icmp[4] = is_question ? 0 : 0x60; /* Solicited, and overriding. */
	put_address(icmp + 8, is_question ? to : from);
	put16(icmp + 24, is_question ? 0x0101 : 0x0201); /* The option for the MAC address. */
	memcpy(icmp + 26, mac, 6);
	finish(&datagram, icmp + 32, true);
	return datagram;
}

struct layout layout_of(const struct datagram *datagram)
{
	const uint8_t *ip = datagram->bytes;

	if (datagram->ethertype == ETHERTYPE_IP)
		return (struct layout){
			.is_fragment = get16(ip + 6) % DONT_FRAGMENT != 0,
			.has_more = get16(ip + 6) & MORE_FRAGMENTS,
			.protocol = ip[9],
			.transport = (ip[0] & 0xf) * 4,
			.start = get16(ip + 6) % MORE_FRAGMENTS * 8,
		};

	struct layout layout = {.is_ipv6 = true, .protocol = ip[6], .transport = IPV6_HEADER};

	if (layout.protocol == IPPROTO_FRAGMENT) {
		layout.is_fragment = true;
		layout.has_more = ip[IPV6_HEADER + 3] & 1;
		layout.start = get16(ip + IPV6_HEADER + 2) & ~7U;
	}
	if (layout.is_fragment || layout.protocol == IPPROTO_DSTOPTS) {
		layout.protocol = ip[IPV6_HEADER];
		layout.transport += FRAGMENT_HEADER;
	}
	return layout;
}

/* `which` is 0 for the source and 1 for the destination. */
static struct end end_of(const struct datagram *datagram, unsigned which)
{
	struct layout layout = layout_of(datagram);
	const uint8_t *address =
		datagram->bytes + (layout.is_ipv6 ? 8 + 16 * which : 12 + 4 * which);
	struct end end = {0};

	inet_ntop(layout.is_ipv6 ? AF_INET6 : AF_INET, address, end.address, sizeof(end.address));
	if (layout.start == 0 && (layout.protocol == IPPROTO_TCP || layout.protocol == IPPROTO_UDP))
		end.port = (uint16_t)get16(datagram->bytes + layout.transport + 2 * which);
	return end;
}

struct end source_of(const struct datagram *datagram)
{
	return end_of(datagram, 0);
}

struct end destination_of(const struct datagram *datagram)
{
	return end_of(datagram, 1);
}

uint32_t mark_of(const struct datagram *datagram)
{
	struct layout layout = layout_of(datagram);
	const uint8_t *transport = datagram->bytes + layout.transport;
	const uint8_t *payload =
		transport + (layout.protocol == IPPROTO_TCP ? (transport[12] >> 4) * 4 : 8);

	return get16(payload) << 16 | get16(payload + 2);
}

struct packet segment_of(const struct datagram *datagram)
{
	const uint8_t *tcp = datagram->bytes + layout_of(datagram).transport;
	const uint8_t *data = tcp + (tcp[12] >> 4) * 4;
	struct packet segment = {
		source_of(datagram),
		destination_of(datagram),
		IPPROTO_TCP,
		.size = (uint16_t)(datagram->bytes + datagram->size - data),
		.flags = tcp[13],
		.window = (uint16_t)get16(tcp + 14),
		.sequence = get32(tcp + 4),
		.acknowledged = get32(tcp + 8),
	};

	for (const uint8_t *option = tcp + 20; option<data; option += *option> 1 ? option[1] : 1) {
		segment.mss = *option == 2 ? (uint16_t)get16(option + 2) : segment.mss;
		segment.scale = *option == 3 ? option[2] : segment.scale;
		segment.permits_sack |= *option == 4;
		for (unsigned i = 0; *option == 5 && i < 2; i++)
			segment.sack[i] = get32(option + 2 + 4 * i);
	}
	return segment;
}

bool checksums_hold(const struct datagram *datagram)
{
	struct layout layout = layout_of(datagram);

	if (!layout.is_ipv6 && sum(0, datagram->bytes, layout.transport) != 0xffff)
		return false;
	return layout.is_fragment || checksum_offset(layout.protocol) == 0 ||
	       transport_sum(datagram) == 0xffff;
}

bool is_error_about(const struct datagram *datagram, enum icmp_error error, unsigned mtu,
		    const struct datagram *about)
{
	struct layout layout = layout_of(datagram);
	const uint8_t *icmp = datagram->bytes + layout.transport;
	unsigned quoted = datagram->size - layout.transport - ICMP_HEADER;

	return layout.protocol == (layout.is_ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP) &&
	       checksums_hold(datagram) &&
	       strcmp(destination_of(datagram).address, source_of(about).address) == 0 &&
	       memcmp(icmp, error_codes[error][layout.is_ipv6], 2) == 0 && get16(icmp + 6) == mtu &&
	       quoted >= layout_of(about).transport + 8 && quoted <= about->size &&
	       memcmp(icmp + ICMP_HEADER, about->bytes, quoted) == 0;
}

bool is_discovery_of(const struct datagram *datagram, bool is_question, const char *address)
{
	const uint8_t *bytes = datagram->bytes;
	uint8_t wanted[16];

	put_address(wanted, address);
	if (!is_ipv6(address))
		return datagram->ethertype == ETHERTYPE_ARP && bytes[7] == (is_question ? 1 : 2) &&
		       memcmp(bytes + (is_question ? 24 : 14), wanted, 4) == 0;
	return datagram->ethertype == ETHERTYPE_IPV6 && bytes[6] == IPPROTO_ICMPV6 &&
	       bytes[IPV6_HEADER] == (is_question ? SOLICITATION : ADVERTISEMENT) &&
	       memcmp(bytes + IPV6_HEADER + 8, wanted, 16) == 0 && checksums_hold(datagram);
}
