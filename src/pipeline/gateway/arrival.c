#include "pipeline/gateway/arrival.h"

#include "config/gateway.h"
#include "pipeline/first_packet.h"
#include "pipeline/gateway/control.h"

static bool recheck_parent(const struct tp_snapshot *snapshot, const struct tp_expectation *flow,
			   const struct tp_precedent *own, struct tp_recheck *out)
{
	const struct tp_parent *parent = &flow->parent;
	struct tp_tuple request = {0};

	out->precedent = (struct tp_precedent){
		.translated = parent->translated,
		.path.interface = UINT16_MAX,
		.egress_scope = parent->scopes[TP_TO_CLIENT],
		.application = parent->application,
		.occasion = {parent->opened_s, parent->dscp},
	};
	if (own && flow->direction == TP_TO_SERVER)
		out->precedent.path = own->path;
	/* If the parent's application was not known yet, this flow has to show its own. */
	if (own && parent->application == 0)
		out->precedent.application = own->application;
	tp_tuple_from_endpoints(&request, &parent->original, parent->protocol,
				parent->scopes[TP_TO_SERVER]);
	return tp_recheck_flow(snapshot, &request, parent->ingress, out) == NULL &&
	       tp_decision_gateway(snapshot, &out->decision) == parent->gateway;
}

/* Makes a parent's decision that of a flow from its server to its client. */
static void turn_around(const struct tp_snapshot *snapshot, struct tp_decision *decision)
{
	struct tp_translation *translation = &decision->translation;
	const struct tp_route *route = decision->routes[TP_TO_SERVER];
	struct tp_path path = decision->paths[TP_TO_SERVER];
	bool is_server_moved = !tp_address_equal(decision->original.destination,
						 translation->endpoints.destination);

	decision->routes[TP_TO_SERVER] = decision->routes[TP_TO_CLIENT];
	decision->paths[TP_TO_SERVER] = decision->paths[TP_TO_CLIENT];
	decision->routes[TP_TO_CLIENT] = route;
	decision->paths[TP_TO_CLIENT] = path;
	decision->egress = &snapshot->interfaces[decision->paths[TP_TO_SERVER].interface];
	*translation = (struct tp_translation){0};
	decision->is_turned = true;
	if (is_server_moved)
		translation->choices = tp_dynamic_ports();
}

/* False means that the parent is no longer permitted as it was, or has lost its gateway. */
static bool decide(const struct tp_snapshot *snapshot, const struct tp_expectation *flow,
		   const struct tp_interface *ingress, const struct tp_precedent *precedent,
		   struct tp_decision *decision)
{
	struct tp_recheck parent;

	if (!recheck_parent(snapshot, flow, precedent, &parent))
		return false;
	*decision = parent.decision;
	if (flow->direction == TP_TO_CLIENT)
		turn_around(snapshot, decision);
	decision->original = flow->original;
	decision->translation.endpoints = flow->translated;
	decision->translation.choices.pool = NULL; /* The peer knows one address only. */
	decision->translation.precedent = precedent ? &precedent->translated : NULL;
	decision->precedent = precedent;
	decision->ingress = ingress;
	decision->protocol = flow->protocol;
	decision->timeout_s = 0;
	decision->gateway = TP_GATEWAY_USUAL;
	if (!precedent)
		tp_nat_keep_to_choices(&decision->translation);
	return true;
}

TP_RARE bool tp_arrival_receive(struct tp_slow *core, struct tp_packet *packet, uint64_t hash)
{
	struct tp_expectations *table = core->role.pipeline->inspection.gateways->expectations;
	const union tp_key *key = &packet->tuple.key;
	struct tp_expectation flow;
	struct tp_decision decision;
	struct tp_endpoints ends;
	struct tp_claim claim;

	tp_tuple_to_endpoints(&packet->tuple, &ends);
	if (!tp_expectations_claim(table, &ends, key->protocol, key->scope, core->role.now_ms,
				   &claim, &flow))
		return false;

	bool is_permitted = decide(core->role.snapshot, &flow, packet->ingress, NULL, &decision);

	if (is_permitted) {
		decision.claim = &claim;
		tp_first_packet(core, packet, hash, &decision);
	}
	/* A packet that opens nothing does not use the expectation up. */
	if (claim.id != 0)
		tp_expectations_release(table, claim, true);
	else
		core->role.counters->tallies[TP_TALLY_ARRIVED]++;
	return is_permitted;
}

const char *tp_arrival_foresee(const struct tp_pipeline *pipeline,
			       const struct tp_interface *ingress, const struct tp_tuple *tuple,
			       uint64_t now_ms, struct tp_decision *decision)
{
	const struct tp_gateway_state *state = pipeline->inspection.gateways;
	struct tp_expectation flow;
	struct tp_endpoints ends;

	tp_tuple_to_endpoints(tuple, &ends);
	if (!state ||
	    !tp_expectations_peek(state->expectations, &ends, tuple->key.protocol, tuple->key.scope,
				  now_ms, &flow) ||
	    !decide(pipeline->snapshot, &flow, ingress, NULL, decision))
		return NULL;
	return tp_gateway_name(flow.parent.gateway);
}

static struct tp_claim *claim_of(const struct tp_pipeline *pipeline, tp_session_id id)
{
	return &pipeline->inspection.gateways->sessions[id].claim;
}

TP_RARE void tp_arrival_adopt(struct tp_slow *core, tp_session_id id, struct tp_claim *claim)
{
	struct tp_pipeline *pipeline = core->role.pipeline;

	*claim_of(pipeline, id) = *claim;
	*claim = (struct tp_claim){0};
	pipeline->table.sessions[id].is_expected = true;
}

TP_RARE void tp_arrival_end(struct tp_slow *core, tp_session_id id)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;

	tp_expectations_release(pipeline->inspection.gateways->expectations,
				*claim_of(pipeline, id), false);
}

void tp_arrival_read(const struct tp_pipeline *pipeline, tp_session_id id,
		     struct tp_expectation *out)
{
	tp_expectations_read(pipeline->inspection.gateways->expectations,
			     claim_of(pipeline, id)->id, out);
}

bool tp_arrival_decide(const struct tp_snapshot *snapshot, struct tp_expectation flow,
		       const struct tp_tuple *request, const struct tp_interface *ingress,
		       struct tp_recheck *out)
{
	tp_tuple_to_endpoints(request, &flow.original);
	flow.translated = out->precedent.translated;
	return decide(snapshot, &flow, ingress, &out->precedent, &out->decision);
}

bool tp_arrival_recheck(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			tp_session_id id, const struct tp_interface *ingress,
			struct tp_recheck *out)
{
	struct tp_expectation flow;
	struct tp_tuple request;

	tp_arrival_read(pipeline, id, &flow);
	tp_wing_tuple(&pipeline->table, tp_wing_of(id, TP_TO_SERVER), &request);
	return tp_arrival_decide(snapshot, flow, &request, ingress, out);
}

const char *tp_arrival_gateway(const struct tp_pipeline *pipeline, tp_session_id id)
{
	struct tp_expectation flow;

	if (!pipeline->table.sessions[id].is_expected)
		return NULL;
	tp_arrival_read(pipeline, id, &flow);
	return tp_gateway_name(flow.parent.gateway);
}
