/* The part of the `users` key that only turnpiked needs.
 *
 * Ownership: the texts are those of the document's `users`, which must outlive the settings. Files
 * are from the state folder, if they are relative. */
#pragma once

#include "config/secret.h"

#include <jansson.h>
#include <stdint.h>

enum {
	TP_MAX_ACCOUNT_SERVERS = 4,
	TP_LONGEST_SIGN_IN_S = 365 * 24 * 3600,
	TP_RADIUS_FILTER_ID = 11,
	TP_RADIUS_CLASS = 25,
};

enum tp_account_source {
	TP_SOURCE_LOCAL,
	TP_SOURCE_RADIUS,
	TP_SOURCE_LDAP,
	TP_ACCOUNT_SOURCES,
};

struct tp_account_server {
	const char *address;
	uint16_t port;
	struct tp_secret_source secret; /* For RADIUS, and the rest for LDAP. */
	const char *certificate_name;
	bool uses_starttls;
};

struct tp_account_servers {
	struct tp_account_server items[TP_MAX_ACCOUNT_SERVERS];
	unsigned count, timeout_s;
};

struct tp_user_settings {
	const char *certificate, *private_key; /* NULL without a page that could open. */
	unsigned lifetime_s;
	enum tp_account_source sources[TP_ACCOUNT_SOURCES];
	unsigned source_count;
	struct tp_account_servers servers[TP_ACCOUNT_SOURCES];
	struct tp_radius_settings {
		const char *nas_identifier;
		uint8_t group_attribute;
		bool needs_authenticator;
	} radius;
	struct tp_ldap_settings {
		const char *authorities, *bind_dn;
		struct tp_secret_source bind_password;
		const char *user_base, *user_attribute, *user_filter, *group_base;
	} ldap;
};

/* `document` is valid, or NULL for the defaults. */
struct tp_user_settings tp_user_settings_read(json_t *document);
const char *tp_account_source_name(enum tp_account_source source);
