/* ARP and IPv6 neighbour discovery, as one kind of message: a question about an address, or an
 * answer. */
#pragma once

#include "proto/packet.h"
#include "turnpike/drops.h"

enum {
	TP_ARP_SIZE = 28
};

struct tp_discovery {
	bool is_question;
	bool has_mac;
	bool overrides; /* It may replace a MAC address that is already known. */
	struct tp_address sender; /* Whose MAC address this is. 0 from a host that has none yet. */
	struct tp_mac mac;
	struct tp_address other; /* The address in question, or who gets the answer. */
};

/* For a packet with TP_TRAIT_ARP or TP_TRAIT_ND. */
enum tp_drop tp_discovery_read(const struct tp_packet *packet, struct tp_discovery *out);

/* Fills `out` as the functions of build.h do. `destination` comes in as the asker's MAC address if
 * this is an answer, and goes out as where to send the frame. */
void tp_discovery_build(struct tp_packet *out, const struct tp_discovery *message,
			struct tp_mac *destination);
