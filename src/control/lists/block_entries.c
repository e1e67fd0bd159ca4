#include "control/lists/block_entries.h"

#include "config/block_file.h"
#include "control/cluster/shared_set.h"

#include <stdlib.h>

json_t *tp_block_entries_read(const char *state_dir, struct tp_error *error)
{
	struct tp_blocks blocks;

	if (!tp_blocks_read(state_dir, &blocks, error))
		return NULL;

	json_t *entries = json_object();

	for (size_t i = 0; i < blocks.count; i++) {
		const struct tp_block *block = &blocks.items[i];

		json_object_set_new(
			entries, tp_prefix_text(block->prefix).text,
			json_pack("[II]", (json_int_t)block->since, (json_int_t)block->until));
	}
	tp_blocks_clear(&blocks);
	return entries;
}

static bool read_prefix(const char *key, struct tp_prefix *prefix)
{
	return tp_prefix_parse(key, prefix) && prefix->length > 0 &&
	       prefix->address.value == tp_prefix_first(*prefix);
}

static int oldest_first(const void *a, const void *b)
{
	const struct tp_block *left = a, *right = b;

	return (left->since > right->since) - (left->since < right->since);
}

bool tp_block_entries_write(const char *state_dir, json_t *entries, struct tp_error *error)
{
	struct tp_blocks blocks = {0};
	struct tp_prefix prefix;
	const char *key;
	json_t *entry;

	json_object_foreach (entries, key, entry)
		if (read_prefix(key, &prefix))
			tp_blocks_append(&blocks, (struct tp_block){prefix, tp_entry_since(entry),
								    tp_entry_until(entry)});
	if (blocks.count > 1)
		qsort(blocks.items, blocks.count, sizeof(*blocks.items), oldest_first);

	bool is_stored = blocks.count == json_object_size(entries)
				 ? tp_blocks_write(state_dir, &blocks, error)
				 : tp_fail(error, "what came is not a list of blocks");

	tp_blocks_clear(&blocks);
	return is_stored;
}
