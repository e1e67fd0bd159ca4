/* Sends vici's requests without waiting. charon carries them out in order. */
#pragma once

#include "pipeline/ike/vici.h"

#include <event2/event.h>

/* What a request was about, as its sender has said. */
struct tp_vici_topic {
	uint32_t connection; /* With 0 the outcome is of no interest. */
	const char *subject; /* For a message, such as a file's name. */
	bool is_last;
};

/* `failure` is NULL after success. It must not destroy the client. */
typedef void tp_vici_reader(void *context, const struct tp_vici_topic *topic, const char *failure);

/* It takes the socket, which must not block. When that closes, the client falls silent. */
struct tp_vici_client *tp_vici_client_create(struct event_base *loop, int socket,
					     tp_vici_reader *read, void *context);
void tp_vici_client_destroy(struct tp_vici_client *client);

/* It takes the request, which must not be too large, and copies the topic. */
void tp_vici_send(struct tp_vici_client *client, struct tp_vici_request request,
		  struct tp_vici_topic topic);
/* How many requests have no response yet. */
size_t tp_vici_pending(const struct tp_vici_client *client);
