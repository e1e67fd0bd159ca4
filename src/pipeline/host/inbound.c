#include "pipeline/host/inbound.h"

#include "pipeline/emit.h"
#include "pipeline/first_packet.h"
#include "pipeline/host/identity.h"
#include "pipeline/host/services.h"
#include "pipeline/host/state.h"
#include "pipeline/screen/opening.h"
#include "pipeline/steps.h"

static bool is_reply(const struct tp_role *role, const struct tp_packet *packet)
{
	const struct tp_host_state *state = tp_observe(role->pipeline->host);

	return state && tp_host_flows_expect(&state->flows, &packet->tuple, role->now_ms);
}

/* The tap has no tags, and the interface's MAC address whichever one the frame was sent to. */
static bool enqueue(struct tp_frames *frames, const struct tp_packet *packet)
{
	struct tp_tap_frame *frame = tp_frames_reserve(frames, RTE_ETHER_HDR_LEN + packet->length);

	if (!frame)
		return false;

	uint8_t *network = frame->bytes + RTE_ETHER_HDR_LEN;
	const void *bytes = rte_pktmbuf_read(packet->mbuf, tp_packet_link_size(packet),
					     packet->length, network);

	if (bytes != network)
		memcpy(network, bytes, packet->length);
	memcpy(frame->bytes, rte_pktmbuf_mtod(packet->mbuf, void *), 2 * sizeof(struct tp_mac));
	tp_put16(network - sizeof(rte_be16_t), tp_get16(packet->network - sizeof(rte_be16_t)));
	frame->size = RTE_ETHER_HDR_LEN + packet->length;
	frame->tag = packet->ingress->tag;
	frame->interface = packet->ingress->id;
	tp_frames_add(frames, frame);
	return true;
}

static enum tp_drop copy_to_tap(const struct tp_role *role, const struct tp_packet *packet,
				enum tp_host_class class)
{
	struct tp_host_state *state = tp_observe(role->pipeline->host);
	const struct tp_host_config *config = &role->snapshot->config->host;

	if (!state)
		return TP_PASS; /* A replay has no host. */

	struct tp_host_queue *queue = &state->queues[role->index][class];
	struct tp_sender sender = {tp_claimant_of(&role->pipeline->table.secret, packet).source,
				   packet->ingress->id};

	/* Tenants may have the same addresses. */
	sender.source ^= (uint8_t)tp_scatter(sender.interface);
	if (!tp_allowance_admit(&state->allowances[class], sender, tp_class_rate(config, class),
				role->now_ms)) {
		tp_store(queue->limited, queue->limited + 1);
		return TP_DROP_HOST_RATE;
	}
	if (!enqueue(&queue->frames, packet)) {
		tp_store(queue->overflowed, queue->overflowed + 1);
		return TP_DROP_QUEUE_FULL;
	}
	tp_store(queue->passed, queue->passed + 1);
	return TP_PASS;
}

/* The decision on an ICMP error is about the flow that it quotes, and not about its sender. A SYN
 * that stands for a cookie would be answered with other numbers than its client has. */
static enum tp_drop check(const struct tp_role *role, const struct tp_packet *packet)
{
	if (tp_lists_blocks(&role->snapshot->lists, tp_packet_source(packet)))
		return TP_DROP_BLOCKED;
	if (tp_ticket_of(packet->mbuf)->has_cookie)
		return TP_DROP_HOST_DENIED;
	return tp_step_checksum_holds(role, packet) ? TP_PASS : TP_DROP_BAD_CHECKSUM;
}

static bool is_admitted(const struct tp_decision *decision)
{
	return decision->verdict == TP_PASS && decision->host_services != TP_HOST_PING;
}

TP_RARE bool tp_host_receive(struct tp_slow *core, const struct tp_packet *packet,
			     const struct tp_decision *decision)
{
	if (!tp_decision_is_at_tap(decision))
		return false;

	bool is_expected = is_reply(&core->role, packet);

	/* In place of a type, an echo reply's tuple has an identifier that its sender chose. */
	if (!is_expected && (!is_admitted(decision) || packet->tuple.key.kind & TP_KEY_ICMP_REPLY))
		return false;

	bool is_error = packet->traits & TP_TRAIT_ICMP_ERROR;
	enum tp_drop verdict = check(&core->role, packet);

	if (verdict == TP_PASS && !is_expected && !is_error && packet->ingress->screens != 0)
		verdict = tp_screen_opening(&core->role, packet, decision);
	if (verdict == TP_PASS)
		verdict = copy_to_tap(&core->role, packet,
				      tp_is_routing_protocol(&packet->tuple) && !is_error
					      ? TP_CLASS_ROUTING
					      : TP_CLASS_OTHER);
	if (verdict != TP_PASS) {
		tp_emit_refusal(core, packet, verdict, 0);
		return true;
	}
	if (!is_expected)
		tp_note_sessionless(core, packet, decision);
	core->role.counters->host += tp_ticket_weight(packet->mbuf);
	tp_emit_return(core, packet->mbuf, TP_OUTCOME_FREE);
	return true;
}

TP_RARE bool tp_host_offer(struct tp_slow *core, const struct tp_packet *packet)
{
	struct tp_decision decision;

	tp_decide_on_packet(core->role.snapshot, packet, &decision);
	if (tp_host_receive(core, packet, &decision))
		return true;
	if (decision.is_for_host && decision.verdict != TP_PASS)
		tp_note_sessionless(core, packet, &decision);
	return false;
}

TP_RARE void tp_host_overhear(struct tp_slow *core, const struct tp_packet *packet)
{
	copy_to_tap(&core->role, packet, TP_CLASS_NEIGHBORS);
}

static unsigned services_of(const struct tp_role *role, const struct tp_packet *packet)
{
	struct tp_endpoints ends;

	tp_tuple_to_endpoints(&packet->tuple, &ends);
	return packet->tuple.key.kind & TP_KEY_ICMP_REPLY
		       ? 0
		       : tp_host_services_in(role->snapshot->config, &ends,
					     packet->tuple.key.protocol);
}

TP_RARE bool tp_host_awaits(const struct tp_role *role, const struct tp_packet *packet)
{
	struct tp_address destination = tp_packet_destination(packet);
	const struct tp_interface *ingress = packet->ingress;

	if (ingress->bridge)
		ingress = tp_is_group(destination) ? ingress->bridge->gateway : NULL;
	if (!ingress || !ingress->has_tap)
		return false;
	if (services_of(role, packet) & ingress->zone->host_inbound & ~TP_HOST_PING)
		return tp_is_group(destination) || tp_is_router_address(ingress, destination);
	return is_reply(role, packet);
}

TP_RARE bool tp_host_admits(const struct tp_role *role, const struct tp_packet *packet)
{
	struct tp_decision decision;

	if (!tp_host_awaits(role, packet))
		return false;
	tp_decide_on_packet(role->snapshot, packet, &decision);
	return tp_decision_is_at_tap(&decision) &&
	       (is_admitted(&decision) || is_reply(role, packet));
}

TP_RARE bool tp_host_needs_on_standby(const struct tp_role *role, const struct tp_packet *packet)
{
	struct tp_address destination = tp_packet_destination(packet);
	struct tp_decision decision;

	if (tp_is_group(destination))
		return tp_is_routing_protocol(&packet->tuple) ||
		       packet->traits & TP_TRAIT_FRAGMENT || tp_is_listener_message(packet);
	if (!tp_is_member_address(role->snapshot, packet->ingress, destination))
		return false;
	tp_decide_on_packet(role->snapshot, packet, &decision);
	return decision.is_for_host;
}
