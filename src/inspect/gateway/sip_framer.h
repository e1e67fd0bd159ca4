/* Cuts one direction of a TCP stream into SIP messages. A message is gathered with its body if that
 * is a session description, and other bodies are passed over. Nothing says where a message starts
 * but the end of the one before, so after anything else it reads no more.
 *
 * A zeroed one is at the start of a connection. */
#pragma once

#include "inspect/budget.h"

enum {
	/* A sender's first flight must hold it all, because none of it is acknowledged sooner. */
	TP_SIP_LONGEST_MESSAGE = 8192
};

struct tp_sip_framer {
	struct tp_buffer message; /* The last bytes read, while their message is incomplete. */
	uint32_t line_start; /* In that. */
	uint32_t body_left;
	bool keeps_body, is_handed_over, is_lost;
};

/* Takes bytes off `bytes` up to the end of the next message, which lasts until the next call. False
 * means that they are used up; call it until then. */
bool tp_sip_frame(struct tp_sip_framer *framer, struct tp_budget *budget, struct tp_bytes *bytes,
		  struct tp_bytes *message);
/* Also frees its memory. */
void tp_sip_framer_give_up(struct tp_sip_framer *framer, struct tp_budget *budget);
