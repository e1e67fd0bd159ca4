/* What happens to users, as events for the event log and syslog, and as counts.
 *
 * Ownership: the loop. It starts zeroed, but for `outputs`. */
#pragma once

#include "control/outputs.h"

enum tp_user_event_kind {
	TP_USER_SIGNED_IN,
	TP_USER_SIGNED_OUT,
	TP_USER_FAILED,
	TP_USER_SLOWED, /* Only counted, as nothing bounds how many there are. */
	TP_USER_EVENT_KINDS,
};

struct tp_user_log {
	struct tp_outputs *outputs;
	uint64_t counts[TP_USER_EVENT_KINDS];
};

struct tp_user_event {
	enum tp_user_event_kind kind;
	const char *address, *user, *source, *reason; /* The last three may be NULL. */
};

/* It waits for tp_outputs_flush. */
void tp_user_log_add(struct tp_user_log *log, struct tp_user_event event);
json_t *tp_user_log_counts(const struct tp_user_log *log);
