#include "pipeline/routing/keeper.h"

#include "base/heap.h"
#include "pipeline/query/query.h"
#include "pipeline/routing/routing.h"
#include "runtime/link.h"

#include <stdlib.h>

enum {
	GATHERING_MS = 1, /* A daemon that replaces a route may first delete it. */
	REST_FOR_EACH_MS = 2,
	LINK_LOOK_MS = 10,
};

struct tp_route_keeper {
	struct tp_pipeline *pipeline;
	struct tp_ports *ports;
	struct event *settling, *looking;
	struct tp_clock clock;
	uint64_t resting_until_ms;
};

static struct timeval interval_of(uint64_t ms)
{
	return (struct timeval){(time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000)};
}

static void settle(evutil_socket_t unused, short events, void *context)
{
	struct tp_route_keeper *keeper = context;
	uint64_t began_ms = tp_clock_ms(keeper->clock);

	(void)unused, (void)events;
	tp_routing_settle(keeper->pipeline, tp_query_patience);

	uint64_t now_ms = tp_clock_ms(keeper->clock);

	keeper->resting_until_ms = now_ms + REST_FOR_EACH_MS * (now_ms - began_ms);
}

void tp_route_keeper_wake(struct tp_route_keeper *keeper)
{
	if (tp_routing_is_settled(keeper->pipeline) || evtimer_pending(keeper->settling, NULL))
		return;

	uint64_t now_ms = tp_clock_ms(keeper->clock);
	struct timeval pause =
		interval_of(RTE_MAX(keeper->resting_until_ms, now_ms + GATHERING_MS) - now_ms);

	evtimer_add(keeper->settling, &pause);
}

static void look_at_links(evutil_socket_t unused, short events, void *context)
{
	struct tp_route_keeper *keeper = context;
	uint64_t down_ports = 0;

	(void)unused, (void)events;
	for (unsigned port = 0; port < keeper->ports->count; port++)
		down_ports |= (uint64_t)!tp_link_is_up(keeper->ports, port) << port;
	tp_routing_set_down_ports(keeper->pipeline, down_ports);
	tp_route_keeper_wake(keeper);
}

struct tp_route_keeper *tp_route_keeper_start(struct event_base *loop, struct tp_pipeline *pipeline,
					      struct tp_ports *ports)
{
	struct tp_route_keeper *keeper = tp_allocate(1, sizeof(*keeper));
	struct timeval period = interval_of(LINK_LOOK_MS);

	*keeper = (struct tp_route_keeper){
		.pipeline = pipeline,
		.ports = ports,
		.settling = evtimer_new(loop, settle, keeper),
		.looking = event_new(loop, -1, EV_PERSIST, look_at_links, keeper),
		.clock = tp_clock_calibrated(),
	};
	event_add(keeper->looking, &period);
	return keeper;
}

void tp_route_keeper_stop(struct tp_route_keeper *keeper)
{
	event_free(keeper->settling);
	event_free(keeper->looking);
	free(keeper);
}
