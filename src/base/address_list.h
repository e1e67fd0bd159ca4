/* A large set of addresses that never changes: a feed, a country, or the hosts that are blocked.
 *
 * Ownership: whoever fills one clears it. Any thread may read it meanwhile.
 * Invariant: each family's ranges are in ascending order, and neither overlap nor touch. */
#pragma once

#include "base/address.h"
#include "base/range_set.h"

/* A quarter of the size of a tp_range. */
struct tp_ipv4_range {
	uint32_t first, last;
};

struct tp_address_list {
	struct tp_ipv4_range *ipv4;
	struct tp_range *ipv6;
	size_t counts[TP_FAMILIES];
};
