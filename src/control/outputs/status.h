/* Reports made from the shared counters alone. `memory` is NULL if no data plane has run. */
#pragma once

#include "ipc/shared.h"

#include <jansson.h>

/* Takes the reference to `outputs`, which has each output's own report, by name. `now_ms` is on the
 * counters' clock. */
json_t *tp_status_report(struct tp_shared *memory, json_t *outputs, uint64_t now_ms);
json_t *tp_drops_report(struct tp_shared *memory);
json_t *tp_cores_report(struct tp_shared *memory);
