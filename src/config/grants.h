/* Which tenant may use which ports, VLANs and links. No two may use the same, and what a tenant has
 * been given, the firewall itself may not use. */
#pragma once

#include "config/loader.h"

/* It needs the ports. */
struct tp_grants *tp_grants_read(const struct tp_loader *loader, const struct tp_node *root);
void tp_grants_free(struct tp_grants *grants);

/* Each reports a problem unless the loader's interface at `node` may be there. To a tenant they
 * tell nothing of what others have. */
bool tp_grants_take_port(const struct tp_loader *loader, const struct tp_node *node, unsigned vlan,
			 unsigned *port);
bool tp_grants_take_link(const struct tp_loader *loader, const struct tp_node *link);
