#include "pipeline/decide.h"

#include "pipeline/access/redirect.h"
#include "pipeline/application/choice.h"
#include "pipeline/host/services.h"
#include "pipeline/routing/paths.h"
#include "pipeline/tunnel/ends.h"

static bool is_routable(struct tp_address address)
{
	return tp_is_unicast(address) && !tp_is_link_local(address);
}

static enum tp_drop verdict_of(const struct tp_policy_config *policy)
{
	return policy->action == TP_ACTION_PERMIT ? TP_PASS
	       : policy->action == TP_ACTION_DENY ? TP_DROP_POLICY_DENY
						  : TP_DROP_POLICY_REJECT;
}

static enum tp_drop apply_policy(const struct tp_snapshot *snapshot, const struct tp_query *query,
				 struct tp_decision *decision)
{
	decision->policy_index =
		(uint32_t)(unlikely(snapshot->inspectors & TP_INSPECTOR_BIT(APPLICATION))
				   ? tp_policy_by_application(snapshot, query, decision)
				   : tp_classify(&snapshot->policies, query));
	decision->policy = tp_snapshot_policy(snapshot, decision->policy_index);
	if (decision->policy->action != TP_ACTION_PERMIT)
		return tp_could_sign_in(snapshot, query, decision) ? TP_DROP_SIGN_IN_NEEDED
								   : verdict_of(decision->policy);

	const struct tp_match_config *match = &decision->policy->rule.match;

	decision->timeout_s =
		match->service_count > 0 ? tp_match_service(match, query)->timeout_s : 0;
	decision->gateway = unlikely(match->gateway_service_count > 0)
				    ? tp_match_gateway(match, query)
				    : TP_GATEWAY_USUAL;
	return TP_PASS;
}

static bool names_its_zones(const struct tp_classifier_rule *rule, const void *unused)
{
	(void)unused;
	return rule->match->to != NULL;
}

TP_RARE enum tp_drop tp_decide_for_self(const struct tp_snapshot *snapshot,
					struct tp_decision *decision)
{
	const struct tp_classifier *policies = &snapshot->policies;
	struct tp_query query = tp_decision_query(snapshot, decision,
						  &decision->translation.endpoints, TP_SELF_ZONE);
	size_t found = tp_classify_among(
		policies, &query,
		(struct tp_rule_filter){policies->rule_count, names_its_zones, NULL});

	if (found == policies->rule_count)
		return TP_PASS;
	decision->policy_index = (uint32_t)found;
	decision->policy = tp_snapshot_policy(snapshot, found);
	return verdict_of(decision->policy);
}

/* The kernel answers by its routes, past all policies, so a forged source could aim that at any
 * zone. A ping is answered where it came from, and a routing peer may have no route yet. */
static bool needs_way_back(const struct tp_decision *decision)
{
	return !(decision->host_services & (TP_HOST_PING | TP_HOST_ROUTING_PROTOCOLS)) &&
	       is_routable(decision->original.source);
}

static TP_RARE enum tp_drop apply_host_inbound(const struct tp_snapshot *snapshot,
					       struct tp_decision *decision)
{
	unsigned admitted = decision->ingress->zone->host_inbound;

	decision->is_for_host = true;
	decision->host_services = (uint16_t)tp_host_services_in(
		snapshot->config, &decision->original, decision->protocol);
	if (!tp_decision_is_at_tap(decision))
		admitted &= TP_HOST_PING;
	if (!(decision->host_services & admitted))
		return TP_DROP_HOST_DENIED;

	enum tp_drop verdict = needs_way_back(decision) ? tp_choose_path_back(decision) : TP_PASS;

	return verdict == TP_PASS ? tp_decide_for_self(snapshot, decision) : verdict;
}

/* Only a tap hears groups. Who asks for an address or a router has no address yet. */
static TP_RARE enum tp_drop decide_on_group(const struct tp_snapshot *snapshot,
					    struct tp_decision *decision)
{
	const struct tp_endpoints *ends = &decision->original;
	bool may_lack_source = tp_host_services_of(ends, decision->protocol) &
			       (TP_HOST_DHCP | TP_HOST_ROUTER_DISCOVERY);

	if (!decision->ingress->has_tap || !tp_is_group(ends->destination) ||
	    !(tp_is_unicast(ends->source) || (ends->source.value == 0 && may_lack_source)))
		return TP_DROP_BAD_ADDRESS;
	if (tp_lists_blocks(&snapshot->lists, ends->source))
		return TP_DROP_BLOCKED;
	decision->router = decision->ingress->router;
	return apply_host_inbound(snapshot, decision);
}

static TP_RARE enum tp_drop decide_for_tunnel(const struct tp_snapshot *snapshot,
					      struct tp_decision *decision)
{
	decision->is_for_host = true;
	decision->host_services = TP_HOST_TUNNEL;
	decision->router = decision->ingress->router;
	return tp_decide_for_self(snapshot, decision);
}

static bool is_own_link_local(const struct tp_interface *ingress, struct tp_address address)
{
	return tp_address_equal(address, ingress->link_local) ||
	       (unlikely(ingress->has_tap) && tp_address_equal(address, ingress->host_link_local));
}

/* A session keeps its next hop when its application becomes known, so those play no part in it.
 * One in another zone is no way round the policies to that zone, and none is a way round a tunnel.
 */
static TP_RARE enum tp_drop apply_next_hop(const struct tp_snapshot *snapshot,
					   struct tp_query query, struct tp_decision *decision)
{
	size_t steering = snapshot->inspectors & TP_INSPECTOR_BIT(APPLICATION)
				  ? tp_policy_for_any_application(snapshot, &query)
				  : decision->policy_index;

	if (!tp_snapshot_policy(snapshot, steering)->next_hop)
		return TP_PASS;

	struct tp_decision routed = *decision;

	if (!tp_steer(snapshot, steering, decision))
		return TP_PASS;

	enum tp_drop verdict = tp_choose_path(decision);

	if (verdict == TP_PASS && tp_is_tunnel(routed.egress) && !tp_is_tunnel(decision->egress))
		*decision = routed;
	if (verdict != TP_PASS || decision->egress->config->zone == query.to_zone)
		return verdict;
	query.to_zone = decision->egress->config->zone;
	decision->unsettled.awaits_application = false;
	return apply_policy(snapshot, &query, decision);
}

/* The server would answer the client directly, and from an address that the client never used. */
static bool replies_would_bypass(const struct tp_decision *decision)
{
	const struct tp_path *paths = decision->paths;

	return paths[TP_TO_SERVER].interface == paths[TP_TO_CLIENT].interface &&
	       (paths[TP_TO_CLIENT].gateway == TP_NO_HOP ||
		paths[TP_TO_SERVER].gateway == paths[TP_TO_CLIENT].gateway) &&
	       !tp_address_equal(decision->original.destination,
				 decision->translation.endpoints.destination);
}

static enum tp_drop translate_source(const struct tp_snapshot *snapshot,
				     const struct tp_query *query, struct tp_decision *decision)
{
	struct tp_translation *translation = &decision->translation;
	bool has_source = tp_nat_source(&snapshot->nat, query, decision->egress, translation);

	if (!translation->source_rule && replies_would_bypass(decision))
		has_source = tp_nat_to_interface(decision->egress, decision->protocol, translation);
	return has_source ? TP_PASS : TP_DROP_NAT_EXHAUSTED;
}

/* What a mirror shows goes nowhere, so it needs no route and is never translated. */
static TP_RARE enum tp_drop decide_on_mirror(const struct tp_snapshot *snapshot,
					     struct tp_query query, struct tp_decision *decision)
{
	const struct tp_interface *mirror = decision->ingress;

	decision->egress = mirror;
	decision->paths[TP_TO_SERVER] = decision->paths[TP_TO_CLIENT] =
		(struct tp_path){.interface = mirror->id, .gateway = mirror->mirror_hop};
	query.to_zone = query.from_zone;
	return apply_policy(snapshot, &query, decision);
}

/* An open session keeps its member, or else its zone. */
static const struct tp_interface *member_for(const struct tp_interface *ingress,
					     const struct tp_precedent *precedent)
{
	const struct tp_bridge *bridge = ingress->bridge;
	const struct tp_interface *best = bridge->members[bridge->members[0] == ingress];

	for (unsigned i = 0; precedent && i < bridge->member_count; i++) {
		const struct tp_interface *member = bridge->members[i];

		if (member != ingress && member->id == precedent->path.interface)
			return member;
		if (member != ingress && member->scope == precedent->egress_scope)
			best = member;
	}
	return best;
}

static enum tp_drop decide_on_bridge(const struct tp_snapshot *snapshot,
				     const struct tp_interface *egress,
				     struct tp_decision *decision)
{
	const struct tp_interface *ingress = decision->ingress;
	struct tp_query query = tp_decision_query(
		snapshot, decision, &decision->translation.endpoints, egress->config->zone);

	decision->egress = egress;
	decision->paths[TP_TO_SERVER] =
		(struct tp_path){.interface = egress->id, .gateway = egress->stub};
	decision->paths[TP_TO_CLIENT] =
		(struct tp_path){.interface = ingress->id, .gateway = ingress->stub};
	if (tp_lists_blocks(query.lists, decision->original.source) ||
	    tp_lists_blocks(query.lists, decision->original.destination))
		return TP_DROP_BLOCKED;
	return apply_policy(snapshot, &query, decision);
}

static TP_RARE enum tp_drop decide_on_likeliest_member(const struct tp_snapshot *snapshot,
						       struct tp_decision *decision)
{
	return decide_on_bridge(snapshot, member_for(decision->ingress, decision->precedent),
				decision);
}

static enum tp_drop decide(const struct tp_snapshot *snapshot, struct tp_decision *decision)
{
	const struct tp_endpoints *ends = &decision->translation.endpoints;
	struct tp_query query = tp_decision_query(snapshot, decision, ends, 0);

	if (unlikely(decision->ingress->mirror_hop))
		return decide_on_mirror(snapshot, query, decision);
	if (unlikely(decision->ingress->bridge))
		return decide_on_likeliest_member(snapshot, decision);
	if (!tp_is_unicast(ends->source) || !tp_is_unicast(ends->destination))
		return decide_on_group(snapshot, decision);
	if (tp_lists_blocks(query.lists, ends->source) ||
	    tp_lists_blocks(query.lists, ends->destination))
		return TP_DROP_BLOCKED;
	if (unlikely(snapshot->tunnels) &&
	    tp_tunnel_expecting(snapshot, decision->ingress, ends, decision->protocol))
		return decide_for_tunnel(snapshot, decision);
	tp_nat_destination(&snapshot->nat, &query, &decision->translation);
	if (decision->translation.destination_rule &&
	    tp_lists_blocks(query.lists, ends->destination))
		return TP_DROP_BLOCKED;

	decision->router = decision->ingress->router;
	decision->routes[TP_TO_SERVER] =
		tp_route_across(snapshot, ends->destination, &decision->router);
	if (decision->routes[TP_TO_SERVER]->kind == TP_ROUTE_LOCAL ||
	    is_own_link_local(decision->ingress, ends->destination))
		return apply_host_inbound(snapshot, decision);
	if (!is_routable(ends->source) || !is_routable(ends->destination))
		return TP_DROP_BAD_ADDRESS;

	enum tp_drop verdict = tp_choose_path_back(decision);

	if (verdict == TP_PASS)
		verdict = tp_choose_path(decision);
	if (verdict != TP_PASS)
		return verdict;
	query.to_zone = decision->egress->config->zone;
	verdict = apply_policy(snapshot, &query, decision);
	if (verdict == TP_PASS && unlikely(snapshot->next_hops)) {
		verdict = apply_next_hop(snapshot, query, decision);
		query.to_zone = decision->egress->config->zone;
	}
	return verdict == TP_PASS ? translate_source(snapshot, &query, decision) : verdict;
}

static void begin(const struct tp_snapshot *snapshot, const struct tp_interface *ingress,
		  const struct tp_tuple *tuple, const struct tp_occasion *occasion,
		  const struct tp_precedent *precedent, struct tp_decision *decision)
{
	struct tp_translation *translation = &decision->translation;

	tp_tuple_to_endpoints(tuple, &decision->original);
	tp_tuple_to_endpoints(tuple, &translation->endpoints);
	translation->choices = (struct tp_nat_choices){0};
	translation->destination_rule = translation->source_rule = NULL;
	translation->destination_pool = translation->source_pool = 0;
	translation->precedent = precedent ? &precedent->translated : NULL;
	decision->precedent = precedent;
	decision->routes[TP_TO_SERVER] = decision->routes[TP_TO_CLIENT] = NULL;
	decision->egress = NULL;
	decision->ingress = ingress;
	decision->protocol = tuple->key.protocol;
	decision->circumstances =
		(struct tp_circumstances){&snapshot->present, *occasion, tp_has_users(ingress)};
	decision->is_for_host = decision->is_turned = false;
	decision->unsettled.awaits_application = false;
	decision->policy = decision->steered_by = NULL;
	decision->claim = NULL;
}

TP_INLINE_CALLEES void tp_decide(const struct tp_snapshot *snapshot,
				 const struct tp_interface *ingress, const struct tp_tuple *tuple,
				 const struct tp_occasion *occasion,
				 const struct tp_precedent *precedent, struct tp_decision *decision)
{
	begin(snapshot, ingress, tuple, occasion, precedent, decision);
	decision->verdict = decide(snapshot, decision);
}

TP_INLINE_CALLEES void
tp_decide_across(const struct tp_snapshot *snapshot, const struct tp_interface *ingress,
		 const struct tp_interface *egress, const struct tp_tuple *tuple,
		 const struct tp_occasion *occasion, struct tp_decision *decision)
{
	begin(snapshot, ingress, tuple, occasion, NULL, decision);
	decision->verdict = decide_on_bridge(snapshot, egress, decision);
}

TP_RARE void tp_decide_without_routes(const struct tp_snapshot *snapshot,
				      const struct tp_interface *ingress,
				      const struct tp_tuple *tuple,
				      const struct tp_precedent *precedent,
				      struct tp_decision *decision)
{
	const struct tp_interface *egress = &snapshot->interfaces[precedent->path.interface];

	begin(snapshot, ingress, tuple, &precedent->occasion, precedent, decision);

	struct tp_query query = tp_decision_query(
		snapshot, decision, &decision->translation.endpoints, egress->config->zone);

	decision->egress = egress;
	tp_nat_destination(&snapshot->nat, &query, &decision->translation);
	decision->verdict = apply_policy(snapshot, &query, decision);
	if (decision->verdict == TP_PASS &&
	    !tp_nat_source(&snapshot->nat, &query, egress, &decision->translation))
		decision->verdict = TP_DROP_NAT_EXHAUSTED;
}
