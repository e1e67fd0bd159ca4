/* Turns a body, once out of its chunks, into the pieces that the listener wants. A zeroed one drops
 * all that it is given. It must stay where it is from start to clear. */
#pragma once

#include "inspect/protocol/http/inflater.h"
#include "inspect/protocol/http/message.h"
#include "inspect/protocol/limits.h"

struct tp_http_body {
	struct tp_http_message *message;
	struct tp_sink entrance;
	struct tp_inflater *inflaters[TP_MAX_HTTP_CODINGS];
	struct tp_http_form *form;
	uint8_t inflater_count;
	bool has_begun;
	uint64_t *credit;
};

/* `credit` is how many bytes the direction's bodies may yet inflate to. */
void tp_http_body_start(struct tp_http_body *body, struct tp_http_message *message,
			uint64_t *credit);
void tp_http_body_read(struct tp_http_body *body, struct tp_bytes bytes, bool is_last);
/* Some of its bytes were never seen. */
void tp_http_body_break(struct tp_http_body *body);
/* Tells no listener. */
void tp_http_body_clear(struct tp_http_body *body);
