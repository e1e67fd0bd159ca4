#include "pipeline/numbering.h"

#include "base/heap.h"

#include <stdlib.h>

#include <jansson.h>

static const char *name_at(struct tp_names names, size_t index)
{
	return *(const char *const *)((const char *)names.array + index * names.stride);
}

void tp_numbering_adopt(struct tp_numbering *numbering, size_t index, size_t ancestor)
{
	if (numbering->ancestors[index] == TP_NO_ANCESTOR && !numbering->has_heir[ancestor]) {
		numbering->ancestors[index] = (uint32_t)ancestor;
		numbering->has_heir[ancestor] = true;
	}
}

void tp_numbering_begin(struct tp_numbering *numbering, struct tp_names now, struct tp_names before,
			size_t extra)
{
	json_t *indices = json_object();

	numbering->count = now.count + extra;
	numbering->ids = tp_allocate(numbering->count, sizeof(uint32_t));
	numbering->ancestors = tp_allocate(numbering->count, sizeof(uint32_t));
	numbering->has_heir = tp_allocate(before.count + extra, sizeof(bool));
	for (size_t i = 0; i < before.count; i++)
		json_object_set_new_nocheck(indices, name_at(before, i),
					    json_integer((json_int_t)i));
	for (size_t i = 0; i < numbering->count; i++) {
		const json_t *ancestor =
			i < now.count ? json_object_get(indices, name_at(now, i)) : NULL;

		numbering->ancestors[i] = TP_NO_ANCESTOR;
		if (ancestor)
			tp_numbering_adopt(numbering, i, (size_t)json_integer_value(ancestor));
		else if (i >= now.count)
			tp_numbering_adopt(numbering, i, before.count + i - now.count);
	}
	json_decref(indices);
}

void tp_numbering_finish(struct tp_numbering *numbering, const struct tp_numbering *previous)
{
	size_t enough = numbering->count + previous->count;
	bool *is_taken = tp_allocate(enough, sizeof(bool));
	uint32_t next = 0;

	for (size_t i = 0; i < previous->count; i++)
		if (previous->ids[i] < enough)
			is_taken[previous->ids[i]] = true;
	for (size_t i = 0; i < numbering->count; i++) {
		if (numbering->ancestors[i] < previous->count) {
			numbering->ids[i] = previous->ids[numbering->ancestors[i]];
			continue;
		}
		while (is_taken[next])
			next++;
		numbering->ids[i] = next++;
	}
	free(is_taken);
}

void tp_numbering_clear(struct tp_numbering *numbering)
{
	free(numbering->ids);
	free(numbering->ancestors);
	free(numbering->has_heir);
}
