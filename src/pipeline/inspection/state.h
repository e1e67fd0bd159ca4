/* What inspection keeps beside the session table, so that sessions without it pay nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order in which they see a packet. */
enum tp_inspector_id {
	TP_INSPECTOR_APPLICATION,
	TP_INSPECTOR_FILTER,
	TP_INSPECTOR_IPS,
	TP_INSPECTOR_GATEWAY,
	TP_INSPECTORS,
};

typedef uint8_t tp_inspector_set;

#define TP_INSPECTOR_BIT(name) (1 << TP_INSPECTOR_##name)

/* It is all zero unless its session `is_inspected`. The session's slow core writes it, and others
 * may read all but `work`. */
struct tp_inspection {
	struct tp_inspection_work *work; /* Gone once no inspector is active. */
	tp_inspector_set wanted; /* By the latest decision. */
	tp_inspector_set active; /* Those of them that have yet to see enough. */
	tp_inspector_set strict, failing_closed; /* Likewise, by their tp_interest. */
	uint8_t verdict; /* A tp_drop for all its packets, once the session is condemned. */
	bool has_told_hosts : 1; /* Of that, by tp_interject. */
	bool has_alerted : 1;
	uint16_t application; /* 0 until it is identified. */
};

struct tp_inspection_state {
	struct tp_inspection *sessions; /* By session. */
	const char *folder; /* Relative paths count from it. */
	const char *cache_folder; /* NULL if there is none. */
	/* An inspector makes its own when a configuration first needs it. */
	struct tp_application_state *applications;
	struct tp_rule_memory *rule_memory;
	struct tp_gateway_state *gateways;
	/* From then on, gateways expect no connection. Their table of expectations writes it. */
	_Alignas(64) uint64_t expecting_until_ms;
};
