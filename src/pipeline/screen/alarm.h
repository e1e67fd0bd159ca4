/* Alarms. A core that sees a screen trip only counts. The first slow core turns the counts into
 * events: one at once, and then at most one in each period for a zone's screen, however large the
 * flood. */
#pragma once

#include "pipeline/pipeline.h"

enum {
	TP_ALARM_PERIOD_MS = 10000
};

/* Counts a packet that a screen has acted on without dropping it. */
void tp_alarm_raise(const struct tp_role *role, const struct tp_packet *packet,
		    enum tp_screen screen);
enum tp_drop tp_alarm_judge_tripped(const struct tp_role *role, const struct tp_packet *packet,
				    tp_screen_set tripped);

/* Why a packet that trips these screens is to be dropped, or TP_PASS. Those that only alarm are
 * counted here, and the drop when it is noted. */
static inline enum tp_drop tp_alarm_judge(const struct tp_role *role,
					  const struct tp_packet *packet, tp_screen_set tripped)
{
	tripped &= packet->ingress->screens;
	return likely(tripped == 0) ? TP_PASS : tp_alarm_judge_tripped(role, packet, tripped);
}

/* Sums over the cores. Any thread may call it. */
struct tp_told tp_alarm_totals(const struct tp_screen_state *state, uint16_t scope,
			       enum tp_screen screen);

/* For the first slow core: reports on a few zones, from `*cursor` on. */
void tp_alarms_report(const struct tp_role *role, size_t *cursor);
/* Reports all that is untold, due or not. */
void tp_alarms_flush(const struct tp_role *role);
