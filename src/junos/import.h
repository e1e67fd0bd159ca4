/* From a Juniper SRX's configuration to Turnpike's. docs/junos.md describes what is carried over.
 */
#pragma once

#include <jansson.h>

enum {
	TP_JUNOS_MAX_BYTES = 64 << 20
};

/* Returns a valid document, or NULL if the report has errors. `devices` maps the SRX's names of
 * ports to devices, and may be NULL. */
json_t *tp_junos_import(const char *bytes, size_t size, const json_t *devices, json_t **report);
