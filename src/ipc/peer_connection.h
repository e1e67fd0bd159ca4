/* One connection of a peer link, from its handshake to its end. A message travels as its kind, its
 * size in three bytes with the highest first, and its bytes. Kind 0 only shows a sign of life.
 *
 * Time is counted in the owner's ticks and not read from a clock, so that a process that was
 * stopped does not blame its peer for the time that passed.
 *
 * Handlers run from the loop, and never within a call. */
#pragma once

#include "ipc/peer_tls.h"

enum {
	TP_PEER_TICK_MS = 100
};

struct tp_peer_connection;

struct tp_peer_connection_handlers {
	void (*proven)(void *context); /* The other end has the key. */
	void (*received)(void *context, uint8_t kind, struct tp_bytes message);
	void (*drained)(void *context);
	/* The only one that may destroy the connection, and it must. */
	void (*ended)(void *context, const char *why);
};

/* Takes the socket, also if it returns NULL for lack of memory. */
struct tp_peer_connection *
tp_peer_connection_create(struct event_base *loop, struct tp_peer_tls *tls, int socket,
			  const struct tp_peer_connection_handlers *handlers, void *context);
/* First gives the kernel as much of the backlog as it takes at once. */
void tp_peer_connection_destroy(struct tp_peer_connection *connection);

void tp_peer_connection_tick(struct tp_peer_connection *connection);
void tp_peer_connection_send(struct tp_peer_connection *connection, uint8_t kind,
			     struct tp_bytes message);
size_t tp_peer_connection_backlog(const struct tp_peer_connection *connection);
void tp_peer_connection_pause(struct tp_peer_connection *connection, bool is_paused);
/* Nothing more is sent or received, and `ended` follows. The first reason stands. */
void tp_peer_connection_fail(struct tp_peer_connection *connection, const char *why);
