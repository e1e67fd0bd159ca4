/* Changes who is signed in, and logs each change once it is stored. For the loop. */
#pragma once

#include "control/users/book.h"
#include "control/users/users.h"

/* The source of a program's sign-ins. All others are from the page. */
#define TP_SOCKET_SOURCE "socket"

extern const struct tp_book_kind tp_sign_in_book;

/* The outcome has a code if it failed. `count` is of the sign-ins that were made or ended. */
typedef void tp_sign_in_callback(struct tp_outcome *outcome, const struct tp_delivery *delivery,
				 size_t count, void *context);

/* Each of these three runs `done` once, later, and takes the references to its JSON.
 *
 * `requests` is an array of {"address", "user", "groups"?, "for"?}, which are checked: all of them
 * are made, or none. `source` is a constant. */
void tp_sign_in(struct tp_users *users, json_t *requests, const char *source,
		tp_sign_in_callback *done, void *context);
/* `filter` has an "address", a "user" or both. `reason` is a constant. */
void tp_sign_out(struct tp_users *users, json_t *filter, const char *reason,
		 tp_sign_in_callback *done, void *context);
/* Signs out the users that are keys of `removed`, and gives local sign-ins their accounts' groups.
 */
void tp_sign_ins_follow_accounts(struct tp_users *users, json_t *removed, tp_sign_in_callback *done,
				 void *context);
/* To be called often. Drops those that have lapsed, and has local ones follow accounts that changed
 * with no call of the above: by a merge, or before the start. */
void tp_sign_ins_review(struct tp_users *users);
