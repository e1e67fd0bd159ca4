/* turnpike show cluster. */
#include "cli/query.h"
#include "cli/show/views.h"

/* `good` is the key of the flag that says that the members agree. */
static void add_agreement(struct tp_table *table, const char *label, const json_t *link,
			  const char *good)
{
	const char *trouble = json_string_value(json_object_get(link, "trouble"));
	const char *state = tp_flag_at(link, "connected") ? "not in step" : "not connected";

	if (tp_flag_at(link, "connected") && tp_flag_at(link, good))
		state = "in step";
	tp_table_add(table, "%s", label);
	tp_table_add(table, "%s%s%s", state, trouble ? ": " : "", trouble ?: "");
}

static void add_replication(struct tp_table *table, const json_t *replication)
{
	add_agreement(table, "Sessions", replication, "in-step");
	if (json_is_number(json_object_get(replication, "lag-ms"))) {
		tp_table_add(table, "Lag");
		tp_table_add(table, "%lld ms", tp_number_at(replication, "lag-ms"));
	}
	tp_table_add(table, "Records");
	tp_table_add(table, "%lld sent, %lld received, %lld refused",
		     tp_number_at(replication, "sent"), tp_number_at(replication, "received"),
		     tp_number_at(replication, "refused"));
}

static void print_summary(const json_t *cluster)
{
	struct tp_table *table = tp_table_of_labels(stdout);
	const json_t *configuration = json_object_get(cluster, "configuration");
	const json_t *change = json_object_get(cluster, "last-change");

	tp_table_add(table, "Cluster");
	tp_table_add(table, "%s", tp_text_at(cluster, "name"));
	tp_table_add(table, "This member");
	tp_table_add(table, "%s, %s", tp_text_at(cluster, "member"), tp_text_at(cluster, "role"));
	add_replication(table, json_object_get(cluster, "replication"));
	if (json_is_object(configuration))
		add_agreement(table, "Configuration", configuration, "in-sync");
	tp_table_add(table, "Role changes");
	tp_table_add(table, "%lld", tp_number_at(cluster, "role-changes"));
	if (json_is_object(change)) {
		tp_table_add(table, "Last change");
		tp_table_add(table, "to %s at %s (%s): %s", tp_text_at(change, "role"),
			     tp_text_at(change, "time"), tp_text_at(change, "cause"),
			     tp_text_at(change, "description"));
	}
	tp_table_finish(table);
}

static void add_path_state(struct tp_table *table, const json_t *path)
{
	tp_table_add(table, "%s", tp_flag_at(path, "up") ? "up" : "down");
}

static void add_watch_state(struct tp_table *table, const json_t *watch)
{
	if (json_is_number(json_object_get(watch, "held-for")))
		tp_table_add(table, "%s for %llds", tp_text_at(watch, "state"),
			     tp_number_at(watch, "held-for"));
	else
		tp_table_add(table, "%s", tp_text_at(watch, "state"));
}

static void print_cluster(const json_t *cluster)
{
	static const struct tp_field members[] = {
		{{"MEMBER", TP_LEFT}, .key = "name"},
		{{"ID", TP_RIGHT}, .key = "id"},
		{{"ROLE", TP_LEFT}, .key = "role"},
		{{"PRIORITY", TP_RIGHT}, .key = "priority"},
		{{"FAULTS", TP_RIGHT}, .key = "faults"},
		{{"TABLE", TP_LEFT}, .key = "table"},
		{.column.title = NULL},
	};
	static const struct tp_field paths[] = {
		{{"PATH FROM", TP_LEFT}, .key = "own"},
		{{"TO", TP_LEFT}, .key = "peer"},
		{{"STATE", TP_LEFT}, .add = add_path_state},
		{.column.title = NULL},
	};
	static const struct tp_field watches[] = {
		{{"WATCHED", TP_LEFT}, .key = "name"},
		{{"STATE", TP_LEFT}, .add = add_watch_state},
		{.column.title = NULL},
	};

	if (!json_is_object(cluster)) {
		puts("This firewall is in no cluster.");
		return;
	}
	print_summary(cluster);
	putchar('\n');
	tp_print_rows(json_object_get(cluster, "members"), members, "No members.");
	putchar('\n');
	tp_print_rows(json_object_get(cluster, "paths"), paths, "No paths.");
	putchar('\n');
	tp_print_rows(json_object_get(cluster, "watches"), watches, "Nothing is watched.");
}

enum tp_exit tp_command_show_cluster(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "cluster.get", NULL), print_cluster);
}
