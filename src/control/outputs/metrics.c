#include "control/outputs/metrics.h"

#include "base/heap.h"
#include "control/outputs/exposition.h"
#include "control/web/http.h"
#include "ipc/clock.h"

#include <stdlib.h>

enum {
	DEADLINE_MS = 1000,
	ROUND_INTERVAL_MS = 5000, /* Anyone may scrape, and must not keep the data plane busy. */
	MAX_WAITING_SCRAPES = 16,
	MAX_CONNECTIONS = 64,
};

/* The data plane answers one at a time, so the one that walks the sessions comes last. */
static const char *const methods[] = {"ports.list", "interfaces.list", "countries.get",
				      "tenants.list", "pools.list"};

/* One set of calls. It frees itself with the last answer, which may outlive its owner. */
struct round {
	struct tp_metrics *owner;
	json_t *lists;
	unsigned open_calls, answers;
};

struct tp_metrics {
	struct tp_http *http;
	struct tp_rpc_client *dataplane;
	tp_metrics_source *source;
	void *context;
	struct round *round; /* NULL unless scrapes wait. */
	json_t *lists; /* The latest round's, with "complete". */
	uint64_t next_round_ms;
	struct evhttp_request *scrapes[MAX_WAITING_SCRAPES];
	unsigned scrape_count;
};

static void send_page(struct evhttp_request *request, struct evbuffer *page)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
	evhttp_add_header(headers, "Connection", "close");
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), page);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void answer_scrapes(struct tp_metrics *metrics)
{
	json_t *reports = metrics->source(metrics->context);
	struct evbuffer *page = evbuffer_new();

	json_object_update(reports, metrics->lists);
	tp_exposition_write(page, reports);
	while (metrics->scrape_count > 0)
		send_page(metrics->scrapes[--metrics->scrape_count], page);
	evbuffer_free(page);
	json_decref(reports);
}

static void end_round(struct tp_metrics *metrics)
{
	struct round *round = metrics->round;

	json_decref(metrics->lists);
	metrics->lists = json_incref(round->lists);
	json_object_set_new(metrics->lists, "complete",
			    json_boolean(round->answers == TP_COUNT(methods)));
	round->owner = NULL;
	metrics->round = NULL;
	answer_scrapes(metrics);
}

static void on_answer(const struct tp_rpc_answer *answer, void *argument)
{
	struct round *round = argument;

	if (answer->result && json_object_update(round->lists, answer->result) == 0)
		round->answers++;
	if (--round->open_calls > 0)
		return;
	if (round->owner)
		end_round(round->owner);
	json_decref(round->lists);
	free(round);
}

static void start_round(struct tp_metrics *metrics)
{
	struct round *round = tp_allocate(1, sizeof(*round));

	*round = (struct round){metrics, json_object(), .open_calls = TP_COUNT(methods)};
	metrics->round = round;
	metrics->next_round_ms = tp_shared_clock_ms() + ROUND_INTERVAL_MS;
	for (size_t i = 0; i < TP_COUNT(methods); i++) {
		struct tp_rpc_request request = {.method = methods[i], .timeout_ms = DEADLINE_MS};

		tp_rpc_client_call(metrics->dataplane, request, on_answer, round);
	}
}

static void on_scrape(struct evhttp_request *request, void *argument)
{
	struct tp_metrics *metrics = argument;

	if (metrics->scrape_count == MAX_WAITING_SCRAPES) {
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	metrics->scrapes[metrics->scrape_count++] = request;
	if (metrics->round)
		return;
	if (tp_shared_clock_ms() < metrics->next_round_ms)
		answer_scrapes(metrics);
	else
		start_round(metrics);
}

struct tp_metrics *tp_metrics_create(struct event_base *loop, struct tp_rpc_client *dataplane,
				     tp_metrics_source *source, void *context)
{
	struct tp_metrics *metrics = tp_allocate(1, sizeof(*metrics));
	struct tp_http_terms terms = {"/metrics", on_scrape, metrics, MAX_CONNECTIONS,
				      .most_per_address = MAX_CONNECTIONS};

	metrics->http = tp_http_create(loop, terms);
	metrics->dataplane = dataplane;
	metrics->source = source;
	metrics->context = context;
	return metrics;
}

void tp_metrics_destroy(struct tp_metrics *metrics)
{
	if (metrics->round)
		end_round(metrics);
	json_decref(metrics->lists);
	tp_http_destroy(metrics->http);
	free(metrics);
}

void tp_metrics_configure(struct tp_metrics *metrics, const json_t *section)
{
	struct tp_endpoint endpoint = tp_endpoint_of(section, "127.0.0.1", 0);

	tp_http_listen(metrics->http, &endpoint);
}

json_t *tp_metrics_report(const struct tp_metrics *metrics)
{
	return tp_http_report(metrics->http);
}
