#include "pipeline/recorder.h"

#include "base/atomic.h"
#include "base/heap.h"

#include <string.h>

struct tp_recorder {
	uint64_t serial;
	uint8_t next[TP_DROPS];
	struct tp_drop_record records[TP_DROPS][TP_RECORDS_PER_REASON];
};

struct tp_recorder *tp_recorder_create(void)
{
	return tp_allocate_lines(sizeof(struct tp_recorder));
}

void tp_record(struct tp_recorder *recorder, const struct rte_mbuf *mbuf, unsigned port,
	       enum tp_drop reason, uint64_t now_ms)
{
	struct tp_drop_record *record =
		&recorder->records[reason][recorder->next[reason]++ % TP_RECORDS_PER_REASON];

	tp_store(record->serial, 0);
	rte_atomic_thread_fence(__ATOMIC_RELEASE);
	record->time_ms = now_ms;
	record->length = mbuf->pkt_len;
	record->size = RTE_MIN(mbuf->data_len, (uint16_t)TP_RECORDED_BYTES);
	record->port = (uint16_t)port;
	record->owner = 0;
	memcpy(record->bytes, rte_pktmbuf_mtod(mbuf, const void *), record->size);
	tp_publish(record->serial, ++recorder->serial);
}

void tp_record_owner(struct tp_recorder *recorder, enum tp_drop reason, uint32_t tag)
{
	unsigned place = (uint8_t)(recorder->next[reason] - 1) % TP_RECORDS_PER_REASON;

	tp_store(recorder->records[reason][place].owner, tag);
}

bool tp_recorder_read(const struct tp_recorder *recorder, enum tp_drop reason, unsigned place,
		      struct tp_drop_record *out)
{
	const struct tp_drop_record *record = &recorder->records[reason][place];
	uint64_t serial = tp_observe(record->serial);

	*out = *record;
	rte_atomic_thread_fence(__ATOMIC_ACQUIRE);
	return serial != 0 && tp_load(record->serial) == serial;
}
