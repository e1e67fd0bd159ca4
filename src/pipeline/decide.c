#include "pipeline/decide.h"

#include "pipeline/application/choice.h"
#include "proto/icmp.h"

static bool is_routable(struct tp_address address)
{
	return tp_is_unicast(address) && !tp_is_link_local(address);
}

/* Of equal paths, the one that the packet came by; failing that, one into the same zone. */
static enum tp_drop choose_path_back(const struct tp_snapshot *snapshot,
				     struct tp_decision *decision)
{
	const struct tp_route *route = tp_routes_find(&snapshot->routes, decision->original.source);
	enum tp_drop verdict = TP_DROP_NO_RETURN_ROUTE;

	decision->routes[TP_TO_CLIENT] = route;
	if (route->kind == TP_ROUTE_LOCAL || route->kind == TP_ROUTE_BROADCAST)
		return TP_DROP_BAD_ADDRESS;
	for (unsigned i = 0; i < route->path_count; i++) {
		const struct tp_interface *interface =
			&snapshot->interfaces[route->paths[i].interface];

		if (interface->scope != decision->ingress->scope)
			continue;
		decision->paths[TP_TO_CLIENT] = route->paths[i];
		verdict = TP_PASS;
		if (interface == decision->ingress)
			break;
	}
	return verdict;
}

static unsigned path_by_hash(const struct tp_route *route, const struct tp_endpoints *ends)
{
	uint64_t client = tp_scatter(tp_hash_fold(ends->source.value)) + ends->source_port;

	return tp_hash_pick(tp_scatter(client ^ tp_hash_fold(ends->destination.value)),
			    route->path_count);
}

/* A path must have a port that runs. An open session would rather keep its gateway, or else its
 * interface, or else its zone. */
static unsigned merit_of(const struct tp_snapshot *snapshot, struct tp_path path,
			 const struct tp_precedent *precedent)
{
	const struct tp_interface *egress = &snapshot->interfaces[path.interface];

	if (egress->port == TP_NO_PORT)
		return 0;
	if (!precedent)
		return 1;
	return 1 + (egress->scope == precedent->egress_scope) +
	       (path.interface == precedent->path.interface) +
	       (path.gateway == precedent->path.gateway);
}

static unsigned best_path(const struct tp_snapshot *snapshot, const struct tp_route *route,
			  const struct tp_decision *decision)
{
	unsigned first = path_by_hash(route, &decision->original), best = first;

	for (unsigned i = 1; i < route->path_count; i++) {
		unsigned next = (first + i) % route->path_count;

		if (merit_of(snapshot, route->paths[next], decision->precedent) >
		    merit_of(snapshot, route->paths[best], decision->precedent))
			best = next;
	}
	return best;
}

static enum tp_drop choose_path(const struct tp_snapshot *snapshot, const struct tp_route *route,
				struct tp_decision *decision)
{
	unsigned choice = 0;

	if (route->kind != TP_ROUTE_FORWARD)
		return route->kind == TP_ROUTE_NONE      ? TP_DROP_NO_ROUTE
		       : route->kind == TP_ROUTE_DISCARD ? TP_DROP_DISCARD_ROUTE
							 : TP_DROP_BAD_ADDRESS;
	if (route->path_count > 1)
		choice = best_path(snapshot, route, decision);
	decision->paths[TP_TO_SERVER] = route->paths[choice];
	decision->egress = &snapshot->interfaces[route->paths[choice].interface];
	return decision->egress->port != TP_NO_PORT ? TP_PASS : TP_DROP_NO_ROUTE;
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
		return decision->policy->action == TP_ACTION_DENY ? TP_DROP_POLICY_DENY
								  : TP_DROP_POLICY_REJECT;

	const struct tp_match_config *match = &decision->policy->rule.match;

	decision->timeout_s =
		match->service_count > 0 ? tp_match_service(match, query)->timeout_s : 0;
	decision->gateway = unlikely(match->gateway_service_count > 0)
				    ? tp_match_gateway(match, query)
				    : TP_GATEWAY_USUAL;
	return TP_PASS;
}

static enum tp_drop apply_host_inbound(const struct tp_decision *decision)
{
	enum tp_family family = decision->original.source.family;
	bool is_ping = decision->protocol == tp_icmp_protocol(family) &&
		       decision->original.destination_port == tp_icmp_echo_request(family);

	return is_ping && decision->ingress->zone->host_inbound & TP_HOST_PING
		       ? TP_PASS
		       : TP_DROP_HOST_DENIED;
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

static enum tp_drop decide(const struct tp_snapshot *snapshot, struct tp_decision *decision)
{
	const struct tp_endpoints *ends = &decision->translation.endpoints;
	struct tp_query query = {ends, decision->protocol,
				 .from_zone = decision->ingress->config->zone,
				 .lists = &snapshot->lists};

	if (unlikely(decision->ingress->mirror_hop))
		return decide_on_mirror(snapshot, query, decision);
	if (!tp_is_unicast(ends->source) || !tp_is_unicast(ends->destination))
		return TP_DROP_BAD_ADDRESS;
	if (tp_lists_blocks(query.lists, ends->source) ||
	    tp_lists_blocks(query.lists, ends->destination))
		return TP_DROP_BLOCKED;
	tp_nat_destination(&snapshot->nat, &query, &decision->translation);
	if (decision->translation.destination_rule &&
	    tp_lists_blocks(query.lists, ends->destination))
		return TP_DROP_BLOCKED;

	const struct tp_route *route = tp_routes_find(&snapshot->routes, ends->destination);

	decision->routes[TP_TO_SERVER] = route;
	if (route->kind == TP_ROUTE_LOCAL ||
	    tp_address_equal(ends->destination, decision->ingress->link_local)) {
		decision->is_for_host = true;
		return apply_host_inbound(decision);
	}
	if (!is_routable(ends->source) || !is_routable(ends->destination))
		return TP_DROP_BAD_ADDRESS;

	enum tp_drop verdict = choose_path_back(snapshot, decision);

	if (verdict == TP_PASS)
		verdict = choose_path(snapshot, route, decision);
	if (verdict != TP_PASS)
		return verdict;
	query.to_zone = decision->egress->config->zone;
	verdict = apply_policy(snapshot, &query, decision);
	return verdict == TP_PASS ? translate_source(snapshot, &query, decision) : verdict;
}

TP_INLINE_CALLEES void tp_decide(const struct tp_snapshot *snapshot,
				 const struct tp_interface *ingress, const struct tp_tuple *tuple,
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
	decision->is_for_host = false;
	decision->unsettled.awaits_application = false;
	decision->policy = NULL;
	decision->claim = NULL;
	decision->verdict = decide(snapshot, decision);
}
