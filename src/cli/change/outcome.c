#include "cli/change/outcome.h"

#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/values.h"
#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>

enum {
	/* A commit says this many; `diff` and a preview say all. */
	LISTED_CHANGES = 20
};

static void print_value(char sign, const json_t *change, const char *key)
{
	const json_t *value = json_object_get(change, key);
	const char *before = json_string_value(json_object_get(change, "before"));

	if (!value)
		return;

	char *text = json_dumps(value, TP_JSON_LINE & ~JSON_COMPACT);

	tp_say("%c %s%s%s%s: %s", sign, tp_text_at(change, "path"), before ? " (before " : "",
	       before ? before : "", before ? ")" : "", text);
	free(text);
}

static void print_change(const json_t *change)
{
	const char *before = json_string_value(json_object_get(change, "before"));

	if (strcmp(tp_text_at(change, "op"), "move") == 0) {
		tp_say("~ %s: moved %s%s", tp_text_at(change, "path"),
		       before ? "before " : "to the end", before ? before : "");
		return;
	}
	print_value('-', change, "old");
	print_value('+', change, "new");
}

void tp_print_changes(const json_t *changes)
{
	for (size_t i = 0; i < json_array_size(changes); i++)
		print_change(json_array_get(changes, i));
}

static void print_restart(const json_t *result)
{
	const json_t *path;
	size_t index;

	json_array_foreach (json_object_get(result, "needs-restart"), index, path)
		tp_say("%s takes effect only after a restart.", json_string_value(path));
}

static struct tp_flow_text original_flow(const json_t *session)
{
	return tp_flow_text(tp_text_at(session, "protocol"), json_object_get(session, "original"));
}

static void add_source(struct tp_table *table, const json_t *session)
{
	tp_table_add(table, "%s", original_flow(session).source.text);
}

static void add_destination(struct tp_table *table, const json_t *session)
{
	tp_table_add(table, "%s", original_flow(session).destination.text);
}

static void print_doomed(const json_t *ended)
{
	static const struct tp_field fields[] = {
		{{"PROTO", TP_LEFT}, .key = "protocol"},
		{{"SOURCE", TP_LEFT}, .add = add_source},
		{{"DESTINATION", TP_LEFT}, .add = add_destination},
		{{"POLICY", TP_LEFT}, .key = "policy"},
		{{"REASON", TP_LEFT}, .key = "reason"},
		{{"NEW-POLICY", TP_LEFT}, .key = "new-policy"},
		{.key = NULL},
	};
	const json_t *sessions = json_object_get(ended, "sessions");
	long long count = tp_number_at(ended, "count");
	long long unlisted = count - (long long)json_array_size(sessions);
	const char *reason;
	json_t *share;

	if (count > 0)
		tp_say("%lld session%s would end:", count, tp_plural(count));
	json_object_foreach (json_object_get(ended, "reasons"), reason, share)
		tp_say("  %lld as %s", json_integer_value(share), reason);
	tp_print_rows(sessions, fields, count > 0 ? "" : "No session would end.");
	if (unlisted > 0)
		tp_say("and %lld more", unlisted);
}

static void print_preview(const json_t *result)
{
	const json_t *shadowed;
	size_t index;

	tp_print_changes(json_object_get(result, "changes"));
	puts(tp_flag_at(result, "changed") ? "" : "Nothing would change.");
	if (json_is_null(json_object_get(result, "shadowed")))
		puts("Without the data plane, sessions, shadowed rules and restarts are not "
		     "checked.");
	else
		print_doomed(json_object_get(result, "ended"));
	json_array_foreach (json_object_get(result, "shadowed"), index, shadowed)
		tp_say("%s/%s can never match: it is shadowed by %s.", tp_text_at(shadowed, "list"),
		       tp_text_at(shadowed, "rule"), tp_text_at(shadowed, "covered-by"));
	print_restart(result);
	puts("This was a preview; nothing is committed.");
}

static void print_commit(const json_t *result)
{
	const json_t *changes = json_object_get(result, "changes");
	long long ended = tp_number_at(json_object_get(result, "ended"), "count");
	long long revision = tp_number_at(result, "revision");

	if (json_array_size(changes) <= LISTED_CHANGES)
		tp_print_changes(changes);
	else
		tp_say("%zu changes, which `turnpike diff` lists.", json_array_size(changes));
	if (json_is_false(json_object_get(result, "applied")))
		tp_say("Revision %lld is stored, but not yet in force: see `turnpike status`.",
		       revision);
	else if (tp_flag_at(result, "changed"))
		tp_say("Committed revision %lld. %lld session%s ended.", revision, ended,
		       tp_plural(ended));
	else
		tp_say("Nothing changed; the revision is still %lld.", revision);
	print_restart(result);
	if (json_is_string(json_object_get(result, "confirm-by")))
		tp_say("It rolls back at %s, unless `turnpike confirm` comes first.",
		       tp_text_at(result, "confirm-by"));
}

enum tp_exit tp_change(const struct tp_invocation *invocation, const char *origin,
		       const char *method, json_t *params)
{
	json_object_update_new(params, tp_option_parameters(invocation));
	return tp_present(invocation,
			  tp_report_warnings(tp_query_about(invocation, origin, method, params)),
			  tp_option_value(invocation, "--preview") ? print_preview : print_commit);
}
