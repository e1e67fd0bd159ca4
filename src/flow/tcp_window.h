/* TCP's window checks, for both paths. They follow van Rooij, "Real Stateful TCP Packet Filtering
 * in IP Filter", arranged so that a segment writes only its own wing.
 *
 * A wing checks against its copy of the peer's bounds. Those only advance, so a stale copy can
 * refuse a good segment, and is then renewed, but admits no number that the peer never allowed. */
#pragma once

#include "flow/session.h"
#include "proto/tcp_segment.h"

/* How far back a segment may reach: the power of two above a side's largest window, and at least
 * this one. `window_logs` has the excess, this side's in its low four bits. */
enum {
	TP_MIN_WINDOW_LOG = 16
};

static inline bool tp_sequence_before(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) < 0;
}

static inline uint32_t tp_window_reach(unsigned excess_log)
{
	return (UINT32_C(1) << TP_MIN_WINDOW_LOG) << (excess_log & 0xf);
}

static __rte_always_inline void tp_window_renew(struct tp_wing *wing, const struct tp_wing *peer)
{
	wing->peer.end = tp_load(peer->own.end);
	wing->peer.edge = tp_load(peer->own.edge);
	tp_store(wing->window_logs, (wing->window_logs & 0xf) | tp_load(peer->window_logs) << 4);
}

static __rte_always_inline bool tp_window_has_ack(const struct tp_wing *wing, uint32_t acknowledged)
{
	return wing->peer.end - acknowledged <= tp_window_reach(wing->window_logs);
}

static __rte_always_inline bool tp_window_has_data(const struct tp_wing *wing,
						   const struct tp_segment *segment)
{
	uint32_t oldest = wing->own.end - tp_window_reach(wing->window_logs >> 4);

	if (unlikely(tp_sequence_before(segment->end, oldest)))
		return false;
	if (likely(!tp_sequence_before(wing->peer.edge, segment->sequence)))
		return true;
	/* A side that has probed a closed window goes on acknowledging from beyond it. */
	return segment->end == segment->sequence &&
	       !tp_sequence_before(wing->own.end, segment->end);
}

/* For a segment with ACK, and neither SYN nor RST. */
static __rte_always_inline bool tp_window_admits(struct tp_wing *wing, const struct tp_wing *peer,
						 const struct tp_segment *segment)
{
	if (likely(tp_window_has_ack(wing, segment->acknowledged) &&
		   tp_window_has_data(wing, segment)))
		return true;
	tp_window_renew(wing, peer);
	return (tp_window_has_ack(wing, segment->acknowledged) &&
		tp_window_has_data(wing, segment)) ||
	       tp_load(wing->flags) & TP_WING_ANY_SEQUENCE;
}

/* Takes note of a segment that has been admitted. */
static __rte_always_inline void tp_window_advance(struct tp_wing *wing,
						  const struct tp_segment *segment)
{
	uint32_t window = (uint32_t)segment->window << (tp_load(wing->flags) & TP_WING_SCALE);
	uint32_t edge = segment->acknowledged + window;

	if (tp_sequence_before(wing->own.end, segment->end))
		tp_store(wing->own.end, segment->end);
	if (!tp_sequence_before(edge, wing->own.edge)) {
		tp_store(wing->own.edge, edge);
		tp_store(wing->window, segment->window);
	}
	if (unlikely(window >= tp_window_reach(wing->window_logs)))
		tp_store(wing->window_logs,
			 (wing->window_logs & 0xf0) | (rte_fls_u32(window) - TP_MIN_WINDOW_LOG));
}
