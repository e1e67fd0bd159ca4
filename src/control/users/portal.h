/* The sign-in page: GET /, POST /sign-in and POST /sign-out. A visitor is the address of the TCP
 * peer, so there is no cookie, and no header can name another.
 *
 * Ownership: the loop. It borrows `users`. */
#pragma once

#include "control/users/users.h"

struct tp_portal *tp_portal_create(struct event_base *loop, struct tp_users *users);
/* Ends its checks. Destroy it once the sign-ins are drained too. Both take NULL. */
void tp_portal_stop(struct tp_portal *portal);
void tp_portal_destroy(struct tp_portal *portal);
