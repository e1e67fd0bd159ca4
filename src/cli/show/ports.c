/* turnpike show ports */
#include "cli/query.h"
#include "cli/show/views.h"

static void add_link(struct tp_table *table, const json_t *port)
{
	const char *link =
		tp_flag_at(port, "held-by-wire") ? "held-by-wire" : tp_text_at(port, "link");

	tp_table_add(table, "%s", tp_flag_at(port, "disabled") ? "disabled" : link);
}

static void add_pollers(struct tp_table *table, const json_t *port)
{
	tp_add_cpus(table, json_object_get(port, "cpus"));
}

static void add_shield(struct tp_table *table, const json_t *port)
{
	tp_table_add(table, "%s", tp_flag_at(port, "xdp-shield") ? "on" : "-");
}

static void print_traffic(const json_t *ports)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"LINK", TP_LEFT}, .add = add_link},
		{{"MBIT/S", TP_RIGHT}, .key = "speed-mbps"},
		{{"MAC", TP_LEFT}, .key = "mac"},
		{{"RX-PACKETS", TP_RIGHT}, .key = "received", "packets"},
		{{"TX-PACKETS", TP_RIGHT}, .key = "sent", "packets"},
		{{"MISSED", TP_RIGHT}, .key = "missed"},
		{{"ERRORS", TP_RIGHT}, .key = "errors"},
		{{"DRIVER", TP_LEFT}, .key = "driver"},
		{{"DEVICE", TP_LEFT}, .key = "device"},
		{.key = NULL},
	};

	tp_print_rows(ports, fields, "There is no port.");
}

static void print_setup(const json_t *ports)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"NODE", TP_RIGHT}, .key = "node"},
		{{"CPUS", TP_LEFT}, .add = add_pollers},
		{{"DESCRIPTORS", TP_RIGHT}, .key = "descriptors"},
		{{"LINK-CHANGES", TP_RIGHT}, .key = "link-changes"},
		{{"XDP-SHIELD", TP_LEFT}, .add = add_shield},
		{{"RX-MODE", TP_LEFT}, .key = "burst-mode", "receive"},
		{{"TX-MODE", TP_LEFT}, .key = "burst-mode", "transmit"},
		{.key = NULL},
	};

	putchar('\n');
	tp_print_rows(ports, fields, "");
}

static void print_bundle(const json_t *port)
{
	static const struct tp_field fields[] = {
		{{"STATE", TP_LEFT}, .key = "state"},
		{{"MBIT/S", TP_RIGHT}, .key = "speed-mbps"},
		{{"RX-PACKETS", TP_RIGHT}, .key = "received", "packets"},
		{{"TX-PACKETS", TP_RIGHT}, .key = "sent", "packets"},
		{{"LINK-CHANGES", TP_RIGHT}, .key = "link-changes"},
		{{"PARTNER", TP_LEFT}, .key = "partner", "system"},
		{{"KEY", TP_RIGHT}, .key = "partner", "key"},
		{{"PORT", TP_RIGHT}, .key = "partner", "port"},
		{{"DEVICE", TP_LEFT}, .key = "device"},
		{.key = NULL},
	};
	const json_t *bundle = json_object_get(port, "bundle");
	const json_t *links = json_object_get(bundle, "links");

	if (links == NULL)
		return;
	printf("\nBundle %s (%s): %lld of %zu links work, and it needs %lld.\n",
	       tp_text_at(port, "name"), tp_text_at(bundle, "mode"),
	       tp_number_at(bundle, "working"), json_array_size(links),
	       tp_number_at(bundle, "min-links"));
	tp_print_rows(links, fields, "");
}

/* Only the counters that have counted something. */
static void print_card_counters(const json_t *ports)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"CARD-COUNTER", TP_LEFT}, .key = "counter"},
		{{"COUNT", TP_RIGHT}, .key = "count"},
		{.key = NULL},
	};
	json_t *rows = json_array(), *port, *count;
	const char *counter;
	size_t index;

	json_array_foreach (ports, index, port) {
		json_object_foreach (json_object_get(port, "card-counters"), counter, count) {
			if (json_integer_value(count) != 0)
				json_array_append_new(rows,
						      json_pack("{ss ss sO}", "name",
								tp_text_at(port, "name"), "counter",
								counter, "count", count));
		}
	}
	putchar('\n');
	tp_print_rows(rows, fields, "No port has counted a drop or an error of its own.");
	json_decref(rows);
}

static void print_ports(const json_t *result)
{
	const json_t *ports = json_object_get(result, "ports"), *port;
	size_t index;

	print_traffic(ports);
	if (json_array_size(ports) == 0)
		return;
	print_setup(ports);
	json_array_foreach (ports, index, port)
		print_bundle(port);
	print_card_counters(ports);
	json_array_foreach (ports, index, port)
		if (json_is_string(json_object_get(port, "warning")))
			tp_say("Warning: %s: %s", tp_text_at(port, "name"),
			       tp_text_at(port, "warning"));
}

enum tp_exit tp_command_show_ports(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "ports.list", NULL), print_ports);
}
