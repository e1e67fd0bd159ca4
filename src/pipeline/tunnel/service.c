#include "pipeline/tunnel/service.h"

#include "base/heap.h"
#include "pipeline/ike/ike.h"
#include "pipeline/routing/keeper.h"
#include "pipeline/tunnel/keeper.h"
#include "pipeline/tunnel/state.h"

#include <stdlib.h>

struct tp_tunnel_service {
	struct tp_daemon *daemon;
	struct event *tick;
	struct tp_ike *ike; /* From the first tunnel on. */
};

static void count_tunnels(const struct tp_daemon *daemon)
{
	const struct tp_pipeline *pipeline = daemon->pipeline;
	struct tp_counters *counters = tp_shared_counters(daemon->shared);

	tp_store(counters->tunnels, pipeline->snapshot->config->tunnel_count);
	tp_store(counters->tunnels_up, pipeline->vpn ? pipeline->vpn->up_count : 0);
}

static void tick(evutil_socket_t unused, short events, void *context)
{
	struct tp_tunnel_service *service = context;
	struct tp_daemon *daemon = service->daemon;

	(void)unused, (void)events;
	tp_tunnels_tend(daemon->pipeline, tp_clock_ms(daemon->clock));
	if (service->ike)
		tp_ike_tend(service->ike);
	tp_route_keeper_wake(daemon->route_keeper);
	count_tunnels(daemon);
}

struct tp_tunnel_service *tp_tunnel_service_start(struct tp_daemon *daemon)
{
	struct tp_tunnel_service *service = tp_allocate(1, sizeof(*service));

	service->daemon = daemon;
	service->tick = event_new(daemon->loop, -1, EV_PERSIST, tick, service);
	event_add(service->tick, &(struct timeval){.tv_usec = TP_TUNNEL_TICK_MS * 1000});
	tp_tunnel_service_follow(service);
	tick(-1, 0, service);
	return service;
}

void tp_tunnel_service_stop(struct tp_tunnel_service *service)
{
	if (service->ike)
		tp_ike_destroy(service->ike);
	event_free(service->tick);
	free(service);
}

void tp_tunnel_service_follow(struct tp_tunnel_service *service)
{
	struct tp_daemon *daemon = service->daemon;

	if (service->ike)
		tp_ike_follow(service->ike);
	else if (daemon->pipeline->vpn)
		service->ike = tp_ike_create(daemon->pipeline, daemon->loop, daemon->state_dir);
	count_tunnels(daemon);
}

void tp_tunnel_service_clear(struct tp_tunnel_service *service, const struct tp_interface *tunnel)
{
	if (tunnel->config->tunnel->manual)
		tp_tunnel_reset_manual(service->daemon->pipeline, tunnel);
	else
		tp_ike_clear(service->ike, tunnel);
}
