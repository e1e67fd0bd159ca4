/* The newest revision, kept parsed, with what follows from it.
 *
 * Ownership: nothing ever changes the document, so threads share it. Each holder of a head has a
 * reference of its own. */
#pragma once

#include "config/store.h"
#include "control/access.h"

struct tp_head {
	unsigned revision; /* 0 if none is stored. */
	json_t *document; /* NULL if it cannot be read. */
	bool is_valid;
	struct tp_pending pending;
	struct tp_access access;
};

struct tp_head tp_head_share(const struct tp_head *head);

/* Catches up with the store, and parses only a revision that it does not have. Not for the loop. */
void tp_head_refresh(struct tp_head *head, const char *state_dir);
/* A new reference to any revision's configuration, or NULL. Not for the loop. */
json_t *tp_head_read(const struct tp_head *head, const char *state_dir, unsigned revision,
		     struct tp_error *error);

/* The time by which it must be confirmed, or null. */
json_t *tp_head_deadline(const struct tp_head *head);
bool tp_head_is_overdue(const struct tp_head *head);
