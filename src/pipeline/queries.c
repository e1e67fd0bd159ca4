#include "pipeline/queries.h"

#include "pipeline/daemon.h"
#include "pipeline/session_view.h"

enum {
	DEFAULT_PAGE = 1000,
	LARGEST_PAGE = 10000,
	SCANNED_PER_PAGE = 1 << 18,
};

static void list_sessions(struct tp_rpc_call *call, json_t *params, void *context)
{
	const struct tp_daemon *daemon = context;
	struct tp_pipeline *pipeline = daemon->pipeline;
	json_int_t cursor = 0, limit = DEFAULT_PAGE, capacity = pipeline->table.capacity;
	json_error_t problem;

	if (json_unpack_ex(params, &problem, JSON_STRICT, "{s?I, s?I}", "cursor", &cursor, "limit",
			   &limit) != 0) {
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "%s", problem.text);
		return;
	}
	if (cursor < 0 || cursor > capacity || limit < 1 || limit > LARGEST_PAGE) {
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS,
			      "cursor must come from an earlier page, and limit be 1 to %d",
			      LARGEST_PAGE);
		return;
	}

	json_int_t last = RTE_MIN(cursor + SCANNED_PER_PAGE, capacity);
	json_t *sessions = json_array();

	while (cursor < last && (json_int_t)json_array_size(sessions) < limit) {
		json_t *session = tp_session_view(pipeline, (tp_session_id)++cursor,
						  tp_clock_ms(daemon->clock));

		if (session)
			json_array_append_new(sessions, session);
	}
	tp_rpc_reply(call, json_pack("{s:o, s:o}", "sessions", sessions, "cursor",
				     cursor < capacity ? json_integer(cursor) : json_null()));
}

static json_t *interface_view(const struct tp_daemon *daemon, const struct tp_interface *interface)
{
	const struct tp_counters *counters = tp_shared_counters(daemon->shared);
	const struct tp_interface_config *config = interface->config;
	struct tp_interface_counters total = {0};
	json_t *addresses = json_array();

	for (size_t i = 0; i < config->address_count; i++)
		json_array_append_new(addresses,
				      json_string(tp_prefix_text(config->addresses[i]).text));
	for (unsigned core = 0; core < daemon->plan.count; core++) {
		const struct tp_interface_counters *own =
			&counters->cores[core].interfaces[interface->id];

		total.received.packets += tp_load(own->received.packets);
		total.received.bytes += tp_load(own->received.bytes);
		total.sent.packets += tp_load(own->sent.packets);
		total.sent.bytes += tp_load(own->sent.bytes);
	}
	return json_pack("{s:s, s:s, s:o, s:s, s:s, s:i, s:o, s:s, s:o, s:o}", "name", config->name,
			 "port", daemon->config->ports[config->port].name, "vlan",
			 config->vlan != 0 ? json_integer(config->vlan) : json_null(), "zone",
			 interface->zone->name, "mac", tp_mac_text(interface->mac).text, "mtu",
			 (int)config->mtu, "addresses", addresses, "link",
			 tp_port_link_is_up(&daemon->ports, config->port) ? "up" : "down",
			 "received", tp_traffic_view(total.received), "sent",
			 tp_traffic_view(total.sent));
}

static void list_interfaces(struct tp_rpc_call *call, json_t *params, void *context)
{
	const struct tp_daemon *daemon = context;
	json_error_t problem;

	if (json_unpack_ex(params, &problem, JSON_STRICT, "{}") != 0) {
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "%s", problem.text);
		return;
	}

	json_t *interfaces = json_array();

	for (size_t i = 0; i < daemon->config->interface_count; i++)
		json_array_append_new(
			interfaces,
			interface_view(daemon, &daemon->pipeline->snapshot->interfaces[i]));
	tp_rpc_reply(call, json_pack("{s:o}", "interfaces", interfaces));
}

const struct tp_rpc_method tp_queries[] = {
	{"sessions.list", "One page of the session table.", list_sessions},
	{"interfaces.list", "The interfaces, with their links and counters.", list_interfaces},
	{0},
};
