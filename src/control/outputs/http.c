/* libevent 2.1 neither limits connections nor says when one ends, and clients without number would
 * take the descriptors that the control socket needs. So the latest connections are remembered,
 * and each new one ends the oldest of them, if that is still open. */
#include "control/outputs/http.h"

#include "base/heap.h"
#include "base/log.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
	MAX_CONNECTIONS = 64,
	MAX_HEADER_BYTES = 8192,
	SILENCE_LIMIT_S = 10,
	RETRY_S = 1,
};

struct connection {
	int fd;
	ino_t inode; /* Tells the socket from a later one with its descriptor. 0 if unused. */
};

struct tp_http {
	struct event_base *loop;
	struct evhttp *server;
	struct tp_endpoint endpoint;
	struct evhttp_bound_socket *bound;
	struct event *retry;
	int failure; /* The errno value of the last attempt to bind. */

	struct bufferevent *newcomer; /* A reference, until libevent has given it its socket. */
	struct event *after_accept;
	struct connection connections[MAX_CONNECTIONS];
	unsigned oldest;
};

static ino_t socket_inode(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

static void admit_newcomer(struct tp_http *http)
{
	struct connection *place = &http->connections[http->oldest];

	if (!http->newcomer)
		return;
	if (place->inode != 0 && socket_inode(place->fd) == place->inode)
		shutdown(place->fd, SHUT_RDWR); /* libevent sees the end, and closes it. */
	place->fd = bufferevent_getfd(http->newcomer);
	place->inode = socket_inode(place->fd);
	http->oldest = (http->oldest + 1) % MAX_CONNECTIONS;
	bufferevent_decref(http->newcomer);
	http->newcomer = NULL;
}

static void on_after_accept(evutil_socket_t fd, short what, void *http)
{
	(void)fd, (void)what;
	admit_newcomer(http);
}

static struct bufferevent *on_accept(struct event_base *loop, void *argument)
{
	struct tp_http *http = argument;

	admit_newcomer(http);
	http->newcomer = bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_incref(http->newcomer);
	bufferevent_setwatermark(http->newcomer, EV_READ, 0, (size_t)2 * MAX_HEADER_BYTES);
	event_active(http->after_accept, 0, 0);
	return http->newcomer;
}

static void try_to_bind(struct tp_http *http)
{
	struct evconnlistener *listener = evconnlistener_new_bind(
		http->loop, NULL, NULL,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, MAX_CONNECTIONS,
		&http->endpoint.address.any, (int)http->endpoint.size);
	int cause = listener ? 0 : errno;

	if (listener)
		http->bound = evhttp_bind_listener(http->server, listener);
	else
		evtimer_add(http->retry, &(struct timeval){.tv_sec = RETRY_S});
	if (cause != 0 && cause != http->failure)
		tp_log("cannot listen on %s, and will keep trying: %s", http->endpoint.text,
		       strerror(cause));
	http->failure = cause;
}

static void on_retry(evutil_socket_t fd, short what, void *http)
{
	(void)fd, (void)what;
	try_to_bind(http);
}

struct tp_http *tp_http_create(struct event_base *loop, const char *path, tp_http_handler *handler,
			       void *context)
{
	struct tp_http *http = tp_allocate(1, sizeof(*http));

	http->loop = loop;
	http->retry = evtimer_new(loop, on_retry, http);
	http->after_accept = event_new(loop, -1, 0, on_after_accept, http);
	http->server = evhttp_new(loop);
	evhttp_set_allowed_methods(http->server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http->server, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(http->server, 0);
	evhttp_set_timeout(http->server, SILENCE_LIMIT_S);
	evhttp_set_bevcb(http->server, on_accept, http);
	evhttp_set_cb(http->server, path, handler, context);
	return http;
}

void tp_http_destroy(struct tp_http *http)
{
	admit_newcomer(http);
	evhttp_free(http->server);
	event_free(http->after_accept);
	event_free(http->retry);
	free(http);
}

void tp_http_listen(struct tp_http *http, const struct tp_endpoint *endpoint)
{
	if (tp_endpoint_equal(endpoint, &http->endpoint))
		return;
	if (http->bound)
		evhttp_del_accept_socket(http->server, http->bound);
	evtimer_del(http->retry);
	http->bound = NULL;
	http->failure = 0;
	http->endpoint = *endpoint;
	if (endpoint->size > 0)
		try_to_bind(http);
}

json_t *tp_http_report(const struct tp_http *http)
{
	return json_pack("{ss? ss?}", "address",
			 http->endpoint.size > 0 ? http->endpoint.text : NULL, "error",
			 http->failure != 0 ? strerror(http->failure) : NULL);
}
