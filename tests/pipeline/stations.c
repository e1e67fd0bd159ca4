#include "pipeline/stations.h"

#include "base/bytes.h"

#include <stdlib.h>

const uint8_t broadcast[6] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

struct rte_mbuf *station_frame(struct firewall *firewall, struct station from, const uint8_t to[6],
			       const struct datagram *datagram)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(firewall->buffers);
	const uint16_t tag[] = {htons(0x8100), htons(from.tag)}, type = htons(datagram->ethertype);
	const struct tp_bytes parts[] = {{to, 6},
					 {from.mac, 6},
					 {(const uint8_t *)tag, from.tag != 0 ? sizeof(tag) : 0},
					 {(const uint8_t *)&type, sizeof(type)},
					 {datagram->bytes, datagram->size}};

	for (size_t i = 0; i < TP_COUNT(parts); i++) {
		uint8_t *end = mbuf ? (uint8_t *)rte_pktmbuf_append(mbuf, parts[i].size) : NULL;

		if (!end)
			abort();
		memcpy(end, parts[i].data, parts[i].size);
	}
	return mbuf;
}

enum tp_drop station_sends(struct firewall *firewall, struct station from, const uint8_t to[6],
			   struct datagram datagram)
{
	return send_frame(firewall, from.port, station_frame(firewall, from, to, &datagram));
}

enum tp_drop station_routes(struct firewall *firewall, struct station from, struct packet packet)
{
	return station_sends(firewall, from, firewall->ports.macs[from.port].bytes, build(packet));
}

bool station_has_got(const struct firewall *firewall, struct station to, const uint8_t from[6],
		     struct datagram datagram)
{
	for (size_t i = 0; i < firewall->frame_count; i++) {
		const struct frame *frame = &firewall->frames[i];

		if (frame->port == to.port && frame->tag == to.tag &&
		    memcmp(frame->destination, to.mac, 6) == 0 &&
		    memcmp(frame->source, from, 6) == 0 &&
		    frame->datagram.ethertype == datagram.ethertype &&
		    frame->datagram.size == datagram.size &&
		    memcmp(frame->datagram.bytes, datagram.bytes, datagram.size) == 0)
			return true;
	}
	return false;
}

bool crosses(struct firewall *firewall, struct station from, struct station to,
	     struct datagram datagram)
{
	enum tp_drop fate = station_sends(firewall, from, to.mac, datagram);

	if (fate != TP_PASS)
		print_message("dropped as %s\n", fate_name(fate));
	return firewall->frame_count == 1 && station_has_got(firewall, to, from.mac, datagram);
}

unsigned ports_reached(const struct firewall *firewall)
{
	unsigned ports = 0;

	for (size_t i = 0; i < firewall->frame_count; i++)
		ports |= 1U << firewall->frames[i].port;
	return ports;
}
