/* Keeps this member's table and its peer's alike, whatever their roles. Like the pipeline, it knows
 * no socket and no clock.
 *
 * Ownership: one thread, which is a reader of the table during each call. */
#pragma once

#include "pipeline/cluster/dialogue.h"
#include "sync/election.h"

#include <jansson.h>

/* With `has_sessions`, the table has been restored, and the peer is offered what is in it. */
struct tp_replication *tp_replication_create(struct tp_dialogue dialogue, bool has_sessions);
void tp_replication_destroy(struct tp_replication *replication);

void tp_replication_connect(struct tp_replication *replication, bool is_connected);
/* No message may come while this holds. */
bool tp_replication_is_congested(const struct tp_replication *replication);
/* False means that the message is damaged. */
bool tp_replication_receive(struct tp_replication *replication, uint8_t kind,
			    struct tp_bytes message, uint64_t now_ms);
/* Every few milliseconds, and again at once while it returns true and the link has room. */
bool tp_replication_step(struct tp_replication *replication, uint64_t now_ms);

/* Has the standby compare the tables. The result of cluster.verify can be taken once. */
void tp_replication_verify(struct tp_replication *replication);
json_t *tp_replication_take_verdict(struct tp_replication *replication);

/* Any thread may ask. */
enum tp_table_state tp_replication_table(const struct tp_replication *replication, uint64_t now_ms);
