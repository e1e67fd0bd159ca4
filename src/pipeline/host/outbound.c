#include "pipeline/host/outbound.h"

#include "pipeline/emit.h"
#include "pipeline/host.h"
#include "pipeline/host/identity.h"
#include "pipeline/host/services.h"
#include "pipeline/host/state.h"
#include "proto/discovery.h"
#include "proto/parse.h"

#include <netinet/icmp6.h>

static bool parse(struct tp_packet *packet, const struct tp_tap_frame *frame)
{
	if (frame->size < RTE_ETHER_HDR_LEN + TP_IPV4_HEADER ||
	    frame->size > RTE_ETHER_HDR_LEN + packet->ingress->mtu ||
	    frame->size > rte_pktmbuf_tailroom(packet->mbuf))
		return false;

	struct rte_ether_hdr *link = memcpy(rte_pktmbuf_append(packet->mbuf, (uint16_t)frame->size),
					    frame->bytes, frame->size);
	uint32_t size = frame->size - RTE_ETHER_HDR_LEN;

	packet->network = (uint8_t *)(link + 1);
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		if (link->ether_type == tp_ethertype(family))
			return tp_parse(packet, family, (struct tp_extent){size, size},
					packet->ingress->scope, true) == TP_PASS;
	packet->traits = TP_TRAIT_ARP;
	return link->ether_type == RTE_BE16(RTE_ETHER_TYPE_ARP) && size >= TP_ARP_SIZE;
}

/* So the kernel forwards nothing, even if a daemon tells it to. */
static enum tp_host_fate check_source(const struct tp_role *role, const struct tp_packet *packet)
{
	const struct tp_interface *interface = packet->ingress;
	struct tp_address source = tp_packet_source(packet);
	bool has_none = source.value == 0 && tp_is_group(tp_packet_destination(packet));

	if (!has_none && !tp_is_router_address(interface, source))
		return TP_FATE_FOREIGN;
	if (tp_load(role->pipeline->stance) == TP_STANCE_MASTER)
		return TP_FATE_SENT;
	return !tp_is_internal(interface) &&
			       (has_none || tp_is_member_address(role->snapshot, interface, source))
		       ? TP_FATE_SENT
		       : TP_FATE_STANDBY;
}

/* The kernel's own words would carry the tap's MAC address, which a standby may not use. */
static enum tp_host_fate ask_for_kernel(struct tp_slow *core, const struct tp_packet *packet)
{
	struct tp_discovery message;

	if (tp_discovery_read(packet, &message) != TP_PASS || !message.is_question)
		return TP_FATE_UNFIT;
	if (packet->traits & TP_TRAIT_ARP) {
		tp_host_probe(core,
			      &(struct tp_neighbor_probe){packet->ingress->id, message.other});
		return TP_FATE_SENT;
	}

	enum tp_host_fate fate = check_source(&core->role, packet);

	if (fate == TP_FATE_SENT)
		tp_host_ask(core, packet->ingress, message.sender, message.other);
	return fate;
}

static bool is_about_neighbors(const struct tp_packet *packet)
{
	return packet->traits & TP_TRAIT_ARP ||
	       (packet->traits & TP_TRAIT_ND && *tp_packet_transport(packet) > ND_ROUTER_ADVERT);
}

/* An excerpt has the ports of a first fragment too. */
static void note_flow(struct tp_slow *core, const struct tp_packet *packet)
{
	struct tp_tuple tuple = {0};

	if (tp_is_group(tp_packet_destination(packet)) ||
	    !tp_parse_excerpt(tp_packet_family(packet), packet->network, packet->length, &tuple) ||
	    tuple.key.ends.destination_port == 0)
		return;
	tuple.key.scope = packet->ingress->scope;
	tp_host_flows_note(&core->role.pipeline->host->flows, &tuple, core->role.now_ms);
}

static enum tp_host_fate check(const struct tp_role *role, const struct tp_packet *packet)
{
	/* A router advertisement names the shared MAC address. */
	if (packet->traits & TP_TRAIT_ND && tp_load(role->pipeline->stance) != TP_STANCE_MASTER)
		return TP_FATE_STANDBY;
	return check_source(role, packet);
}

/* It takes the packet's buffer. */
static enum tp_host_fate send_frame(struct tp_slow *core, struct tp_packet *packet,
				    const struct tp_tap_frame *frame)
{
	const struct tp_interface *interface = &core->role.snapshot->interfaces[frame->interface];
	enum tp_host_fate fate = TP_FATE_UNFIT;

	packet->ingress = interface;
	if (interface->has_tap && interface->tag == frame->tag && interface->port != TP_NO_PORT &&
	    parse(packet, frame)) {
		if (is_about_neighbors(packet)) {
			fate = ask_for_kernel(core, packet);
		} else if ((fate = check(&core->role, packet)) == TP_FATE_SENT) {
			note_flow(core, packet);
			tp_emit_send(core, packet, interface, tp_get64(frame->bytes));
			return fate;
		}
	}
	rte_pktmbuf_free(packet->mbuf);
	return fate;
}

/* Without a buffer a frame waits, and in the end so does the kernel. */
TP_RARE bool tp_host_send(struct tp_slow *core)
{
	struct tp_host_state *state = tp_observe(core->role.pipeline->host);
	unsigned count = 0;

	for (; count < TP_BURST; count++) {
		const struct tp_tap_frame *frame = tp_frames_peek(&state->outbound);
		struct tp_packet packet = {0};

		if (!frame || !tp_emit_begin_vital(core, 0, &packet))
			break;

		enum tp_host_fate fate = send_frame(core, &packet, frame);

		tp_store(state->fates[fate], state->fates[fate] + 1);
		tp_frames_remove(&state->outbound, frame);
	}
	return count > 0;
}
