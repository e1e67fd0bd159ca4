/* turnpike doctor: examines a host, and prints each finding with what mends it. */
#include "base/log.h"
#include "cli/doctor/doctor.h"
#include "cli/query.h"
#include "cli/text.h"
#include "config/load.h"

/* Commands have lines of their own, without a prompt, so that they can be pasted. */
static void print_finding(const json_t *finding)
{
	const char *advice = json_string_value(json_object_get(finding, "advice"));
	const char *caution = json_string_value(json_object_get(finding, "caution"));
	const json_t *command;
	size_t index;

	tp_say("%-8s %-10s %s", tp_text_at(finding, "severity"), tp_text_at(finding, "check"),
	       tp_text_at(finding, "message"));
	if (advice)
		tp_say("%20s%s", "", advice);
	if (caution)
		tp_say("%20sCAUTION: %s", "", caution);
	json_array_foreach (json_object_get(finding, "commands"), index, command)
		tp_say("%24s%s", "", json_string_value(command));
}

static void print_report(const json_t *report)
{
	long long errors = tp_number_at(report, "errors");
	long long warnings = tp_number_at(report, "warnings");
	const json_t *finding;
	size_t index;

	json_array_foreach (json_object_get(report, "findings"), index, finding)
		print_finding(finding);
	putchar('\n');
	tp_say("%lld error%s and %lld warning%s.%s", errors, tp_plural(errors), warnings,
	       tp_plural(warnings), errors > 0 ? " The firewall would not run as configured." : "");
}

/* NULL, after reporting as `check` does, if the file is not valid. */
static json_t *read_config(const struct tp_invocation *invocation, const char *path)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file(path, &problems);
	struct tp_config *config = document ? tp_config_from_json(document, &problems) : NULL;
	json_t *listed = tp_problems_to_json(&problems);

	if (!config)
		tp_report_problems(invocation, path, listed);
	json_decref(listed);
	tp_problems_clear(&problems);
	if (!config) {
		json_decref(document);
		return NULL;
	}
	tp_config_free(config);
	return document;
}

enum tp_exit tp_command_doctor(const struct tp_invocation *invocation)
{
	const char *path = invocation->operands[0];
	json_t *config = path ? read_config(invocation, path) : NULL;
	struct tp_patient patient = {tp_option_value(invocation, "--root"), invocation->state_dir,
				     path, config};
	struct tp_error error;

	if (path && !config)
		return TP_EXIT_FAILURE;

	json_t *report = tp_examine(&patient, &error);
	bool would_run = report && tp_number_at(report, "errors") == 0;

	if (!report)
		tp_log("%s", error.text);
	tp_present(invocation, report, print_report);
	json_decref(config);
	return would_run ? TP_EXIT_SUCCESS : TP_EXIT_FAILURE;
}
