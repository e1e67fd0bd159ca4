/* TLS 1.3 between two members, with the cluster's key as an external pre-shared key. There are no
 * certificates, tickets or early data, and every connection has a key exchange of its own. */
#pragma once

#include "ipc/peer_link.h"

#include <openssl/ssl.h>

struct tp_peer_tls;

struct tp_peer_tls *tp_peer_tls_create(const struct tp_peer_link_terms *terms,
				       struct tp_error *error);
/* After the last of its sessions. Takes NULL. */
void tp_peer_tls_destroy(struct tp_peer_tls *tls);

/* A session that has yet to shake hands, or NULL. The socket stays the caller's. */
SSL *tp_peer_tls_begin(struct tp_peer_tls *tls, int socket);
/* Why a call failed, given SSL_get_error's `code` and errno. Lasts for ever. */
const char *tp_peer_tls_explain(SSL *session, int code, int system_error);

static inline bool tp_peer_is_dialler(const struct tp_cluster_config *cluster)
{
	return cluster->self->id < tp_cluster_peer(cluster)->id;
}
