/* The long headers of QUIC (RFC 9000 and RFC 9369). */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

/* Whether a datagram starts with a long header of a version that is in use. */
bool tp_quic_is_opening(struct tp_bytes datagram, uint16_t server_port);
