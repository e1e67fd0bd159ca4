#include "pipeline/query/story.h"

#include "base/heap.h"
#include "pipeline/application/choice.h"
#include "pipeline/filter/story.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/host/state.h"
#include "pipeline/inspection/inspection.h"
#include "pipeline/inspection/inspector.h"
#include "pipeline/query/access_story.h"
#include "pipeline/query/explain_shield.h"
#include "pipeline/query/list_story.h"
#include "pipeline/query/session_view.h"
#include "pipeline/query/views.h"
#include "pipeline/screen/opening.h"
#include "pipeline/tenants.h"
#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/sas.h"
#include "policy/screens.h"

#include <stdlib.h>

struct end_text {
	char text[64];
};

static struct end_text end_text(const struct tp_story *story, struct tp_address address,
				uint16_t port)
{
	const char *format = !tp_has_ports(story->protocol) ? "%s"
			     : address.family == TP_IPV6    ? "[%s]:%u"
							    : "%s:%u";
	struct end_text out;

	snprintf(out.text, sizeof(out.text), format, tp_address_text(address).text, port);
	return out;
}

/* Takes the viewer's name off each name in a sentence. */
static void localise(const char *viewer, char *text)
{
	for (char *word = text; viewer && *word; word += strspn(word, " ")) {
		if (tp_is_seen_by(viewer, word))
			memmove(word, tp_local_name(word), strlen(tp_local_name(word)) + 1);
		word += strcspn(word, " ");
	}
}

static const char *shown(const struct tp_story *story, const char *name)
{
	return name && tp_is_seen_by(story->viewer, name) ? tp_name_for(story->viewer, name) : name;
}

void tp_story_step(const struct tp_story *story, const char *step, const char *rule,
		   const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *decision = tp_format_list(format, arguments);
	va_end(arguments);

	localise(story->viewer, decision);
	json_array_append_new(story->steps, json_pack("{s:s, s:s, s:s?}", "step", step, "decision",
						      decision, "rule", shown(story, rule)));
	free(decision);
}

static void conclude(const struct tp_story *story, enum tp_drop reason, bool is_for_host)
{
	json_object_set_new(story->result, "verdict",
			    json_string(reason != TP_PASS ? "drop"
					: is_for_host     ? "host"
							  : "forward"));
	if (reason != TP_PASS)
		json_object_update_new(story->result,
				       json_pack("{s:s, s:s}", "reason", tp_drop_name(reason),
						 "description", tp_drop_text(reason)));
}

/* Returns why the zone drops a packet that trips these, or TP_PASS. */
static enum tp_drop tell_screens(const struct tp_story *story, tp_screen_set tripped)
{
	const struct tp_zone_config *zone = story->ingress->zone;

	for (enum tp_screen screen = 0; screen < TP_SCREENS; screen++)
		if ((tripped & zone->screens.enabled) >> screen & 1)
			tp_story_step(story, "screen", tp_screen_name(screen), "zone %s %s",
				      zone->name,
				      zone->screens.dropping >> screen & 1 ? "drops it"
									   : "raises an alarm");
	return tp_screens_verdict(zone, tripped);
}

static void tell_path(const struct tp_story *story, const char *step, const char *rule,
		      struct tp_path path)
{
	const struct tp_snapshot *snapshot = story->pipeline->snapshot;
	const struct tp_interface *interface = &snapshot->interfaces[path.interface];
	struct tp_neighbor_facts gateway;
	bool has_gateway =
		!tp_is_tunnel(interface) &&
		tp_neighbors_describe(story->pipeline->neighbors, path.gateway, &gateway);

	if (!interface->config) {
		tp_story_step(story, step, rule, "by an interface that is gone");
		return;
	}
	tp_story_step(story, step, rule, "by %s in zone %s, %s%s%s", interface->config->name,
		      interface->zone->name,
		      has_gateway               ? "via "
		      : tp_is_tunnel(interface) ? "a tunnel"
						: "directly",
		      has_gateway ? tp_address_text(gateway.where.address).text : "",
		      interface->port == TP_NO_PORT && interface->config->port == TP_PORTLESS
			      ? ", whose link has no other end"
		      : interface->port == TP_NO_PORT ? ", whose port waits for a restart"
		      : tp_snapshot_disables(snapshot, interface->port) ? ", whose port is disabled"
		      : has_gateway && !(gateway.hop & TP_HOP_RESOLVED)
			      ? ", whose MAC address is not known"
			      : "");
}

static void tell_route(const struct tp_story *story, const char *step, enum tp_direction direction,
		       bool is_chosen)
{
	const struct tp_decision *decision = &story->decision;
	const struct tp_route *route = decision->routes[direction];
	bool is_out = direction == TP_TO_SERVER;
	const struct tp_router *router = is_out ? decision->router : story->ingress->router;
	struct tp_address_text prefix = tp_prefix_text(tp_router_match(
		router, is_out ? decision->translation.endpoints.destination : story->ends.source));
	const char *rule = prefix.text;

	if (router != story->ingress->router)
		tp_story_step(story, "router", router->config->name, "the search goes on there");
	if (is_out && decision->steered_by) {
		step = "next-hop";
		rule = decision->steered_by->rule.name;
	}
	if (route->kind == TP_ROUTE_NONE)
		tp_story_step(story, step, NULL, "there is none");
	else if (route->kind == TP_ROUTE_FORWARD)
		tell_path(story, step, rule,
			  is_chosen ? decision->paths[direction] : *route->paths);
	else
		tp_story_step(story, step, rule, "%s",
			      route->kind == TP_ROUTE_DISCARD  ? "discard"
			      : route->kind == TP_ROUTE_LOCAL  ? "the firewall's own address"
			      : route->kind == TP_ROUTE_ROUTER ? "it leads to another router"
							       : "a broadcast address");
}

static void tell_translation(const struct tp_story *story, const char *step,
			     const struct tp_rule_config *rule, struct end_text before,
			     struct end_text after, const char *remark)
{
	if (strcmp(before.text, after.text) == 0)
		tp_story_step(story, step, rule ? rule->name : NULL, "%s",
			      rule ? "unchanged" : "no rule matches");
	else
		tp_story_step(story, step, rule ? rule->name : NULL, "%s becomes %s%s", before.text,
			      after.text, remark);
}

/* Also finds out whether any source is free, which may change the verdict. */
static void tell_source(struct tp_story *story)
{
	struct tp_decision *decision = &story->decision;
	const struct tp_endpoints *after = &decision->translation.endpoints;
	const struct tp_rule_config *rule = decision->translation.source_rule;
	struct tp_tuple first = {0};

	if (decision->verdict != TP_PASS) {
		tp_story_step(story, "source-nat", rule ? rule->name : NULL,
			      "%s has no address of this family", decision->egress->config->name);
		return;
	}
	tp_decision_reply(decision, &first);

	struct tp_tuple chosen = first;

	if (!tp_nat_reserve(&story->pipeline->table, &story->pipeline->exhaustion,
			    &decision->translation.choices, 0, &chosen)) {
		tp_story_step(story, "source-nat", rule ? rule->name : NULL,
			      "other sessions have every source that it could use");
		decision->verdict = tp_decision_if_taken(decision);
		return;
	}
	tell_translation(story, "source-nat", rule,
			 end_text(story, story->ends.source, story->ends.source_port),
			 end_text(story, after->source, after->source_port),
			 memcmp(&first, &chosen, sizeof(first)) != 0
				 ? ", but that is taken, so it gets another"
			 : rule ? ""
				: ", so that replies come back through the firewall");
}

static void tell_lists(const struct tp_story *story, struct tp_address address)
{
	char *text = tp_memberships_text(&story->pipeline->snapshot->lists, NULL,
					 story->viewer == NULL, address);

	if (text)
		tp_story_step(story, "lists", NULL, "%s", text);
	free(text);
}

/* Which of the feeds and countries that one side of a policy names have the address. */
static char *grounds_of(const struct tp_story *story, const struct tp_list_match *side,
			struct tp_address address)
{
	return side ? tp_memberships_text(&story->pipeline->snapshot->lists, &side->wanted, true,
					  address)
		    : NULL;
}

static void tell_action(const struct tp_story *story)
{
	const struct tp_decision *decision = &story->decision;
	const struct tp_rule_config *rule = &decision->policy->rule;
	char *source = grounds_of(story, rule->match.source_lists, story->ends.source);
	char *destination = grounds_of(story, rule->match.destination_lists,
				       decision->translation.endpoints.destination);

	tp_story_step(story, "policy", rule->name, "%s from %s to %s%s%s%s%s%s",
		      tp_action_name(decision->policy->action), story->ingress->zone->name,
		      decision->is_for_host ? "self" : decision->egress->zone->name,
		      decision->unsettled.awaits_application ? ", until the application is known"
							     : "",
		      source ? "; " : "", source ?: "", destination ? "; " : "", destination ?: "");
	free(source);
	free(destination);
}

static void tell_block(const struct tp_story *story)
{
	const struct tp_endpoints *before = &story->ends,
				  *after = &story->decision.translation.endpoints;
	const struct {
		const char *part;
		struct tp_address address;
	} ends[] = {
		{"source", before->source},
		{"destination", before->destination},
		{"translated destination", after->destination},
		{"translated source", after->source},
	};

	for (size_t i = 0; i < TP_COUNT(ends); i++) {
		const struct tp_block *block = tp_longest_block(story->blocks, ends[i].address);

		if (block) {
			tp_story_step(story, "block",
				      story->viewer ? NULL : tp_prefix_text(block->prefix).text,
				      "the %s, %s, is blocked", ends[i].part,
				      tp_address_text(ends[i].address).text);
			return;
		}
	}
}

/* Returns whether any inspector wants the flow. */
static bool tell_inspectors(const struct tp_story *story)
{
	const struct tp_snapshot *snapshot = story->pipeline->snapshot;
	bool is_inspected = false;

	for (unsigned i = 0; i < TP_INSPECTORS; i++) {
		const struct tp_inspector *inspector = tp_inspectors[i];

		if (!(tp_inspectors_for(snapshot, &story->decision) >> i & 1) ||
		    inspector->interest(snapshot, &story->decision) == TP_INTEREST_NONE)
			continue;

		char *text = inspector->describe ? inspector->describe(snapshot, &story->decision)
						 : NULL;

		tp_story_step(story, inspector->name, NULL, "%s", text ?: "it is inspected");
		free(text);
		is_inspected = true;
	}
	return is_inspected;
}

static void tell_express(const struct tp_story *story, bool is_inspected)
{
	static const char *const modes[] = {[TP_EXPRESS_OFF] = "never",
					    [TP_EXPRESS_TO_SERVER] = "to the server only",
					    [TP_EXPRESS_TO_CLIENT] = "to the client only",
					    [TP_EXPRESS_BOTH] = "both ways"};
	const struct tp_policy_config *policy = story->decision.policy;

	tp_story_step(story, "express", policy->rule.name, "%s%s", modes[policy->express],
		      policy->express == TP_EXPRESS_OFF ? ""
		      : is_inspected                    ? ", once inspection has seen enough"
		      : story->protocol == IPPROTO_TCP  ? ", after the handshake"
							: "");
}

static void tell_url(struct tp_story *story)
{
	char *text = tp_filter_explain(story->pipeline->snapshot, &story->decision, story->url);

	tp_story_step(story, "url", NULL, "%s", text);
	free(text);
}

static void tell_policy(struct tp_story *story)
{
	const struct tp_decision *decision = &story->decision;
	const struct tp_policy_config *policy = decision->policy;

	json_object_set_new(story->result, "policy", json_string(shown(story, policy->rule.name)));
	tell_lists(story, story->ends.source);
	tell_lists(story, decision->translation.endpoints.destination);
	tp_tell_conditions(story);
	tell_action(story);
	if (decision->is_for_host ||
	    (decision->verdict != TP_PASS && decision->verdict != TP_DROP_NAT_EXHAUSTED))
		return;
	if (!story->ingress->bridge)
		tell_source(story);
	if (decision->verdict != TP_PASS)
		return;
	json_object_set_new(story->result, "translated",
			    tp_endpoints_view(&decision->translation.endpoints));

	bool is_inspected = tell_inspectors(story);

	if (story->url)
		tell_url(story);
	if (decision->verdict != TP_PASS || story->ingress->mirror_hop)
		return;
	tp_tell_treatments(story);
	tell_express(story, is_inspected);
}

static bool is_selected(const struct tp_story *story, const struct tp_interface *tunnel,
			enum tp_esp_direction direction, const struct tp_endpoints *ends)
{
	TP_EACH_SA (sa, story->pipeline->vpn->keyring, tunnel->id, direction)
		if (tp_terms_admit(sa->terms, ends, story->protocol, tp_has_ports(story->protocol)))
			return true;
	return false;
}

/* For the interface by which a packet with these ends comes in or leaves. A firewall that is not
 * running has no keys to go by. */
static enum tp_drop tell_tunnel(const struct tp_story *story, const struct tp_interface *interface,
				enum tp_esp_direction direction, const struct tp_endpoints *ends)
{
	if (!tp_is_tunnel(interface) || !story->pipeline->vpn)
		return TP_PASS;

	const char *name = interface->config->name;
	const char *trouble = tp_tunnel_trouble(story->pipeline, interface);

	if (trouble) {
		tp_story_step(story, "tunnel", name, "it is down: %s", trouble);
		return TP_DROP_TUNNEL_DOWN;
	}
	if (!is_selected(story, interface, direction, ends)) {
		tp_story_step(story, "tunnel", name, "its selectors do not cover the packet");
		return TP_DROP_TUNNEL_SELECTOR;
	}
	tp_story_step(story, "tunnel", name,
		      direction == TP_OUTBOUND ? "it is encrypted" : "it is decrypted");
	return TP_PASS;
}

static enum tp_drop tell_host(const struct tp_story *story, const struct tp_tuple *tuple,
			      enum tp_drop verdict)
{
	const struct tp_host_state *host = story->pipeline->host;
	const struct tp_tap_config *tap = &story->ingress->config->tap;
	const struct tp_zone_config *zone = story->ingress->zone;
	unsigned admitting = story->decision.host_services & zone->host_inbound & ~TP_HOST_PING;

	if (tp_decision_is_for_tunnel(&story->decision)) {
		tp_story_step(story, "tunnel",
			      tp_tunnel_expecting(story->pipeline->snapshot, story->ingress,
						  &story->ends, story->protocol)
				      ->config->name,
			      "it is the tunnel's %s",
			      story->protocol == IPPROTO_ESP ? "ESP" : "IKE or ESP");
		return verdict;
	}
	if (host && tp_decision_is_at_tap(&story->decision) &&
	    tp_host_flows_expect(&host->flows, tuple, story->now_ms)) {
		tp_story_step(story, "host", NULL, "it answers the host, at tap %s in namespace %s",
			      tap->name, tap->namespace);
		return TP_PASS;
	}
	if (verdict == TP_PASS && admitting)
		tp_story_step(story, "host-inbound", zone->name, "passed to tap %s in namespace %s",
			      tap->name, tap->namespace);
	else
		tp_story_step(story, "host-inbound", zone->name, "%s%s",
			      verdict == TP_PASS ? "answered" : "not answered",
			      admitting && !tap->name ? ", as the interface has no tap" : "");
	return verdict;
}

static void tell_new_flow(struct tp_story *story, const struct tp_tuple *tuple)
{
	const struct tp_decision *decision = &story->decision;
	const struct tp_endpoints *after = &decision->translation.endpoints;
	struct tp_occasion occasion = {.dscp = story->dscp, .supposition = &story->supposition};

	if (story->egress)
		tp_decide_across(story->pipeline->snapshot, story->ingress, story->egress, tuple,
				 &occasion, &story->decision);
	else
		tp_decide(story->pipeline->snapshot, story->ingress, tuple, &occasion, NULL,
			  &story->decision);
	if (story->ingress->bridge)
		tp_story_step(story, "bridge", story->ingress->bridge->config->name,
			      "%s %s in zone %s",
			      story->egress || story->ingress->bridge->member_count == 2
				      ? "by"
				      : "if its destination is behind",
			      decision->egress->config->name, decision->egress->zone->name);
	if (story->application != TP_APPLICATION_PENDING)
		tp_decision_suppose(story->pipeline->snapshot, story->application,
				    &story->decision);

	enum tp_drop verdict = decision->verdict;

	if (decision->routes[TP_TO_SERVER])
		tell_translation(
			story, "destination-nat", decision->translation.destination_rule,
			end_text(story, story->ends.destination, story->ends.destination_port),
			end_text(story, after->destination, after->destination_port), "");
	if (decision->routes[TP_TO_CLIENT])
		tell_route(story, "route-back", TP_TO_CLIENT, verdict != TP_DROP_NO_RETURN_ROUTE);
	if (decision->routes[TP_TO_SERVER] && verdict != TP_DROP_NO_RETURN_ROUTE)
		tell_route(story, "route", TP_TO_SERVER,
			   decision->policy && !decision->is_for_host);
	if (decision->policy)
		tell_policy(story);
	verdict = decision->verdict;
	if (verdict == TP_PASS)
		verdict = tell_screens(story, tp_screen_limits_reached(story->pipeline, decision));
	if (verdict == TP_DROP_BLOCKED)
		tell_block(story);
	else if (decision->is_for_host)
		verdict = tell_host(story, tuple, verdict);
	else if (verdict == TP_PASS && tp_tenant_is_full(story->pipeline, story->ingress))
		verdict = TP_DROP_TENANT_SESSIONS;
	else if (verdict == TP_PASS && rte_ring_empty(story->pipeline->table.free))
		verdict = TP_DROP_TABLE_FULL;
	if (verdict == TP_PASS && !decision->is_for_host)
		verdict = tell_tunnel(story, decision->egress, TP_OUTBOUND, after);
	if (verdict == TP_PASS && story->ingress->mirror_hop)
		verdict = TP_DROP_MIRRORED;
	conclude(story, verdict, decision->is_for_host);
}

/* False if there is no live session. */
static bool tell_session(const struct tp_story *story, const struct tp_tuple *tuple)
{
	const struct tp_table *table = &story->pipeline->table;
	tp_wing_id wing = tp_table_find(table, tuple, tp_table_hash(table, tuple));
	bool is_live = wing != 0 && tp_observe(table->sessions[tp_session_of(wing)].opened_ms) != 0;
	json_t *session = is_live ? tp_session_view(story->pipeline, tp_session_of(wing),
						    story->viewer, story->now_ms)
				  : NULL;
	struct tp_tuple rewritten;
	struct tp_endpoints after;

	if (!session) {
		tp_story_step(story, "session", NULL, "there is none");
		return false;
	}
	tp_wing_rewritten(table, wing, &rewritten);
	tp_tuple_to_endpoints(&rewritten, &after);
	tp_story_step(story, "session", json_string_value(json_object_get(session, "policy")),
		      "it goes to the %s of an open session, on the %s path, as %s to %s",
		      tp_direction_of(wing) == TP_TO_SERVER ? "server" : "client",
		      tp_load(table->wings[wing].flags) & TP_WING_EXPRESS ? "express" : "slow",
		      end_text(story, after.source, after.source_port).text,
		      end_text(story, after.destination, after.destination_port).text);
	json_object_update_new(story->result,
			       json_pack("{s:O, s:O, s:o, s:o}", "user",
					 json_object_get(session, "user"), "policy",
					 json_object_get(session, "policy"), "translated",
					 tp_endpoints_view(&after), "session", session));

	tp_hop hop = tp_load(story->pipeline->neighbors->hops[tp_load(table->wings[wing].hop)]);
	const struct tp_interface *egress =
		&story->pipeline->snapshot->interfaces[tp_hop_interface(hop)];

	conclude(story, tell_tunnel(story, egress, TP_OUTBOUND, &after), false);
	return true;
}

/* False if no gateway would let the flow in. */
static bool tell_expectation(struct tp_story *story, const struct tp_tuple *tuple)
{
	const struct tp_decision *decision = &story->decision;
	const struct tp_endpoints *after = &decision->translation.endpoints;
	const char *gateway = tp_arrival_foresee(story->pipeline, story->ingress, tuple,
						 story->now_ms, &story->decision);

	if (!gateway)
		return false;
	tp_story_step(story, "gateway", decision->policy->rule.name,
		      "%s expects it, and lets it in as %s to %s", gateway,
		      end_text(story, after->source, after->source_port).text,
		      end_text(story, after->destination, after->destination_port).text);
	json_object_update_new(story->result, json_pack("{s:s, s:o}", "policy",
							shown(story, decision->policy->rule.name),
							"translated", tp_endpoints_view(after)));
	tell_express(story, tell_inspectors(story));
	conclude(story, tell_screens(story, tp_screen_limits_reached(story->pipeline, decision)),
		 false);
	return true;
}

static struct tp_tuple tuple_at(const struct tp_story *story, const struct tp_interface *ingress)
{
	const struct tp_icmp_type *icmp = tp_story_icmp_type(story);
	const struct tp_endpoints *ends = &story->ends;
	struct tp_tuple tuple = {0};

	if (icmp && icmp->role == TP_ICMP_IS_REPLY) {
		struct tp_endpoints query = {ends->destination, ends->source, ends->source_port,
					     icmp->query};

		tp_tuple_from_endpoints(&tuple, &query, story->protocol, ingress->scope);
		tp_tuple_reverse(&tuple);
	} else {
		tp_tuple_from_endpoints(&tuple, ends, story->protocol, ingress->scope);
	}
	return tuple;
}

/* Of the interfaces that lead to the source, one where the packet has a session, or else the first.
 * NULL if there is none. */
static const struct tp_interface *likeliest_ingress(const struct tp_story *story,
						    const struct tp_router *router,
						    const struct tp_route *back)
{
	const struct tp_table *table = &story->pipeline->table;
	const struct tp_interface *first = NULL;

	for (unsigned i = back->path_count; i-- > 0;) {
		const struct tp_interface *interface = tp_router_egress(router, back->paths[i]);

		if (!interface)
			continue;

		struct tp_tuple tuple = tuple_at(story, first = interface);

		if (tp_table_find(table, &tuple, tp_table_hash(table, &tuple)) != 0)
			break;
	}
	return first;
}

/* Returns whether the packet ends there. */
static bool tell_shield(const struct tp_story *story)
{
	struct tp_shield_story shield = tp_explain_shield(story->pipeline->snapshot, story->ingress,
							  story->protocol, &story->ends);
	bool ends_there = shield.reason != TP_PASS || shield.is_for_kernel;

	if (shield.decision)
		tp_story_step(story, "xdp", shield.feed, "%s", shield.decision);
	if (ends_there)
		conclude(story, shield.reason, shield.is_for_kernel);
	return ends_there;
}

void tp_story_tell(struct tp_story *story)
{
	const struct tp_snapshot *snapshot = story->pipeline->snapshot;
	const struct tp_router *router =
		&snapshot->routers[story->tenant ? story->tenant->router : 0];
	const struct tp_route *back = tp_router_find(router, story->ends.source);
	bool was_named = story->ingress != NULL;

	if (!was_named)
		story->ingress = likeliest_ingress(story, router, back);
	if (!story->ingress) {
		tp_story_step(story, "interface", NULL, "none routes to %s",
			      tp_address_text(story->ends.source).text);
		conclude(story,
			 back->kind == TP_ROUTE_LOCAL ? TP_DROP_BAD_ADDRESS
						      : TP_DROP_NO_RETURN_ROUTE,
			 false);
		return;
	}
	tp_story_step(story, "interface", story->ingress->config->name, "it enters zone %s%s",
		      story->ingress->zone->name, was_named ? "" : ", where its source is");
	/* The shield's feeds and management are the firewall's business. */
	if (!story->viewer && tell_shield(story))
		return;

	struct tp_tuple tuple = tuple_at(story, story->ingress);
	enum tp_drop verdict = tell_tunnel(story, story->ingress, TP_INBOUND, &story->ends);

	if (verdict == TP_PASS)
		verdict = tell_screens(story,
				       tp_screens_of_addresses(story->ingress, story->ends.source,
							       story->ends.destination));
	if (verdict != TP_PASS) {
		conclude(story, verdict, false);
		return;
	}
	if (!story->supposition.moment_s && !story->supposition.person &&
	    (tell_session(story, &tuple) || tell_expectation(story, &tuple)))
		return;
	if (tuple.key.kind & TP_KEY_ICMP_REPLY)
		conclude(story, TP_DROP_ICMP_UNRELATED, false);
	else
		tell_new_flow(story, &tuple);
}
