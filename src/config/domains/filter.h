/* A policy's filter. What its feeds hold is not part of a configuration. */
#pragma once

#include "base/domain_list.h"

struct tp_filter_list {
	uint64_t feeds; /* A bit for each, by its index in the configuration. */
	struct tp_domain_list written;
};

struct tp_filter_config {
	struct tp_filter_list block, allow; /* What both cover is allowed. */
	bool blocks_by_default;
};
