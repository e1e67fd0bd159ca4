#include "pipeline/links/mirror.h"

static void let_go(struct tp_mirror_end *end, uint64_t now_ms)
{
	*end = (struct tp_mirror_end){.excused_until_ms = now_ms + TP_MIRROR_PATIENCE_MS};
}

void tp_mirror_decide(struct tp_mirror_end *ends[2], const bool is_up[2], uint64_t now_ms)
{
	for (unsigned own = 0; own < 2; own++) {
		struct tp_mirror_end *end = ends[own], *other = ends[!own];

		if (is_up[own])
			end->excused_until_ms = 0;
		/* Both are held if a commit has joined the ends of two wires. */
		if (end->is_held && (is_up[!own] || other->is_held))
			let_go(end, now_ms);
		else if (is_up[own] && !is_up[!own] && !other->is_held &&
			 now_ms >= other->excused_until_ms)
			end->is_held = true;
	}
}
