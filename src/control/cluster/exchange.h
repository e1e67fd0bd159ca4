/* Brings named items to the same version on two members. Each sends a summary of its versions
 * whenever that changes, and fetches from the other what it lacks. No operation is ever sent, so a
 * lost connection or a restart needs no recovery. */
#pragma once

#include "control/cluster/parcel.h"
#include "ipc/peer_link.h"

struct tp_exchange;

struct tp_exchange_user {
	void *context;
	json_t *(*versions)(void *context); /* A new object, with a version for each key. */
	/* Whether the peer's version, which differs, is worth fetching. */
	bool (*wants)(const char *key, const json_t *own, const json_t *peers);
	void (*pack)(void *context, struct tp_parcel *parcel);
	void (*unpack)(void *context, struct tp_parcel *parcel);
	/* After either, the answers below may have changed. Only the second may touch the link. */
	void (*heard)(void *context);
	void (*reviewed)(void *context);
};

struct tp_exchange *tp_exchange_create(struct event_base *loop, struct tp_exchange_user user);
/* Its user must have returned every parcel. */
void tp_exchange_destroy(struct tp_exchange *exchange);

/* Ends the link that it has. `cluster` has a `self`. */
bool tp_exchange_link(struct tp_exchange *exchange, const struct tp_cluster_config *cluster,
		      const struct tp_cluster_key *key, struct tp_error *error);
void tp_exchange_unlink(struct tp_exchange *exchange);
/* Looks at the versions soon, from the loop. Call it after a change, and now and then. */
void tp_exchange_review(struct tp_exchange *exchange);

bool tp_exchange_is_connected(const struct tp_exchange *exchange);
/* Without a key, it asks about every item. */
bool tp_exchange_is_agreed(const struct tp_exchange *exchange, const char *key);
/* Why the peer refuses this member's version, or NULL. */
const char *tp_exchange_refusal(const struct tp_exchange *exchange, const char *key);
/* Returns whether it has found something wrong with the link or with any item. */
bool tp_exchange_trouble(const struct tp_exchange *exchange, struct tp_error *trouble);
