/* The result of cluster.get. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"

static json_t *member_view(const struct tp_member_config *member, const struct tp_pulse_view *view)
{
	static const char *const tables[TP_TABLE_STATES] = {"none", "stale", "partial", "in-step"};
	const struct tp_election *election = &view->election;
	const struct tp_voter *voter = &election->others[member->id];
	bool is_self = member->id == election->id;
	const struct tp_ballot *ballot = is_self ? &election->own : &voter->ballot;

	if (!is_self && !tp_election_hears(election, member->id, view->now_ms))
		return json_pack("{ss si sb ss sn sn sn}", "name", member->name, "id", member->id,
				 "self", false, "role", ballot->has_ended ? "down" : "unknown",
				 "priority", "faults", "table");
	return json_pack(
		"{ss si sb ss si si ss}", "name", member->name, "id", member->id, "self", is_self,
		"role", tp_stance_name(ballot->stance), "priority", ballot->priority, "faults",
		ballot->faults, "table",
		tables[ballot->stance == TP_STANCE_STANDBY ? ballot->table : TP_TABLE_IN_STEP]);
}

static json_t *paths_view(const struct tp_cluster_config *cluster, const struct tp_pulse_view *view)
{
	json_t *paths = json_array();

	for (unsigned i = 0; i < cluster->path_count; i++)
		json_array_append_new(
			paths,
			json_pack("{ss ss sb}", "own",
				  tp_address_text(cluster->self->addresses[i]).text, "peer",
				  tp_address_text(tp_cluster_peer(cluster)->addresses[i]).text,
				  "up", tp_pulse_path_is_up(view, i)));
	return paths;
}

static void add_watch(json_t *watches, json_t *name, const struct tp_damper *damper,
		      uint64_t now_ms)
{
	uint64_t left_ms = damper->is_up ? tp_damper_left_ms(damper, now_ms) : 0;

	json_array_append_new(watches, json_pack("{so ss so}", "name", name, "state",
						 !damper->is_up ? "down"
						 : left_ms > 0  ? "damped"
								: "up",
						 "held-for",
						 left_ms > 0 ? tp_count_view((left_ms + 999) / 1000)
							     : json_null()));
}

static json_t *watches_view(const struct tp_daemon *daemon, const struct tp_pulse_view *view)
{
	const struct tp_watched_hop *hops =
		daemon->pipeline->snapshot->config->cluster.watched_hops;
	const struct tp_health *health = &view->health;
	json_t *watches = json_array();

	for (unsigned port = 0; port < daemon->ports.count; port++)
		if (health->watched_ports >> port & 1)
			add_watch(watches,
				  json_sprintf("port/%s", daemon->ports.each[port].config->name),
				  &health->ports[port], view->now_ms);
	for (unsigned i = 0; i < health->hop_count; i++)
		add_watch(watches,
			  json_sprintf("next-hop/%s", tp_address_text(hops[i].address).text),
			  &health->hops[i], view->now_ms);
	add_watch(watches, json_string("cores"), &health->cores, view->now_ms);
	return watches;
}

static json_t *replication_view(const struct tp_daemon *daemon)
{
	const struct tp_cluster_counters *counters = &tp_shared_counters(daemon->shared)->cluster;
	struct tp_error trouble;
	bool is_connected = tp_courier_is_connected(daemon->membership.courier, &trouble);
	bool is_in_step = tp_load(counters->is_in_step);

	return json_pack("{sb ss? sb so so so so}", "connected", is_connected, "trouble",
			 trouble.text[0] != '\0' ? trouble.text : NULL, "in-step", is_in_step,
			 "lag-ms",
			 is_in_step ? tp_count_view(tp_load(counters->lag_ms)) : json_null(),
			 "sent", tp_count_view(tp_load(counters->records_sent)), "received",
			 tp_count_view(tp_load(counters->records_received)), "refused",
			 tp_count_view(tp_load(counters->records_refused)));
}

json_t *tp_query_cluster(struct tp_daemon *daemon, struct tp_params *params)
{
	const struct tp_cluster_config *cluster = &daemon->started_with->cluster;
	struct tp_pulse_view view;

	if (!tp_params_done(params))
		return NULL;
	if (!daemon->membership.pulse)
		return json_null();
	tp_pulse_look(daemon->membership.pulse, &view);

	const struct tp_ballot *own = &view.election.own;
	json_t *members = json_array();

	for (size_t i = 0; i < cluster->member_count; i++)
		json_array_append_new(members, member_view(&cluster->members[i], &view));
	return json_pack("{ss ss ss so so so so so s{ss ss ss so}}", "name", cluster->name,
			 "member", cluster->self->name, "role", tp_stance_name(own->stance),
			 "members", members, "paths", paths_view(cluster, &view), "watches",
			 watches_view(daemon, &view), "replication", replication_view(daemon),
			 "role-changes",
			 tp_count_view(tp_load(daemon->pipeline->cluster->role_changes)),
			 "last-change", "role", tp_stance_name(own->stance), "cause",
			 tp_cause_name(own->cause), "description", tp_cause_text(own->cause),
			 "time", tp_time_view(daemon->pipeline, view.changed_ms));
}
