/* How much memory to set aside for a configuration. These are round upper bounds, because the
 * exact sizes belong to the data plane; tests/system/test_doctor.py holds that it stays in them. */
#pragma once

#include "config/model.h"

struct tp_budget {
	uint64_t table; /* Spread over the nodes that the firewall runs on. */
	uint64_t buffers; /* With the rings. Each of those nodes may need as much. */
};

struct tp_budget tp_budget_of(const struct tp_config *config, unsigned cards, unsigned nodes);
