#include "runtime/ports.h"

#include "base/log.h"
#include "runtime/eal.h"
#include "runtime/link.h"
#include "runtime/port_setup.h"
#include "runtime/shield/forwarding.h"
#include "runtime/shield/program.h"
#include "runtime/shield/shield.h"

unsigned tp_port_mtu(const struct tp_config *config, unsigned port)
{
	unsigned mtu = RTE_ETHER_MTU;

	for (size_t i = 0; i < config->interface_count; i++)
		if (config->interfaces[i].port == port)
			mtu = RTE_MAX(mtu, config->interfaces[i].mtu);
	return mtu;
}

static bool find_device(const struct tp_port_config *config, unsigned link, uint16_t *device,
			struct tp_error *error)
{
	const char *wanted = tp_port_link_device(config, link);
	char name[RTE_DEV_NAME_MAX_LEN];
	struct rte_dev_iterator iterator;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(wanted, ","), wanted);
	RTE_ETH_FOREACH_MATCHING_DEV(*device, name, &iterator)
	{
		rte_eth_iterator_cleanup(&iterator);
		return true;
	}
	return tp_fail(error, "ports.%s: DPDK found no Ethernet port at %s (%s)", config->name,
		       name, tp_eal_advice() ?: "a card must be bound to vfio-pci");
}

static bool find_port(struct tp_ports *ports, const struct tp_config *config, unsigned index,
		      struct tp_error *error)
{
	struct tp_port *port = &ports->each[index];

	*port = (struct tp_port){.config = &config->ports[index],
				 .link.lock = PTHREAD_MUTEX_INITIALIZER};
	for (unsigned link = 0; link < tp_port_link_count(port->config); link++)
		if (!find_device(port->config, link, &port->links[link], error))
			return false;
	if (tp_port_is_bundle(port->config) &&
	    !(port->bundle = tp_bundle_create(config, index, port->links, error)))
		return false;
	ports->devices[index] = port->bundle ? tp_bundle_device(port->bundle) : port->links[0];
	return true;
}

bool tp_ports_find(struct tp_ports *ports, const struct tp_config *config, struct tp_error *error)
{
	*ports = (struct tp_ports){0};
	for (; ports->count < config->port_count; ports->count++)
		if (!find_port(ports, config, ports->count, error))
			return false;
	return true;
}

unsigned tp_ports_most_queues(const struct tp_ports *ports)
{
	uint16_t most = UINT16_MAX;

	for (unsigned i = 0; i < ports->count; i++) {
		struct rte_eth_dev_info info;

		if (rte_eth_dev_info_get(ports->devices[i], &info) != 0)
			continue;
		most = RTE_MIN(most, info.max_rx_queues);
		most = RTE_MIN(most, info.max_tx_queues);
	}
	return most;
}

/* Cards receive whole frames, and the pipeline neither shares buffers nor transmits chains of its
 * own making. What slow cores make is from the first port's pool. A virtual port may bring chains,
 * or buffers that belong to its peer. */
static bool all_buffers_are_alike(const struct tp_ports *ports, const struct tp_core_plan *plan,
				  const struct tp_pools *pools)
{
	for (unsigned i = 0; i < ports->count; i++)
		if (!plan->ports[i].is_card || pools->of_port[i] != pools->of_port[0])
			return false;
	return true;
}

/* The driver attaches any XDP program as it sets up the queues. */
static bool set_up_with_shield(struct tp_port_setup *setup)
{
	struct tp_port *port = setup->port;

	if (!tp_shield_take_interface(port->config, setup->error) || !tp_port_set_up(setup))
		return false;
	if (!tp_shield_is_named(port->config))
		return true;
	port->shield = tp_shield_create(port->config, setup->error);
	return port->shield != NULL;
}

bool tp_ports_start(struct tp_ports *ports, const struct tp_config *config,
		    const struct tp_core_plan *plan, const struct tp_pools *pools,
		    struct tp_error *error)
{
	for (unsigned i = 0; i < ports->count; i++) {
		struct tp_port_setup setup = {
			.port = &ports->each[i],
			.device = ports->devices[i],
			.mac = &ports->macs[i],
			.mtu = tp_port_mtu(config, i),
			.is_in_cluster = config->cluster.name != NULL,
			.express = tp_cores_express(plan),
			.near = tp_cores_near(plan, i),
			.pool = pools->of_port[i],
			.sends_only_own_pool = all_buffers_are_alike(ports, plan, pools),
			.error = error,
		};

		setup.port->place = plan->ports[i];
		setup.port->pool = setup.pool;
		if (!set_up_with_shield(&setup))
			return false;
		tp_link_watch(ports, i);
	}
	return true;
}

/* Closing detaches whatever XDP program the interface has. So a port stays open, until the process
 * ends, if that is not this run's, or if it keeps the kernel from taking over the forwarding. */
static void close_port(const struct tp_port *port, uint16_t device)
{
	const char *interface = port->config->xdp.interface;

	if (interface && !tp_shield_may_detach(port->config))
		return;
	if (port->shield && tp_shield_has_management(port->shield) && tp_kernel_forwards(interface))
		tp_log("ports.%s: leaving the XDP program on %s, as the kernel has IP forwarding "
		       "on",
		       port->config->name, interface);
	else
		rte_eth_dev_close(device);
	for (unsigned link = 0; link < port->config->bundle.count; link++)
		rte_eth_dev_close(port->links[link]);
}

void tp_ports_stop(struct tp_ports *ports)
{
	for (unsigned i = 0; i < ports->count; i++) {
		tp_link_unwatch(ports, i);
		if (rte_eth_dev_stop(ports->devices[i]) == 0)
			close_port(&ports->each[i], ports->devices[i]);
		tp_shield_destroy(ports->each[i].shield);
		tp_bundle_destroy(ports->each[i].bundle);
	}
	ports->count = 0;
}

void tp_port_set_bridged(struct tp_ports *ports, unsigned port, bool is_bridged)
{
	struct tp_port *own = &ports->each[port];
	uint16_t device = ports->devices[port];

	if (!own->filters || own->is_bridged == is_bridged)
		return;

	int result = is_bridged ? rte_eth_promiscuous_enable(device)
				: rte_eth_promiscuous_disable(device);

	if (result == 0)
		own->is_bridged = is_bridged;
	else
		tp_log("ports.%s: the driver refused to %s frames for other addresses: %s",
		       own->config->name, is_bridged ? "take" : "drop", rte_strerror(-result));
}

bool tp_port_queue_of(const struct tp_port *port, unsigned core, uint16_t *queue)
{
	tp_core_set own = (tp_core_set)1 << core;

	*queue = (uint16_t)__builtin_popcountll(port->pollers & (own - 1));
	return port->pollers & own;
}
