/* turnpike user and show users. */
#include "cli/query.h"
#include "cli/text.h"
#include "cli/users/shared.h"
#include "cli/values.h"
#include "ipc/json_text.h"

#include <glib.h>

json_t *tp_groups_option(const struct tp_invocation *invocation)
{
	const char *text = tp_option_value(invocation, "--groups");

	if (!text)
		return NULL;

	g_auto(GStrv) names = g_strsplit(text, ",", -1);
	json_t *groups = json_array();

	for (char **name = names; *name; name++)
		if (**name != '\0')
			json_array_append_new(groups, tp_json_string(*name));
	return groups;
}

void tp_print_listing(const json_t *result, const char *key, const struct tp_field *fields,
		      const char *if_empty)
{
	const json_t *rows = json_object_get(result, key);
	long long unlisted = tp_number_at(result, "total") - (long long)json_array_size(rows);

	tp_print_rows(rows, fields, if_empty);
	if (unlisted > 0)
		tp_say("And %lld more.", unlisted);
}

static void print_change(const json_t *result)
{
	bool is_in = json_object_get(result, "signed-in") != NULL;
	long long count = tp_number_at(result, is_in ? "signed-in" : "signed-out");
	long long ended = tp_number_at(result, "ended");

	tp_say("Signed %s at %lld address%s. %lld session%s ended.", is_in ? "in" : "out", count,
	       count == 1 ? "" : "es", ended, tp_plural(ended));
	if (!tp_flag_at(result, "applied"))
		puts("This is stored, but not yet in force: see `turnpike status`.");
}

enum tp_exit tp_command_user_sign_in(const struct tp_invocation *invocation)
{
	json_t *params = tp_option_parameters(invocation);

	json_object_update_new(params, json_pack("{so so so*}", "user",
						 tp_json_string(invocation->operands[0]), "address",
						 tp_json_string(invocation->operands[1]), "groups",
						 tp_groups_option(invocation)));
	return tp_present(invocation,
			  tp_report_warnings(tp_query(invocation, "sign-ins.add", params)),
			  print_change);
}

enum tp_exit tp_command_user_sign_out(const struct tp_invocation *invocation)
{
	if (!invocation->operands[0] && !tp_option_value(invocation, "--address"))
		return tp_wrong_usage(invocation, "give a USER, an --address or both");

	json_t *params = tp_option_parameters(invocation);

	if (invocation->operands[0])
		json_object_set_new(params, "user", tp_json_string(invocation->operands[0]));
	return tp_present(invocation,
			  tp_report_warnings(tp_query(invocation, "sign-ins.remove", params)),
			  print_change);
}

static void print_sign_ins(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"ADDRESS", TP_LEFT}, .key = "address"}, {{"USER", TP_LEFT}, .key = "user"},
		{{"SOURCE", TP_LEFT}, .key = "source"},   {{"UNTIL", TP_LEFT}, .key = "until"},
		{{"GROUPS", TP_LEFT}, .key = "groups"},   {.key = NULL},
	};

	tp_print_listing(result, "sign-ins", fields, "Nobody is signed in.");
}

enum tp_exit tp_command_show_users(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_query(invocation, "sign-ins.list", tp_option_parameters(invocation)),
			  print_sign_ins);
}
