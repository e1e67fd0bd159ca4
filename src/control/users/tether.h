/* A worker's connection to a server, which the loop can cut. That ends whatever waits on it, also
 * inside a library, so a deadline holds and stopping is quick.
 *
 * Threads: one worker opens and closes it, and any thread may cut. It starts zeroed. */
#pragma once

#include "base/error.h"
#include "config/user_settings.h"

#include <pthread.h>

struct tp_tether {
	pthread_mutex_t lock;
	bool is_open, is_cancelled;
	int socket;
	uint64_t deadline_ms;
};

/* Connects a blocking socket of `type`, which has `timeout_s` for all that it does. */
bool tp_tether_open(struct tp_tether *tether, const struct tp_account_server *server, int type,
		    unsigned timeout_s, struct tp_error *error);
void tp_tether_close(struct tp_tether *tether);
/* Whether it is past its deadline, or cancelled. */
bool tp_tether_is_over(struct tp_tether *tether);

void tp_tether_cut_if_over(struct tp_tether *tether);
/* Cuts it, and fails every later opening. */
void tp_tether_cancel(struct tp_tether *tether);
