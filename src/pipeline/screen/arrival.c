#include "pipeline/screen/arrival.h"

#include "pipeline/host/inbound.h"
#include "pipeline/screen/alarm.h"
#include "pipeline/screen/syn_flood.h"
#include "policy/screens.h"

/* Neighbour discovery has no route and no rate: its own lane bounds it. */
enum {
	DISCOVERY = TP_TRAIT_ARP | TP_TRAIT_ND
};

static tp_screen_set of_addresses(const struct tp_packet *packet)
{
	return tp_screens_of_addresses(packet->ingress, tp_packet_source(packet),
				       tp_packet_destination(packet));
}

/* A session's packets count against the host that they really reach, and apart from those without
 * one. So neither new flows nor the hosts that share a NAT address use up another's allowance. */
static uint64_t victim_of(const struct tp_table *table, const struct tp_packet *packet,
			  tp_wing_id wing, enum tp_screen screen)
{
	struct tp_address host = tp_packet_destination(packet);

	if (wing != 0)
		host = tp_address_read(host.family,
				       host.family == TP_IPV4
					       ? (void *)&table->wings[wing].rewritten.destination
					       : &table->wings6[wing].rewritten.words[2]);
	return tp_host_hash(&table->secret, packet->ingress->scope, screen * 2 + (wing != 0),
			    host.value);
}

/* `cell` is the one that has declined to skip the packet, or NULL for a packet that stands alone.
 */
static tp_screen_set of_rate(struct tp_express *core, const struct tp_packet *packet,
			     tp_wing_id wing, enum tp_screen screen, struct tp_sampler_cell *cell)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;

	if (!(packet->ingress->screens >> screen & 1))
		return 0;

	uint64_t victim = victim_of(&pipeline->table, packet, wing, screen);
	uint32_t threshold = packet->ingress->zone->screens.thresholds[screen];
	struct tp_rates *rates = pipeline->screens.rates;
	bool is_admitted = cell ? tp_sampler_admit(&core->sampler, cell, rates, victim, threshold,
						   core->role.now_ms)
				: tp_rates_admit(rates, victim, 1, threshold, core->role.now_ms);

	return is_admitted ? 0 : 1U << screen;
}

/* A datagram in fragments counts towards a flood once, when it is whole. */
static tp_screen_set of_unusual(struct tp_express *core, const struct tp_packet *packet,
				tp_wing_id wing)
{
	tp_screen_set tripped =
		packet->traits & TP_TRAIT_OPTIONS ? tp_screens_of_headers(packet) : 0;

	if (packet->traits & (DISCOVERY | TP_TRAIT_FRAGMENT))
		return tripped;
	if (packet->traits & TP_TRAIT_ICMP_ERROR || tp_key_is_icmp(&packet->tuple.key))
		return tripped | of_rate(core, packet, wing, TP_SCREEN_ICMP_FLOOD, NULL);
	if (packet->tuple.key.protocol == IPPROTO_UDP)
		return tripped | of_rate(core, packet, wing, TP_SCREEN_UDP_FLOOD, NULL);
	return tripped;
}

static __rte_always_inline bool is_bare_syn(const uint8_t *header)
{
	return (((const struct rte_tcp_hdr *)header)->tcp_flags & TP_TCP_CONTROL) == TP_TCP_SYN;
}

/* A wing's key keeps out other zones' packets, so only a zone of several interfaces has to look at
 * each source. The key of an ICMP error is what it quotes. */
static tp_screen_set of_session(const struct tp_express *core, const struct tp_packet *packet,
				tp_wing_id wing)
{
	tp_screen_set tripped = 0;

	if (wing == 0)
		return 0;
	if (packet->ingress->checks_each_source || packet->traits & TP_TRAIT_ICMP_ERROR)
		tripped = of_addresses(packet) & TP_SCREEN_BIT(SPOOFING);
	if (packet->ingress->screens & TP_SCREEN_BIT(SYN_FLOOD) &&
	    packet->traits & TP_TRAIT_TCP_CONTROL && is_bare_syn(tp_packet_transport(packet)) &&
	    tp_syn_comes_too_soon(&core->role, packet, wing))
		tripped |= TP_SCREEN_BIT(SYN_FLOOD);
	return tripped;
}

/* False means that the packet has been dropped. */
static bool survives(struct tp_express *core, const struct tp_packet *packet, tp_screen_set tripped,
		     unsigned weight)
{
	enum tp_drop verdict = tp_alarm_judge(&core->role, packet, tripped);

	if (verdict != TP_PASS) {
		tp_role_note_drop(&core->role, packet->mbuf, core->port, verdict, weight);
		rte_pktmbuf_free(packet->mbuf);
	}
	return verdict == TP_PASS;
}

static void mark_as_taken(struct tp_flight *flight)
{
	flight->mbuf = NULL;
	flight->shape = TP_SHAPE_OTHER;
}

static TP_INLINE_CALLEES void look_closely(struct tp_express *core, struct tp_flight *flight,
					   struct tp_sampler_cell *due)
{
	const struct tp_packet *packet = tp_flight_unfold(flight);
	tp_wing_id wing = tp_flight_wing(&core->role.pipeline->table, flight, packet);
	tp_screen_set tripped = of_session(core, packet, wing);

	if (due)
		tripped |= of_rate(core, packet, wing, TP_SCREEN_UDP_FLOOD, due);
	if (flight->shape == TP_SHAPE_OTHER)
		tripped |= of_unusual(core, packet, wing);
	if (!survives(core, packet, tripped, 1))
		mark_as_taken(flight);
}

/* `address` is part of the destination. */
static __rte_always_inline void count_udp(struct tp_express *core, struct tp_flight *flight,
					  uint32_t address, bool checks_each_source)
{
	struct tp_sampler_cell *cell = tp_sampler_cell(&core->sampler, address);

	if (unlikely(!tp_sampler_skips(cell)))
		look_closely(core, flight, cell);
	else if (checks_each_source)
		look_closely(core, flight, NULL);
}

static __rte_always_inline bool is_plain_syn(const struct tp_flight *flight)
{
	return flight->traits != 0 && tp_shape_is_tcp(flight->shape) &&
	       is_bare_syn(flight->network + tp_ip_header_size(tp_shape_family(flight->shape)));
}

/* The guess at a wing may miss one that lies outside its home bucket. */
static __rte_always_inline bool may_have_wing(const struct tp_express *core,
					      const struct tp_flight *flight)
{
	return flight->wing != 0 ||
	       tp_load(tp_table_home(&core->role.pipeline->table, flight->hash)->passed) != 0;
}

static __rte_always_inline void answer_as(struct tp_express *core, struct tp_flight *flight,
					  enum tp_shape shape)
{
	enum tp_family family = tp_shape_family(shape);
	struct tp_packet packet = tp_flight_packet(flight, shape);

	packet.tuple.key.words[0] = flight->key.words[0];
	packet.tuple.key.words[1] = flight->key.words[1];
	if (family == TP_IPV6)
		packet.tuple.ipv6 = tp_ipv6_pair_of(flight->network);
	/* The key has what the shape tells, which the compiler can no longer see. */
	if (tp_packet_family(&packet) != family || packet.tuple.key.protocol != IPPROTO_TCP)
		__builtin_unreachable();
	if (flight->ingress->screens & (TP_SCREEN_BIT(SPOOFING) | TP_SCREEN_BIT(LAND)) &&
	    flight->ingress->screens &
		    tp_screens_of_addresses(flight->ingress,
					    tp_header_source(flight->network, family),
					    tp_header_destination(flight->network, family)))
		return;
	if (tp_answer_flood(core, &packet, family))
		mark_as_taken(flight);
}

/* Dropping costs half of what answering does, and open sessions come first. Clients try again. */
static void shed(struct tp_express *core, struct tp_flight *flight)
{
	tp_role_note_drop(&core->role, flight->mbuf, core->port, TP_DROP_SYN_FLOOD, 1);
	rte_pktmbuf_free(flight->mbuf);
	mark_as_taken(flight);
}

/* In a flood most SYNs end here, by code for their shape alone. The others meet all the same checks
 * later, as new flows. */
static TP_INLINE_CALLEES void screen_syn(struct tp_express *core, struct tp_flight *flight)
{
	if (may_have_wing(core, flight))
		look_closely(core, flight, NULL);
	else if (!tp_zone_gets_cookies(&core->role, flight->ingress) ||
		 (unlikely(flight->ingress->has_tap) &&
		  tp_host_admits(&core->role, tp_flight_unfold(flight))))
		return;
	else if (core->is_swamped)
		shed(core, flight);
	else if (flight->shape == TP_SHAPE_TCP4)
		answer_as(core, flight, TP_SHAPE_TCP4);
	else
		answer_as(core, flight, TP_SHAPE_TCP6);
}

/* For a run of flights from one interface, whose screens are constants here. Returns its end. */
static __rte_always_inline struct tp_flight *screen_run(struct tp_express *core,
							struct tp_flight *flight,
							const struct tp_flight *end,
							bool counts_udp, bool checks_each_source)
{
	const struct tp_interface *ingress = flight->ingress;

	do {
		if (likely(counts_udp && flight->shape == TP_SHAPE_UDP4))
			count_udp(core, flight, flight->key.ends.destination, checks_each_source);
		else if (counts_udp && flight->shape == TP_SHAPE_UDP6)
			count_udp(core, flight, tp_get32(flight->network + TP_IPV6_HEADER - 4),
				  checks_each_source);
		else if (unlikely(is_plain_syn(flight)))
			screen_syn(core, flight);
		else if (checks_each_source || unlikely(flight->shape == TP_SHAPE_OTHER))
			look_closely(core, flight, NULL);
	} while (++flight < end && likely(flight->ingress == ingress));
	return flight;
}

TP_INLINE_CALLEES void tp_screen_burst(struct tp_express *core, struct tp_flight *flight,
				       const struct tp_flight *end)
{
	while (flight < end) {
		bool counts_udp = flight->ingress->screens & TP_SCREEN_BIT(UDP_FLOOD);

		if (unlikely(flight->ingress->checks_each_source))
			flight = screen_run(core, flight, end, counts_udp, true);
		else if (counts_udp)
			flight = screen_run(core, flight, end, true, false);
		else
			flight = screen_run(core, flight, end, false, false);
	}
}

TP_INLINE_CALLEES bool tp_screen_new_flow(struct tp_express *core, struct tp_packet *packet)
{
	if (packet->traits & DISCOVERY)
		return true;
	if (!survives(core, packet, of_addresses(packet), tp_ticket_weight(packet->mbuf)))
		return false;
	return !(packet->ingress->screens & TP_SCREEN_BIT(SYN_FLOOD)) ||
	       packet->tuple.key.protocol != IPPROTO_TCP ||
	       packet->traits & (TP_TRAIT_FRAGMENT | TP_TRAIT_ICMP_ERROR) ||
	       (unlikely(packet->ingress->has_tap) && tp_host_admits(&core->role, packet)) ||
	       tp_screen_handshake(core, packet);
}

bool tp_screen_datagram(struct tp_express *core, struct tp_packet *packet, tp_wing_id wing)
{
	tp_screen_set tripped = of_session(core, packet, wing) | of_unusual(core, packet, wing);

	return survives(core, packet, tripped, tp_ticket_weight(packet->mbuf)) &&
	       (wing != 0 || tp_screen_new_flow(core, packet));
}
