#include "base/heap.h"
#include "control/cluster/shared_set.h"
#include "control/cluster/topics.h"
#include "ipc/clock.h"
#include "ipc/json_text.h"

#include <string.h>

enum {
	INTERVAL_US = 250000,
	WAIT_MS = 4000,
};

struct tp_replica_wait {
	TAILQ_ENTRY(tp_replica_wait) link;
	char *item;
	uint64_t until_ms;
	unsigned losses;
	tp_replica_callback *done;
	void *context;
};

static bool is_config(const char *item)
{
	return strcmp(item, TP_CONFIG_ITEM) == 0;
}

bool tp_replica_is_active(const struct tp_replica *replica)
{
	return replica && (replica->is_linked ||
			   (replica->control->head.is_valid &&
			    json_object_get(replica->control->head.document, "cluster")));
}

unsigned tp_replica_member(const struct tp_replica *replica)
{
	return replica ? replica->member : 0;
}

static bool find_trouble(const struct tp_replica *replica, struct tp_error *trouble)
{
	*trouble = replica->trouble;
	return trouble->text[0] || tp_exchange_trouble(replica->exchange, trouble);
}

json_t *tp_replica_report(const struct tp_replica *replica)
{
	struct tp_error trouble;

	if (!tp_replica_is_active(replica))
		return NULL;
	return json_pack("{sb sb so?}", "connected", tp_exchange_is_connected(replica->exchange),
			 "in-sync", tp_exchange_is_agreed(replica->exchange, NULL), "trouble",
			 find_trouble(replica, &trouble) ? tp_json_string(trouble.text) : NULL);
}

/* Waiting for the peer */

/* Returns whether the wait is over, and leaves `warning` empty if it has ended well. */
static bool judge(const struct tp_replica *replica, const struct tp_replica_wait *wait,
		  struct tp_error *warning)
{
	const struct tp_shared_set *set = tp_set_topic_find(replica, wait->item);
	bool is_known = !set || set->open_scans == 0;
	const char *refusal = tp_exchange_refusal(replica->exchange, wait->item);
	struct tp_error trouble;

	if (is_config(wait->item) && wait->losses != replica->config.losses)
		tp_fail(warning,
			"member %s changed the configuration at the same time, and " TP_LOSS_WORDS,
			replica->peer_name);
	else if (is_known && tp_exchange_is_agreed(replica->exchange, wait->item))
		return true;
	else if (!tp_exchange_is_connected(replica->exchange))
		tp_fail(warning, "the other member gets this change once it is connected (%s)",
			find_trouble(replica, &trouble) ? trouble.text : "there is no link");
	else if (is_known && refusal)
		tp_fail(warning, "member %s refuses this change, and will try it again: %s",
			replica->peer_name, refusal);
	else if (tp_shared_clock_ms() >= wait->until_ms)
		tp_fail(warning, "member %s is still taking this change", replica->peer_name);
	return warning->text[0] != '\0';
}

static void end_waits(void *argument)
{
	struct tp_replica *replica = argument;

	for (struct tp_replica_wait *wait = TAILQ_FIRST(&replica->waits), *next; wait;
	     wait = next) {
		struct tp_error warning = {0};

		next = TAILQ_NEXT(wait, link);
		if (!judge(replica, wait, &warning))
			continue;
		TAILQ_REMOVE(&replica->waits, wait, link);
		wait->done(warning.text[0] ? warning.text : NULL, wait->context);
		free(wait->item);
		free(wait);
	}
}

void tp_replica_await(struct tp_replica *replica, const char *item, tp_replica_callback *done,
		      void *context)
{
	if (replica->control->is_stopping) {
		done("the other member gets this change once turnpiked runs again", context);
		return;
	}

	struct tp_replica_wait *wait = tp_allocate(1, sizeof(*wait));

	*wait = (struct tp_replica_wait){
		.item = tp_format("%s", item),
		.until_ms = tp_shared_clock_ms() + WAIT_MS,
		.losses = replica->config.losses,
		.done = done,
		.context = context,
	};
	TAILQ_INSERT_TAIL(&replica->waits, wait, link);
	tp_exchange_review(replica->exchange);
}

void tp_replica_annotate(json_t *result, const char *warning)
{
	json_object_set_new(result, "peer", json_string(warning ? "pending" : "applied"));
	if (!warning)
		return;
	if (!json_object_get(result, "warnings"))
		json_object_set_new(result, "warnings", json_array());
	json_array_append_new(json_object_get(result, "warnings"), tp_json_string(warning));
}

struct reply {
	struct tp_rpc_call *call;
	json_t *result;
};

static void send_reply(const char *warning, void *argument)
{
	struct reply *reply = argument;

	tp_replica_annotate(reply->result, warning);
	tp_rpc_reply(reply->call, reply->result);
	free(reply);
}

void tp_replica_reply(struct tp_replica *replica, const char *item, struct tp_rpc_call *call,
		      json_t *result)
{
	if (!tp_replica_is_active(replica)) {
		tp_rpc_reply(call, result);
		return;
	}

	struct reply *reply = tp_allocate(1, sizeof(*reply));

	*reply = (struct reply){call, result};
	tp_replica_await(replica, item, send_reply, reply);
}

/* The exchange's user */

static json_t *list_versions(void *argument)
{
	const struct tp_replica *replica = argument;
	json_t *versions = json_object();

	if (replica->config.is_open)
		json_object_set_new(versions, TP_CONFIG_ITEM,
				    tp_version_to_json(replica->config.version));
	for (size_t i = 0; i < TP_SHARED_SETS; i++) {
		const struct tp_shared_set *set = replica->control->sets[i];

		if (set->is_known)
			json_object_set_new(versions, set->item, json_integer(set->digest));
	}
	tp_feed_topic_list(replica, versions);
	return versions;
}

/* A set has a digest for its version, and no order as a whole: each member merges the other's. */
static bool wants(const char *item, const json_t *own, const json_t *peers)
{
	(void)item;
	return json_is_integer(own) ||
	       tp_version_is_newer(tp_version_from_json(peers), tp_version_from_json(own));
}

static void pack(void *replica, struct tp_parcel *parcel)
{
	if (is_config(parcel->key))
		tp_config_topic_pack(replica, parcel);
	else if (tp_set_topic_find(replica, parcel->key))
		tp_set_topic_pack(replica, parcel);
	else
		tp_feed_topic_pack(replica, parcel);
}

static void unpack(void *replica, struct tp_parcel *parcel)
{
	if (is_config(parcel->key))
		tp_config_topic_unpack(replica, parcel);
	else if (tp_set_topic_find(replica, parcel->key))
		tp_set_topic_unpack(replica, parcel);
	else
		tp_feed_topic_unpack(replica, parcel);
}

/* The whole */

static void after_review(void *argument)
{
	struct tp_replica *replica = argument;

	end_waits(replica);
	tp_membership_follow(replica);
	if (tp_replica_is_active(replica)) {
		if (!evtimer_pending(replica->timer, NULL))
			evtimer_add(replica->timer, &(struct timeval){.tv_usec = INTERVAL_US});
		tp_config_topic_open(replica);
	}
	for (size_t i = 0; i < TP_SHARED_SETS; i++) {
		struct tp_shared_set *set = replica->control->sets[i];

		if (!tp_replica_is_active(replica))
			set->is_known = false;
		else if (!set->is_known && set->open_scans == 0)
			tp_replica_note_set(replica, set);
	}
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	const struct tp_replica *replica = argument;

	(void)fd, (void)what;
	tp_exchange_review(replica->exchange);
}

struct tp_replica *tp_replica_create(struct event_base *loop, struct tp_control *control)
{
	struct tp_replica *replica = tp_allocate(1, sizeof(*replica));
	struct tp_exchange_user user = {replica, list_versions, wants,       pack,
					unpack,  end_waits,     after_review};

	replica->control = control;
	replica->exchange = tp_exchange_create(loop, user);
	replica->timer = evtimer_new(loop, on_timer, replica);
	TAILQ_INIT(&replica->waits);
	after_review(replica);
	return replica;
}

void tp_replica_stop(struct tp_replica *replica)
{
	if (!replica)
		return;
	tp_exchange_unlink(replica->exchange);
	end_waits(replica);
}

void tp_replica_destroy(struct tp_replica *replica)
{
	if (!replica)
		return;
	tp_exchange_destroy(replica->exchange);
	event_free(replica->timer);
	json_decref(replica->config.head.document);
	free(replica->peer_name);
	explicit_bzero(&replica->linked, sizeof(replica->linked));
	free(replica);
}
