/* A stored set that either member of a pair may change, and that they merge key by key. Its entries
 * are a JSON object with [since, until, ...] for each key, where an `until` of 0 means never.
 *
 * To delete a damaged file is not to remove the peer's entries. So whenever its keeper reads the
 * file, also for a change, it calls tp_ledger_drop_if_stale.
 *
 * Ownership: whoever keeps the set has this too, until the replica is gone. */
#pragma once

#include "control/lists/courier.h"

struct tp_shared_set {
	const char *item; /* Names it to the peer and in messages. */
	const char *file; /* In the state folder. Its ledger has the same name. */
	size_t most;
	struct tp_loop_worker *worker;
	void *keeper;

	/* On the worker. Entries are never changed once they are made. Those to be written are
	 * borrowed, and come from the peer, so they may be malformed. */
	json_t *(*read)(void *keeper, struct tp_error *error);
	bool (*write)(void *keeper, json_t *entries, struct tp_error *error);
	/* On the loop, after a write. It puts the set in force, and runs `done` once. */
	void (*apply)(void *keeper, tp_delivery_callback *done, void *context);

	/* The replica's. */
	json_int_t digest;
	unsigned open_scans; /* While there are any, the digest may be out of date. */
	bool is_known;
};

static inline int64_t tp_entry_since(const json_t *entry)
{
	return json_integer_value(json_array_get(entry, 0));
}

static inline int64_t tp_entry_until(const json_t *entry)
{
	return json_integer_value(json_array_get(entry, 1));
}

static inline bool tp_entry_has_lapsed(const json_t *entry, int64_t now)
{
	return tp_entry_until(entry) != 0 && tp_entry_until(entry) <= now;
}
