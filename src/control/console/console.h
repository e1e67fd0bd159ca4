/* The web console's server, which also serves the methods to programs. docs/console.md is the
 * manual.
 *
 * Ownership: the loop owns this, and the parts in this folder share it.
 * Invariant: a caller is known only by the header Authorization, never by a cookie. So no other
 * site can make a browser act, and no other port of the same host learns anything. */
#pragma once

#include "config/console.h"
#include "control/console/pace.h"
#include "control/control.h"
#include "control/web/http.h"

#include <glib.h>

/* A connection keeps the kind that it began with, so there is a server for each. */
struct tp_console_door {
	struct tp_console *console;
	struct tp_http *http;
	bool is_secure, is_open;
};

struct tp_console {
	struct event_base *loop;
	struct tp_control *control;
	json_t *section; /* The configuration's `console`, which keeps the settings' texts. */
	struct tp_console_settings settings;
	struct tp_tls *tls;
	struct tp_console_door plain, secure;
	struct event *review;
	struct tp_gate *gate;
	struct tp_pace pace;
	GQueue errands; /* The calls that are under way. */
};

struct tp_console *tp_console_create(struct event_base *loop, struct tp_control *control,
				     struct tp_error *error);
/* Both take NULL. */
void tp_console_destroy(struct tp_console *console);
void tp_console_configure(struct tp_console *console, json_t *document);
