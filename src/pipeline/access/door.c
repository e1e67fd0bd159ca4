#include "pipeline/access/door.h"

#include "ipc/door.h"
#include "ipc/socket.h"
#include "pipeline/daemon.h"
#include "pipeline/host/namespace.h"
#include "pipeline/host/taps.h"

#include <netinet/in.h>
#include <unistd.h>

static bool bind_to(int door, uint16_t port)
{
	struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};

	return setsockopt(door, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) == 0 &&
	       setsockopt(door, IPPROTO_IPV6, IPV6_V6ONLY, &(int){false}, sizeof(int)) == 0 &&
	       bind(door, (struct sockaddr *)&any, sizeof(any)) == 0;
}

static void answer(evutil_socket_t listener, short events, void *context)
{
	const struct tp_daemon *daemon = context;
	const struct tp_config *config = daemon->pipeline->snapshot->config;
	const struct tp_namespace *space = tp_taps_namespace(daemon->taps, config->host.namespaces);
	int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC), door = -1;

	(void)events;
	if (connection < 0)
		return;
	errno = ENODEV;
	if (space && config->portal.port != 0)
		door = tp_namespace_open_socket(space, AF_INET6, SOCK_STREAM | SOCK_NONBLOCK);
	tp_door_give(connection, door >= 0 && bind_to(door, config->portal.port) ? door : -1);
	if (door >= 0)
		close(door);
	close(connection);
}

struct event *tp_doorman_start(struct tp_daemon *daemon, struct tp_error *error)
{
	int listener = tp_socket_listen(daemon->state_dir, TP_DOOR_SOCKET);

	if (listener < 0) {
		tp_fail(error, "cannot listen on %s/" TP_DOOR_SOCKET ": %s", daemon->state_dir,
			strerror(errno));
		return NULL;
	}

	struct event *doorman =
		event_new(daemon->loop, listener, EV_READ | EV_PERSIST, answer, daemon);

	event_add(doorman, NULL);
	return doorman;
}

void tp_doorman_stop(struct event *doorman)
{
	if (!doorman)
		return;

	int listener = event_get_fd(doorman);

	event_free(doorman);
	close(listener);
}
