/* Hosts on ports and VLANs beyond the fixture's own links, for a firewall that `has_own_links`. */
#pragma once

#include "pipeline/fixture.h"

#define MORE_PORTS \
	"'ports': {'left': {'device': 'net_ring_left', 'mac': '02:00:00:00:00:03'}," \
	"          'right': {'device': 'net_ring_right', 'mac': '02:00:00:00:00:04'}," \
	"          'middle': {'device': 'net_ring_middle', 'mac': '02:00:00:00:00:05'}}"

enum {
	LEFT = WAN + 1,
	RIGHT,
	MIDDLE,
};

struct station {
	unsigned port;
	uint16_t tag; /* With its priority; 0 is untagged. */
	uint8_t mac[6];
};

extern const uint8_t broadcast[6];

struct rte_mbuf *station_frame(struct firewall *firewall, struct station from, const uint8_t to[6],
			       const struct datagram *datagram);
/* As send_frame. */
enum tp_drop station_sends(struct firewall *firewall, struct station from, const uint8_t to[6],
			   struct datagram datagram);
/* To the firewall's own address on that port. */
enum tp_drop station_routes(struct firewall *firewall, struct station from, struct packet packet);

/* Whether this frame has come out for `to`, from this address. */
bool station_has_got(const struct firewall *firewall, struct station to, const uint8_t from[6],
		     struct datagram datagram);
/* Whether the datagram reaches `to` and nobody else, with its frame and every byte as they were. */
bool crosses(struct firewall *firewall, struct station from, struct station to,
	     struct datagram datagram);
/* A bit for each port that a frame has left by. */
unsigned ports_reached(const struct firewall *firewall);
