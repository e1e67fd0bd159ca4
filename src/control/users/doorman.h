/* Keeps the sign-in page listening, on a socket from the data plane (ipc/door.h), while it has a
 * certificate. It compares states a few times a second, and remembers no events.
 *
 * Ownership: the loop. It borrows its arguments. */
#pragma once

#include "control/users/users.h"
#include "control/web/http.h"

struct tp_doorman *tp_doorman_create(struct event_base *loop, struct tp_users *users,
				     struct tp_http *http, struct tp_tls *tls);
void tp_doorman_destroy(struct tp_doorman *doorman);
