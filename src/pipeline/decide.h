/* What is to become of a new flow. This is the order of the first packet's steps:
 *
 *   addresses, static and destination NAT, route, route back, policy and its next hop, source NAT
 *
 * A flow across a bridge has only its addresses and its policy. Each address is checked against the
 * blocks as soon as it is known. It reads only the snapshot and changes nothing, so it can be asked
 * about any flow. */
#pragma once

#include "config/gateway.h"
#include "pipeline/snapshot.h"
#include "turnpike/drops.h"

/* What an open session already has. Wherever the configuration leaves a choice, it keeps that. */
struct tp_precedent {
	struct tp_endpoints translated;
	struct tp_path path; /* To the server. */
	uint16_t egress_scope;
	uint16_t application; /* 0 until it is identified. */
	struct tp_occasion occasion;
};

enum {
	TP_MOST_FILTERS = 8
};

/* A name must pass each. Those after the last are NULL. */
struct tp_filters {
	const struct tp_filter_config *each[TP_MOST_FILTERS];
};

struct tp_decision {
	struct tp_endpoints original;
	struct tp_translation translation;
	const struct tp_precedent *precedent;
	struct tp_circumstances circumstances;
	const struct tp_interface *ingress;
	uint8_t protocol;
	bool is_turned; /* A gateway expects it from its parent's server. */
	enum tp_drop verdict;
	bool is_for_host; /* If so, it has no path, and a policy only if one names the zone "self".
			   */
	uint16_t host_services; /* Only then: those of which any would admit it. */
	const struct tp_router *router; /* The one that has the route to the server. */
	const struct tp_policy_config *steered_by; /* NULL unless that route is a policy's. */
	const struct tp_route *routes[TP_DIRECTIONS]; /* NULL until looked up, like the policy. */
	struct tp_path paths[TP_DIRECTIONS];
	const struct tp_interface *egress;
	const struct tp_policy_config *policy;
	uint32_t policy_index;
	uint32_t timeout_s; /* The service's own, or 0. */
	enum tp_gateway gateway; /* The service's, even if it is switched off. */
	struct tp_claim *claim; /* NULL unless a gateway expects this new flow. */
	/* While the policy depends on an application that is not known yet, the flow is inspected
	 * as strictly as any policy that it may come under asks. Then only these two count. */
	struct {
		bool awaits_application;
		const struct tp_policy_ips *ips;
		struct tp_filters filters;
	} unsettled;
};

/* `precedent` is NULL for a new flow. */
void tp_decide(const struct tp_snapshot *snapshot, const struct tp_interface *ingress,
	       const struct tp_tuple *tuple, const struct tp_occasion *occasion,
	       const struct tp_precedent *precedent, struct tp_decision *decision);
/* For a new flow from one member of a bridge to another. */
void tp_decide_across(const struct tp_snapshot *snapshot, const struct tp_interface *ingress,
		      const struct tp_interface *egress, const struct tp_tuple *tuple,
		      const struct tp_occasion *occasion, struct tp_decision *decision);

static inline struct tp_occasion tp_occasion_of(const struct tp_packet *first)
{
	return (struct tp_occasion){.dscp = tp_packet_dscp(first)};
}

/* For a packet that has no session, and does not cross a bridge. */
static inline void tp_decide_on_packet(const struct tp_snapshot *snapshot,
				       const struct tp_packet *packet, struct tp_decision *decision)
{
	struct tp_occasion occasion = tp_occasion_of(packet);

	tp_decide(snapshot, packet->ingress, &packet->tuple, &occasion, NULL, decision);
}

/* What the policies are asked about a decision's flow. It borrows from all three. */
static inline struct tp_query tp_decision_query(const struct tp_snapshot *snapshot,
						const struct tp_decision *decision,
						const struct tp_endpoints *ends, unsigned to_zone)
{
	return (struct tp_query){ends,    decision->protocol, decision->ingress->config->zone,
				 to_zone, &snapshot->lists,   &decision->circumstances};
}

/* Other routers may have the same addresses, so only the default one has users. */
static inline bool tp_has_users(const struct tp_interface *interface)
{
	return interface->zone->router == 0;
}

/* For a session whose routes have yet to be learned, and which has failed for no other reason. It
 * takes the precedent's word for the egress, and sets no paths. */
void tp_decide_without_routes(const struct tp_snapshot *snapshot,
			      const struct tp_interface *ingress, const struct tp_tuple *tuple,
			      const struct tp_precedent *precedent, struct tp_decision *decision);

/* For traffic that its zone admits to the firewall itself: lets the policies to "self" narrow that.
 */
enum tp_drop tp_decide_for_self(const struct tp_snapshot *snapshot, struct tp_decision *decision);

static inline bool tp_decision_is_for_tunnel(const struct tp_decision *decision)
{
	return decision->is_for_host && decision->host_services == TP_HOST_TUNNEL;
}

/* Whether the flow ends at an address that the kernel behind its interface's tap can have. */
static inline bool tp_decision_is_at_tap(const struct tp_decision *decision)
{
	return decision->is_for_host && decision->ingress->has_tap &&
	       !tp_decision_is_for_tunnel(decision) &&
	       decision->router == decision->ingress->router &&
	       !decision->translation.destination_rule;
}

/* The tuple of a permitted flow's replies, if it gets its first choice of source. */
static inline void tp_decision_reply(const struct tp_decision *decision, struct tp_tuple *reply)
{
	tp_tuple_from_endpoints(reply, &decision->translation.endpoints, decision->protocol,
				decision->egress->scope);
	tp_tuple_reverse(reply);
}

/* Why a permitted flow is dropped if none of its choices of source is free. */
static inline enum tp_drop tp_decision_if_taken(const struct tp_decision *decision)
{
	const struct tp_nat_choices *choices = &decision->translation.choices;

	return choices->pool || choices->port_count > 0 ? TP_DROP_NAT_EXHAUSTED
							: TP_DROP_SESSION_CLASH;
}

/* The gateway that reads a permitted flow, or TP_GATEWAY_OFF. */
static inline enum tp_gateway tp_decision_gateway(const struct tp_snapshot *snapshot,
						  const struct tp_decision *decision)
{
	enum tp_gateway gateway = decision->gateway;

	return snapshot->config->has_gateway[gateway] &&
			       tp_gateway_reads(gateway, decision->protocol)
		       ? gateway
		       : TP_GATEWAY_OFF;
}

/* These two are for a permitted flow, and give NULL if it has none. */
static inline const struct tp_policy_ips *tp_decision_ips(const struct tp_decision *decision)
{
	if (decision->unsettled.awaits_application)
		return decision->unsettled.ips;
	return decision->policy->ips.mode != TP_IPS_OFF ? &decision->policy->ips : NULL;
}

/* The first of those that tp_decision_filters gives. */
static inline const struct tp_filter_config *tp_decision_filter(const struct tp_decision *decision)
{
	return decision->unsettled.awaits_application ? decision->unsettled.filters.each[0]
						      : decision->policy->filter;
}

static inline struct tp_filters tp_decision_filters(const struct tp_decision *decision)
{
	return decision->unsettled.awaits_application
		       ? decision->unsettled.filters
		       : (struct tp_filters){{decision->policy->filter}};
}
