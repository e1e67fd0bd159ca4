#include "cli/check.h"

#include "cli/query.h"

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
		json_pack("{sb so}", "valid", valid, "problems", tp_problems_to_json(&problems));

	tp_present(invocation, verdict, print_verdict);
	tp_problems_clear(&problems);
	json_decref(document);
	return valid ? TP_EXIT_SUCCESS : TP_EXIT_FAILURE;
}
