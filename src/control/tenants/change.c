#include "control/tenants/change.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/diff.h"
#include "config/tenant_part.h"
#include "control/tenants/journal.h"
#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_OWN_BYTES = TP_RPC_MAX_TENANT_REQUEST_BYTES,
	/* The document goes to the data plane in one request. The rest is the firewall's reserve.
	 */
	MAX_WHOLE_BYTES = TP_RPC_MAX_REQUEST_BYTES / 4 * 3,
};

bool tp_tenant_validate(struct tp_outcome *outcome, json_t *whole, const char *tenant)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(whole, &problems);

	if (config) {
		tp_config_free(config);
		return true;
	}
	tp_tenant_localise(&problems, tenant);
	return tp_outcome_reject(outcome, &problems);
}

static void propose(struct tp_change *change, struct tp_tenant_part part)
{
	json_decref(change->document);
	change->document = tp_tenant_replace(change->head.document, change->tenant, part);
}

/* It needs no journal, so nothing that is wrong with that keeps a tenant locked out. */
static bool draft_expiry(struct tp_change *change)
{
	struct tp_tenant_part part = tp_tenant_part_of(change->head.document, change->tenant);
	struct tp_outcome trial = {0};

	if (!part.fallback || time(NULL) < part.until)
		return false;
	propose(change,
		(struct tp_tenant_part){.config = change->is_fallback_refused ? part.config
									      : part.fallback});
	if (!tp_tenant_validate(&trial, change->document, change->tenant)) {
		tp_log("tenant %s keeps a change that was not confirmed, as what it had before is "
		       "no longer valid: %s",
		       change->tenant, trial.error.text);
		propose(change, (struct tp_tenant_part){.config = part.config});
	}
	tp_outcome_send(&trial, NULL);
	change->makes_revision = true;
	return true;
}

static bool grows_past(const json_t *old, const json_t *new, size_t limit)
{
	size_t size = json_dumpb(new, NULL, 0, TP_JSON_LINE);

	return size > limit && size > json_dumpb(old, NULL, 0, TP_JSON_LINE);
}

static bool check_growth(struct tp_change *change, const struct tp_change *local)
{
	if (grows_past(local->head.document, local->document, MAX_OWN_BYTES))
		return tp_outcome_refuse(&change->outcome, TP_RPC_FAILED,
					 "a tenant's configuration is at most %d bytes long",
					 MAX_OWN_BYTES);
	if (grows_past(change->head.document, change->document, MAX_WHOLE_BYTES))
		return tp_outcome_refuse(&change->outcome, TP_RPC_FAILED,
					 "the firewall has no room for a longer configuration");
	return true;
}

/* `local` has drafted the tenant's new `config`. */
static bool take_draft(struct tp_change *change, const struct tp_change *local)
{
	struct tp_tenant_part old = tp_tenant_part_of(change->head.document, change->tenant);
	struct tp_tenant_part new = {.config = local->document};
	bool ends_wait = old.fallback &&
			 (change->kind == TP_CHANGE_ROLLBACK || change->kind == TP_CHANGE_CONFIRM);

	change->is_preview = local->is_preview;
	change->restored_revision = local->restored_revision;
	if (local->confirm_seconds) {
		new.fallback = old.fallback ?: local->head.document;
		new.until = time(NULL) + local->confirm_seconds + 1;
	}
	propose(change, new);
	if (!check_growth(change, local) ||
	    !tp_tenant_validate(&change->outcome, change->document, change->tenant))
		return false;
	change->differences = tp_tenant_diff(local->head.document, local->document);
	change->makes_revision = json_array_size(change->differences) > 0 || ends_wait;
	return true;
}

static bool draft_in_journal(struct tp_change *change, const struct tp_journal *journal)
{
	struct tp_change local = {
		.kind = change->kind,
		.state_dir = journal->folder,
		.params = change->params,
		.tenant = change->tenant,
		.head = journal->head,
	};
	bool is_made = tp_change_make_document(&local);

	change->tenant_revision = journal->head.revision;
	change->outcome = local.outcome;
	is_made = is_made && take_draft(change, &local);
	json_decref(local.document);
	return is_made;
}

bool tp_tenant_change_draft(struct tp_change *change)
{
	struct tp_journal journal;

	if (change->kind == TP_CHANGE_TENANT_EXPIRE)
		return draft_expiry(change);
	/* The firewall's rollback would take the change with it. */
	if (change->head.pending.revision && change->kind != TP_CHANGE_CONFIRM &&
	    !json_is_true(json_object_get(change->params, "preview")))
		return tp_outcome_refuse(&change->outcome, TP_RPC_CONFLICT,
					 "the firewall itself is being changed; try again later");

	bool is_made = tp_journal_open(&journal, change->state_dir, &change->head, change->tenant,
				       NULL, &change->outcome.error)
			       ? draft_in_journal(change, &journal)
			       : tp_outcome_fail(&change->outcome, TP_RPC_FAILED);

	tp_journal_close(&journal);
	return is_made;
}

void tp_tenant_change_record(struct tp_change *change, const struct tp_revision_note *note)
{
	struct tp_journal journal;
	struct tp_error error;

	if (tp_journal_open(&journal, change->state_dir, &change->head, change->tenant, note,
			    &error))
		change->tenant_revision = journal.head.revision;
	else
		tp_log("the history of tenant %s is behind: %s", change->tenant, error.text);
	tp_journal_close(&journal);
}

/* Of all that waits for a restart, only an interface's MTU can be a tenant's. */
static json_t *own_restarts(const json_t *paths, const char *tenant)
{
	char *stem = tp_tenant_path(tenant, "");
	json_t *own = json_array();

	for (size_t i = 0; i < json_array_size(paths); i++) {
		const char *path = json_string_value(json_array_get(paths, i));

		if (strncmp(path, stem, strlen(stem)) == 0)
			json_array_append_new(own, json_string(path + strlen(stem)));
	}
	free(stem);
	return own;
}

void tp_tenant_change_localise(const struct tp_change *change, json_t *result)
{
	json_t *local = json_pack(
		"{sI so so}", "revision", (json_int_t)change->tenant_revision, "confirm-by",
		tp_json_time(tp_tenant_part_of(change->head.document, change->tenant).until),
		"needs-restart",
		own_restarts(json_object_get(result, "needs-restart"), change->tenant));

	json_object_update_existing(result, local);
	json_decref(local);
}
