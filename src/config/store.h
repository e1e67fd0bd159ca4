/* The numbered revisions of the configuration in a state folder. Any thread or process may call.
 *
 * Invariants: a revision is whole or absent, also after a power loss, and never changes. What root
 * stores belongs to the owner of the state folder. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <time.h>

enum {
	TP_KEPT_REVISIONS = 1000, /* Older ones go, except the newest revision's rollback target. */
};

/* What is stored with a configuration, in the same atomic step. Everything may be left zero. */
struct tp_revision_note {
	const char *user; /* NULL means the user of this process. */
	const char *comment;
	time_t confirm_by; /* Unless it is confirmed by then, the revision is to be undone... */
	unsigned rollback_to; /* ...by going back to this one. Give both or neither. */
	const char *tenant; /* Whose change it is, if not the firewall's. */
};

/* The newest revision, while it waits for its confirmation. Any later revision ends the wait. */
struct tp_pending {
	unsigned revision; /* 0 if nothing waits. */
	unsigned rollback_to;
	time_t confirm_by; /* May have passed. */
};

/* Stores `document` as the newest revision and returns its number, or 0. Numbers start at 1. */
unsigned tp_store_commit(const char *state_dir, json_t *document,
			 const struct tp_revision_note *note, struct tp_error *error);
/* The same with an empty note. */
unsigned tp_store_add(const char *state_dir, json_t *document, struct tp_error *error);
/* Records for good that `revision` is confirmed. Doing so twice is harmless. */
bool tp_store_confirm(const char *state_dir, unsigned revision, struct tp_error *error);

/* The newest revision's configuration and number, or NULL. */
json_t *tp_store_newest(const char *state_dir, unsigned *revision, struct tp_error *error);
/* Any kept revision's configuration, or NULL. */
json_t *tp_store_read(const char *state_dir, unsigned revision, struct tp_error *error);

/* The last two read no configuration, so their cost does not grow with its size. */
bool tp_store_pending(const char *state_dir, struct tp_pending *pending, struct tp_error *error);
/* Up to `limit` of {"revision", "time", "user", "comment"}, newest first, or NULL. What is unknown
 * is null. A revision with a deadline adds "confirm-by", "rollback-to" and "confirmed"; one that
 * cannot be read adds "error", and a tenant's "tenant". Times are UTC, as in 2000-01-01T00:00:00Z.
 */
json_t *tp_store_history(const char *state_dir, size_t limit, struct tp_error *error);
