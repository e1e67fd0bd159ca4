/* turnpike cluster failover, and turnpike cluster verify. */
#include "cli/query.h"
#include "cli/show/views.h"

static void print_master(const json_t *result)
{
	tp_say("%s is now the master.", tp_text_at(result, "master"));
}

enum tp_exit tp_command_cluster_failover(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "cluster.failover", NULL), print_master);
}

static void add_flow(struct tp_table *table, const json_t *difference)
{
	struct tp_flow_text flow = tp_flow_text(tp_text_at(difference, "protocol"), difference);

	tp_table_add(table, "%s > %s", flow.source.text, flow.destination.text);
}

static void print_differences(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"DIFFERENCE", TP_LEFT}, .key = "kind"},
		{{"PROTO", TP_LEFT}, .key = "protocol"},
		{{"SESSION", TP_LEFT}, .add = add_flow},
		{.column.title = NULL},
	};
	const json_t *differences = json_object_get(result, "differences");
	long long compared = tp_number_at(result, "compared"),
		  different = tp_number_at(result, "different");
	long long listed = (long long)json_array_size(differences);

	if (listed > 0)
		tp_print_rows(differences, fields, "");
	if (different > listed)
		tp_say("and %lld more", different - listed);
	tp_say("%lld session%s compared, %lld different.", compared, tp_plural(compared),
	       different);
}

enum tp_exit tp_command_cluster_verify(const struct tp_invocation *invocation)
{
	json_t *result = tp_query(invocation, "cluster.verify", NULL);
	bool differ = tp_number_at(result, "different") > 0;
	enum tp_exit status = tp_present(invocation, result, print_differences);

	return differ ? TP_EXIT_FAILURE : status;
}
