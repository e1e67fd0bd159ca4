/* turnpike show tunnels, and turnpike clear tunnel */
#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/text.h"
#include "cli/values.h"

static void add_algorithms(struct tp_table *table, const json_t *row)
{
	const char *integrity = json_string_value(json_object_get(row, "integrity"));

	tp_table_add(table, "%s%s%s", tp_text_at(row, "encryption"), integrity ? "+" : "",
		     integrity ?: "");
}

static void add_refused(struct tp_table *table, const json_t *tunnel)
{
	const json_t *refused = json_object_get(tunnel, "refused");

	tp_table_add(table, "%lld",
		     tp_number_at(refused, "replayed") + tp_number_at(refused, "forged") +
			     tp_number_at(refused, "outside-selectors"));
}

static void add_state(struct tp_table *table, const json_t *tunnel)
{
	const char *reason = json_string_value(json_object_get(tunnel, "reason"));

	tp_table_add(table, "%s%s%s", tp_text_at(tunnel, "state"), reason ? ": " : "",
		     reason ?: "");
}

static void add_selectors(struct tp_table *table, const json_t *association)
{
	const json_t *selectors = json_object_get(association, "selectors");
	const json_t *first = json_array_get(selectors, 0);

	tp_table_add(table, "%s <-> %s%s", tp_text_at(first, "local"), tp_text_at(first, "remote"),
		     json_array_size(selectors) > 1 ? ", and more" : "");
}

static void print_details(const json_t *tunnel)
{
	static const struct tp_field fields[] = {
		{{"DIRECTION", TP_LEFT}, .key = "direction"},
		{{"SPI", TP_RIGHT}, .key = "spi"},
		{{"ALGORITHMS", TP_LEFT}, .add = add_algorithms},
		{{"PACKETS", TP_RIGHT}, .key = "traffic", .inner_key = "packets"},
		{{"SEQUENCE", TP_RIGHT}, .key = "sequence"},
		{{"EXPIRES", TP_LEFT}, .key = "expires"},
		{{"SELECTORS", TP_LEFT}, .add = add_selectors},
		{.key = NULL},
	};
	const json_t *refused = json_object_get(tunnel, "refused");

	putchar('\n');
	tp_print_rows(json_object_get(tunnel, "associations"), fields,
		      "It has no security association.");
	putchar('\n');
	tp_say("MTU %lld, %lld rekeys. Refused: %lld replayed, %lld forged, %lld outside its "
	       "selectors.",
	       tp_number_at(tunnel, "mtu"), tp_number_at(tunnel, "rekeys"),
	       tp_number_at(refused, "replayed"), tp_number_at(refused, "forged"),
	       tp_number_at(refused, "outside-selectors"));
}

static void print_tunnels(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"TUNNEL", TP_LEFT}, .key = "name"},
		{{"PEER", TP_LEFT}, .key = "peer"},
		{{"KEYING", TP_LEFT}, .key = "keying"},
		{{"ALGORITHMS", TP_LEFT}, .add = add_algorithms},
		{{"RECEIVED", TP_RIGHT}, .key = "received", .inner_key = "packets"},
		{{"SENT", TP_RIGHT}, .key = "sent", .inner_key = "packets"},
		{{"REFUSED", TP_RIGHT}, .add = add_refused},
		{{"STATE", TP_LEFT}, .add = add_state},
		{.key = NULL},
	};
	const json_t *tunnels = json_object_get(result, "tunnels");

	tp_print_rows(tunnels, fields, "No interface is a tunnel.");
	if (json_object_get(json_array_get(tunnels, 0), "associations"))
		print_details(json_array_get(tunnels, 0));
}

static json_t *ask(const struct tp_invocation *invocation, const char *method)
{
	json_t *params = tp_option_parameters(invocation);

	if (invocation->operands[0])
		json_object_set_new(params, "tunnel", json_string_nocheck(invocation->operands[0]));
	return tp_query(invocation, method, params);
}

enum tp_exit tp_command_show_tunnels(const struct tp_invocation *invocation)
{
	return tp_present(invocation, ask(invocation, "tunnels.list"), print_tunnels);
}

static void print_cleared(const json_t *result)
{
	tp_say("Tunnel %s starts afresh.", tp_text_at(result, "tunnel"));
}

enum tp_exit tp_command_clear_tunnel(const struct tp_invocation *invocation)
{
	return tp_present(invocation, ask(invocation, "tunnels.clear"), print_cleared);
}
