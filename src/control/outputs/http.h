/* An HTTP server for GET and HEAD, with bounds on what a client can cost. An address that cannot be
 * bound is logged, and tried again every second. */
#pragma once

#include "control/outputs/endpoint.h"

#include <event2/event.h>
#include <event2/http.h>

struct tp_http;

/* It must answer, now or later, and before the server is destroyed. */
typedef void tp_http_handler(struct evhttp_request *request, void *context);

/* Serves `path` alone, once it is told where to listen. The process must ignore SIGPIPE. */
struct tp_http *tp_http_create(struct event_base *loop, const char *path, tp_http_handler *handler,
			       void *context);
void tp_http_destroy(struct tp_http *http);

/* Leaves the previous endpoint, unless it is the same. */
void tp_http_listen(struct tp_http *http, const struct tp_endpoint *endpoint);

/* {address, error}, for status.get. */
json_t *tp_http_report(const struct tp_http *http);
