#include "pipeline/tunnel/ends.h"

#include "base/heap.h"

#include <stdlib.h>

static int compare_values(tp_u128 a, tp_u128 b)
{
	return (a > b) - (a < b);
}

/* One for any peer has the peer 0. */
static int compare_ends(const struct tp_tunnel_config *a, const struct tp_tunnel_config *b)
{
	return (int)a->local.family - (int)b->local.family
		       ?: compare_values(a->local.value, b->local.value)
		       ?: compare_values(a->peer.value, b->peer.value);
}

static int compare_with_tunnel(const void *ends, const void *tunnel)
{
	return compare_ends(ends, (*(const struct tp_interface *const *)tunnel)->config->tunnel);
}

static int compare_tunnels(const void *first, const void *second)
{
	return compare_with_tunnel((*(const struct tp_interface *const *)first)->config->tunnel,
				   second);
}

/* ESP for an interface without a port can come in by any. */
static uint64_t ports_of(const struct tp_interface *outer)
{
	return outer->port < TP_NO_PORT ? UINT64_C(1) << outer->port
					: (UINT64_C(1) << TP_TUNNEL_PORT) - 1;
}

void tp_tunnels_connect(struct tp_snapshot *snapshot)
{
	const struct tp_config *config = snapshot->config;
	size_t count = 0;

	if (config->tunnel_count == 0)
		return;
	snapshot->tunnels = tp_allocate(config->tunnel_count, sizeof(void *));
	for (size_t i = 0; i < config->interface_count; i++) {
		struct tp_interface *tunnel = tp_snapshot_draft(snapshot, i);

		if (!tunnel->config->tunnel)
			continue;
		tunnel->port = (uint16_t)(TP_TUNNEL_PORT + tunnel->id / TP_TUNNELS_PER_PORT);
		tunnel->vlan = tunnel->id % TP_TUNNELS_PER_PORT;
		tunnel->link_size = RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN;
		tunnel->receive_limit = RTE_MAX(tunnel->receive_limit, (uint32_t)TP_MAX_MTU);
		snapshot->ports[tunnel->port].by_vlan[tunnel->vlan] = tunnel;
		snapshot->tunnels[count++] = tunnel;
		snapshot->esp_ports |=
			ports_of(tp_snapshot_interface(snapshot, tunnel->config->tunnel->outer));
	}
	qsort(snapshot->tunnels, count, sizeof(void *), compare_tunnels);
}

bool tp_tunnels_acquire_hops(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < snapshot->config->tunnel_count; i++) {
		struct tp_interface *tunnel = &snapshot->interfaces[snapshot->tunnels[i]->id];

		tunnel->stub = tp_neighbors_acquire_far_end(neighbors, tunnel->id);
		if (tunnel->stub == TP_NO_HOP)
			return false;
	}
	return true;
}

void tp_tunnels_clear(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < snapshot->config->tunnel_count; i++)
		if (snapshot->tunnels[i]->stub != TP_NO_HOP)
			tp_neighbors_release(neighbors, TP_HOUSEKEEPING_HOLDER,
					     snapshot->tunnels[i]->stub);
	free(snapshot->tunnels);
}

static const struct tp_interface *find(const struct tp_snapshot *snapshot, struct tp_address local,
				       struct tp_address peer)
{
	const struct tp_interface *const *found =
		bsearch(&(struct tp_tunnel_config){.local = local, .peer = peer}, snapshot->tunnels,
			snapshot->config->tunnel_count, sizeof(void *), compare_with_tunnel);

	return found ? *found : NULL;
}

const struct tp_interface *tp_tunnel_between(const struct tp_snapshot *snapshot,
					     struct tp_address local, struct tp_address peer)
{
	if (!snapshot->tunnels || local.family != peer.family)
		return NULL;
	return find(snapshot, local, peer) ?: find(snapshot, local, (struct tp_address){0});
}

TP_RARE const struct tp_interface *tp_tunnel_expecting(const struct tp_snapshot *snapshot,
						       const struct tp_interface *ingress,
						       const struct tp_endpoints *ends,
						       uint8_t protocol)
{
	bool is_ike = protocol == IPPROTO_UDP && (ends->destination_port == TP_IKE_PORT ||
						  ends->destination_port == TP_ENCAPSULATION_PORT);
	const struct tp_interface *tunnel =
		(is_ike || protocol == IPPROTO_ESP) && !tp_is_tunnel(ingress)
			? tp_tunnel_between(snapshot, ends->destination, ends->source)
			: NULL;

	return tunnel && tp_tunnel_router(snapshot, tunnel) == ingress->router ? tunnel : NULL;
}
