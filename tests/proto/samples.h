/* Packets for tests, put together byte by byte so that they owe nothing to the code under test. */
#pragma once

#include "proto/parse.h"
#include "unit.h"

struct sample {
	uint32_t size;
	uint8_t bytes[TP_IPV6_HEADER + UINT16_MAX]; /* From the IP header on. */
};

struct recipe {
	struct tp_endpoints ends; /* For ICMP: the identifier, and the type. */
	uint8_t protocol, ttl;
	uint16_t identifier;
	unsigned ip_option_size; /* A multiple of 8. IPv6 gets hop-by-hop options. */
	unsigned tcp_option_size; /* So many bytes of `data` belong to the TCP header. */
	const uint8_t *data;
	unsigned data_size;
};

extern struct rte_mempool *sample_buffers;

/* A group's setup, and a test's teardown. */
int start_samples(void **state);
int no_buffer_is_lost(void **state);

struct tp_endpoints random_endpoints(enum tp_family family);
/* TCP, UDP or an echo request, of either family, with or without IP options. */
struct recipe random_recipe(unsigned data_size);
void make_sample(struct sample *out, const struct recipe *recipe);
/* The sum of RFC 1071, in host order. */
uint16_t plain_sum(const uint8_t *bytes, size_t size, uint32_t start);

/* For a packet whose `mbuf` and `network` are set. */
enum tp_drop parse_as(enum tp_family family, struct tp_packet *packet);
/* Puts a sample behind a link header, in as many buffers as it needs. It must parse. */
struct tp_packet receive_sample(const struct sample *sample);
/* Copies a packet out, and frees its buffers. */
void take_sample(struct sample *out, const struct tp_packet *packet);
/* Frees the packet too. */
void assert_packet_is(const struct tp_packet *packet, const struct sample *expected);
