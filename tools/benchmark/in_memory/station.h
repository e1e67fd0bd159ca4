/* One core of the firewall, in both roles, together with the hosts whose frames arrive at it. The
 * core makes those frames itself, so no port and no other CPU can be the limit.
 *
 * Ownership: a station belongs to its thread. Others only put messages into its inbox. */
#pragma once

#include "script.h"

#include "pipeline/pipeline.h"

struct workload {
	struct script script;
	struct tp_prefix clients, servers;
	uint16_t service_port;
	uint32_t sessions; /* For each station. */
	/* Replies arrive at any core, as under RSS with NAT, rather than at the client's. */
	bool spreads_replies;
};

struct messages {
	struct message *items;
	size_t count;
};

struct station {
	_Alignas(64) const struct workload *workload;
	struct tp_pipeline *pipeline;
	struct station *all;
	unsigned index;
	struct rte_ring *inboxes[PORTS];
	bool is_flooding;
	uint32_t begun, finished; /* Conversations. */
	uint64_t forwarded;
	struct messages heard[PORTS]; /* Every UDP message that has arrived here, for the flood. */
	size_t flood_at[PORTS];
};

bool station_init(struct station *all, unsigned index, const struct workload *workload,
		  struct tp_pipeline *pipeline);
/* For tp_outlets, with all the stations as context. */
unsigned station_transmit(void *context, unsigned port, unsigned queue, struct rte_mbuf **mbufs,
			  unsigned count);

/* Each of these two is one turn. Stations converse until all have finished, and may then flood. */
void station_converse(struct station *station, uint64_t now_ms);
void station_flood(struct station *station, uint64_t now_ms);
/* Between the two: puts the sessions in a random order. */
void station_prepare_flood(struct station *station);
