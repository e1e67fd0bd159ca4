/* What two data planes say to each other to keep their tables alike: version 1 of "sessions".
 *
 * The standby asks to JOIN. The master answers with BEGIN, RECORDS of its whole table and COMPLETE,
 * and all the while and from then on with RECORDS of what changes. A MARK follows all that had
 * changed by its time, and comes back as an ACK once that is in the standby's table.
 *
 * Only this folder sees this. Ownership: the replicating thread. */
#pragma once

#include "pipeline/pipeline.h"
#include "sync/codec.h"

enum tp_message_kind {
	TP_MESSAGE_JOIN = 1,
	TP_MESSAGE_BEGIN,
	TP_MESSAGE_RECORDS,
	TP_MESSAGE_COMPLETE,
	TP_MESSAGE_MARK,
	TP_MESSAGE_ACK,
	TP_MESSAGE_WANT, /* Slots of four bytes, to be sent again. */
	TP_MESSAGE_OFFER, /* Records of a former master's, which the new one may lack. */
	TP_MESSAGE_VERIFY,
	TP_MESSAGE_VERDICT, /* JSON. */
	TP_MESSAGE_PACKETS, /* That have reached the standby; see ferry.c. */
	TP_MESSAGE_TUNNELS, /* SAs; see sync/sa_record.h. */
};

/* Each message that is not described above is one of these. */
struct tp_note {
	uint32_t serial; /* Of a transfer. The standby counts them. */
	uint32_t slots; /* The size of the master's table. */
	/* The slots are those of the transfer before. In an ACK: the standby has all of them. */
	uint8_t continues;
	uint64_t mark; /* A time on the master's clock. */
	uint64_t lag_ms;
};

struct tp_dialogue {
	struct tp_pipeline *pipeline;
	struct tp_cluster_counters *counters;
	uint64_t now_ms;
	void *context;
	void (*send)(void *context, uint8_t kind, struct tp_bytes message);
};

static inline void tp_code_note(struct tp_codec *codec, struct tp_note *note)
{
	TP_CODE(codec, note->serial);
	TP_CODE(codec, note->slots);
	TP_CODE(codec, note->continues);
	TP_CODE(codec, note->mark);
	TP_CODE(codec, note->lag_ms);
	tp_code_require(codec, note->slots <= TP_MAX_SESSIONS);
}

static inline void tp_dialogue_say(const struct tp_dialogue *dialogue, enum tp_message_kind kind,
				   struct tp_note note)
{
	uint8_t bytes[sizeof(note)];
	struct tp_codec codec = tp_codec_to_write(bytes, sizeof(bytes));

	tp_code_note(&codec, &note);
	dialogue->send(dialogue->context, kind,
		       (struct tp_bytes){bytes, (size_t)(codec.at - bytes)});
}
