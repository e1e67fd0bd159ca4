/* A snapshot's tunnels, as interfaces and by their ends.
 *
 * To the rest of the pipeline a tunnel is a VLAN on a port without a device. What is sent there is
 * sealed as the outbox is emptied, and what has been opened is received from there. */
#pragma once

#include "pipeline/snapshot.h"

void tp_tunnels_connect(struct tp_snapshot *snapshot);
bool tp_tunnels_acquire_hops(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors);
void tp_tunnels_clear(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors);

/* The identifier of the tunnel that a frame on one of their ports is for. */
static inline unsigned tp_tunnel_of_frame(unsigned port, const uint8_t *frame)
{
	return (port - TP_TUNNEL_PORT) * TP_TUNNELS_PER_PORT +
	       rte_be_to_cpu_16(tp_get16(frame + RTE_ETHER_HDR_LEN)) % TP_TUNNELS_PER_PORT;
}

/* The router in which a tunnel's ESP and IKE travel. */
static inline const struct tp_router *tp_tunnel_router(const struct tp_snapshot *snapshot,
						       const struct tp_interface *tunnel)
{
	return tp_snapshot_interface(snapshot, tunnel->config->tunnel->outer)->router;
}

/* A tunnel between these addresses, or else one at `local` for any peer, or else NULL. */
const struct tp_interface *tp_tunnel_between(const struct tp_snapshot *snapshot,
					     struct tp_address local, struct tp_address peer);
/* The same for a flow, if that is ESP or IKE and has come a way that the tunnel's may. */
const struct tp_interface *tp_tunnel_expecting(const struct tp_snapshot *snapshot,
					       const struct tp_interface *ingress,
					       const struct tp_endpoints *ends, uint8_t protocol);
