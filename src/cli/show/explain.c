/* turnpike explain. The pipeline decides: the running one, or one that turnpike-dp builds. */
#include "base/address.h"
#include "base/number.h"
#include "cli/child.h"
#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/values.h"
#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>

/* Takes ADDRESS, ADDRESS:PORT, [ADDRESS] or [ADDRESS]:PORT. */
static bool add_endpoint(json_t *params, const char *address_key, const char *port_key,
			 const char *text, struct tp_error *error)
{
	bool has_brackets = text[0] == '[';
	const char *start = text + has_brackets;
	bool is_bare_ipv6 = strchr(text, ':') != strrchr(text, ':');
	size_t length = strcspn(start, has_brackets ? "]" : is_bare_ipv6 ? "" : ":");
	const char *rest = start + length;
	struct tp_address address;
	uint32_t port;

	if (!tp_address_parse_part(start, length, &address) || (has_brackets && *rest++ != ']'))
		return tp_fail(error, "\"%s\" is not like 10.0.0.5:443 or [2001:db8::5]:443", text);
	json_object_set_new(params, address_key, json_string(tp_address_text(address).text));
	if (*rest == '\0')
		return true;
	if (*rest != ':' || !tp_number_parse(rest + 1, strlen(rest + 1), UINT16_MAX, &port))
		return tp_fail(error, "\"%s\" does not end in a port from 0 to 65535", text);
	json_object_set_new(params, port_key, json_integer(port));
	return true;
}

/* Takes `params`. */
static json_t *explain_offline(const char *config_path, json_t *params)
{
	char *text = json_dumps(params, JSON_COMPACT);
	json_t *result = tp_child_ask(
		(const char *[]){"turnpike-dp", "--", "explain", config_path, text, NULL});

	free(text);
	json_decref(params);
	return result;
}

static void print_story(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"STEP", TP_LEFT}, .key = "step"},
		{{"RULE", TP_LEFT}, .key = "rule"},
		{{"DECISION", TP_LEFT}, .key = "decision"},
		{.key = NULL},
	};
	const char *verdict = tp_text_at(result, "verdict");

	tp_print_rows(json_object_get(result, "steps"), fields, "");
	putchar('\n');
	if (json_is_string(json_object_get(result, "reason")))
		tp_say("Verdict: %s, as %s. %s", verdict, tp_text_at(result, "reason"),
		       tp_text_at(result, "description"));
	else
		tp_say("Verdict: %s.", verdict);
}

enum tp_exit tp_command_explain(const struct tp_invocation *invocation)
{
	const char *config_path = tp_option_value(invocation, "--config");
	const char *const *operands = invocation->operands;
	json_t *params = tp_option_parameters(invocation);
	struct tp_error error;

	json_object_set_new(params, "protocol", tp_json_string(operands[0]));
	if (!add_endpoint(params, "source", "source-port", operands[1], &error) ||
	    !add_endpoint(params, "destination", "destination-port", operands[2], &error)) {
		json_decref(params);
		return tp_wrong_usage(invocation, error.text);
	}
	return tp_present(invocation,
			  config_path ? explain_offline(config_path, params)
				      : tp_query(invocation, "packet.explain", params),
			  print_story);
}
