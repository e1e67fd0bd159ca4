/* Decides whether one rule matches, and carries out what a match does to marks and thresholds.
 * It runs on slow cores: nothing here blocks, and the work for one text has a bound. */
#pragma once

#include "base/error.h"
#include "inspect/budget.h"
#include "inspect/protocol/conversation.h"
#include "inspect/rules/book.h"

/* One core's scratch memory. It serves any book. Made and freed off the packet cores. */
struct tp_matcher *tp_matcher_create(void);
void tp_matcher_destroy(struct tp_matcher *matcher);

/* What rules remember across flows: thresholds and xbits. All slow cores share it. It has a fixed
 * size, and knows rules by sid and bits by name, so it outlives any book. */
struct tp_rule_memory *tp_rule_memory_create(uint64_t seed);
void tp_rule_memory_destroy(struct tp_rule_memory *memory);

/* What rules remember about one flow: flowbits and flowint. It knows them by name, so it outlives
 * any book. A zeroed one is empty. */
struct tp_marks {
	struct tp_buffer entries;
};

void tp_marks_clear(struct tp_marks *marks, struct tp_budget *budget);

struct tp_flow_facts {
	struct tp_endpoints ends; /* From the client to the server. */
	uint64_t realm; /* Equal addresses are the same host only within one. */
	uint8_t transport;
	enum tp_protocol protocol;
	bool is_established; /* TCP has shaken hands; with other transports, both have spoken. */
	uint64_t stream_sizes[TP_DIRECTIONS]; /* As stream_size counts them. */
	struct tp_marks marks;
};

/* Both headers are whole and valid. */
struct tp_packet_facts {
	const uint8_t *network, *transport;
	size_t payload_size;
	bool was_fragmented;
};

/* One value of a view, or the part of it that is still kept. */
struct tp_text {
	struct tp_bytes bytes;
	uint64_t origin; /* How many bytes came before these. Offsets and sizes count them. */
	/* More may follow. A rule then matches only if it would whatever does follow. */
	bool is_open;
};

enum tp_presence {
	TP_PRESENT,
	TP_ABSENT, /* There is no value with this index, nor with a higher one. */
	TP_AWAITED, /* The field has not settled. */
};

struct tp_subject {
	struct tp_flow_facts *flow;
	enum tp_direction direction;
	const struct tp_packet_facts *packet; /* The latest. NULL once the session is ending. */
	struct tp_message *message; /* For fields that are numbers. NULL without one. */
	struct tp_rule_memory *memory;
	uint64_t now_ms, unix_ms;
	/* A text lasts until the next call for the same view. */
	enum tp_presence (*text)(void *context, tp_view_id view, unsigned index,
				 struct tp_text *text);
	void *context;
};

enum tp_match {
	TP_MATCH_NEVER, /* Not in this packet, stretch or message, whatever follows. */
	TP_MATCH_NOT_YET, /* More text, another field, a mark or a protocol could change that. */
	TP_MATCH_FOUND,
	TP_MATCH_GAVE_UP, /* It would take more than the bound. */
};

/* The header alone: transport, addresses, ports and direction. The answer never changes. */
bool tp_rule_fits_flow(const struct tp_rule *rule, const struct tp_flow_facts *flow,
		       enum tp_direction direction);
/* Everything else, for a rule that fits. It changes nothing but `effort`, to which it adds about
 * one for each byte that it went over. */
enum tp_match tp_rule_match(const struct tp_rule *rule, const struct tp_subject *subject,
			    struct tp_matcher *matcher, uint64_t *effort);
/* These two follow a match at once. False from the first means that the budget is spent. */
bool tp_rule_set_marks(const struct tp_rule *rule, const struct tp_subject *subject,
		       struct tp_budget *budget);

enum tp_threshold_outcome {
	TP_THRESHOLD_ALERTS,
	TP_THRESHOLD_MUTES, /* No alert, but a drop or pass still takes effect. */
	TP_THRESHOLD_IGNORES, /* It counts as no match. */
};

enum tp_threshold_outcome tp_rule_count_match(const struct tp_rule *rule,
					      const struct tp_subject *subject);
