#include "pipeline/screen/alarm.h"

#include "pipeline/report.h"
#include "pipeline/steps.h"
#include "policy/screens.h"

#include <rte_string_fns.h>

enum {
	ZONES_PER_STEP = 8
};

/* The frame may be one that did not parse. */
static TP_RARE void leave_sample(struct tp_tally *tally, const struct tp_interface *ingress,
				 const struct rte_mbuf *mbuf)
{
	struct tp_tuple tuple = {0};

	if (!tp_parse_frame_excerpt(rte_pktmbuf_mtod(mbuf, const uint8_t *), mbuf->data_len,
				    &tuple))
		return;
	tp_tuple_to_endpoints(&tuple, &tally->sample);
	tally->protocol = tuple.key.protocol;
	tally->interface = ingress->id;
	tp_publish(tally->has_sample, true);
}

static void count(const struct tp_role *role, const struct tp_interface *ingress,
		  const struct rte_mbuf *mbuf, enum tp_screen screen, bool is_dropped)
{
	struct tp_tally *tally =
		&role->pipeline->screens.watches[ingress->scope]->cores[role->core].of[screen];

	role->counters->screened[screen]++;
	tp_store(tally->packets, tally->packets + 1);
	tp_store(tally->dropped, tally->dropped + is_dropped);
	if (unlikely(!tp_observe(tally->has_sample)))
		leave_sample(tally, ingress, mbuf);
}

void tp_alarm_raise(const struct tp_role *role, const struct tp_packet *packet,
		    enum tp_screen screen)
{
	count(role, packet->ingress, packet->mbuf, screen, false);
}

TP_RARE enum tp_drop tp_alarm_judge_tripped(const struct tp_role *role,
					    const struct tp_packet *packet, tp_screen_set tripped)
{
	const struct tp_zone_config *zone = packet->ingress->zone;

	for (tp_screen_set left = tripped & ~zone->screens.dropping; left != 0; left &= left - 1)
		tp_alarm_raise(role, packet, __builtin_ctz(left));
	return tp_screens_verdict(zone, tripped);
}

TP_RARE void tp_alarm_on_drop(const struct tp_role *role, const struct rte_mbuf *mbuf,
			      unsigned port, enum tp_drop reason)
{
	enum tp_screen screen = tp_screen_with_reason(reason);

	if (screen == TP_SCREENS)
		return;

	const uint8_t *frame = rte_pktmbuf_mtod(mbuf, const uint8_t *);
	const struct tp_interface *ingress =
		tp_snapshot_receiver(role->snapshot, port, frame, mbuf->data_len);

	if (ingress && ingress->screens >> screen & 1)
		count(role, ingress, mbuf, screen, true);
}

struct tp_told tp_alarm_totals(const struct tp_screen_state *state, uint16_t scope,
			       enum tp_screen screen)
{
	const struct tp_zone_watch *watch = state->watches[scope];
	struct tp_told totals = {.at_ms = tp_load(watch->told[screen].at_ms)};

	for (unsigned core = 0; core < state->core_count; core++) {
		totals.packets += tp_load(watch->cores[core].of[screen].packets);
		totals.dropped += tp_load(watch->cores[core].of[screen].dropped);
	}
	return totals;
}

/* False if no core has left one. */
static bool take_samples(const struct tp_role *role, struct tp_zone_watch *watch,
			 enum tp_screen screen, struct tp_tally *taken)
{
	bool has_any = false;

	for (unsigned core = 0; core < role->pipeline->screens.core_count; core++) {
		struct tp_tally *tally = &watch->cores[core].of[screen];

		if (!tp_observe(tally->has_sample))
			continue;
		taken->sample = tally->sample;
		taken->protocol = tally->protocol;
		taken->interface = tally->interface;
		tp_publish(tally->has_sample, false);
		has_any = true;
	}
	return has_any;
}

static void tell(const struct tp_role *role, size_t zone, enum tp_screen screen)
{
	const struct tp_snapshot *snapshot = role->snapshot;
	uint16_t scope = (uint16_t)snapshot->zone_numbers.ids[zone];
	struct tp_zone_watch *watch = role->pipeline->screens.watches[scope];
	struct tp_told *told = &watch->told[screen];
	struct tp_tally taken;

	if (!take_samples(role, watch, screen, &taken))
		return;

	const struct tp_interface_config *interface = snapshot->interfaces[taken.interface].config;
	struct tp_told totals = tp_alarm_totals(&role->pipeline->screens, scope, screen);
	struct tp_event event = {
		.kind = TP_EVENT_ALARM,
		.protocol = taken.protocol,
		.original = taken.sample,
		.alarm = {screen, totals.packets - told->packets, totals.dropped - told->dropped},
	};

	if (event.alarm.packets == 0)
		return;
	tp_event_name_zone(&event, &snapshot->config->zones[zone]);
	rte_strscpy(event.interface, interface ? tp_local_name(interface->name) : "", TP_NAME_SIZE);
	tp_report_event(role, &event);
	told->packets = totals.packets;
	told->dropped = totals.dropped;
	tp_store(told->at_ms, role->now_ms);
}

/* A screen that a commit has removed may still have something untold. */
static void tell_of_zone(const struct tp_role *role, size_t zone, uint64_t period_ms)
{
	const struct tp_zone_watch *watch =
		tp_observe(role->pipeline->screens.watches[role->snapshot->zone_numbers.ids[zone]]);

	for (enum tp_screen screen = 0; watch && screen < TP_SCREENS; screen++)
		if (watch->told[screen].at_ms == 0 ||
		    role->now_ms - watch->told[screen].at_ms >= period_ms)
			tell(role, zone, screen);
}

void tp_alarms_report(const struct tp_role *role, size_t *cursor)
{
	size_t zone_count = role->snapshot->config->zone_count;

	for (size_t left = RTE_MIN(zone_count, (size_t)ZONES_PER_STEP); left > 0; left--) {
		*cursor = (*cursor + 1) % zone_count;
		tell_of_zone(role, *cursor, TP_ALARM_PERIOD_MS);
	}
}

void tp_alarms_flush(const struct tp_role *role)
{
	for (size_t zone = 0; zone < role->snapshot->config->zone_count; zone++)
		tell_of_zone(role, zone, 0);
}
