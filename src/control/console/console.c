#include "control/console/console.h"

#include "base/heap.h"
#include "config/feed_use.h"
#include "control/console/api.h"
#include "control/console/gate.h"

enum {
	MOST_CONNECTIONS = 128,
	MOST_PER_ADDRESS = 96, /* Through an SSH tunnel, everyone has one address. */
	REVIEW_S = 2,
};

static bool has_certificate(struct tp_console *console)
{
	g_autofree char *certificate =
		tp_list_path(console->control->state_dir, console->settings.certificate);
	g_autofree char *key =
		tp_list_path(console->control->state_dir, console->settings.private_key);

	return tp_tls_follow(console->tls, certificate, key);
}

/* It also takes up a certificate that has been renewed. */
static void review(evutil_socket_t fd, short what, void *argument)
{
	struct tp_console *console = argument;
	const struct tp_console_settings *settings = &console->settings;
	struct tp_console_door *used = settings->certificate ? &console->secure : &console->plain;
	struct tp_console_door *unused = settings->certificate ? &console->plain : &console->secure;
	struct tp_endpoint none = {0},
			   endpoint = tp_endpoint_of(console->section, settings->address,
						     (uint16_t)settings->port);

	(void)fd, (void)what;
	unused->is_open = false;
	used->is_open = settings->address && (!settings->certificate || has_certificate(console));
	tp_http_listen(unused->http, &none);
	tp_http_listen(used->http, used->is_open ? &endpoint : &none);
	if (settings->certificate)
		evtimer_add(console->review, &(struct timeval){.tv_sec = REVIEW_S});
}

static void make_door(struct tp_console *console, struct tp_console_door *door, struct tp_tls *tls)
{
	*door = (struct tp_console_door){.console = console, .is_secure = tls != NULL};
	door->http = tp_http_create(
		console->loop, (struct tp_http_terms){.handler = tp_console_handle,
						      .context = door,
						      .most_connections = MOST_CONNECTIONS,
						      .most_per_address = MOST_PER_ADDRESS,
						      .most_body_bytes = TP_RPC_MAX_REQUEST_BYTES,
						      .tls = tls});
}

struct tp_console *tp_console_create(struct event_base *loop, struct tp_control *control,
				     struct tp_error *error)
{
	struct tp_console *console = tp_allocate(1, sizeof(*console));

	console->loop = loop;
	console->control = control;
	console->gate = tp_gate_create(console, error);
	if (!console->gate) {
		free(console);
		return NULL;
	}
	console->tls = tp_tls_create("the console");
	console->review = evtimer_new(loop, review, console);
	tp_pace_init(&console->pace);
	make_door(console, &console->plain, NULL);
	make_door(console, &console->secure, console->tls);
	return console;
}

void tp_console_destroy(struct tp_console *console)
{
	if (!console)
		return;
	tp_gate_destroy(console->gate);
	tp_console_abandon_calls(console);
	tp_http_destroy(console->plain.http);
	tp_http_destroy(console->secure.http);
	tp_tls_destroy(console->tls);
	event_free(console->review);
	json_decref(console->section);
	free(console);
}

void tp_console_configure(struct tp_console *console, json_t *document)
{
	if (!console)
		return;
	json_decref(console->section);
	console->section = json_incref(json_object_get(document, "console"));
	console->settings = tp_console_settings_read(document);
	if (!console->section)
		tp_gate_sign_out_all(console->gate);
	review(-1, 0, console);
}
