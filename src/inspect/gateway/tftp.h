/* Tells TFTP's packets apart (RFC 1350, RFC 2347). */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

/* A request to read or write, which the server answers from a port of its choice. */
bool tp_tftp_is_request(struct tp_bytes datagram);
/* Data, or an acknowledgement of data or of options. */
bool tp_tftp_is_transfer(struct tp_bytes datagram);
