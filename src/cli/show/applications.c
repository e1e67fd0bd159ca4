/* turnpike show applications. The names are built in, so it asks no firewall. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/show/rows.h"
#include "config/application/catalog.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
	const struct tp_application_entry *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static json_t *list_applications(void)
{
	struct tp_application_entry *sorted = tp_allocate(tp_application_count, sizeof(*sorted));
	json_t *list = json_array();

	memcpy(sorted, tp_applications, tp_application_count * sizeof(*sorted));
	qsort(sorted, tp_application_count, sizeof(*sorted), by_name);
	for (unsigned i = 0; i < tp_application_count; i++)
		json_array_append_new(list, json_pack("{ss ss}", "name", sorted[i].name, "category",
						      sorted[i].category));
	free(sorted);
	return json_pack("{so}", "applications", list);
}

static void print_applications(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"CATEGORY", TP_LEFT}, .key = "category"},
		{.key = NULL},
	};

	tp_print_rows(json_object_get(result, "applications"), fields, "There is no application.");
}

enum tp_exit tp_command_show_applications(const struct tp_invocation *invocation)
{
	return tp_present(invocation, list_applications(), print_applications);
}
