#include "pipeline/loop.h"

#include "pipeline/bridge/switch.h"

_Static_assert(2 * TP_MAX_LOOPED_INTERFACES < RTE_ETHER_MAX_VLAN_ID, "two revisions' slots fit");

static bool is_looped(const struct tp_interface *interface)
{
	return interface->config->kind == TP_INTERFACE_GATEWAY || interface->config->other_end;
}

static unsigned slot_for(const struct tp_snapshot *snapshot, unsigned id, unsigned *last_new)
{
	const struct tp_snapshot *previous = snapshot->previous;

	if (previous && previous->interfaces[id].slot != 0)
		return previous->interfaces[id].slot;
	do
		++*last_new;
	while (previous && previous->ports[TP_LOOP_PORT].by_vlan[*last_new]);
	return *last_new;
}

/* The members of a cluster share their ports' addresses, and so these. Where neighbours are not
 * asked for, frames are addressed to zeroes. */
static struct tp_mac mac_for(const struct tp_interface *interface,
			     const struct tp_hardware *hardware)
{
	uint64_t own =
		hardware->started_with->port_count > 0 ? tp_mac_word(hardware->port_macs[0]) : 0;
	uint64_t word = tp_scatter(tp_scatter(own) + interface->tag);
	struct tp_mac mac = {0};

	if (hardware->is_offline)
		return mac;
	memcpy(&mac, &word, sizeof(mac));
	mac.bytes[0] = RTE_ETHER_LOCAL_ADMIN_ADDR;
	return mac;
}

void tp_loop_connect(struct tp_snapshot *snapshot, const struct tp_hardware *hardware)
{
	const struct tp_config *config = snapshot->config;
	unsigned last_new = 0;

	for (size_t i = 0; i < config->interface_count; i++) {
		struct tp_interface *interface = tp_snapshot_draft(snapshot, i);

		if (interface->config->port == TP_PORTLESS) {
			interface->mac = mac_for(interface, hardware);
			interface->link_local = tp_link_local_of(interface->mac);
		}
		if (!is_looped(interface))
			continue;
		interface->slot = interface->vlan =
			(uint16_t)slot_for(snapshot, interface->id, &last_new);
		interface->port = TP_LOOP_PORT;
		interface->link_size = RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN;
		snapshot->ports[TP_LOOP_PORT].by_vlan[interface->slot] = interface;
	}
	for (size_t i = 0; i < config->interface_count; i++) {
		const struct tp_interface_config *other = config->interfaces[i].other_end;

		if (other)
			tp_snapshot_draft(snapshot, i)->vlan =
				tp_snapshot_interface(snapshot,
						      (size_t)(other - config->interfaces))
					->slot;
	}
}

unsigned tp_loop_send(struct tp_express *core, struct rte_mbuf **mbufs, unsigned count)
{
	count = RTE_MIN(count, TP_LOOP_ROOM - core->looped_count);
	memcpy(&core->looped[core->looped_count], mbufs, count * sizeof(void *));
	core->looped_count += count;
	return count;
}

static void deliver(struct tp_express *core, struct rte_mbuf **mbufs, unsigned count)
{
	const struct tp_port_interfaces *slots = &core->role.snapshot->ports[TP_LOOP_PORT];
	unsigned kept = 0;

	for (unsigned i = 0; i < count; i++) {
		struct tp_frame_header header =
			tp_frame_header_of(rte_pktmbuf_mtod(mbufs[i], uint8_t *));
		const struct tp_interface *interface = slots->by_vlan[tp_header_vlan(header)];

		if (interface && interface->routes_for)
			tp_bridge_switch(core, interface->routes_for, mbufs[i]);
		else
			mbufs[kept++] = mbufs[i];
	}
	if (kept > 0)
		tp_express_receive(core, TP_LOOP_PORT, mbufs, kept);
}

/* What these send to the loop again waits for the next turn. */
TP_RARE void tp_loop_collect(struct tp_express *core)
{
	struct rte_mbuf *mbufs[TP_LOOP_ROOM];
	unsigned count = core->looped_count;

	memcpy(mbufs, core->looped, count * sizeof(void *));
	core->looped_count = 0;
	for (unsigned done = 0; done < count; done += TP_BURST)
		deliver(core, mbufs + done, RTE_MIN(count - done, (unsigned)TP_BURST));
}
