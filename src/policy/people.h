/* Who has which address, as the cores see it.
 *
 * Ownership: housekeeping makes and frees these. One never changes; another takes its place, so a
 * core keeps no pointer into it past a quiescent state. */
#pragma once

#include "base/hash.h"
#include "config/sign_in_file.h"

struct tp_people;

/* Copies those of `sign_ins` that last beyond `now`. NULL if there are none. */
struct tp_people *tp_people_create(const struct tp_sign_ins *sign_ins, int64_t now,
				   const struct tp_hash_secret *secret);
/* `people` may be NULL for the rest. */
void tp_people_free(struct tp_people *people);

const struct tp_sign_ins *tp_people_all(const struct tp_people *people);
/* When the first of them lapses. */
int64_t tp_people_next_lapse(const struct tp_people *people);
/* NULL if nobody has the address. */
const struct tp_sign_in *tp_people_find(const struct tp_people *people, struct tp_address address);
