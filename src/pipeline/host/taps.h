/* Keeps the namespaces and taps as the configuration has them, in the steps of a commit.
 *
 * Ownership: housekeeping, while the route keeper runs. Until a configuration has a tap, it opens
 * nothing and starts nothing. */
#pragma once

#include "pipeline/host/porter.h"
#include "pipeline/snapshot.h"

struct tp_daemon;

struct tp_tap_facts {
	bool has_carrier;
	const char *problem; /* NULL unless it could not be set up. */
	struct tp_tap_counts counts;
};

struct tp_taps *tp_taps_create(struct tp_daemon *daemon);
/* The taps stay, without a carrier, for the next run. */
void tp_taps_destroy(struct tp_taps *taps);

/* Opens what a configuration needs beyond what is open. New taps are down, and have no address. */
bool tp_taps_prepare(struct tp_taps *taps, const struct tp_config *config, struct tp_error *error);
/* Closes whatever was prepared and has not been applied. */
void tp_taps_discard(struct tp_taps *taps);
/* Once the pipeline runs the prepared configuration. */
void tp_taps_apply(struct tp_taps *taps);

/* For a running interface with a tap. */
struct tp_tap_facts tp_taps_facts(const struct tp_taps *taps, const struct tp_interface *interface);
/* NULL unless the running configuration has opened one of this name. */
const struct tp_namespace *tp_taps_namespace(const struct tp_taps *taps, const char *name);
