/* The `users` key. */
#include "config/loader.h"

#include <string.h>

enum {
	LONGEST_HOST = 253
};

/* It goes into a header as it stands. */
static void check_host(const struct tp_node *node, const char *host)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.";
	struct tp_address address;

	if (!tp_address_parse(host, &address) &&
	    (host[strspn(host, letters)] != '\0' || strlen(host) > LONGEST_HOST))
		tp_complain(node, "must be a host name or an address, with no scheme or port");
}

void tp_load_users(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node users = tp_node_get(root, "users"), portal = tp_node_get(&users, "portal");
	struct tp_node host = tp_node_get(&portal, "host");

	if (!portal.fits)
		return;
	loader->config->portal = (struct tp_portal_config){
		.port = (uint16_t)tp_node_setting(&portal, "port"),
		.host = tp_storage_copy(loader->storage, tp_node_text(&host)),
	};
	if (host.fits)
		check_host(&host, tp_node_text(&host));
}
