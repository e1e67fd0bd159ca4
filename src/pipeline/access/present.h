/* Who is signed in, and which schedules run. Both change without a commit, and each change returns
 * once every session obeys it. Housekeeping makes them. */
#pragma once

#include "pipeline/sweep.h"

/* Before a snapshot is published. */
void tp_present_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot);
/* Sets a snapshot's schedules to this time, and leaves sessions alone. */
void tp_schedules_look(struct tp_snapshot *snapshot, int64_t unix_s);

/* These two return how many sessions have ended. */
uint64_t tp_schedules_follow(struct tp_pipeline *pipeline, int64_t unix_s,
			     struct tp_patience patience);
/* Takes `people`, which may be NULL. */
uint64_t tp_people_change(struct tp_pipeline *pipeline, struct tp_people *people,
			  struct tp_patience patience);

/* For any reader of the table: who among `people` has the session's client, or NULL. */
const struct tp_sign_in *tp_session_person(const struct tp_pipeline *pipeline,
					   const struct tp_snapshot *snapshot,
					   const struct tp_people *people, tp_session_id id);
/* Whether its policy asks for a user, and the one that it had has left in the change under way.
 * It then ends, even if the next user would be let in too. */
bool tp_session_has_lost_user(const struct tp_role *role, tp_session_id id);
