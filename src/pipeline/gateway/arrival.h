/* A connection that a gateway expects. It has no policy of its own: it is permitted, routed and
 * translated as the session that announced it would be now, even after that one has ended. */
#pragma once

#include "inspect/gateway/expectations.h"
#include "pipeline/recheck.h"
#include "pipeline/slow.h"

/* What gateways keep beside a session. Its slow core writes it. */
struct tp_gateway_session {
	struct tp_control *control; /* While a gateway reads it. */
	struct tp_claim claim; /* If it `is_expected`. */
	/* What another process needs to go on from here. Readers of the table may load these. */
	uint32_t shifts[TP_DIRECTIONS]; /* Of the control's edits. */
	bool is_at_rest; /* Both ends are between messages. */
};

enum {
	TP_LEAST_EXPECTATIONS = 64 /* There are never more than this or max-sessions. */
};

struct tp_gateway_state {
	struct tp_expectations *expectations;
	struct tp_gateway_session *sessions;
	struct tp_changes *changes; /* Of the expectations, as the table has for sessions. */
};

static inline bool tp_arrival_is_possible(const struct tp_role *role)
{
	return role->now_ms < tp_observe(role->pipeline->inspection.expecting_until_ms);
}

/* Then, for a packet without a session. True means that it was expected, and has been taken. */
bool tp_arrival_receive(struct tp_slow *core, struct tp_packet *packet, uint64_t hash);
/* For `explain`: the gateway that would let such a packet in as `decision` says, or NULL. */
const char *tp_arrival_foresee(const struct tp_pipeline *pipeline,
			       const struct tp_interface *ingress, const struct tp_tuple *tuple,
			       uint64_t now_ms, struct tp_decision *decision);
/* A session that is opening takes over its decision's claim, and gives it up at its end. */
void tp_arrival_adopt(struct tp_slow *core, tp_session_id id, struct tp_claim *claim);
void tp_arrival_end(struct tp_slow *core, tp_session_id id);

/* Decides on a session that `is_expected`, given `out->precedent`. False means that its parent
 * would no longer bring it in. */
bool tp_arrival_recheck(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			tp_session_id id, const struct tp_interface *ingress,
			struct tp_recheck *out);
/* The same for one that has no session here yet. */
bool tp_arrival_decide(const struct tp_snapshot *snapshot, struct tp_expectation flow,
		       const struct tp_tuple *request, const struct tp_interface *ingress,
		       struct tp_recheck *out);
/* Copies what let in a session that `is_expected`. */
void tp_arrival_read(const struct tp_pipeline *pipeline, tp_session_id id,
		     struct tp_expectation *out);
/* The name of the gateway that has let a session in, or NULL. */
const char *tp_arrival_gateway(const struct tp_pipeline *pipeline, tp_session_id id);
