/* The data plane's half of a commit. turnpiked prepares, stores the revision, and then activates.
 */
#include "base/log.h"
#include "config/host.h"
#include "config/store.h"
#include "pipeline/commit.h"
#include "pipeline/host/taps.h"
#include "pipeline/links/keeper.h"
#include "pipeline/list_files.h"
#include "pipeline/query/preview.h"
#include "pipeline/query/query.h"
#include "pipeline/query/ruleset_view.h"
#include "pipeline/query/views.h"
#include "pipeline/tunnel/service.h"
#include "runtime/link.h"

#include <string.h>

void tp_candidate_discard(struct tp_daemon *daemon)
{
	tp_taps_discard(daemon->taps);
	tp_snapshot_free(daemon->candidate.snapshot, daemon->pipeline->neighbors);
	tp_config_free(daemon->candidate.config);
	daemon->candidate = (struct tp_candidate){.number = daemon->candidate.number + 1};
}

static struct tp_config *load(const char *state_dir, json_t *given, struct tp_error *error)
{
	unsigned revision;
	json_t *document =
		given ? json_incref(given) : tp_store_newest(state_dir, &revision, error);
	struct tp_config *config =
		document ? tp_config_for_host(document, state_dir, NULL, error) : NULL;

	json_decref(document);
	return config;
}

/* Only a commit that names another country database fails for it. Going back must always work. */
static bool read_lists(const struct tp_daemon *daemon, struct tp_lists *lists, bool is_restoring,
		       struct tp_error *error)
{
	const struct tp_config *running = daemon->pipeline->snapshot->config;
	const char *before = running->countries_file, *after = lists->config->countries_file;

	tp_lists_read_feeds(lists, running, daemon->state_dir);
	if (before && after && strcmp(before, after) == 0)
		return true;
	if (!is_restoring)
		return tp_lists_read_countries(lists, daemon->state_dir, error);
	tp_lists_recover_countries(lists, daemon->state_dir);
	return true;
}

void tp_log_rules_failure(const struct tp_snapshot *snapshot)
{
	if (snapshot->rules_failure.text[0] != '\0')
		tp_log("%s; %s", snapshot->rules_failure.text,
		       snapshot->rules
			       ? "the rules that were read before stay in force"
			       : "until rules are reloaded, each policy fails open or closed");
}

/* As with countries, only a commit that changes the settings of rules fails for their files. */
static bool accept_rules(const struct tp_snapshot *snapshot, bool is_restoring,
			 struct tp_error *error)
{
	if (!snapshot->rules && snapshot->rules_failure.text[0] != '\0' && !is_restoring &&
	    strcmp(snapshot->rules_failure.text, snapshot->previous->rules_failure.text) != 0)
		return tp_fail(error, "%s", snapshot->rules_failure.text);
	tp_log_rules_failure(snapshot);
	return true;
}

static bool compile(struct tp_daemon *daemon, bool is_restoring, struct tp_error *error)
{
	struct tp_snapshot *snapshot = tp_commit_prepare(daemon->pipeline, daemon->candidate.config,
							 tp_query_patience, error);

	daemon->candidate.snapshot = snapshot;
	return snapshot && accept_rules(snapshot, is_restoring, error) &&
	       read_lists(daemon, &snapshot->lists, is_restoring, error);
}

/* Without `config`, it takes the newest revision. A preview leaves no candidate. */
json_t *tp_query_config_prepare(struct tp_daemon *daemon, struct tp_params *params)
{
	struct tp_candidate *candidate = &daemon->candidate;
	json_t *document = tp_param(params, "config");
	bool is_preview = false, is_rollback = false;

	tp_param_flag(params, "preview", &is_preview);
	tp_param_flag(params, "rollback", &is_rollback);
	if (!tp_params_done(params))
		return NULL;
	tp_candidate_discard(daemon);
	candidate->config = load(daemon->state_dir, document, params->error);
	if (!candidate->config || !compile(daemon, is_rollback || !document, params->error) ||
	    !(is_preview || tp_taps_prepare(daemon->taps, candidate->config, params->error))) {
		tp_candidate_discard(daemon);
		return NULL;
	}

	json_t *result =
		json_pack("{s:o}", "needs-restart",
			  tp_preview_restart(&daemon->pipeline->hardware, candidate->config));

	if (is_preview) {
		json_object_set_new(result, "ended",
				    tp_preview_ended(daemon->pipeline, candidate->snapshot,
						     params->viewer, tp_clock_ms(daemon->clock)));
		json_object_set_new(result, "shadowed",
				    tp_preview_shadowed(candidate->snapshot, params->viewer));
		tp_candidate_discard(daemon);
	} else {
		json_object_set_new(result, "candidate", tp_count_view(candidate->number));
	}
	return result;
}

static void disable_links(struct tp_ports *ports, uint64_t disabled)
{
	for (unsigned port = 0; port < ports->count; port++)
		tp_link_set_disabled(ports, port, disabled >> port & 1);
}

/* A link is raised before cores transmit on it, and lowered after they have stopped. */
static uint64_t activate(struct tp_daemon *daemon, struct tp_snapshot *snapshot)
{
	disable_links(&daemon->ports,
		      daemon->pipeline->snapshot->disabled_ports & snapshot->disabled_ports);

	uint64_t ended = tp_commit_activate(daemon->pipeline, snapshot, tp_query_patience);

	if (daemon->membership.pulse)
		tp_pulse_configure(daemon->membership.pulse);
	disable_links(&daemon->ports, snapshot->disabled_ports);
	tp_link_keeper_follow(daemon->link_keeper);
	tp_taps_apply(daemon->taps);
	if (daemon->tunnels)
		tp_tunnel_service_follow(daemon->tunnels);
	return ended;
}

json_t *tp_query_config_activate(struct tp_daemon *daemon, struct tp_params *params)
{
	struct tp_candidate *candidate = &daemon->candidate;
	uint64_t number = 0, revision = 0;

	tp_param_number(params, "candidate", 1, INT64_MAX, &number);
	if (!tp_param_number(params, "revision", 1, UINT32_MAX, &revision))
		tp_params_fault(params, "revision", "its number");
	if (!tp_params_done(params))
		return NULL;
	if (!candidate->snapshot || number != candidate->number) {
		tp_fail(params->error, "that configuration is no longer prepared");
		return NULL;
	}

	uint64_t ended = activate(daemon, candidate->snapshot);

	tp_config_free(daemon->committed);
	daemon->committed = candidate->config;
	*candidate = (struct tp_candidate){.number = candidate->number};
	tp_lists_have_changed(daemon);
	tp_store(tp_shared_counters(daemon->shared)->inspection_limit,
		 daemon->committed->inspection_memory);
	tp_daemon_announce(daemon, (uint32_t)revision);
	return json_pack("{s:o}", "ended", tp_count_view(ended));
}

json_t *tp_query_rules(struct tp_daemon *daemon, struct tp_params *params)
{
	return tp_params_done(params) ? tp_ruleset_view(daemon->pipeline->snapshot) : NULL;
}

/* It compiles the running configuration again. turnpiked lets no commit run beside it. */
json_t *tp_query_rules_reload(struct tp_daemon *daemon, struct tp_params *params)
{
	struct tp_pipeline *pipeline = daemon->pipeline;

	if (!tp_params_done(params))
		return NULL;
	tp_candidate_discard(daemon);

	struct tp_snapshot *snapshot = tp_commit_prepare(pipeline, pipeline->snapshot->config,
							 tp_query_patience, params->error);

	if (!snapshot)
		return NULL;
	if (snapshot->rules_failure.text[0] != '\0') {
		tp_fail(params->error, "%s; nothing was changed", snapshot->rules_failure.text);
		tp_snapshot_free(snapshot, pipeline->neighbors);
		return NULL;
	}
	activate(daemon, snapshot);
	tp_lists_have_changed(daemon);
	return tp_ruleset_view(snapshot);
}

/* The answer goes out before the loop ends. */
json_t *tp_query_restart(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;
	daemon->keeps_sessions = true;
	event_base_loopexit(daemon->loop, &(struct timeval){.tv_usec = 10000});
	return json_object();
}
