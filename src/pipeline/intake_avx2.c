#include "pipeline/intake_avx2.h"

#include "proto/parse_avx2.h"

_Static_assert((int)TP_INTAKE_GROUP == TP_LANES_OF_AVX2, "a frame in each lane");

/* Whether all have the first one's destination, Ethernet type and, if there is one, VLAN. */
TP_AVX2_STEP bool share_a_link(uint8_t *const *frames, bool is_tagged)
{
	const int32_t type = is_tagged ? (int32_t)0xff0fffff : 0xffff;
	const tp_lanes compared = {-1, 0xffff, 0, type, -1, 0xffff, 0, type};
	struct tp_block rows = tp_block_read(frames, 0);
	__m256i first = _mm256_broadcastsi128_si256(_mm256_castsi256_si128(rows.of[0]));
	__m256i differences = {0};

	for (unsigned i = 0; i < RTE_DIM(rows.of); i++)
		differences |= rows.of[i] ^ first;
	return _mm256_testz_si256(differences, (__m256i)compared);
}

TP_AVX2_STEP tp_lanes room_in(struct rte_mbuf *const *mbufs, struct tp_link_header link)
{
	__m128i sizes = _mm_setr_epi16((short)mbufs[0]->data_len, (short)mbufs[1]->data_len,
				       (short)mbufs[2]->data_len, (short)mbufs[3]->data_len,
				       (short)mbufs[4]->data_len, (short)mbufs[5]->data_len,
				       (short)mbufs[6]->data_len, (short)mbufs[7]->data_len);
	tp_lanes room = (tp_lanes)_mm256_cvtepu16_epi32(sizes) - (int32_t)link.size;

	return (tp_lanes)_mm256_min_epi32(
		(__m256i)room, _mm256_set1_epi32((int32_t)link.interface->receive_limit));
}

TP_AVX2_STEP uint32_t total_of(tp_lanes lanes)
{
	__m256i fours = _mm256_hadd_epi32((__m256i)lanes, (__m256i)lanes);
	tp_lanes halves = (tp_lanes)_mm256_hadd_epi32(fours, fours);

	return (uint32_t)(halves[0] + halves[4]);
}

/* A flight's last word: its length, traits and shape. */
TP_AVX2_STEP tp_lanes summaries_of(const struct tp_eight_packets *packets)
{
	_Static_assert(TP_SHAPE_UDP4 == 0 && offsetof(struct tp_flight, shape) ==
						     offsetof(struct tp_flight, length) + 3,
		       "packed below");
	return packets->length | packets->traits << 16 |
	       (packets->is_tcp & TP_ALL(TP_SHAPE_TCP4 << 24));
}

TP_AVX2_STEP bool take_group(const struct tp_role *role, unsigned port, struct rte_mbuf **mbufs,
			     uint8_t *const *frames, bool is_tagged, struct tp_flight *flights)
{
	struct tp_link_header link =
		tp_step_read_link(&role->snapshot->ports[port], frames[0], is_tagged);
	uint8_t *networks[TP_INTAKE_GROUP];
	struct tp_eight_packets packets;

	for (unsigned i = 0; i < TP_INTAKE_GROUP; i++)
		networks[i] = frames[i] + link.size;
	if (link.ethertype != tp_ethertype(TP_IPV4) || !link.interface ||
	    !tp_step_takes(&link, frames[0]) || !share_a_link(frames, is_tagged) ||
	    !tp_parse_eight_ipv4(networks, room_in(mbufs, link), link.interface->scope, &packets))
		return false;

	struct tp_traffic *received = &role->counters->interfaces[link.interface->id].received;
	tp_lanes summaries = summaries_of(&packets);

	received->packets += TP_INTAKE_GROUP;
	received->bytes += total_of(packets.length);
	for (unsigned i = 0; i < RTE_DIM(packets.keys.of); i++)
		_mm256_storeu2_m128i((void *)&flights[i + 4].key, (void *)&flights[i].key,
				     packets.keys.of[i]);
	for (unsigned i = 0; i < TP_INTAKE_GROUP; i++) {
		flights[i].mbuf = mbufs[i];
		flights[i].network = networks[i];
		flights[i].ingress = link.interface;
		tp_put32(&flights[i].length, (uint32_t)summaries[i]);
	}
	return true;
}

TP_AVX2_STEP bool try_group(const struct tp_role *role, unsigned port, struct rte_mbuf **mbufs,
			    struct tp_flight *flights)
{
	uint8_t *frames[TP_INTAKE_GROUP];

	for (unsigned i = 0; i < TP_INTAKE_GROUP; i++)
		frames[i] = rte_pktmbuf_mtod(mbufs[i], uint8_t *);
	return tp_step_is_tagged(frames[0]) ? take_group(role, port, mbufs, frames, true, flights)
					    : take_group(role, port, mbufs, frames, false, flights);
}

TP_NEEDS_AVX2 __attribute__((flatten)) unsigned
tp_intake_avx2(const struct tp_role *role, unsigned port, struct rte_mbuf **mbufs, unsigned count,
	       struct tp_flight *flights)
{
	const struct tp_table table = role->pipeline->table;
	unsigned taken = 0;

	while (count - taken >= TP_INTAKE_GROUP &&
	       try_group(role, port, mbufs + taken, flights + taken))
		taken += TP_INTAKE_GROUP;
	for (struct tp_flight *flight = flights; flight < flights + taken; flight++) {
		tp_flight_aim(flight, &table, tp_key_hash(&table.secret, &flight->key));
		rte_prefetch0(flight->home);
	}
	return taken;
}
