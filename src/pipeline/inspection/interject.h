/* Ends an inspected session in the firewall's own voice. */
#pragma once

#include "pipeline/inspection/inspector.h"

/* Tells the hosts of a session that is being condemned, during the visit of a packet. For TCP, the
 * client gets `last_words`, which fit one segment, and an orderly close, or else a reset; the
 * server gets a reset. For other transports the packet's sender gets an ICMP error. */
void tp_interject(struct tp_visit *visit, struct tp_bytes last_words);
