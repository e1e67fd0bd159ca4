/* The flows that the host has opened, so that their replies can reach it. A flow is known by a
 * keyed hash of its replies' tuple. Each packet that the host sends enters its flow anew, so one
 * that has been displaced, or lost in a restart, is back with the next.
 *
 * Ownership: the first slow core writes, and any core reads. It starts zeroed but for `secret`. */
#pragma once

#include "proto/tuple.h"

enum {
	TP_HOST_FLOW_WAYS = 4,
	TP_HOST_FLOWS = 16384,
	TP_HOST_TCP_MS = 3600 * 1000,
	TP_HOST_DATAGRAM_MS = 60 * 1000,
};

struct tp_host_flow {
	uint64_t hash, until_ms;
};

struct tp_host_flows {
	struct tp_hash_secret secret;
	uint64_t displaced; /* Before their time. */
	_Alignas(64) struct tp_host_flow each[TP_HOST_FLOWS];
};

/* `sent` has the scope of the zone that it leaves by. What a service answers opens nothing. */
void tp_host_flows_note(struct tp_host_flows *flows, const struct tp_tuple *sent, uint64_t now_ms);
bool tp_host_flows_expect(const struct tp_host_flows *flows, const struct tp_tuple *reply,
			  uint64_t now_ms);
unsigned tp_host_flows_count(const struct tp_host_flows *flows, uint64_t now_ms);
