/* turnpike show gateways */
#include "cli/query.h"
#include "cli/show/views.h"

static struct tp_flow_text flow_at(const json_t *row, const char *key)
{
	return tp_flow_text(tp_text_at(row, "protocol"), json_object_get(row, key));
}

static void add_destination(struct tp_table *table, const json_t *row)
{
	tp_table_add(table, "%s", flow_at(row, "original").destination.text);
}

static void add_listener(struct tp_table *table, const json_t *row)
{
	tp_table_add(table, "%s", flow_at(row, "translated").destination.text);
}

static void add_expiry(struct tp_table *table, const json_t *row)
{
	tp_table_add(table, "%llds", tp_number_at(row, "expires-in"));
}

static void add_parent(struct tp_table *table, const json_t *row)
{
	struct tp_flow_text parent = flow_at(row, "parent");

	tp_table_add(table, "%s to %s", parent.source.text, parent.destination.text);
}

static void print_gateways(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"GATEWAY", TP_LEFT}, .key = "gateway"},
		{{"PROTOCOL", TP_LEFT}, .key = "protocol"},
		{{"SOURCE", TP_LEFT}, .key = "original", .inner_key = "source"},
		{{"DESTINATION", TP_LEFT}, .add = add_destination},
		{{"LISTENER", TP_LEFT}, .add = add_listener},
		{{"EXPIRES", TP_RIGHT}, .add = add_expiry},
		{{"PARENT", TP_LEFT}, .add = add_parent},
		{.key = NULL},
	};
	const json_t *expected = json_object_get(result, "expected");
	long long more = tp_number_at(result, "count") - (long long)json_array_size(expected);

	tp_print_rows(expected, fields, "No gateway expects a connection.");
	if (more > 0)
		printf("And %lld more.\n", more);
}

enum tp_exit tp_command_show_gateways(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "gateways.list", NULL), print_gateways);
}
