/* Finds the valid word that a mistyped one was most likely meant to be.
 *
 * All searches of one report share a budget, so that many mistakes among many names cannot take
 * quadratic time. Once it is spent, problems come without a suggestion. */
#pragma once

#include "config/node.h"

struct tp_nearest {
	const struct tp_node *node;
	const char *wrong;
	const char *best;
	unsigned distance;
};

struct tp_nearest tp_nearest_start(const struct tp_node *node, const char *wrong);
/* False once further candidates are not wanted. */
bool tp_nearest_consider(struct tp_nearest *search, const char *candidate);
/* Whether the best candidate is near enough to be a slip of the hand. */
bool tp_nearest_is_close(const struct tp_nearest *search);
/* Reports `unknown KIND "WRONG"` with the best candidate, and returns false. */
bool tp_nearest_complain(const struct tp_nearest *search, const char *kind);

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into
 * the other, ignoring case. Both are shorter than TP_NAME_SIZE. */
unsigned tp_edit_distance(const char *a, size_t a_length, const char *b, size_t b_length);
