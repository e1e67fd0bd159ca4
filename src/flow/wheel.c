#include "flow/wheel.h"

static unsigned ticks_until(const struct tp_wheel *wheel, uint64_t due_ms)
{
	uint64_t tick = RTE_MAX(due_ms / TP_WHEEL_TICK_MS, wheel->tick);

	return (unsigned)RTE_MIN(tick - wheel->tick, (uint64_t)TP_WHEEL_SLOTS - 1);
}

void tp_wheel_add(struct tp_wheel *wheel, struct tp_session *sessions, tp_session_id id,
		  uint64_t due_ms)
{
	struct tp_session *session = &sessions[id];

	session->wheel_slot = (wheel->tick + ticks_until(wheel, due_ms)) % TP_WHEEL_SLOTS;
	session->previous = 0;
	session->next = wheel->heads[session->wheel_slot];
	if (session->next != 0)
		sessions[session->next].previous = id;
	wheel->heads[session->wheel_slot] = id;
}

void tp_wheel_remove(struct tp_wheel *wheel, struct tp_session *sessions, tp_session_id id)
{
	const struct tp_session *session = &sessions[id];

	if (session->previous != 0)
		sessions[session->previous].next = session->next;
	else
		wheel->heads[session->wheel_slot] = session->next;
	if (session->next != 0)
		sessions[session->next].previous = session->previous;
}

void tp_wheel_hasten(struct tp_wheel *wheel, struct tp_session *sessions, tp_session_id id,
		     uint64_t due_ms)
{
	if (ticks_until(wheel, due_ms) < (sessions[id].wheel_slot - wheel->tick) % TP_WHEEL_SLOTS) {
		tp_wheel_remove(wheel, sessions, id);
		tp_wheel_add(wheel, sessions, id, due_ms);
	}
}

tp_session_id tp_wheel_due(struct tp_wheel *wheel, uint64_t now_ms)
{
	uint64_t now = now_ms / TP_WHEEL_TICK_MS;

	/* After a leap in time, one turn of the wheel finds everything. */
	if (now > wheel->tick + TP_WHEEL_SLOTS)
		wheel->tick = now - TP_WHEEL_SLOTS;
	for (; wheel->tick < now; wheel->tick++)
		if (wheel->heads[wheel->tick % TP_WHEEL_SLOTS] != 0)
			return wheel->heads[wheel->tick % TP_WHEEL_SLOTS];
	return 0;
}
