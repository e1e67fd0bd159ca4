#include "policy/people.h"

#include "base/heap.h"

#include <stdlib.h>

#include <rte_common.h>

struct tp_people {
	struct tp_sign_ins all;
	int64_t next_lapse;
	struct tp_hash_secret secret;
	uint32_t slot_count; /* More than half of them are free. */
	uint32_t *slots; /* An index plus one, or 0. */
};

/* The address's slot, or the free one that would be. */
static uint32_t *slot_of(const struct tp_people *people, struct tp_address address)
{
	uint32_t at = tp_hash_pick(tp_address_hash(&people->secret, address), people->slot_count);

	while (people->slots[at] != 0 &&
	       !tp_address_equal(people->all.items[people->slots[at] - 1].address, address))
		at = (at + 1) % people->slot_count;
	return &people->slots[at];
}

struct tp_people *tp_people_create(const struct tp_sign_ins *sign_ins, int64_t now,
				   const struct tp_hash_secret *secret)
{
	struct tp_people *people = tp_allocate(1, sizeof(*people));

	people->next_lapse = INT64_MAX;
	people->secret = *secret;
	people->slot_count = 2 * (uint32_t)sign_ins->count + 1;
	people->slots = tp_allocate(people->slot_count, sizeof(*people->slots));
	for (size_t i = 0; i < sign_ins->count; i++) {
		const struct tp_sign_in *sign_in = &sign_ins->items[i];
		uint32_t *slot = slot_of(people, sign_in->address);

		if (sign_in->until <= now || *slot != 0)
			continue;
		tp_sign_ins_append(&people->all, sign_in);
		*slot = (uint32_t)people->all.count;
		people->next_lapse = RTE_MIN(people->next_lapse, sign_in->until);
	}
	if (people->all.count > 0)
		return people;
	tp_people_free(people);
	return NULL;
}

void tp_people_free(struct tp_people *people)
{
	if (!people)
		return;
	tp_sign_ins_clear(&people->all);
	free(people->slots);
	free(people);
}

const struct tp_sign_ins *tp_people_all(const struct tp_people *people)
{
	static const struct tp_sign_ins nobody;

	return people ? &people->all : &nobody;
}

int64_t tp_people_next_lapse(const struct tp_people *people)
{
	return people ? people->next_lapse : INT64_MAX;
}

const struct tp_sign_in *tp_people_find(const struct tp_people *people, struct tp_address address)
{
	uint32_t place = people ? *slot_of(people, address) : 0;

	return place != 0 ? &people->all.items[place - 1] : NULL;
}
