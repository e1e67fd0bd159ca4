/* Which end of a wire to hold down, because the other has lost its link.
 *
 * An end that is held down cannot tell whether it would have a link. So only one is ever held, and
 * one that has been let go gets time to come up before it counts as lost. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TP_MIRROR_PATIENCE_MS = 10000 /* Copper takes seconds to negotiate. */
};

/* It starts zeroed. */
struct tp_mirror_end {
	bool is_held;
	uint64_t excused_until_ms;
};

/* `is_up` is false for an end that is held. */
void tp_mirror_decide(struct tp_mirror_end *ends[2], const bool is_up[2], uint64_t now_ms);
