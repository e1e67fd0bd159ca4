#include "workload.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <rte_memory.h>
#include <rte_random.h>

enum {
	SESSIONS_PER_CLIENT = 16,
	PORTS_PER_SESSION = 1024, /* Each of a client's sessions picks from a range of its own. */
	CLIENT_STRIDE = 1000003, /* Odd, so it visits all of a block whose size is a power of 2. */
	SEED = 2544,
};

static void *allocate_table(size_t count, size_t item_size)
{
	size_t size = RTE_ALIGN_CEIL(count * item_size + 1, RTE_PGSIZE_2M);
	void *table = aligned_alloc(RTE_PGSIZE_2M, size);

	if (!table)
		errx(EXIT_FAILURE, "no memory for %zu sessions", count);
	madvise(table, size, MADV_HUGEPAGE);
	return table;
}

static struct block parse_block(json_t *pair)
{
	json_int_t first, count;

	if (json_unpack(pair, "[II!]", &first, &count) != 0)
		errx(EXIT_FAILURE, "a block of addresses is [first, count]");
	return (struct block){first, count};
}

static void parse_macs(json_t *pair, struct rte_ether_addr macs[SIDES])
{
	for (enum side side = INSIDE; side < SIDES; side++) {
		const char *text = json_string_value(json_array_get(pair, side));

		if (!text || rte_ether_unformat_addr(text, &macs[side]) != 0)
			errx(EXIT_FAILURE, "each side needs a MAC address");
	}
}

static void parse(struct workload *workload, json_t *description)
{
	json_t *clients, *servers, *pool, *own_macs, *device_macs;
	const char *prefix = NULL;
	int tcp, routed, tunnelled, port, sessions, watched, ring;
	struct in6_addr address = {0};
	json_error_t error;

	if (json_unpack_ex(description, &error, JSON_STRICT,
			   "{s:b, s:b, s?s, s:o, s:o, s:o, s:i, s:o, s:o, s:i, s:i, s:i, s:b}",
			   "tcp", &tcp, "routed", &routed, "ipv6-prefix", &prefix, "clients",
			   &clients, "servers", &servers, "pool", &pool, "port", &port, "own-macs",
			   &own_macs, "device-macs", &device_macs, "sessions", &sessions, "watched",
			   &watched, "ring", &ring, "tunnelled", &tunnelled) != 0)
		errx(EXIT_FAILURE, "workload: %s", error.text);
	if (prefix && inet_pton(AF_INET6, prefix, &address) != 1)
		errx(EXIT_FAILURE, "%s is not an IPv6 address", prefix);

	*workload = (struct workload){
		.tcp = tcp,
		.ipv6 = prefix != NULL,
		.routed = routed,
		.tunnelled = tunnelled,
		.clients = parse_block(clients),
		.servers = parse_block(servers),
		.pool = parse_block(pool),
		.service_port = rte_cpu_to_be_16(port),
		.session_count = sessions,
		.watched = watched,
		.ring = ring,
	};
	memcpy(workload->prefix, &address, PREFIX_BYTES);
	parse_macs(own_macs, workload->own_mac);
	parse_macs(device_macs, workload->device_mac);
}

static struct session invent_session(const struct workload *workload, uint32_t number)
{
	uint32_t client = number / SESSIONS_PER_CLIENT * CLIENT_STRIDE % workload->clients.count;
	uint32_t server = workload->tunnelled ? number % workload->servers.count
					      : rte_rand_max(workload->servers.count);
	uint16_t port = FIRST_CLIENT_PORT + number % SESSIONS_PER_CLIENT * PORTS_PER_SESSION +
			rte_rand_max(PORTS_PER_SESSION);

	struct session session = {
		.client = rte_cpu_to_be_32(workload->clients.first + client),
		.server = rte_cpu_to_be_32(workload->servers.first + server),
		.client_port = rte_cpu_to_be_16(port),
	};

	/* No exchange opens these and learns that they are not translated. */
	if (workload->tunnelled) {
		session.public = session.client;
		session.public_port = session.client_port;
	}
	return session;
}

void workload_init(struct workload *workload, json_t *description)
{
	parse(workload, description);
	if (!rte_is_power_of_2(workload->clients.count) || workload->servers.count == 0)
		errx(EXIT_FAILURE, "there must be servers, and a power of two of clients");

	uint64_t most = RTE_MIN((uint64_t)workload->clients.count * SESSIONS_PER_CLIENT,
				MAX_SESSIONS + 0ul);

	if (workload->session_count < 1 || workload->session_count > most)
		errx(EXIT_FAILURE, "there can be 1 to %lu sessions", most);
	if (workload->watched >= workload->session_count)
		errx(EXIT_FAILURE, "not all sessions can be watched");

	rte_srand(SEED);
	workload->sessions = allocate_table(workload->session_count, sizeof(struct session));
	for (uint32_t number = 0; number < workload->session_count; number++)
		workload->sessions[number] = invent_session(workload, number);
}

struct flow *workload_shuffled_flows(const struct workload *workload, enum side from,
				     struct block sessions)
{
	struct flow *flows = allocate_table(sessions.count, sizeof(*flows));

	for (uint32_t i = 0; i < sessions.count; i++) {
		uint32_t place = (rte_rand() >> 32) * (i + 1) >> 32;

		if (place != i)
			flows[i] = flows[place];
		flows[place] = workload_flow(workload, from, sessions.first + i);
	}
	return flows;
}
