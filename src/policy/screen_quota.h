/* How many sessions each host has, for the session limits. Its size follows from max-sessions
 * alone.
 *
 * Ownership: all slow cores share it. Each entry is one word that changes atomically. Two cores may
 * give one host two entries, so its count is their sum. It starts zeroed. */
#pragma once

#include "base/hash.h"

enum {
	TP_QUOTA_LINE_ENTRIES = 8
};

struct tp_quota_line {
	_Alignas(64) uint64_t entries[TP_QUOTA_LINE_ENTRIES];
};

struct tp_quotas {
	struct tp_quota_line *lines;
	uint32_t line_count;
};

/* Half full when every session has a source and a destination of its own. */
static inline uint32_t tp_quota_lines_for(uint32_t max_sessions)
{
	return max_sessions * 2 / (TP_QUOTA_LINE_ENTRIES / 2) + 1;
}

/* `host` is a keyed hash. */
static inline struct tp_quota_line *tp_quotas_line(const struct tp_quotas *quotas, uint64_t host)
{
	return &quotas->lines[tp_hash_pick(host, quotas->line_count)];
}

uint32_t tp_quotas_count(const struct tp_quotas *quotas, uint64_t host);
/* False means that the host's line is full, and that this session is not counted. */
bool tp_quotas_add(const struct tp_quotas *quotas, uint64_t host);
/* For a session that was counted. */
void tp_quotas_remove(const struct tp_quotas *quotas, uint64_t host);
