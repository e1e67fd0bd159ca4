#include "pipeline/tunnel/inbound.h"

#include "pipeline/steps.h"
#include "pipeline/tunnel/state.h"

#include <netinet/icmp6.h>

#include <rte_esp.h>

/* ESP on its way in, before its SA is known. */
struct arrival {
	struct rte_mbuf *mbuf;
	const struct tp_interface *ingress;
	uint8_t *network;
	uint32_t length, spi;
	uint16_t esp; /* From `network`. */
	uint8_t family, weight;
};

/* False unless it is ESP, or ESP in UDP. There, IKE begins with an SPI of 0. `transport` must lie
 * inside the `contiguous` bytes of the packet. */
static __rte_always_inline bool find_esp(struct arrival *arrival, uint8_t protocol,
					 unsigned transport, uint32_t contiguous)
{
	const struct rte_udp_hdr *udp = (void *)(arrival->network + transport);

	arrival->esp = (uint16_t)(transport + (protocol == IPPROTO_UDP ? TP_UDP_HEADER : 0));
	if (arrival->esp + sizeof(struct rte_esp_hdr) > contiguous ||
	    (protocol != IPPROTO_ESP &&
	     (protocol != IPPROTO_UDP || udp->dst_port != RTE_BE16(TP_ENCAPSULATION_PORT) ||
	      rte_be_to_cpu_16(udp->dgram_len) != arrival->length - transport)))
		return false;
	arrival->spi = rte_be_to_cpu_32(tp_get32(arrival->network + arrival->esp));
	return arrival->spi != 0;
}

static __rte_always_inline bool read_plain(const struct tp_port_interfaces *port,
					   struct rte_mbuf *mbuf, struct arrival *arrival)
{
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *), *network;
	struct tp_link_header link = tp_step_read_link(port, frame, tp_step_is_tagged(frame));
	enum tp_family family = link.ethertype == tp_ethertype(TP_IPV6) ? TP_IPV6 : TP_IPV4;

	network = frame + link.size;
	*arrival = (struct arrival){mbuf,
				    link.interface,
				    network,
				    tp_header_length(network, family),
				    .family = family,
				    .weight = 1};
	return link.ethertype == tp_ethertype(family) && mbuf->nb_segs == 1 &&
	       link.size + arrival->length <= mbuf->data_len &&
	       find_esp(arrival, tp_header_protocol(network, family), tp_ip_header_size(family),
			arrival->length) &&
	       link.interface && tp_step_is_ours(link.interface, frame) &&
	       arrival->length <= link.interface->receive_limit &&
	       (family == TP_IPV4 ? tp_ipv4_is_plain(network) : network[0] >> 4 == 6);
}

static bool read_parsed(const struct tp_packet *packet, struct arrival *arrival)
{
	uint32_t contiguous = packet->mbuf->data_len - tp_packet_link_size(packet);

	*arrival = (struct arrival){
		packet->mbuf,
		packet->ingress,
		packet->network,
		packet->length,
		.family = tp_packet_family(packet),
		.weight = (uint8_t)tp_ticket_weight(packet->mbuf),
	};
	return !(packet->traits & ~(TP_TRAIT_OPTIONS | TP_TRAIT_REASSEMBLED)) &&
	       find_esp(arrival, packet->tuple.key.protocol, packet->transport,
			RTE_MIN(contiguous, packet->length));
}

/* NULL means that it is not a tunnel's. It may be passing through. */
static __rte_always_inline struct tp_sa *sa_of(const struct tp_keyring *keyring,
					       const struct arrival *arrival)
{
	struct tp_sa *sa = tp_keyring_inbound(keyring, arrival->spi);
	const struct tp_interface *ingress = arrival->ingress;

	return sa && sa->family == arrival->family &&
			       sa->local == tp_header_destination(arrival->network, arrival->family)
						    .value &&
			       sa->router == ingress->router->id && !ingress->bridge &&
			       !ingress->mirror_hop && !tp_is_tunnel(ingress)
		       ? sa
		       : NULL;
}

static struct tp_esp_packet begin(const struct tp_role *role, const struct arrival *arrival,
				  struct tp_sa *sa)
{
	struct rte_mbuf *mbuf = arrival->mbuf;
	unsigned link_size = (unsigned)(arrival->network - rte_pktmbuf_mtod(mbuf, uint8_t *));
	bool is_blocked = tp_lists_blocks(&role->snapshot->lists,
					  tp_header_source(arrival->network, arrival->family));

	mbuf->pkt_len = mbuf->data_len = (uint16_t)(link_size + arrival->length);
	return (struct tp_esp_packet){
		.mbuf = mbuf,
		.sa = sa,
		.verdict = is_blocked ? TP_DROP_BLOCKED : TP_PASS,
		.offset = (uint16_t)(link_size + arrival->esp),
		.traffic_class = tp_header_traffic_class(arrival->network, arrival->family),
	};
}

/* Makes it a frame from its tunnel. The packet's own length is checked as it is received. */
static enum tp_drop frame_inside(struct tp_express *core, const struct tp_esp_packet *opened)
{
	const struct tp_interface *tunnel = &core->role.snapshot->interfaces[opened->sa->interface];
	const struct tp_packet inside = {.mbuf = opened->mbuf,
					 .network = rte_pktmbuf_mtod(opened->mbuf, uint8_t *),
					 .length = opened->mbuf->pkt_len};

	if (unlikely(!tp_is_tunnel(tunnel)))
		return TP_DROP_ESP_UNKNOWN;
	tp_interface_frame(tunnel, &inside, tp_get64(&tunnel->mac), tp_ethertype(opened->family));
	opened->mbuf->port = tunnel->port;
	if (likely(tp_sa_admits(opened->sa, opened->mbuf, inside.network, opened->family)))
		return TP_PASS;
	tp_esp_count(&core->role.pipeline->vpn->cores[core->role.index],
		     &opened->sa->faults[TP_ESP_UNSELECTED], 1);
	return TP_DROP_TUNNEL_SELECTOR;
}

/* Each tunnel's packets keep their order. */
static TP_RARE void receive_by_port(struct tp_express *core, struct rte_mbuf **mbufs,
				    unsigned count)
{
	struct rte_mbuf *burst[TP_BURST];

	while (count > 0) {
		unsigned port = mbufs[0]->port, taken = 0, left = 0;

		for (unsigned i = 0; i < count; i++) {
			if (mbufs[i]->port == port)
				burst[taken++] = mbufs[i];
			else
				mbufs[left++] = mbufs[i];
		}
		tp_express_receive(core, port, burst, taken);
		count = left;
	}
}

/* Each buffer names the port that it came from. */
static void open_and_receive(struct tp_express *core, const struct arrival *arrivals,
			     struct tp_esp_packet *packets, unsigned count)
{
	struct rte_mbuf *inside[TP_BURST];
	unsigned inside_count = 0;

	tp_esp_open(&core->role.pipeline->vpn->cores[core->role.index], packets, count);
	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = packets[i].mbuf;
		enum tp_drop verdict = likely(packets[i].verdict == TP_PASS)
					       ? frame_inside(core, &packets[i])
					       : packets[i].verdict;

		if (likely(verdict == TP_PASS)) {
			core->role.counters->host += arrivals[i].weight;
			inside[inside_count++] = mbuf;
		} else {
			tp_role_note_drop(&core->role, mbuf, mbuf->port, verdict,
					  arrivals[i].weight);
			rte_pktmbuf_free(mbuf);
		}
	}
	receive_by_port(core, inside, inside_count);
}

static TP_INLINE_CALLEES unsigned take_from_burst(struct tp_express *core, unsigned port,
						  struct rte_mbuf **mbufs, unsigned count)
{
	const struct tp_role *role = &core->role;
	const struct tp_keyring *keyring = role->pipeline->vpn->keyring;
	struct arrival arrivals[TP_BURST];
	struct tp_esp_packet packets[TP_BURST];
	unsigned seen = 0, taken = 0, left = 0;

	for (unsigned i = 0; i < count; i++)
		rte_prefetch0(rte_pktmbuf_mtod(mbufs[i], void *));
	for (unsigned i = 0; i < count; i++) {
		if (read_plain(&role->snapshot->ports[port], mbufs[i], &arrivals[seen]))
			rte_prefetch0(&keyring->buckets[TP_INBOUND]
						       [tp_keyring_bucket(arrivals[seen++].spi)]);
		else
			mbufs[left++] = mbufs[i];
	}
	for (unsigned i = 0; i < seen; i++) {
		const struct tp_sa *first = tp_keyring_first(keyring, arrivals[i].spi);

		if (first && (i == 0 || arrivals[i].spi != arrivals[i - 1].spi))
			tp_sa_prefetch(first);
	}
	for (unsigned i = 0; i < seen; i++) {
		const struct arrival arrival = arrivals[i];
		struct tp_sa *sa = sa_of(keyring, &arrival);

		if (unlikely(!sa)) {
			mbufs[left++] = arrival.mbuf;
			continue;
		}
		tp_sa_prefetch_selectors(sa);
		rte_prefetch0(&role->snapshot->interfaces[sa->interface]);
		rte_prefetch0(&role->counters->interfaces[sa->interface]);
		arrival.mbuf->port = (uint16_t)port;
		tp_traffic_add(&role->counters->interfaces[arrival.ingress->id].received,
			       arrival.length);
		packets[taken] = begin(role, &arrival, sa);
		arrivals[taken++] = arrival;
	}
	if (taken > 0)
		open_and_receive(core, arrivals, packets, taken);
	return left;
}

TP_RARE unsigned tp_tunnels_receive(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
				    unsigned count)
{
	return core->role.pipeline->vpn ? take_from_burst(core, port, mbufs, count) : count;
}

/* Over IPv4 the ESP may be fragmented on its way, so only IPv6 has these. */
static bool heed_too_big(const struct tp_role *role, const struct tp_packet *error)
{
	const struct tp_icmp_header *icmp = (void *)tp_packet_transport(error);
	uint8_t protocol = error->tuple.key.protocol;
	unsigned spi = error->quoted_transport + (protocol == IPPROTO_UDP ? TP_UDP_HEADER : 0);
	struct tp_endpoints ends;

	if (tp_packet_family(error) != TP_IPV6 || icmp->type != ICMP6_PACKET_TOO_BIG ||
	    (protocol != IPPROTO_ESP && protocol != IPPROTO_UDP) ||
	    spi + sizeof(uint32_t) > RTE_MIN(error->length, (uint32_t)error->mbuf->data_len -
								    tp_packet_link_size(error)))
		return false;
	tp_tuple_to_endpoints(&error->tuple, &ends);

	struct tp_sa *sa =
		tp_keyring_outbound(role->pipeline->vpn->keyring,
				    rte_be_to_cpu_32(tp_get32(error->network + spi)), ends.source);
	uint32_t mtu = RTE_MAX(rte_be_to_cpu_32(icmp->detail), (uint32_t)TP_IPV6_MIN_MTU);

	if (!sa || sa->local != ends.destination.value ||
	    sa->router != error->ingress->router->id || !tp_step_checksum_holds(role, error))
		return false;
	if (mtu < (tp_load(sa->path_mtu) ?: TP_MAX_MTU))
		tp_store(sa->path_mtu, (uint16_t)mtu);
	return true;
}

TP_RARE bool tp_tunnels_claim(struct tp_express *core, const struct tp_packet *packet)
{
	const struct tp_vpn *vpn = core->role.pipeline->vpn;
	struct arrival arrival;

	if (!vpn)
		return false;
	if (packet->traits & TP_TRAIT_ICMP_ERROR && heed_too_big(&core->role, packet)) {
		core->role.counters->host += tp_ticket_weight(packet->mbuf);
		rte_pktmbuf_free(packet->mbuf);
		return true;
	}
	if (!read_parsed(packet, &arrival) || !sa_of(vpn->keyring, &arrival))
		return false;
	if (rte_pktmbuf_linearize(packet->mbuf) != 0)
		tp_express_drop(core, packet->mbuf, TP_DROP_OVERSIZED);
	else if (core->esp_count == TP_ESP_ROOM)
		tp_express_drop(core, packet->mbuf, TP_DROP_QUEUE_FULL);
	else
		core->esp[core->esp_count++] = packet->mbuf;
	return true;
}

/* A commit may have come in between. */
static bool resume(struct tp_express *core, struct rte_mbuf *mbuf, struct arrival *arrival,
		   struct tp_esp_packet *esp)
{
	struct tp_packet packet;
	enum tp_drop verdict = tp_step_parse_again(&core->role, mbuf, &packet);
	struct tp_sa *sa = verdict == TP_PASS && read_parsed(&packet, arrival)
				   ? sa_of(core->role.pipeline->vpn->keyring, arrival)
				   : NULL;

	if (sa)
		*esp = begin(&core->role, arrival, sa);
	else
		tp_express_drop(core, mbuf, verdict == TP_PASS ? TP_DROP_ESP_UNKNOWN : verdict);
	return sa != NULL;
}

/* Nothing that comes out of a tunnel is claimed, so the list does not grow meanwhile. */
TP_RARE void tp_tunnels_collect(struct tp_express *core)
{
	for (unsigned next = 0; next < core->esp_count;) {
		struct arrival arrivals[TP_BURST];
		struct tp_esp_packet packets[TP_BURST];
		unsigned count = 0;

		for (; next < core->esp_count && count < TP_BURST; next++)
			count += resume(core, core->esp[next], &arrivals[count], &packets[count]);
		open_and_receive(core, arrivals, packets, count);
	}
	core->esp_count = 0;
}
