/* The commands that read revisions: show config, history and diff. */
#include "cli/change/outcome.h"
#include "cli/check.h"
#include "cli/query.h"
#include "cli/show/rows.h"
#include "cli/values.h"

static void print_config(const json_t *result)
{
	tp_write_document(stdout, json_object_get(result, "config"));
}

enum tp_exit tp_command_show_config(const struct tp_invocation *invocation)
{
	json_t *params = tp_with_path(tp_option_parameters(invocation), invocation->operands[0]);

	return tp_present(invocation, tp_query(invocation, "config.get", params), print_config);
}

static void add_note(struct tp_table *table, const json_t *revision)
{
	if (json_is_string(json_object_get(revision, "error")))
		tp_table_add(table, "%s", tp_text_at(revision, "error"));
	else if (json_is_string(json_object_get(revision, "confirm-by")))
		tp_table_add(table, "%s",
			     tp_flag_at(revision, "confirmed") ? "confirmed" : "unconfirmed");
	else
		tp_table_add(table, "-");
}

static void print_history(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"REVISION", TP_RIGHT}, .key = "revision"}, {{"TIME", TP_LEFT}, .key = "time"},
		{{"USER", TP_LEFT}, .key = "user"},          {{"NOTE", TP_LEFT}, .add = add_note},
		{{"COMMENT", TP_LEFT}, .key = "comment"},    {.key = NULL},
	};

	tp_print_rows(json_object_get(result, "revisions"), fields, "There is no revision.");
}

enum tp_exit tp_command_history(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_query(invocation, "config.history", tp_option_parameters(invocation)),
			  print_history);
}

static void print_diff(const json_t *result)
{
	const json_t *changes = json_object_get(result, "changes");

	if (json_array_size(changes) == 0)
		puts("There is no difference.");
	tp_print_changes(changes);
}

static json_t *diff_with_file(const struct tp_invocation *invocation, const char *path)
{
	json_t *document = tp_read_document(invocation, path);

	return document ? tp_query_about(invocation, path, "config.diff",
					 json_pack("{so}", "config", document))
			: NULL;
}

enum tp_exit tp_command_diff(const struct tp_invocation *invocation)
{
	static const char *const keys[] = {"from", "to"};
	const char *const *operands = invocation->operands;
	long long revision;

	if (operands[0] && !operands[1] && !tp_whole_number_parse(operands[0], &revision))
		return tp_present(invocation, diff_with_file(invocation, operands[0]), print_diff);

	json_t *params = json_object();

	for (size_t i = 0; i < 2 && operands[i]; i++) {
		if (!tp_whole_number_parse(operands[i], &revision)) {
			json_decref(params);
			return tp_wrong_usage(invocation, "give two revisions, or one file");
		}
		json_object_set_new(params, keys[i], json_integer(revision));
	}
	return tp_present(invocation, tp_query(invocation, "config.diff", params), print_diff);
}
