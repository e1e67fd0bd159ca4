#include "ipc/rpc_errand.h"

#include "base/heap.h"
#include "ipc/line_reader.h"
#include "ipc/rpc_exchange.h"

#include <stdlib.h>
#include <string.h>

struct tp_rpc_errand {
	struct tp_rpc_errand_terms terms;
	struct tp_rpc_exchange exchange;
};

void tp_rpc_errand_abandon(struct tp_rpc_errand *errand)
{
	tp_rpc_exchange_abandon(&errand->exchange);
	event_free(errand->exchange.wake);
	evbuffer_free(errand->exchange.output);
	free(errand);
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct tp_rpc_errand *errand = argument;
	struct tp_rpc_exchange *exchange = &errand->exchange;
	size_t size = evbuffer_get_length(exchange->output);

	(void)fd, (void)what;
	if (tp_rpc_exchange_is_busy(exchange))
		return;
	if (exchange->requests && size <= errand->terms.most_answer_bytes) {
		tp_rpc_exchange_start_call(exchange);
		return;
	}
	if (exchange->requests) {
		evbuffer_drain(exchange->output, size);
		tp_rpc_exchange_refuse_line(exchange, TP_RPC_INVALID_REQUEST,
					    "the answers of a batch are at most %zu MiB; only its "
					    "first %zu calls were made",
					    errand->terms.most_answer_bytes >> 20,
					    exchange->started);
	}
	errand->terms.done(exchange->output, errand->terms.argument);
	tp_rpc_errand_abandon(errand);
}

/* To JSON a carriage return is all that a line feed is: blank outside a string, and wrong inside.
 */
static void make_one_line(struct evbuffer *message)
{
	size_t size = evbuffer_get_length(message);
	unsigned char *bytes = evbuffer_pullup(message, -1);

	for (unsigned char *at = bytes;
	     size > 0 && (at = memchr(at, '\n', size - (size_t)(at - bytes)));)
		*at = '\r';
	evbuffer_add(message, "\n", 1);
}

static void begin(struct tp_rpc_exchange *exchange, struct evbuffer *message, size_t most_bytes)
{
	struct tp_line_reader reader = {.line = evbuffer_new(), .max_bytes = most_bytes};
	enum tp_line_result result = TP_LINE_TOO_LONG;

	if (evbuffer_get_length(message) <= most_bytes) {
		make_one_line(message);
		result = tp_line_read(&reader, message);
	}
	if (result == TP_LINE_READY)
		tp_rpc_exchange_begin(exchange, reader.line);
	else if (result == TP_LINE_UNFINISHED)
		tp_rpc_exchange_refuse_line(exchange, TP_RPC_PARSE_ERROR, "the request is empty");
	else
		tp_rpc_exchange_refuse_line(
			exchange, TP_RPC_INVALID_REQUEST,
			"a request is at most %zu bytes long and %d levels deep", most_bytes,
			TP_RPC_MAX_DEPTH);
	evbuffer_drain(message, evbuffer_get_length(message));
	evbuffer_free(reader.line);
}

struct tp_rpc_errand *tp_rpc_errand_start(struct event_base *loop, struct tp_rpc_errand_terms terms,
					  struct evbuffer *message)
{
	struct tp_rpc_errand *errand = tp_allocate(1, sizeof(*errand));

	errand->terms = terms;
	errand->exchange = (struct tp_rpc_exchange){
		.methods = terms.methods,
		.context = terms.context,
		.sharing = &errand->terms.sharing,
		.peer = terms.peer,
		.output = evbuffer_new(),
		.wake = evtimer_new(loop, on_wake, errand),
	};
	begin(&errand->exchange, message, terms.most_bytes);
	return errand;
}
