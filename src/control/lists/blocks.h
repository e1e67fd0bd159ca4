/* Bars addresses at once, with nothing in the configuration.
 *
 * Threads: a worker of their own reads and writes the stored blocks, one call at a time, so that no
 * commit or long list is ever ahead of a block. The loop keeps a copy only to count them. */
#pragma once

#include "control/methods.h"

struct tp_blocker *tp_blocker_create(struct event_base *loop, struct tp_control *control,
				     struct tp_error *error);
/* Ends the calls that are under way. */
void tp_blocker_stop(struct tp_blocker *blocker);
void tp_blocker_destroy(struct tp_blocker *blocker);

size_t tp_blocker_count(struct tp_blocker *blocker);

struct tp_shared_set *tp_blocker_set(struct tp_blocker *blocker);

tp_handler tp_add_block, tp_remove_block, tp_list_blocks;
