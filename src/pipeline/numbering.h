/* Identifiers that stay with a zone, an interface or a policy from one revision to the next, while
 * its index in the configuration changes.
 *
 * Invariant: a new thing never gets an identifier that the previous revision used, so sessions of
 * both can live side by side. Identifiers therefore stay below twice the most things there are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TP_NO_ANCESTOR UINT32_MAX

struct tp_numbering {
	size_t count;
	uint32_t *ids; /* By index, as is the next. */
	uint32_t *ancestors; /* The index in the previous revision, or TP_NO_ANCESTOR. */
	bool *has_heir; /* By index in the previous revision. */
};

/* The name of each thing in an array of structures that begin with it. */
struct tp_names {
	const void *array;
	size_t count, stride;
};

#define TP_NAMES(array, count) ((struct tp_names){array, count, sizeof(*(array))})

/* Starts by giving each thing the ancestor that has its name. `extra` things follow the named ones,
 * and descend from their like. */
void tp_numbering_begin(struct tp_numbering *numbering, struct tp_names now, struct tp_names before,
			size_t extra);
/* Makes a thing the heir of one with another name, if both are still free. */
void tp_numbering_adopt(struct tp_numbering *numbering, size_t index, size_t ancestor);
void tp_numbering_finish(struct tp_numbering *numbering, const struct tp_numbering *previous);
void tp_numbering_clear(struct tp_numbering *numbering);
