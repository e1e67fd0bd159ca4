#include "pipeline/bridge/flood.h"

#include "pipeline/decide.h"
#include "pipeline/emit.h"
#include "pipeline/first_packet.h"
#include "pipeline/host.h"
#include "pipeline/host/inbound.h"
#include "pipeline/host/services.h"
#include "pipeline/shaping/mark.h"
#include "pipeline/shaping/treatment.h"
#include "proto/rewrite.h"

/* Whether a packet may go to one member. */
typedef enum tp_drop check(struct tp_slow *core, const struct tp_packet *packet,
			   const struct tp_interface *egress, union tp_treatment *treatment);

/* The next member may have another policy, so the packet is left as it came. */
static enum tp_drop send_copy(struct tp_slow *core, const struct tp_packet *packet,
			      const struct tp_interface *member, union tp_treatment treatment)
{
	uint8_t dscp = treatment.stamps_dscp ? tp_packet_dscp(packet) : 0;

	tp_treat(packet, &treatment);

	enum tp_drop verdict = tp_emit_copy(
		core, packet, member, tp_mac_word(tp_packet_frame_header(packet).destination));

	if (treatment.stamps_dscp)
		tp_rewrite_dscp(packet->network, tp_packet_family(packet), dscp);
	tp_mark_clear(packet->mbuf);
	return verdict;
}

/* Returns TP_PASS if any copy has left, or else why the last has not. */
static enum tp_drop send_copies(struct tp_slow *core, const struct tp_packet *packet, check *may_go)
{
	const struct tp_interface *ingress = packet->ingress;
	struct tp_frame_header header = tp_packet_frame_header(packet);
	const struct tp_interface *only = tp_bridge_egress(ingress, header, core->role.now_ms);
	enum tp_drop outcome = TP_DROP_OTHER_MAC;

	if (tp_is_standby(core->role.pipeline))
		return TP_DROP_STANDBY;
	for (unsigned i = 0; i < ingress->bridge->member_count; i++) {
		const struct tp_interface *member = ingress->bridge->members[i];
		struct tp_interface guise;

		if (member == ingress || (only && member != only))
			continue;

		union tp_treatment treatment = {0};
		enum tp_drop verdict = may_go(core, packet, member, &treatment);

		if (verdict == TP_PASS)
			verdict = send_copy(core, packet, tp_bridge_guise(&guise, member, header),
					    treatment);
		outcome = outcome == TP_PASS ? TP_PASS : verdict;
	}
	return outcome;
}

static void conclude(struct tp_slow *core, const struct tp_packet *packet, enum tp_drop outcome)
{
	if (outcome != TP_PASS) {
		tp_emit_drop(core, packet->mbuf, outcome);
		return;
	}
	core->role.counters->slow += tp_ticket_weight(packet->mbuf);
	tp_emit_return(core, packet->mbuf, TP_OUTCOME_FREE);
}

/* The bridge's routed interface, if that is to hear the frame too. */
static const struct tp_interface *listener_to(const struct tp_packet *packet)
{
	const struct tp_bridge *bridge = packet->ingress->bridge;
	struct tp_frame_header header = tp_packet_frame_header(packet);

	return tp_mac_is_group(header.destination) && !(packet->traits & TP_TRAIT_FOREIGN) &&
			       tp_bridge_has_gateway_for(bridge, header)
		       ? bridge->gateway
		       : NULL;
}

/* A hop limit of 255 shows that neighbour discovery was sent on this link (RFC 4861). */
static enum tp_drop check_link_frame(struct tp_slow *core, const struct tp_packet *packet,
				     const struct tp_interface *egress,
				     union tp_treatment *treatment)
{
	(void)core, (void)treatment;
	if (packet->traits & TP_TRAIT_ND &&
	    (tp_packet_ttl(packet) != UINT8_MAX || packet->traits & TP_TRAIT_REASSEMBLED))
		return TP_DROP_MALFORMED;
	return packet->length <= egress->mtu ? TP_PASS : TP_DROP_TOO_BIG;
}

TP_RARE void tp_bridge_pass(struct tp_slow *core, struct tp_packet *packet)
{
	enum tp_drop outcome = send_copies(core, packet, check_link_frame);
	const struct tp_interface *listener = listener_to(packet);

	if (!listener) {
		conclude(core, packet, outcome);
		return;
	}
	packet->ingress = listener;
	tp_host_discovery(core, packet);
}

/* Inspection needs a session, so what would be inspected does not pass without one. */
static enum tp_drop check_policy(struct tp_slow *core, const struct tp_packet *packet,
				 const struct tp_interface *egress, union tp_treatment *treatment)
{
	struct tp_decision decision;

	if (tp_is_listener_message(packet) && !(packet->traits & TP_TRAIT_REASSEMBLED))
		return tp_emit_check(packet, egress);
	tp_decide_across(core->role.snapshot, packet->ingress, egress, &packet->tuple,
			 &(struct tp_occasion){.dscp = tp_packet_dscp(packet)}, &decision);

	enum tp_drop verdict = tp_check_first_packet(core, packet, &decision);

	if (verdict != TP_PASS)
		return verdict;
	tp_note_sessionless(core, packet, &decision);
	if (decision.verdict != TP_PASS)
		return decision.verdict;
	if (decision.unsettled.awaits_application || tp_decision_ips(&decision) ||
	    tp_decision_filter(&decision))
		return TP_DROP_UNKNOWN_STATION;
	if (decision.policy->treatments)
		*treatment = tp_treatment_for(&core->role, &decision, TP_TO_SERVER);
	return tp_emit_check(packet, egress);
}

TP_RARE void tp_bridge_flood(struct tp_slow *core, struct tp_packet *packet)
{
	enum tp_drop outcome = send_copies(core, packet, check_policy);
	const struct tp_interface *listener = listener_to(packet);

	if (listener && listener->has_tap && tp_is_group(tp_packet_destination(packet))) {
		struct tp_packet heard = *packet;

		heard.ingress = listener;
		heard.tuple.key.scope = listener->scope;
		if (tp_host_offer(core, &heard))
			return;
	}
	conclude(core, packet, outcome);
}
