/* Gives a TCP segment or a UDP datagram other bytes to carry. */
#pragma once

#include "base/bytes.h"
#include "proto/packet.h"

/* Replaces its last `old_size` bytes with `payload`, which lies outside its buffers, and sets its
 * lengths and checksums. False means that there is no room, and that it is as it was. */
bool tp_packet_replace_payload(struct tp_packet *packet, size_t old_size, struct tp_bytes payload);
