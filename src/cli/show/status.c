/* turnpike status */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/show/tenants.h"
#include "cli/show/views.h"

#include <stdlib.h>
#include <string.h>

static double mebibytes(const json_t *object, const char *key)
{
	return (double)tp_number_at(object, key) / (1 << 20);
}

static void add_dataplane(struct tp_table *table, const json_t *dataplane)
{
	const char *state = tp_text_at(dataplane, "state");
	const json_t *buffers = json_object_get(dataplane, "buffers");
	long long uptime = tp_number_at(dataplane, "uptime");
	bool hugepages = json_is_true(json_object_get(dataplane, "hugepages"));

	tp_table_add(table, "Data plane");
	if (strcmp(state, "down") == 0) {
		tp_table_add(table, "down: nothing is forwarded");
		return;
	}
	tp_table_add(table, "%s, pid %lld, up %lldd %02lld:%02lld:%02lld, heap %.1f MiB, %s", state,
		     tp_number_at(dataplane, "pid"), uptime / 86400, uptime / 3600 % 24,
		     uptime / 60 % 60, uptime % 60,
		     mebibytes(json_object_get(dataplane, "heap"), "allocated"),
		     hugepages ? "hugepages" : "no hugepages");
	tp_table_add(table, "Packet buffers");
	tp_table_add(table, "%lld in use of %lld", tp_number_at(buffers, "in-use"),
		     tp_number_at(buffers, "total"));
	tp_table_add(table, "Management CPUs");
	tp_add_cpus(table, json_object_get(dataplane, "management-cpus"));
}

static void add_control(struct tp_table *table, const json_t *status)
{
	const json_t *control = json_object_get(status, "control");

	tp_table_add(table, "Control");
	tp_table_add(table, "version %s, pid %lld, heap %.1f MiB", tp_text_at(status, "version"),
		     tp_number_at(control, "pid"),
		     mebibytes(json_object_get(control, "heap"), "allocated"));
	if (tp_number_at(status, "revision") > 0) {
		tp_table_add(table, "Revision");
		tp_table_add(table, "%lld", tp_number_at(status, "revision"));
	}
	if (json_is_string(json_object_get(status, "confirm-by"))) {
		tp_table_add(table, "Unconfirmed");
		tp_table_add(table, "rolls back at %s, unless `turnpike confirm` comes first",
			     tp_text_at(status, "confirm-by"));
	}
}

static void add_cluster(struct tp_table *table, const json_t *cluster)
{
	long long faults = tp_number_at(cluster, "faults");

	if (!json_is_object(cluster))
		return;
	tp_table_add(table, "Cluster");
	tp_table_add(table, "%s, %s, %lld of %lld paths up, %lld fault%s",
		     tp_text_at(cluster, "role"),
		     tp_flag_at(cluster, "in-step") ? "in step" : "no standby in step",
		     tp_number_at(cluster, "paths-up"), tp_number_at(cluster, "paths"), faults,
		     tp_plural(faults));
}

static void add_sessions(struct tp_table *table, const json_t *sessions)
{
	tp_table_add(table, "Sessions");
	tp_table_add(table, "%lld active of %lld, %lld opened, table %.1f MiB",
		     tp_number_at(sessions, "active"), tp_number_at(sessions, "max"),
		     tp_number_at(sessions, "opened"), mebibytes(sessions, "table-bytes"));
}

static void add_packets(struct tp_table *table, const json_t *packets)
{
	long long express = tp_number_at(packets, "express"), slow = tp_number_at(packets, "slow");
	unsigned long long forwarded = (unsigned long long)express + slow;

	tp_table_add(table, "Packets");
	tp_table_add(table, "%lld received, %llu forwarded, %lld for the firewall, %lld dropped",
		     tp_number_at(packets, "received"), forwarded, tp_number_at(packets, "host"),
		     tp_number_at(packets, "dropped"));
	tp_table_add(table, "Express");
	if (forwarded == 0)
		tp_table_add(table, "nothing forwarded yet");
	else
		tp_table_add(table, "%.2f%% of forwarded packets (%lld express, %lld slow)",
			     100.0 * (double)express / (double)forwarded, express, slow);
}

static void add_notices(struct tp_table *table, const json_t *status)
{
	const json_t *icmp_errors = json_object_get(status, "icmp-errors");

	tp_table_add(table, "ICMP errors");
	tp_table_add(table, "%lld sent, %lld suppressed", tp_number_at(icmp_errors, "sent"),
		     tp_number_at(icmp_errors, "suppressed"));
	tp_table_add(table, "Events");
	tp_table_add(table, "%lld lost", tp_number_at(json_object_get(status, "events"), "lost"));
}

static void add_output_errors(struct tp_table *table, json_t *outputs)
{
	const char *name;
	json_t *output;

	json_object_foreach (outputs, name, output) {
		if (json_is_string(json_object_get(output, "error"))) {
			tp_table_add(table, "Failing");
			tp_table_add(table, "%s: %s", name, tp_text_at(output, "error"));
		}
	}
}

static void print_cores(const json_t *cores)
{
	static const struct tp_column columns[] = {
		{"CPU", TP_RIGHT},      {"NODE", TP_RIGHT},    {"ROLES", TP_LEFT},
		{"RECEIVED", TP_RIGHT}, {"EXPRESS", TP_RIGHT}, {"SLOW", TP_RIGHT},
		{"DROPPED", TP_RIGHT},
	};
	static const char *const counters[] = {"received", "express", "slow", "dropped"};
	struct tp_table *table = tp_table_create(stdout, columns, TP_COUNT(columns));
	const json_t *core;
	size_t index;

	json_array_foreach (cores, index, core) {
		const json_t *packets = json_object_get(core, "packets");
		char *roles = tp_list_at(core, "roles");

		tp_table_add(table, "%lld", tp_number_at(core, "cpu"));
		tp_table_add(table, "%lld", tp_number_at(core, "node"));
		tp_table_add(table, "%s", roles);
		for (size_t i = 0; i < TP_COUNT(counters); i++)
			tp_table_add(table, "%lld", tp_number_at(packets, counters[i]));
		free(roles);
	}
	tp_table_finish(table);
}

static void print_status(const json_t *status)
{
	struct tp_table *table = tp_table_of_labels(stdout);
	const json_t *dataplane = json_object_get(status, "dataplane");
	const json_t *cores = json_object_get(dataplane, "cores");

	add_dataplane(table, dataplane);
	add_control(table, status);
	add_cluster(table, json_object_get(status, "cluster"));
	add_sessions(table, json_object_get(status, "sessions"));
	add_packets(table, json_object_get(status, "packets"));
	add_notices(table, status);
	add_output_errors(table, json_object_get(status, "outputs"));
	tp_table_finish(table);
	if (json_array_size(cores) > 0) {
		putchar('\n');
		print_cores(cores);
	}
}

enum tp_exit tp_command_status(const struct tp_invocation *invocation)
{
	json_t *status = tp_query(invocation, "status.get", NULL);

	return tp_present(invocation, status,
			  json_object_get(status, "tenant") ? tp_print_tenant_status
							    : print_status);
}
