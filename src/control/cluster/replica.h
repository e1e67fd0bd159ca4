/* Keeps the configuration, the shared sets and the feeds the same on both members of a cluster.
 * docs/cluster-changes.md has the rules. Without a cluster it does nothing.
 *
 * Threads: the loop owns it. What takes long runs on the worker that owns the state in question. */
#pragma once

#include "control/change.h"
#include "control/control.h"

#define TP_CONFIG_ITEM "the configuration"
#define TP_BLOCKS_ITEM "the blocks"
/* In the warning about a change that has lost to the peer's. */
#define TP_LOSS_WORDS "its change has replaced this one"

/* After the head is loaded. */
struct tp_replica *tp_replica_create(struct event_base *loop, struct tp_control *control);
/* Ends the link and every wait. Both take NULL. */
void tp_replica_stop(struct tp_replica *replica);
/* After every worker is drained. */
void tp_replica_destroy(struct tp_replica *replica);

/* Whether changes are to be shared. Takes NULL. */
bool tp_replica_is_active(const struct tp_replica *replica);
/* This member's identifier, or 0 while that is unknown. */
unsigned tp_replica_member(const struct tp_replica *replica);

/* For the holder of the lane of changes, after each change of this member's own. */
void tp_replica_note_change(struct tp_replica *replica, enum tp_change_kind kind);
void tp_replica_note_set(struct tp_replica *replica, struct tp_shared_set *set);

/* `warning` is NULL if the peer has the item as this member does. */
typedef void tp_replica_callback(const char *warning, void *context);

/* Runs `done` once, perhaps at once, and within a few seconds. Only while it is active. */
void tp_replica_await(struct tp_replica *replica, const char *item, tp_replica_callback *done,
		      void *context);
/* Adds "peer" to a change's result, and the warning if there is one. */
void tp_replica_annotate(json_t *result, const char *warning);
/* Answers a call that has changed `item`, once it is known what to say of the peer. Takes the
 * reference to `result`. */
void tp_replica_reply(struct tp_replica *replica, const char *item, struct tp_rpc_call *call,
		      json_t *result);

/* {"connected", "in-sync", "trouble"}, or NULL without a cluster. */
json_t *tp_replica_report(const struct tp_replica *replica);
