#include "runtime/port_state.h"

#include "base/heap.h"

#include <fnmatch.h>
#include <stdlib.h>

static struct tp_port_state state_of(uint16_t device)
{
	struct rte_eth_dev_info info = {0};
	struct rte_eth_stats stats = {0};

	rte_eth_dev_info_get(device, &info);
	rte_eth_stats_get(device, &stats);

	struct tp_port_state state = {
		.driver = info.driver_name,
		.received = {stats.ipackets, stats.ibytes},
		.sent = {stats.opackets, stats.obytes},
		.missed = stats.imissed + stats.rx_nombuf,
		.errors = stats.ierrors + stats.oerrors,
	};

	rte_eth_rx_burst_mode_get(device, 0, &state.receive_mode);
	rte_eth_tx_burst_mode_get(device, 0, &state.transmit_mode);
	return state;
}

struct tp_port_state tp_port_state(const struct tp_ports *ports, unsigned port)
{
	return state_of(ports->devices[port]);
}

struct tp_port_state tp_port_link_state(const struct tp_ports *ports, unsigned port, unsigned link)
{
	return state_of(ports->each[port].links[link]);
}

/* Drivers have hundreds of counters and no common names. Those of single queues and priorities are
 * left out, since others have their sums. */
static bool tells_of_trouble(const char *name)
{
	return fnmatch("*@(drop|discard|miss|err|fragmented|jabber|xoff|pause)*", name,
		       FNM_EXTMATCH) == 0 &&
	       fnmatch("*@(_q[0-9]|prio)*", name, FNM_EXTMATCH) != 0;
}

static void visit_counters(uint16_t device, tp_counter_visitor *visit, void *context)
{
	int count = rte_eth_xstats_get_names(device, NULL, 0);

	if (count <= 0)
		return;

	struct rte_eth_xstat_name *names = tp_allocate(count, sizeof(*names));
	struct rte_eth_xstat *values = tp_allocate(count, sizeof(*values));

	if (rte_eth_xstats_get_names(device, names, count) == count &&
	    rte_eth_xstats_get(device, values, count) == count)
		for (int i = 0; i < count; i++)
			if (tells_of_trouble(names[i].name))
				visit(context, names[i].name, values[i].value);
	free(names);
	free(values);
}

void tp_port_visit_counters(const struct tp_ports *ports, unsigned port, tp_counter_visitor *visit,
			    void *context)
{
	const struct tp_port *own = &ports->each[port];

	for (unsigned link = 0; link < tp_port_link_count(own->config); link++)
		visit_counters(own->links[link], visit, context);
}
