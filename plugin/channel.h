/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The socket to the data plane, and addresses as they travel on it. charon ends when it closes. */
#pragma once

#include "base/bytes.h"
#include "vpn/keying.h"

#include <daemon.h>

/* From any thread. It waits for room. */
void tp_channel_send(const struct tp_keying_header *header, struct tp_bytes body);
/* Waits for a message, and returns the size of its body. The thread can be cancelled meanwhile. */
size_t tp_channel_receive(struct tp_keying_message *message);

/* The number that these bytes are in network order. */
tp_u128 tp_number_of(chunk_t bytes);
struct tp_endpoints tp_ends_of(host_t *source, host_t *destination);
/* The caller destroys it. */
host_t *tp_host_of(struct tp_address address, uint16_t port);

/* 0 for NULL, or for one that has no configuration yet. */
uint32_t tp_connection_of(ike_sa_t *ike_sa);
