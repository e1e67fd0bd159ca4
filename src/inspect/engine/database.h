/* Compiles sets of literals with Hyperscan, and keeps the results on disk.
 *
 * Each database is known by a digest of its literals, so a change of rules compiles only the sets
 * that it touches. The file is only a cache: one that is missing, damaged, another user's or of
 * another version is passed over and replaced. Off the packet cores only. */
#pragma once

#include "base/error.h"

#include <hs.h>

/* As hs_compile_lit_multi takes them. */
struct tp_literal_set {
	const char **literals;
	size_t *sizes;
	unsigned *flags, *ids;
	unsigned count;
};

/* It owns the databases that it gives out. `folder` may be NULL. */
struct tp_databases *tp_databases_open(const char *folder);
const hs_database_t *tp_databases_get(struct tp_databases *databases,
				      const struct tp_literal_set *set, struct tp_error *error);
/* After the last set. Forgets what was not asked for, and stores the rest if anything is new. */
void tp_databases_seal(struct tp_databases *databases);
void tp_databases_free(struct tp_databases *databases);

/* Scratch that serves all of them, for one core. It stays NULL if there are none. */
bool tp_databases_make_scratch(const struct tp_databases *databases, hs_scratch_t **scratch);
size_t tp_databases_size(const struct tp_databases *databases);
bool tp_databases_were_cached(const struct tp_databases *databases);
