/* The requests that await a response, oldest first. A response is framed by its request's method,
 * and its file is named after the path. A zeroed queue is empty. */
#pragma once

#include "inspect/protocol/http/message.h"

struct tp_http_requests {
	struct tp_buffer records;
	uint32_t oldest; /* Its place among the records. */
	uint32_t count;
};

void tp_http_requests_add(struct tp_http_requests *requests, const struct tp_http_message *request);
/* Gives the response the method and path of the oldest, if there is one, and forgets that. */
void tp_http_requests_answer(struct tp_http_requests *requests, struct tp_http_message *response);
void tp_http_requests_clear(struct tp_http_requests *requests, struct tp_budget *budget);
