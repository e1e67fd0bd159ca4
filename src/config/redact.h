/* Hides secrets from readers and support bundles. They are `secret=` in a device string, a
 * URL's user, password and query, the keys of the cluster and of tunnels, and the
 * secrets of RADIUS and LDAP. */
#pragma once

#include <jansson.h>

/* Stands in a secret's place. A configuration that holds it is refused. */
#define TP_REDACTED "secret=<redacted>"

/* A new copy of any value: a configuration, a part of one, changes, or a list of ports. */
json_t *tp_redact(json_t *value);
/* A new reference to `value`, which is at `path` in a configuration, without those keys.
 * NULL gives NULL. */
json_t *tp_hide_keys(const char *path, json_t *value);
