#include "cli/check.h"

#include "cli/query.h"
#include "config/schema.h"
#include "config/warnings.h"

json_t *tp_read_valid_config(const char *path, struct tp_problems *problems)
{
	json_t *document = tp_config_read_file(path, problems);
	struct tp_config *config = document ? tp_config_from_json(document, problems) : NULL;

	if (!config) {
		tp_problems_log(problems, path);
		json_decref(document);
		return NULL;
	}
	tp_config_free(config);
	return document;
}

static void print_verdict(const json_t *verdict)
{
	if (json_is_true(json_object_get(verdict, "valid")))
		puts("The configuration is valid.");
}

enum tp_exit tp_command_check(const struct tp_invocation *invocation)
{
	struct tp_problems problems = {0};
	json_t *document = tp_read_valid_config(invocation->operands[0], &problems);
	bool valid = document != NULL;
	json_t *verdict =
		json_pack("{sb so so*}", "valid", valid, "problems", tp_problems_to_json(&problems),
			  "warnings", tp_config_warnings(document, invocation->state_dir, false));

	tp_present(invocation, tp_report_warnings(verdict), print_verdict);
	tp_problems_clear(&problems);
	json_decref(document);
	return valid ? TP_EXIT_SUCCESS : TP_EXIT_FAILURE;
}

json_t *tp_read_document(const struct tp_invocation *invocation, const char *path)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file(path, &problems);
	json_t *listed = tp_problems_to_json(&problems);

	if (!document)
		tp_report_problems(invocation, path, listed);
	json_decref(listed);
	tp_problems_clear(&problems);
	return document;
}

static void print_schema(const json_t *schema)
{
	tp_write_document(stdout, schema);
}

enum tp_exit tp_command_schema(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_option_value(invocation, "--tenant") ? tp_tenant_schema()
								  : tp_config_schema(),
			  print_schema);
}
