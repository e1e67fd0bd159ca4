/* One change of the configuration, and those of its steps that take long. They run on a worker and
 * touch nothing but the change and the store. commit.h puts them in order. */
#pragma once

#include "control/head.h"
#include "control/outcome.h"
#include "control/tenants/roster.h"

/* In the comment of a revision that undoes an unconfirmed one. */
#define TP_EXPIRY_WORDS "was not confirmed in time"
/* With the name, the whole comment of the firewall's revision that ends a tenant's wait. */
#define TP_TENANT_EXPIRY_WORDS "deadline of tenant "

enum tp_change_kind {
	TP_CHANGE_COMMIT,
	TP_CHANGE_SET,
	TP_CHANGE_DELETE,
	TP_CHANGE_INSERT,
	TP_CHANGE_MOVE,
	TP_CHANGE_ROLLBACK,
	TP_CHANGE_CONFIRM,
	TP_CHANGE_EXPIRE, /* The rollback at a deadline. */
	TP_CHANGE_TENANT_EXPIRE, /* The same at a tenant's. */
	TP_CHANGE_RECONCILE, /* Stores nothing, and activates the newest revision. */
	/* Takes the other member's "config", "user", "comment" and "tenant". If that waits for a
	 * confirmation, it has "confirm-seconds" left, and "fallback" is what comes back without
	 * one. */
	TP_CHANGE_ADOPT,
};

struct tp_change {
	enum tp_change_kind kind;
	const char *state_dir;
	json_t *params; /* Borrowed. NULL if turnpiked makes the change unasked. */
	struct tp_caller user;
	const char *tenant; /* Whose change it is, or NULL for the firewall's. */
	struct tp_head head; /* What it starts from, and once it is stored, what it led to. */
	bool is_fallback_refused; /* By the data plane, so a tenant's expiry only ends the wait. */

	/* From tp_change_draft. */
	bool is_preview, makes_revision;
	unsigned confirm_seconds, restored_revision;
	json_t *document, *differences;
	struct evbuffer *preparation; /* Parameters for the data plane; NULL if it has no part. */
	struct tp_roster *roster; /* Of `head`, until the loop takes it. */
	unsigned tenant_revision; /* The newest in the tenant's journal. */

	/* From the data plane. */
	json_t *prepared;
	json_int_t ended_sessions;
	bool is_applied;

	bool has_peer;
	char *peer_warning; /* NULL if the other member has the change too. */

	struct tp_outcome outcome;
};

/* Each may fail the outcome, which ends the change. The first does all of a confirmation. */
void tp_change_draft(struct tp_change *change);
void tp_change_store(struct tp_change *change);
/* Writes the result, unless the change has failed, and frees all but the outcome. */
void tp_change_conclude(struct tp_change *change);
/* The start of a draft, which reads the parameters and writes nothing to the store. With `tenant`,
 * the change's head and state folder must be those of that tenant's journal. */
bool tp_change_make_document(struct tp_change *change);

/* Whether it goes back to a revision that has been in force. */
static inline bool tp_change_is_rollback(const struct tp_change *change)
{
	return change->kind == TP_CHANGE_ROLLBACK || change->kind == TP_CHANGE_EXPIRE;
}

/* Whether it may be what gets the data plane going again, and so must not depend on that. */
static inline bool tp_change_is_rescue(const struct tp_change *change)
{
	return !change->tenant && tp_change_is_rollback(change);
}
