#include "cli/show/views.h"

#include "base/heap.h"
#include "cli/query.h"

#include <stdlib.h>
#include <string.h>

struct tp_flow_text tp_flow_text(const char *protocol, const json_t *ends)
{
	bool has_ports = strcmp(protocol, "tcp") == 0 || strcmp(protocol, "udp") == 0;

	return (struct tp_flow_text){
		tp_endpoint_text(tp_text_at(ends, "source"), has_ports,
				 tp_number_at(ends, "source-port")),
		tp_endpoint_text(tp_text_at(ends, "destination"), has_ports,
				 tp_number_at(ends, "destination-port")),
	};
}

void tp_print_talkers(const json_t *result)
{
	static const struct tp_field groupings[] = {
		{{"SOURCE", TP_LEFT}, .key = "source"},
		{{"DESTINATION", TP_LEFT}, .key = "destination"},
		{{"SERVICE", TP_LEFT}, .key = "service"},
		{{"POLICY", TP_LEFT}, .key = "policy"},
	};
	struct tp_field fields[] = {
		groupings[0],
		{{"SESSIONS", TP_RIGHT}, .key = "sessions"},
		{{"PACKETS", TP_RIGHT}, .key = "packets"},
		{{"BYTES", TP_RIGHT}, .key = "bytes"},
		{.key = NULL},
	};
	const json_t *talkers = json_object_get(result, "talkers");
	long long unlisted = tp_number_at(result, "total") - (long long)json_array_size(talkers);

	for (size_t i = 0; i < TP_COUNT(groupings); i++)
		if (json_object_get(json_array_get(talkers, 0), groupings[i].key))
			fields[0] = groupings[i];
	tp_print_rows(talkers, fields, "No session is open that matches.");
	if (unlisted > 0)
		tp_say("and %lld more", unlisted);
}

static void add_busy(struct tp_table *table, const json_t *core)
{
	tp_table_add(table, "%.1f%%", json_number_value(json_object_get(core, "busy-percent")));
}

void tp_print_cores(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"CPU", TP_RIGHT}, .key = "cpu"},
		{{"NODE", TP_RIGHT}, .key = "node"},
		{{"ROLES", TP_LEFT}, .key = "roles"},
		{{"BUSY", TP_RIGHT}, .add = add_busy},
		{{"BUSY-SECONDS", TP_RIGHT}, .key = "busy-seconds"},
		{{"RECEIVED", TP_RIGHT}, .key = "packets", "received"},
		{{"EXPRESS", TP_RIGHT}, .key = "packets", "express"},
		{{"SLOW", TP_RIGHT}, .key = "packets", "slow"},
		{{"DROPPED", TP_RIGHT}, .key = "packets", "dropped"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "cores"), fields, "No core is running.");
}

static long long cpu_at(const json_t *cpus, size_t index)
{
	return json_integer_value(json_array_get(cpus, index));
}

void tp_add_cpus(struct tp_table *table, const json_t *cpus)
{
	size_t count = json_array_size(cpus);
	char *text = tp_format("-");

	for (size_t i = 0; i < count; i++) {
		bool follows = i > 0 && cpu_at(cpus, i - 1) + 1 == cpu_at(cpus, i);
		bool leads = i + 1 < count && cpu_at(cpus, i) + 1 == cpu_at(cpus, i + 1);

		if (follows && leads)
			continue;

		char *longer =
			i == 0 ? tp_format("%lld", cpu_at(cpus, i))
			       : tp_format("%s%c%lld", text, follows ? '-' : ',', cpu_at(cpus, i));

		free(text);
		text = longer;
	}
	tp_table_add(table, "%s", text);
	free(text);
}
