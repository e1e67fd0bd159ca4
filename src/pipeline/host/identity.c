#include "pipeline/host/identity.h"

#include "pipeline/cluster/member.h"

void tp_host_equip(struct tp_snapshot *snapshot, const struct tp_hardware *hardware)
{
	const struct tp_config *started = hardware->started_with;

	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		struct tp_interface *interface = tp_snapshot_draft(snapshot, i);

		interface->has_tap = interface->config->tap.name != NULL;
		interface->host_link_local = interface->link_local;
		if (interface->has_tap && interface->config->own_address_count > 0 &&
		    interface->port < TP_NO_PORT && started->cluster.self)
			interface->host_link_local = tp_link_local_of(tp_cluster_mac(
				started->cluster.name, started->ports[interface->port].name,
				started->cluster.self->name));
	}
}

/* Where a member has an address of its own, the kernel must not choose the shared one. */
bool tp_tap_has_address(const struct tp_interface *interface, size_t index)
{
	const struct tp_interface_config *config = interface->config;
	struct tp_address own;

	return index >= tp_shared_address_count(config) ||
	       !tp_interface_own_address_for(interface, config->addresses[index].address, &own);
}

bool tp_is_router_address(const struct tp_interface *interface, struct tp_address address)
{
	return tp_address_equal(address, interface->host_link_local) ||
	       tp_interface_has_address(interface, address) ||
	       tp_routes_find(&interface->router->fixed, address)->kind == TP_ROUTE_LOCAL;
}

bool tp_is_member_address(const struct tp_snapshot *snapshot, const struct tp_interface *interface,
			  struct tp_address address)
{
	if (tp_interface_has_own_address(interface, address))
		return true;
	if (tp_interface_has_address(interface, address) ||
	    !tp_is_router_address(interface, address))
		return false;
	if (tp_address_equal(address, interface->host_link_local))
		return true;
	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		const struct tp_interface *other = tp_snapshot_interface(snapshot, i);

		if (other->router == interface->router &&
		    tp_interface_has_own_address(other, address))
			return true;
	}
	return false;
}
