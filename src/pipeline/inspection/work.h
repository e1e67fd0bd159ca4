/* What a session has while inspectors are active. Only this folder sees it. */
#pragma once

#include "inspect/stream.h"
#include "pipeline/inspection/inspector.h"

struct tp_side {
	struct tp_stream stream;
	uint32_t syn, fin; /* Their sequence numbers. */
	bool has_syn, has_fin, is_closed, has_contradicted;
	bool has_rival_syns; /* Its peer has yet to show which of them it took. */
};

struct tp_inspection_work {
	void *states[TP_INSPECTORS];
	struct tp_conversation *conversation;
	struct tp_side sides[TP_DIRECTIONS];
};

/* Those that take part in the rest of a visit. */
static inline tp_inspector_set tp_visit_inspectors(const struct tp_visit *visit)
{
	return visit->inspection->active & ~visit->finished;
}

/* Calls a hook of each of them that has it. */
#define TP_TELL(visit, hook, ...) \
	for (unsigned each = 0; each < TP_INSPECTORS; each++) \
		if (tp_visit_inspectors(visit) >> each & 1 && tp_inspectors[each]->hook) \
	tp_inspectors[each]->hook(visit, (visit)->inspection->work->states[each], ##__VA_ARGS__)

/* Of a set, those that read the payload, and those that read messages. */
tp_inspector_set tp_readers_among(tp_inspector_set inspectors);
tp_inspector_set tp_listeners_among(tp_inspector_set inspectors);

/* Gives readers and listeners what the visit's packet adds. */
void tp_read_packet(struct tp_visit *visit);
/* Gives them what is left, because no more will come. */
void tp_read_to_end(struct tp_visit *visit);
