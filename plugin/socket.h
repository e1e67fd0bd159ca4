/* SPDX-License-Identifier: GPL-2.0-or-later */
/* charon's socket. Its receiving thread reads all that the data plane says, and passes on what is
 * no datagram. So that thread must never wait for an IKE_SA. */
#pragma once

#include <daemon.h>

socket_t *tp_socket_create(void);
