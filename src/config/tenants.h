/* Loads tenants into the same model as the firewall's own network and rules. */
#pragma once

#include "config/loader.h"

/* Gives each of the model's arrays room for the firewall and all its tenants, and no entries. */
void tp_make_room(struct tp_loader *loader, const struct tp_node *root);

typedef void tp_tenant_loading(struct tp_loader *loader, const struct tp_node *config);

/* `firewall` has loaded its own parts. */
void tp_load_tenants(struct tp_loader *firewall, const struct tp_node *root,
		     tp_tenant_loading *load);
