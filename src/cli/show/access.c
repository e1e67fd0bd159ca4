/* turnpike show schedules, and show bandwidth */
#include "base/rate.h"
#include "cli/query.h"
#include "cli/show/views.h"

static void add_state(struct tp_table *table, const json_t *row)
{
	tp_table_add(table, "%s", json_is_true(json_object_get(row, "running")) ? "on" : "off");
}

static void print_schedules(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"SCHEDULE", TP_LEFT}, .key = "name"},
		{{"TIME ZONE", TP_LEFT}, .key = "time-zone"},
		{{"STATE", TP_LEFT}, .add = add_state},
		{{"UNTIL", TP_LEFT}, .key = "next-change"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "schedules"), fields, "There are no schedules.");
}

enum tp_exit tp_command_show_schedules(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "schedules.list", NULL),
			  print_schedules);
}

static void add_rate(struct tp_table *table, const json_t *row, const char *key)
{
	long long rate = tp_number_at(row, key);

	tp_table_add(table, "%s", rate > 0 ? tp_rate_text((uint64_t)rate).text : "-");
}

static void add_bandwidth(struct tp_table *table, const json_t *row)
{
	add_rate(table, row, "bandwidth");
}

static void add_guarantee(struct tp_table *table, const json_t *row)
{
	add_rate(table, row, "guaranteed");
}

static void add_maximum(struct tp_table *table, const json_t *row)
{
	add_rate(table, row, "maximum");
}

static void add_cap(struct tp_table *table, const json_t *row)
{
	add_rate(table, row, "per-source");
}

static void print_bandwidth(const json_t *result)
{
	static const struct tp_field of_interface[] = {
		{{"INTERFACE", TP_LEFT}, .key = "name"},
		{{"BANDWIDTH", TP_RIGHT}, .add = add_bandwidth},
		{{"PACKETS", TP_RIGHT}, .key = "packets"},
		{{"BYTES", TP_RIGHT}, .key = "bytes"},
		{{"DROPPED", TP_RIGHT}, .key = "dropped"},
		{.key = NULL},
	};
	static const struct tp_field of_policy[] = {
		{{"POLICY", TP_LEFT}, .key = "name"},
		{{"DIRECTION", TP_LEFT}, .key = "direction"},
		{{"PRIORITY", TP_RIGHT}, .key = "priority"},
		{{"GUARANTEED", TP_RIGHT}, .add = add_guarantee},
		{{"MAXIMUM", TP_RIGHT}, .add = add_maximum},
		{{"PER SOURCE", TP_RIGHT}, .add = add_cap},
		{{"PACKETS", TP_RIGHT}, .key = "packets"},
		{{"BYTES", TP_RIGHT}, .key = "bytes"},
		{{"DROPPED", TP_RIGHT}, .key = "dropped"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "interfaces"), of_interface,
		      "No interface is shaped.");
	putchar('\n');
	tp_print_rows(json_object_get(result, "policies"), of_policy, "No policy has a bandwidth.");
}

enum tp_exit tp_command_show_bandwidth(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "bandwidth.list", NULL),
			  print_bandwidth);
}
