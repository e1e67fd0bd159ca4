/* What the screens remember. None of it exists until a configuration needs it, and then it stays,
 * so counts and sessions outlast commits. No packet makes it grow.
 *
 * Ownership: housekeeping makes each part before it publishes the snapshot that needs it. */
#pragma once

#include "pipeline/snapshot.h"
#include "policy/screen_cookie.h"
#include "policy/screen_quota.h"
#include "policy/screen_rates.h"
#include "policy/screen_spread.h"

struct tp_pipeline;

/* What one core has seen of one screen. It leaves a sample, and the first slow core takes it. */
struct tp_tally {
	uint64_t packets, dropped;
	bool has_sample;
	uint8_t protocol;
	uint16_t interface;
	struct tp_endpoints sample;
};

struct tp_zone_watch {
	/* The express cores share these. */
	uint64_t syn_second;
	uint32_t syn_count;
	uint64_t flooded_until_ms, cookies_until_ms;

	/* What alarms have told so far. The first slow core's. */
	_Alignas(64) struct tp_told {
		uint64_t packets, dropped, at_ms;
	} told[TP_SCREENS];
	struct tp_core_tallies {
		_Alignas(64) struct tp_tally of[TP_SCREENS];
	} cores[]; /* By place in the plan. */
};

struct tp_screen_state {
	struct tp_cookie_key cookie_key;
	unsigned core_count;
	struct tp_rates *rates;
	struct tp_spreads *spreads;
	struct tp_quotas quotas;
	struct tp_zone_watch *watches[2 * TP_MAX_ZONES]; /* By scope. */
};

/* Makes what the snapshot's screens need. */
bool tp_screen_state_prepare(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			     struct tp_error *error);
void tp_screen_state_clear(struct tp_pipeline *pipeline);

/* A keyed hash for one zone's view of an address. `aspect` tells apart what is counted of it. */
static inline uint64_t tp_host_hash(const struct tp_hash_secret *secret, uint16_t scope,
				    uint64_t aspect, tp_u128 address)
{
	return tp_hash_finish(
		secret, tp_hash_term(secret, 0, (uint64_t)address, (uint64_t)(address >> 64)) +
				tp_hash_term(secret, 1, scope, aspect));
}
