/* The sessions that the generator plays, and what the device is expected to do to them.
 *
 * Clients are inside and servers outside. An address is kept as 32 bits; in IPv6 they follow a
 * 96-bit prefix that all addresses share.
 *
 * Ownership: filled once by the main thread. After that only a session's public address and port
 * change, written by the worker that receives the session's first frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>
#include <rte_byteorder.h>
#include <rte_ether.h>

enum side {
	INSIDE,
	OUTSIDE,
	SIDES
};

enum {
	/* A session's number is the top of its first TCP sequence number. */
	SEQUENCE_SHIFT = 8,
	MAX_SESSIONS = 1 << (32 - SEQUENCE_SHIFT),
	PREFIX_BYTES = 12,
	/* Clients' ports tell forgers, the sessions and honest newcomers apart. */
	FIRST_FORGED_PORT = 1024,
	FIRST_CLIENT_PORT = 32768,
	FIRST_HONEST_PORT = 49152,
};

struct block {
	uint32_t first, count;
};

struct session {
	rte_be32_t client, server, public;
	rte_be16_t client_port, public_port;
};

/* One direction of a session, as it is sent. */
struct flow {
	rte_be32_t source, destination;
	rte_be16_t source_port, destination_port;
	uint32_t session;
};

struct workload {
	bool tcp, ipv6;
	bool routed; /* The device is a router, not a wire. */
	bool tunnelled; /* Each server is behind a tunnel, and has its even share of sessions. */
	uint8_t prefix[PREFIX_BYTES];
	struct block clients, servers;
	struct block pool; /* Empty without NAT. */
	rte_be16_t service_port;
	struct rte_ether_addr own_mac[SIDES], device_mac[SIDES];
	uint32_t session_count;
	uint32_t watched; /* So many of the last sessions are left to watch.h. */
	unsigned ring; /* The length of the ports' rings, where their devices set it. */
	struct session *sessions;
};

/* Exits if the description is wrong. */
void workload_init(struct workload *workload, json_t *description);

/* The flows from one side of a run of sessions, in a random order. The caller frees them. */
struct flow *workload_shuffled_flows(const struct workload *workload, enum side from,
				     struct block sessions);

static inline struct flow workload_flow(const struct workload *workload, enum side from,
					uint32_t number)
{
	const struct session *session = &workload->sessions[number];

	if (from == INSIDE)
		return (struct flow){session->client, session->server, session->client_port,
				     workload->service_port, number};
	return (struct flow){session->server, session->public, workload->service_port,
			     session->public_port, number};
}

static inline uint32_t first_sequence(uint32_t session)
{
	return session << SEQUENCE_SHIFT;
}
