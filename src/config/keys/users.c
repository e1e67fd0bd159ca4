/* The keys that say how people sign in. */
#include "config/keys/vocabulary.h"
#include "config/user_settings.h"

/* clang-format off */

static const struct tp_field portal[] = {
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 443), "The TCP port of the page."),
	OPTIONAL("host", ANY_TEXT,
		 "The name or address that browsers are sent to. By default their interface's address."),
	OPTIONAL("certificate", ANY_TEXT, "A PEM file with the page's certificate and its chain."),
	OPTIONAL("private-key", RECORD(tp_secret_file_keys),
		 "The certificate's key. By default it is in the certificate's file."),
	{0},
};

#define SERVERS(keys) REQUIRED("servers", LIST(RECORD(keys), 1, TP_MAX_ACCOUNT_SERVERS), \
			       "They are tried in order, until one answers.")
#define SERVER_ADDRESS REQUIRED("address", ANY_TEXT, "The server's IP address.")
#define SERVER_TIMEOUT OPTIONAL("timeout", INTEGER(1, 30, 3), "Seconds that each server gets.")

static const struct tp_field radius_server[] = {
	SERVER_ADDRESS,
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 1812), "Its UDP port."),
	REQUIRED("shared-secret", SECRET, "The secret that it has for this firewall."),
	{0},
};

static const struct tp_choice group_attributes[] = {
	{"filter-id", TP_RADIUS_FILTER_ID}, {"class", TP_RADIUS_CLASS}, {0},
};

static const struct tp_field radius[] = {
	SERVERS(radius_server),
	SERVER_TIMEOUT,
	OPTIONAL("nas-identifier", SHAPE(.kind = TP_SHAPE_TEXT, .min = 1, .max = 253,
					 .fallback_text = "turnpike"),
		 "What the firewall calls itself."),
	OPTIONAL("group-attribute", CHOICE(group_attributes, TP_RADIUS_FILTER_ID),
		 "The attribute that names a user's groups."),
	OPTIONAL("require-message-authenticator", BOOLEAN(true),
		 "Ignore replies without one, which could be forged."),
	{0},
};

static const struct tp_choice tls_modes[] = {{"ldaps", false}, {"starttls", true}, {0}};

static const struct tp_field ldap_server[] = {
	SERVER_ADDRESS,
	OPTIONAL("port", INTEGER(1, UINT16_MAX, NO_DEFAULT), "By default 636, or 389 for starttls."),
	OPTIONAL("tls", CHOICE(tls_modes, false), "How TLS begins."),
	OPTIONAL("certificate-name", ANY_TEXT,
		 "The host name that its certificate must have. By default its address."),
	{0},
};

static const struct tp_field ldap[] = {
	SERVERS(ldap_server),
	SERVER_TIMEOUT,
	OPTIONAL("authorities", TEXT("/etc/ssl/certs/ca-certificates.crt"),
		 "A PEM file with the certificates that may vouch for the servers."),
	OPTIONAL("bind-dn", ANY_TEXT, "The account that searches. By default it is anonymous."),
	OPTIONAL("bind-password", SECRET, "That account's password."),
	REQUIRED("user-base", ANY_TEXT, "The entry below which users are."),
	OPTIONAL("user-attribute", TEXT("uid"), "The attribute with a user's name."),
	OPTIONAL("user-filter", TEXT("(objectClass=*)"), "What else a user's entry must match."),
	OPTIONAL("group-base", ANY_TEXT, "The entry below which groups are. Without it, none are."),
	{0},
};

static const struct tp_choice sources[] = {
	{"local", TP_SOURCE_LOCAL}, {"radius", TP_SOURCE_RADIUS}, {"ldap", TP_SOURCE_LDAP}, {0},
};

const struct tp_field tp_users_keys[] = {
	OPTIONAL("portal", RECORD(portal), "The sign-in page; off unless present."),
	OPTIONAL("lifetime", INTEGER(1, TP_LONGEST_SIGN_IN_S, 8 * 3600),
		 "Seconds that a sign-in lasts."),
	OPTIONAL("sources", LIST(CHOICE(sources, NO_DEFAULT), 1, TP_ACCOUNT_SOURCES),
		 "Where passwords are checked, in order. By default local, then radius and ldap."),
	OPTIONAL("radius", RECORD(radius), "Accounts on RADIUS servers."),
	OPTIONAL("ldap", RECORD(ldap), "Accounts in a directory."),
	{0},
};
