/* Checks a password with each account source in turn, until one accepts or challenges.
 *
 * Threads: the loop makes the calls. Each source has a few workers and a queue of its own.
 * Invariants: no check waits over 10 s for a worker. While all of a source's servers are dead, only
 * one check at a time tries it, and the others pass it by. No one user can make a server seem dead.
 */
#pragma once

#include "control/users/back_end.h"
#include "control/users/users.h"

enum {
	TP_MOST_CHECKS = 256
};

struct tp_checker;

/* `source` is the one that accepted. The verdict is TP_VERDICT_UNAVAILABLE if a source that might
 * have accepted could not be asked. */
typedef void tp_check_callback(enum tp_verdict verdict, enum tp_account_source source,
			       void *context);

struct tp_checker *tp_checker_create(struct event_base *loop, struct tp_users *users);
/* Checks that are under way end first, at once and unaccepted. */
void tp_checker_destroy(struct tp_checker *checker);

bool tp_checker_is_full(const struct tp_checker *checker);
/* Has the attempt until it runs `done`, once and perhaps at once. */
void tp_checker_start(struct tp_checker *checker, struct tp_attempt *attempt,
		      tp_check_callback *done, void *context);
