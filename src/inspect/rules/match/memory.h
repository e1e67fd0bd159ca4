/* The xbits in a tp_rule_memory. Any core may call these. */
#pragma once

#include "inspect/rules/match.h"
#include "inspect/rules/tests.h"

enum {
	TP_RULE_MEMORY_ENTRIES = 1 << 17 /* Of thresholds, and as many of xbits. */
};

bool tp_xbit_is_set(const struct tp_mark_use *use, const struct tp_subject *subject);
/* Where there is no room, a new bit takes the place of one that would soon have expired. */
void tp_xbit_write(const struct tp_mark_use *use, const struct tp_subject *subject);
