/* Says in plain words why an IKE tunnel has no keys, to `show tunnels` and to the log. */
#pragma once

#include "pipeline/ike/state.h"

void tp_ike_set_trouble(struct tp_ike *ike, const struct tp_interface *tunnel, const char *trouble);
/* Nothing is known to be wrong. */
void tp_ike_clear_trouble(struct tp_ike *ike, const struct tp_interface *tunnel);
/* For TP_KEYING_FAULT. */
void tp_ike_note_fault(struct tp_ike *ike, const struct tp_keying_header *report);
/* Logs it if the tunnel has gone up or down. */
void tp_ike_log_change(struct tp_ike *ike, const struct tp_interface *tunnel);
