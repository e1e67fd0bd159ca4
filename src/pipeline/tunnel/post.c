#include "pipeline/tunnel/post.h"

#include "base/heap.h"
#include "pipeline/emit.h"
#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/state.h"
#include "pipeline/tunnel/way.h"
#include "proto/build.h"
#include "proto/checksum.h"

#include <stdlib.h>

enum {
	MOST_WAITING = 4096,
	KEEPALIVE = 0xff, /* RFC 3948, 2.3 */
};

/* What a frame of the rings holds. */
struct envelope {
	struct tp_endpoints ends;
	tp_hop hop; /* Of one that is going out. */
	uint8_t payload[];
};

struct tp_letter {
	struct tp_letter *next;
	uint64_t until_ms;
	tp_hop_id hop;
	struct tp_endpoints ends;
	size_t size;
	uint8_t payload[];
};

static struct tp_tap_frame *reserve(struct tp_frames *frames, size_t payload_size)
{
	uint32_t size = (uint32_t)(sizeof(struct envelope) + payload_size);
	struct tp_tap_frame *frame = tp_frames_reserve(frames, size);

	if (frame)
		frame->size = size;
	return frame;
}

static struct tp_datagram datagram_in(const struct tp_tap_frame *frame)
{
	const struct envelope *envelope = (const void *)frame->bytes;

	return (struct tp_datagram){envelope->ends,
				    {envelope->payload, frame->size - sizeof(*envelope)}};
}

static enum tp_drop copy_in(const struct tp_role *role, const struct tp_packet *packet,
			    unsigned offset, size_t size)
{
	struct tp_vpn *vpn = role->pipeline->vpn;
	struct tp_sender sender = {tp_claimant_of(&role->pipeline->table.secret, packet).source,
				   packet->ingress->id};

	if (size > TP_LARGEST_IKE_DATAGRAM)
		return TP_DROP_OVERSIZED;
	if (!tp_allowance_admit(&vpn->allowance, sender, TP_IKE_RATE, role->now_ms))
		return TP_DROP_HOST_RATE;

	struct tp_tap_frame *frame = reserve(&vpn->incoming[role->index], size);

	if (!frame)
		return TP_DROP_QUEUE_FULL;

	struct envelope *envelope = (void *)frame->bytes;

	tp_tuple_to_endpoints(&packet->tuple, &envelope->ends);
	memmove(envelope->payload,
		rte_pktmbuf_read(packet->mbuf, offset, (uint32_t)size, envelope->payload), size);
	tp_frames_add(&vpn->incoming[role->index], frame);
	return TP_PASS;
}

/* ESP comes this far only if no SA has its SPI. */
static enum tp_drop take_in(const struct tp_role *role, const struct tp_packet *packet)
{
	const struct rte_udp_hdr *udp = (void *)tp_packet_transport(packet);
	unsigned offset = tp_packet_link_size(packet) + packet->transport + TP_UDP_HEADER;
	uint32_t marker = 0;

	if (!role->pipeline->vpn)
		return TP_PASS; /* A replay has no keys. */
	if (packet->tuple.key.protocol == IPPROTO_ESP)
		return TP_DROP_ESP_UNKNOWN;

	size_t size = rte_be_to_cpu_16(udp->dgram_len) - TP_UDP_HEADER;
	size_t start = RTE_MIN(size, sizeof(marker));

	if (size == 0)
		return TP_DROP_MALFORMED;
	memmove(&marker, rte_pktmbuf_read(packet->mbuf, offset, (uint32_t)start, &marker), start);
	if (udp->dst_port == RTE_BE16(TP_IKE_PORT) || marker == 0)
		return copy_in(role, packet, offset, size);
	return size == 1 && marker == KEEPALIVE ? TP_PASS : TP_DROP_ESP_UNKNOWN;
}

TP_RARE void tp_post_receive(struct tp_slow *core, const struct tp_packet *packet)
{
	enum tp_drop verdict = take_in(&core->role, packet);

	if (verdict != TP_PASS) {
		tp_emit_drop(core, packet->mbuf, verdict);
		return;
	}
	core->role.counters->host += tp_ticket_weight(packet->mbuf);
	tp_emit_return(core, packet->mbuf, TP_OUTCOME_FREE);
}

void tp_post_collect(struct tp_pipeline *pipeline, tp_datagram_reader *read, void *context)
{
	for (unsigned core = 0; core < pipeline->slow_count; core++) {
		struct tp_frames *frames = &pipeline->vpn->incoming[core];

		/* The rate bounds this. */
		for (const struct tp_tap_frame *frame; (frame = tp_frames_peek(frames));) {
			struct tp_datagram datagram = datagram_in(frame);

			if (read)
				read(context, &datagram);
			tp_frames_remove(frames, frame);
		}
	}
}

/* False means that it has to wait. */
static bool dispatch(const struct tp_pipeline *pipeline, const struct tp_letter *letter)
{
	struct tp_vpn *vpn = pipeline->vpn;
	struct tp_tap_frame *frame = tp_way_resolve(pipeline, letter->hop, vpn->now_ms)
					     ? reserve(&vpn->outgoing, letter->size)
					     : NULL;

	if (!frame)
		return false;

	struct envelope *envelope = (void *)frame->bytes;

	*envelope =
		(struct envelope){letter->ends, tp_load(pipeline->neighbors->hops[letter->hop])};
	memcpy(envelope->payload, letter->payload, letter->size);
	tp_frames_add(&vpn->outgoing, frame);
	return true;
}

static void discard(const struct tp_pipeline *pipeline, struct tp_letter *letter)
{
	tp_neighbors_release(pipeline->neighbors, TP_HOUSEKEEPING_HOLDER, letter->hop);
	free(letter);
}

void tp_post_send_in(struct tp_pipeline *pipeline, const struct tp_router *router,
		     const struct tp_datagram *datagram)
{
	const struct tp_endpoints *ends = &datagram->ends;
	struct tp_vpn *vpn = pipeline->vpn;
	struct tp_neighbor_probe way;

	if (!tp_way_to_peer(pipeline, router, ends->destination, &way))
		return;

	struct tp_letter *letter = tp_allocate(1, sizeof(*letter) + datagram->payload.size);

	*letter = (struct tp_letter){
		.next = vpn->waiting,
		.until_ms = vpn->now_ms + TP_NEIGHBOR_PATIENCE_MS,
		.hop = tp_neighbors_acquire_learned(pipeline->neighbors, way.interface,
						    way.address),
		.ends = *ends,
		.size = datagram->payload.size,
	};
	memcpy(letter->payload, datagram->payload.data, letter->size);
	if (letter->hop == TP_NO_HOP) {
		free(letter);
	} else if (dispatch(pipeline, letter) || vpn->waiting_count == MOST_WAITING) {
		discard(pipeline, letter);
	} else {
		vpn->waiting = letter;
		vpn->waiting_count++;
	}
}

void tp_post_send(struct tp_pipeline *pipeline, const struct tp_datagram *datagram)
{
	const struct tp_interface *tunnel = tp_tunnel_between(
		pipeline->snapshot, datagram->ends.source, datagram->ends.destination);

	if (tunnel)
		tp_post_send_in(pipeline, tp_tunnel_router(pipeline->snapshot, tunnel), datagram);
}

void tp_post_retry(struct tp_pipeline *pipeline, bool gives_up)
{
	struct tp_vpn *vpn = pipeline->vpn;

	for (struct tp_letter **place = &vpn->waiting, *letter; (letter = *place);) {
		if (!gives_up && vpn->now_ms < letter->until_ms && !dispatch(pipeline, letter)) {
			place = &letter->next;
			continue;
		}
		*place = letter->next;
		vpn->waiting_count--;
		discard(pipeline, letter);
	}
}

/* charon splits its messages to fit the smallest link. One that it cannot split is fragmented. */
static void send_frame(struct tp_slow *core, struct tp_packet *packet,
		       const struct tp_tap_frame *frame)
{
	struct tp_datagram datagram = datagram_in(frame);
	tp_hop hop = ((const struct envelope *)frame->bytes)->hop;
	const struct tp_interface *egress = &core->role.snapshot->interfaces[tp_hop_interface(hop)];
	uint32_t identifier = (uint32_t)tp_scatter(core->role.pipeline->vpn->outgoing.removed + 1);

	if (!egress->config || tp_is_tunnel(egress) || !(hop & TP_HOP_RESOLVED) ||
	    tp_is_standby(core->role.pipeline) ||
	    TP_IPV6_HEADER + TP_UDP_HEADER + datagram.payload.size >
		    rte_pktmbuf_tailroom(packet->mbuf)) {
		rte_pktmbuf_free(packet->mbuf);
		return;
	}
	tp_tuple_from_endpoints(&packet->tuple, &datagram.ends, IPPROTO_UDP, 0);
	tp_build_datagram(packet, datagram.payload);
	tp_ticket_of(packet->mbuf)->pieces.identifier = identifier;
	if (tp_packet_family(packet) == TP_IPV4) {
		((struct rte_ipv4_hdr *)packet->network)->packet_id = (rte_be16_t)identifier;
		tp_ipv4_set_checksum((void *)packet->network);
	}
	tp_emit_send(core, packet, egress, hop);
}

TP_RARE bool tp_post_deliver(struct tp_slow *core)
{
	struct tp_vpn *vpn = core->role.pipeline->vpn;
	unsigned count = 0;

	for (; vpn && count < TP_BURST; count++) {
		const struct tp_tap_frame *frame = tp_frames_peek(&vpn->outgoing);
		struct tp_packet packet = {0};

		if (!frame || !tp_emit_begin_vital(core, 0, &packet))
			break;
		send_frame(core, &packet, frame);
		tp_frames_remove(&vpn->outgoing, frame);
	}
	return count > 0;
}
