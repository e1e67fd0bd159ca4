/* Keeps something that flaps from counting as sound. A fault counts at once; a recovery only after
 * a time that doubles with each fault, and starts over after a calm spell. It starts zeroed, and
 * the first recovery, which is the start, counts at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TP_LEAST_DAMPING_MS = 1000,
	TP_MOST_DAMPING_MS = 64000,
	TP_CALM_MS = 300000,
};

struct tp_damper {
	bool is_up;
	uint32_t damping_ms;
	uint64_t up_since_ms;
};

static inline void tp_damper_note(struct tp_damper *damper, bool is_up, uint64_t now_ms)
{
	if (is_up == damper->is_up)
		return;
	damper->is_up = is_up;
	if (is_up)
		damper->up_since_ms = now_ms;
	else if (damper->damping_ms == 0 || now_ms - damper->up_since_ms >= TP_CALM_MS)
		damper->damping_ms = TP_LEAST_DAMPING_MS;
	else if (damper->damping_ms < TP_MOST_DAMPING_MS)
		damper->damping_ms *= 2;
}

/* While it is up: how much longer it counts as faulty. */
static inline uint64_t tp_damper_left_ms(const struct tp_damper *damper, uint64_t now_ms)
{
	uint64_t until_ms = damper->up_since_ms + damper->damping_ms;

	return now_ms < until_ms ? until_ms - now_ms : 0;
}

static inline bool tp_damper_is_faulty(const struct tp_damper *damper, uint64_t now_ms)
{
	return !damper->is_up || tp_damper_left_ms(damper, now_ms) > 0;
}
