/* The server's sockets. Each client takes one step in each turn of the loop, and is read only
 * while it has nothing else in hand: the kernel holds back a client that sends ahead. */
#include "ipc/rpc_server.h"

#include "base/heap.h"
#include "base/log.h"
#include "ipc/line_reader.h"
#include "ipc/rpc_exchange.h"
#include "ipc/socket.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

struct client {
	TAILQ_ENTRY(client) link;
	struct tp_rpc_server *server;
	struct bufferevent *stream;
	struct tp_line_reader reader;
	struct tp_rpc_exchange exchange;
	enum tp_rpc_role role; /* When it connected. It decides the client's limits. */
	bool sent_all; /* It has closed its half, and may still wait for answers. */
};

struct tp_rpc_server {
	struct event_base *loop;
	struct evconnlistener *listener;
	char *path;
	const struct tp_rpc_method *methods;
	void *context;
	struct tp_rpc_sharing sharing;
	TAILQ_HEAD(, client) clients; /* The one that was quiet longest comes first. */
	unsigned client_count, guest_count;
	json_t *parsing_users;
};

static void drop_client(struct tp_rpc_server *server, struct client *client)
{
	TAILQ_REMOVE(&server->clients, client, link);
	server->client_count--;
	server->guest_count -= client->role != TP_RPC_ADMIN;
	tp_rpc_exchange_abandon(&client->exchange);
	tp_credentials_clear(&client->exchange.peer);
	event_free(client->exchange.wake);
	evbuffer_free(client->reader.line);
	bufferevent_free(client->stream);
	free(client);
}

static void read_line(struct client *client)
{
	switch (tp_line_read(&client->reader, bufferevent_get_input(client->stream))) {
	case TP_LINE_UNFINISHED:
		if (client->sent_all)
			drop_client(client->server, client);
		else
			bufferevent_enable(client->stream, EV_READ);
		return;
	case TP_LINE_READY:
		tp_rpc_exchange_begin(&client->exchange, client->reader.line);
		break;
	case TP_LINE_TOO_LONG:
		tp_rpc_exchange_refuse_line(
			&client->exchange, TP_RPC_INVALID_REQUEST,
			"a request%s is at most %zu bytes long",
			client->role == TP_RPC_ADMIN ? "" : " without administrator's rights",
			client->reader.max_bytes);
		break;
	case TP_LINE_TOO_DEEP:
		tp_rpc_exchange_refuse_line(&client->exchange, TP_RPC_INVALID_REQUEST,
					    "a request is at most %d levels deep",
					    TP_RPC_MAX_DEPTH);
		break;
	}
	bufferevent_disable(client->stream, EV_READ);
}

static void take_step(struct client *client)
{
	struct tp_rpc_exchange *exchange = &client->exchange;

	if (tp_rpc_exchange_is_busy(exchange) || evbuffer_get_length(exchange->output) > 0)
		return;
	TAILQ_REMOVE(&client->server->clients, client, link);
	TAILQ_INSERT_TAIL(&client->server->clients, client, link);
	if (exchange->requests)
		tp_rpc_exchange_start_call(exchange);
	else
		read_line(client);
}

static void on_wake(evutil_socket_t fd, short what, void *client)
{
	(void)fd, (void)what;
	take_step(client);
}

static void on_progress(struct bufferevent *stream, void *client)
{
	(void)stream;
	take_step(client);
}

static void on_end(struct bufferevent *stream, short what, void *argument)
{
	struct client *client = argument;

	if (what != (BEV_EVENT_READING | BEV_EVENT_EOF)) {
		drop_client(client->server, client);
		return;
	}
	/* The last line needs no line end. */
	struct evbuffer *input = bufferevent_get_input(stream);

	evbuffer_unfreeze(input, 0);
	evbuffer_add(input, "\n", 1);
	client->sent_all = true;
	take_step(client);
}

static bool is_more_dispensable(const struct client *client, const struct client *other)
{
	return client->role < other->role ||
	       (client->role == other->role && tp_rpc_exchange_is_busy(&other->exchange) &&
		!tp_rpc_exchange_is_busy(&client->exchange));
}

/* Of the lowest role, and if possible without a call in hand, the one that was quiet longest. */
static struct client *most_dispensable(struct tp_rpc_server *server)
{
	struct client *found = TAILQ_FIRST(&server->clients);

	for (struct client *client = found; client; client = TAILQ_NEXT(client, link))
		if (is_more_dispensable(client, found))
			found = client;
	return found;
}

static void keep_to_share(struct tp_rpc_server *server, uid_t user)
{
	struct client *found = NULL;
	unsigned count = 0;

	for (struct client *client = TAILQ_FIRST(&server->clients); client;
	     client = TAILQ_NEXT(client, link)) {
		if (client->role != TP_RPC_TENANT || client->exchange.peer.caller.user != user)
			continue;
		count++;
		if (!found || is_more_dispensable(client, found))
			found = client;
	}
	if (count >= TP_RPC_MAX_TENANT_CLIENTS)
		drop_client(server, found);
}

/* False if there is no room, and only clients of a higher role could make some. */
static bool make_room(struct tp_rpc_server *server, enum tp_rpc_role role)
{
	if (server->client_count < TP_RPC_MAX_CLIENTS &&
	    (role == TP_RPC_ADMIN || server->guest_count < TP_RPC_MAX_GUESTS))
		return true;

	struct client *other = most_dispensable(server);

	if (other->role > role)
		return false;
	drop_client(server, other);
	return true;
}

static size_t longest_request(enum tp_rpc_role role)
{
	if (role == TP_RPC_ADMIN)
		return TP_RPC_MAX_REQUEST_BYTES;
	return role == TP_RPC_TENANT ? TP_RPC_MAX_TENANT_REQUEST_BYTES
				     : TP_RPC_MAX_GUEST_REQUEST_BYTES;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
		      int address_size, void *argument)
{
	struct tp_rpc_server *server = argument;
	struct client *client = tp_allocate(1, sizeof(*client));

	(void)listener, (void)address, (void)address_size;
	client->server = server;
	client->stream = bufferevent_socket_new(server->loop, fd, BEV_OPT_CLOSE_ON_FREE);
	client->reader.line = evbuffer_new();
	client->exchange = (struct tp_rpc_exchange){
		.methods = server->methods,
		.context = server->context,
		.sharing = &server->sharing,
		.peer = tp_credentials_of_peer(fd),
		.output = bufferevent_get_output(client->stream),
		.wake = evtimer_new(server->loop, on_wake, client),
	};
	client->role = tp_rpc_exchange_role(&client->exchange);
	client->reader.max_bytes = longest_request(client->role);
	bufferevent_setcb(client->stream, on_progress, on_progress, on_end, client);
	bufferevent_enable(client->stream, EV_READ);
	if (client->role == TP_RPC_TENANT) {
		client->exchange.parsing_users = server->parsing_users;
		keep_to_share(server, client->exchange.peer.caller.user);
	}

	bool has_room = make_room(server, client->role);

	TAILQ_INSERT_TAIL(&server->clients, client, link);
	server->client_count++;
	server->guest_count += client->role != TP_RPC_ADMIN;
	if (!has_room)
		drop_client(server, client);
}

/* Descriptors or memory have run out. Another client gives its share to the one that waits. */
static void on_accept_failure(struct evconnlistener *listener, void *argument)
{
	struct tp_rpc_server *server = argument;

	(void)listener;
	tp_log("cannot accept a client on %s: %s", server->path, strerror(errno));
	if (!TAILQ_EMPTY(&server->clients))
		drop_client(server, most_dispensable(server));
}

struct tp_rpc_server *tp_rpc_server_create(struct event_base *loop, const char *state_dir,
					   const char *socket_name,
					   const struct tp_rpc_method *methods, void *context,
					   struct tp_error *error)
{
	int fd = tp_socket_listen(state_dir, socket_name);

	if (fd < 0) {
		tp_fail(error, "cannot listen on %s/%s: %s", state_dir, socket_name,
			strerror(errno));
		return NULL;
	}

	struct tp_rpc_server *server = tp_allocate(1, sizeof(*server));

	signal(SIGPIPE, SIG_IGN);
	server->loop = loop;
	server->path = tp_format("%s/%s", state_dir, socket_name);
	server->methods = methods;
	server->context = context;
	server->parsing_users = json_object();
	TAILQ_INIT(&server->clients);
	server->listener = evconnlistener_new(loop, on_accept, server,
					      LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
	evconnlistener_set_error_cb(server->listener, on_accept_failure);
	return server;
}

bool tp_rpc_server_share(struct tp_rpc_server *server, struct tp_rpc_sharing sharing,
			 struct tp_error *error)
{
	server->sharing = sharing;
	return fchmodat(AT_FDCWD, server->path, 0666, AT_SYMLINK_NOFOLLOW) == 0 ||
	       tp_fail(error, "cannot open %s to other users: %s", server->path, strerror(errno));
}

void tp_rpc_server_destroy(struct tp_rpc_server *server)
{
	if (!server)
		return;
	for (struct client *client = TAILQ_FIRST(&server->clients), *next; client; client = next) {
		next = TAILQ_NEXT(client, link);
		drop_client(server, client);
	}
	unlink(server->path);
	evconnlistener_free(server->listener);
	json_decref(server->parsing_users);
	free(server->path);
	free(server);
}
