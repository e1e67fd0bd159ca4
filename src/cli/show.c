/* The lists of `turnpike show` that fit in one answer. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/table.h"

#include <stdlib.h>

static void print_drops(const json_t *result)
{
	static const struct tp_column columns[] = {
		{"REASON", TP_LEFT},
		{"PACKETS", TP_RIGHT},
		{"DESCRIPTION", TP_LEFT},
	};
	struct tp_table *table = NULL;
	const json_t *drop;
	size_t index;

	json_array_foreach (json_object_get(result, "drops"), index, drop) {
		if (tp_number_at(drop, "packets") == 0)
			continue;
		if (!table)
			table = tp_table_create(stdout, columns, TP_COUNT(columns));
		tp_table_add(table, "%s", tp_text_at(drop, "reason"));
		tp_table_add(table, "%lld", tp_number_at(drop, "packets"));
		tp_table_add(table, "%s", tp_text_at(drop, "description"));
	}
	if (table)
		tp_table_finish(table);
	else
		puts("No packet has been dropped.");
}

enum tp_exit tp_command_show_drops(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "drops.list", NULL), print_drops);
}

static void add_traffic(struct tp_table *table, const json_t *traffic)
{
	tp_table_add(table, "%lld", tp_number_at(traffic, "packets"));
	tp_table_add(table, "%lld", tp_number_at(traffic, "bytes"));
}

static void add_interface(struct tp_table *table, const json_t *interface)
{
	char *addresses = tp_list_at(interface, "addresses");

	tp_table_add(table, "%s", tp_text_at(interface, "name"));
	tp_table_add(table, "%s", tp_text_at(interface, "zone"));
	tp_table_add(table, "%s", tp_text_at(interface, "port"));
	if (tp_number_at(interface, "vlan") > 0)
		tp_table_add(table, "%lld", tp_number_at(interface, "vlan"));
	else
		tp_table_add(table, "-");
	tp_table_add(table, "%s", tp_text_at(interface, "link"));
	tp_table_add(table, "%lld", tp_number_at(interface, "mtu"));
	tp_table_add(table, "%s", tp_text_at(interface, "mac"));
	add_traffic(table, json_object_get(interface, "received"));
	add_traffic(table, json_object_get(interface, "sent"));
	tp_table_add(table, "%s", addresses);
	free(addresses);
}

static void print_interfaces(const json_t *result)
{
	static const struct tp_column columns[] = {
		{"NAME", TP_LEFT},        {"ZONE", TP_LEFT},        {"PORT", TP_LEFT},
		{"VLAN", TP_RIGHT},       {"LINK", TP_LEFT},        {"MTU", TP_RIGHT},
		{"MAC", TP_LEFT},         {"RX-PACKETS", TP_RIGHT}, {"RX-BYTES", TP_RIGHT},
		{"TX-PACKETS", TP_RIGHT}, {"TX-BYTES", TP_RIGHT},   {"ADDRESSES", TP_LEFT},
	};
	struct tp_table *table = tp_table_create(stdout, columns, TP_COUNT(columns));
	const json_t *interface;
	size_t index;

	json_array_foreach (json_object_get(result, "interfaces"), index, interface)
		add_interface(table, interface);
	tp_table_finish(table);
}

enum tp_exit tp_command_show_interfaces(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "interfaces.list", NULL),
			  print_interfaces);
}
