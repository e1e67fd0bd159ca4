#pragma once

#include "base/address.h"
#include "dice.h"

/* Near one of a few addresses, the first and the last among them, so that prefixes nest. */
static inline struct tp_prefix random_prefix(void)
{
	const tp_u128 centres[] = {0, ~(tp_u128)0, ~(tp_u128)0 / 3};
	enum tp_family family = roll_below(TP_FAMILIES);
	unsigned bits = tp_family_bits(family);
	tp_u128 value = centres[roll_below(3)];

	value ^= (tp_u128)1 << roll_below(bits);

	struct tp_prefix prefix = {{value & tp_family_last(family), family}, roll_below(bits + 1)};

	prefix.address.value = tp_prefix_first(prefix);
	return prefix;
}
