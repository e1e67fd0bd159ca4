/* A stream of messages between one program on each of two members, over TLS 1.3 with the cluster's
 * key. It keeps itself up: the member with the lower identifier dials, on each path in turn, and a
 * connection that has been silent for a second is given up.
 *
 * Between `opened` and `closed`, messages arrive whole, once and in order. Those that were under
 * way at `closed` are lost, so its user must start afresh.
 *
 * Ownership: one thread, that of its loop. Handlers may make any call but tp_peer_link_destroy. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "config/cluster.h"

#include <event2/event.h>

enum {
	TP_PEER_LARGEST_MESSAGE = 1 << 20
};

struct tp_peer_link;

struct tp_peer_link_terms {
	const struct tp_cluster_config *cluster; /* What is needed of it and the key is copied. */
	const struct tp_cluster_key *key;
	/* With the version of its messages, such as "sessions/1". Both ends must name the same. */
	const char *purpose;
	uint16_t port;

	void *context;
	void (*opened)(void *context);
	void (*closed)(void *context);
	/* `kind` is the user's, and not 0. The bytes last for the call, and are not aligned. */
	void (*received)(void *context, uint8_t kind, struct tp_bytes message);
	/* Optional: the backlog has gone to the kernel. */
	void (*drained)(void *context);
};

/* It fails only if it cannot listen. An address need not be the host's yet. From then on the
 * process ignores SIGPIPE. */
struct tp_peer_link *tp_peer_link_create(struct event_base *loop,
					 const struct tp_peer_link_terms *terms,
					 struct tp_error *error);
/* Runs no handler. Takes NULL. */
void tp_peer_link_destroy(struct tp_peer_link *link);

/* Does nothing unless it is open. */
void tp_peer_link_send(struct tp_peer_link *link, uint8_t kind, struct tp_bytes message);
/* Bytes that wait to be sent. The sender keeps this bounded. */
size_t tp_peer_link_backlog(const struct tp_peer_link *link);
/* While it is paused, nothing is received, and the peer's silence does not count. A pause
 * outlasts the connection. */
void tp_peer_link_pause(struct tp_peer_link *link, bool is_paused);
/* Ends the connection for a fault in what was received. `closed` follows from the loop. */
void tp_peer_link_reset(struct tp_peer_link *link, const char *why);

struct tp_peer_link_state {
	bool is_open;
	unsigned path; /* While it is open. */
	const char *trouble; /* Why the last connection or attempt ended. NULL while it is open. */
};

struct tp_peer_link_state tp_peer_link_state(const struct tp_peer_link *link);
