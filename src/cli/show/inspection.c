/* turnpike show inspection. */
#include "turnpike/inspection.h"
#include "base/heap.h"
#include "base/log.h"
#include "cli/query.h"
#include "cli/table.h"

static void print_inspection(const json_t *inspection)
{
	static const struct tp_column columns[] = {
		{"NAME", TP_LEFT},
		{"COUNT", TP_RIGHT},
		{"MEANING", TP_LEFT},
	};
	static const struct {
		const char *name, *text;
	} rows[] = {
#define ROW(constant, name, text) {name, text},
		{"memory", "Bytes that inspected sessions take now."},
		{"memory-limit", "Bytes that they may take."},
		TP_TALLY_LIST(ROW)
#undef ROW
	};
	struct tp_table *table = tp_table_create(stdout, columns, TP_COUNT(columns));

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		tp_table_add(table, "%s", rows[i].name);
		tp_table_add(table, "%lld", tp_number_at(inspection, rows[i].name));
		tp_table_add(table, "%s", rows[i].text);
	}
	tp_table_finish(table);
}

enum tp_exit tp_command_show_inspection(const struct tp_invocation *invocation)
{
	json_t *status = tp_query(invocation, "status.get", NULL);
	json_t *inspection = json_object_get(status, "inspection");

	inspection = json_is_object(inspection) ? json_incref(inspection) : NULL;
	if (status && !inspection)
		tp_log("the firewall has no counters of inspection to show");
	json_decref(status);
	return tp_present(invocation, inspection, print_inspection);
}
