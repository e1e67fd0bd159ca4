#include "config/user_warnings.h"

#include "config/console.h"
#include "config/feed_use.h"
#include "config/user_settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void warn_of_file(const char *name, const char *effect, const char *state_dir,
			 json_t *warnings)
{
	char *path = name ? tp_list_path(state_dir, name) : NULL;

	if (path && access(path, R_OK) != 0)
		json_array_append_new(warnings, json_sprintf("%s until %s can be read: %s", effect,
							     name, strerror(errno)));
	free(path);
}

static void warn_of_files(json_t *document, const char *state_dir, json_t *warnings)
{
	static const char closed[] = "the sign-in page stays closed", no_ldap[] = "LDAP fails";
	struct tp_user_settings settings = tp_user_settings_read(document);
	const struct tp_account_servers *radius = &settings.servers[TP_SOURCE_RADIUS];

	if (json_object_get(json_object_get(document, "users"), "portal") && !settings.certificate)
		json_array_append_new(warnings,
				      json_sprintf("%s without users.portal.certificate", closed));
	warn_of_file(settings.certificate, closed, state_dir, warnings);
	if (settings.private_key != settings.certificate)
		warn_of_file(settings.private_key, closed, state_dir, warnings);
	for (unsigned i = 0; i < radius->count; i++)
		warn_of_file(radius->items[i].secret.file, "a RADIUS server is passed over",
			     state_dir, warnings);
	if (settings.servers[TP_SOURCE_LDAP].count > 0) {
		warn_of_file(settings.ldap.authorities, no_ldap, state_dir, warnings);
		warn_of_file(settings.ldap.bind_password.file, no_ldap, state_dir, warnings);
	}
}

static bool is_word(const json_t *value, const char *word)
{
	return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

static bool admits_sign_in(const json_t *zone)
{
	const json_t *words = json_object_get(zone, "host-inbound");

	for (size_t i = 0; i < json_array_size(words); i++)
		if (is_word(json_array_get(words, i), "sign-in"))
			return true;
	return false;
}

static bool has_tap(json_t *document, const char *zone)
{
	const char *name;
	json_t *interface;

	json_object_foreach (json_object_get(document, "interfaces"), name, interface) {
		const json_t *tap = json_object_get(interface, "tap");

		if (tap && !json_is_false(tap) && is_word(json_object_get(interface, "zone"), zone))
			return true;
	}
	return false;
}

static void warn_of_console(json_t *document, const char *state_dir, json_t *warnings)
{
	static const char closed[] = "the console stays closed";
	struct tp_console_settings settings = tp_console_settings_read(document);

	warn_of_file(settings.certificate, closed, state_dir, warnings);
	if (settings.private_key != settings.certificate)
		warn_of_file(settings.private_key, closed, state_dir, warnings);
}

void tp_warn_of_users(json_t *document, const char *state_dir, json_t *warnings)
{
	json_t *users = json_object_get(document, "users"), *zone;
	const char *name;

	warn_of_console(document, state_dir, warnings);
	if (users)
		warn_of_files(document, state_dir, warnings);
	json_object_foreach (json_object_get(document, "zones"), name, zone) {
		if (!admits_sign_in(zone))
			continue;

		const char *lack = !json_object_get(users, "portal") ? "there is no users.portal"
				   : has_tap(document, name)         ? NULL
							     : "none of its interfaces has a tap";

		if (lack)
			json_array_append_new(
				warnings,
				json_sprintf("zone %s admits sign-in, but %s", name, lack));
	}
}
