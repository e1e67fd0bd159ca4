#include "pipeline/tunnel/outbound.h"

#include "pipeline/outbox.h"
#include "pipeline/steps.h"
#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/state.h"
#include "proto/fragment.h"
#include "vpn/ledger.h"

enum {
	LINK_SIZE = RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN
};

_Static_assert((int)TP_BURST <= (int)TP_CRYPTO_BURST, "an outbox is sealed at once");

static const struct tp_interface *exit_of(const struct tp_role *role, tp_hop hop)
{
	return &role->snapshot->interfaces[tp_hop_interface(hop)];
}

/* The newest that admits it. Several are there for several selectors, and during a rekey. */
static enum tp_drop choose_sa(const struct tp_esp_core *esp, struct tp_esp_packet *packet)
{
	uint8_t *network = rte_pktmbuf_mtod_offset(packet->mbuf, uint8_t *, LINK_SIZE);
	struct tp_sa *newest = packet->sa;

	if (unlikely(!newest))
		return TP_DROP_TUNNEL_DOWN;
	if (unlikely(packet->mbuf->nb_segs > 1) && rte_pktmbuf_linearize(packet->mbuf) != 0)
		return TP_DROP_NO_BUFFER;
	for (; packet->sa; packet->sa = tp_observe(packet->sa->older))
		if (likely(tp_sa_admits(packet->sa, packet->mbuf, network, packet->family)))
			return TP_PASS;
	tp_esp_count(esp, &newest->faults[TP_ESP_UNSELECTED], 1);
	return TP_DROP_TUNNEL_SELECTOR;
}

/* Housekeeping asks for the MAC address of a way that has none. */
static enum tp_drop find_hop(const struct tp_role *role, const struct tp_sa *sa, tp_hop *hop)
{
	tp_hop_id way = tp_load(sa->way);

	*hop = tp_load(role->pipeline->neighbors->hops[way]);
	if (unlikely(way == TP_NO_HOP || exit_of(role, *hop)->mtu == 0 ||
		     tp_is_tunnel(exit_of(role, *hop))))
		return TP_DROP_NO_ROUTE;
	return likely(*hop & TP_HOP_RESOLVED) ? TP_PASS : TP_DROP_NEIGHBOR_UNREACHABLE;
}

static void send_whole(struct tp_express *core, const struct tp_packet *packet, tp_hop hop)
{
	const struct tp_interface *exit = exit_of(&core->role, hop);

	tp_step_frame(core->role.counters, exit, packet, hop,
		      tp_ethertype(tp_packet_family(packet)));
	tp_outbox_put(core, exit->port, packet->mbuf);
}

static TP_RARE bool send_in_pieces(struct tp_express *core, const struct tp_packet *whole,
				   unsigned mtu, tp_hop hop)
{
	struct tp_esp_core *esp = &core->role.pipeline->vpn->cores[core->role.index];
	struct tp_splitter splitter = {whole,
				       RTE_MIN(mtu, tp_buffer_room(core->role.pipeline->buffers)),
				       tp_nonce_identifier(esp->nonce), 0};
	struct tp_packet piece;

	tp_store(esp->nonce, esp->nonce + 1);
	for (bool has_more = true; has_more;) {
		piece.mbuf = rte_pktmbuf_alloc(core->role.pipeline->buffers);
		if (!piece.mbuf)
			return false;
		has_more = tp_split_next(&splitter, &piece);
		send_whole(core, &piece, hop);
	}
	rte_pktmbuf_free(whole->mbuf);
	return true;
}

static enum tp_drop send_sealed(struct tp_express *core, const struct tp_esp_packet *sealed,
				tp_hop hop)
{
	enum tp_family family = sealed->sa->family;
	unsigned mtu = RTE_MIN(exit_of(&core->role, hop)->mtu,
			       tp_load(sealed->sa->path_mtu) ?: UINT32_MAX);
	const struct tp_packet packet = {
		.tuple.key.kind = family == TP_IPV6 ? TP_KEY_IPV6 : 0,
		.mbuf = sealed->mbuf,
		.network = rte_pktmbuf_mtod(sealed->mbuf, uint8_t *),
		.length = sealed->mbuf->pkt_len,
		.transport = (uint16_t)tp_ip_header_size(family),
	};

	if (unlikely(packet.length > mtu))
		return send_in_pieces(core, &packet, mtu, hop) ? TP_PASS : TP_DROP_NO_BUFFER;
	send_whole(core, &packet, hop);
	return TP_PASS;
}

static void begin(const struct tp_keyring *keyring, unsigned port, struct rte_mbuf *mbuf,
		  struct tp_esp_packet *packet)
{
	const uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	bool is_ipv6 = tp_get16(frame + LINK_SIZE - sizeof(rte_be16_t)) == tp_ethertype(TP_IPV6);

	*packet = (struct tp_esp_packet){
		.mbuf = mbuf,
		.sa = tp_observe(keyring->newest[TP_OUTBOUND][tp_tunnel_of_frame(port, frame)]),
		.offset = LINK_SIZE,
		.family = is_ipv6 ? TP_IPV6 : TP_IPV4,
	};
}

static bool has_next_sa(const struct tp_esp_packet *packets, unsigned at)
{
	return packets[at].sa && (at == 0 || packets[at].sa != packets[at - 1].sa);
}

static void prefetch_sas(const struct tp_pipeline *pipeline, const struct tp_esp_packet *packets,
			 unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		if (has_next_sa(packets, i))
			tp_sa_prefetch(packets[i].sa);
	for (unsigned i = 0; i < count; i++) {
		if (has_next_sa(packets, i)) {
			tp_sa_prefetch_selectors(packets[i].sa);
			rte_prefetch0(&pipeline->neighbors->hops[tp_load(packets[i].sa->way)]);
		}
	}
}

static TP_INLINE_CALLEES void seal_and_send(struct tp_express *core, unsigned port,
					    struct rte_mbuf **mbufs, unsigned count)
{
	const struct tp_vpn *vpn = core->role.pipeline->vpn;
	struct tp_esp_core *esp = &vpn->cores[core->role.index];
	struct tp_esp_packet packets[TP_BURST];
	tp_hop hops[TP_BURST] = {0};

	for (unsigned i = 0; i < count; i++)
		begin(vpn->keyring, port, mbufs[i], &packets[i]);
	prefetch_sas(core->role.pipeline, packets, count);
	for (unsigned i = 0; i < count; i++) {
		struct tp_esp_packet *packet = &packets[i];

		packet->verdict = choose_sa(esp, packet);
		if (likely(packet->verdict == TP_PASS))
			packet->verdict = find_hop(&core->role, packet->sa, &hops[i]);
	}
	tp_esp_seal(esp, packets, count);
	for (unsigned i = 0; i < count; i++) {
		enum tp_drop verdict = likely(packets[i].verdict == TP_PASS)
					       ? send_sealed(core, &packets[i], hops[i])
					       : packets[i].verdict;

		if (unlikely(verdict != TP_PASS)) {
			tp_role_note_drop(&core->role, packets[i].mbuf, port, verdict, 1);
			rte_pktmbuf_free(packets[i].mbuf);
		}
	}
}

TP_RARE unsigned tp_tunnels_send(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
				 unsigned count)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;

	if (pipeline->hardware.is_offline)
		return pipeline->outlets.transmit(pipeline->outlets.context, port, core->role.index,
						  mbufs, count);
	seal_and_send(core, port, mbufs, count);
	return count;
}
