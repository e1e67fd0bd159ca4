#include "runtime/link.h"

#include "base/atomic.h"
#include "base/log.h"

#include <unistd.h>

#include <rte_ethdev.h>

static bool is_lowered(const struct tp_link_watch *watch)
{
	return tp_load(watch->is_disabled) || tp_load(watch->is_mirroring);
}

static struct rte_eth_link ask_driver(const struct tp_port *port)
{
	struct rte_eth_link link = {0};

	if (port->bundle) {
		struct tp_bundle_state state = tp_bundle_state(port->bundle);

		link.link_status = state.is_up;
		link.link_speed = state.speed_mbps;
	} else {
		rte_eth_link_get_nowait(port->links[0], &link);
	}
	return link;
}

/* The lock must be held. */
static void read_link(struct tp_port *port)
{
	struct tp_link_watch *watch = &port->link;
	struct rte_eth_link link = ask_driver(port);

	tp_store(watch->is_up, link.link_status && !is_lowered(watch));
	watch->speed_mbps =
		watch->is_up && link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN ? link.link_speed : 0;
}

static void log_link(const struct tp_port *port)
{
	const char *name = port->config->name;
	uint32_t speed = port->link.speed_mbps, wanted = port->config->speed_mbps;

	if (!port->link.is_up)
		tp_log("ports.%s: link down%s", name,
		       port->link.is_disabled    ? " (disabled)"
		       : port->link.is_mirroring ? " (as its wire's other link is)"
						 : "");
	else if (speed == 0)
		tp_log("ports.%s: link up", name);
	else
		tp_log("ports.%s: link up at %u Mbit/s%s", name, speed,
		       wanted != 0 && wanted != speed && !port->bundle
			       ? ", which is not its configured speed"
			       : "");
}

static struct tp_link_state look(struct tp_port *port)
{
	struct tp_link_watch *watch = &port->link;

	pthread_mutex_lock(&watch->lock);

	bool was_up = watch->is_up;

	read_link(port);
	if (watch->is_up != was_up) {
		watch->changes++;
		log_link(port);
	}

	struct tp_link_state state = {watch->is_up, watch->is_mirroring, watch->speed_mbps,
				      watch->changes};

	pthread_mutex_unlock(&watch->lock);
	return state;
}

struct tp_link_state tp_link_look(struct tp_ports *ports, unsigned port)
{
	return look(&ports->each[port]);
}

bool tp_link_is_up(const struct tp_ports *ports, unsigned port)
{
	const struct tp_link_watch *watch = &ports->each[port].link;
	struct rte_eth_link link = {0};

	if (!watch->is_noted_silently)
		return tp_load(watch->is_up);
	rte_eth_link_get_nowait(ports->devices[port], &link);
	return link.link_status && !is_lowered(watch);
}

static int on_interrupt(uint16_t device, enum rte_eth_event_type event, void *port, void *unused)
{
	(void)device, (void)event, (void)unused;
	look(port);
	return 0;
}

static void on_bundle_change(void *port)
{
	look(port);
}

void tp_link_watch(struct tp_ports *ports, unsigned port)
{
	struct tp_port *own = &ports->each[port];

	tp_link_set_disabled(ports, port, own->config->disabled);
	read_link(own);
	if (own->bundle) {
		tp_bundle_watch(own->bundle, own->pool, on_bundle_change, own);
		return;
	}
	if (own->place.is_card)
		log_link(own);
	rte_eth_dev_callback_register(ports->devices[port], RTE_ETH_EVENT_INTR_LSC, on_interrupt,
				      own);
}

void tp_link_unwatch(struct tp_ports *ports, unsigned port)
{
	if (ports->each[port].bundle) {
		tp_bundle_unwatch(ports->each[port].bundle);
		return;
	}
	/* DPDK will not let go of a callback while it runs. */
	while (rte_eth_dev_callback_unregister(ports->devices[port], RTE_ETH_EVENT_INTR_LSC,
					       on_interrupt, &ports->each[port]) == -EAGAIN)
		usleep(1000);
}

static void tell_drivers(const struct tp_port *port, bool is_down)
{
	if (port->bundle)
		tp_bundle_set_lowered(port->bundle, is_down);
	for (unsigned link = 0; link < tp_port_link_count(port->config); link++) {
		int result = is_down ? rte_eth_dev_set_link_down(port->links[link])
				     : rte_eth_dev_set_link_up(port->links[link]);

		if (result != 0 && result != -ENOTSUP)
			tp_log("ports.%s: the driver refused to set the link %s",
			       port->config->name, is_down ? "down" : "up");
	}
}

/* `reason` is one of the watch's two for lowering the link. */
static void set_reason(struct tp_port *port, bool *reason, bool applies)
{
	bool was_lowered = is_lowered(&port->link);

	if (*reason == applies)
		return;
	pthread_mutex_lock(&port->link.lock);
	tp_store(*reason, applies);
	pthread_mutex_unlock(&port->link.lock);
	/* Without the lock, as a driver may report the change from within the call. */
	if (is_lowered(&port->link) != was_lowered)
		tell_drivers(port, !was_lowered);
	look(port);
}

void tp_link_set_disabled(struct tp_ports *ports, unsigned port, bool is_disabled)
{
	set_reason(&ports->each[port], &ports->each[port].link.is_disabled, is_disabled);
}

void tp_link_set_mirroring(struct tp_ports *ports, unsigned port, bool is_mirroring)
{
	set_reason(&ports->each[port], &ports->each[port].link.is_mirroring, is_mirroring);
}
