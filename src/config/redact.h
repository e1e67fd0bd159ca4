/* Hides secrets from readers and support bundles. They are `secret=` in a device string, and a
 * URL's user, password and query. */
#pragma once

#include <jansson.h>

/* Stands in a secret's place. A configuration that holds it is refused. */
#define TP_REDACTED "secret=<redacted>"

/* A new copy of any value: a configuration, a part of one, changes, or a list of ports. */
json_t *tp_redact(json_t *value);
