#include "pipeline/cluster/courier.h"

#include "base/heap.h"
#include "base/log.h"

#include <pthread.h>
#include <stdlib.h>

enum {
	/* Changes gather for so long, in which a short connection makes one record. */
	TICK_US = 2000,
	/* After a tick with so many records they gather for longer, which makes fewer of them. */
	MANY_RECORDS = 128,
	RESTING_TICKS = 3,
	MOST_BACKLOG = 256 << 10,
	STEPS_AT_ONCE = 16,
};

struct tp_courier {
	struct tp_pipeline *pipeline;
	struct tp_clock clock;
	struct tp_replication *replication;
	struct event_base *loop;
	struct event *tick;
	struct tp_peer_link *link;
	pthread_t thread;
	const struct tp_cluster_counters *counters;
	bool has_more;
	unsigned ticks_to_rest;
	uint64_t changes_logged;

	bool must_stop;
	pthread_mutex_t lock; /* For the rest. */
	bool is_connected, is_to_verify;
	struct tp_error trouble;
	json_t *verdict;
};

static void send_message(void *context, uint8_t kind, struct tp_bytes message)
{
	tp_peer_link_send(((struct tp_courier *)context)->link, kind, message);
}

static void on_opened(void *context)
{
	tp_replication_connect(((struct tp_courier *)context)->replication, true);
}

static void on_closed(void *context)
{
	tp_replication_connect(((struct tp_courier *)context)->replication, false);
}

static void on_received(void *context, uint8_t kind, struct tp_bytes message)
{
	struct tp_courier *courier = context;

	if (!tp_replication_receive(courier->replication, kind, message,
				    tp_clock_ms(courier->clock)))
		tp_peer_link_reset(courier->link, "the peer sent a message that makes no sense");
	else if (tp_replication_is_congested(courier->replication))
		tp_peer_link_pause(courier->link, true);
}

static void step(struct tp_courier *courier)
{
	courier->has_more = true;
	for (unsigned i = 0; i < STEPS_AT_ONCE && courier->has_more &&
			     tp_peer_link_backlog(courier->link) < MOST_BACKLOG;
	     i++)
		courier->has_more =
			tp_replication_step(courier->replication, tp_clock_ms(courier->clock));
}

/* A master that is handing over does not rest. */
static void step_unless_resting(struct tp_courier *courier)
{
	uint64_t sent = courier->counters->records_sent;

	if (courier->ticks_to_rest > 0 && tp_load(courier->pipeline->stance) == TP_STANCE_MASTER) {
		courier->ticks_to_rest--;
		return;
	}
	step(courier);
	if (!courier->has_more && courier->counters->records_sent - sent >= MANY_RECORDS)
		courier->ticks_to_rest = RESTING_TICKS;
}

static void on_drained(void *context)
{
	struct tp_courier *courier = context;

	if (courier->has_more)
		step(courier);
}

static void trade_with_others(struct tp_courier *courier)
{
	struct tp_peer_link_state link = tp_peer_link_state(courier->link);

	pthread_mutex_lock(&courier->lock);
	courier->is_connected = link.is_open;
	if (strcmp(courier->trouble.text, link.trouble ?: "") != 0)
		tp_fail(&courier->trouble, "%s", link.trouble ?: "");
	if (courier->is_to_verify)
		tp_replication_verify(courier->replication);
	courier->is_to_verify = false;
	courier->verdict = courier->verdict ?: tp_replication_take_verdict(courier->replication);
	pthread_mutex_unlock(&courier->lock);
}

/* Here, because neither the election nor a packet core may wait for the log. */
static void log_role(struct tp_courier *courier)
{
	const struct tp_cluster_state *state = courier->pipeline->cluster;

	while (courier->changes_logged != tp_observe(state->role_changes)) {
		struct tp_role_change change =
			state->history[courier->changes_logged++ % TP_ROLE_HISTORY];

		tp_log("cluster: %s is now the %s. %s", state->member,
		       tp_stance_name(change.stance), tp_cause_text(change.cause));
	}
}

static void on_tick(evutil_socket_t unused, short events, void *context)
{
	struct tp_courier *courier = context;

	(void)unused, (void)events;
	if (tp_load(courier->must_stop))
		event_base_loopbreak(courier->loop);
	tp_peer_link_pause(courier->link, tp_replication_is_congested(courier->replication));
	trade_with_others(courier);
	step_unless_resting(courier);
	log_role(courier);
}

static void *run(void *context)
{
	pthread_setname_np(pthread_self(), "replication");
	event_base_dispatch(((struct tp_courier *)context)->loop);
	return NULL;
}

static struct event_base *create_loop(void)
{
	struct event_config *config = event_config_new();

	event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER);

	struct event_base *loop = event_base_new_with_config(config);

	event_config_free(config);
	return loop;
}

static void destroy(struct tp_courier *courier)
{
	if (courier->link)
		tp_peer_link_destroy(courier->link);
	event_free(courier->tick);
	event_base_free(courier->loop);
	tp_replication_destroy(courier->replication);
	json_decref(courier->verdict);
	free(courier);
}

struct tp_courier *tp_courier_start(const struct tp_courier_needs *needs, struct tp_error *error)
{
	const struct tp_cluster_config *cluster = &needs->pipeline->hardware.started_with->cluster;
	struct tp_courier *courier = tp_allocate(1, sizeof(*courier));
	struct tp_dialogue dialogue = {needs->pipeline, needs->counters, 0, courier, send_message};
	struct tp_peer_link_terms terms = {
		.cluster = cluster,
		.key = needs->key,
		.purpose = "sessions/1",
		.port = cluster->port,
		.context = courier,
		.opened = on_opened,
		.closed = on_closed,
		.received = on_received,
		.drained = on_drained,
	};

	*courier = (struct tp_courier){
		.pipeline = needs->pipeline,
		.clock = needs->clock,
		.counters = needs->counters,
		.replication = tp_replication_create(dialogue, needs->has_sessions),
		.loop = create_loop(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	courier->tick = event_new(courier->loop, -1, EV_PERSIST, on_tick, courier);
	event_add(courier->tick, &(struct timeval){.tv_usec = TICK_US});
	courier->link = tp_peer_link_create(courier->loop, &terms, error);
	if (courier->link && pthread_create(&courier->thread, NULL, run, courier) == 0)
		return courier;
	if (courier->link)
		tp_fail(error, "cluster: cannot start a thread");
	destroy(courier);
	return NULL;
}

void tp_courier_stop(struct tp_courier *courier)
{
	if (!courier)
		return;
	tp_store(courier->must_stop, true);
	pthread_join(courier->thread, NULL);
	destroy(courier);
}

enum tp_table_state tp_courier_table(const struct tp_courier *courier, uint64_t now_ms)
{
	return tp_replication_table(courier->replication, now_ms);
}

bool tp_courier_is_connected(struct tp_courier *courier, struct tp_error *trouble)
{
	pthread_mutex_lock(&courier->lock);

	bool is_connected = courier->is_connected;

	*trouble = courier->trouble;
	pthread_mutex_unlock(&courier->lock);
	return is_connected;
}

void tp_courier_verify(struct tp_courier *courier)
{
	pthread_mutex_lock(&courier->lock);
	courier->is_to_verify = true;
	json_decref(courier->verdict);
	courier->verdict = NULL;
	pthread_mutex_unlock(&courier->lock);
}

json_t *tp_courier_take_verdict(struct tp_courier *courier)
{
	pthread_mutex_lock(&courier->lock);

	json_t *verdict = courier->verdict;

	courier->verdict = NULL;
	pthread_mutex_unlock(&courier->lock);
	return verdict;
}
