/* The lists of `turnpike show` that fit in one answer. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/show/views.h"

#include <stdlib.h>

static enum tp_exit show(const struct tp_invocation *invocation, const char *method,
			 tp_result_printer *print)
{
	return tp_present(invocation, tp_query(invocation, method, NULL), print);
}

static void add_action(struct tp_table *table, const json_t *policy)
{
	tp_table_add(table, "%s%s", tp_text_at(policy, "action"),
		     tp_flag_at(policy, "disabled") ? " (disabled)" : "");
}

static void print_policies(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"ACTION", TP_LEFT}, .add = add_action},
		{{"HITS", TP_RIGHT}, .key = "hits"},
		{{"SESSIONS", TP_RIGHT}, .key = "sessions"},
		{{"PACKETS", TP_RIGHT}, .key = "packets"},
		{{"BYTES", TP_RIGHT}, .key = "bytes"},
		{{"LAST-HIT", TP_LEFT}, .key = "last-hit"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "policies"), fields, "There is no policy.");
}

enum tp_exit tp_command_show_policies(const struct tp_invocation *invocation)
{
	return show(invocation, "policies.list", print_policies);
}

static void print_screens(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"ZONE", TP_LEFT}, .key = "zone"},
		{{"SCREEN", TP_LEFT}, .key = "screen"},
		{{"ACTION", TP_LEFT}, .key = "action"},
		{{"THRESHOLD", TP_RIGHT}, .key = "threshold"},
		{{"PACKETS", TP_RIGHT}, .key = "packets"},
		{{"DROPPED", TP_RIGHT}, .key = "dropped"},
		{{"LAST-ALARM", TP_LEFT}, .key = "last-alarm"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "screens"), fields, "No zone has screens.");
}

enum tp_exit tp_command_show_screens(const struct tp_invocation *invocation)
{
	return show(invocation, "screens.list", print_screens);
}

static void print_pools(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"POOL", TP_LEFT}, .key = "name"},
		{{"SESSIONS", TP_RIGHT}, .key = "sessions"},
		{{"PORTS", TP_LEFT}, .key = "port-range"},
		{{"SIZE", TP_RIGHT}, .key = "address-count"},
		{{"ADDRESSES", TP_LEFT}, .key = "addresses"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "pools"), fields, "There is no NAT pool.");
}

enum tp_exit tp_command_show_nat(const struct tp_invocation *invocation)
{
	return show(invocation, "pools.list", print_pools);
}

static void print_stations(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"BRIDGE", TP_LEFT}, .key = "bridge"},
		{{"MAC", TP_LEFT}, .key = "mac"},
		{{"VLAN", TP_RIGHT}, .key = "vlan"},
		{{"INTERFACE", TP_LEFT}, .key = "interface"},
		{{"SILENT-SECONDS", TP_RIGHT}, .key = "silent-seconds"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "stations"), fields, "No station is known.");
}

enum tp_exit tp_command_show_stations(const struct tp_invocation *invocation)
{
	return show(invocation, "stations.list", print_stations);
}

static void print_neighbors(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"ADDRESS", TP_LEFT}, .key = "address"},
		{{"INTERFACE", TP_LEFT}, .key = "interface"},
		{{"MAC", TP_LEFT}, .key = "mac"},
		{{"STATE", TP_LEFT}, .key = "state"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "neighbors"), fields, "No neighbour is known.");
}

enum tp_exit tp_command_show_neighbors(const struct tp_invocation *invocation)
{
	return show(invocation, "neighbors.list", print_neighbors);
}

static void print_interfaces(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"ZONE", TP_LEFT}, .key = "zone"},
		{{"PORT", TP_LEFT}, .key = "port"},
		{{"VLAN", TP_RIGHT}, .key = "vlan"},
		{{"LINK", TP_LEFT}, .key = "link"},
		{{"MTU", TP_RIGHT}, .key = "mtu"},
		{{"MAC", TP_LEFT}, .key = "mac"},
		{{"RX-PACKETS", TP_RIGHT}, .key = "received", "packets"},
		{{"RX-BYTES", TP_RIGHT}, .key = "received", "bytes"},
		{{"TX-PACKETS", TP_RIGHT}, .key = "sent", "packets"},
		{{"TX-BYTES", TP_RIGHT}, .key = "sent", "bytes"},
		{{"ADDRESSES", TP_LEFT}, .key = "addresses"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "interfaces"), fields, "There is no interface.");
}

enum tp_exit tp_command_show_interfaces(const struct tp_invocation *invocation)
{
	return show(invocation, "interfaces.list", print_interfaces);
}

enum tp_exit tp_command_show_cores(const struct tp_invocation *invocation)
{
	return show(invocation, "cores.list", tp_print_cores);
}
