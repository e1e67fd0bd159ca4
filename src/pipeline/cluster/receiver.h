/* The standby's half of the dialogue. It turns messages into orders for the slow cores. It starts
 * zeroed. */
#pragma once

#include "pipeline/cluster/dialogue.h"

#include <jansson.h>

enum {
	/* Without a mark for so long, a standby is no longer in step. */
	TP_IN_STEP_MS = 500
};

struct tp_receiver {
	uint32_t serial;
	enum {
		TP_APART,
		TP_JOINING,
		TP_RECEIVING,
		TP_FINISHING,
		TP_FOLLOWING,
	} phase;
	bool is_fed; /* The slots that the followers know are the master's. */
	bool has_table; /* A transfer from this master has finished. */
	bool audits;
	uint32_t slots;
	uint8_t *cores; /* By slot: one more than the slow core that last got it. */
	struct tp_note mark; /* Yet to be acknowledged. */
	uint64_t wanted_ms, joined_ms, refused_again;
	uint64_t in_step_until_ms, partial_until_ms; /* Any thread may load these. */
};

/* Asks for the whole table. */
void tp_receiver_join(struct tp_receiver *receiver, const struct tp_dialogue *dialogue,
		      bool audits);
/* The connection has ended, or this member is no longer a standby. */
void tp_receiver_stop(struct tp_receiver *receiver);
void tp_receiver_clear(struct tp_receiver *receiver);

/* No message may be given to it while this holds. */
bool tp_receiver_is_congested(const struct tp_pipeline *pipeline);
void tp_receiver_hear(struct tp_receiver *receiver, const struct tp_dialogue *dialogue,
		      enum tp_message_kind kind, struct tp_note note);
/* For RECORDS and OFFER, in any role. False means that they are damaged. */
bool tp_receiver_take(struct tp_receiver *receiver, const struct tp_dialogue *dialogue,
		      enum tp_message_kind kind, struct tp_bytes records);
/* Returns the result of an audit, once, as that of cluster.verify; otherwise NULL. */
json_t *tp_receiver_step(struct tp_receiver *receiver, const struct tp_dialogue *dialogue);
