/* Undoes one layer of gzip or deflate. The bytes show which it is, whatever the header claims, and
 * a body that turns out not to be compressed is passed on as it is. */
#pragma once

#include "inspect/protocol/reader.h"

struct tp_sink {
	void (*take)(void *context, struct tp_bytes bytes, bool is_last);
	void *context;
};

/* `credit` is how many bytes it may yet produce. NULL is an overflow. */
struct tp_inflater *tp_inflater_create(struct tp_reading *reading, uint64_t *credit,
				       struct tp_sink sink);
void tp_inflater_destroy(struct tp_inflater *inflater);
/* It is a sink itself, so that layers can be stacked. */
struct tp_sink tp_inflater_sink(struct tp_inflater *inflater);
