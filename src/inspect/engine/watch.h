/* Looks for a ruleset's matches in one session.
 *
 * Sieves find the rules whose literal has appeared. Each such rule is a lead, which is tried as
 * more text comes until it matches or its text is gone. So only a few rules are ever tried.
 *
 * Ownership: the session's slow core. For each packet, call tp_watch_packet, then whichever of the
 * others apply, then tp_watch_conclude.
 * Invariant: what matches depends on a stream's bytes and on when its two ends take turns, not on
 * its segments. The exceptions are rules about single packets, and enforced rules that a later byte
 * could acquit: they cannot wait for it. */
#pragma once

#include "inspect/engine/ruleset.h"
#include "inspect/rules/match.h"

enum {
	/* A text is tried in windows, each of which starts with the end of the one before. */
	TP_STREAM_WINDOW = 16 << 10,
	TP_STREAM_OVERLAP = 8 << 10,
	TP_BODY_WINDOW = 128 << 10,
	TP_BODY_OVERLAP = 16 << 10,
	TP_MOST_LEADS = 4096, /* In one stream or message. */
};

enum tp_ruling {
	TP_RULING_NONE,
	TP_RULING_DROP_PACKET,
	TP_RULING_PASS_SESSION,
	TP_RULING_DROP_SESSION,
};

/* What the calls for one packet share. */
struct tp_moment {
	struct tp_budget *budget;
	struct tp_rule_memory *memory;
	uint64_t now_ms, unix_ms;
	const struct tp_packet_facts *packet; /* NULL without one. */
	enum tp_direction direction;
	struct tp_bytes payload;
	const struct tp_conversation_status *status;
	bool is_established;
	void (*alert)(void *context, const struct tp_rule *rule, enum tp_direction direction);
	void *context;

	/* The outcome, whether or not rules are enforced. */
	enum tp_ruling ruling;
	bool rejects;
	bool is_passed; /* A pass rule has matched, which overrules the rest. */
	bool has_overflowed; /* Memory or the allowance of work ran out, and a match may be lost. */
};

struct tp_watch_terms {
	const struct tp_ruleset *ruleset;
	unsigned core;
	bool enforces; /* Rules that drop are tried on every packet. */
	uint64_t realm; /* As in tp_flow_facts. */
};

/* NULL means that the budget is spent. */
struct tp_watch *tp_watch_create(struct tp_budget *budget, struct tp_watch_terms terms,
				 const struct tp_endpoints *ends, uint8_t transport);
void tp_watch_destroy(struct tp_watch *watch, struct tp_budget *budget);
/* Marks stay, and the text that is kept is sieved for the new rules. */
void tp_watch_change_terms(struct tp_watch *watch, struct tp_moment *moment,
			   struct tp_watch_terms terms);

void tp_watch_packet(struct tp_watch *watch, struct tp_moment *moment);
void tp_watch_conclude(struct tp_watch *watch, struct tp_moment *moment);
/* In place of all the others, for an ICMP error about the session. It is tried as a flow of its
 * own, from `sender`, and leaves the watch as it was. */
void tp_watch_error(const struct tp_watch *watch, struct tp_moment *moment,
		    struct tp_address sender);

/* These three are for TCP, and come before the conversation hears of the same. */
void tp_watch_read(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction,
		   struct tp_bytes bytes);
void tp_watch_skip(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction,
		   size_t count);
/* Tries bytes on their own: early ones for the rules that are enforced, and a rival of what the
 * stream has for all rules but those that ask for the stream alone. */
void tp_watch_glance(struct tp_watch *watch, struct tp_moment *moment, struct tp_bytes bytes,
		     bool is_rival);

/* As in a tp_listener. */
void tp_watch_settled(struct tp_watch *watch, struct tp_moment *moment, struct tp_message *message,
		      tp_field_set fresh);
void tp_watch_piece(struct tp_watch *watch, struct tp_moment *moment, struct tp_message *message,
		    struct tp_piece piece);
void tp_watch_ended(struct tp_watch *watch, struct tp_moment *moment, struct tp_message *message);

/* Decides a direction's leads on what has come, because no more will be read. */
void tp_watch_close(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction);
