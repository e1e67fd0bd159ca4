#include "control/cluster/marks.h"

#include "base/hash.h"
#include "base/heap.h"
#include "control/cluster/shared_set.h"
#include "control/cluster/version.h"

static json_int_t field(const json_t *mark, size_t index)
{
	return tp_stamp_from_json(json_array_get(mark, index));
}

static bool is_tombstone(const json_t *mark)
{
	return json_array_size(mark) == 1;
}

/* An entry that lapses keeps its stamp, so that both members bury it alike. */
static json_int_t rank_of(const json_t *mark)
{
	return mark ? field(mark, 0) * 2 + is_tombstone(mark) : 0;
}

static int highest_first(const void *a, const void *b)
{
	json_int_t left = *(const json_int_t *)a, right = *(const json_int_t *)b;

	return (left < right) - (left > right);
}

void tp_set_marks_prune(json_t *marks, size_t most_tombstones)
{
	json_int_t *stamps = tp_allocate(json_object_size(marks) + 1, sizeof(*stamps));
	size_t count = 0;
	const char *key;
	json_t *mark;
	void *next;

	json_object_foreach (marks, key, mark)
		if (is_tombstone(mark))
			stamps[count++] = field(mark, 0);
	if (count > most_tombstones) {
		qsort(stamps, count, sizeof(*stamps), highest_first);
		json_object_foreach_safe (marks, next, key, mark)
			if (is_tombstone(mark) && field(mark, 0) <= stamps[most_tombstones])
				json_object_del(marks, key);
	}
	free(stamps);
}

static bool has_lapsed(const json_t *mark, int64_t now)
{
	return field(mark, 2) != 0 && field(mark, 2) <= now;
}

static bool stands_for(const json_t *mark, const json_t *entry)
{
	bool is_same = json_array_size(mark) == json_array_size(entry) + 1;

	for (size_t i = 0; is_same && i < json_array_size(entry); i++)
		is_same = json_equal(json_array_get(mark, i + 1), json_array_get(entry, i));
	return is_same;
}

void tp_set_marks_follow(json_t *marks, json_t *entries, int64_t now, unsigned member)
{
	json_t *entry, *mark;
	const char *key;

	json_object_foreach (entries, key, entry) {
		mark = json_object_get(marks, key);
		if (tp_entry_has_lapsed(entry, now) || stands_for(mark, entry))
			continue;
		mark = json_pack("[I]", tp_stamp_after(field(mark, 0), member));
		json_array_extend(mark, entry);
		json_object_set_new(marks, key, mark);
	}
	json_object_foreach (marks, key, mark) {
		entry = json_object_get(entries, key);
		if (is_tombstone(mark) || (entry && !tp_entry_has_lapsed(entry, now)))
			continue;

		json_int_t stamp = field(mark, 0);

		if (!has_lapsed(mark, now))
			stamp = tp_stamp_after(stamp, member);
		json_object_set_new(marks, key, json_pack("[I]", stamp));
	}
}

bool tp_set_marks_merge(json_t *marks, json_t *peers)
{
	const char *key;
	json_t *mark;

	json_object_foreach (peers, key, mark) {
		if (field(mark, 0) <= 0)
			return false;
		if (rank_of(mark) > rank_of(json_object_get(marks, key)))
			json_object_set(marks, key, mark);
	}
	return true;
}

json_t *tp_set_marks_entries(json_t *marks, int64_t now)
{
	json_t *entries = json_object(), *mark;
	const char *key;

	json_object_foreach (marks, key, mark) {
		if (is_tombstone(mark) || has_lapsed(mark, now))
			continue;

		json_t *entry = json_copy(mark);

		json_array_remove(entry, 0);
		json_object_set_new(entries, key, entry);
	}
	return entries;
}

json_int_t tp_set_marks_digest(json_t *marks)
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
