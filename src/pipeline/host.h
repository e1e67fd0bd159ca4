/* The firewall as a host on its links: ARP, neighbour discovery and ping. Each takes its packet. */
#pragma once

#include "pipeline/slow.h"

void tp_host_discovery(struct tp_slow *core, const struct tp_packet *packet);
void tp_host_answer_ping(struct tp_slow *core, struct tp_packet *packet);
/* Asks a neighbour for its MAC address. */
void tp_host_probe(struct tp_slow *core, const struct tp_neighbor_probe *probe);
/* The same, from this one of the interface's addresses. */
void tp_host_ask(struct tp_slow *core, const struct tp_interface *interface,
		 struct tp_address asker, struct tp_address neighbor);
/* Asks for a next hop, if that is unknown and has not just been asked for. */
void tp_host_want(struct tp_slow *core, tp_hop_id hop);
/* Tells all neighbours where an address is, if this member answers for it. */
void tp_host_announce(struct tp_slow *core, const struct tp_interface *interface,
		      struct tp_address address);
