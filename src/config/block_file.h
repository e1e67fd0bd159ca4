/* What `turnpike block` has barred, as it is stored in DIR/blocks.json. turnpiked alone writes the
 * file, and only when asked for a change, so it may hold blocks that have lapsed.
 *
 * Ownership: whoever reads the blocks clears them. Times are Unix times, in seconds. */
#pragma once

#include "base/address_list.h"
#include "base/error.h"

#include <jansson.h>

enum {
	TP_MAX_BLOCKS = 10000,
};

struct tp_block {
	struct tp_prefix prefix; /* Without host bits. Blocks may overlap. */
	int64_t since;
	int64_t until; /* 0 means for ever. */
};

struct tp_blocks {
	struct tp_block *items;
	size_t count, capacity;
};

/* No file means no blocks. A read that fails leaves `blocks` empty. */
bool tp_blocks_read(const char *state_dir, struct tp_blocks *blocks, struct tp_error *error);
bool tp_blocks_write(const char *state_dir, const struct tp_blocks *blocks, struct tp_error *error);
void tp_blocks_clear(struct tp_blocks *blocks);

void tp_blocks_append(struct tp_blocks *blocks, struct tp_block block);
/* Drops those that end at or before `now`. Returns when the next one ends, or 0 if none does. */
int64_t tp_blocks_lapse(struct tp_blocks *blocks, int64_t now);
/* The caller clears the list. */
struct tp_address_list tp_blocks_to_list(const struct tp_blocks *blocks);
