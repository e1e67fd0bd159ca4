/* Ports, as their drivers tell of them. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "runtime/link.h"
#include "runtime/port_state.h"

static json_t *number_or_null(unsigned number)
{
	return number != 0 ? json_integer(number) : json_null();
}

static const char *text_or_null(const char *text)
{
	return *text != '\0' ? text : NULL;
}

static json_t *link_view(struct tp_link_state link)
{
	return json_pack("{s:s, s:b, s:o, s:o}", "link", link.is_up ? "up" : "down", "held-by-wire",
			 link.is_mirroring, "speed-mbps", number_or_null(link.speed_mbps),
			 "link-changes", tp_count_view(link.changes));
}

static json_t *state_view(const struct tp_port_state *state)
{
	return json_pack("{s:s?, s:{s:s?, s:s?}, s:o, s:o, s:o, s:o}", "driver", state->driver,
			 "burst-mode", "receive", text_or_null(state->receive_mode.info),
			 "transmit", text_or_null(state->transmit_mode.info), "received",
			 tp_traffic_view(state->received), "sent", tp_traffic_view(state->sent),
			 "missed", tp_count_view(state->missed), "errors",
			 tp_count_view(state->errors));
}

static json_t *setup_view(const struct tp_core_plan *plan, const struct tp_port *port)
{
	json_t *cpus = json_array();

	for (unsigned core = 0; core < plan->count; core++)
		if (port->pollers >> core & 1)
			json_array_append_new(cpus, json_integer(plan->cores[core].cpu));
	return json_pack("{s:o, s:o, s:o, s:s?, s:b}", "node",
			 port->place.has_node ? json_integer(port->place.node) : json_null(),
			 "cpus", cpus, "descriptors", number_or_null(port->descriptors), "warning",
			 port->warning, "xdp-shield", port->shield != NULL);
}

static void add_counter(void *counters, const char *name, uint64_t value)
{
	uint64_t so_far = (uint64_t)json_integer_value(json_object_get(counters, name));

	json_object_set_new(counters, name, tp_count_view(so_far + value));
}

static json_t *lacp_end_view(const struct tp_lacp_end *end)
{
	static const char *const words[] = {"active",     "fast",         "aggregates", "in-sync",
					    "collecting", "distributing", "defaulted",  "expired"};
	json_t *flags = json_array();

	for (unsigned bit = 0; bit < RTE_DIM(words); bit++)
		if (end->state >> bit & 1)
			json_array_append_new(flags, json_string(words[bit]));
	return json_pack("{s:s, s:i, s:i, s:i, s:o}", "system", tp_mac_text(end->system).text,
			 "priority", rte_be_to_cpu_16(end->system_priority), "key",
			 rte_be_to_cpu_16(end->key), "port", rte_be_to_cpu_16(end->port), "flags",
			 flags);
}

static json_t *bundle_link_view(const struct tp_ports *ports, unsigned port, unsigned index,
				const struct tp_bundle_link_state *link)
{
	const struct tp_bundle_config *config = &ports->each[port].config->bundle;
	struct tp_port_state state = tp_port_link_state(ports, port, index);
	json_t *view = json_pack(
		"{s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "device", config->devices[index], "state",
		link->state, "speed-mbps", number_or_null(link->speed_mbps), "link-changes",
		tp_count_view(link->changes), "actor",
		config->mode == TP_BUNDLE_LACP ? lacp_end_view(&link->actor) : json_null(),
		"partner", link->has_partner ? lacp_end_view(&link->partner) : json_null(),
		"malformed", tp_count_view(link->malformed));

	json_object_update_new(view, state_view(&state));
	return view;
}

static json_t *bundle_view(const struct tp_ports *ports, unsigned port)
{
	if (port == TP_NO_PORT || !ports->each[port].bundle)
		return json_null();

	const struct tp_bundle_config *config = &ports->each[port].config->bundle;
	struct tp_bundle_state state = tp_bundle_state(ports->each[port].bundle);
	json_t *links = json_array();

	for (unsigned i = 0; i < config->count; i++)
		json_array_append_new(links, bundle_link_view(ports, port, i, &state.links[i]));
	return json_pack("{s:s, s:i, s:i, s:o}", "mode",
			 config->mode == TP_BUNDLE_LACP ? "lacp" : "active-backup", "min-links",
			 state.min_links, "working", state.working, "links", links);
}

/* A port that waits for a restart has the same members, with nothing in them. */
static json_t *port_view(struct tp_daemon *daemon, const struct tp_port_config *config,
			 unsigned running)
{
	static const struct tp_port unstarted;
	struct tp_ports *ports = &daemon->ports;
	bool runs = running != TP_NO_PORT;
	struct tp_port_state state = {0};
	struct tp_link_state link = {0};
	json_t *counters = json_object();

	if (runs) {
		state = tp_port_state(ports, running);
		link = tp_link_look(ports, running);
		tp_port_visit_counters(ports, running, add_counter, counters);
	}

	json_t *view = json_pack(
		"{s:s, s:s, s:s?, s:b}", "name", config->name, "device", config->device, "mac",
		runs ? tp_mac_text(ports->macs[running]).text : NULL, "disabled", config->disabled);

	json_object_update_new(view, link_view(link));
	json_object_update_new(
		view, setup_view(&daemon->plan, runs ? &ports->each[running] : &unstarted));
	json_object_update_new(view, state_view(&state));
	json_object_set_new(view, "card-counters", counters);
	json_object_set_new(view, "bundle", bundle_view(ports, running));
	return view;
}

json_t *tp_query_ports(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_config *config = daemon->pipeline->snapshot->config;
	json_t *ports = json_array();

	for (size_t i = 0; i < config->port_count; i++) {
		unsigned running = tp_hardware_port(&daemon->pipeline->hardware, config, i);

		json_array_append_new(ports, port_view(daemon, &config->ports[i], running));
	}
	return json_pack("{s:o}", "ports", ports);
}
