/* Puts a tunnel into charon's words. `connection` is as in vpn/keying.h. */
#pragma once

#include "pipeline/ike/credentials.h"
#include "pipeline/ike/vici.h"

/* One for each selector, or else one for everything. */
static inline unsigned tp_child_count(const struct tp_tunnel_config *tunnel)
{
	return tunnel->selector_count > 0 ? (unsigned)tunnel->selector_count : 1;
}

/* Whether two tunnels may have the same pair of identities, as those over two lines to one peer do.
 */
bool tp_are_twins(const struct tp_tunnel_config *a, const struct tp_tunnel_config *b);

/* One that `has_twin` neither says nor heeds that it is the only one between its identities. */
struct tp_vici_request tp_request_connection(const struct tp_tunnel_config *tunnel,
					     const struct tp_credentials *credentials,
					     uint32_t connection, bool has_twin);
/* For a private key, a certificate or an authority. The plugin takes the others. */
struct tp_vici_request tp_request_credential(const struct tp_credential *credential);
struct tp_vici_request tp_request_unloading(uint32_t connection);
/* It tells the peer, but waits for no answer. */
struct tp_vici_request tp_request_termination(uint32_t connection);
