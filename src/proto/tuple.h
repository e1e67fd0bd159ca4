/* What tells one direction of one flow from all others. Addresses and ports are in wire order.
 *
 * An ICMP query has its identifier as source port and its type as destination port. Its reply has
 * them the other way round, and TP_KEY_ICMP_REPLY, so that no query can pass for a reply. */
#pragma once

#include "base/hash.h"
#include "proto/wire.h"
#include "turnpike/events.h"

enum tp_key_kind {
	TP_KEY_IPV6 = 1 << 0,
	TP_KEY_ICMP_REPLY = 1 << 1,
};

/* For IPv6 the addresses here are zero, and a tp_ipv6_pair has them. */
struct tp_ends {
	rte_be32_t source, destination;
	rte_be16_t source_port, destination_port;
};

struct tp_ipv6_pair {
	uint64_t words[4]; /* The source, then the destination. */
};

union tp_key {
	struct {
		struct tp_ends ends;
		uint16_t scope; /* Where the packet came in. Keys of two scopes never meet. */
		uint8_t protocol;
		uint8_t kind; /* Bits of tp_key_kind. */
	};
	uint64_t words[2];
};

struct tp_tuple {
	union tp_key key;
	struct tp_ipv6_pair ipv6; /* Undefined for IPv4. */
};

/* Whole words are written so that reading them back does not stall on narrower stores. */
static inline void tp_key_set(union tp_key *key, uint64_t addresses, uint32_t ports, uint16_t scope,
			      uint8_t protocol, uint8_t kind)
{
	key->words[0] = addresses;
	key->words[1] =
		ports | (uint64_t)scope << 32 | (uint64_t)protocol << 48 | (uint64_t)kind << 56;
}

static inline struct tp_ipv6_pair tp_ipv6_pair_of(const uint8_t *header)
{
	const uint8_t *from = header + tp_source_offset(TP_IPV6);

	return (struct tp_ipv6_pair){
		{tp_get64(from), tp_get64(from + 8), tp_get64(from + 16), tp_get64(from + 24)}};
}

static inline bool tp_key_equal(const union tp_key *a, const union tp_key *b)
{
	return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1])) == 0;
}

static inline bool tp_ipv6_pair_equal(const struct tp_ipv6_pair *pair, const void *addresses)
{
	uint64_t difference = 0;

	for (unsigned i = 0; i < RTE_DIM(pair->words); i++)
		difference |= pair->words[i] ^
			      tp_get64((const uint8_t *)addresses + i * sizeof(uint64_t));
	return difference == 0;
}

static inline enum tp_family tp_key_family(const union tp_key *key)
{
	return key->kind & TP_KEY_IPV6 ? TP_IPV6 : TP_IPV4;
}

static inline bool tp_key_is_icmp(const union tp_key *key)
{
	return key->protocol == tp_icmp_protocol(tp_key_family(key));
}

static inline bool tp_has_ports(uint8_t protocol)
{
	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP;
}

/* For an IPv4 tuple, which is its key. */
static __rte_always_inline uint64_t tp_key_hash(const struct tp_hash_secret *secret,
						const union tp_key *key)
{
	return tp_hash_finish(secret, tp_hash_term(secret, 0, key->words[0], key->words[1]));
}

static __rte_always_inline uint64_t tp_tuple_hash(const struct tp_hash_secret *secret,
						  const struct tp_tuple *tuple)
{
	tp_u128 sum = tp_hash_term(secret, 0, tuple->key.words[0], tuple->key.words[1]);

	if (tuple->key.kind & TP_KEY_IPV6)
		sum += tp_hash_term(secret, 1, tuple->ipv6.words[0], tuple->ipv6.words[1]) +
		       tp_hash_term(secret, 2, tuple->ipv6.words[2], tuple->ipv6.words[3]);
	return tp_hash_finish(secret, sum);
}

/* Turns a tuple into that of the packets which answer it. */
static inline void tp_tuple_reverse(struct tp_tuple *tuple)
{
	union tp_key *key = &tuple->key;
	uint32_t ports = (uint32_t)key->words[1];

	tp_key_set(key, key->words[0] << 32 | key->words[0] >> 32, ports << 16 | ports >> 16,
		   key->scope, key->protocol,
		   key->kind ^ (tp_key_is_icmp(key) ? TP_KEY_ICMP_REPLY : 0));
	if (key->kind & TP_KEY_IPV6) {
		const uint64_t *old = tuple->ipv6.words;

		tuple->ipv6 = (struct tp_ipv6_pair){{old[2], old[3], old[0], old[1]}};
	}
}

static inline void tp_tuple_to_endpoints(const struct tp_tuple *tuple, struct tp_endpoints *out)
{
	const struct tp_ends *ends = &tuple->key.ends;

	if (tuple->key.kind & TP_KEY_IPV6) {
		out->source = tp_address_read(TP_IPV6, &tuple->ipv6.words[0]);
		out->destination = tp_address_read(TP_IPV6, &tuple->ipv6.words[2]);
	} else {
		out->source = tp_address_read(TP_IPV4, &ends->source);
		out->destination = tp_address_read(TP_IPV4, &ends->destination);
	}
	out->source_port = rte_be_to_cpu_16(ends->source_port);
	out->destination_port = rte_be_to_cpu_16(ends->destination_port);
}

/* The tuple of what a client sends between these endpoints. */
static inline void tp_tuple_from_endpoints(struct tp_tuple *tuple, const struct tp_endpoints *from,
					   uint8_t protocol, uint16_t scope)
{
	uint32_t ports =
		rte_cpu_to_be_32((uint32_t)from->source_port << 16 | from->destination_port);

	if (from->source.family == TP_IPV6) {
		tp_key_set(&tuple->key, 0, ports, scope, protocol, TP_KEY_IPV6);
		tp_address_write(&tuple->ipv6.words[0], from->source);
		tp_address_write(&tuple->ipv6.words[2], from->destination);
	} else {
		uint64_t both =
			(uint64_t)from->source.value << 32 | (uint32_t)from->destination.value;

		tp_key_set(&tuple->key, rte_cpu_to_be_64(both), ports, scope, protocol, 0);
	}
}
