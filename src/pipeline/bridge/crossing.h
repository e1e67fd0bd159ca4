/* The member by which an express core sends a frame on. Most frames of a burst pass between the
 * same two stations, so the last answer is kept for that long. */
#pragma once

#include "net/bridge.h"

struct tp_last_crossing {
	const struct tp_interface *ingress, *egress;
	uint64_t start[2]; /* Of the frame: its addresses, and its tag if it has one. */
};

static __rte_always_inline struct tp_last_crossing *
tp_crossing_begin(struct tp_last_crossing *crossing)
{
	*crossing = (struct tp_last_crossing){0};
	return crossing;
}

static __rte_always_inline const struct tp_interface *
tp_crossing_look_up(const struct tp_interface *ingress, const uint8_t *frame, uint64_t now_ms)
{
	struct tp_frame_header header = tp_frame_header_of(frame);
	const struct tp_interface *egress = tp_bridge_egress(ingress, header, now_ms);
	uint64_t sender = tp_station_key(header.source, tp_header_vlan(header));

	return egress != ingress && tp_stations_confirm(ingress->bridge->stations, sender,
							ingress->id, now_ms)
		       ? egress
		       : NULL;
}

/* NULL means that a slow core has something to learn from the frame, or to decide. */
static __rte_always_inline const struct tp_interface *
tp_crossing_egress(struct tp_last_crossing *last, const struct tp_packet *packet, uint64_t now_ms)
{
	const struct tp_interface *ingress = packet->ingress;
	const uint8_t *frame = rte_pktmbuf_mtod(packet->mbuf, uint8_t *);

	if (ingress->across)
		return frame[RTE_ETHER_ADDR_LEN] & RTE_ETHER_GROUP_ADDR ? NULL : ingress->across;

	uint64_t first = tp_get64(frame), second = tp_get64(frame + sizeof(first));

	if (ingress != last->ingress || first != last->start[0] || second != last->start[1])
		*last = (struct tp_last_crossing){
			ingress, tp_crossing_look_up(ingress, frame, now_ms), {first, second}};
	return last->egress;
}
