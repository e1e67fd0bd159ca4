#include "pipeline/shield_intake.h"

static const enum tp_drop reasons[TP_FATES] = {
	[TP_FATE_HOST_DENIED] = TP_DROP_HOST_DENIED,
	[TP_FATE_UNPOLLED] = TP_DROP_XDP_UNPOLLED,
	[TP_FATE_BLOCKED] = TP_DROP_BLOCKED,
	[TP_FATE_FEED] = TP_DROP_XDP_FEED,
};

void tp_shield_count(struct tp_shield *shield, const struct tp_role *role)
{
	uint64_t frames[TP_FATES];

	tp_shield_take_counts(shield, frames);
	for (enum tp_shield_fate fate = 0; fate < TP_FATES; fate++) {
		role->counters->received += frames[fate];
		if (fate == TP_FATE_KERNEL)
			role->counters->host += frames[fate];
		else
			role->counters->drops[reasons[fate]] += frames[fate];
	}
}

static struct rte_mbuf *frame_of(const struct tp_shield_copy *copy, struct rte_mempool *pool)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

	if (!mbuf)
		return NULL;
	mbuf->pkt_len = copy->length;
	mbuf->data_len = (uint16_t)RTE_MIN(copy->length, sizeof(copy->bytes));
	memcpy(rte_pktmbuf_mtod(mbuf, void *), copy->bytes, mbuf->data_len);
	return mbuf;
}

unsigned tp_shield_receive(struct tp_shield *shield, const struct tp_role *role, unsigned port,
			   struct rte_mbuf **mbufs, bool *is_behind)
{
	const struct tp_shield_copy *copy;
	unsigned taken = 0, count = 0;

	for (; taken < TP_BURST && (copy = tp_shield_take_copy(shield)); taken++) {
		struct rte_mbuf *mbuf = frame_of(copy, role->pipeline->buffers);
		bool is_sample = copy->fate != TP_FATE_KERNEL;

		if (mbuf && is_sample) {
			tp_record(role->recorder, mbuf, port, reasons[copy->fate], role->now_ms);
			rte_pktmbuf_free(mbuf);
		} else if (mbuf) {
			mbufs[count++] = mbuf;
		} else if (!is_sample) {
			role->counters->received++;
			role->counters->drops[TP_DROP_NO_BUFFER]++;
		}
	}
	*is_behind |= taken == TP_BURST;
	return count;
}
