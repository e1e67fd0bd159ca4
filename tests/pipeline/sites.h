/* Two firewalls with a manual tunnel between them, each called "site" and in the zone "vpn". Both
 * have the fixture's links, and route to the other's hosts, which are the fixture's DMZ hosts to
 * the near one and its clients to the far one. */
#pragma once

#include "pipeline/fixture.h"

/* Zero gives the default. */
struct tunnel_setup {
	enum tp_family outer;
	enum tp_cipher cipher;
	enum tp_integrity integrity;
	bool is_encapsulated;
	const char *tunnel_keys, *interface_keys,
		*other_keys; /* JSON members, as for the fixture. */
};

struct sites {
	struct firewall *near, *far;
};

/* Its changes to the fixture's configuration. The caller frees them. */
char *site_changes(struct tunnel_setup setup, bool is_far);
struct sites sites_start(struct tunnel_setup setup);

/* A packet from a client to a DMZ host. */
struct packet crossing(enum tp_family family, unsigned size);
/* The one packet that comes out for this one. */
struct datagram sealed(struct firewall *firewall, struct packet packet);
/* Whether a packet comes out of the second as it went into the first, but for two hops. */
bool tunnels_through(struct firewall *from, struct firewall *to, struct packet packet);
/* Gives `to` what has come out of `from`, and returns the fate of the last of it. */
enum tp_drop relay(struct firewall *from, struct firewall *to);

/* Lets time pass for housekeeping too. */
void tend(struct firewall *firewall, unsigned ms);
struct tp_sa *newest_sa(const struct firewall *firewall, enum tp_esp_direction direction);
/* Of ESP in IPv4, without UDP. */
uint32_t esp_sequence(const struct datagram *esp);
uint64_t esp_nonce(const struct datagram *esp);
