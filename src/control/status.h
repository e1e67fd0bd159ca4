/* Reports made from the shared counters alone. `memory` is NULL if no data plane has run. */
#pragma once

#include "ipc/shared.h"

#include <jansson.h>

/* `events_unwritten` are those that turnpiked itself lost. `now_ms` is on the counters' clock. */
json_t *tp_status_report(struct tp_shared *memory, uint64_t events_unwritten, uint64_t now_ms);
json_t *tp_drops_report(struct tp_shared *memory);
json_t *tp_cores_report(struct tp_shared *memory);
