/* A tenant's own revisions, with their own numbers, in a store under DIR/tenants/NAME.
 *
 * Invariant: the firewall's newest revision is the truth, and a journal only follows it. It begins
 * when the tenant's configuration is first asked for, and catches up whenever it is opened.
 * Threads: only for the administrators' worker. */
#pragma once

#include "control/head.h"

struct tp_journal {
	char *folder; /* It serves as a state folder for the store. */
	struct tp_head head; /* Its document is the tenant's `config`. */
};

/* `note` has the user and comment for what the journal lacks; NULL puts that down to the firewall.
 * Close the journal whatever the result. */
bool tp_journal_open(struct tp_journal *journal, const char *state_dir, const struct tp_head *whole,
		     const char *tenant, const struct tp_revision_note *note,
		     struct tp_error *error);
void tp_journal_close(struct tp_journal *journal);

/* After a change of the firewall's, from `old`, which may be NULL. The folder of a tenant that has
 * gone is closed and set aside, so that a new one of that name inherits nothing. */
void tp_journals_follow(const char *state_dir, const json_t *old, const struct tp_head *whole);
