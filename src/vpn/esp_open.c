#include "proto/checksum.h"
#include "proto/packet.h"
#include "vpn/esp.h"

#include <rte_errno.h>
#include <rte_esp.h>

enum {
	ECN_BITS = 0x03, /* Both together mean that a router has met congestion. */
};

static void lock(const struct tp_esp_core *core, struct tp_sa *sa)
{
	if (core->has_company)
		rte_spinlock_lock(&sa->lock);
}

static void unlock(const struct tp_esp_core *core, struct tp_sa *sa)
{
	if (core->has_company)
		rte_spinlock_unlock(&sa->lock);
}

static enum tp_drop refuse(const struct tp_esp_core *core, struct tp_sa *sa,
			   enum tp_esp_fault fault)
{
	tp_esp_count(core, &sa->faults[fault], 1);
	return fault == TP_ESP_REPLAYED ? TP_DROP_ESP_REPLAYED : TP_DROP_ESP_FORGED;
}

/* Of the numbers with these low bits, the nearest to the highest so far. */
static uint64_t sequence_of(const struct tp_esp_packet *packet)
{
	const struct rte_esp_hdr *esp =
		rte_pktmbuf_mtod_offset(packet->mbuf, void *, packet->offset);
	uint32_t low = rte_be_to_cpu_32(esp->seq);
	uint64_t highest = tp_load(packet->sa->window.highest);
	int32_t ahead = (int32_t)(low - (uint32_t)highest);

	return packet->sa->has_extended_sequence && (int64_t)highest + ahead >= 0 ? highest + ahead
										  : low;
}

static enum tp_drop prepare(struct tp_esp_core *core, struct tp_esp_packet *packet,
			    struct tp_crypto_job *job)
{
	struct rte_crypto_op *op = &job->op;
	struct rte_mbuf *mbuf = packet->mbuf;
	struct tp_sa *sa = packet->sa;
	int32_t spare = (int32_t)mbuf->pkt_len - packet->offset - sa->least_size;

	if (unlikely(spare < 0 || spare & (sa->block_size - 1) ||
		     packet->offset >= 1 << RTE_MBUF_L3_LEN_BITS))
		return TP_DROP_MALFORMED;
	mbuf->l2_len = 0;
	mbuf->l3_len = packet->offset;
	lock(core, sa);

	bool is_old = !tp_replay_is_new(&sa->window, sequence_of(packet));
	bool is_ready = !is_old && rte_ipsec_pkt_crypto_prepare(&sa->session, &mbuf, &op, 1) == 1;

	unlock(core, sa);
	if (likely(is_ready))
		return TP_PASS;
	return is_old || rte_errno != ENOSPC ? refuse(core, sa, TP_ESP_REPLAYED)
					     : TP_DROP_OVERSIZED;
}

/* Padding counts up from 1 (RFC 4303, 2.4). */
static bool is_padded_well(const struct tp_crypto_job *job)
{
	const uint8_t *size = tp_esp_next_header(job) - 1;

	if (*size + sizeof(struct rte_esp_tail) > job->sym.cipher.data.length)
		return false;
	for (unsigned i = 1; i <= *size; i++)
		if (*(size - i) != *size - i + 1)
			return false;
	return true;
}

static TP_RARE void mark_congestion(uint8_t *header, enum tp_family family)
{
	if (!(tp_header_traffic_class(header, family) & ECN_BITS))
		return;
	if (family == TP_IPV6) {
		header[1] |= ECN_BITS << 4;
		return;
	}

	struct rte_ipv4_hdr *ip = (void *)header;
	uint32_t sum = (uint16_t)~ip->hdr_checksum + (uint16_t)~tp_get16(header);

	ip->type_of_service |= ECN_BITS;
	sum += tp_get16(header);
	ip->hdr_checksum = (uint16_t)~__rte_raw_cksum_reduce(sum);
}

/* Only now is a number taken as seen, and so a copy within the burst is found only now. */
static bool enter_in_window(const struct tp_esp_core *core, struct tp_esp_packet *packet)
{
	struct tp_sa *sa = packet->sa;

	lock(core, sa);

	uint64_t sequence = sequence_of(packet);
	bool is_new = tp_replay_is_new(&sa->window, sequence) &&
		      rte_ipsec_pkt_process(&sa->session, &packet->mbuf, 1) == 1;

	if (likely(is_new)) {
		tp_replay_note(&sa->window, sequence);
		tp_store(sa->traffic.packets, sa->traffic.packets + 1);
		tp_store(sa->traffic.bytes, sa->traffic.bytes + packet->mbuf->pkt_len);
	}
	unlock(core, sa);
	return is_new;
}

static enum tp_drop check_inside(const struct tp_esp_packet *packet, uint8_t next_header)
{
	if (unlikely(next_header != IPPROTO_IPIP && next_header != IPPROTO_IPV6))
		return TP_DROP_NOT_IP;
	return likely(packet->mbuf->pkt_len >= tp_ip_header_size(packet->family))
		       ? TP_PASS
		       : TP_DROP_MALFORMED;
}

static enum tp_drop finish(const struct tp_esp_core *core, struct tp_esp_packet *packet,
			   const struct tp_crypto_job *job)
{
	struct rte_mbuf *mbuf = packet->mbuf;
	uint16_t outer_start = mbuf->data_off;

	if (unlikely(job->op.status != RTE_CRYPTO_OP_STATUS_SUCCESS))
		return refuse(core, packet->sa, TP_ESP_FORGED);
	if (unlikely(!is_padded_well(job)))
		return TP_DROP_MALFORMED;

	uint8_t *trailer = tp_esp_next_header(job), next_header = *trailer;

	*trailer = IPPROTO_IPIP;
	packet->family = next_header == IPPROTO_IPV6 ? TP_IPV6 : TP_IPV4;

	enum tp_drop verdict = likely(enter_in_window(core, packet))
				       ? check_inside(packet, next_header)
				       : refuse(core, packet->sa, TP_ESP_REPLAYED);

	if (unlikely(verdict != TP_PASS))
		rte_pktmbuf_prepend(mbuf, mbuf->data_off - outer_start);
	else if (unlikely((packet->traffic_class & ECN_BITS) == ECN_BITS))
		mark_congestion(rte_pktmbuf_mtod(mbuf, uint8_t *), packet->family);
	return verdict;
}

TP_INLINE_CALLEES void tp_esp_open(struct tp_esp_core *core, struct tp_esp_packet *packets,
				   unsigned count)
{
	struct tp_crypto_job *jobs = core->queue.jobs;

	tp_esp_run(core, packets, count, prepare);
	for (unsigned i = 0; i < count; i++)
		if (likely(packets[i].verdict == TP_PASS))
			packets[i].verdict = finish(core, &packets[i], &jobs[i]);
}
