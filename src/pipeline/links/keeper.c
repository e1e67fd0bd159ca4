#include "pipeline/links/keeper.h"

#include "base/heap.h"
#include "pipeline/links/mirror.h"
#include "runtime/clock.h"
#include "runtime/link.h"

#include <stdlib.h>

enum {
	LOOK_MS = 10
};

struct tp_link_keeper {
	const struct tp_pipeline *pipeline;
	struct tp_ports *ports;
	struct event *looking;
	struct tp_clock clock;
	struct tp_mirror_end ends[TP_MAX_PORTS];
};

/* Returns a bit for each of its ports, or none if one of them does not run yet. */
static uint64_t mirror_wire(struct tp_link_keeper *keeper, const struct tp_bridge *wire)
{
	unsigned a = wire->members[0]->port, b = wire->members[1]->port;

	if (a >= keeper->ports->count || b >= keeper->ports->count)
		return 0;
	tp_mirror_decide((struct tp_mirror_end *[]){&keeper->ends[a], &keeper->ends[b]},
			 (bool[]){tp_link_look(keeper->ports, a).is_up,
				  tp_link_look(keeper->ports, b).is_up},
			 tp_clock_ms(keeper->clock));
	return UINT64_C(1) << a | UINT64_C(1) << b;
}

/* Returns whether there is any wire to mirror. */
static bool mirror_wires(struct tp_link_keeper *keeper)
{
	const struct tp_snapshot *snapshot = keeper->pipeline->snapshot;
	uint64_t wired = 0;

	for (size_t i = 0; i < snapshot->config->bridge_count; i++)
		if (snapshot->config->bridges[i].mirrors_link)
			wired |= mirror_wire(keeper, &snapshot->bridges[i]);
	for (unsigned port = 0; port < keeper->ports->count; port++) {
		if (!(wired >> port & 1))
			keeper->ends[port] = (struct tp_mirror_end){0};
		tp_link_set_mirroring(keeper->ports, port, keeper->ends[port].is_held);
	}
	return wired != 0;
}

static void look(evutil_socket_t unused, short events, void *context)
{
	struct tp_link_keeper *keeper = context;

	(void)unused, (void)events;
	if (mirror_wires(keeper))
		evtimer_add(keeper->looking, &(struct timeval){.tv_usec = LOOK_MS * 1000});
}

/* Settings for other devices wait for the restart with those. */
static void adjust_bundles(const struct tp_link_keeper *keeper, const struct tp_config *config)
{
	for (size_t i = 0; i < config->port_count; i++) {
		unsigned running = tp_hardware_port(&keeper->pipeline->hardware, config, i);
		const struct tp_port *port =
			running < keeper->ports->count ? &keeper->ports->each[running] : NULL;

		if (port && port->bundle &&
		    strcmp(port->config->device, config->ports[i].device) == 0)
			tp_bundle_adjust(port->bundle, &config->ports[i].bundle);
	}
}

void tp_link_keeper_follow(struct tp_link_keeper *keeper)
{
	const struct tp_snapshot *snapshot = keeper->pipeline->snapshot;

	for (unsigned port = 0; port < keeper->ports->count; port++)
		tp_port_set_bridged(keeper->ports, port, snapshot->bridged_ports >> port & 1);
	adjust_bundles(keeper, snapshot->config);
	look(-1, 0, keeper);
}

struct tp_link_keeper *tp_link_keeper_start(struct event_base *loop,
					    const struct tp_pipeline *pipeline,
					    struct tp_ports *ports)
{
	struct tp_link_keeper *keeper = tp_allocate(1, sizeof(*keeper));

	*keeper = (struct tp_link_keeper){
		.pipeline = pipeline,
		.ports = ports,
		.looking = evtimer_new(loop, look, keeper),
		.clock = tp_clock_calibrated(),
	};
	/* Links that negotiate are doing so now. */
	for (unsigned port = 0; port < ports->count; port++)
		keeper->ends[port].excused_until_ms =
			ports->each[port].place.is_card || ports->each[port].bundle
				? tp_clock_ms(keeper->clock) + TP_MIRROR_PATIENCE_MS
				: 0;
	tp_link_keeper_follow(keeper);
	return keeper;
}

void tp_link_keeper_stop(struct tp_link_keeper *keeper)
{
	event_free(keeper->looking);
	free(keeper);
}
