#include "config/user_settings.h"

#include "config/node.h"

enum {
	LDAP_PORT = 389,
	LDAPS_PORT = 636,
};

const char *tp_account_source_name(enum tp_account_source source)
{
	return (const char *[]){"local", "radius", "ldap"}[source];
}

static const char *text_at(const struct tp_node *record, const char *key)
{
	struct tp_node node = tp_node_get(record, key);

	return tp_node_text(&node);
}

static struct tp_secret_source secret_at(const struct tp_node *record, const char *key)
{
	json_t *value = tp_node_get(record, key).value;

	return (struct tp_secret_source){json_string_value(value),
					 json_string_value(json_object_get(value, "file"))};
}

static struct tp_account_server read_server(const struct tp_node *node,
					    enum tp_account_source source)
{
	struct tp_account_server server = {.address = text_at(node, "address"),
					   .port = (uint16_t)tp_node_setting(node, "port")};

	if (source == TP_SOURCE_RADIUS) {
		server.secret = secret_at(node, "shared-secret");
		return server;
	}
	server.certificate_name = text_at(node, "certificate-name") ?: server.address;
	server.uses_starttls = tp_node_setting(node, "tls");
	if (!tp_node_get(node, "port").value)
		server.port = server.uses_starttls ? LDAP_PORT : LDAPS_PORT;
	return server;
}

static struct tp_account_servers read_servers(const struct tp_node *record,
					      enum tp_account_source source)
{
	struct tp_node list = tp_node_get(record, "servers");
	struct tp_account_servers servers = {.timeout_s = tp_node_setting(record, "timeout")};

	for (struct tp_node item = {0};
	     servers.count < TP_MAX_ACCOUNT_SERVERS && tp_node_next(&list, &item);)
		servers.items[servers.count++] = read_server(&item, source);
	return servers;
}

static void read_sources(const struct tp_node *users, struct tp_user_settings *settings)
{
	struct tp_node list = tp_node_get(users, "sources");

	for (struct tp_node item = {0};
	     settings->source_count < TP_ACCOUNT_SOURCES && tp_node_next(&list, &item);)
		settings->sources[settings->source_count++] = tp_node_number(&item);
	for (unsigned source = 0; !list.value && source < TP_ACCOUNT_SOURCES; source++)
		if (source == TP_SOURCE_LOCAL || settings->servers[source].count > 0)
			settings->sources[settings->source_count++] = source;
}

struct tp_user_settings tp_user_settings_read(json_t *document)
{
	struct tp_node root = tp_node_root(document, NULL), users = tp_node_get(&root, "users");
	struct tp_node portal = tp_node_get(&users, "portal");
	struct tp_node radius = tp_node_get(&users, "radius"), ldap = tp_node_get(&users, "ldap");
	struct tp_user_settings settings = {
		.certificate = text_at(&portal, "certificate"),
		.lifetime_s = tp_node_setting(&users, "lifetime"),
		.servers[TP_SOURCE_RADIUS] = read_servers(&radius, TP_SOURCE_RADIUS),
		.servers[TP_SOURCE_LDAP] = read_servers(&ldap, TP_SOURCE_LDAP),
		.radius.nas_identifier = text_at(&radius, "nas-identifier"),
		.radius.group_attribute = (uint8_t)tp_node_setting(&radius, "group-attribute"),
		.radius.needs_authenticator =
			tp_node_setting(&radius, "require-message-authenticator"),
		.ldap.authorities = text_at(&ldap, "authorities"),
		.ldap.bind_dn = text_at(&ldap, "bind-dn"),
		.ldap.bind_password = secret_at(&ldap, "bind-password"),
		.ldap.user_base = text_at(&ldap, "user-base"),
		.ldap.user_attribute = text_at(&ldap, "user-attribute"),
		.ldap.user_filter = text_at(&ldap, "user-filter"),
		.ldap.group_base = text_at(&ldap, "group-base"),
	};

	settings.private_key = secret_at(&portal, "private-key").file ?: settings.certificate;
	read_sources(&users, &settings);
	return settings;
}
