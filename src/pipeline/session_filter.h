/* Which sessions an operator means. Zeroed, it means all; each field that is set narrows it.
 * Addresses and ports match before or after NAT, and zones and interfaces on either side. */
#pragma once

#include "pipeline/pipeline.h"

struct tp_session_filter {
	bool has_source, has_destination, has_protocol, has_express, has_id;
	bool has_source_port, has_destination_port;
	struct tp_prefix source, destination;
	uint16_t source_port, destination_port;
	uint8_t protocol;
	bool express; /* In both directions. */
	uint64_t id;
	const char *viewer; /* A tenant, in whose names the rest are; or NULL. */
	const char *policy, *zone, *interface;
	char user[TP_USER_SIZE]; /* Folded. */
};

/* For any reader of the table. */
bool tp_session_matches(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			tp_session_id id, const struct tp_session_filter *filter);
