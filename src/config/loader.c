#include "config/loader.h"

#include "base/heap.h"

#include <stdlib.h>

const char *tp_qualified_name(const struct tp_loader *loader, const char *name)
{
	if (name == NULL || loader->tenant == NULL)
		return tp_storage_copy(loader->storage, name);
	return tp_storage_adopt(loader->storage, tp_format("%s/%s", loader->tenant->name, name));
}

void tp_loader_clear(struct tp_loader *loader)
{
	struct tp_names *all[] = {&loader->ports,     &loader->zones,    &loader->interfaces,
				  &loader->routers,   &loader->bridges,  &loader->feeds,
				  &loader->addresses, &loader->services, &loader->pools,
				  &loader->schedules};

	for (size_t i = 0; i < TP_COUNT(all); i++)
		tp_names_clear(all[i]);
	tp_list_cache_clear(&loader->zone_lists);
	tp_list_cache_clear(&loader->address_lists);
	tp_list_cache_clear(&loader->service_lists);
	json_decref(loader->gateways);
	free(loader->subnets);
	free(loader->address_objects);
	free(loader->service_objects);
}
