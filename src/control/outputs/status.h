/* Reports made from the shared counters alone. `memory` is NULL if no data plane has run. */
#pragma once

#include "ipc/shared.h"

#include <jansson.h>

/* Takes the reference to `outputs`, which has each output's own report, by name. `now_ms` is on the
 * counters' clock. */
json_t *tp_status_report(struct tp_shared *memory, json_t *outputs, uint64_t now_ms);
json_t *tp_drops_report(struct tp_shared *memory);
json_t *tp_cores_report(struct tp_shared *memory);

/* All but the last are counters. */
enum tp_gauge {
	TP_GAUGE_PACKETS,
	TP_GAUGE_BITS,
	TP_GAUGE_EXPRESS,
	TP_GAUGE_SLOW,
	TP_GAUGE_DROPPED,
	TP_GAUGE_OPENED,
	TP_GAUGE_SESSIONS,
	TP_GAUGES,
};

struct tp_gauges {
	uint64_t started_ms; /* Tells one data plane from the next. 0 while there is none. */
	uint64_t values[TP_GAUGES];
};

struct tp_gauges tp_read_gauges(struct tp_shared *memory);
