#include "cli/doctor/budget.h"

#include "config/gateway.h"
#include "config/planned_cpus.h"

#include <sys/param.h>

enum {
	SESSION_BYTES = 256,
	IPV6_SESSION_BYTES = 384,
	SPLICE_BYTES = 16, /* More for each session, as is the next. */
	QUOTA_BYTES = 32,
	FIXED_BYTES = 64 << 20,
	LEAST_BUFFER_ROOM = 2048,
	BUFFER_OVERHEAD = 1536,
	/* What one express core can have on its way to another core, or keep for itself. */
	BUFFERS_TO_SLOW = 8192,
	BUFFERS_TO_EXPRESS = 1024,
	BUFFERS_KEPT = 6144,
	LEAST_BUFFERS_PER_QUEUE = 4096,
};

struct cores {
	uint64_t express, slow;
};

static bool has_ipv6(const struct tp_config *config)
{
	for (size_t i = 0; i < config->port_count; i++)
		if (config->ports[i].is_mirror)
			return true;
	for (size_t i = 0; i < config->interface_count; i++)
		for (size_t j = 0; j < config->interfaces[i].address_count; j++)
			if (config->interfaces[i].addresses[j].address.family == TP_IPV6)
				return true;
	return false;
}

static uint64_t session_bytes(const struct tp_config *config)
{
	tp_screen_set screens = 0;

	for (size_t i = 0; i < config->zone_count; i++)
		screens |= config->zones[i].screens.enabled;
	return (has_ipv6(config) ? IPV6_SESSION_BYTES : SESSION_BYTES) +
	       (screens & TP_SCREEN_BIT(SYN_FLOOD) || tp_config_uses_gateways(config) ? SPLICE_BYTES
										      : 0) +
	       (screens & TP_QUOTA_SCREENS ? QUOTA_BYTES : 0);
}

static uint64_t buffer_bytes(const struct tp_config *config)
{
	unsigned room = LEAST_BUFFER_ROOM;

	for (size_t i = 0; i < config->interface_count; i++)
		room = MAX(room, config->interfaces[i].mtu);
	return room + BUFFER_OVERHEAD;
}

static unsigned link_count(const struct tp_config *config)
{
	unsigned count = 0;

	for (size_t i = 0; i < config->port_count; i++)
		count += tp_port_link_count(&config->ports[i]);
	return count;
}

/* The most that the planner takes. It takes fewer on a host that is short of cores. */
static struct cores cores_of(const struct tp_config *config, unsigned cards, unsigned nodes)
{
	size_t express = config->dataplane.express_cpus.count;
	size_t slow = config->dataplane.slow_cpus.count;

	if (express + slow > 0 || cards == 0 || cards < link_count(config))
		return (struct cores){MAX(express, 1), MAX(slow, 1)};
	return (struct cores){MIN(cards * TP_EXPRESS_PER_CARD, nodes * TP_MOST_EXPRESS_PER_NODE),
			      MIN(cards, nodes)};
}

/* Without a configuration, each card will become a port. */
static uint64_t buffer_count(const struct tp_config *config, unsigned cards, struct cores cores)
{
	uint64_t each =
		cores.slow * BUFFERS_TO_SLOW + cores.express * BUFFERS_TO_EXPRESS + BUFFERS_KEPT;

	for (size_t i = 0; i < config->port_count; i++) {
		const struct tp_port_config *port = &config->ports[i];
		uint64_t per_link = MAX(LEAST_BUFFERS_PER_QUEUE, 2 * port->descriptors);

		/* A quarter more covers the bonding driver's own small buffers. */
		each += tp_port_link_count(port) * per_link + port->bundle.count * per_link / 4;
	}
	if (cards > link_count(config))
		each += (uint64_t)(cards - link_count(config)) * LEAST_BUFFERS_PER_QUEUE;
	return cores.express * each;
}

struct tp_budget tp_budget_of(const struct tp_config *config, unsigned cards, unsigned nodes)
{
	uint64_t buffers = buffer_count(config, cards, cores_of(config, cards, nodes));

	return (struct tp_budget){
		.table = (uint64_t)config->dataplane.max_sessions * session_bytes(config),
		.buffers = FIXED_BYTES + buffers * buffer_bytes(config),
	};
}
