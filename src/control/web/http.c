/* libevent 2.1 neither limits connections nor says when one ends, and clients without number would
 * take the descriptors that the control socket needs. So each connection's socket is
 * remembered, and looked at to learn whether it is still open. */
#include "control/web/http.h"

#include "base/heap.h"
#include "base/log.h"
#include "ipc/clock.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_HEADER_BYTES = 8192,
	SILENCE_LIMIT_S = 10,
	AGE_LIMIT_MS = 60000,
	SWEEP_S = 5,
	RETRY_S = 1,
	ACCEPTS_PER_ROUND = 16,
	ROUND_US = 50000,
	BACKLOG = 512,
	SHARES_PER_NETWORK = 4,
	HEAVY_BYTES = 128 << 10,
	MOST_HEAVY = 4,
};

struct connection {
	int fd;
	ino_t inode; /* Tells the socket from a later one with its descriptor. 0 if unused. */
	struct tp_address peer;
	uint64_t serial, until_ms;
	const struct evbuffer *input; /* Only to compare with. */
	size_t received; /* Since it was new. */
};

struct tp_http {
	struct event_base *loop;
	struct tp_http_terms terms;
	struct evhttp *server;
	struct tp_endpoint endpoint;
	struct evhttp_bound_socket *bound;
	struct event *retry;
	int failure; /* The errno value of the last attempt to bind. */

	struct bufferevent *newcomer; /* A reference, until libevent has given it its socket. */
	struct event *after_accept, *sweep;
	struct connection *connections;
	uint64_t accepted;

	struct event *next_round;
	unsigned round_accepts;
	bool has_pruned; /* In this round. */
	bool cannot_accept;
	LIST_ENTRY(tp_http) link;
};

/* A listener's error callback gets libevent's server, and no argument of ours. */
static LIST_HEAD(, tp_http) servers;

/* Some of the connections. */
struct crowd {
	unsigned count;
	struct connection *oldest;
};

static ino_t socket_inode(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

static bool read_peer(int fd, struct tp_address *address)
{
	struct tp_endpoint peer = {.size = sizeof(peer.address)};
	const struct sockaddr_in *ipv4 = (void *)&peer.address;
	const struct sockaddr_in6 *ipv6 = (void *)&peer.address;

	*address = (struct tp_address){.family = TP_IPV4};
	if (getpeername(fd, &peer.address.any, &peer.size) != 0)
		return false;
	if (peer.address.any.sa_family == AF_INET) {
		address->value = ntohl(ipv4->sin_addr.s_addr);
		return true;
	}
	for (size_t i = 0; i < sizeof(ipv6->sin6_addr); i++)
		address->value = address->value << 8 | ipv6->sin6_addr.s6_addr[i];
	if (IN6_IS_ADDR_V4MAPPED(&ipv6->sin6_addr))
		address->value &= UINT32_MAX;
	else
		address->family = TP_IPV6;
	return true;
}

static bool is_open(struct connection *connection)
{
	if (connection->inode != 0 && socket_inode(connection->fd) != connection->inode)
		connection->inode = 0;
	return connection->inode != 0;
}

/* libevent sees the end, and closes it. */
static void end_connection(struct connection *connection)
{
	if (is_open(connection))
		shutdown(connection->fd, SHUT_RDWR);
	connection->inode = 0;
}

static void join(struct crowd *crowd, struct connection *connection)
{
	if (crowd->count++ == 0 || connection->serial < crowd->oldest->serial)
		crowd->oldest = connection;
}

static bool is_same_network(struct tp_address a, struct tp_address b)
{
	return a.family == b.family &&
	       (a.family == TP_IPV6 ? a.value >> 64 == b.value >> 64 : a.value == b.value);
}

/* Of strangers' sockets, it looks at all in a round's first call, and at none in the others. */
static struct connection *find_place(struct tp_http *http, struct tp_address peer)
{
	struct crowd all = {0}, network = {0}, own = {0};
	unsigned share = http->terms.most_per_address;
	struct connection *unused = NULL;

	for (unsigned i = 0; i < http->terms.most_connections; i++) {
		struct connection *each = &http->connections[i];
		bool is_near = is_same_network(each->peer, peer);

		if (each->inode == 0 || ((is_near || !http->has_pruned) && !is_open(each))) {
			unused = each;
			continue;
		}
		join(&all, each);
		if (is_near)
			join(&network, each);
		if (tp_address_equal(each->peer, peer))
			join(&own, each);
	}
	http->has_pruned = true;
	if (own.count >= share)
		return own.oldest;
	if (network.count >= SHARES_PER_NETWORK * share)
		return network.oldest;
	return unused ?: all.oldest;
}

static void admit_newcomer(struct tp_http *http)
{
	if (!http->newcomer)
		return;

	int fd = bufferevent_getfd(http->newcomer);
	struct tp_address peer;

	read_peer(fd, &peer);

	struct connection *place = find_place(http, peer);

	end_connection(place);
	*place = (struct connection){fd,
				     socket_inode(fd),
				     peer,
				     http->accepted++,
				     tp_shared_clock_ms() + AGE_LIMIT_MS,
				     bufferevent_get_input(http->newcomer),
				     0};
	bufferevent_decref(http->newcomer);
	http->newcomer = NULL;
	if (!evtimer_pending(http->sweep, NULL))
		evtimer_add(http->sweep, &(struct timeval){.tv_sec = SWEEP_S});
}

static struct connection *connection_with(struct tp_http *http, const struct evbuffer *input)
{
	for (unsigned i = 0; i < http->terms.most_connections; i++)
		if (http->connections[i].input == input && is_open(&http->connections[i]))
			return &http->connections[i];
	return NULL;
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *argument)
{
	struct tp_http *http = argument;
	struct connection *own = change->n_added > 0 ? connection_with(http, input) : NULL;
	struct crowd heavy = {0};

	if (!own)
		return;

	bool was_heavy = own->received > HEAVY_BYTES;

	own->received += change->n_added;
	if (was_heavy || own->received <= HEAVY_BYTES)
		return;
	for (unsigned i = 0; i < http->terms.most_connections; i++)
		if (http->connections[i].received > HEAVY_BYTES && is_open(&http->connections[i]))
			join(&heavy, &http->connections[i]);
	if (heavy.count > MOST_HEAVY)
		end_connection(heavy.oldest);
}

void tp_http_renew(struct tp_http *http, struct evhttp_request *request)
{
	struct bufferevent *stream =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
	struct connection *own = connection_with(http, bufferevent_get_input(stream));

	if (!own)
		return;
	own->serial = http->accepted++;
	own->until_ms = tp_shared_clock_ms() + (uint64_t)3 * AGE_LIMIT_MS;
	own->received = 0;
}

static void on_sweep(evutil_socket_t fd, short what, void *argument)
{
	struct tp_http *http = argument;

	(void)fd, (void)what;
	for (unsigned i = 0; i < http->terms.most_connections; i++) {
		struct connection *each = &http->connections[i];

		if (tp_shared_clock_ms() > each->until_ms)
			end_connection(each);
		else if (is_open(each))
			evtimer_add(http->sweep, &(struct timeval){.tv_sec = SWEEP_S});
	}
}

static void on_after_accept(evutil_socket_t fd, short what, void *http)
{
	(void)fd, (void)what;
	admit_newcomer(http);
}

static void on_next_round(evutil_socket_t fd, short what, void *argument)
{
	struct tp_http *http = argument;

	(void)fd, (void)what;
	http->round_accepts = 0;
	http->has_pruned = false;
	if (http->bound)
		evconnlistener_enable(evhttp_bound_socket_get_listener(http->bound));
}

/* libevent would accept for as long as clients come, and meanwhile close nothing. */
static void count_accept(struct tp_http *http)
{
	http->cannot_accept = false;
	if (http->round_accepts++ == 0)
		evtimer_add(http->next_round, &(struct timeval){.tv_usec = ROUND_US});
	if (http->round_accepts >= ACCEPTS_PER_ROUND)
		evconnlistener_disable(evhttp_bound_socket_get_listener(http->bound));
}

/* Without descriptors the listener stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *server)
{
	struct tp_http *http = LIST_FIRST(&servers);

	while (http->server != server)
		http = LIST_NEXT(http, link);
	if (!http->cannot_accept)
		tp_log("cannot accept a web client, and will keep trying: %s", strerror(errno));
	http->cannot_accept = true;
	evconnlistener_disable(listener);
	evtimer_add(http->next_round, &(struct timeval){.tv_sec = RETRY_S});
}

static void serve(struct tp_http *http, struct evconnlistener *listener)
{
	http->bound = evhttp_bind_listener(http->server, listener);
	evconnlistener_set_error_cb(listener, on_accept_error);
}

static struct bufferevent *on_accept(struct event_base *loop, void *argument)
{
	struct tp_http *http = argument;

	admit_newcomer(http);
	count_accept(http);
	http->newcomer = http->terms.tls ? tp_tls_accept(http->terms.tls, loop)
					 : bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_incref(http->newcomer);
	bufferevent_setwatermark(http->newcomer, EV_READ, 0,
				 (size_t)2 * MAX_HEADER_BYTES + http->terms.most_body_bytes);
	if (http->terms.most_body_bytes > HEAVY_BYTES)
		evbuffer_add_cb(bufferevent_get_input(http->newcomer), on_input, http);
	event_active(http->after_accept, 0, 0);
	return http->newcomer;
}

static void try_to_bind(struct tp_http *http)
{
	struct evconnlistener *listener = evconnlistener_new_bind(
		http->loop, NULL, NULL,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, BACKLOG,
		&http->endpoint.address.any, (int)http->endpoint.size);
	int cause = listener ? 0 : errno;

	if (listener)
		serve(http, listener);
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

struct tp_http *tp_http_create(struct event_base *loop, struct tp_http_terms terms)
{
	struct tp_http *http = tp_allocate(1, sizeof(*http));

	http->loop = loop;
	http->terms = terms;
	http->connections = tp_allocate(terms.most_connections, sizeof(*http->connections));
	http->sweep = evtimer_new(loop, on_sweep, http);
	http->retry = evtimer_new(loop, on_retry, http);
	http->after_accept = event_new(loop, -1, 0, on_after_accept, http);
	http->next_round = evtimer_new(loop, on_next_round, http);
	http->server = evhttp_new(loop);
	LIST_INSERT_HEAD(&servers, http, link);
	evhttp_set_allowed_methods(http->server,
				   EVHTTP_REQ_GET | EVHTTP_REQ_HEAD |
					   (terms.most_body_bytes > 0 ? EVHTTP_REQ_POST : 0));
	evhttp_set_max_headers_size(http->server, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(http->server, (ev_ssize_t)terms.most_body_bytes);
	evhttp_set_timeout(http->server, SILENCE_LIMIT_S);
	evhttp_set_bevcb(http->server, on_accept, http);
	if (terms.path)
		evhttp_set_cb(http->server, terms.path, terms.handler, terms.context);
	else
		evhttp_set_gencb(http->server, terms.handler, terms.context);
	return http;
}

void tp_http_destroy(struct tp_http *http)
{
	admit_newcomer(http);
	LIST_REMOVE(http, link);
	evhttp_free(http->server);
	event_free(http->next_round);
	event_free(http->after_accept);
	event_free(http->retry);
	event_free(http->sweep);
	free(http->connections);
	free(http);
}

bool tp_http_listen_on(struct tp_http *http, int socket)
{
	if (http->bound)
		evhttp_del_accept_socket(http->server, http->bound);
	http->bound = NULL;
	if (socket < 0)
		return false;

	struct evconnlistener *listener =
		evconnlistener_new(http->loop, NULL, NULL,
				   LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, BACKLOG, socket);

	if (listener)
		serve(http, listener);
	else
		close(socket);
	return listener != NULL;
}

void tp_http_listen(struct tp_http *http, const struct tp_endpoint *endpoint)
{
	if (tp_endpoint_equal(endpoint, &http->endpoint))
		return;
	tp_http_listen_on(http, -1);
	evtimer_del(http->retry);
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

bool tp_http_peer(struct evhttp_request *request, struct tp_address *address)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);

	return read_peer(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), address);
}

bool tp_http_is_same_origin(struct evhttp_request *request, bool is_secure)
{
	const char *scheme = is_secure ? "https://" : "http://";
	const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
	const char *origin = evhttp_find_header(headers, "Origin");
	const char *host = evhttp_find_header(headers, "Host");

	return origin && host && strncmp(origin, scheme, strlen(scheme)) == 0 &&
	       strcasecmp(origin + strlen(scheme), host) == 0;
}

void tp_http_answer(struct evhttp_request *request, struct tp_http_reply reply)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	char *policy = tp_format("default-src 'none'; base-uri 'none'; frame-ancestors 'none'; "
				 "form-action 'self'; %s",
				 reply.allowed ?: "");

	evhttp_add_header(headers, "Content-Type", reply.type);
	evhttp_add_header(headers, "Content-Security-Policy", policy);
	evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
	evhttp_add_header(headers, "Cache-Control", "no-store");
	/* With no-referrer, browsers would withhold the origin of the page's own posts. */
	evhttp_add_header(headers, "Referrer-Policy", "same-origin");
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add(evhttp_request_get_output_buffer(request), reply.body, reply.size);
	evhttp_send_reply(request, reply.status, NULL, NULL);
	free(policy);
}
