#include "control/commit.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/replica.h"
#include "control/lists/feeds.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	DATAPLANE_TIMEOUT_MS = 60000 /* A data plane that freezes is noticed much sooner. */
};

struct commit {
	struct tp_change change;
	struct tp_control *control;
	struct tp_rpc_call *call; /* One of these three is set. */
	tp_commit_callback *done;
	tp_adoption_callback *adopted;
	void *context;
	struct evbuffer *prepared_text;
	char overdue_tenant[TP_NAME_SIZE];
};

static void run_on_worker(struct commit *commit, tp_job_step *work, tp_job_step *then)
{
	tp_loop_worker_add(commit->control->admin_worker, work, then, commit);
}

static void adopt_head(struct commit *commit)
{
	tp_control_adopt(commit->control, &commit->change.head, commit->change.roster);
	commit->change.roster = NULL;
}

static void answer(struct commit *commit)
{
	struct tp_outcome *outcome = &commit->change.outcome;

	if (commit->done && outcome->code)
		tp_log("cannot %s: %s",
		       commit->change.kind == TP_CHANGE_RECONCILE ? "activate the newest revision"
								  : "undo an unconfirmed revision",
		       outcome->error.text);
	if (commit->done)
		commit->done(!outcome->code, commit->context);
	if (commit->adopted)
		commit->adopted(outcome->code ? &outcome->error : NULL, commit->context);
	tp_outcome_send(outcome, commit->call);
	evbuffer_free(commit->prepared_text);
	free(commit);
}

static void conclude(void *argument)
{
	struct commit *commit = argument;

	tp_change_conclude(&commit->change);
}

static void after_conclusion(void *argument)
{
	struct commit *commit = argument;

	if (!commit->change.has_peer)
		tp_lane_leave(commit->control->changes);
	answer(commit);
}

static void after_peer(const char *warning, void *argument)
{
	struct commit *commit = argument;

	commit->change.peer_warning = warning ? tp_format("%s", warning) : NULL;
	run_on_worker(commit, conclude, after_conclusion);
}

/* The wait for the peer is outside the lane, which a change of the peer's may need meanwhile. */
static void after_settling(void *argument)
{
	struct commit *commit = argument;
	struct tp_change *change = &commit->change;
	struct tp_replica *replica = commit->control->replica;

	if (change->kind != TP_CHANGE_ADOPT)
		tp_replica_note_change(replica, change->kind);
	change->has_peer = commit->call && !change->outcome.code && !change->is_preview &&
			   tp_replica_is_active(replica);
	if (change->has_peer) {
		tp_lane_leave(commit->control->changes);
		tp_replica_await(replica, TP_CONFIG_ITEM, after_peer, commit);
	} else {
		run_on_worker(commit, conclude, after_conclusion);
	}
}

/* When a commit returns, the files of the feeds that it declares are in force too. */
static void finish(struct commit *commit)
{
	tp_feeds_settle(commit->control->feeds, after_settling, commit);
}

static void fail(struct commit *commit, enum tp_rpc_code code, const char *cause)
{
	tp_outcome_refuse(&commit->change.outcome, code, "%s; nothing was changed", cause);
	finish(commit);
}

/* What the data plane says may be about anyone. */
static void fail_discreetly(struct commit *commit, const char *cause)
{
	tp_log("cannot prepare a change of tenant %s: %s", commit->change.tenant, cause);
	fail(commit, TP_RPC_FAILED,
	     "the data plane cannot take it, and the firewall's log says why");
}

static void after_activation(const struct tp_rpc_answer *reply, void *argument)
{
	struct commit *commit = argument;
	struct tp_change *change = &commit->change;

	change->is_applied = reply->result != NULL;
	change->ended_sessions = json_integer_value(json_object_get(reply->result, "ended"));
	if (!change->is_applied)
		tp_log("cannot activate a configuration yet: %s", reply->error.text);
	else if (change->kind == TP_CHANGE_RECONCILE)
		tp_log("brought the data plane to revision %u", change->head.revision);
	finish(commit);
}

static void activate(struct commit *commit, json_t *candidate, unsigned revision)
{
	json_t *params =
		json_pack("{sO sI}", "candidate", candidate, "revision", (json_int_t)revision);
	struct tp_rpc_request request = {"config.activate", params, DATAPLANE_TIMEOUT_MS};

	tp_rpc_client_call(commit->control->dataplane, request, after_activation, commit);
	json_decref(params);
}

static void store(void *argument)
{
	struct commit *commit = argument;
	size_t size = evbuffer_get_length(commit->prepared_text);

	/* That of a preview can be as long as the list of policies. */
	if (size > 0)
		commit->change.prepared = json_loadb(
			(const char *)evbuffer_pullup(commit->prepared_text, -1), size, 0, NULL);
	if (commit->change.makes_revision && !commit->change.is_preview)
		tp_change_store(&commit->change);
}

/* No caller gets the result of a change that is made unasked. */
static void log_unasked(const struct tp_change *change)
{
	json_t *paths = json_object_get(change->prepared, "needs-restart");

	if (change->kind == TP_CHANGE_EXPIRE)
		tp_log("no confirmation came in time: revision %u restores revision %u",
		       change->head.revision, change->restored_revision);
	if (change->kind == TP_CHANGE_TENANT_EXPIRE)
		tp_log("no confirmation came in time from tenant %s%s", change->tenant,
		       change->is_fallback_refused ? ", but its change stays" : "");
	for (size_t i = 0; i < json_array_size(paths); i++)
		tp_log("%s waits for a restart of turnpike-dp",
		       json_string_value(json_array_get(paths, i)));
}

static void after_store(void *argument)
{
	struct commit *commit = argument;
	struct tp_change *change = &commit->change;
	json_t *candidate = json_object_get(change->prepared, "candidate");
	bool is_stored = !change->outcome.code;
	bool can_activate = candidate && !commit->control->is_stopping;

	adopt_head(commit);
	if (is_stored && !commit->call)
		log_unasked(change);
	if (can_activate && is_stored)
		activate(commit, candidate, change->head.revision);
	/* A full disk must not keep the operator locked out. The watch tries the store again. */
	else if (can_activate && change->kind == TP_CHANGE_EXPIRE)
		activate(commit, candidate, change->restored_revision);
	else
		finish(commit);
}

static tp_job_step draft, after_draft;

/* If the data plane refuses this too, the fallback was not to blame, and the watch tries again. */
static void draft_without_fallback(struct commit *commit, const char *cause)
{
	struct tp_change *change = &commit->change;

	tp_log("the data plane refuses the fallback of tenant %s: %s", change->tenant, cause);
	evbuffer_free(change->preparation);
	change->preparation = NULL;
	change->is_fallback_refused = true;
	run_on_worker(commit, draft, after_draft);
}

static void after_preparation(const struct tp_rpc_answer *reply, void *argument)
{
	struct commit *commit = argument;
	bool is_silent = reply->code == TP_RPC_UNAVAILABLE;

	if (reply->text)
		evbuffer_add_buffer(commit->prepared_text, reply->text);
	/* Nothing that the data plane does may keep an unconfirmed revision in the store. */
	if (reply->text || commit->change.kind == TP_CHANGE_EXPIRE ||
	    (is_silent && tp_change_is_rescue(&commit->change)))
		run_on_worker(commit, store, after_store);
	else if (!is_silent && commit->change.kind == TP_CHANGE_TENANT_EXPIRE &&
		 !commit->change.is_fallback_refused)
		draft_without_fallback(commit, reply->error.text);
	else if (!is_silent && commit->call && commit->change.tenant)
		fail_discreetly(commit, reply->error.text);
	else
		fail(commit, is_silent ? TP_RPC_UNAVAILABLE : TP_RPC_FAILED, reply->error.text);
}

static void draft(void *argument)
{
	struct commit *commit = argument;

	tp_change_draft(&commit->change);
}

static void after_draft(void *argument)
{
	struct commit *commit = argument;
	struct tp_change *change = &commit->change;
	struct tp_dataplane_health health = tp_control_health(commit->control);

	adopt_head(commit);
	if (!change->preparation) {
		change->is_applied = health.revision == change->head.revision;
		finish(commit);
	} else if (health.state == TP_DATAPLANE_FORWARDING) {
		tp_rpc_client_relay(commit->control->dataplane, "config.prepare",
				    change->preparation, DATAPLANE_TIMEOUT_MS, after_preparation,
				    commit);
	} else if (health.state == TP_DATAPLANE_DOWN || tp_change_is_rescue(change)) {
		/* The stored configuration may be what keeps the data plane from running. */
		run_on_worker(commit, store, after_store);
	} else {
		fail(commit, TP_RPC_UNAVAILABLE,
		     health.state == TP_DATAPLANE_FROZEN ? "turnpike-dp is frozen"
							 : "turnpike-dp is still starting");
	}
}

static void take_turn(bool is_admitted, void *argument)
{
	struct commit *commit = argument;

	if (is_admitted) {
		commit->change.head = tp_head_share(&commit->control->head);
		run_on_worker(commit, draft, after_draft);
	} else {
		tp_outcome_refuse(&commit->change.outcome, TP_RPC_CONFLICT,
				  "other changes are taking too long; nothing was changed");
		answer(commit);
	}
}

static struct commit *new_commit(struct tp_control *control, enum tp_change_kind kind,
				 struct tp_caller user)
{
	struct commit *commit = tp_allocate(1, sizeof(*commit));

	commit->change = (struct tp_change){
		.kind = kind,
		.state_dir = control->state_dir,
		.user = user,
	};
	commit->control = control;
	commit->prepared_text = evbuffer_new();
	return commit;
}

void tp_handle_change(const struct tp_request *request)
{
	struct commit *commit =
		new_commit(request->control, request->method->change, tp_rpc_caller(request->call));

	commit->call = request->call;
	commit->change.params = request->params;
	commit->change.tenant = request->tenant;
	tp_lane_enter(request->control->changes, take_turn, commit);
}

void tp_commit_unasked(struct tp_control *control, enum tp_change_kind kind,
		       tp_commit_callback *done, void *context)
{
	struct commit *commit = new_commit(control, kind, (struct tp_caller){.user = geteuid()});

	commit->done = done;
	commit->context = context;
	if (kind == TP_CHANGE_TENANT_EXPIRE)
		commit->change.tenant =
			memcpy(commit->overdue_tenant, tp_roster_overdue(control->roster)->name,
			       TP_NAME_SIZE);
	tp_lane_enter(control->changes, take_turn, commit);
}

void tp_commit_adopt(struct tp_control *control, json_t *params, tp_adoption_callback *done,
		     void *context)
{
	struct commit *commit =
		new_commit(control, TP_CHANGE_ADOPT, (struct tp_caller){.user = geteuid()});

	commit->adopted = done;
	commit->context = context;
	commit->change.params = params;
	take_turn(true, commit);
}
