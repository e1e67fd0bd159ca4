/* Reads and edits a document at paths that use names: policies/web/source, interfaces/lan/mtu,
 * routes/10.0.0.0/8/via, neighbors/10.0.0.9/mac. An entry in a list of plain values is named by
 * its value, as in policies/web/service/tcp/80. The empty path is the whole document.
 *
 * Edits change only the top object in place, so a json_copy of a document keeps the original
 * safe. They borrow `value`. After a failure the document is as it was, and `problems` says why.
 * Only the path is checked: hold the result to tp_config_from_json. */
#pragma once

#include "config/load.h"

/* Names the entry next to which another one goes. At most one is set; neither means the end. */
struct tp_position {
	const char *before, *after;
};

/* A new reference, or NULL. */
json_t *tp_path_get(json_t *document, const char *path, struct tp_problems *problems);

/* Creates what is missing on the way, except a rule or an entry that would lack a required key. A
 * whole new rule goes to the end. `value` is converted to what the description wants: one value to
 * a list of one, text to a number or a flag, and back. */
bool tp_path_set(json_t *document, const char *path, json_t *value, struct tp_problems *problems);
bool tp_path_delete(json_t *document, const char *path, struct tp_problems *problems);

/* `path` is a list (policies, policies/web/source), or a new entry of one (policies/mail), which
 * then gives `value` its name. */
bool tp_path_insert(json_t *document, const char *path, json_t *value, struct tp_position position,
		    struct tp_problems *problems);
/* `path` is an entry of a list. */
bool tp_path_move(json_t *document, const char *path, struct tp_position position,
		  struct tp_problems *problems);
