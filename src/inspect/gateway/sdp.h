/* Finds the media streams that a session description announces (RFC 8866, RFC 3605), and writes it
 * as it must read beyond NAT. */
#pragma once

#include "inspect/gateway/rewriter.h"

struct tp_sdp_sender {
	struct tp_address own, seen; /* Before NAT and after. */
	void *context;
	/* It listens at `count` adjacent UDP ports. Returns the first of those that the receiver is
	 * to be told. NULL if the description starts no streams. */
	uint16_t (*listens)(void *context, struct tp_address address, uint16_t port,
			    unsigned count);
};

/* Goes through the rewriter's text, and leaves it to be finished. */
void tp_sdp_translate(struct tp_rewriter *rewriter, const struct tp_sdp_sender *sender);
