/* Runs the tunnels' keeper and IKE in the daemon's loop. Until there is a tunnel, it only ticks. */
#pragma once

#include "pipeline/daemon.h"

struct tp_tunnel_service *tp_tunnel_service_start(struct tp_daemon *daemon);
void tp_tunnel_service_stop(struct tp_tunnel_service *service);

/* Once the pipeline runs a new configuration. */
void tp_tunnel_service_follow(struct tp_tunnel_service *service);
/* Has a tunnel start afresh. */
void tp_tunnel_service_clear(struct tp_tunnel_service *service, const struct tp_interface *tunnel);
