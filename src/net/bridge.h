/* A bridge or a wire as frames meet it. Immutable once built, but for its stations. */
#pragma once

#include "net/interface.h"
#include "net/stations.h"
#include "proto/frame.h"

struct tp_bridge {
	struct tp_stations *stations;
	const struct tp_interface *interfaces; /* All there are, by identifier. */
	const struct tp_interface *gateway; /* Its routed interface, or NULL. */
	const struct tp_bridge_config *config;
	unsigned vlan, member_count;
	const struct tp_interface *members[TP_MAX_PORTS];
};

/* Whether the bridge's routed interface is on the frame's VLAN. */
static inline bool tp_bridge_has_gateway_for(const struct tp_bridge *bridge,
					     struct tp_frame_header header)
{
	return bridge->gateway && tp_header_vlan(header) == bridge->vlan;
}

/* The interface that receives a frame from a member: the routed one, if it is addressed to that. */
static inline const struct tp_interface *tp_bridge_receiver(const struct tp_interface *member,
							    const uint8_t *frame)
{
	const struct tp_bridge *bridge = member->bridge;

	return bridge->gateway &&
			       memcmp(frame, &bridge->gateway->mac, sizeof(struct tp_mac)) == 0 &&
			       tp_bridge_has_gateway_for(bridge, tp_frame_header_of(frame))
		       ? bridge->gateway
		       : member;
}

/* The member that a station is behind, or NULL if that is not known. */
static inline const struct tp_interface *
tp_bridge_find(const struct tp_bridge *bridge, struct tp_mac mac, unsigned vlan, uint64_t now_ms)
{
	struct tp_sighting sighting = tp_stations_find(bridge->stations, tp_station_key(mac, vlan));
	const struct tp_interface *member = &bridge->interfaces[sighting.interface];

	return sighting.station && member->bridge == bridge &&
			       tp_station_silence_s(sighting.station, now_ms) <
				       bridge->config->ageing_s
		       ? member
		       : NULL;
}

/* Where a frame leaves a member's bridge, or NULL if it has to be flooded. That can be `ingress`.
 */
static inline const struct tp_interface *
tp_bridge_egress(const struct tp_interface *ingress, struct tp_frame_header header, uint64_t now_ms)
{
	return ingress->across
		       ?: tp_bridge_find(ingress->bridge, header.destination,
					 tp_header_vlan(header), now_ms);
}

/* A copy of a member in `room`, with which tp_interface_frame writes this header's source and tag.
 */
static inline const struct tp_interface *tp_bridge_guise(struct tp_interface *room,
							 const struct tp_interface *member,
							 struct tp_frame_header header)
{
	*room = *member;
	if (!tp_mac_is_group(header.source))
		room->mac = header.source;
	room->vlan = header.tag;
	room->link_size = header.size;
	return room;
}

/* The interface by which to answer a packet. On a bridge, the answer is its destination's. */
static inline const struct tp_interface *tp_way_back(struct tp_interface *room,
						     const struct tp_packet *packet)
{
	if (likely(!packet->ingress->bridge))
		return packet->ingress;
	return tp_bridge_guise(room, packet->ingress,
			       tp_frame_header_reversed(tp_packet_frame_header(packet)));
}
