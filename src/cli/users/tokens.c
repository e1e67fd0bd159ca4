/* turnpike token and show tokens. */
#include "cli/query.h"
#include "cli/text.h"
#include "cli/users/shared.h"
#include "cli/values.h"
#include "ipc/json_text.h"

static enum tp_exit change(const struct tp_invocation *invocation, const char *method,
			   void (*print)(const json_t *))
{
	json_t *params = tp_option_parameters(invocation);

	json_object_set_new(params, "name", tp_json_string(invocation->operands[0]));
	return tp_present(invocation, tp_report_warnings(tp_query(invocation, method, params)),
			  print);
}

/* By itself, so that a script can take it. */
static void print_token(const json_t *result)
{
	tp_say("%s", tp_text_at(result, "token"));
}

enum tp_exit tp_command_token_add(const struct tp_invocation *invocation)
{
	return change(invocation, "tokens.add", print_token);
}

static void print_removal(const json_t *result)
{
	tp_say("The token %s is revoked.", tp_text_at(result, "name"));
}

enum tp_exit tp_command_token_remove(const struct tp_invocation *invocation)
{
	return change(invocation, "tokens.remove", print_removal);
}

static void print_tokens(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"NAME", TP_LEFT}, .key = "name"},
		{{"ROLE", TP_LEFT}, .key = "role"},
		{{"SINCE", TP_LEFT}, .key = "since"},
		{{"UNTIL", TP_LEFT}, .key = "until"},
		{.key = NULL},
	};

	tp_print_listing(result, "tokens", fields, "There is no token.");
}

enum tp_exit tp_command_show_tokens(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "tokens.list", NULL), print_tokens);
}
