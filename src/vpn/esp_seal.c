#include "proto/checksum.h"
#include "proto/packet.h"
#include "vpn/esp.h"
#include "vpn/ledger.h"

#include <rte_errno.h>
#include <rte_esp.h>

enum {
	/* The most that sealing and then a tagged link header put before a packet. */
	HEAD_ROOM = RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + TP_IPV6_HEADER + TP_UDP_HEADER + 8 + 16,
};

/* A CBC cipher encrypts the IV's block along with the rest, which makes it unpredictable. */
static void give_nonce(struct tp_esp_core *core, const struct tp_sa *sa, struct tp_crypto_job *job)
{
	rte_be64_t nonce = rte_cpu_to_be_64(core->nonce);

	tp_store(core->nonce, core->nonce + 1);
	tp_put64(rte_pktmbuf_mtod_offset(job->sym.m_src, void *,
					 sa->header_size + sizeof(struct rte_esp_hdr)),
		 nonce);
	if (sa->authenticates)
		tp_put64(job->iv + TP_SALT_SIZE, nonce);
	else
		memset(job->iv, 0, sizeof(job->iv));
}

static enum tp_drop prepare(struct tp_esp_core *core, struct tp_esp_packet *packet,
			    struct tp_crypto_job *job)
{
	struct rte_mbuf *mbuf = packet->mbuf;
	struct tp_sa *sa = packet->sa;
	struct rte_crypto_op *op = &job->op;
	uint32_t size = mbuf->pkt_len - packet->offset;

	if (unlikely(mbuf->data_off + packet->offset < HEAD_ROOM))
		return TP_DROP_NO_BUFFER;
	packet->traffic_class = tp_header_traffic_class(
		rte_pktmbuf_mtod_offset(mbuf, uint8_t *, packet->offset), packet->family);
	mbuf->l2_len = packet->offset;
	/* A packet that fails has used up its number all the same. */
	tp_esp_count(core, &sa->traffic.packets, 1);
	if (unlikely(rte_ipsec_pkt_crypto_prepare(&sa->session, &mbuf, &op, 1) != 1))
		return rte_errno == EOVERFLOW ? TP_DROP_TUNNEL_DOWN : TP_DROP_NO_BUFFER;
	tp_esp_count(core, &sa->traffic.bytes, size);
	give_nonce(core, sa, job);
	if (packet->family == TP_IPV6)
		*tp_esp_next_header(job) = IPPROTO_IPV6;
	return TP_PASS;
}

/* DF stays clear, so that a narrower link further on costs fragments and not packets. */
static void finish_ipv4(struct rte_ipv4_hdr *ip, uint8_t traffic_class, uint64_t nonce)
{
	ip->type_of_service = traffic_class;
	ip->packet_id = rte_cpu_to_be_16((uint16_t)tp_nonce_identifier(nonce));
	tp_ipv4_set_checksum(ip);
}

static void finish(struct tp_esp_packet *packet, uint64_t nonce)
{
	const struct tp_sa *sa = packet->sa;
	uint8_t *outer = rte_pktmbuf_mtod(packet->mbuf, uint8_t *);
	unsigned ip_size = tp_ip_header_size(sa->family);
	struct rte_udp_hdr *udp = sa->header_size > ip_size ? (void *)(outer + ip_size) : NULL;

	if (udp)
		udp->dgram_len = rte_cpu_to_be_16((uint16_t)(packet->mbuf->pkt_len - ip_size));
	if (sa->family == TP_IPV4) {
		finish_ipv4((void *)outer, packet->traffic_class, nonce);
		return;
	}
	((struct rte_ipv6_hdr *)outer)->vtc_flow =
		rte_cpu_to_be_32(UINT32_C(6) << 28 | packet->traffic_class << 20);
	if (udp)
		udp->dgram_cksum = rte_ipv6_udptcp_cksum((void *)outer, udp);
}

TP_INLINE_CALLEES void tp_esp_seal(struct tp_esp_core *core, struct tp_esp_packet *packets,
				   unsigned count)
{
	struct tp_crypto_job *jobs = core->queue.jobs;
	uint64_t nonce = core->nonce;

	tp_esp_run(core, packets, count, prepare);
	for (unsigned i = 0; i < count; i++) {
		struct tp_esp_packet *packet = &packets[i];

		if (unlikely(packet->verdict != TP_PASS))
			continue;
		if (likely(jobs[i].op.status == RTE_CRYPTO_OP_STATUS_SUCCESS &&
			   rte_ipsec_pkt_process(&packet->sa->session, &packet->mbuf, 1) == 1))
			finish(packet, nonce);
		else
			packet->verdict = TP_DROP_TUNNEL_DOWN;
		nonce++;
	}
}
