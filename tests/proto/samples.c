#include "samples.h"

#include "dice.h"
#include "eal.h"
#include "runtime/objects.h"

#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>

struct rte_mempool *sample_buffers;
static uint8_t noise[UINT16_MAX];

int start_samples(void **state)
{
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = (uint8_t)roll();
	if (start_eal(state) == 0)
		sample_buffers = tp_buffers_create(4096, RTE_ETHER_MTU);
	return sample_buffers ? 0 : -1;
}

int no_buffer_is_lost(void **state UNUSED)
{
	assert_int_equal(rte_mempool_in_use_count(sample_buffers), 0);
	return 0;
}

struct tp_endpoints random_endpoints(enum tp_family family)
{
	struct tp_endpoints ends = {.source.family = family, .destination.family = family};

	ends.source.value = roll_wide() & tp_family_last(family);
	ends.destination.value = roll_wide() & tp_family_last(family);
	ends.source_port = (uint16_t)roll();
	ends.destination_port = (uint16_t)roll();
	return ends;
}

struct recipe random_recipe(unsigned data_size)
{
	enum tp_family family = roll_below(TP_FAMILIES);
	const uint8_t protocols[] = {IPPROTO_TCP, IPPROTO_UDP, tp_icmp_protocol(family)};
	struct recipe recipe = {.ends = random_endpoints(family), .data_size = data_size};

	recipe.protocol = protocols[roll_below(RTE_DIM(protocols))];
	recipe.ttl = (uint8_t)(2 + roll_below(254));
	recipe.identifier = (uint16_t)roll();
	recipe.ip_option_size = 8 * roll_below(3);
	recipe.data = noise + roll_below(sizeof(noise) - data_size + 1);
	if (!tp_has_ports(recipe.protocol))
		recipe.ends.destination_port = family == TP_IPV4 ? ICMP_ECHO : ICMP6_ECHO_REQUEST;
	return recipe;
}

uint16_t plain_sum(const uint8_t *bytes, size_t size, uint32_t start)
{
	uint64_t sum = start;

	for (size_t i = 0; i < size; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum > UINT16_MAX)
		sum = (sum >> 16) + (sum & UINT16_MAX);
	return (uint16_t)sum;
}

static void put_number(uint8_t *to, unsigned size, tp_u128 number)
{
	for (; size > 0; number >>= 8)
		to[--size] = (uint8_t)number;
}

/* Returns the sum of the addresses. */
static uint16_t write_network(uint8_t *ip, const struct recipe *recipe, unsigned size)
{
	unsigned options = recipe->ip_option_size;

	if (recipe->ends.source.family == TP_IPV6) {
		ip[0] = 0x60;
		put_number(ip + 4, 2, size - TP_IPV6_HEADER);
		ip[6] = options > 0 ? IPPROTO_HOPOPTS : recipe->protocol;
		ip[7] = recipe->ttl;
		put_number(ip + 8, 16, recipe->ends.source.value);
		put_number(ip + 24, 16, recipe->ends.destination.value);
		if (options > 0)
			put_number(ip + TP_IPV6_HEADER, 2,
				   recipe->protocol << 8 | (options / 8 - 1));
		return plain_sum(ip + 8, 32, 0);
	}
	ip[0] = (uint8_t)(0x45 + options / 4);
	put_number(ip + 2, 2, size);
	put_number(ip + 4, 2, recipe->identifier);
	ip[8] = recipe->ttl;
	ip[9] = recipe->protocol;
	put_number(ip + 12, 4, recipe->ends.source.value);
	put_number(ip + 16, 4, recipe->ends.destination.value);
	memset(ip + TP_IPV4_HEADER, IPOPT_NOP, options);
	put_number(ip + 10, 2, UINT16_MAX - plain_sum(ip, TP_IPV4_HEADER + options, 0));
	return plain_sum(ip + 12, 8, 0);
}

/* Returns the place of the checksum. */
static uint8_t *write_transport(uint8_t *header, const struct recipe *recipe, unsigned size)
{
	if (!tp_has_ports(recipe->protocol)) {
		header[0] = (uint8_t)recipe->ends.destination_port;
		put_number(header + 4, 2, recipe->ends.source_port);
		return header + 2;
	}
	put_number(header, 2, recipe->ends.source_port);
	put_number(header + 2, 2, recipe->ends.destination_port);
	if (recipe->protocol == IPPROTO_UDP) {
		put_number(header + 4, 2, size);
		return header + 6;
	}
	header[12] = (uint8_t)((TP_TCP_HEADER + recipe->tcp_option_size) / 4 << 4);
	header[13] = TP_TCP_ACK;
	return header + 16;
}

void make_sample(struct sample *out, const struct recipe *recipe)
{
	unsigned start = tp_ip_header_size(recipe->ends.source.family) + recipe->ip_option_size;
	unsigned header_size = recipe->protocol == IPPROTO_TCP ? TP_TCP_HEADER : TP_UDP_HEADER;
	unsigned size = header_size + recipe->data_size;

	out->size = start + size;
	memset(out->bytes, 0, start + header_size);
	memcpy(out->bytes + start + header_size, recipe->data, recipe->data_size);

	uint32_t pseudo = write_network(out->bytes, recipe, out->size) + recipe->protocol + size;
	uint8_t *checksum = write_transport(out->bytes + start, recipe, size);
	uint16_t sum =
		plain_sum(out->bytes + start, size, recipe->protocol == IPPROTO_ICMP ? 0 : pseudo);

	put_number(checksum, 2,
		   recipe->protocol == IPPROTO_UDP && sum == UINT16_MAX ? sum : UINT16_MAX - sum);
}

enum tp_drop parse_as(enum tp_family family, struct tp_packet *packet)
{
	unsigned link_size = tp_packet_link_size(packet);
	struct tp_extent extent = {packet->mbuf->data_len - link_size,
				   packet->mbuf->pkt_len - link_size};

	packet->traits = 0;
	return tp_parse(packet, family, extent, 0, false);
}

struct tp_packet receive_sample(const struct sample *sample)
{
	struct tp_packet packet = {.mbuf = rte_pktmbuf_alloc(sample_buffers)};
	struct rte_mbuf *last = packet.mbuf;

	packet.network = (uint8_t *)rte_pktmbuf_append(last, RTE_ETHER_HDR_LEN) + RTE_ETHER_HDR_LEN;
	for (uint32_t done = 0, part; done < sample->size; done += part) {
		if (rte_pktmbuf_tailroom(last) == 0) {
			last = rte_pktmbuf_alloc(sample_buffers);
			rte_pktmbuf_chain(packet.mbuf, last);
		}
		part = RTE_MIN(sample->size - done, (uint32_t)rte_pktmbuf_tailroom(last));
		memcpy(rte_pktmbuf_append(packet.mbuf, (uint16_t)part), sample->bytes + done, part);
	}
	assert_int_equal(parse_as(sample->bytes[0] >> 4 == 4 ? TP_IPV4 : TP_IPV6, &packet),
			 TP_PASS);
	return packet;
}

void take_sample(struct sample *out, const struct tp_packet *packet)
{
	const void *bytes = rte_pktmbuf_read(packet->mbuf, tp_packet_link_size(packet),
					     packet->length, out->bytes);

	assert_non_null(bytes);
	out->size = packet->length;
	memmove(out->bytes, bytes, out->size);
	rte_pktmbuf_free(packet->mbuf);
}

void assert_packet_is(const struct tp_packet *packet, const struct sample *expected)
{
	static struct sample found;

	take_sample(&found, packet);
	assert_int_equal(found.size, expected->size);
	assert_memory_equal(found.bytes, expected->bytes, found.size);
}
