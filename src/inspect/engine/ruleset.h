/* Rules, ready for packets: a book, its indexes, and scratch memory for each slow core.
 *
 * Ownership: housekeeping loads a ruleset and counts its users, which are snapshots. Nothing in it
 * changes but each core's own scanner. */
#pragma once

#include "inspect/engine/index.h"

struct tp_ruleset {
	struct tp_rule_book *book;
	struct tp_rule_index indexes[TP_DIRECTIONS];
	tp_field_set fields; /* All that its rules read. */
	struct tp_scanner *scanners[TP_MAX_CORES];
	struct tp_databases *databases;
	uint64_t settings,
		stamps; /* Digests of its configuration, and of its files as they were. */
	size_t memory; /* What the heap grew by. */
	uint64_t load_ms;
	unsigned users;
};

struct tp_ruleset_needs {
	const struct tp_ips_config *config;
	const char *folder, *cache_folder; /* The second may be NULL. */
	unsigned core_count;
	struct tp_ruleset *running; /* It is used again if nothing has changed. May be NULL. */
};

/* The caller becomes a user. After a failure, which sets `error`, it returns the running ruleset if
 * only the files have changed since that was read, or else NULL. */
struct tp_ruleset *tp_ruleset_load(const struct tp_ruleset_needs *needs, struct tp_error *error);
void tp_ruleset_release(struct tp_ruleset *ruleset);

static inline bool tp_rule_drops(const struct tp_rule *rule)
{
	return rule->action == TP_RULE_DROP || rule->action == TP_RULE_REJECT;
}
