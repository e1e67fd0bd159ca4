/* The next hop by which ESP and IKE reach a peer. For housekeeping. */
#pragma once

#include "pipeline/pipeline.h"

/* False if no route with a link leads there, other than into a tunnel. */
bool tp_way_to_peer(const struct tp_pipeline *pipeline, const struct tp_router *router,
		    struct tp_address peer, struct tp_neighbor_probe *way);
/* Whether the next hop's MAC address is known. If not, it is asked for. */
bool tp_way_resolve(const struct tp_pipeline *pipeline, tp_hop_id hop, uint64_t now_ms);
