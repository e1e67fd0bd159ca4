/* The `users` key. */
#include "config/loader.h"
#include "config/user_settings.h"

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

static void check_server_address(const struct tp_node *server)
{
	struct tp_node node = tp_node_get(server, "address");
	struct tp_address address;

	if (node.fits && !tp_address_parse(tp_node_text(&node), &address))
		tp_complain(&node, "must be an IP address");
}

static void check_secret(const struct tp_loader *loader, const struct tp_node *record,
			 const char *key)
{
	struct tp_node node = tp_node_get(record, key);
	struct tp_secret_source unused = {0};

	if (node.fits)
		tp_load_secret(loader, &node, 1, &unused);
}

static void check_radius(const struct tp_loader *loader, const struct tp_node *users)
{
	struct tp_node radius = tp_node_get(users, "radius");
	struct tp_node servers = tp_node_get(&radius, "servers");

	for (struct tp_node server = {0}; tp_node_next(&servers, &server);) {
		check_server_address(&server);
		check_secret(loader, &server, "shared-secret");
	}
}

static void check_ldap(const struct tp_loader *loader, const struct tp_node *users)
{
	struct tp_node ldap = tp_node_get(users, "ldap"), servers = tp_node_get(&ldap, "servers");
	struct tp_node filter = tp_node_get(&ldap, "user-filter");
	const char *text = tp_node_text(&filter);

	for (struct tp_node server = {0}; tp_node_next(&servers, &server);) {
		struct tp_node name = tp_node_get(&server, "certificate-name");

		check_server_address(&server);
		if (name.fits)
			check_host(&name, tp_node_text(&name));
	}
	check_secret(loader, &ldap, "bind-password");
	if (!tp_node_get(&ldap, "bind-dn").value != !tp_node_get(&ldap, "bind-password").value)
		tp_complain(&ldap, "needs both \"bind-dn\" and \"bind-password\", or neither");
	if (filter.fits && (text[0] != '(' || text[strlen(text) - 1] != ')'))
		tp_complain(&filter, "must be in parentheses, as in (objectClass=person)");
}

static void check_sources(const struct tp_node *users)
{
	struct tp_node sources = tp_node_get(users, "sources");
	unsigned seen = 0;

	for (struct tp_node item = {0}; tp_node_next(&sources, &item);) {
		if (!item.fits)
			continue;

		enum tp_account_source source = tp_node_number(&item);
		const char *name = tp_account_source_name(source);

		if (seen & 1U << source)
			tp_complain(&item, "%s is listed twice", name);
		else if (source != TP_SOURCE_LOCAL && !tp_node_get(users, name).value)
			tp_complain(&item, "there is no users.%s", name);
		seen |= 1U << source;
	}
}

void tp_load_users(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node users = tp_node_get(root, "users"), portal = tp_node_get(&users, "portal");
	struct tp_node host = tp_node_get(&portal, "host");

	check_sources(&users);
	check_radius(loader, &users);
	check_ldap(loader, &users);
	if (!portal.fits)
		return;
	loader->config->portal = (struct tp_portal_config){
		.port = (uint16_t)tp_node_setting(&portal, "port"),
		.host = tp_storage_copy(loader->storage, tp_node_text(&host)),
	};
	if (host.fits)
		check_host(&host, tp_node_text(&host));
}
