#include "pipeline/ike/channel.h"

#include "base/heap.h"
#include "ipc/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	CONGESTED_BYTES = 4 << 20,
	MESSAGES_PER_TURN = 64,
};

struct parcel {
	STAILQ_ENTRY(parcel) link;
	size_t size;
	uint8_t bytes[];
};

struct tp_keying_channel {
	int socket;
	struct event *readable, *writable;
	STAILQ_HEAD(, parcel) backlog;
	size_t backlog_bytes;
	bool has_ended;
	tp_keying_reader *read;
	void *context;
};

static void read_messages(evutil_socket_t socket, short events, void *context)
{
	struct tp_keying_channel *channel = context;
	struct tp_keying_message message;

	(void)events;
	for (unsigned i = 0; i < MESSAGES_PER_TURN; i++) {
		ssize_t size = recv(socket, &message, sizeof(message), 0);

		if (size < 0 && errno == EAGAIN)
			return;
		if (size < (ssize_t)sizeof(message.header)) {
			channel->has_ended = true;
			event_del(channel->readable);
			return;
		}
		channel->read(channel->context, &message.header,
			      (struct tp_bytes){message.body, size - sizeof(message.header)});
		explicit_bzero(&message, size);
	}
}

static void drop_first(struct tp_keying_channel *channel)
{
	struct parcel *parcel = STAILQ_FIRST(&channel->backlog);

	STAILQ_REMOVE_HEAD(&channel->backlog, link);
	channel->backlog_bytes -= parcel->size;
	tp_free_wiped(parcel);
}

static void write_backlog(evutil_socket_t socket, short events, void *context)
{
	struct tp_keying_channel *channel = context;

	(void)events;
	for (const struct parcel *parcel; (parcel = STAILQ_FIRST(&channel->backlog));) {
		if (send(socket, parcel->bytes, parcel->size, MSG_NOSIGNAL) < 0 &&
		    errno == EAGAIN) {
			event_add(channel->writable, NULL);
			return;
		}
		drop_first(channel);
	}
}

struct tp_keying_channel *tp_keying_open(struct event_base *loop, int socket,
					 tp_keying_reader *read, void *context)
{
	struct tp_keying_channel *channel = tp_allocate(1, sizeof(*channel));

	*channel = (struct tp_keying_channel){
		.socket = socket,
		.readable = event_new(loop, socket, EV_READ | EV_PERSIST, read_messages, channel),
		.writable = event_new(loop, socket, EV_WRITE, write_backlog, channel),
		.read = read,
		.context = context,
	};
	STAILQ_INIT(&channel->backlog);
	event_add(channel->readable, NULL);
	return channel;
}

void tp_keying_close(struct tp_keying_channel *channel)
{
	while (!STAILQ_EMPTY(&channel->backlog))
		drop_first(channel);
	event_free(channel->readable);
	event_free(channel->writable);
	close(channel->socket);
	free(channel);
}

void tp_keying_send(struct tp_keying_channel *channel, const struct tp_keying_header *header,
		    struct tp_bytes body)
{
	struct parcel *parcel = tp_allocate(1, sizeof(*parcel) + sizeof(*header) + body.size);
	bool is_first = STAILQ_EMPTY(&channel->backlog);

	parcel->size = sizeof(*header) + body.size;
	memcpy(parcel->bytes, header, sizeof(*header));
	if (body.size > 0)
		memcpy(parcel->bytes + sizeof(*header), body.data, body.size);
	STAILQ_INSERT_TAIL(&channel->backlog, parcel, link);
	channel->backlog_bytes += parcel->size;
	if (is_first)
		write_backlog(channel->socket, EV_WRITE, channel);
}

bool tp_keying_is_congested(const struct tp_keying_channel *channel)
{
	return channel->backlog_bytes >= CONGESTED_BYTES;
}

bool tp_keying_has_ended(const struct tp_keying_channel *channel)
{
	return channel->has_ended;
}

void tp_keying_drain(struct tp_keying_channel *channel, unsigned most_ms)
{
	uint64_t end_ms = tp_shared_clock_ms() + most_ms;

	for (uint64_t now_ms; !channel->has_ended && (now_ms = tp_shared_clock_ms()) < end_ms;)
		if (poll(&(struct pollfd){channel->socket, POLLIN, 0}, 1, (int)(end_ms - now_ms)) >
		    0)
			read_messages(channel->socket, EV_READ, channel);
}
