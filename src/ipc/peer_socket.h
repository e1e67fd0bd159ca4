/* Non-blocking TCP sockets between members. An own address need not be the host's yet. Each call
 * returns a socket, or -1 and sets errno. */
#pragma once

#include "base/address.h"

int tp_peer_socket_listen(struct tp_address own, uint16_t port);
int tp_peer_socket_accept(int listener, struct tp_address *from);
/* The connection is still being made. */
int tp_peer_socket_dial(struct tp_address own, struct tp_address peer, uint16_t port);
