#include "control/cluster/exchange.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/outbox.h"
#include "ipc/clock.h"
#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	MOST_PARCEL_BYTES = 1 << 30,
	FIRST_REST_MS = 1000,
	LONGEST_REST_MS = 30000,
};

/* An item that is being fetched, or was in vain. */
struct fetch {
	TAILQ_ENTRY(fetch) link;
	struct tp_exchange *exchange;
	char *key;
	enum {
		RESTING,
		ARRIVING,
		UNPACKING,
	} state;
	struct tp_parcel *parcel; /* Unless it rests. */
	json_t *version; /* The peer's, at the last attempt. */
	unsigned rest_ms;
	uint64_t not_before_ms;
	struct tp_error refusal;
};

struct tp_exchange {
	struct event_base *loop;
	struct tp_exchange_user user;
	struct event *review;
	struct tp_peer_link *link;
	char *peer_name;
	uint64_t connection; /* Counts their ends, to tell a parcel that comes too late. */
	json_t *own, *told, *heard; /* Versions, and the summaries of this connection. */
	TAILQ_HEAD(, fetch) fetches;
	struct tp_outbox outbox;
};

static json_t *peers_versions(const struct tp_exchange *exchange)
{
	return json_object_get(exchange->heard, "versions");
}

/* Fetching */

static struct fetch *find_fetch(const struct tp_exchange *exchange, const char *key)
{
	struct fetch *fetch = TAILQ_FIRST(&exchange->fetches);

	while (fetch && strcmp(fetch->key, key) != 0)
		fetch = TAILQ_NEXT(fetch, link);
	return fetch;
}

static bool is_wanted(const struct tp_exchange *exchange, const char *key)
{
	json_t *own = json_object_get(exchange->own, key);
	json_t *peers = json_object_get(peers_versions(exchange), key);

	return own && peers && !json_equal(own, peers) && exchange->user.wants(key, own, peers);
}

static void drop_needless_fetches(struct tp_exchange *exchange)
{
	struct fetch *next = TAILQ_FIRST(&exchange->fetches);

	TAILQ_INIT(&exchange->fetches);
	for (struct fetch *fetch = next; fetch; fetch = next) {
		next = TAILQ_NEXT(fetch, link);
		if (fetch->state == UNPACKING || (fetch->state == ARRIVING && exchange->heard) ||
		    is_wanted(exchange, fetch->key)) {
			TAILQ_INSERT_TAIL(&exchange->fetches, fetch, link);
			continue;
		}
		tp_parcel_destroy(fetch->parcel);
		json_decref(fetch->version);
		free(fetch->key);
		free(fetch);
	}
}

static void end_attempt(struct tp_parcel *parcel)
{
	struct fetch *fetch = parcel->owner;

	if (tp_parcel_has_failed(parcel) && strcmp(parcel->error.text, fetch->refusal.text) != 0)
		tp_log("cluster: cannot take %s from member %s yet: %s", fetch->key,
		       fetch->exchange->peer_name, parcel->error.text);
	fetch->refusal = parcel->error;
	fetch->state = RESTING;
	fetch->not_before_ms = tp_shared_clock_ms() + fetch->rest_ms;
	fetch->rest_ms = MIN(2 * fetch->rest_ms, LONGEST_REST_MS);
	fetch->parcel = NULL;
	tp_parcel_destroy(parcel);
	tp_exchange_review(fetch->exchange);
}

static void fetch_if_due(struct tp_exchange *exchange, const char *key, json_t *version)
{
	struct fetch *fetch = find_fetch(exchange, key);

	if (!fetch) {
		fetch = tp_allocate(1, sizeof(*fetch));
		fetch->exchange = exchange;
		fetch->key = tp_format("%s", key);
		TAILQ_INSERT_TAIL(&exchange->fetches, fetch, link);
	}
	if (fetch->state != RESTING)
		return;
	if (!json_equal(fetch->version, version)) {
		json_decref(fetch->version);
		fetch->version = json_incref(version);
		fetch->rest_ms = FIRST_REST_MS;
		fetch->refusal.text[0] = '\0';
	} else if (tp_shared_clock_ms() < fetch->not_before_ms) {
		return;
	}
	fetch->state = ARRIVING;
	fetch->parcel = tp_parcel_create(key);
	fetch->parcel->owner = fetch;
	fetch->parcel->done = end_attempt;
	tp_send_about(exchange->link, TP_EXCHANGE_WANT, key, (struct tp_bytes){0});
}

static void take_piece(struct tp_parcel *parcel, struct tp_bytes piece)
{
	parcel->size += piece.size;
	if (!tp_parcel_has_failed(parcel) &&
	    (parcel->size > MOST_PARCEL_BYTES ||
	     fwrite(piece.data, 1, piece.size, parcel->file) != piece.size))
		tp_fail(&parcel->error, "it does not fit in memory");
}

static void take_end(struct fetch *fetch, struct tp_bytes fault)
{
	struct tp_exchange_user *user = &fetch->exchange->user;
	struct tp_parcel *parcel = fetch->parcel;

	if (fault.size > 0)
		tp_fail(&parcel->error, "it could not be sent: %.*s", (int)fault.size, fault.data);
	if (!tp_parcel_has_failed(parcel) && fseeko(parcel->file, 0, SEEK_SET) != 0)
		tp_fail(&parcel->error, "it does not fit in memory");
	fetch->state = UNPACKING;
	if (tp_parcel_has_failed(parcel))
		end_attempt(parcel);
	else
		user->unpack(user->context, parcel);
}

/* Serving */

static void pump(void *argument)
{
	struct tp_exchange *exchange = argument;

	tp_outbox_pump(&exchange->outbox, exchange->link);
}

static void after_packing(struct tp_parcel *parcel)
{
	struct tp_exchange *exchange = parcel->owner;

	if (parcel->connection != exchange->connection) {
		tp_parcel_destroy(parcel);
		return;
	}
	tp_outbox_add(&exchange->outbox, parcel);
	pump(exchange);
}

static void serve(struct tp_exchange *exchange, const char *key)
{
	struct tp_parcel *parcel = tp_parcel_create(key);

	parcel->owner = exchange;
	parcel->connection = exchange->connection;
	parcel->done = after_packing;
	if (tp_parcel_has_failed(parcel))
		after_packing(parcel);
	else
		exchange->user.pack(exchange->user.context, parcel);
}

/* Summaries */

/* An item keeps the version that it had until its new state is in force. */
static void take_stock(struct tp_exchange *exchange)
{
	json_t *own = exchange->user.versions(exchange->user.context);
	const struct fetch *fetch;

	TAILQ_FOREACH(fetch, &exchange->fetches, link)
	if (fetch->state == UNPACKING)
		json_object_set(own, fetch->key, json_object_get(exchange->own, fetch->key));
	json_decref(exchange->own);
	exchange->own = own;
}

static void tell(struct tp_exchange *exchange)
{
	json_t *refusals = json_object();
	json_t *summary = json_pack("{sO so}", "versions", exchange->own, "refusals", refusals);
	const struct fetch *fetch;

	TAILQ_FOREACH(fetch, &exchange->fetches, link)
	if (fetch->refusal.text[0])
		json_object_set_new(refusals, fetch->key,
				    json_pack("{sO so}", "version", fetch->version, "why",
					      tp_json_string(fetch->refusal.text)));
	if (!json_equal(summary, exchange->told)) {
		char *text = json_dumps(summary, JSON_COMPACT);

		tp_peer_link_send(exchange->link, TP_EXCHANGE_SUMMARY,
				  (struct tp_bytes){(const uint8_t *)text, strlen(text)});
		free(text);
	}
	json_decref(exchange->told);
	exchange->told = summary;
}

static void review(evutil_socket_t fd, short what, void *argument)
{
	struct tp_exchange *exchange = argument;
	const char *key;
	json_t *version;

	(void)fd, (void)what;
	take_stock(exchange);
	drop_needless_fetches(exchange);
	json_object_foreach (peers_versions(exchange), key, version)
		if (is_wanted(exchange, key))
			fetch_if_due(exchange, key, version);
	if (tp_exchange_is_connected(exchange))
		tell(exchange);
	exchange->user.reviewed(exchange->user.context);
}

void tp_exchange_review(struct tp_exchange *exchange)
{
	evtimer_add(exchange->review, &(struct timeval){0});
}

/* The link */

static bool hear(struct tp_exchange *exchange, struct tp_bytes text)
{
	json_decref(exchange->heard);
	exchange->heard = json_loadb((const char *)text.data, text.size, 0, NULL);
	/* At once, because a peer that has taken a new key hangs up right after saying so. */
	take_stock(exchange);
	exchange->user.heard(exchange->user.context);
	tp_exchange_review(exchange);
	return json_is_object(peers_versions(exchange));
}

static bool take_message(struct tp_exchange *exchange, uint8_t kind, struct tp_bytes message)
{
	if (kind == TP_EXCHANGE_SUMMARY)
		return hear(exchange, message);
	if (!memchr(message.data, '\0', message.size))
		return false;

	const char *key = (const char *)message.data;
	struct tp_bytes rest = tp_bytes_after(message, strlen(key) + 1);
	struct fetch *fetch = find_fetch(exchange, key);
	bool is_awaited = fetch && fetch->state == ARRIVING;

	if (kind == TP_EXCHANGE_WANT)
		serve(exchange, key);
	else if (kind == TP_EXCHANGE_PIECE && is_awaited)
		take_piece(fetch->parcel, rest);
	else if (kind == TP_EXCHANGE_END && is_awaited)
		take_end(fetch, rest);
	else
		return false;
	return true;
}

static void on_received(void *argument, uint8_t kind, struct tp_bytes message)
{
	struct tp_exchange *exchange = argument;

	if (!take_message(exchange, kind, message))
		tp_peer_link_reset(exchange->link, "it sent a message that makes no sense");
}

static void start_afresh(void *argument)
{
	struct tp_exchange *exchange = argument;

	exchange->connection++;
	json_decref(exchange->told);
	json_decref(exchange->heard);
	exchange->told = NULL;
	exchange->heard = NULL;
	drop_needless_fetches(exchange);
	tp_outbox_clear(&exchange->outbox);
	tp_exchange_review(exchange);
}

void tp_exchange_unlink(struct tp_exchange *exchange)
{
	tp_peer_link_destroy(exchange->link);
	exchange->link = NULL;
	start_afresh(exchange);
}

bool tp_exchange_link(struct tp_exchange *exchange, const struct tp_cluster_config *cluster,
		      const struct tp_cluster_key *key, struct tp_error *error)
{
	struct tp_peer_link_terms terms = {
		.cluster = cluster,
		.key = key,
		.purpose = "control/1",
		.port = (uint16_t)(cluster->port + 1),
		.context = exchange,
		.opened = start_afresh,
		.closed = start_afresh,
		.received = on_received,
		.drained = pump,
	};

	tp_exchange_unlink(exchange);
	free(exchange->peer_name);
	exchange->peer_name = tp_format("%s", tp_cluster_peer(cluster)->name);
	exchange->link = tp_peer_link_create(exchange->loop, &terms, error);
	return exchange->link != NULL;
}

/* Questions */

bool tp_exchange_is_connected(const struct tp_exchange *exchange)
{
	return exchange->link && tp_peer_link_state(exchange->link).is_open;
}

bool tp_exchange_is_agreed(const struct tp_exchange *exchange, const char *key)
{
	json_t *own = exchange->own, *peers = peers_versions(exchange);

	if (!key)
		return json_equal(own, peers);
	return json_equal(json_object_get(own, key), json_object_get(peers, key));
}

const char *tp_exchange_refusal(const struct tp_exchange *exchange, const char *key)
{
	json_t *refusal = json_object_get(json_object_get(exchange->heard, "refusals"), key);

	if (!json_equal(json_object_get(refusal, "version"), json_object_get(exchange->own, key)))
		return NULL;
	return json_string_value(json_object_get(refusal, "why"));
}

bool tp_exchange_trouble(const struct tp_exchange *exchange, struct tp_error *trouble)
{
	const char *key;
	json_t *unused;

	if (exchange->link && !tp_exchange_is_connected(exchange))
		return !tp_fail(trouble, "%s", tp_peer_link_state(exchange->link).trouble);
	json_object_foreach (exchange->own, key, unused) {
		const struct fetch *fetch = find_fetch(exchange, key);
		const char *refusal = tp_exchange_refusal(exchange, key);

		if (refusal)
			return !tp_fail(trouble, "member %s refuses %s: %s", exchange->peer_name,
					key, refusal);
		if (fetch && fetch->refusal.text[0])
			return !tp_fail(trouble, "cannot take %s from member %s: %s", key,
					exchange->peer_name, fetch->refusal.text);
	}
	return false;
}

struct tp_exchange *tp_exchange_create(struct event_base *loop, struct tp_exchange_user user)
{
	struct tp_exchange *exchange = tp_allocate(1, sizeof(*exchange));

	exchange->loop = loop;
	exchange->user = user;
	exchange->review = evtimer_new(loop, review, exchange);
	TAILQ_INIT(&exchange->fetches);
	TAILQ_INIT(&exchange->outbox);
	return exchange;
}

void tp_exchange_destroy(struct tp_exchange *exchange)
{
	tp_exchange_unlink(exchange);
	event_free(exchange->review);
	json_decref(exchange->own);
	free(exchange->peer_name);
	free(exchange);
}
