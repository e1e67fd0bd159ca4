/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "vici_service.h"

#include "vpn/keying.h"

/* Nothing is read from the stream until charon has started its threads. */
static void on_accept(stream_service_t *service, stream_service_cb_t take, void *context,
		      job_priority_t priority, u_int concurrency)
{
	stream_t *stream = take ? stream_create_from_fd(TP_CHARON_VICI) : NULL;

	if (stream && !take(context, stream))
		stream->destroy(stream);
}

static void destroy(stream_service_t *service)
{
}

stream_service_t *tp_vici_service_create(char *uri, int backlog)
{
	static stream_service_t service = {.on_accept = on_accept, .destroy = destroy};

	return &service;
}
