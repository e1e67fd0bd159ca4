/* SYN cookies: an initial sequence number that holds what a SYN offered, and proves that whoever
 * acknowledges it can receive at the SYN's source. No state is kept.
 *
 * Of its 32 bits, 8 are the offer, 1 tells the period in which it was made, and 23 are a SipHash of
 * those, the flow and the client's own number. */
#pragma once

#include "proto/tcp_segment.h"

enum {
	TP_COOKIE_PERIOD_MS =
		1 << 15, /* A cookie holds for the rest of its period, and the next. */
	TP_COOKIE_WINDOW_SCALE = 7, /* What the client is told that the server uses. */
};

struct tp_cookie_key {
	uint8_t bytes[16];
};

uint32_t tp_cookie_make(const struct tp_cookie_key *key, const struct tp_tuple *tuple,
			uint32_t client_initial, struct tp_syn_options offer, uint64_t now_ms);
bool tp_cookie_holds(const struct tp_cookie_key *key, const struct tp_tuple *tuple,
		     uint32_t client_initial, uint32_t cookie, uint64_t now_ms);
/* What was offered, but with the MSS rounded down to a common one. */
struct tp_syn_options tp_cookie_offer(uint32_t cookie);
