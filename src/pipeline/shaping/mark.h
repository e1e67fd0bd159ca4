/* What a packet takes with it to the shaper. Its flag is one that a new buffer lacks, so the
 * express path need not clear anything. */
#pragma once

#include "turnpike/events.h"

#include <rte_mbuf.h>

enum {
	TP_USUAL_CLASS, /* Of a packet without a mark. */
	TP_OWN_CLASS, /* Of ARP, ND, IKE and what the host sends. */
	TP_FIRST_POLICY_CLASS,
};

struct tp_mark {
	uint32_t class, source;
};

extern uint64_t tp_mark_flag;

bool tp_marks_register(void);

static inline uint32_t tp_class_of(uint32_t policy_id, enum tp_direction direction)
{
	return TP_FIRST_POLICY_CLASS + policy_id * TP_DIRECTIONS + direction;
}

static inline void tp_mark_set(struct rte_mbuf *mbuf, struct tp_mark mark)
{
	mbuf->ol_flags |= tp_mark_flag;
	mbuf->hash.fdir.hi = mark.class;
	mbuf->hash.fdir.lo = mark.source;
}

static inline struct tp_mark tp_mark_of(const struct rte_mbuf *mbuf)
{
	return mbuf->ol_flags & tp_mark_flag
		       ? (struct tp_mark){mbuf->hash.fdir.hi, mbuf->hash.fdir.lo}
		       : (struct tp_mark){.class = TP_USUAL_CLASS};
}

static inline void tp_mark_clear(struct rte_mbuf *mbuf)
{
	mbuf->ol_flags &= ~tp_mark_flag;
}
