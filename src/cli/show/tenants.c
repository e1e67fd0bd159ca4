#include "cli/show/tenants.h"

#include "cli/query.h"
#include "cli/show/rows.h"

static void print_tenants(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"TENANT", TP_LEFT}, .key = "name"},
		{{"INTERFACES", TP_RIGHT}, .key = "interfaces"},
		{{"SESSIONS", TP_RIGHT}, .key = "sessions", .inner_key = "active"},
		{{"QUOTA", TP_RIGHT}, .key = "sessions", .inner_key = "max"},
		{{"OPENED", TP_RIGHT}, .key = "sessions", .inner_key = "opened"},
		{{"QUOTA/S", TP_RIGHT}, .key = "sessions", .inner_key = "max-per-second"},
		{{"RECEIVED", TP_RIGHT}, .key = "packets", .inner_key = "received"},
		{{"SENT", TP_RIGHT}, .key = "packets", .inner_key = "sent"},
		{{"DROPPED", TP_RIGHT}, .key = "packets", .inner_key = "dropped"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "tenants"), fields, "There is no tenant.");
}

enum tp_exit tp_command_show_tenants(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "tenants.list", NULL), print_tenants);
}

static void add_counters(struct tp_table *table, const json_t *sessions, const json_t *packets)
{
	tp_table_add(table, "Sessions");
	if (tp_number_at(sessions, "max") > 0)
		tp_table_add(table, "%lld active of %lld, %lld opened",
			     tp_number_at(sessions, "active"), tp_number_at(sessions, "max"),
			     tp_number_at(sessions, "opened"));
	else
		tp_table_add(table, "%lld active, %lld opened", tp_number_at(sessions, "active"),
			     tp_number_at(sessions, "opened"));
	tp_table_add(table, "Packets");
	tp_table_add(table, "%lld received, %lld sent, %lld dropped",
		     tp_number_at(packets, "received"), tp_number_at(packets, "sent"),
		     tp_number_at(packets, "dropped"));
}

void tp_print_tenant_status(const json_t *status)
{
	struct tp_table *table = tp_table_of_labels(stdout);
	const json_t *sessions = json_object_get(status, "sessions");
	const json_t *events = json_object_get(status, "events");

	tp_table_add(table, "Tenant");
	tp_table_add(table, "%s", tp_text_at(status, "tenant"));
	tp_table_add(table, "Data plane");
	tp_table_add(table, "%s", tp_text_at(json_object_get(status, "dataplane"), "state"));
	if (json_is_string(json_object_get(status, "confirm-by"))) {
		tp_table_add(table, "Unconfirmed");
		tp_table_add(table, "rolls back at %s, unless `turnpike confirm` comes first",
			     tp_text_at(status, "confirm-by"));
	}
	if (json_is_object(sessions))
		add_counters(table, sessions, json_object_get(status, "packets"));
	tp_table_add(table, "Events");
	tp_table_add(table, "%lld lost", tp_number_at(events, "lost"));
	if (json_is_string(json_object_get(events, "error"))) {
		tp_table_add(table, "Failing");
		tp_table_add(table, "file: %s", tp_text_at(events, "error"));
	}
	tp_table_finish(table);
}
