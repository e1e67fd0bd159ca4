#include "flow/relearn.h"

#include "flow/tcp.h"
#include "flow/tcp_window.h"

/* Whether a side acknowledges what the other has sent, but for what can be on its way. That can be
 * all of the window it claims, which may have grown unseen. A forger gains little by a large claim:
 * his own sequence number must still lie in the window of the honest side. */
static bool acknowledges(const struct tp_wing *wing, const struct tp_hearsay *own,
			 const struct tp_hearsay *other)
{
	uint32_t reach = tp_window_reach(tp_load(wing->window_logs));
	uint32_t window = (uint32_t)own->window << (tp_load(wing->flags) & TP_WING_SCALE);

	return other->end - own->acknowledged <= reach + window ||
	       own->acknowledged - other->end <= reach;
}

/* The other wing's core may be at work on it, but only with segments from within the old bounds. At
 * worst it undoes this, and the bounds are learned once more. */
static void believe(struct tp_wing *wing, const struct tp_hearsay *own,
		    const struct tp_hearsay *other)
{
	struct tp_segment segment = {
		.end = own->end, .acknowledged = own->acknowledged, .window = own->window};

	tp_store(wing->own.end, other->acknowledged);
	tp_store(wing->own.edge, own->acknowledged);
	tp_window_advance(wing, &segment);
}

enum tp_relearning tp_relearn(struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS],
			      enum tp_direction direction, const struct tp_segment *segment,
			      struct tp_hearsay hearsay[TP_DIRECTIONS])
{
	struct tp_hearsay *own = &hearsay[direction], *other = &hearsay[!direction];

	if (segment->flags & TP_TCP_SYN || session->tcp.state == TP_TCP_CLOSED)
		return TP_RELEARN_REFUSED;
	/* A host that has no such connection answers with a reset at the number acknowledged. */
	if (segment->flags & TP_TCP_RST) {
		if (!other->exists || segment->sequence != other->acknowledged)
			return TP_RELEARN_REFUSED;
		tp_store(wings[direction].own.end, segment->sequence);
		return TP_RELEARNED;
	}

	bool is_echo = own->exists && other->exists && segment->sequence == segment->end &&
		       own->end == segment->end && own->acknowledged == segment->acknowledged;

	*own = (struct tp_hearsay){segment->end, segment->acknowledged, segment->window, true};
	/* Two sides that disagree must not be kept asking each other. */
	if (!other->exists || !acknowledges(&wings[direction], own, other) ||
	    !acknowledges(&wings[!direction], other, own))
		return is_echo ? TP_RELEARN_REFUSED : TP_RELEARN_ASK;
	tp_tcp_skip_handshake(session, wings);
	believe(&wings[direction], own, other);
	believe(&wings[!direction], other, own);
	tp_window_renew(&wings[direction], &wings[!direction]);
	own->exists = other->exists = false;
	return TP_RELEARNED;
}
