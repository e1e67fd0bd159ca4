/* A packet between the stages of a burst, in one cache line.
 *
 * A plain packet has one of four shapes. The stages branch on that once, and then work with a
 * tp_packet that lives in registers and whose family, protocol and offsets are constants. */
#pragma once

#include "pipeline/steps.h"
#include "pipeline/ticket.h"

enum tp_shape {
	TP_SHAPE_UDP4,
	TP_SHAPE_TCP4,
	TP_SHAPE_UDP6,
	TP_SHAPE_TCP6,
	TP_SHAPE_OTHER, /* Not plain. Its tp_packet is among its buffer's findings. */
};

struct tp_flight {
	_Alignas(64) union tp_key key;
	struct rte_mbuf *mbuf;
	uint8_t *network;
	const struct tp_interface *ingress;
	uint64_t hash;
	union {
		const struct tp_bucket *home; /* Until the guess. */
		struct tp_wing *line;
	};
	tp_wing_id wing; /* A guess, as is its line. */
	uint16_t length;
	uint8_t traits, shape;
};

_Static_assert(sizeof(struct tp_flight) == 64, "one line");

static inline bool tp_shape_is_tcp(enum tp_shape shape)
{
	return shape & TP_SHAPE_TCP4;
}

static inline uint8_t tp_shape_protocol(enum tp_shape shape)
{
	return tp_shape_is_tcp(shape) ? IPPROTO_TCP : IPPROTO_UDP;
}

static inline enum tp_family tp_shape_family(enum tp_shape shape)
{
	return shape & TP_SHAPE_UDP6 ? TP_IPV6 : TP_IPV4;
}

static __rte_always_inline void tp_flight_set(struct tp_flight *flight,
					      const struct tp_packet *packet, enum tp_shape shape)
{
	flight->key.words[0] = packet->tuple.key.words[0];
	flight->key.words[1] = packet->tuple.key.words[1];
	flight->mbuf = packet->mbuf;
	flight->network = packet->network;
	flight->ingress = packet->ingress;
	flight->length = (uint16_t)packet->length;
	flight->traits = (uint8_t)packet->traits;
	flight->shape = shape;
}

static __rte_always_inline void tp_flight_aim(struct tp_flight *flight,
					      const struct tp_table *table, uint64_t hash)
{
	flight->hash = hash;
	flight->home = tp_table_home(table, hash);
}

/* A plain packet, but with no more of its tuple than the shape tells. */
static __rte_always_inline struct tp_packet tp_flight_packet(const struct tp_flight *flight,
							     enum tp_shape shape)
{
	enum tp_family family = tp_shape_family(shape);

	return (struct tp_packet){
		.tuple.key.protocol = tp_shape_protocol(shape),
		.tuple.key.kind = family == TP_IPV6 ? TP_KEY_IPV6 : 0,
		.mbuf = flight->mbuf,
		.network = flight->network,
		.ingress = flight->ingress,
		.length = flight->length,
		.transport = (uint16_t)tp_ip_header_size(family),
		.traits = flight->traits,
	};
}

/* Whether the guess at a plain packet's wing is right. */
static __rte_always_inline bool tp_flight_has_wing(const struct tp_table *table,
						   const struct tp_flight *flight,
						   enum tp_shape shape)
{
	return tp_key_equal(&flight->line->key, &flight->key) &&
	       (tp_shape_family(shape) == TP_IPV4 ||
		tp_ipv6_pair_equal(&table->wings6[flight->wing].key,
				   flight->network + tp_source_offset(TP_IPV6)));
}

/* Any packet in full, where a slow core will look for it. */
static inline struct tp_packet *tp_flight_unfold(const struct tp_flight *flight)
{
	struct tp_packet *packet = &tp_findings_of(flight->mbuf)->packet;

	if (flight->shape == TP_SHAPE_OTHER)
		return packet;
	packet->tuple.key = flight->key;
	if (tp_shape_family(flight->shape) == TP_IPV6)
		packet->tuple.ipv6 = tp_ipv6_pair_of(flight->network);
	packet->mbuf = flight->mbuf;
	packet->network = flight->network;
	packet->ingress = flight->ingress;
	packet->length = flight->length;
	packet->transport = (uint16_t)tp_ip_header_size(tp_shape_family(flight->shape));
	packet->traits = flight->traits;
	return packet;
}

/* What the table has for a flight's packet, or 0. */
static inline tp_wing_id tp_flight_wing(const struct tp_table *table,
					const struct tp_flight *flight,
					const struct tp_packet *packet)
{
	return tp_wing_has_key(table, flight->wing, &packet->tuple)
		       ? flight->wing
		       : tp_table_find(table, &packet->tuple, flight->hash);
}
