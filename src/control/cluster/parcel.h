/* The state of one item on its way between members, in a file that lives in memory.
 *
 * Ownership: a topic that is given a parcel has it, on any thread, until it calls `done` on the
 * loop, exactly once. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/queue.h>

struct tp_parcel {
	char *key; /* Names the item. */
	FILE *file; /* NULL if none could be made; then `error` says so. */
	struct tp_error error; /* Empty unless packing or unpacking has failed. */
	void (*done)(struct tp_parcel *parcel);

	/* The exchange's. */
	void *owner;
	uint64_t connection;
	size_t size, sent;
	TAILQ_ENTRY(tp_parcel) link;
};

struct tp_parcel *tp_parcel_create(const char *key);
void tp_parcel_destroy(struct tp_parcel *parcel);

/* Not for the loop. The first takes the reference; the second returns NULL after failing it. */
void tp_parcel_write_json(struct tp_parcel *parcel, json_t *contents);
json_t *tp_parcel_read_json(struct tp_parcel *parcel);

static inline bool tp_parcel_has_failed(const struct tp_parcel *parcel)
{
	return parcel->error.text[0] != '\0';
}
