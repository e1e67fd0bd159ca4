#include "pipeline/recheck.h"

#include "pipeline/gateway/arrival.h"

/* The best interface that leads to the source: in the request's zone, or else in any. */
static const struct tp_interface *way_to_source(const struct tp_router *router,
						const struct tp_tuple *request, bool keeps_zone)
{
	const struct tp_interface *best = NULL;
	unsigned best_rank = 0;
	struct tp_endpoints ends;

	tp_tuple_to_endpoints(request, &ends);

	const struct tp_route *back = tp_router_find(router, ends.source);

	for (unsigned i = 0; i < back->path_count; i++) {
		const struct tp_interface *interface = tp_router_egress(router, back->paths[i]);
		unsigned rank = 1 + tp_router_rank(router, back->paths[i]);

		if (interface && rank > best_rank &&
		    (!keeps_zone || interface->scope == request->key.scope)) {
			best = interface;
			best_rank = rank;
		}
	}
	return best;
}

/* A commit moves a session only between interfaces of the zone that it came from. */
static const struct tp_interface *ingress_in(const struct tp_snapshot *snapshot, unsigned id,
					     const struct tp_tuple *request)
{
	const struct tp_interface *interface = &snapshot->interfaces[id];

	if (interface->config && interface->scope == request->key.scope)
		return interface;
	for (size_t i = 0; i < snapshot->config->zone_count; i++)
		if (snapshot->zone_numbers.ids[i] == request->key.scope)
			return way_to_source(&snapshot->routers[snapshot->config->zones[i].router],
					     request, true);
	return NULL;
}

const char *tp_recheck_flow(const struct tp_snapshot *snapshot, const struct tp_tuple *request,
			    unsigned ingress_id, struct tp_recheck *out)
{
	const struct tp_interface *ingress = ingress_in(snapshot, ingress_id, request);

	if (!ingress)
		return "zone-changed";
	tp_decide(snapshot, ingress, request, &out->precedent.occasion, &out->precedent,
		  &out->decision);
	if (out->decision.verdict != TP_PASS)
		return tp_drop_name(out->decision.verdict);
	if (ingress->zone->screens.dropping & TP_SCREEN_BIT(LAND) &&
	    tp_address_equal(out->decision.original.source, out->decision.original.destination))
		return tp_drop_name(TP_DROP_LAND);
	return out->decision.is_for_host || !tp_nat_allows_precedent(&out->decision.translation)
		       ? "nat-changed"
		       : NULL;
}

const char *tp_recheck(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
		       tp_session_id id, struct tp_recheck *out)
{
	const struct tp_table *table = &pipeline->table;
	tp_wing_id to_server = tp_wing_of(id, TP_TO_SERVER);
	struct tp_tuple request, rewritten;

	tp_wing_tuple(table, to_server, &request);
	tp_wing_rewritten(table, to_server, &rewritten);
	tp_tuple_to_endpoints(&rewritten, &out->precedent.translated);
	out->precedent.path.gateway = tp_load(table->wings[to_server].hop);
	out->precedent.path.interface = (uint16_t)tp_hop_interface(
		tp_load(pipeline->neighbors->hops[out->precedent.path.gateway]));
	out->precedent.egress_scope = table->wings[tp_wing_of(id, TP_TO_CLIENT)].key.scope;
	out->precedent.occasion = (struct tp_occasion){
		.opened_s = tp_unix_s(pipeline, tp_load(table->sessions[id].opened_ms)),
		.dscp = table->sessions[id].dscp,
	};
	out->precedent.application =
		table->sessions[id].is_inspected
			? tp_load(pipeline->inspection.sessions[id].application)
			: 0;

	const struct tp_interface *ingress =
		table->sessions[id].is_expected
			? ingress_in(snapshot, table->sessions[id].ingress, &request)
			: NULL;

	/* Without its parent, an expected session may still be permitted in its own right. */
	if (ingress && tp_arrival_recheck(pipeline, snapshot, id, ingress, out))
		return NULL;
	return tp_recheck_flow(snapshot, &request, table->sessions[id].ingress, out);
}

/* A session that has been in a tunnel would rather wait than go on in the clear. */
static enum tp_fate fate_on_new_paths(const struct tp_pipeline *pipeline,
				      const struct tp_snapshot *snapshot, tp_session_id id,
				      const struct tp_path *paths)
{
	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		tp_hop hop = tp_load(
			pipeline->neighbors->hops[pipeline->table.wings[tp_wing_of(id, i)].hop]);

		if (tp_is_tunnel(&snapshot->interfaces[tp_hop_interface(hop)]) &&
		    !tp_is_tunnel(&snapshot->interfaces[paths[i].interface]))
			return TP_WAITS_FOR_ROUTE;
	}
	return TP_GOES_ON;
}

enum tp_fate tp_recheck_route(const struct tp_pipeline *pipeline,
			      const struct tp_snapshot *snapshot, tp_session_id id,
			      struct tp_recheck *out)
{
	const struct tp_interface *before =
		&snapshot->interfaces[pipeline->table.sessions[id].ingress];
	struct tp_tuple request;

	out->decision.verdict = TP_PASS;
	if (tp_recheck(pipeline, snapshot, id, out) == NULL)
		return fate_on_new_paths(pipeline, snapshot, id, out->decision.paths);
	if (out->decision.verdict == TP_DROP_NO_ROUTE ||
	    out->decision.verdict == TP_DROP_DISCARD_ROUTE)
		return TP_WAITS_FOR_ROUTE;
	if (out->decision.verdict != TP_DROP_NO_RETURN_ROUTE)
		return TP_ENDS;
	tp_wing_tuple(&pipeline->table, tp_wing_of(id, TP_TO_SERVER), &request);

	const struct tp_interface *ingress = way_to_source(before->router, &request, false);

	/* The client may have moved, or a default route may only cover for its own a while. */
	if (!ingress)
		return TP_WAITS_FOR_ROUTE;
	request.key.scope = ingress->scope;
	return tp_recheck_flow(snapshot, &request, ingress->id, out) == NULL
		       ? fate_on_new_paths(pipeline, snapshot, id, out->decision.paths)
		       : TP_WAITS_FOR_ROUTE;
}
