/* Carries IKE's datagrams between the ports and housekeeping, so that charon needs no address,
 * route or privilege of the host's. */
#pragma once

#include "base/bytes.h"
#include "pipeline/slow.h"

enum {
	TP_LARGEST_IKE_DATAGRAM = 10000, /* As charon has it. */
	TP_IKE_RATE = 20000, /* Datagrams a second, from all peers. */
};

/* The payload of UDP, which on port 4500 begins with four zeroes. */
struct tp_datagram {
	struct tp_endpoints ends;
	struct tp_bytes payload;
};

/* A slow core takes a packet that has been decided to be for a tunnel. */
void tp_post_receive(struct tp_slow *core, const struct tp_packet *packet);
/* The first slow core sends what is ready. Returns whether there was anything. */
bool tp_post_deliver(struct tp_slow *core);

/* The rest is for housekeeping, once there is a tp_vpn. */

typedef void tp_datagram_reader(void *context, const struct tp_datagram *datagram);

/* Hands over what has arrived. With NULL it is thrown away. */
void tp_post_collect(struct tp_pipeline *pipeline, tp_datagram_reader *read, void *context);
/* It goes out once its next hop is known, if it is between the ends of a tunnel. Like any datagram
 * it can be lost. */
void tp_post_send(struct tp_pipeline *pipeline, const struct tp_datagram *datagram);
/* The same in a given router, whatever its ends. */
void tp_post_send_in(struct tp_pipeline *pipeline, const struct tp_router *router,
		     const struct tp_datagram *datagram);
/* Tries again those that wait for a next hop. With `gives_up` it frees them. */
void tp_post_retry(struct tp_pipeline *pipeline, bool gives_up);
