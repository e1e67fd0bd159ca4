/* People: who is signed in, the local accounts, and the page. docs/users.md is the manual.
 *
 * Ownership: the loop owns this, and the parts in this folder share it. */
#pragma once

#include "config/user_settings.h"
#include "control/control.h"
#include "control/users/log.h"

struct tp_users {
	struct tp_control *control;
	json_t *section; /* The configuration's `users`, which keeps the settings' texts. */
	struct tp_user_settings settings;
	struct tp_book *sign_ins, *accounts;
	struct tp_user_log log;
	struct tp_portal *portal;
	struct event *review;
	json_t *doubts; /* Only the sign-ins' worker uses it. See sign_ins.c. */
};

/* It enters its shared sets in `control`. */
struct tp_users *tp_users_create(struct event_base *loop, struct tp_control *control,
				 struct tp_error *error);
/* Closes the page, and ends what is under way. Both take NULL. */
void tp_users_stop(struct tp_users *users);
void tp_users_destroy(struct tp_users *users);

void tp_users_configure(struct tp_users *users, json_t *document);
/* {"signed-in", "accounts", "events"}, for the metrics. */
json_t *tp_users_report(struct tp_users *users);
