/* The queue holds frames, "LENGTH MESSAGE", for either transport. A frame leaves it only when the
 * kernel has all of it, so a new connection always starts with a whole one. */
#include "control/outputs/syslog.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/outputs/endpoint.h"
#include "ipc/eve.h"

#include <ctype.h>
#include <errno.h>
#include <event2/buffer.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	DEFAULT_PORT = 514,
	DEFAULT_FACILITY = 16, /* local0 */
	SEVERITY_WARNING = 4,
	SEVERITY_NOTICE = 5,
	SEVERITY_INFO = 6,
	MAX_QUEUE_BYTES = 4 << 20,
	BYTES_PER_TURN = 256 << 10, /* A backlog must not hold the loop. */
	RETRY_S = 1,
	REFUSAL_SHOWN_S = 60,
	SILENCE_LIMIT_MS = 30000,
};

struct tp_syslog {
	struct event_base *loop;
	struct tp_endpoint collector;
	bool is_stream;
	unsigned facility;
	char host[HOST_NAME_MAX + 1];

	int fd; /* -1 without a socket, and then the two events on it are NULL. */
	struct event *readable, *writable, *timer;
	bool is_connected;
	int failure; /* An errno value, or 0. */

	struct evbuffer *queue;
	size_t sent; /* Bytes of the first frame that this connection has taken. */
	uint64_t waiting, lost; /* Messages. */
};

static unsigned facility_number(const char *name)
{
	static const char *const names[] = {
		"kern",   "user",   "mail",   "daemon",   "auth",   "syslog",        "lpr",
		"news",   "uucp",   "cron",   "authpriv", "ftp",    [16] = "local0", "local1",
		"local2", "local3", "local4", "local5",   "local6", "local7",
	};

	for (unsigned number = 0; name && number < TP_COUNT(names); number++)
		if (names[number] && strcmp(names[number], name) == 0)
			return number;
	return DEFAULT_FACILITY;
}

/* A header's field is printable ASCII without spaces, or "-". */
static void read_host_name(struct tp_syslog *sender)
{
	bool fits = gethostname(sender->host, sizeof(sender->host)) == 0 && sender->host[0];

	for (const char *letter = sender->host; fits && *letter; letter++)
		fits = isgraph((unsigned char)*letter);
	if (!fits)
		memcpy(sender->host, "-", sizeof("-"));
}

static void disconnect(struct tp_syslog *sender)
{
	evtimer_del(sender->timer);
	if (sender->fd < 0)
		return;
	event_free(sender->readable);
	event_free(sender->writable);
	close(sender->fd);
	sender->fd = -1;
	sender->readable = sender->writable = NULL;
	sender->is_connected = false;
	sender->sent = 0;
}

static void note_failure(struct tp_syslog *sender, int cause, time_t next_look_s)
{
	if (sender->failure == 0)
		tp_log("cannot send to syslog at %s: %s", sender->collector.text, strerror(cause));
	sender->failure = cause;
	evtimer_add(sender->timer, &(struct timeval){.tv_sec = next_look_s});
}

static void handle_error(struct tp_syslog *sender, int cause)
{
	if (cause == EAGAIN || cause == EINTR)
		return;
	if (cause == ECONNREFUSED && !sender->is_stream) {
		sender->lost++; /* The answer to an earlier datagram. */
		note_failure(sender, cause, REFUSAL_SHOWN_S);
		return;
	}
	disconnect(sender);
	note_failure(sender, cause, RETRY_S);
}

/* Returns the size of the first frame, and in `prefix` that of its length and space. */
static size_t first_frame(struct tp_syslog *sender, size_t *prefix)
{
	char start[16] = "", *space;

	evbuffer_copyout(sender->queue, start, sizeof(start) - 1);

	size_t length = strtoul(start, &space, 10);

	*prefix = space + 1 - start;
	return *prefix + length;
}

/* Returns the bytes that the kernel took, or -1 with errno. */
static ssize_t send_first_frame(struct tp_syslog *sender, bool more_follow)
{
	size_t prefix, size = first_frame(sender, &prefix);
	size_t from = sender->is_stream ? sender->sent : prefix;
	const unsigned char *frame = evbuffer_pullup(sender->queue, (ssize_t)size);
	int flags = MSG_NOSIGNAL | (sender->is_stream && more_follow ? MSG_MORE : 0);
	ssize_t taken = send(sender->fd, frame + from, size - from, flags);

	if (taken < 0)
		return taken;
	sender->sent = from + taken;
	if (sender->sent == size) {
		evbuffer_drain(sender->queue, size);
		sender->sent = 0;
		sender->waiting--;
	}
	return taken;
}

void tp_syslog_flush(struct tp_syslog *sender)
{
	for (ssize_t total = 0, taken; sender->is_connected && sender->waiting > 0;
	     total += taken) {
		if (total >= BYTES_PER_TURN)
			break;
		taken = send_first_frame(sender, sender->waiting > 1);
		if (taken < 0) {
			handle_error(sender, errno);
			break;
		}
	}
	if (sender->is_connected && sender->waiting > 0)
		event_add(sender->writable, NULL);
}

static void on_writable(evutil_socket_t fd, short what, void *argument)
{
	struct tp_syslog *sender = argument;
	int cause = 0;

	(void)what;
	if (!sender->is_connected) {
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof(cause)});
		if (cause != 0) {
			handle_error(sender, cause);
			return;
		}
		sender->is_connected = true;
		sender->failure = 0;
	}
	tp_syslog_flush(sender);
}

/* A collector has nothing to say. Reading shows that it has gone before a message is wasted. */
static void on_readable(evutil_socket_t fd, short what, void *argument)
{
	struct tp_syslog *sender = argument;
	char ignored[512];
	ssize_t size = recv(fd, ignored, sizeof(ignored), 0);

	(void)what;
	if (size < 0)
		handle_error(sender, errno);
	else if (size == 0 && sender->is_stream)
		handle_error(sender, ECONNRESET);
}

static void connect_to_collector(struct tp_syslog *sender)
{
	const struct tp_endpoint *collector = &sender->collector;
	int type = sender->is_stream ? SOCK_STREAM : SOCK_DGRAM;
	int fd = socket(collector->address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0) {
		note_failure(sender, errno, RETRY_S);
		return;
	}
	sender->fd = fd;
	sender->readable = event_new(sender->loop, fd, EV_READ | EV_PERSIST, on_readable, sender);
	sender->writable = event_new(sender->loop, fd, EV_WRITE, on_writable, sender);
	if (sender->is_stream)
		setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENCE_LIMIT_MS},
			   sizeof(int));
	if (connect(fd, &collector->address.any, collector->size) != 0 && errno != EINPROGRESS) {
		int cause = errno;

		disconnect(sender);
		note_failure(sender, cause, RETRY_S);
		return;
	}
	event_add(sender->readable, NULL);
	event_add(sender->writable, NULL);
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct tp_syslog *sender = argument;

	(void)fd, (void)what;
	if (sender->fd < 0)
		connect_to_collector(sender);
	else
		sender->failure = 0; /* No datagram has been refused for a while. */
}

struct tp_syslog *tp_syslog_create(struct event_base *loop)
{
	struct tp_syslog *sender = tp_allocate(1, sizeof(*sender));

	sender->loop = loop;
	sender->fd = -1;
	sender->timer = evtimer_new(loop, on_timer, sender);
	sender->queue = evbuffer_new();
	return sender;
}

void tp_syslog_destroy(struct tp_syslog *sender)
{
	for (uint64_t before = UINT64_MAX; sender->waiting < before; tp_syslog_flush(sender))
		before = sender->waiting;
	if (sender->waiting > 0)
		tp_log("leaving %ju events unsent to syslog", (uintmax_t)sender->waiting);
	disconnect(sender);
	event_free(sender->timer);
	evbuffer_free(sender->queue);
	free(sender);
}

void tp_syslog_configure(struct tp_syslog *sender, const json_t *section)
{
	struct tp_endpoint collector = tp_endpoint_of(section, NULL, DEFAULT_PORT);
	const char *transport = json_string_value(json_object_get(section, "transport"));
	bool is_stream = transport && strcmp(transport, "tcp") == 0;

	read_host_name(sender);
	sender->facility = facility_number(json_string_value(json_object_get(section, "facility")));
	if (tp_endpoint_equal(&collector, &sender->collector) && is_stream == sender->is_stream)
		return;
	disconnect(sender);
	sender->collector = collector;
	sender->is_stream = is_stream;
	sender->failure = 0;
	if (collector.size > 0) {
		connect_to_collector(sender);
		return;
	}
	evbuffer_drain(sender->queue, evbuffer_get_length(sender->queue));
	sender->lost += sender->waiting;
	sender->waiting = 0;
}

static unsigned severity_of(enum tp_event_kind kind)
{
	if (kind == TP_EVENT_ALARM || kind == TP_EVENT_ALERT || kind == TP_EVENT_OVERLAP ||
	    kind == TP_EVENT_ROLE)
		return SEVERITY_WARNING;
	return kind == TP_EVENT_DENY || kind == TP_EVENT_REJECT || kind == TP_EVENT_FILTER
		       ? SEVERITY_NOTICE
		       : SEVERITY_INFO;
}

void tp_syslog_add_record(struct tp_syslog *sender, struct tp_record record)
{
	if (sender->collector.size == 0)
		return;
	if (evbuffer_get_length(sender->queue) >= MAX_QUEUE_BYTES) {
		sender->lost++;
		return;
	}

	unsigned priority = sender->facility * 8 + record.severity;
	char *message =
		tp_format("<%u>1 %sZ %s turnpike - %s - %s", priority,
			  tp_eve_time(record.time_ms).text, sender->host, record.kind, record.line);

	evbuffer_add_printf(sender->queue, "%zu %s", strlen(message), message);
	sender->waiting++;
	free(message);
}

void tp_syslog_add(struct tp_syslog *sender, const struct tp_event *event, const char *line)
{
	tp_syslog_add_record(sender, (struct tp_record){tp_eve_kind_name(event->kind), line,
							event->time_ms, severity_of(event->kind)});
}

json_t *tp_syslog_report(const struct tp_syslog *sender)
{
	const char *error = sender->failure != 0 ? strerror(sender->failure) : NULL;

	if (!error && evbuffer_get_length(sender->queue) >= MAX_QUEUE_BYTES)
		error = "the collector does not keep up";
	return json_pack("{ss? sI ss?}", "address",
			 sender->collector.size > 0 ? sender->collector.text : NULL, "lost",
			 (json_int_t)sender->lost, "error", error);
}
