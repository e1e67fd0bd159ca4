/* Takes changes through their steps, one change at a time:
 *
 *   draft and validate -> the data plane prepares -> store -> the data plane activates
 *
 * Invariant: storing is the moment of the commit. A failure before it changes nothing. After it the
 * change stands, and if it could not be activated, the watch makes up for that. */
#pragma once

#include "control/change.h"
#include "control/methods.h"

/* For every changing method. The method's `change` says which it is. */
tp_handler tp_handle_change;

typedef void tp_commit_callback(bool has_succeeded, void *context);

/* For an expiry or a reconciliation. A failure is logged. A tenant's expiry is that of the first
 * who is overdue, and there must be one. */
void tp_commit_unasked(struct tp_control *control, enum tp_change_kind kind,
		       tp_commit_callback *done, void *context);

/* `error` is NULL if it has succeeded. */
typedef void tp_adoption_callback(const struct tp_error *error, void *context);

/* A TP_CHANGE_ADOPT. The caller hands over the lane of changes, and lends `params` until `done`. */
void tp_commit_adopt(struct tp_control *control, json_t *params, tp_adoption_callback *done,
		     void *context);
