#include "pipeline/emit.h"

#include "pipeline/shaping/mark.h"
#include "pipeline/steps.h"
#include "proto/build.h"
#include "proto/fragment.h"

enum {
	/* Credit counts in thousandths of an error, so that it grows by the rate each millisecond.
	 */
	ERROR_COST = 1000,
	ERROR_BURST_MS = 100,
};

static void flush_link(struct tp_slow_link *link)
{
	if (link->returning.count > 0)
		rte_ring_sp_enqueue_bulk(link->rings.returns, (void **)link->returning.mbufs,
					 link->returning.count, NULL);
	link->returning.count = 0;
}

void tp_emit_flush(struct tp_slow *core)
{
	for (unsigned i = 0; i < core->role.pipeline->express_count; i++)
		flush_link(&core->links[i]);
}

void tp_emit_return(struct tp_slow *core, struct rte_mbuf *mbuf, enum tp_outcome outcome)
{
	struct tp_ticket *ticket = tp_ticket_of(mbuf);
	struct tp_slow_link *link = &core->links[ticket->origin];

	ticket->outcome = outcome;
	if (link->returning.count == TP_BURST)
		flush_link(link);
	link->returning.mbufs[link->returning.count++] = mbuf;
}

TP_RARE void tp_emit_drop(struct tp_slow *core, struct rte_mbuf *mbuf, enum tp_drop reason)
{
	tp_role_note_drop(&core->role, mbuf, mbuf->port, reason, tp_ticket_weight(mbuf));
	tp_emit_return(core, mbuf, TP_OUTCOME_FREE);
}

/* The ring must always have room left for every packet that is away. */
static bool may_make(const struct tp_slow *core, unsigned express_core, unsigned count)
{
	const struct tp_slow_link *link = &core->links[express_core];

	return rte_ring_free_count(link->rings.returns) >=
	       TP_AWAY_LIMIT + link->returning.count + count;
}

bool tp_emit_begin(struct tp_slow *core, unsigned express_core, struct tp_packet *out)
{
	out->mbuf = may_make(core, express_core, 1)
			    ? rte_pktmbuf_alloc(core->role.pipeline->buffers)
			    : NULL;
	if (out->mbuf)
		*tp_ticket_of(out->mbuf) = (struct tp_ticket){.origin = (uint8_t)express_core};
	return out->mbuf != NULL;
}

bool tp_emit_begin_vital(struct tp_slow *core, unsigned express_core, struct tp_packet *out)
{
	if (!tp_emit_begin(core, express_core, out))
		return false;
	tp_mark_set(out->mbuf, (struct tp_mark){.class = TP_OWN_CLASS});
	return true;
}

static rte_be16_t ethertype_of(const struct tp_packet *packet)
{
	if (likely(!(packet->traits & TP_TRAIT_ARP)))
		return tp_ethertype(tp_packet_family(packet));
	return packet->traits & TP_TRAIT_FOREIGN ? tp_get16(packet->network - sizeof(rte_be16_t))
						 : RTE_BE16(RTE_ETHER_TYPE_ARP);
}

static void send_whole(struct tp_slow *core, const struct tp_packet *packet,
		       const struct tp_interface *egress, uint64_t destination)
{
	if (unlikely(egress->mirror_hop)) {
		tp_emit_return(core, packet->mbuf, TP_OUTCOME_FREE);
		return;
	}
	tp_step_frame(core->role.counters, egress, packet, destination, ethertype_of(packet));
	packet->mbuf->port = egress->port;
	tp_emit_return(core, packet->mbuf, TP_OUTCOME_TRANSMIT);
}

/* As large as they came, so that the sender's path MTU discovery holds. */
static unsigned piece_size_for(const struct tp_slow *core, const struct tp_packet *packet,
			       unsigned mtu)
{
	const struct tp_pieces *pieces = &tp_ticket_of(packet->mbuf)->pieces;
	unsigned as_they_came =
		RTE_MAX((unsigned)pieces->largest, tp_minimum_mtu(tp_packet_family(packet)));

	return RTE_MIN(RTE_MIN(mtu, tp_buffer_room(core->role.pipeline->buffers)),
		       pieces->count > 0 ? as_they_came : mtu);
}

/* Makes all of the pieces or none. */
static enum tp_drop split(struct tp_slow *core, const struct tp_packet *packet, unsigned mtu,
			  struct tp_packet *pieces, unsigned *count)
{
	const struct tp_ticket *ticket = tp_ticket_of(packet->mbuf);
	struct tp_splitter splitter = {packet, piece_size_for(core, packet, mtu),
				       ticket->pieces.identifier, 0};

	for (*count = 0; *count < TP_REASSEMBLY_PIECES;) {
		if (!may_make(core, ticket->origin, *count + 1) ||
		    !tp_emit_begin(core, ticket->origin, &pieces[*count]))
			break;
		tp_mark_set(pieces[*count].mbuf, tp_mark_of(packet->mbuf));
		if (!tp_split_next(&splitter, &pieces[(*count)++]))
			return TP_PASS;
	}
	for (unsigned i = 0; i < *count; i++)
		rte_pktmbuf_free(pieces[i].mbuf);
	return *count == TP_REASSEMBLY_PIECES ? TP_DROP_FRAGMENT_INVALID : TP_DROP_NO_BUFFER;
}

static enum tp_drop send_pieces_of(struct tp_slow *core, const struct tp_packet *packet,
				   const struct tp_interface *egress, uint64_t destination)
{
	struct tp_packet pieces[TP_REASSEMBLY_PIECES];
	unsigned count;
	enum tp_drop verdict = split(core, packet, egress->mtu, pieces, &count);

	for (unsigned i = 0; verdict == TP_PASS && i < count; i++)
		send_whole(core, &pieces[i], egress, destination);
	return verdict;
}

static TP_RARE bool send_in_pieces(struct tp_slow *core, const struct tp_packet *packet,
				   const struct tp_interface *egress, uint64_t destination)
{
	enum tp_drop verdict = send_pieces_of(core, packet, egress, destination);

	if (verdict != TP_PASS)
		tp_emit_drop(core, packet->mbuf, verdict);
	else
		tp_emit_return(core, packet->mbuf, TP_OUTCOME_FREE);
	return verdict == TP_PASS;
}

static bool needs_pieces(const struct tp_packet *packet, const struct tp_interface *egress)
{
	return tp_ticket_of(packet->mbuf)->pieces.count > 0 || packet->length > egress->mtu;
}

bool tp_emit_send(struct tp_slow *core, const struct tp_packet *packet,
		  const struct tp_interface *egress, uint64_t destination)
{
	if (needs_pieces(packet, egress))
		return send_in_pieces(core, packet, egress, destination);
	send_whole(core, packet, egress, destination);
	return true;
}

enum tp_drop tp_emit_copy(struct tp_slow *core, const struct tp_packet *packet,
			  const struct tp_interface *egress, uint64_t destination)
{
	const uint8_t *frame = rte_pktmbuf_mtod(packet->mbuf, uint8_t *);
	unsigned link_size = tp_packet_link_size(packet), size = link_size + packet->length;
	struct tp_packet copy = *packet;

	if (needs_pieces(packet, egress))
		return send_pieces_of(core, packet, egress, destination);
	if (size >
	    RTE_MIN(tp_buffer_room(core->role.pipeline->buffers), (unsigned)packet->mbuf->data_len))
		return TP_DROP_TOO_BIG;
	if (!tp_emit_begin(core, tp_ticket_of(packet->mbuf)->origin, &copy))
		return TP_DROP_NO_BUFFER;
	tp_mark_set(copy.mbuf, tp_mark_of(packet->mbuf));
	copy.network =
		(uint8_t *)memcpy(rte_pktmbuf_append(copy.mbuf, (uint16_t)size), frame, size) +
		link_size;
	send_whole(core, &copy, egress, destination);
	return TP_PASS;
}

void tp_emit_answer(struct tp_slow *core, const struct tp_packet *out,
		    const struct tp_packet *about)
{
	struct tp_interface guise;

	tp_emit_send(core, out, tp_way_back(&guise, about), tp_mac_word(tp_packet_sender(about)));
}

enum tp_drop tp_emit_check(const struct tp_packet *packet, const struct tp_interface *egress)
{
	const struct tp_pieces *pieces = &tp_ticket_of(packet->mbuf)->pieces;
	uint32_t size = pieces->count > 0 ? pieces->largest : packet->length;

	if (!tp_step_has_hops_left(packet) && !egress->bridge)
		return TP_DROP_TTL_EXPIRED;
	return size <= egress->mtu || tp_may_fragment(packet) ? TP_PASS : TP_DROP_TOO_BIG;
}

/* Each slow core has an equal share of the rate. */
static bool take_error_credit(struct tp_slow *core)
{
	uint64_t rate = core->role.snapshot->config->flow.icmp_errors_per_second;
	uint64_t cost = (uint64_t)ERROR_COST * core->role.pipeline->slow_count;
	uint64_t earned = (core->role.now_ms - core->error_credit_ms) * rate;

	core->error_credit =
		RTE_MIN(core->error_credit + earned, RTE_MAX(rate * ERROR_BURST_MS, cost));
	core->error_credit_ms = core->role.now_ms;
	if (core->error_credit < cost)
		return false;
	core->error_credit -= cost;
	return true;
}

/* A bridge has no address, and speaks with that of the destination. So does a tunnel where that
 * matters, since the selectors at its other end may cover no address of the firewall's. */
static bool find_speaker(const struct tp_packet *about, enum tp_icmp_error error,
			 struct tp_address *speaker)
{
	const struct tp_interface *ingress = about->ingress;

	*speaker = tp_packet_destination(about);
	if (ingress->bridge || (tp_is_tunnel(ingress) && error == TP_ICMP_TOO_BIG))
		return true;
	return tp_interface_address_for(ingress, tp_packet_source(about), speaker) ||
	       tp_is_tunnel(ingress);
}

static void send_error(struct tp_slow *core, const struct tp_packet *about,
		       enum tp_icmp_error error, unsigned mtu)
{
	struct tp_address source;
	struct tp_packet out;

	if (about->traits & TP_TRAIT_ICMP_ERROR || !find_speaker(about, error, &source))
		return;
	if (!take_error_credit(core) ||
	    !tp_emit_begin(core, tp_ticket_of(about->mbuf)->origin, &out)) {
		core->role.counters->icmp_errors_suppressed++;
		return;
	}
	tp_build_icmp_error(&out, about, source, error, mtu);
	tp_emit_answer(core, &out, about);
	core->role.counters->icmp_errors_sent++;
}

void tp_emit_rejection(struct tp_slow *core, const struct tp_packet *about)
{
	const struct tp_ticket *ticket = tp_ticket_of(about->mbuf);
	uint8_t protocol = about->tuple.key.protocol;
	struct tp_packet out;

	if (protocol != IPPROTO_TCP) {
		send_error(core, about,
			   protocol == IPPROTO_UDP ? TP_ICMP_PORT_UNREACHABLE : TP_ICMP_PROHIBITED,
			   0);
	} else if (tp_emit_begin(core, ticket->origin, &out)) {
		tp_build_tcp_reset(&out, about, ticket->has_cookie ? ticket->cookie + 1 : 0);
		tp_emit_answer(core, &out, about);
	}
}

TP_RARE void tp_emit_refusal(struct tp_slow *core, const struct tp_packet *packet,
			     enum tp_drop reason, unsigned mtu)
{
	/* A client that has had a cookie will not repeat its SYN, and only a reset ends its wait.
	 */
	bool is_owed_reset = tp_ticket_of(packet->mbuf)->has_cookie &&
			     reason != TP_DROP_POLICY_DENY && reason != TP_DROP_BLOCKED;

	switch (is_owed_reset ? TP_DROP_POLICY_REJECT : reason) {
	case TP_DROP_POLICY_REJECT:
		tp_emit_rejection(core, packet);
		break;
	case TP_DROP_NO_ROUTE:
		send_error(core, packet, TP_ICMP_NO_ROUTE, 0);
		break;
	case TP_DROP_NEIGHBOR_UNREACHABLE:
		send_error(core, packet, TP_ICMP_HOST_UNREACHABLE, 0);
		break;
	case TP_DROP_TTL_EXPIRED:
		send_error(core, packet, TP_ICMP_TTL_EXPIRED, 0);
		break;
	case TP_DROP_TOO_BIG:
		send_error(core, packet, TP_ICMP_TOO_BIG, mtu);
		break;
	default:
		break;
	}
	tp_emit_drop(core, packet->mbuf, reason);
}
