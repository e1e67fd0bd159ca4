/* What a client is told in place of what it asked for. Each writes into `room`. */
#pragma once

#include "base/url.h"

struct tp_refusal {
	uint8_t bytes[536]; /* What any TCP takes in one segment. */
};

/* An HTTP response. That to a HEAD has no body. */
struct tp_bytes tp_refusal_page(struct tp_refusal *room, const struct tp_url *url, bool has_body);
/* Says that the name does not exist. `query` has at least a header. */
struct tp_bytes tp_refusal_of_query(struct tp_refusal *room, struct tp_bytes query);
