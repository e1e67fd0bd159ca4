#include "runtime/link.h"

#include "base/atomic.h"
#include "base/log.h"

#include <unistd.h>

#include <rte_ethdev.h>

/* The lock must be held. */
static void read_link(struct tp_link_watch *watch, uint16_t device)
{
	struct rte_eth_link link = {0};

	rte_eth_link_get_nowait(device, &link);
	tp_store(watch->is_up, link.link_status && !watch->is_disabled);
	watch->speed_mbps =
		watch->is_up && link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN ? link.link_speed : 0;
}

static void log_link(const struct tp_port *port)
{
	const char *name = port->config->name;
	uint32_t speed = port->link.speed_mbps, wanted = port->config->speed_mbps;

	if (!port->link.is_up)
		tp_log("ports.%s: link down%s", name, port->link.is_disabled ? " (disabled)" : "");
	else if (speed == 0)
		tp_log("ports.%s: link up", name);
	else
		tp_log("ports.%s: link up at %u Mbit/s%s", name, speed,
		       wanted != 0 && wanted != speed ? ", which is not its configured speed" : "");
}

static struct tp_link_state look(struct tp_port *port, uint16_t device)
{
	struct tp_link_watch *watch = &port->link;

	pthread_mutex_lock(&watch->lock);

	bool was_up = watch->is_up;

	read_link(watch, device);
	if (watch->is_up != was_up) {
		watch->changes++;
		log_link(port);
	}

	struct tp_link_state state = {watch->is_up, watch->speed_mbps, watch->changes};

	pthread_mutex_unlock(&watch->lock);
	return state;
}

struct tp_link_state tp_link_look(struct tp_ports *ports, unsigned port)
{
	return look(&ports->each[port], ports->devices[port]);
}

bool tp_link_is_up(const struct tp_ports *ports, unsigned port)
{
	const struct tp_link_watch *watch = &ports->each[port].link;
	struct rte_eth_link link = {0};

	if (!watch->is_noted_silently)
		return tp_load(watch->is_up);
	rte_eth_link_get_nowait(ports->devices[port], &link);
	return link.link_status && !tp_load(watch->is_disabled);
}

static int on_interrupt(uint16_t device, enum rte_eth_event_type event, void *port, void *unused)
{
	(void)event, (void)unused;
	look(port, device);
	return 0;
}

void tp_link_watch(struct tp_ports *ports, unsigned port)
{
	struct tp_port *own = &ports->each[port];

	tp_link_set_disabled(ports, port, own->config->disabled);
	read_link(&own->link, ports->devices[port]);
	if (own->place.is_card)
		log_link(own);
	rte_eth_dev_callback_register(ports->devices[port], RTE_ETH_EVENT_INTR_LSC, on_interrupt,
				      own);
}

void tp_link_unwatch(struct tp_ports *ports, unsigned port)
{
	/* DPDK will not let go of a callback while it runs. */
	while (rte_eth_dev_callback_unregister(ports->devices[port], RTE_ETH_EVENT_INTR_LSC,
					       on_interrupt, &ports->each[port]) == -EAGAIN)
		usleep(1000);
}

void tp_link_set_disabled(struct tp_ports *ports, unsigned port, bool is_disabled)
{
	struct tp_port *own = &ports->each[port];
	uint16_t device = ports->devices[port];

	if (own->link.is_disabled == is_disabled)
		return;
	pthread_mutex_lock(&own->link.lock);
	tp_store(own->link.is_disabled, is_disabled);
	pthread_mutex_unlock(&own->link.lock);

	/* Without the lock, as a driver may report the change from within the call. */
	int result =
		is_disabled ? rte_eth_dev_set_link_down(device) : rte_eth_dev_set_link_up(device);

	if (result != 0 && result != -ENOTSUP)
		tp_log("ports.%s.disabled: the driver refused to set the link %s",
		       own->config->name, is_disabled ? "down" : "up");
	look(own, device);
}
