/* The order of loading: the shape of the whole document, then each part of the model. */
#include "config/load.h"

#include "base/heap.h"
#include "config/check.h"
#include "config/loader.h"

#include <stdlib.h>

static void clear_loader(struct tp_loader *loader)
{
	tp_names_clear(&loader->ports);
	tp_names_clear(&loader->zones);
	tp_names_clear(&loader->interfaces);
	tp_names_clear(&loader->feeds);
	tp_names_clear(&loader->addresses);
	tp_names_clear(&loader->services);
	tp_names_clear(&loader->pools);
	tp_list_cache_clear(&loader->zone_lists);
	tp_list_cache_clear(&loader->address_lists);
	tp_list_cache_clear(&loader->service_lists);
	free(loader->subnets);
	free(loader->address_objects);
	free(loader->service_objects);
}

static struct tp_config *build_model(const struct tp_node *root)
{
	struct tp_config *config = tp_allocate(1, sizeof(*config));
	struct tp_loader loader = {.config = config, .storage = tp_storage_create()};

	config->storage = loader.storage;
	tp_load_settings(&loader, root);
	tp_load_network(&loader, root);
	tp_load_routing(&loader, root);
	tp_check_mirrors(config, root);
	tp_load_feeds(&loader, root);
	tp_load_countries(&loader, root);
	tp_load_addresses(&loader, root);
	tp_load_services(&loader, root);
	tp_load_ips(&loader, root);
	tp_load_policies(&loader, root);
	tp_load_nat(&loader, root);
	tp_load_xdp(&loader, root);
	clear_loader(&loader);
	return config;
}

struct tp_config *tp_config_from_json(json_t *document, struct tp_problems *problems)
{
	struct tp_report report = tp_report_open(problems);
	struct tp_node root = tp_node_root(document != NULL ? document : json_null(), &report);

	tp_check_shape(&root);

	struct tp_config *config = build_model(&root);
	if (tp_report_close(&report))
		return config;
	tp_config_free(config);
	return NULL;
}

void tp_config_free(struct tp_config *config)
{
	if (config == NULL)
		return;
	tp_storage_destroy(config->storage);
	free(config);
}
