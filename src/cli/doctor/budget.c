#include "cli/doctor/budget.h"

#include <sys/param.h>

enum {
	SESSION_BYTES = 256,
	IPV6_SESSION_BYTES = 384,
	FIXED_BYTES = 64 << 20,
	LEAST_BUFFER_ROOM = 2048,
	BUFFER_OVERHEAD = 1536,
	/* What one express core can have on its way to another core, or keep for itself. */
	BUFFERS_TO_SLOW = 8192,
	BUFFERS_TO_EXPRESS = 1024,
	BUFFERS_KEPT = 6144,
	LEAST_BUFFERS_PER_QUEUE = 4096,
	/* On each node, where the configuration names no CPUs. */
	ASSUMED_EXPRESS_CORES = 4,
	ASSUMED_SLOW_CORES = 2,
};

static bool has_ipv6(const struct tp_config *config)
{
	for (size_t i = 0; i < config->interface_count; i++)
		for (size_t j = 0; j < config->interfaces[i].address_count; j++)
			if (config->interfaces[i].addresses[j].address.family == TP_IPV6)
				return true;
	return false;
}

static uint64_t buffer_bytes(const struct tp_config *config)
{
	unsigned room = LEAST_BUFFER_ROOM;

	for (size_t i = 0; i < config->interface_count; i++)
		room = MAX(room, config->interfaces[i].mtu);
	return room + BUFFER_OVERHEAD;
}

static uint64_t buffer_count(const struct tp_config *config, uint64_t express, uint64_t slow)
{
	uint64_t each = slow * BUFFERS_TO_SLOW + express * BUFFERS_TO_EXPRESS + BUFFERS_KEPT;

	for (size_t i = 0; i < config->port_count; i++)
		each += MAX(LEAST_BUFFERS_PER_QUEUE, 2 * config->ports[i].descriptors);
	return express * each;
}

struct tp_budget tp_budget_of(const struct tp_config *config, unsigned online_cpus, unsigned nodes)
{
	const struct tp_dataplane_config *dataplane = &config->dataplane;
	uint64_t express = dataplane->express_cpus.count, slow = dataplane->slow_cpus.count;
	unsigned half = MAX(online_cpus / 2, 1);

	if (express == 0)
		express = MIN(nodes * ASSUMED_EXPRESS_CORES, half);
	if (slow == 0)
		slow = MIN(nodes * ASSUMED_SLOW_CORES, half);
	return (struct tp_budget){
		.table = (uint64_t)dataplane->max_sessions *
			 (has_ipv6(config) ? IPV6_SESSION_BYTES : SESSION_BYTES),
		.buffers = FIXED_BYTES + buffer_count(config, express, slow) * buffer_bytes(config),
	};
}
