#include "control/users/tether.h"

#include "control/outputs/endpoint.h"
#include "ipc/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Returns an errno value, or 0. It needs the lock, so that no cut comes before the connecting. */
static int start(struct tp_tether *tether, const struct tp_endpoint *endpoint, int type)
{
	if (tether->is_cancelled)
		return ECANCELED;
	tether->socket =
		socket(endpoint->address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	tether->is_open = tether->socket >= 0;
	if (tether->is_open && connect(tether->socket, &endpoint->address.any, endpoint->size) == 0)
		return 0;
	return errno;
}

static int await_connection(int socket, unsigned timeout_s)
{
	int cause = ETIMEDOUT;

	if (poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, (int)timeout_s * 1000) > 0)
		getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof(cause)});
	return cause;
}

bool tp_tether_open(struct tp_tether *tether, const struct tp_account_server *server, int type,
		    unsigned timeout_s, struct tp_error *error)
{
	json_auto_t *none = json_object();
	struct tp_endpoint endpoint = tp_endpoint_of(none, server->address, server->port);

	pthread_mutex_lock(&tether->lock);
	tether->deadline_ms = tp_shared_clock_ms() + (uint64_t)timeout_s * 1000;

	int cause = start(tether, &endpoint, type);

	pthread_mutex_unlock(&tether->lock);
	if (cause == EINPROGRESS)
		cause = await_connection(tether->socket, timeout_s);
	if (cause == 0 && fcntl(tether->socket, F_SETFL, 0) == 0)
		return true;
	tp_tether_close(tether);
	return tp_fail(error, "cannot connect: %s", strerror(cause));
}

void tp_tether_close(struct tp_tether *tether)
{
	pthread_mutex_lock(&tether->lock);
	if (tether->is_open)
		close(tether->socket);
	tether->is_open = false;
	pthread_mutex_unlock(&tether->lock);
}

static bool is_over(const struct tp_tether *tether)
{
	return tether->is_cancelled || tp_shared_clock_ms() >= tether->deadline_ms;
}

bool tp_tether_is_over(struct tp_tether *tether)
{
	pthread_mutex_lock(&tether->lock);

	bool answer = is_over(tether);

	pthread_mutex_unlock(&tether->lock);
	return answer;
}

void tp_tether_cut_if_over(struct tp_tether *tether)
{
	pthread_mutex_lock(&tether->lock);
	if (tether->is_open && is_over(tether))
		shutdown(tether->socket, SHUT_RDWR);
	pthread_mutex_unlock(&tether->lock);
}

void tp_tether_cancel(struct tp_tether *tether)
{
	pthread_mutex_lock(&tether->lock);
	tether->is_cancelled = true;
	pthread_mutex_unlock(&tether->lock);
	tp_tether_cut_if_over(tether);
}
