/* The master's half of the dialogue. It reads the table as any reader does, so the packet cores do
 * no more for it than mark what they change, and never wait for it. It starts zeroed. */
#pragma once

#include "pipeline/cluster/dialogue.h"
#include "sync/record.h"

enum {
	TP_RECORDS_PER_MESSAGE = 256
};

struct tp_feeder {
	bool is_asked, is_feeding;
	struct tp_note request;

	enum {
		TP_LISTED_ALL,
		TP_LISTING,
		TP_LISTED_BUT_FOR_CHANGES,
	} listing;
	tp_session_id listed, refreshed, offered; /* Cursors. */
	uint64_t listed_ms, refreshed_ms;
	uint64_t pass_began_ms; /* 0 between passes over the changes. */

	uint64_t mark_ms, unanswered_mark_ms, answer_took_ms;
	/* The peer has every session that was opened here before this. */
	uint64_t shared_until_ms;

	size_t size;
	unsigned count;
	uint8_t records[TP_RECORDS_PER_MESSAGE * TP_LARGEST_RECORD];
};

void tp_feeder_hear(struct tp_feeder *feeder, const struct tp_dialogue *dialogue,
		    enum tp_message_kind kind, struct tp_note note);
void tp_feeder_send_again(const struct tp_dialogue *dialogue, struct tp_bytes slots);
/* The connection has ended, or this member has become a standby. */
void tp_feeder_stop(struct tp_feeder *feeder);

/* Each sends a bounded amount, and returns whether more is waiting. The second is for a member that
 * has been the master: it offers the sessions that its peer may never have heard of. */
bool tp_feeder_step(struct tp_feeder *feeder, const struct tp_dialogue *dialogue);
bool tp_feeder_offer(struct tp_feeder *feeder, const struct tp_dialogue *dialogue);
