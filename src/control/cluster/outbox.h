/* Sends packed parcels in pieces, as fast as the link takes them. The one with the least left goes
 * first, so a block never waits for a feed. */
#pragma once

#include "control/cluster/parcel.h"
#include "ipc/peer_link.h"

/* The messages of "control/1". All but the first start with an item's key and a NUL. */
enum tp_exchange_message {
	TP_EXCHANGE_SUMMARY = 1, /* {"versions": {KEY: version}, "refusals": {KEY: {...}}} */
	TP_EXCHANGE_WANT,
	TP_EXCHANGE_PIECE, /* The next bytes of the parcel that was wanted. */
	TP_EXCHANGE_END, /* With the reason, if it could not be packed. */
};

TAILQ_HEAD(tp_outbox, tp_parcel);

void tp_send_about(struct tp_peer_link *link, enum tp_exchange_message kind, const char *key,
		   struct tp_bytes rest);

/* Takes the parcel. */
void tp_outbox_add(struct tp_outbox *outbox, struct tp_parcel *parcel);
/* Call it after adding, and whenever the link has drained. */
void tp_outbox_pump(struct tp_outbox *outbox, struct tp_peer_link *link);
void tp_outbox_clear(struct tp_outbox *outbox);
