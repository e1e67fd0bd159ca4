/* A timer wheel over sessions' cold records. It only says when to look at a session: packets never
 * move a timer, and whoever looks sets it again if the session is still alive.
 *
 * Ownership: one for each slow core, with that core's sessions alone. It starts zeroed. */
#pragma once

#include "flow/session.h"

enum {
	TP_WHEEL_TICK_MS = 256,
	TP_WHEEL_SLOTS = 4096,
};

struct tp_wheel {
	uint64_t tick; /* The earliest that may still have sessions. */
	tp_session_id heads[TP_WHEEL_SLOTS];
};

/* The session comes due within a tick after `due_ms`, or sooner if that is past the wheel's end. */
void tp_wheel_add(struct tp_wheel *wheel, struct tp_session *sessions, tp_session_id id,
		  uint64_t due_ms);
void tp_wheel_remove(struct tp_wheel *wheel, struct tp_session *sessions, tp_session_id id);
/* Moves a session that is on the wheel, but only to an earlier time. */
void tp_wheel_hasten(struct tp_wheel *wheel, struct tp_session *sessions, tp_session_id id,
		     uint64_t due_ms);
/* A session that is due, or 0. It stays on the wheel. Call this before the first add. */
tp_session_id tp_wheel_due(struct tp_wheel *wheel, uint64_t now_ms);
