#include "control/cluster/block_marks.h"

#include "base/hash.h"
#include "base/heap.h"
#include "control/cluster/version.h"

static json_int_t field(const json_t *mark, size_t index)
{
	return tp_stamp_from_json(json_array_get(mark, index));
}

static bool is_tombstone(const json_t *mark)
{
	return json_array_size(mark) == 1;
}

/* A block that lapses keeps its stamp, so that both members bury it alike. */
static json_int_t rank_of(const json_t *mark)
{
	return mark ? field(mark, 0) * 2 + is_tombstone(mark) : 0;
}

static int highest_first(const void *a, const void *b)
{
	json_int_t left = *(const json_int_t *)a, right = *(const json_int_t *)b;

	return (left < right) - (left > right);
}

static void prune(json_t *marks)
{
	json_int_t *stamps = tp_allocate(json_object_size(marks) + 1, sizeof(*stamps));
	size_t count = 0;
	const char *key;
	json_t *mark;
	void *next;

	json_object_foreach (marks, key, mark)
		if (is_tombstone(mark))
			stamps[count++] = field(mark, 0);
	if (count > TP_MOST_TOMBSTONES) {
		qsort(stamps, count, sizeof(*stamps), highest_first);
		json_object_foreach_safe (marks, next, key, mark)
			if (is_tombstone(mark) && field(mark, 0) <= stamps[TP_MOST_TOMBSTONES])
				json_object_del(marks, key);
	}
	free(stamps);
}

void tp_marks_follow(json_t *marks, const struct tp_blocks *blocks, int64_t now, unsigned member)
{
	json_t *present = json_object(), *mark;
	const char *key;

	for (size_t i = 0; i < blocks->count; i++) {
		const struct tp_block *block = &blocks->items[i];
		struct tp_address_text prefix = tp_prefix_text(block->prefix);

		mark = json_object_get(marks, prefix.text);
		json_object_set_new(present, prefix.text, json_true());
		if (!mark || is_tombstone(mark) || field(mark, 1) != block->since ||
		    field(mark, 2) != block->until)
			json_object_set_new(
				marks, prefix.text,
				json_pack("[III]", tp_stamp_after(field(mark, 0), member),
					  (json_int_t)block->since, (json_int_t)block->until));
	}
	json_object_foreach (marks, key, mark) {
		if (is_tombstone(mark) || json_object_get(present, key))
			continue;

		bool has_lapsed = field(mark, 2) != 0 && field(mark, 2) <= now;
		json_int_t stamp = field(mark, 0);

		json_object_set_new(
			marks, key,
			json_pack("[I]", has_lapsed ? stamp : tp_stamp_after(stamp, member)));
	}
	json_decref(present);
	prune(marks);
}

static bool read_prefix(const char *key, struct tp_prefix *prefix)
{
	return tp_prefix_parse(key, prefix) && prefix->length > 0 &&
	       prefix->address.value == tp_prefix_first(*prefix);
}

bool tp_marks_merge(json_t *marks, json_t *peers)
{
	struct tp_prefix prefix;
	const char *key;
	json_t *mark;

	json_object_foreach (peers, key, mark) {
		if (!read_prefix(key, &prefix) || field(mark, 0) <= 0)
			return false;
		if (rank_of(mark) > rank_of(json_object_get(marks, key)))
			json_object_set(marks, key, mark);
	}
	prune(marks);
	return true;
}

static int oldest_first(const void *a, const void *b)
{
	const struct tp_block *left = a, *right = b;

	return (left->since > right->since) - (left->since < right->since);
}

struct tp_blocks tp_marks_to_blocks(json_t *marks)
{
	struct tp_blocks blocks = {0};
	struct tp_prefix prefix;
	const char *key;
	json_t *mark;

	json_object_foreach (marks, key, mark)
		if (!is_tombstone(mark) && read_prefix(key, &prefix))
			tp_blocks_append(&blocks,
					 (struct tp_block){prefix, field(mark, 1), field(mark, 2)});
	if (blocks.count > 1)
		qsort(blocks.items, blocks.count, sizeof(*blocks.items), oldest_first);
	return blocks;
}

json_int_t tp_marks_digest(json_t *marks)
{
	uint64_t digest = 0;
	const char *key;
	json_t *mark;

	json_object_foreach (marks, key, mark) {
		uint64_t term = tp_scatter((uint64_t)rank_of(mark));

		for (const char *letter = key; *letter; letter++)
			term = tp_scatter(term + (uint8_t)*letter);
		digest += term;
	}
	return (json_int_t)(digest >> 1);
}
