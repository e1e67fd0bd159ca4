/* The `console` key, which only turnpiked needs.
 *
 * Ownership: the texts are those of the document's `console`, which must outlive the settings. */
#pragma once

#include "config/node.h"

struct tp_console_settings {
	const char *address; /* NULL while the console is off. */
	unsigned port, lifetime_s;
	const char *certificate, *private_key; /* NULL for plain HTTP. */
	const char *admin_group, *reader_group;
};

/* `document` is valid. */
struct tp_console_settings tp_console_settings_read(json_t *document);
void tp_check_console(const struct tp_node *root);
bool tp_is_loopback_text(const char *address);
