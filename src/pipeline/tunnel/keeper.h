/* Keeps the tunnels as the configuration has them, and tends their SAs. For housekeeping. */
#pragma once

#include "pipeline/pipeline.h"

enum {
	TP_TUNNEL_TICK_MS = 20
};

/* Before a snapshot is published: gives the pipeline a tp_vpn, if that needs one. */
bool tp_tunnels_prepare(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			struct tp_error *error);
/* Just after. A tunnel that has gone or changed loses its SAs, and a manual one gets them. */
void tp_tunnels_follow(struct tp_pipeline *pipeline);
/* Every TP_TUNNEL_TICK_MS. Each tunnel has its turn in every fifth call. */
void tp_tunnels_tend(struct tp_pipeline *pipeline, uint64_t now_ms);
/* The cores must have stopped. */
void tp_tunnels_stop(struct tp_pipeline *pipeline);

/* A manual tunnel reads its keys again. */
void tp_tunnel_reset_manual(struct tp_pipeline *pipeline, const struct tp_interface *tunnel);
/* It takes its peer's numbers from 1 on. */
void tp_tunnel_rewind(struct tp_pipeline *pipeline, const struct tp_interface *tunnel);
