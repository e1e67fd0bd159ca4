/* A policy's `application`. */
#include "config/loader.h"

void tp_load_policy_application(struct tp_loader *loader, const struct tp_node *node,
				struct tp_policy_config *policy)
{
	struct tp_node value = tp_node_get(node, "application");

	(void)loader, (void)policy;
	if (value.fits)
		tp_complain(&value, "is not supported");
}
