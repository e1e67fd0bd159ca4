/* turnpike show host */
#include "cli/query.h"
#include "cli/show/views.h"

static void add_state(struct tp_table *table, const json_t *tap)
{
	const char *problem = json_string_value(json_object_get(tap, "problem"));

	tp_table_add(table, "%s", problem ?: tp_flag_at(tap, "carrier") ? "up" : "no carrier");
}

static void print_host(const json_t *result)
{
	static const struct tp_field tap_fields[] = {
		{{"INTERFACE", TP_LEFT}, .key = "interface"},
		{{"NAMESPACE", TP_LEFT}, .key = "namespace"},
		{{"TAP", TP_LEFT}, .key = "tap"},
		{{"STATE", TP_LEFT}, .add = add_state},
		{{"TO-HOST", TP_RIGHT}, .key = "to-host"},
		{{"FROM-HOST", TP_RIGHT}, .key = "from-host"},
		{{"REFUSED", TP_RIGHT}, .key = "refused"},
		{.key = NULL},
	};
	static const struct tp_field class_fields[] = {
		{{"INBOUND", TP_LEFT}, .key = "class"},
		{{"RATE", TP_RIGHT}, .key = "rate"},
		{{"PASSED", TP_RIGHT}, .key = "passed"},
		{{"LIMITED", TP_RIGHT}, .key = "limited"},
		{{"OVERFLOWED", TP_RIGHT}, .key = "overflowed"},
		{.key = NULL},
	};
	const json_t *taps = json_object_get(result, "taps");
	const json_t *outbound = json_object_get(result, "outbound");
	const json_t *flows = json_object_get(result, "flows");

	tp_print_rows(taps, tap_fields, "No interface has a tap.");
	if (json_array_size(taps) == 0 || !flows)
		return;
	putchar('\n');
	tp_print_rows(json_object_get(result, "inbound"), class_fields, "");
	printf("\nOutbound: %lld sent, %lld withheld as the standby, %lld from foreign sources, "
	       "%lld unfit\n",
	       tp_number_at(outbound, "sent"), tp_number_at(outbound, "standby"),
	       tp_number_at(outbound, "foreign-source"), tp_number_at(outbound, "unfit"));
	printf("Flows: %lld of %lld open, %lld displaced\n", tp_number_at(flows, "open"),
	       tp_number_at(flows, "capacity"), tp_number_at(flows, "displaced"));
}

enum tp_exit tp_command_show_host(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "host.get", NULL), print_host);
}
