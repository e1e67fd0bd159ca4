/* The inside of a watch, and the trial of one rule in it. Only this folder sees these. */
#pragma once

#include "inspect/engine/scanner.h"
#include "inspect/engine/watch.h"

enum tp_lead_state {
	TP_LEAD_FRESH, /* It has not been tried since its literal last appeared. */
	TP_LEAD_OPEN,
	TP_LEAD_SETTLED, /* It is not tried again in this turn or message. */
	TP_LEAD_RESTING, /* It matched in an earlier turn, and waits for its literal. */
};

struct tp_lead {
	uint32_t rule;
	enum tp_lead_state state;
	/* Positions in a stream: by which its literal had appeared, and where its last turn with a
	 * match ended. */
	uint64_t seen, spent;
};

/* The latest stretch of a long text. */
struct tp_window {
	struct tp_buffer text;
	uint64_t origin; /* How much of the text is gone. */
	uint32_t sieved;
	bool has_begun, is_whole;
};

struct tp_watch_side {
	struct tp_buffer standing; /* Numbers of the unsieved rules to try on each packet. */

	struct tp_window stream;
	struct tp_buffer stream_leads;
	/* Offsets count from the start of a run of turns, and from that of the latest turn. */
	uint64_t run_start, turn_start;
	size_t largest_read;
	bool has_news, is_at_lull; /* Since its leads were last tried. */
	bool is_undecided; /* Text has come since their last trial on a closed text. */

	struct tp_message *message; /* NULL between messages. */
	struct tp_buffer message_leads;
	struct tp_window request_body, file;
	bool is_message_over;
};

struct tp_watch {
	const struct tp_ruleset *ruleset;
	struct tp_scanner *scanner;
	bool enforces;
	uint8_t core, port_class;
	enum tp_direction speaker;
	int64_t allowance; /* Of effort. Each packet adds to it. */
	struct tp_flow_facts flow;
	struct tp_watch_side sides[TP_DIRECTIONS];
};

/* The circumstances in which rules are tried. */
struct tp_trial {
	struct tp_watch *watch;
	struct tp_moment *moment;
	enum tp_direction direction;
	struct tp_text payload;
	/* A body is cut to its last TP_BODY_OVERLAP bytes before these, if they are not 0. */
	size_t fresh_body_bytes;
	bool closes_bodies; /* Their windows count as whole. */
};

static inline const struct tp_rule *tp_watch_rule(const struct tp_watch *watch, uint32_t rule)
{
	return &watch->ruleset->book->rules[rule];
}

static inline bool tp_watch_enforces(const struct tp_watch *watch, const struct tp_rule *rule)
{
	return watch->enforces && tp_rule_drops(rule);
}

/* A match sets the rule's marks at once. The rest of it waits for tp_pass_sentence. */
enum tp_match tp_try(struct tp_trial *trial, uint32_t number);
void tp_pass_sentence(struct tp_watch *watch, struct tp_moment *moment);

#define TP_EACH(type, item, buffer) \
	for (__typeof__(type) *(item) = (void *)(buffer)->data; \
	     (item) && (uint8_t *)(item) < (buffer)->data + (buffer)->size; (item)++)

/* Where a sieve's finds become leads, if they fit the flow. Leads ascend by rule. */
struct tp_lead_taker {
	struct tp_watch *watch;
	struct tp_moment *moment;
	enum tp_direction direction;
	struct tp_buffer *leads;
	struct tp_budget *budget; /* Theirs. */
	uint64_t position;
};

void tp_take_lead(void *context, uint32_t rule);

static inline struct tp_catch tp_catch_leads(struct tp_lead_taker *taker)
{
	return (struct tp_catch){taker->watch->scanner->scratch, tp_take_lead, taker};
}

/* Adds as many of the bytes as fit `size`, and takes them off `bytes`. */
bool tp_window_fill(struct tp_window *window, struct tp_budget *budget, size_t size,
		    struct tp_bytes *bytes);
/* Sieves what has not been. */
void tp_window_sieve(struct tp_window *window, const struct tp_sieve *sieve,
		     const struct tp_catch *catch);
void tp_window_slide(struct tp_window *window, size_t kept);
/* The text from a position on, as far as it is kept, with offsets counted from `start`. */
struct tp_text tp_window_text(const struct tp_window *window, uint64_t start, uint64_t from,
			      bool is_open);
void tp_window_clear(struct tp_window *window, struct tp_budget *budget);

static inline uint64_t tp_window_end(const struct tp_window *window)
{
	return window->origin + window->text.size;
}

/* What each of payload.c, packet.c and message.c does for the others. */

/* Tries the stream leads that are due; with `only_markers`, just those that set marks. */
void tp_stream_leads_try(struct tp_watch *watch, struct tp_moment *moment,
			 enum tp_direction direction, bool only_markers);
/* Gives them their last trial on the text so far. */
void tp_stream_leads_decide(struct tp_watch *watch, struct tp_moment *moment,
			    enum tp_direction direction);
void tp_stream_sieve(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction);
/* Drops the text and its leads. The next starts `skipped` bytes on. */
void tp_stream_forget(struct tp_watch_side *side, struct tp_budget *budget, size_t skipped);
/* Tries a rule on the payload that a direction has, from each place that offsets can count from. */
enum tp_match tp_try_on_payload(struct tp_trial *trial, uint32_t rule, uint64_t from, bool is_open);

bool tp_standing_rules_gather(struct tp_watch *watch, struct tp_budget *budget);
void tp_packet_leads_try(struct tp_watch *watch, struct tp_moment *moment, bool only_markers);

void tp_message_leads_decide(struct tp_watch *watch, struct tp_moment *moment,
			     enum tp_direction direction);
/* Finds the leads of the message in progress afresh. */
void tp_message_sieve(struct tp_watch *watch, struct tp_moment *moment,
		      enum tp_direction direction);
/* Tries those that read the payload, before some of it goes. */
void tp_message_leads_try_on_stream(struct tp_watch *watch, struct tp_moment *moment,
				    enum tp_direction direction);
/* Tries those of them that are enforced, before a segment leaves. */
void tp_message_leads_enforce(struct tp_watch *watch, struct tp_moment *moment);
void tp_message_forget(struct tp_watch_side *side, struct tp_budget *budget);

/* Adds a packet's share to the allowance. */
void tp_watch_earn(struct tp_watch *watch);
