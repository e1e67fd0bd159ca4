/* The steps of a story that tell of users, schedules, DSCP and bandwidth. */
#pragma once

#include "pipeline/query/story.h"

/* Before the policy: who has the source, and which earlier policies fail only on a condition. */
void tp_tell_conditions(const struct tp_story *story);
/* For a flow that passes. */
void tp_tell_treatments(const struct tp_story *story);
