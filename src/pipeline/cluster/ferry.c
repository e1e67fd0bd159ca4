#include "pipeline/cluster/ferry.h"

#include "base/heap.h"

#include <stdlib.h>

enum {
	PACKETS_PER_MESSAGE = 16
};

/* Each packet of a message follows one of these. */
struct label {
	uint32_t interface; /* Its tag. */
	struct tp_mac sender;
	rte_be16_t ethertype;
	uint16_t size;
};

_Static_assert(sizeof(struct label) <= TP_BUFFER_NOTES, "it waits in its packet's buffer");

static void code_label(struct tp_codec *codec, struct label *label)
{
	TP_CODE(codec, label->interface);
	TP_CODE(codec, label->sender);
	TP_CODE(codec, label->ethertype);
	TP_CODE(codec, label->size);
}

static struct label *label_of(struct rte_mbuf *mbuf)
{
	return (struct label *)tp_findings_of(mbuf);
}

struct tp_ferry *tp_ferry_create(void)
{
	struct tp_ferry *ferry = tp_allocate(1, sizeof(*ferry));

	ferry->outbound = rte_ring_create(tp_object_name().text, TP_FERRY_ROOM, SOCKET_ID_ANY,
					  RING_F_SC_DEQ | RING_F_EXACT_SZ);
	ferry->inbound = rte_ring_create(tp_object_name().text, TP_FERRY_ROOM, SOCKET_ID_ANY,
					 RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ);
	if (ferry->outbound && ferry->inbound)
		return ferry;
	tp_ferry_destroy(ferry);
	return NULL;
}

void tp_ferry_destroy(struct tp_ferry *ferry)
{
	if (!ferry)
		return;
	tp_ring_destroy(ferry->outbound);
	tp_ring_destroy(ferry->inbound);
	free(ferry);
}

bool tp_ferry_board(struct tp_ferry *ferry, const struct tp_packet *packet)
{
	struct rte_mbuf *mbuf = packet->mbuf;
	uint16_t link_size = (uint16_t)tp_packet_link_size(packet);

	if (!tp_load(ferry->is_running) || packet->length > TP_MAX_MTU)
		return false;
	*label_of(mbuf) =
		(struct label){packet->ingress->tag, tp_packet_sender(packet),
			       tp_ethertype(tp_packet_family(packet)), (uint16_t)packet->length};
	rte_pktmbuf_adj(mbuf, link_size);
	if (rte_ring_mp_enqueue(ferry->outbound, mbuf) == 0)
		return true;
	rte_pktmbuf_prepend(mbuf, link_size);
	return false;
}

static void add(uint64_t *counter, unsigned count)
{
	tp_store(*counter, *counter + count);
}

bool tp_ferry_send(const struct tp_dialogue *dialogue)
{
	uint8_t message[PACKETS_PER_MESSAGE * (sizeof(struct label) + TP_MAX_MTU)];
	struct tp_codec codec = tp_codec_to_write(message, sizeof(message));
	struct tp_ferry *ferry = dialogue->pipeline->cluster->ferry;
	struct rte_mbuf *mbufs[PACKETS_PER_MESSAGE];
	unsigned count =
		rte_ring_sc_dequeue_burst(ferry->outbound, (void **)mbufs, RTE_DIM(mbufs), NULL);

	for (unsigned i = 0; i < count; i++) {
		struct label *label = label_of(mbufs[i]);

		code_label(&codec, label);
		memmove(codec.at, rte_pktmbuf_read(mbufs[i], 0, label->size, codec.at),
			label->size);
		codec.at += label->size;
	}
	rte_pktmbuf_free_bulk(mbufs, count);
	if (count > 0 && ferry->is_running)
		dialogue->send(dialogue->context, TP_MESSAGE_PACKETS,
			       (struct tp_bytes){message, (size_t)(codec.at - message)});
	add(ferry->is_running ? &dialogue->counters->packets_crossed_out
			      : &dialogue->counters->packets_lost_crossing,
	    count);
	return count == RTE_DIM(mbufs);
}

static bool unload(const struct tp_pipeline *pipeline, const struct label *label,
		   const uint8_t *bytes)
{
	const struct tp_interface *ingress =
		tp_snapshot_tagged(tp_observe(pipeline->snapshot), label->interface);

	if (!ingress || ingress->config->kind != TP_INTERFACE_ROUTED || ingress->port == TP_NO_PORT)
		return false;

	struct tp_interface sender = *ingress;
	struct tp_packet packet = {.mbuf = rte_pktmbuf_alloc(pipeline->buffers),
				   .length = label->size};

	packet.network =
		packet.mbuf ? (uint8_t *)rte_pktmbuf_append(packet.mbuf, label->size) : NULL;
	if (packet.network) {
		memcpy(packet.network, bytes, label->size);
		sender.mac = label->sender;
		tp_interface_frame(&sender, &packet, tp_mac_word(ingress->mac), label->ethertype);
		packet.mbuf->port = ingress->port;
		if (rte_ring_sp_enqueue(pipeline->cluster->ferry->inbound, packet.mbuf) == 0)
			return true;
	}
	rte_pktmbuf_free(packet.mbuf);
	return false;
}

bool tp_ferry_receive(const struct tp_dialogue *dialogue, struct tp_bytes message)
{
	struct tp_codec codec = tp_codec_to_read(message.data, message.size);
	struct label label = {0};

	for (; codec.at < codec.end; codec.at += label.size) {
		code_label(&codec, &label);
		if (codec.has_failed || label.size > codec.end - codec.at)
			return false;
		add(!tp_is_standby(dialogue->pipeline) &&
				    unload(dialogue->pipeline, &label, codec.at)
			    ? &dialogue->counters->packets_crossed_in
			    : &dialogue->counters->packets_lost_crossing,
		    1);
	}
	return true;
}

TP_RARE bool tp_ferry_land(struct tp_express *core)
{
	struct rte_mbuf *mbufs[TP_BURST];
	unsigned count = rte_ring_sc_dequeue_burst(core->arrivals, (void **)mbufs, TP_BURST, NULL);

	for (unsigned first = 0, end = 0; first < count; first = end) {
		while (end < count && mbufs[end]->port == mbufs[first]->port)
			end++;
		tp_express_receive(core, mbufs[first]->port, mbufs + first, end - first);
	}
	return count > 0;
}
