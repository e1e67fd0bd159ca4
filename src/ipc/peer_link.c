#include "ipc/peer_link.h"

#include "base/heap.h"
#include "base/log.h"
#include "ipc/peer_connection.h"
#include "ipc/peer_socket.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	SLOTS = 8, /* One more connection takes the place of the oldest that is not yet proven. */
	STEADY_TICKS = 10, /* After these a connection is logged, and so is any trouble anew. */
};

struct slot {
	struct tp_peer_link *link;
	struct tp_peer_connection *connection; /* NULL if it is free. */
	unsigned path;
	uint64_t serial;
};

struct path {
	struct tp_peer_link *link;
	struct tp_address own, peer;
	struct event *listener; /* NULL for the member that dials. */
	struct tp_error logged;
};

struct tp_peer_link {
	struct event_base *loop;
	struct tp_peer_link_terms terms; /* Without what it points to. */
	char *purpose, *peer_name;
	struct tp_peer_tls *tls;
	struct event *ticker;
	struct path paths[TP_CLUSTER_PATHS];
	unsigned path_count, next_path;
	struct slot slots[SLOTS], *open;
	uint64_t last_serial, open_ticks;
	bool is_dialler, is_paused;
	struct tp_error trouble;
};

static void note_trouble(struct tp_peer_link *link, unsigned path_index, const char *why)
{
	struct path *path = &link->paths[path_index];

	tp_fail(&link->trouble, "member %s at %s: %s", link->peer_name,
		tp_address_text(path->peer).text, why);
	if (strcmp(path->logged.text, link->trouble.text) != 0)
		tp_log("cluster: no link for %s with %s", link->purpose, link->trouble.text);
	path->logged = link->trouble;
}

static void note_steadiness(struct tp_peer_link *link)
{
	tp_log("cluster: linked for %s with member %s at %s", link->purpose, link->peer_name,
	       tp_address_text(link->paths[link->open->path].peer).text);
	for (unsigned i = 0; i < link->path_count; i++)
		link->paths[i].logged.text[0] = '\0';
}

/* Connections */

static void vacate(struct slot *slot)
{
	if (slot->connection)
		tp_peer_connection_destroy(slot->connection);
	slot->connection = NULL;
}

static void on_ended(void *argument, const char *why)
{
	struct slot *slot = argument;
	struct tp_peer_link *link = slot->link;

	vacate(slot);
	if (!link->open || link->open == slot)
		note_trouble(link, slot->path, why);
	if (link->open == slot) {
		link->open = NULL;
		link->terms.closed(link->terms.context);
	}
}

/* The member that dials finishes one handshake at a time, so the newest is the one that it uses. */
static void on_proven(void *argument)
{
	struct slot *slot = argument;
	struct tp_peer_link *link = slot->link;

	if (link->open)
		on_ended(link->open, "it made a new connection");
	for (struct slot *other = link->slots; other < link->slots + SLOTS; other++)
		if (other != slot)
			vacate(other);
	link->open = slot;
	link->open_ticks = 0;
	link->next_path = (slot->path + 1) % link->path_count;
	tp_peer_connection_pause(slot->connection, link->is_paused);
	link->terms.opened(link->terms.context);
}

static void on_received(void *argument, uint8_t kind, struct tp_bytes message)
{
	const struct slot *slot = argument;

	slot->link->terms.received(slot->link->terms.context, kind, message);
}

static void on_drained(void *argument)
{
	const struct slot *slot = argument;

	if (slot->link->terms.drained)
		slot->link->terms.drained(slot->link->terms.context);
}

static struct slot *claim_slot(struct tp_peer_link *link)
{
	struct slot *oldest = &link->slots[link->open == link->slots];

	for (struct slot *slot = link->slots; slot < link->slots + SLOTS; slot++) {
		if (!slot->connection)
			return slot;
		if (slot != link->open && slot->serial < oldest->serial)
			oldest = slot;
	}
	vacate(oldest);
	return oldest;
}

static void begin(struct tp_peer_link *link, unsigned path, int socket)
{
	static const struct tp_peer_connection_handlers handlers = {on_proven, on_received,
								    on_drained, on_ended};
	struct slot *slot = claim_slot(link);

	*slot = (struct slot){.link = link, .path = path, .serial = ++link->last_serial};
	slot->connection =
		tp_peer_connection_create(link->loop, link->tls, socket, &handlers, slot);
}

/* Dialling and listening */

static bool is_trying(const struct tp_peer_link *link, unsigned path)
{
	for (const struct slot *slot = link->slots; slot < link->slots + SLOTS; slot++)
		if (slot->connection && slot->path == path)
			return true;
	return false;
}

/* One path in each tick. An attempt that hangs goes on beside those on the other path. */
static void dial(struct tp_peer_link *link)
{
	for (unsigned tried = 0; tried < link->path_count; tried++) {
		unsigned index = link->next_path;
		const struct path *path = &link->paths[index];

		link->next_path = (index + 1) % link->path_count;
		if (is_trying(link, index))
			continue;

		int socket = tp_peer_socket_dial(path->own, path->peer, link->terms.port);

		if (socket >= 0) {
			begin(link, index, socket);
			return;
		}
		note_trouble(link, index, strerrordesc_np(errno));
	}
}

static void on_caller(evutil_socket_t listener, short what, void *argument)
{
	struct path *path = argument;
	struct tp_peer_link *link = path->link;
	struct tp_address from;
	int socket = tp_peer_socket_accept(listener, &from);

	(void)what;
	if (socket < 0) {
		if (errno != EAGAIN && errno != ECONNABORTED)
			event_del(path->listener); /* Out of descriptors: until the next tick. */
		return;
	}
	for (unsigned i = 0; i < link->path_count; i++)
		if (tp_address_equal(from, link->paths[i].peer)) {
			begin(link, i, socket);
			return;
		}
	close(socket);
}

static bool listen_on(struct tp_peer_link *link, struct path *path, struct tp_error *error)
{
	int socket = tp_peer_socket_listen(path->own, link->terms.port);

	if (socket < 0)
		return tp_fail(error, "cannot listen for member %s on port %u of %s: %s",
			       link->peer_name, link->terms.port, tp_address_text(path->own).text,
			       strerrordesc_np(errno));
	path->listener = event_new(link->loop, socket, EV_READ | EV_PERSIST, on_caller, path);
	return true;
}

static void tick(evutil_socket_t fd, short what, void *argument)
{
	struct tp_peer_link *link = argument;

	(void)fd, (void)what;
	for (struct slot *slot = link->slots; slot < link->slots + SLOTS; slot++)
		if (slot->connection)
			tp_peer_connection_tick(slot->connection);
	for (unsigned i = 0; i < link->path_count; i++)
		if (link->paths[i].listener)
			event_add(link->paths[i].listener, NULL);
	if (link->open && ++link->open_ticks == STEADY_TICKS)
		note_steadiness(link);
	if (!link->open && link->is_dialler)
		dial(link);
}

/* The whole */

struct tp_peer_link *tp_peer_link_create(struct event_base *loop,
					 const struct tp_peer_link_terms *terms,
					 struct tp_error *error)
{
	const struct tp_member_config *peer = tp_cluster_peer(terms->cluster);
	struct tp_peer_link *link = tp_allocate(1, sizeof(*link));

	link->loop = loop;
	link->terms = *terms;
	link->purpose = tp_format("%s", terms->purpose);
	link->peer_name = tp_format("%s", peer->name);
	link->path_count = terms->cluster->path_count;
	link->is_dialler = tp_peer_is_dialler(terms->cluster);
	link->ticker = event_new(loop, -1, EV_PERSIST, tick, link);
	link->tls = tp_peer_tls_create(terms, error);
	tp_fail(&link->trouble, "member %s has not %s yet", peer->name,
		link->is_dialler ? "answered" : "called");

	bool is_ready = link->tls != NULL;

	for (unsigned i = 0; i < link->path_count && is_ready; i++) {
		link->paths[i].link = link;
		link->paths[i].own = terms->cluster->self->addresses[i];
		link->paths[i].peer = peer->addresses[i];
		is_ready = link->is_dialler || listen_on(link, &link->paths[i], error);
	}
	if (!is_ready) {
		tp_peer_link_destroy(link);
		return NULL;
	}
	signal(SIGPIPE, SIG_IGN);
	evtimer_add(link->ticker, &(struct timeval){.tv_usec = TP_PEER_TICK_MS * 1000L});
	tick(-1, 0, link);
	return link;
}

void tp_peer_link_destroy(struct tp_peer_link *link)
{
	if (!link)
		return;
	for (unsigned i = 0; i < SLOTS; i++)
		vacate(&link->slots[i]);
	for (unsigned i = 0; i < link->path_count; i++) {
		if (!link->paths[i].listener)
			continue;

		int socket = event_get_fd(link->paths[i].listener);

		event_free(link->paths[i].listener);
		close(socket);
	}
	event_free(link->ticker);
	tp_peer_tls_destroy(link->tls);
	free(link->purpose);
	free(link->peer_name);
	free(link);
}

void tp_peer_link_send(struct tp_peer_link *link, uint8_t kind, struct tp_bytes message)
{
	if (link->open)
		tp_peer_connection_send(link->open->connection, kind, message);
}

size_t tp_peer_link_backlog(const struct tp_peer_link *link)
{
	return link->open ? tp_peer_connection_backlog(link->open->connection) : 0;
}

void tp_peer_link_pause(struct tp_peer_link *link, bool is_paused)
{
	link->is_paused = is_paused;
	if (link->open)
		tp_peer_connection_pause(link->open->connection, is_paused);
}

void tp_peer_link_reset(struct tp_peer_link *link, const char *why)
{
	if (link->open)
		tp_peer_connection_fail(link->open->connection, why);
}

struct tp_peer_link_state tp_peer_link_state(const struct tp_peer_link *link)
{
	if (link->open)
		return (struct tp_peer_link_state){.is_open = true, .path = link->open->path};
	return (struct tp_peer_link_state){.trouble = link->trouble.text};
}
