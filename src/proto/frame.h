/* The Ethernet header of a frame that is bridged, and so keeps it. */
#pragma once

#include "config/model.h"
#include "proto/packet.h"

struct tp_frame_header {
	struct tp_mac destination, source;
	uint16_t tag; /* With its priority; 0 if it has none. */
	uint16_t size;
};

static inline struct tp_frame_header tp_frame_header_of(const uint8_t *frame)
{
	struct tp_frame_header header = {.size = RTE_ETHER_HDR_LEN};

	memcpy(&header, frame, 2 * sizeof(struct tp_mac));
	if (((const struct rte_ether_hdr *)frame)->ether_type == RTE_BE16(RTE_ETHER_TYPE_VLAN)) {
		header.tag = rte_be_to_cpu_16(tp_get16(frame + RTE_ETHER_HDR_LEN));
		header.size += RTE_VLAN_HLEN;
	}
	return header;
}

static inline struct tp_frame_header tp_packet_frame_header(const struct tp_packet *packet)
{
	return tp_frame_header_of(rte_pktmbuf_mtod(packet->mbuf, uint8_t *));
}

static inline struct tp_frame_header tp_frame_header_reversed(struct tp_frame_header header)
{
	return (struct tp_frame_header){header.source, header.destination, header.tag, header.size};
}

static inline unsigned tp_header_vlan(struct tp_frame_header header)
{
	return header.tag & RTE_ETHER_MAX_VLAN_ID;
}

static inline bool tp_mac_is_group(struct tp_mac mac)
{
	return mac.bytes[0] & RTE_ETHER_GROUP_ADDR;
}

/* The tp_frame_kind of a frame that is neither IP nor ARP. One with a further tag has none, as it
 * could carry IP past every policy. */
unsigned tp_frame_kind_of(const struct tp_packet *packet);
/* Whether it is one of the MLD messages without which switches withhold neighbour discovery. */
bool tp_is_listener_message(const struct tp_packet *packet);
/* Makes of an empty buffer the RARP request by which a station that has moved tells the switches.
 */
void tp_build_station_notice(struct tp_packet *out, struct tp_mac station);
