/* turnpike replay. The pipeline is in turnpike-dp, which does the work and reports in JSON. */
#include "base/heap.h"
#include "cli/child.h"
#include "cli/options.h"
#include "cli/query.h"
#include "cli/table.h"

static json_t *replay(const struct tp_invocation *invocation)
{
	const char *arguments[6 + 2 * TP_MAX_OPTIONS + 1] = {
		"turnpike-dp",
		"replay",
		invocation->operands[0],
		invocation->operands[1],
	};
	const char *state_dir = tp_option_value(invocation, "--state-dir");
	size_t count = 4;

	/* Compiled rules are kept there. The running firewall's folder is used only if named. */
	if (state_dir) {
		arguments[count++] = "--state-dir";
		arguments[count++] = state_dir;
	}
	for (const struct tp_option *option = tp_replay_options; option->name; option++) {
		const char *value = tp_option_value(invocation, option->name);

		if (value)
			arguments[count++] = option->name;
		if (value && option->value_name)
			arguments[count++] = value;
	}
	return tp_child_ask(arguments);
}

static void print_summary(const json_t *summary)
{
	static const struct tp_column columns[] = {{NULL, TP_LEFT}, {NULL, TP_RIGHT}};
	static const char *const totals[][2] = {
		{"Packets", "packets"},
		{"Sessions", "sessions"},
		{"Forwarded", "forwarded"},
	};
	struct tp_table *table = tp_table_create(stdout, columns, TP_COUNT(columns));
	json_t *drops = json_object_get(summary, "dropped"), *packets;
	const char *reason;
	long long dropped = 0;

	for (size_t i = 0; i < TP_COUNT(totals); i++) {
		tp_table_add(table, "%s", totals[i][0]);
		tp_table_add(table, "%lld", tp_number_at(summary, totals[i][1]));
	}
	json_object_foreach (drops, reason, packets)
		dropped += json_integer_value(packets);
	tp_table_add(table, "Dropped");
	tp_table_add(table, "%lld", dropped);
	json_object_foreach (drops, reason, packets) {
		tp_table_add(table, "  %s", reason);
		tp_table_add(table, "%lld", json_integer_value(packets));
	}
	tp_table_finish(table);
}

enum tp_exit tp_command_replay(const struct tp_invocation *invocation)
{
	return tp_present(invocation, replay(invocation), print_summary);
}
