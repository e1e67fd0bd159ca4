/* Takes up the sessions and expectations of another process, on a slow core. Each is decided on
 * afresh, as in a commit, so nothing gets in that this firewall's own configuration forbids. */
#pragma once

#include "pipeline/slow.h"
#include "sync/record.h"

/* The session that has the replica's client and server here, on whichever core, or 0. Any reader of
 * the table may ask. */
tp_session_id tp_adopt_find(const struct tp_pipeline *pipeline, const struct tp_replica *replica);
/* Whether that session is the same one, and not another on the same ports. */
bool tp_adopt_is_same(const struct tp_pipeline *pipeline, tp_session_id id,
		      const struct tp_replica *replica);

/* Opens a session for a record with a replica. 0 means that it is refused. */
tp_session_id tp_adopt(struct tp_slow *core, const struct tp_record *record);
/* Brings the same session up to date, while no express core has its packets. False means that it
 * has state that cannot be changed in place, and has to be adopted anew. */
bool tp_adopt_update(struct tp_slow *core, tp_session_id id, const struct tp_replica *replica);

/* A promise with an `id` of 0 means that it is refused. */
struct tp_promise tp_adopt_expectation(struct tp_slow *core,
				       const struct tp_portable_expectation *portable);
