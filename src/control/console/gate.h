/* Who may use the console: people who sign in with a local account, and programs with a token.
 *
 * Threads: the loop makes the calls, and a worker of the gate's checks passwords.
 * Invariant: a sign-in's role is looked up at each request, so a change of its account, password or
 * groups holds at once. Sign-ins are only in memory. */
#pragma once

#include "control/console/console.h"

struct tp_gate *tp_gate_create(struct tp_console *console, struct tp_error *error);
/* Answers the sign-ins that wait. */
void tp_gate_destroy(struct tp_gate *gate);

bool tp_gate_identify(struct tp_gate *gate, struct evhttp_request *request,
		      struct tp_credentials *peer);
/* Each answers the request. */
void tp_gate_sign_in(struct tp_gate *gate, struct evhttp_request *request);
void tp_gate_sign_out(struct tp_gate *gate, struct evhttp_request *request);
void tp_gate_sign_out_all(struct tp_gate *gate);
