/* `turnpike show routes`. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/show/rows.h"
#include "cli/values.h"

#include <stdlib.h>

static void add_paths(struct tp_table *table, const json_t *route)
{
	char *text = tp_format("%s", tp_text_at(route, "next-router"));
	const json_t *path;
	size_t index;

	json_array_foreach (json_object_get(route, "via"), index, path) {
		const char *gateway = json_string_value(json_object_get(path, "gateway"));
		char *longer = tp_format("%s%s%s on %s [%lld]", index > 0 ? text : "",
					 index > 0 ? ", " : "", gateway ? gateway : "directly",
					 tp_text_at(path, "interface"),
					 json_integer_value(json_object_get(path, "preference")));

		free(text);
		text = longer;
	}
	tp_table_add(table, "%s", text);
	free(text);
}

static void print_totals(const json_t *result)
{
	const json_t *router;
	size_t index;

	json_array_foreach (json_object_get(result, "routers"), index, router) {
		json_int_t learned = json_integer_value(json_object_get(router, "learned"));
		json_int_t refused = json_integer_value(json_object_get(router, "refused"));

		if (learned + refused > 0)
			printf("%s has %lld learned routes, and has refused %lld for lack of "
			       "room.\n",
			       tp_text_at(router, "name"), learned, refused);
	}
	if (tp_flag_at(result, "more"))
		puts("Not all are listed; narrow the list with --prefix, or raise --limit.");
}

static void print_routes(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"ROUTER", TP_LEFT}, .key = "router"}, {{"PREFIX", TP_LEFT}, .key = "prefix"},
		{{"KIND", TP_LEFT}, .key = "kind"},     {{"ORIGIN", TP_LEFT}, .key = "origin"},
		{{"VIA", TP_LEFT}, .add = add_paths},   {.key = NULL},
	};
	bool has_several = json_array_size(json_object_get(result, "routers")) > 1;

	tp_print_rows(json_object_get(result, "routes"), has_several ? fields : fields + 1,
		      "There is no route.");
	print_totals(result);
}

enum tp_exit tp_command_show_routes(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_query(invocation, "routes.list", tp_option_parameters(invocation)),
			  print_routes);
}
