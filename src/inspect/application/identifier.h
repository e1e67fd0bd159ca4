/* Names a flow's application from what its hosts say, through nDPI. A port alone names nothing.
 *
 * Ownership: an identifier is for one thread at a time. It and its identifications go with one
 * budget, against which nDPI's few caches also count once they are first needed. */
#pragma once

#include "config/application/catalog.h"
#include "inspect/budget.h"
#include "turnpike/events.h"

enum {
	TP_IDENTIFY_BYTES = 16384, /* Of both directions together. It reads no more. */
};

struct tp_identifier;

/* Start one zeroed but for the first three. */
struct tp_identification {
	struct tp_endpoints ends; /* The client and the server, as each knows itself. */
	uint8_t protocol;
	uint64_t realm; /* What nDPI has learned of addresses in another does not count. */
	bool is_certain; /* More bytes would not change `application`. */
	tp_application_id application; /* Pending while there is not even a guess. */
	uint32_t sent[TP_DIRECTIONS];
	struct ndpi_flow_struct *flow;
	struct tp_buffer opening; /* What one end of a connection has said before the other. */
};

/* NULL means out of memory. */
struct tp_identifier *tp_identifier_create(void);
void tp_identifier_destroy(struct tp_identifier *identifier);

/* Takes a datagram's payload, or the next bytes of a TCP stream. False means that the budget has
 * run out, and the identification can only be cleared. */
bool tp_identify(struct tp_identifier *identifier, struct tp_budget *budget,
		 struct tp_identification *identification, enum tp_direction direction,
		 struct tp_bytes bytes, uint64_t now_ms);
void tp_identification_clear(struct tp_identification *identification, struct tp_budget *budget);
