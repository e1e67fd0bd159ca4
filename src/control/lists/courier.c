#include "control/lists/courier.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/replica.h"
#include "ipc/clock.h"

#include <stdlib.h>

enum {
	RETRY_US = 100000,
	REFUSAL_PAUSE_MS = 5000,
	DATAPLANE_TIMEOUT_MS = 60000,
};

struct tp_courier {
	struct tp_control *control;
	struct event *retry;
	/* The keys of both name lists. */
	json_t *owed;
	json_t *refused; /* When the data plane last refused each that it has not taken since. */
};

struct errand {
	struct tp_courier *courier;
	char *key;
	bool is_early; /* The data plane runs an older revision, which may lack the feed. */
	tp_delivery_callback *done;
	void *context;
};

static bool is_feed(const char *list)
{
	return *list != '/';
}

static void owe(struct tp_courier *courier, const char *key)
{
	json_object_set_new(courier->owed, key, json_true());
	evtimer_add(courier->retry, &(struct timeval){.tv_usec = RETRY_US});
}

static void end_errand(const struct tp_rpc_answer *answer, void *argument)
{
	struct errand *errand = argument;
	bool must_repeat = errand->is_early || answer->code == TP_RPC_UNAVAILABLE;
	struct tp_delivery delivery = {
		.is_applied = answer->result != NULL,
		.ended = json_integer_value(json_object_get(answer->result, "ended")),
		.refusal = answer->result || must_repeat ? NULL : answer->error.text,
	};
	json_t *refused = errand->courier->refused;
	bool is_news = !json_object_get(refused, errand->key);

	if (delivery.refusal)
		json_object_set_new(refused, errand->key,
				    json_integer((json_int_t)tp_shared_clock_ms()));
	else
		json_object_del(refused, errand->key);
	if (must_repeat || delivery.refusal)
		owe(errand->courier, errand->key);
	if (errand->done)
		errand->done(&delivery, errand->context);
	else if (delivery.refusal && is_news)
		tp_log("turnpike-dp did not take a stored list: %s", delivery.refusal);
	free(errand->key);
	free(errand);
}

void tp_courier_deliver(struct tp_courier *courier, const char *list, tp_delivery_callback *done,
			void *context)
{
	struct tp_control *control = courier->control;
	struct tp_dataplane_health health = tp_control_health(control);
	struct errand *errand = tp_allocate(1, sizeof(*errand));
	const char *feed = is_feed(list) ? list : NULL;
	struct tp_rpc_request request = {feed ? "feeds.reload" : list + 1,
					 json_pack("{ss*}", "name", feed), DATAPLANE_TIMEOUT_MS};

	*errand = (struct errand){
		.courier = courier,
		.key = tp_format("%s", list),
		.is_early = feed && health.revision != control->head.revision,
		.done = done,
		.context = context,
	};
	if (health.state == TP_DATAPLANE_FORWARDING)
		tp_rpc_client_call(control->dataplane, request, end_errand, errand);
	else
		end_errand(&(struct tp_rpc_answer){.code = TP_RPC_UNAVAILABLE}, errand);
	json_decref(request.params);
}

static bool is_pausing(const struct tp_courier *courier, const char *key)
{
	const json_t *refusal = json_object_get(courier->refused, key);

	return refusal &&
	       tp_shared_clock_ms() - (uint64_t)json_integer_value(refusal) < REFUSAL_PAUSE_MS;
}

static bool is_declared(const struct tp_control *control, const char *feed)
{
	return json_object_get(json_object_get(control->head.document, "feeds"), feed) != NULL;
}

static void retry(evutil_socket_t fd, short what, void *argument)
{
	struct tp_courier *courier = argument;
	struct tp_dataplane_health health = tp_control_health(courier->control);
	bool is_ready = health.state == TP_DATAPLANE_FORWARDING;
	bool is_current = health.revision == courier->control->head.revision;
	json_t *owed = courier->owed, *unused;
	const char *key;

	(void)fd, (void)what;
	courier->owed = json_object();
	json_object_foreach (owed, key, unused) {
		if (is_feed(key) && is_current && !is_declared(courier->control, key))
			json_object_del(courier->refused, key);
		else if (is_ready && (is_current || !is_feed(key)) && !is_pausing(courier, key))
			tp_courier_deliver(courier, key, NULL, NULL);
		else
			owe(courier, key);
	}
	json_decref(owed);
}

struct tp_courier *tp_courier_create(struct event_base *loop, struct tp_control *control)
{
	struct tp_courier *courier = tp_allocate(1, sizeof(*courier));

	*courier = (struct tp_courier){control, evtimer_new(loop, retry, courier), json_object(),
				       json_object()};
	return courier;
}

void tp_courier_destroy(struct tp_courier *courier)
{
	event_free(courier->retry);
	json_decref(courier->owed);
	json_decref(courier->refused);
	free(courier);
}

void tp_delivery_log(const struct tp_delivery *delivery, const char *change)
{
	if (delivery->is_applied)
		tp_log("%s; sessions ended: %lld", change, delivery->ended);
	else
		tp_log("%s; not yet in force: %s", change,
		       delivery->refusal ? delivery->refusal : "turnpike-dp is not ready");
}

void tp_delivery_answer(const struct tp_delivery *delivery, struct tp_control *control,
			const char *item, struct tp_rpc_call *call, json_t *result)
{
	json_object_set_new(result, "applied", json_boolean(delivery->is_applied));
	json_object_set_new(result, "ended", json_integer(delivery->ended));
	if (delivery->refusal)
		tp_rpc_refuse(call, TP_RPC_FAILED, "the change is stored, but not in force: %s",
			      delivery->refusal);
	else
		tp_replica_reply(control->replica, item, call, json_incref(result));
}
