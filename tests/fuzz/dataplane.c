#include "fuzz/dataplane.h"

#include "fuzz/input.h"
#include "pipeline/fixture.h"
#include "pipeline/host/taps.h"
#include "pipeline/query/query.h"

#include <event2/event.h>

/* Those that need no ports and wait for no core. A capture's filter could name a host to look up.
 */
static const char *const questions[] = {"drops.recent", "packet.explain", "sessions.list",
					"sessions.top"};

static struct tp_daemon dataplane;

void dataplane_start(void)
{
	assert_int_equal(start_eal(NULL), 0);

	struct firewall *firewall = firewall_start("'nat': {'source': [{'name': 'out', 'to': "
						   "['outside'], 'translate': 'interface'}]}");

	for (unsigned family = 0; family < TP_FAMILIES; family++) {
		send_packet(firewall, syn(clients[family], servers[family]));
		send_packet(firewall, ping(clients[family], dmz_hosts[family]));
		send_packet(firewall, answer_to(syn(servers[family], dmz_hosts[family])));
	}
	dataplane.pipeline = firewall->pipeline;
	dataplane.state_dir = scratch_folder();
	dataplane.loop = event_base_new();
	dataplane.taps = tp_taps_create(&dataplane);
}

/* A preview opens the files that a configuration names, and must not find those of this host. */
static void confine_files(json_t *value)
{
	const char *key;
	json_t *child;

	if (json_is_string(json_object_get(value, "file")))
		json_object_set_new(value, "file", json_string("absent"));
	json_object_foreach (value, key, child)
		confine_files(child);
}

void dataplane_preview(struct evbuffer *preparation)
{
	json_t *given = json_loadb((char *)evbuffer_pullup(preparation, -1),
				   evbuffer_get_length(preparation), 0, NULL);
	struct tp_error error = {""};

	assert_int_equal(json_object_set_new(given, "preview", json_true()), 0);
	confine_files(given);

	struct tp_params params = tp_params_begin(given, &error);
	json_t *result = tp_query_config_prepare(&dataplane, &params);

	assert_true(result || *error.text);
	tp_params_end(&params);
	json_decref(result);
	json_decref(given);
}

void dataplane_answer(struct tp_rpc_call *call, json_t *params)
{
	for (size_t i = 0; i < TP_COUNT(questions); i++) {
		if (strcmp(questions[i], tp_rpc_call_method(call)) == 0) {
			tp_query_methods()->handle(call, params, &dataplane);
			return;
		}
	}
	tp_rpc_reply(call, json_incref(params));
}
