/* An input is what a client sends to the control socket. Its calls are followed as far as they
 * change nothing: a change to its preview by the data plane, and a question to its answer. */
#include "base/heap.h"
#include "config/schema.h"
#include "config/store.h"
#include "control/commit.h"
#include "control/methods.h"
#include "fuzz/dataplane.h"
#include "fuzz/input.h"
#include "fuzz/json_mutator.h"
#include "ipc/line_reader.h"
#include "ipc/rpc_exchange.h"

#include <stdlib.h>

enum {
	LINE_BYTES = 3000, /* Within the reach of an input. */
};

static struct tp_rpc_method *served;
static struct tp_head head;
static struct event *wake;

static void draft(struct tp_rpc_call *call, enum tp_change_kind kind, json_t *params)
{
	struct tp_change change = {kind, scratch_folder(), params, .head = tp_head_share(&head)};

	tp_change_draft(&change);
	if (change.preparation)
		dataplane_preview(change.preparation);
	tp_change_conclude(&change);
	tp_outcome_send(&change.outcome, call);
}

static void handle(struct tp_rpc_call *call, json_t *params, UNUSED void *context)
{
	const struct tp_method *method = tp_methods;
	struct tp_error error;

	while (method->name != tp_rpc_call_method(call))
		method++;
	if (!tp_parameters_check(method->parameters, params, &error))
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "%s", error.text);
	else if (method->handle == tp_handle_change)
		draft(call, method->change, params);
	else
		dataplane_answer(call, params);
}

static void check_answer(const json_t *answer)
{
	const json_t *error = json_object_get(answer, "error");

	assert_int_equal(json_object_size(answer), 3);
	assert_non_null(json_object_get(answer, "id"));
	assert_true(json_is_object(json_object_get(answer, "result")) ||
		    json_string_length(json_object_get(error, "message")) > 0);
}

/* A line gets one line of JSON, unless it has only notifications. */
static void serve(struct evbuffer *line)
{
	struct tp_rpc_exchange exchange = {served, .sharing = &(struct tp_rpc_sharing){0},
					   .output = evbuffer_new(), .wake = wake};

	tp_rpc_exchange_begin(&exchange, line);
	while (exchange.requests)
		tp_rpc_exchange_start_call(&exchange);

	char *text = evbuffer_readln(exchange.output, NULL, EVBUFFER_EOL_LF);
	json_t *answers = text ? json_loads(text, 0, NULL) : json_array();

	assert_int_equal(evbuffer_get_length(exchange.output), 0);
	if (!json_is_array(answers))
		check_answer(answers);
	for (size_t i = 0; i < json_array_size(answers); i++)
		check_answer(json_array_get(answers, i));
	json_decref(answers);
	free(text);
	evbuffer_free(exchange.output);
}

/* Returns the lines, among which a refused one stands as a bare "!". */
static struct evbuffer *read_lines(struct input input, size_t piece_size)
{
	struct tp_line_reader reader = {evbuffer_new(), LINE_BYTES};
	struct evbuffer *arrived = evbuffer_new(), *lines = evbuffer_new();

	for (bool has_ended = false; !has_ended;) {
		struct input piece = take_bytes(&input, piece_size);

		has_ended = input.size == 0;
		evbuffer_add(arrived, piece.bytes, piece.size);
		evbuffer_add(arrived, "\n", has_ended);
		for (enum tp_line_result result;
		     (result = tp_line_read(&reader, arrived)) != TP_LINE_UNFINISHED;) {
			evbuffer_add_buffer(lines, reader.line);
			evbuffer_add_printf(lines, "%s\n", result == TP_LINE_READY ? "" : "!");
		}
	}
	evbuffer_free(arrived);
	evbuffer_free(reader.line);
	return lines;
}

static void store_config(void)
{
	json_t *document = json_load_file("conf/dmz.json", 0, NULL);
	struct tp_error error;

	assert_int_equal(tp_store_add(scratch_folder(), document, &error), 1);
	tp_head_refresh(&head, scratch_folder());
	assert_true(head.is_valid);
	learn_words(document);
}

void fuzz_start(void)
{
	size_t count = 0;

	while (tp_methods[count].name)
		count++;
	served = tp_allocate(count + 1, sizeof(*served));
	for (size_t i = 0; i < count; i++) {
		served[i] = (struct tp_rpc_method){tp_methods[i].name, .handle = handle};
		learn_words(json_string(tp_methods[i].name));
		learn_words(tp_parameters_describe(tp_methods[i].parameters));
	}
	learn_words(tp_config_schema());
	wake = evtimer_new(event_base_new(), NULL, NULL);
	store_config();
	dataplane_start();
}

/* How the bytes arrive makes no difference to the lines. */
void fuzz_one(struct input input)
{
	struct evbuffer *lines = read_lines(input, input.size), *line = evbuffer_new();
	struct evbuffer *same = read_lines(input, input.size % 61 + 1);
	struct input rest = {evbuffer_pullup(lines, -1), evbuffer_get_length(lines)};

	assert_int_equal(rest.size, evbuffer_get_length(same));
	assert_memory_equal(rest.bytes, evbuffer_pullup(same, -1), rest.size);
	while (rest.size > 0) {
		struct input next = take_until(&rest, '\n');

		evbuffer_add(line, next.bytes, next.size);
		serve(line);
	}
	evbuffer_free(line);
	evbuffer_free(same);
	evbuffer_free(lines);
}
