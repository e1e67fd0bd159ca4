#include "pipeline/ike/vici_client.h"

#include "base/heap.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct question {
	STAILQ_ENTRY(question) link;
	struct tp_vici_topic topic;
	char subject[];
};

struct tp_vici_client {
	struct bufferevent *stream;
	STAILQ_HEAD(, question) questions;
	size_t pending;
	tp_vici_reader *read;
	void *context;
};

static struct question *take_question(struct tp_vici_client *client)
{
	struct question *question = STAILQ_FIRST(&client->questions);

	STAILQ_REMOVE_HEAD(&client->questions, link);
	client->pending--;
	return question;
}

static void answer(struct tp_vici_client *client, struct tp_bytes packet)
{
	struct question *question = take_question(client);
	struct tp_error error;

	if (question->topic.connection != 0)
		client->read(client->context, &question->topic,
			     tp_vici_read_outcome(packet, &error) ? NULL : error.text);
	free(question);
}

static void read_responses(struct bufferevent *stream, void *context)
{
	struct tp_vici_client *client = context;
	struct evbuffer *input = bufferevent_get_input(stream);
	uint32_t length;

	while (client->pending > 0 &&
	       evbuffer_copyout(input, &length, sizeof(length)) == sizeof(length)) {
		size_t size = sizeof(length) + ntohl(length);
		struct tp_bytes whole = {evbuffer_pullup(input, (ev_ssize_t)size), size};

		if (!whole.data)
			return;
		answer(client, tp_bytes_after(whole, sizeof(length)));
		evbuffer_drain(input, size);
	}
}

struct tp_vici_client *tp_vici_client_create(struct event_base *loop, int socket,
					     tp_vici_reader *read, void *context)
{
	struct tp_vici_client *client = tp_allocate(1, sizeof(*client));

	client->stream = bufferevent_socket_new(loop, socket, BEV_OPT_CLOSE_ON_FREE);
	client->read = read;
	client->context = context;
	STAILQ_INIT(&client->questions);
	bufferevent_setcb(client->stream, read_responses, NULL, NULL, client);
	bufferevent_setwatermark(client->stream, EV_READ, 0, TP_VICI_LARGEST_PACKET);
	bufferevent_enable(client->stream, EV_READ);
	return client;
}

void tp_vici_client_destroy(struct tp_vici_client *client)
{
	while (client->pending > 0)
		free(take_question(client));
	bufferevent_free(client->stream);
	free(client);
}

static void wipe_sent(const void *bytes, size_t size, void *unused)
{
	(void)size, (void)unused;
	tp_free_wiped((void *)bytes);
}

void tp_vici_send(struct tp_vici_client *client, struct tp_vici_request request,
		  struct tp_vici_topic topic)
{
	const char *subject = topic.subject ?: "";
	struct question *question = tp_allocate(1, sizeof(*question) + strlen(subject) + 1);
	struct evbuffer *output = bufferevent_get_output(client->stream);
	uint32_t length = htonl((uint32_t)request.size);

	question->topic = topic;
	question->topic.subject = memcpy(question->subject, subject, strlen(subject) + 1);
	STAILQ_INSERT_TAIL(&client->questions, question, link);
	client->pending++;
	evbuffer_add(output, &length, sizeof(length));
	evbuffer_add_reference(output, request.bytes, request.size, wipe_sent, NULL);
}

size_t tp_vici_pending(const struct tp_vici_client *client)
{
	return client->pending;
}
