/* An HTTP or HTTPS server, with bounds on what a client can cost.
 *
 * Ownership: the daemon's loop. The process must ignore SIGPIPE.
 * Invariants: a connection ends after 10 s of silence, and after a minute in any case. One too many
 * ends the oldest: of its own address or IPv6 /64 if that has its share, and otherwise of all. A
 * /64 has four addresses' shares, as it may be a whole LAN. At most 16 are accepted in 50 ms, which
 * also bounds the handshakes; the rest wait in the kernel. libevent reads a body before anyone can
 * ask whose it is, so at most four connections have over 128 KiB in hand, and a fifth ends the
 * oldest. */
#pragma once

#include "base/address.h"
#include "control/outputs/endpoint.h"
#include "control/web/tls.h"

#include <event2/event.h>
#include <event2/http.h>

struct tp_http;

/* It must answer, now or later, and before the server is destroyed. */
typedef void tp_http_handler(struct evhttp_request *request, void *context);

struct tp_http_terms {
	const char *path; /* The only one that is served. NULL means all. */
	tp_http_handler *handler;
	void *context;
	unsigned most_connections, most_per_address;
	size_t most_body_bytes; /* With 0 it takes only GET and HEAD, and otherwise POST too. */
	struct tp_tls *tls; /* Borrowed; NULL for plain HTTP. Listen only once it is ready. */
};

struct tp_http *tp_http_create(struct event_base *loop, struct tp_http_terms terms);
void tp_http_destroy(struct tp_http *http);

/* Leaves the previous endpoint, unless it is the same. An address that cannot be bound is logged,
 * and tried again every second. */
void tp_http_listen(struct tp_http *http, const struct tp_endpoint *endpoint);
/* Or this: closes the previous socket, and takes one that is bound, unless `socket` is -1.
 * Connections that are open stay. Returns whether it listens. */
bool tp_http_listen_on(struct tp_http *http, int socket);

/* {address, error}, for status.get. */
json_t *tp_http_report(const struct tp_http *http);

/* The rest is for a handler, before it returns. An IPv4-mapped address comes as IPv4. */
bool tp_http_peer(struct evhttp_request *request, struct tp_address *address);
/* Whether a browser says that a page of this server has sent the request. */
bool tp_http_is_same_origin(struct evhttp_request *request, bool is_secure);
/* Its client has proved who it is, so the connection counts as new, and gets time for a slow
 * answer. */
void tp_http_renew(struct tp_http *http, struct evhttp_request *request);

struct tp_http_reply {
	int status;
	const char *type, *body;
	size_t size;
	const char *allowed; /* Directives of a content security policy that forbids all else. */
};

/* Answers a browser, which may neither store, frame nor reinterpret what it gets. */
void tp_http_answer(struct evhttp_request *request, struct tp_http_reply reply);
