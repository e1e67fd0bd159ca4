/* An inspector is a feature that reads a session's payload until it has seen enough. This is all
 * that one implements, and all that it may ask for. Any hook may be NULL but those marked.
 *
 * Ownership: but for the first four, hooks run on the session's slow core. An inspector's state for
 * a session comes from tp_visit_budget, in `begin`, and goes back in `end`.
 *
 * A packet is visited once tracking has accepted it, and before it is translated. Each active
 * inspector gets `packet`; then the payload is put in order and read; then each gets `leave`. A
 * session that is condemned in `packet` gets no further. */
#pragma once

#include "inspect/protocol/conversation.h"
#include "pipeline/decide.h"
#include "pipeline/slow.h"

struct tp_visit {
	struct tp_slow *core;
	tp_session_id id;
	struct tp_inspection *inspection;
	enum tp_direction direction;
	struct tp_packet *packet; /* NULL for a visit that a commit or the session's end causes. */
	struct tp_bytes payload; /* The packet's, in one piece. */
	enum tp_drop verdict; /* The packet's. */
	tp_inspector_set finished;
	/* Set in `packet`, it has the session decided on afresh before the next inspector. */
	bool must_decide_again;
};

enum tp_interest {
	TP_INTEREST_NONE = 0,
	TP_INTEREST_WATCH = 1 << 0,
	/* The receiver must get just what was read: a segment that contradicts an earlier one is
	 * dropped, and urgent data becomes ordinary. */
	TP_INTEREST_STRICT = 1 << 1,
	TP_INTEREST_FAIL_CLOSED = 1 << 2, /* See tp_visit_overflow. */
};

struct tp_inspector {
	const char *name;

	/* Required. Whether any flow can be of interest under this configuration. */
	bool (*is_used)(const struct tp_config *config);
	/* Before a snapshot that uses it is published, while the cores may run. */
	bool (*prepare)(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			struct tp_error *error);
	/* Frees what `prepare` has given the pipeline, if anything. */
	void (*clear)(struct tp_pipeline *pipeline);
	/* For `explain`: what it will do with a flow of interest, in words from the heap. */
	char *(*describe)(const struct tp_snapshot *snapshot, const struct tp_decision *decision);

	/* Required. Bits of tp_interest, for a permitted flow. */
	unsigned (*interest)(const struct tp_snapshot *snapshot,
			     const struct tp_decision *decision);
	/* Required. NULL means out of memory. After a commit, it can be in mid-stream. */
	void *(*begin)(struct tp_visit *visit, const struct tp_decision *decision);
	/* The session has been decided on afresh: nothing of the old snapshot may be kept. */
	void (*follow)(struct tp_visit *visit, void *state, const struct tp_decision *decision);
	/* Required. */
	void (*end)(struct tp_visit *visit, void *state);

	void (*packet)(struct tp_visit *visit, void *state);
	/* The next bytes of a TCP stream, or the payload of a packet of another transport. */
	void (*read)(struct tp_visit *visit, void *state, enum tp_direction direction,
		     struct tp_bytes bytes);
	void (*skip)(struct tp_visit *visit, void *state, enum tp_direction direction,
		     size_t count);
	/* Bytes of the packet's direction that `read` will get later or, if `is_rival`, that
	 * contradict what it got. They come with those that adjoin them. A strict session also
	 * shows those that `read` will never get: a reset's, and any that come after their
	 * acknowledgement. */
	void (*glance)(struct tp_visit *visit, void *state, struct tp_bytes bytes, bool is_rival);
	/* As in a tp_listener, after `read`. With `settled`, the session gets a conversation. */
	tp_field_set (*wanted_pieces)(const void *state);
	void (*settled)(struct tp_visit *visit, void *state, struct tp_message *message,
			tp_field_set fresh);
	void (*piece)(struct tp_visit *visit, void *state, struct tp_message *message,
		      struct tp_piece piece);
	void (*ended)(struct tp_visit *visit, void *state, struct tp_message *message);
	/* A direction has no more to read: by its FIN, or because the session ends. */
	void (*close)(struct tp_visit *visit, void *state, enum tp_direction direction);
	/* It may change the packet, which is still to be dropped if the visit has a verdict. */
	void (*leave)(struct tp_visit *visit, void *state);
	/* The only hook for an ICMP error about the session. It may drop that, and no more. */
	void (*error)(struct tp_visit *visit, void *state);
	/* In place of `packet` and `leave`, around what is left to read when the session ends. The
	 * second also takes the place of `leave` when a stream overflows. */
	void (*ending)(struct tp_visit *visit, void *state);
	void (*last_look)(struct tp_visit *visit, void *state);
};

/* The inspector has seen enough. Of its hooks, only `end` is still called. */
static inline void tp_visit_finish(struct tp_visit *visit, enum tp_inspector_id inspector)
{
	visit->finished |= 1 << inspector;
}

/* Drops this packet. The first reason counts. */
static inline void tp_visit_drop(struct tp_visit *visit, enum tp_drop reason)
{
	if (visit->verdict == TP_PASS)
		visit->verdict = reason;
}

/* Drops this packet and all later ones of the session, which soon ends. Inspection ends with the
 * visit. */
void tp_visit_condemn(struct tp_visit *visit, enum tp_drop reason);
/* These inspectors cannot follow the session within their limits. They are finished, and the
 * session is condemned if any of them fails closed. */
void tp_visit_overflow(struct tp_visit *visit, tp_inspector_set inspectors);

/* NULL if no active inspector has `settled`. */
const struct tp_conversation_status *tp_visit_conversation(const struct tp_visit *visit);
/* The TCP sequence number that follows what `read` has got of a direction. */
uint32_t tp_visit_next_sequence(const struct tp_visit *visit, enum tp_direction direction);
/* An event about the session in the visit's direction, for tp_report_event. */
void tp_visit_describe(const struct tp_visit *visit, enum tp_event_kind kind,
		       struct tp_event *event);

static inline struct tp_budget *tp_visit_budget(const struct tp_visit *visit)
{
	return &visit->core->budget;
}

static inline void tp_visit_count(const struct tp_visit *visit, enum tp_inspection_tally tally)
{
	visit->core->role.counters->tallies[tally]++;
}

static inline struct tp_session *tp_visit_session(const struct tp_visit *visit)
{
	return &visit->core->role.pipeline->table.sessions[visit->id];
}

static inline struct tp_wing *tp_visit_wing(const struct tp_visit *visit,
					    enum tp_direction direction)
{
	return &visit->core->role.pipeline->table.wings[tp_wing_of(visit->id, direction)];
}

/* Where the visit's direction starts. A stray SYN, which tracking may let pass, does not move it.
 */
static inline uint32_t tp_visit_first_sequence(const struct tp_visit *visit)
{
	return tp_visit_session(visit)->tcp.initial[visit->direction] + 1;
}

static inline bool tp_visit_is_tcp(const struct tp_visit *visit)
{
	return tp_visit_wing(visit, TP_TO_SERVER)->key.protocol == IPPROTO_TCP;
}

extern const struct tp_inspector tp_application_inspector, tp_filter_inspector, tp_ips_inspector,
	tp_gateway_inspector;
extern const struct tp_inspector *const tp_inspectors[TP_INSPECTORS];
