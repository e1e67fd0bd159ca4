#include "control/users/doorman.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/feed_use.h"
#include "ipc/door.h"
#include "ipc/socket.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
	INTERVAL_US = 200000,
	PATIENCE_S = 5,
	FAILURES_BEFORE_MESSAGE = 25,
};

struct tp_doorman {
	struct event_base *loop;
	struct tp_users *users;
	struct tp_http *http;
	struct tp_tls *tls;
	struct event *timer, *answer; /* The second is NULL unless it has asked. */
	struct tp_dataplane_health asked;
	bool is_listening;
	unsigned failures; /* In a row. */
};

static void hang_up(struct tp_doorman *doorman)
{
	if (!doorman->answer)
		return;

	int connection = event_get_fd(doorman->answer);

	event_free(doorman->answer);
	close(connection);
	doorman->answer = NULL;
}

/* ENODEV is the configuration's doing, which its commit has warned of. */
static void note_failure(struct tp_doorman *doorman, int cause)
{
	if (cause != ENODEV && ++doorman->failures == FAILURES_BEFORE_MESSAGE)
		tp_log("the sign-in page cannot listen, and will keep trying: %s", strerror(cause));
}

static void on_answer(evutil_socket_t connection, short what, void *argument)
{
	struct tp_doorman *doorman = argument;
	int door = tp_door_take(connection);

	(void)what;
	doorman->is_listening = door >= 0 && tp_http_listen_on(doorman->http, door);
	if (doorman->is_listening)
		doorman->failures = 0;
	else
		note_failure(doorman, errno);
	hang_up(doorman);
}

static void close_door(struct tp_doorman *doorman)
{
	hang_up(doorman);
	doorman->is_listening = tp_http_listen_on(doorman->http, -1);
}

static void ask(struct tp_doorman *doorman)
{
	int connection = tp_socket_connect(doorman->users->control->state_dir, TP_DOOR_SOCKET);

	if (connection < 0) {
		note_failure(doorman, errno);
		return;
	}
	doorman->answer = event_new(doorman->loop, connection, EV_READ, on_answer, doorman);
	event_add(doorman->answer, &(struct timeval){.tv_sec = PATIENCE_S});
}

static bool has_certificate(const struct tp_doorman *doorman)
{
	const struct tp_users *users = doorman->users;

	if (!users->settings.certificate)
		return false;

	char *certificate = tp_list_path(users->control->state_dir, users->settings.certificate);
	char *key = tp_list_path(users->control->state_dir, users->settings.private_key);
	bool is_ready = tp_tls_follow(doorman->tls, certificate, key);

	free(certificate);
	free(key);
	return is_ready;
}

/* Any revision may have changed the port, or made the namespace anew. Asking again costs a moment,
 * and no open connection. */
static void look(evutil_socket_t fd, short what, void *argument)
{
	struct tp_doorman *doorman = argument;

	(void)fd, (void)what;
	if (!has_certificate(doorman)) {
		close_door(doorman);
		return;
	}

	struct tp_dataplane_health health = tp_control_health(doorman->users->control);

	if (health.state != TP_DATAPLANE_FORWARDING)
		return;
	if (health.pid != doorman->asked.pid || health.revision != doorman->asked.revision)
		close_door(doorman);
	doorman->asked = health;
	if (!doorman->is_listening && !doorman->answer)
		ask(doorman);
}

struct tp_doorman *tp_doorman_create(struct event_base *loop, struct tp_users *users,
				     struct tp_http *http, struct tp_tls *tls)
{
	struct tp_doorman *doorman = tp_allocate(1, sizeof(*doorman));

	*doorman = (struct tp_doorman){loop, users, http, tls,
				       .timer = event_new(loop, -1, EV_PERSIST, look, doorman)};
	evtimer_add(doorman->timer, &(struct timeval){.tv_usec = INTERVAL_US});
	return doorman;
}

void tp_doorman_destroy(struct tp_doorman *doorman)
{
	close_door(doorman);
	event_free(doorman->timer);
	free(doorman);
}
