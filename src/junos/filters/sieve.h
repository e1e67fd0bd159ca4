/* A pass through a unit's filters, and what NAT on that unit means for it. */
#pragma once

#include "junos/filters/box.h"
#include "junos/system.h"

/* One direction's packets on their way through a list of filters. */
struct tp_srx_sieve {
	struct tp_srx_system *system;
	struct tp_srx_file *file;
	const struct tp_srx_unit *unit;
	enum tp_family family;
	bool is_input, of_replies;
	GPtrArray *accepted; /* By the terms so far. */
};

static inline bool tp_srx_is_loopback(const struct tp_srx_unit *unit)
{
	return strcmp(unit->physical, "lo0") == 0;
}

/* Returns whether a term's boxes depend on addresses that NAT changes. They then lose that
 * condition. */
bool tp_srx_widen_for_nat(const struct tp_srx_sieve *sieve, const GPtrArray *matched);
/* Returns whether they had to accept less, or discard more, because NAT changes ports. */
bool tp_srx_follow_forwardings(const struct tp_srx_sieve *sieve, const GPtrArray *matched,
			       bool accepts);
