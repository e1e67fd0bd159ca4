#include "control/change.h"

#include "base/heap.h"
#include "base/number.h"
#include "config/bounds.h"
#include "config/diff.h"
#include "config/path.h"
#include "config/tenant_part.h"
#include "config/warnings.h"
#include "control/cluster/replica.h"
#include "control/parameters.h"
#include "control/tenants/change.h"
#include "control/tenants/journal.h"
#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_CONFIRM_SECONDS = 24 * 3600
};

static bool read_options(struct tp_change *change)
{
	const char *confirm = tp_text_parameter(change->params, "confirm");
	const char *comment = tp_text_parameter(change->params, "comment");

	change->is_preview = json_is_true(json_object_get(change->params, "preview"));
	change->confirm_seconds = confirm ? tp_duration_parse(confirm, MAX_CONFIRM_SECONDS) : 0;
	if (confirm && change->confirm_seconds == 0)
		return tp_outcome_refuse(&change->outcome, TP_RPC_INVALID_PARAMS,
					 "\"confirm\" must be a time with a unit, such as 30s, 5m "
					 "or 1h, and at most 24h");
	if (comment && strlen(comment) > TP_MAX_TEXT)
		return tp_outcome_refuse(&change->outcome, TP_RPC_INVALID_PARAMS,
					 "\"comment\" is at most %d bytes long", TP_MAX_TEXT);
	return true;
}

static bool check_conflicts(struct tp_change *change)
{
	const struct tp_head *head = &change->head;
	unsigned base = tp_number_parameter(change->params, "based-on", head->revision);

	if (base != head->revision)
		return tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
					 "the change is based on revision %u, but the newest is %u",
					 base, head->revision);
	if (head->pending.revision && !change->confirm_seconds && !change->is_preview &&
	    !tp_change_is_rollback(change))
		return tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
					 "revision %u waits for its confirmation: confirm it, roll "
					 "it back, or give this change a time to confirm too",
					 head->pending.revision);
	if (change->confirm_seconds && !head->is_valid && !head->pending.revision)
		return tp_outcome_refuse(&change->outcome, TP_RPC_FAILED,
					 "there is no valid revision to roll back to");
	return true;
}

static bool start_from(struct tp_change *change, unsigned revision)
{
	change->document =
		tp_head_read(&change->head, change->state_dir, revision, &change->outcome.error);
	return change->document || tp_outcome_fail(&change->outcome, TP_RPC_FAILED);
}

/* Whether the newest revision is the rollback of one that was never confirmed. */
static bool follows_unconfirmed(const char *state_dir)
{
	struct tp_error ignored;
	json_t *history = tp_store_history(state_dir, 2, &ignored);
	bool follows = !json_object_get(json_array_get(history, 0), "confirmed") &&
		       json_is_false(json_object_get(json_array_get(history, 1), "confirmed"));

	json_decref(history);
	return follows;
}

/* Whether the newest `count` revisions are all tenants'. */
static bool are_tenants(const char *state_dir, size_t count)
{
	struct tp_error ignored;
	json_t *history = tp_store_history(state_dir, count, &ignored);
	size_t found = 0;

	while (json_object_get(json_array_get(history, found), "tenant"))
		found++;
	json_decref(history);
	return found == count;
}

static bool restore(struct tp_change *change)
{
	const struct tp_head *head = &change->head;
	unsigned previous = head->revision > 0 ? head->revision - 1 : 0;

	/* An operator who comes a moment after the deadline must not bring the mistake back. */
	if (!json_object_get(change->params, "to") && follows_unconfirmed(change->state_dir))
		return tp_outcome_refuse(
			&change->outcome, TP_RPC_CONFLICT,
			"revision %u was not confirmed and is already rolled back; "
			"name the revision to go to",
			previous);
	if (!json_object_get(change->params, "to") && !head->pending.revision &&
	    are_tenants(change->state_dir, 1))
		return tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
					 "revision %u is a tenant's; name the revision to go to",
					 head->revision);
	change->restored_revision =
		tp_number_parameter(change->params, "to",
				    head->pending.revision ? head->pending.rollback_to : previous);
	if (change->restored_revision == 0)
		return tp_outcome_refuse(&change->outcome, TP_RPC_FAILED,
					 "there is no earlier revision to roll back to");
	return start_from(change, change->restored_revision);
}

static bool apply_edit(struct tp_change *change, const char *path, struct tp_position position,
		       struct tp_problems *problems)
{
	json_t *value = json_object_get(change->params, "value");

	switch (change->kind) {
	case TP_CHANGE_SET:
		return tp_path_set(change->document, path, value, problems);
	case TP_CHANGE_INSERT:
		return tp_path_insert(change->document, path, value, position, problems);
	case TP_CHANGE_MOVE:
		return tp_path_move(change->document, path, position, problems);
	default:
		return tp_path_delete(change->document, path, problems);
	}
}

/* The path leads through a document that has nothing but the tenant's `config`. */
static bool apply_tenant_edit(struct tp_change *change, const char *path,
			      struct tp_position position, struct tp_problems *problems)
{
	char *whole_path = tp_tenant_path(change->tenant, path);
	json_t *own = change->document;

	change->document =
		tp_tenant_replace(NULL, change->tenant, (struct tp_tenant_part){.config = own});
	json_decref(own);

	bool is_done = apply_edit(change, whole_path, position, problems);

	own = tp_tenant_config_of(change->document, change->tenant);
	json_decref(change->document);
	change->document = own;
	tp_tenant_localise(problems, change->tenant);
	free(whole_path);
	return is_done;
}

static bool edit(struct tp_change *change)
{
	struct tp_position position = {tp_text_parameter(change->params, "before"),
				       tp_text_parameter(change->params, "after")};
	const char *path = tp_text_parameter(change->params, "path");
	struct tp_problems problems = {0};

	if ((position.before && position.after) ||
	    (change->kind == TP_CHANGE_MOVE && !position.before && !position.after))
		return tp_outcome_refuse(&change->outcome, TP_RPC_INVALID_PARAMS,
					 "give either \"before\" or \"after\"");
	if (change->tenant && path[*path == '/'] == '\0')
		return tp_outcome_refuse(&change->outcome, TP_RPC_INVALID_PARAMS,
					 "the path is empty");
	if (!start_from(change, change->head.revision))
		return false;

	json_t *shared = change->document;

	change->document = json_deep_copy(shared);
	json_decref(shared);
	return (change->tenant ? apply_tenant_edit : apply_edit)(change, path, position,
								 &problems) ||
	       tp_outcome_reject(&change->outcome, &problems);
}

static bool make_document(struct tp_change *change)
{
	if (tp_change_is_rollback(change))
		return restore(change);
	if (change->kind != TP_CHANGE_COMMIT)
		return edit(change);
	change->document = json_incref(json_object_get(change->params, "config"));
	return true;
}

/* Without a document, the data plane reads the newest revision itself. */
static void write_preparation(struct tp_change *change)
{
	json_t *params =
		json_pack("{sO* sb}", "config", change->document, "preview", change->is_preview);

	/* It matters to countries alone, and a data plane from before them would refuse it. */
	if (tp_change_is_rescue(change) && json_object_get(change->document, "countries"))
		json_object_set_new(params, "rollback", json_true());
	if (change->tenant && change->is_preview)
		json_object_set_new(params, "tenant", json_string(change->tenant));
	change->preparation = evbuffer_new();
	tp_json_append(change->preparation, params);
	json_decref(params);
}

/* Tenants' confirmations and expiries carry the firewall's wait on to later revisions. */
static bool names_the_wait(const struct tp_change *change)
{
	unsigned newest = change->head.revision;
	unsigned named = tp_number_parameter(change->params, "revision", newest);

	return named == newest ||
	       (named < newest && are_tenants(change->state_dir, newest - named));
}

static bool may_confirm(struct tp_change *change)
{
	const struct tp_head *head = &change->head;

	if (head->pending.revision == 0)
		return tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
					 "no revision waits for a confirmation; the newest is %u",
					 head->revision);
	if (!names_the_wait(change))
		return tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
					 "the revision that waits for a confirmation is %u",
					 head->revision);
	return !tp_head_is_overdue(head) ||
	       tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
				 "the time to confirm revision %u has passed", head->revision);
}

bool tp_change_make_document(struct tp_change *change)
{
	if (change->kind == TP_CHANGE_CONFIRM)
		return may_confirm(change) && start_from(change, change->head.revision);
	return read_options(change) && check_conflicts(change) && make_document(change);
}

static void draft_for_tenant(struct tp_change *change)
{
	if (tp_tenant_change_draft(change) && (change->makes_revision || change->is_preview))
		write_preparation(change);
}

static void draft_revision(struct tp_change *change)
{
	const struct tp_head *head = &change->head;

	if (!tp_change_make_document(change) ||
	    !tp_outcome_validate(&change->outcome, change->document))
		return;
	change->document = tp_tenant_end_waits(head->document, change->document,
					       tp_change_is_rollback(change));

	json_t *old = head->is_valid ? json_incref(head->document) : json_object();
	bool ends_wait = head->pending.revision && tp_change_is_rollback(change);

	change->differences = tp_config_diff(old, change->document);
	change->makes_revision = json_array_size(change->differences) > 0 || ends_wait;
	json_decref(old);
	if (change->makes_revision || change->is_preview)
		write_preparation(change);
}

static void confirm(struct tp_change *change)
{
	struct tp_head *head = &change->head;

	if (!may_confirm(change))
		return;
	if (tp_store_confirm(change->state_dir, head->revision, &change->outcome.error))
		head->pending = (struct tp_pending){0};
	else
		tp_outcome_fail(&change->outcome, TP_RPC_FAILED);
}

static bool is_same(json_t *a, json_t *b)
{
	json_t *differences = tp_config_diff(a, b);
	bool same = json_array_size(differences) == 0;

	json_decref(differences);
	return same;
}

/* The other member has decided, so nothing here is a conflict, and no deadline has passed. */
static void draft_adoption(struct tp_change *change)
{
	struct tp_head *head = &change->head;
	json_t *fallback = json_object_get(change->params, "fallback");

	change->document = json_incref(json_object_get(change->params, "config"));
	if (!tp_outcome_validate(&change->outcome, change->document) ||
	    (fallback && !tp_outcome_validate(&change->outcome, fallback)))
		return;
	if (fallback)
		change->confirm_seconds = tp_number_parameter(change->params, "confirm-seconds", 1);
	change->makes_revision =
		fallback || !head->is_valid || !is_same(head->document, change->document);
	if (change->makes_revision)
		write_preparation(change);
	else if (head->pending.revision == 0 ||
		 tp_store_confirm(change->state_dir, head->revision, &change->outcome.error))
		head->pending = (struct tp_pending){0};
	else
		tp_outcome_fail(&change->outcome, TP_RPC_FAILED);
}

void tp_change_draft(struct tp_change *change)
{
	tp_head_refresh(&change->head, change->state_dir);
	change->head.access = tp_access_from_config(change->head.document);
	change->roster = tp_roster_read(&change->head);
	if (change->tenant)
		draft_for_tenant(change);
	else if (change->kind == TP_CHANGE_CONFIRM)
		confirm(change);
	else if (change->kind == TP_CHANGE_ADOPT)
		draft_adoption(change);
	else if (change->kind == TP_CHANGE_RECONCILE)
		write_preparation(change);
	/* A confirmation may have been ahead of an expiry in the queue. */
	else if (change->kind != TP_CHANGE_EXPIRE || tp_head_is_overdue(&change->head))
		draft_revision(change);
}

/* On the heap, or NULL. */
static char *make_comment(const struct tp_change *change)
{
	const char *given = tp_text_parameter(change->params, "comment");

	if (given)
		return tp_format("%s", given);
	if (change->kind == TP_CHANGE_EXPIRE)
		return tp_format("rollback to revision %u: revision %u " TP_EXPIRY_WORDS,
				 change->restored_revision, change->head.revision);
	if (change->kind == TP_CHANGE_TENANT_EXPIRE)
		return tp_format("the time to confirm has passed");
	if (change->kind == TP_CHANGE_CONFIRM)
		return tp_format("confirmation");
	if (change->kind == TP_CHANGE_ROLLBACK)
		return tp_format("rollback to revision %u", change->restored_revision);
	return NULL;
}

static void advance_head(struct tp_change *change, unsigned revision,
			 const struct tp_revision_note *note)
{
	json_t *old = change->head.document;

	change->head = (struct tp_head){
		.revision = revision,
		.document = json_incref(change->document),
		.is_valid = true,
		.pending = {note->rollback_to ? revision : 0, note->rollback_to, note->confirm_by},
		.access = tp_access_from_config(change->document),
	};
	change->roster = tp_roster_read(&change->head);
	if (!change->tenant)
		tp_journals_follow(change->state_dir, old, &change->head);
	json_decref(old);
}

/* Both members must roll back to the same, so a fallback that this one lacks is stored first. */
static bool provide_fallback(struct tp_change *change, struct tp_revision_note *note)
{
	json_t *fallback = json_object_get(change->params, "fallback");
	struct tp_error ignored;
	json_t *own = tp_head_read(&change->head, change->state_dir, note->rollback_to, &ignored);
	struct tp_revision_note plain = {.user = note->user, .comment = note->comment};

	if (!json_equal(own, fallback))
		note->rollback_to = tp_store_commit(change->state_dir, fallback, &plain,
						    &change->outcome.error);
	json_decref(own);
	return note->rollback_to > 0;
}

/* If the firewall's own revision waits for a confirmation, it goes on waiting as before. */
static void store_for_tenant(struct tp_change *change)
{
	char *user = tp_access_user_name(change->user), *comment = make_comment(change);
	char *remark = change->kind == TP_CHANGE_TENANT_EXPIRE
			       ? tp_format(TP_TENANT_EXPIRY_WORDS "%s", change->tenant)
			       : tp_format("tenant %s%s%s", change->tenant, comment ? ": " : "",
					   comment ?: "");
	struct tp_revision_note note = {user, remark, change->head.pending.confirm_by,
					change->head.pending.rollback_to, change->tenant};
	unsigned revision =
		tp_store_commit(change->state_dir, change->document, &note, &change->outcome.error);

	if (revision > 0) {
		advance_head(change, revision, &note);
		tp_tenant_change_record(
			change, &(struct tp_revision_note){.user = user, .comment = comment});
	} else {
		tp_outcome_fail(&change->outcome, TP_RPC_FAILED);
	}
	free(user);
	free(comment);
	free(remark);
}

static void store_for_firewall(struct tp_change *change)
{
	const struct tp_head *head = &change->head;
	char *user = tp_access_user_name(change->user), *comment = make_comment(change);
	struct tp_revision_note note = {.user = user, .comment = comment};

	if (change->confirm_seconds) {
		/* Rounded up, so that the time is never shorter than was asked. */
		note.confirm_by = time(NULL) + change->confirm_seconds + 1;
		note.rollback_to =
			head->pending.revision ? head->pending.rollback_to : head->revision;
	}

	if (change->kind == TP_CHANGE_ADOPT)
		note.user = tp_text_parameter(change->params, "user");
	/* One that waits may bring a change of the firewall's along, which is yet to be confirmed.
	 */
	if (change->kind == TP_CHANGE_ADOPT && !change->confirm_seconds)
		note.tenant = tp_text_parameter(change->params, "tenant");

	bool is_ready = change->kind != TP_CHANGE_ADOPT || !change->confirm_seconds ||
			provide_fallback(change, &note);
	unsigned revision = is_ready ? tp_store_commit(change->state_dir, change->document, &note,
						       &change->outcome.error)
				     : 0;

	if (revision > 0)
		advance_head(change, revision, &note);
	else
		tp_outcome_fail(&change->outcome, TP_RPC_FAILED);
	free(user);
	free(comment);
}

void tp_change_store(struct tp_change *change)
{
	if (change->tenant)
		store_for_tenant(change);
	else
		store_for_firewall(change);
}

static json_t *make_warnings(const struct tp_change *change)
{
	if (change->tenant)
		return tp_tenant_warnings(change->document, change->tenant);
	return tp_config_warnings(change->document, change->state_dir, !change->is_preview);
}

static json_t *make_result(const struct tp_change *change)
{
	json_t *result = json_pack("{sI}", "revision", (json_int_t)change->head.revision);

	if (change->kind == TP_CHANGE_CONFIRM)
		return result;
	json_object_update_new(
		result, json_pack("{sb sb sO s{sI} s[] so}", "changed", change->makes_revision,
				  "applied", change->is_applied, "changes", change->differences,
				  "ended", "count", change->ended_sessions, "needs-restart",
				  "confirm-by", tp_head_deadline(&change->head)));
	if (change->is_preview)
		json_object_update_new(result, json_pack("{s{si s{} s[]} sn}", "ended", "count", 0,
							 "reasons", "sessions", "shadowed"));
	json_object_update_new(result, json_pack("{so*}", "warnings", make_warnings(change)));
	/* The data plane's findings, if it was asked, take the place of these blanks. */
	json_object_update_existing(result, change->prepared);
	return result;
}

/* The firewall's own warning may name members, addresses and other tenants. */
static const char *warning_for_tenant(const char *warning)
{
	if (strstr(warning, TP_LOSS_WORDS))
		return "the other member of the cluster was changed at the same time, "
		       "and " TP_LOSS_WORDS;
	return "the other member of the cluster does not have this change yet, and a later change "
	       "there would replace it";
}

void tp_change_conclude(struct tp_change *change)
{
	if (change->params && change->kind != TP_CHANGE_ADOPT && !change->outcome.code) {
		json_t *result = make_result(change);
		const char *warning = change->peer_warning;

		if (change->tenant)
			tp_tenant_change_localise(change, result);
		if (change->tenant && warning)
			warning = warning_for_tenant(warning);
		if (change->has_peer)
			tp_replica_annotate(result, warning);
		tp_outcome_succeed(&change->outcome, result);
	}
	free(change->peer_warning);
	free(change->roster);
	if (change->preparation)
		evbuffer_free(change->preparation);
	json_decref(change->prepared);
	json_decref(change->differences);
	json_decref(change->document);
	json_decref(change->head.document);
}
