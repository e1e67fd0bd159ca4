/* The `host` key, and the taps of interfaces. */
#include "config/loader.h"

void tp_load_taps(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "interfaces");

	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_node tap = tp_node_get(&node, "tap");

		loader->config->interfaces[loader->interfaces.first + node.index].tap.name =
			tp_storage_copy(loader->storage,
					json_is_true(tap.value) ? node.key : tp_node_text(&tap));
	}
}
