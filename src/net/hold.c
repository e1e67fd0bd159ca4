#include "net/hold.h"

bool tp_hold(struct tp_hold_queue *queue, tp_hop_id hop, struct rte_mbuf *mbuf,
	     struct tp_claimant claimant, uint64_t now_ms)
{
	if (!tp_shares_admit(&queue->shares, claimant, queue->buffers + mbuf->nb_segs,
			     TP_HOLD_CAPACITY) ||
	    queue->counts[hop] == TP_HOLD_PER_HOP)
		return false;
	queue->counts[hop]++;
	queue->buffers += mbuf->nb_segs;
	tp_shares_add(&queue->shares, claimant, mbuf->nb_segs);
	queue->held[queue->count++] =
		(struct tp_held){mbuf, now_ms + TP_NEIGHBOR_PATIENCE_MS, hop, claimant, false};
	return true;
}

unsigned tp_hold_take_due(struct tp_hold_queue *queue, const struct tp_neighbors *neighbors,
			  uint64_t now_ms, struct tp_held *out)
{
	/* Another core may resolve a hop in mid-pass; once one packet stays, so must the rest. */
	uint64_t staying[TP_MAX_HOPS / 64] = {0};
	unsigned taken = 0, kept = 0;

	for (unsigned i = 0; i < queue->count; i++) {
		struct tp_held held = queue->held[i];
		uint64_t bit = UINT64_C(1) << held.hop % 64;

		held.expired = !(tp_load(neighbors->hops[held.hop]) & TP_HOP_RESOLVED);
		if (staying[held.hop / 64] & bit || (held.expired && now_ms < held.until_ms)) {
			staying[held.hop / 64] |= bit;
			queue->held[kept++] = held;
		} else {
			queue->counts[held.hop]--;
			queue->buffers -= held.mbuf->nb_segs;
			tp_shares_add(&queue->shares, held.claimant, -held.mbuf->nb_segs);
			out[taken++] = held;
		}
	}
	queue->count = kept;
	return taken;
}
