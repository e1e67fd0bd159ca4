#include "runtime/pools.h"

#include "base/log.h"
#include "runtime/objects.h"
#include "runtime/ports.h"

enum {
	/* What a queue pair may keep whatever its length. AF_XDP's fill ring takes the most. */
	LEAST_PER_QUEUE_PAIR = 4096
};

static unsigned pool_places(const struct tp_pool_needs *needs)
{
	return RTE_MAX((unsigned)needs->config->port_count, 1U);
}

/* The first port that is on the same node as this one. */
static unsigned owner_of(const struct tp_core_plan *plan, unsigned port)
{
	unsigned owner = 0;

	while (tp_cores_port_node(plan, owner) != tp_cores_port_node(plan, port))
		owner++;
	return owner;
}

static unsigned buffer_count(const struct tp_pool_needs *needs, unsigned owner)
{
	unsigned per_core = 0;

	for (unsigned port = 0; port < needs->config->port_count; port++) {
		const struct tp_port_config *config = &needs->config->ports[port];
		unsigned length = tp_port_descriptors(config);

		if (owner_of(needs->plan, port) == owner)
			length = RTE_MAX(2 * length, (unsigned)LEAST_PER_QUEUE_PAIR);
		per_core += tp_port_link_count(config) * length;
	}
	return needs->in_pipeline + needs->plan->express_count * per_core;
}

static unsigned largest_mtu(const struct tp_config *config)
{
	unsigned mtu = 0;

	for (unsigned port = 0; port < config->port_count; port++)
		mtu = RTE_MAX(mtu, tp_port_mtu(config, port));
	return mtu;
}

size_t tp_pools_size(const struct tp_pool_needs *needs)
{
	size_t size = 0;

	for (unsigned port = 0; port < pool_places(needs); port++)
		if (owner_of(needs->plan, port) == port)
			size += tp_buffers_size(buffer_count(needs, port),
						largest_mtu(needs->config));
	for (unsigned port = 0; port < needs->config->port_count; port++) {
		const struct tp_port_config *config = &needs->config->ports[port];

		size += tp_bundle_heap_size(config, needs->plan->express_count *
							    tp_port_descriptors(config));
	}
	return size;
}

static struct rte_mempool *create_pool(const struct tp_pool_needs *needs, unsigned owner)
{
	unsigned count = buffer_count(needs, owner), mtu = largest_mtu(needs->config);
	unsigned node = tp_cores_port_node(needs->plan, owner);
	struct rte_mempool *pool = tp_buffers_create_on((int)node, count, mtu);

	if (pool)
		return pool;
	pool = tp_buffers_create(count, mtu);
	if (pool)
		tp_log("NUMA node %u lacks %zu MB of hugepages, so its ports' buffers are on "
		       "another, "
		       "which is slower",
		       node, (tp_buffers_size(count, mtu) >> 20) + 1);
	return pool;
}

bool tp_pools_create(struct tp_pools *pools, const struct tp_pool_needs *needs,
		     struct tp_error *error)
{
	for (unsigned port = 0; port < pool_places(needs); port++) {
		unsigned owner = owner_of(needs->plan, port);

		pools->of_port[port] =
			owner == port ? create_pool(needs, owner) : pools->of_port[owner];
		if (!pools->of_port[port])
			return tp_fail(error, "no memory for %u packet buffers",
				       buffer_count(needs, owner));
	}
	return true;
}

static bool is_first_to_use_its_pool(const struct tp_pools *pools, unsigned port)
{
	unsigned first = 0;

	while (pools->of_port[first] != pools->of_port[port])
		first++;
	return first == port;
}

struct tp_pools_usage tp_pools_usage(const struct tp_pools *pools)
{
	struct tp_pools_usage usage = {0};

	for (unsigned port = 0; port < TP_MAX_PORTS && pools->of_port[port]; port++) {
		if (is_first_to_use_its_pool(pools, port)) {
			usage.total += pools->of_port[port]->size;
			usage.in_use += rte_mempool_in_use_count(pools->of_port[port]);
		}
	}
	return usage;
}
