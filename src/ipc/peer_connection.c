#include "ipc/peer_connection.h"

#include "base/heap.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	HEADER_BYTES = 4,
	RECORD_BYTES = 16 << 10,
	BYTES_IN_A_TURN = 512 << 10, /* Each way. Then the loop's other events have theirs. */
	KEPT_BUFFER_BYTES = 4 << 20,
	DIAL_TICKS = 5,
	HANDSHAKE_TICKS = 20,
	SILENT_TICKS = 10,
	IDLE_TICKS = 2,
};

/* The bytes from `start` to `end` wait. */
struct queue {
	uint8_t *bytes;
	size_t start, end, capacity;
};

struct tp_peer_connection {
	const struct tp_peer_connection_handlers *handlers;
	void *context;
	int socket;
	SSL *session;
	struct event *readable, *writable;
	struct event *turn; /* A timer, so that the loop polls before it runs. */
	struct queue input, output;
	bool is_proven, is_paused;
	bool owes_drained;
	unsigned silent_ticks, idle_ticks;
	struct tp_error fault; /* Empty until it has failed. */
};

static size_t size_of(const struct queue *queue)
{
	return queue->end - queue->start;
}

/* Moves no more bytes than have been taken since the last move. They may be tunnels' keys. */
static uint8_t *make_room(struct queue *queue, size_t size)
{
	if (queue->start > 0 && queue->start >= size_of(queue)) {
		memmove(queue->bytes, queue->bytes + queue->start, size_of(queue));
		queue->end -= queue->start;
		queue->start = 0;
	}
	queue->bytes = tp_grow_wiped(queue->bytes, &queue->capacity, queue->end + size);
	return queue->bytes + queue->end;
}

static bool has_failed(const struct tp_peer_connection *connection)
{
	return connection->fault.text[0] != '\0';
}

static void ask_for_turn(struct tp_peer_connection *connection)
{
	if (!evtimer_pending(connection->turn, NULL))
		evtimer_add(connection->turn, &(struct timeval){0});
}

void tp_peer_connection_fail(struct tp_peer_connection *connection, const char *why)
{
	if (!has_failed(connection))
		tp_fail(&connection->fault, "%s", *why ? why : "it was reset");
	ask_for_turn(connection);
}

/* OpenSSL judges a call by both, whoever left something there. */
static void forget_errors(void)
{
	ERR_clear_error();
	errno = 0;
}

/* For a call to OpenSSL that did not succeed. */
static void wait_or_fail(struct tp_peer_connection *connection, int result)
{
	int system_error = errno, code = SSL_get_error(connection->session, result);

	if (code == SSL_ERROR_WANT_WRITE)
		event_add(connection->writable, NULL);
	else if (code != SSL_ERROR_WANT_READ)
		tp_peer_connection_fail(
			connection, tp_peer_tls_explain(connection->session, code, system_error));
}

static void shake_hands(struct tp_peer_connection *connection)
{
	forget_errors();

	int result = SSL_do_handshake(connection->session);

	if (result != 1) {
		wait_or_fail(connection, result);
	} else if (!SSL_session_reused(connection->session)) {
		tp_peer_connection_fail(connection, "it did not prove that it has the key");
	} else {
		connection->is_proven = true;
		connection->silent_ticks = 0;
		connection->handlers->proven(connection->context);
	}
}

static bool is_receiving(const struct tp_peer_connection *connection)
{
	return !connection->is_paused && !has_failed(connection);
}

static void deliver(struct tp_peer_connection *connection)
{
	struct queue *input = &connection->input;

	while (is_receiving(connection) && size_of(input) >= HEADER_BYTES) {
		const uint8_t *header = input->bytes + input->start;
		struct tp_bytes message = {header + HEADER_BYTES,
					   (size_t)header[1] << 16 | header[2] << 8 | header[3]};

		if (message.size > TP_PEER_LARGEST_MESSAGE) {
			tp_peer_connection_fail(connection, "it sent a message that is too large");
			return;
		}
		if (size_of(input) < HEADER_BYTES + message.size)
			return;
		input->start += HEADER_BYTES + message.size;
		if (header[0] != 0)
			connection->handlers->received(connection->context, header[0], message);
	}
}

static void receive(struct tp_peer_connection *connection)
{
	size_t total = 0, count;

	for (deliver(connection); is_receiving(connection); deliver(connection)) {
		if (total >= BYTES_IN_A_TURN) {
			ask_for_turn(
				connection); /* OpenSSL may hold what the socket no longer does. */
			return;
		}

		uint8_t *room = make_room(&connection->input, RECORD_BYTES);

		forget_errors();
		if (!SSL_read_ex(connection->session, room, RECORD_BYTES, &count)) {
			wait_or_fail(connection, 0);
			return;
		}
		connection->input.end += count;
		connection->silent_ticks = 0;
		total += count;
	}
}

static void transmit(struct tp_peer_connection *connection, size_t most)
{
	struct queue *output = &connection->output;
	size_t count;

	for (size_t total = 0; size_of(output) > 0 && !has_failed(connection); total += count) {
		if (total >= most) {
			ask_for_turn(connection);
			return;
		}
		forget_errors();
		if (!SSL_write_ex(connection->session, output->bytes + output->start,
				  size_of(output), &count)) {
			wait_or_fail(connection, 0);
			return;
		}
		output->start += count;
		connection->idle_ticks = 0;
	}
}

static void report_if_drained(struct tp_peer_connection *connection)
{
	if (!connection->owes_drained || size_of(&connection->output) > 0 || has_failed(connection))
		return;
	if (connection->output.capacity > KEPT_BUFFER_BYTES) {
		tp_free_wiped(connection->output.bytes);
		connection->output = (struct queue){0};
	}
	connection->owes_drained = false;
	connection->handlers->drained(connection->context);
}

static void take_turn(evutil_socket_t fd, short what, void *argument)
{
	struct tp_peer_connection *connection = argument;

	(void)fd, (void)what;
	if (!connection->is_proven && !has_failed(connection))
		shake_hands(connection);
	if (connection->is_proven) {
		receive(connection);
		transmit(connection, BYTES_IN_A_TURN);
		report_if_drained(connection);
	}
	if (has_failed(connection)) {
		struct tp_error fault = connection->fault;

		connection->handlers->ended(connection->context, fault.text);
	}
}

static void enqueue(struct tp_peer_connection *connection, uint8_t kind, struct tp_bytes message)
{
	uint8_t header[HEADER_BYTES] = {kind, (uint8_t)(message.size >> 16),
					(uint8_t)(message.size >> 8), (uint8_t)message.size};
	uint8_t *room = make_room(&connection->output, HEADER_BYTES + message.size);

	memcpy(room, header, HEADER_BYTES);
	if (message.size > 0)
		memcpy(room + HEADER_BYTES, message.data, message.size);
	connection->output.end += HEADER_BYTES + message.size;
	if (!event_pending(connection->writable, EV_WRITE, NULL))
		ask_for_turn(connection);
}

void tp_peer_connection_send(struct tp_peer_connection *connection, uint8_t kind,
			     struct tp_bytes message)
{
	if (message.size > TP_PEER_LARGEST_MESSAGE)
		tp_peer_connection_fail(connection, "a message for it was too large");
	if (has_failed(connection))
		return;
	enqueue(connection, kind, message);
	connection->owes_drained = true;
}

void tp_peer_connection_tick(struct tp_peer_connection *connection)
{
	connection->silent_ticks += !connection->is_paused;
	if (!connection->is_proven) {
		bool is_dialling = !SSL_is_server(connection->session) &&
				   BIO_number_written(SSL_get_wbio(connection->session)) == 0;

		if (connection->silent_ticks >= (is_dialling ? DIAL_TICKS : HANDSHAKE_TICKS))
			tp_peer_connection_fail(connection, "it does not answer");
	} else if (connection->silent_ticks > SILENT_TICKS) {
		tp_peer_connection_fail(connection, "it fell silent");
	} else if (++connection->idle_ticks >= IDLE_TICKS && size_of(&connection->output) == 0) {
		enqueue(connection, 0, (struct tp_bytes){0});
		connection->owes_drained = true; /* Its user may have seen it as a backlog. */
	}
}

size_t tp_peer_connection_backlog(const struct tp_peer_connection *connection)
{
	return size_of(&connection->output);
}

void tp_peer_connection_pause(struct tp_peer_connection *connection, bool is_paused)
{
	if (is_paused == connection->is_paused)
		return;
	connection->is_paused = is_paused;
	if (is_paused) {
		event_del(connection->readable);
	} else {
		event_add(connection->readable, NULL);
		ask_for_turn(connection);
	}
}

struct tp_peer_connection *
tp_peer_connection_create(struct event_base *loop, struct tp_peer_tls *tls, int socket,
			  const struct tp_peer_connection_handlers *handlers, void *context)
{
	SSL *session = tp_peer_tls_begin(tls, socket);

	if (!session) {
		close(socket);
		return NULL;
	}

	struct tp_peer_connection *connection = tp_allocate(1, sizeof(*connection));

	connection->handlers = handlers;
	connection->context = context;
	connection->socket = socket;
	connection->session = session;
	connection->readable = event_new(loop, socket, EV_READ | EV_PERSIST, take_turn, connection);
	connection->writable = event_new(loop, socket, EV_WRITE, take_turn, connection);
	connection->turn = evtimer_new(loop, take_turn, connection);
	event_add(connection->readable, NULL);
	event_add(connection->writable, NULL);
	return connection;
}

void tp_peer_connection_destroy(struct tp_peer_connection *connection)
{
	transmit(connection, SIZE_MAX);
	event_free(connection->readable);
	event_free(connection->writable);
	event_free(connection->turn);
	SSL_free(connection->session);
	close(connection->socket);
	tp_free_wiped(connection->input.bytes);
	tp_free_wiped(connection->output.bytes);
	free(connection);
}
