/* turnpike show drops: the counters, or the recorder's latest packets. */
#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/values.h"

static void print_counts(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"REASON", TP_LEFT}, .key = "reason"},
		{{"PACKETS", TP_RIGHT}, .key = "packets"},
		{{"DESCRIPTION", TP_LEFT}, .key = "description"},
		{.key = NULL},
	};
	json_t *happened = json_array(), *drop;
	size_t index;

	json_array_foreach (json_object_get(result, "drops"), index, drop)
		if (tp_number_at(drop, "packets") > 0)
			json_array_append(happened, drop);
	tp_print_rows(happened, fields, "No packet has been dropped.");
	json_decref(happened);
}

static void add_source(struct tp_table *table, const json_t *drop)
{
	tp_table_add(table, "%s", tp_flow_text(tp_text_at(drop, "protocol"), drop).source.text);
}

static void add_destination(struct tp_table *table, const json_t *drop)
{
	tp_table_add(table, "%s",
		     tp_flow_text(tp_text_at(drop, "protocol"), drop).destination.text);
}

static void print_recent(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"TIME", TP_LEFT}, .key = "time"},
		{{"INTERFACE", TP_LEFT}, .key = "interface"},
		{{"PROTO", TP_LEFT}, .key = "protocol"},
		{{"SOURCE", TP_LEFT}, .add = add_source},
		{{"DESTINATION", TP_LEFT}, .add = add_destination},
		{{"LENGTH", TP_RIGHT}, .key = "length"},
		{{"REASON", TP_LEFT}, .key = "reason"},
		{{"POLICY", TP_LEFT}, .key = "policy"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "drops"), fields, "No such drop is recorded.");
}

enum tp_exit tp_command_show_drops(const struct tp_invocation *invocation)
{
	json_t *params = tp_option_parameters(invocation);

	json_object_del(params, "tenant");
	/* The other options are the recorder's, so they imply it. */
	if (tp_option_value(invocation, "--recent") || json_object_size(params) > 0)
		return tp_present(invocation, tp_query(invocation, "drops.recent", params),
				  print_recent);
	return tp_present(invocation, tp_query(invocation, "drops.list", params), print_counts);
}
