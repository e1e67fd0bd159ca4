/* The data plane's end of the socket to its plugin; see vpn/keying.h. It never blocks: what does
 * not fit waits here. */
#pragma once

#include "base/bytes.h"
#include "vpn/keying.h"

#include <event2/event.h>

/* The body is aligned for a tp_sa_terms, and is wiped afterwards. It must not destroy the channel.
 */
typedef void tp_keying_reader(void *context, const struct tp_keying_header *header,
			      struct tp_bytes body);

/* It takes the socket, which must not block. */
struct tp_keying_channel *tp_keying_open(struct event_base *loop, int socket,
					 tp_keying_reader *read, void *context);
void tp_keying_close(struct tp_keying_channel *channel);

void tp_keying_send(struct tp_keying_channel *channel, const struct tp_keying_header *header,
		    struct tp_bytes body);
/* Whether so much waits that what can be lost or repeated should not be sent. */
bool tp_keying_is_congested(const struct tp_keying_channel *channel);
/* Whether the other end has closed. */
bool tp_keying_has_ended(const struct tp_keying_channel *channel);
/* Outside the loop: reads until the other end closes, but no longer than this. */
void tp_keying_drain(struct tp_keying_channel *channel, unsigned most_ms);
