/* Speaks in an inspected session in the firewall's own voice. What cannot be sent now is lost. */
#pragma once

#include "pipeline/inspection/inspector.h"

enum {
	TP_MAX_INTERJECTION = 1200 /* Bytes. With their headers, they fit any link of IPv6. */
};

/* Tells the hosts of a session that is being condemned, during the visit of a packet. For TCP, the
 * client gets `last_words`, which fit one segment, and an orderly close, or else a reset; the
 * server gets a reset. For other transports the packet's sender gets an ICMP error. */
void tp_interject(struct tp_visit *visit, struct tp_bytes last_words);
/* For a later packet of a condemned session. A host that was told, but goes on sending or closes,
 * gets a reset: the first word may have been lost, and none else will come. */
void tp_interject_again(struct tp_visit *visit);
/* Answers the visit's UDP datagram as its receiver would. The session goes on. */
void tp_interject_answer(struct tp_visit *visit, struct tp_bytes answer);
