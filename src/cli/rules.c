/* turnpike rules check, rules reload and show rules. Only turnpike-dp reads rules. */
#include "base/heap.h"
#include "cli/child.h"
#include "cli/query.h"
#include "cli/text.h"

#include <stdlib.h>

static void print_refusals(const json_t *refusals)
{
	const json_t *refusal;
	size_t index;

	json_array_foreach (refusals, index, refusal) {
		const char *file = tp_text_at(refusal, "file");
		const char *reason = tp_text_at(refusal, "reason");
		long long line = tp_number_at(refusal, "line");

		if (tp_number_at(refusal, "sid") > 0)
			tp_say("%s:%lld: sid %lld: %s", file, line, tp_number_at(refusal, "sid"),
			       reason);
		else
			tp_say("%s:%lld: %s", file, line, reason);
	}
}

static void print_check(const json_t *result)
{
	const json_t *refusals = json_object_get(result, "refused");
	long long loaded = tp_number_at(result, "loaded");

	print_refusals(refusals);
	tp_say("%lld rule%s loaded, %lld disabled, %zu refused.", loaded, tp_plural(loaded),
	       tp_number_at(result, "disabled"), json_array_size(refusals));
}

enum tp_exit tp_command_rules_check(const struct tp_invocation *invocation)
{
	const char *arguments[5 + TP_MAX_OPERANDS + 1] = {"turnpike-dp", "rules"};
	const char *config_path = tp_option_value(invocation, "--config");
	size_t count = 2;

	if (config_path) {
		arguments[count++] = "--config";
		arguments[count++] = config_path;
	}
	arguments[count++] = "--"; /* A file's name may start with a dash. */
	for (const char *const *file = invocation->operands; *file; file++)
		arguments[count++] = *file;
	return tp_present(invocation, tp_child_ask(arguments), print_check);
}

static void print_rules(const json_t *result)
{
	const json_t *refusals = json_object_get(result, "refused");
	long long refused = tp_number_at(result, "refused-count");
	long long unlisted = refused - (long long)json_array_size(refusals);

	if (json_array_size(json_object_get(result, "files")) == 0) {
		tp_say("No rules are configured.");
		return;
	}
	print_refusals(refusals);
	if (unlisted > 0)
		tp_say("and %lld more; `turnpike rules check` lists them all", unlisted);

	char *files = tp_list_at(result, "files");

	tp_say("Files      %s", files);
	tp_say("Rules      %lld loaded, of which %lld drop; %lld disabled, %lld refused",
	       tp_number_at(result, "loaded"), tp_number_at(result, "dropping"),
	       tp_number_at(result, "disabled"), refused);
	tp_say("Compiled   %sin %lld ms",
	       tp_flag_at(result, "from-cache") ? "from the cache, " : "",
	       tp_number_at(result, "compile-ms"));
	tp_say("Memory     %.1f MiB", (double)tp_number_at(result, "memory") / (1 << 20));
	free(files);
	if (json_is_string(json_object_get(result, "error")))
		tp_say("Error      %s", tp_text_at(result, "error"));
}

enum tp_exit tp_command_show_rules(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "rules.get", NULL), print_rules);
}

enum tp_exit tp_command_rules_reload(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "rules.reload", NULL), print_rules);
}
