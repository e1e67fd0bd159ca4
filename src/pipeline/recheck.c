#include "pipeline/recheck.h"

#include "pipeline/gateway/arrival.h"

/* A wing's key has its zone, so a session can move only between interfaces of that zone. */
static const struct tp_interface *ingress_in(const struct tp_snapshot *snapshot, unsigned id,
					     const struct tp_tuple *request)
{
	const struct tp_interface *interface = &snapshot->interfaces[id];
	struct tp_endpoints ends;

	if (interface->config && interface->scope == request->key.scope)
		return interface;
	tp_tuple_to_endpoints(request, &ends);

	const struct tp_route *back = tp_routes_find(&snapshot->routes, ends.source);

	for (unsigned i = 0; i < back->path_count; i++)
		if (snapshot->interfaces[back->paths[i].interface].scope == request->key.scope)
			return &snapshot->interfaces[back->paths[i].interface];
	return NULL;
}

const char *tp_recheck_flow(const struct tp_snapshot *snapshot, const struct tp_tuple *request,
			    unsigned ingress_id, struct tp_recheck *out)
{
	const struct tp_interface *ingress = ingress_in(snapshot, ingress_id, request);

	if (!ingress)
		return "zone-changed";
	tp_decide(snapshot, ingress, request, &out->precedent, &out->decision);
	if (out->decision.verdict != TP_PASS)
		return tp_drop_name(out->decision.verdict);
	if (ingress->zone->screens.dropping & TP_SCREEN_BIT(LAND) &&
	    tp_address_equal(out->decision.original.source, out->decision.original.destination))
		return tp_drop_name(TP_DROP_LAND);
	if (out->decision.is_for_host || !tp_nat_allows_precedent(&out->decision.translation))
		return "nat-changed";
	return out->decision.egress->scope == out->precedent.egress_scope ? NULL : "zone-changed";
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
