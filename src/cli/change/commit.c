/* The commands that make a revision in one call, and the one that confirms it. */
#include "cli/change/outcome.h"
#include "cli/check.h"
#include "cli/query.h"
#include "cli/text.h"
#include "cli/values.h"
#include "ipc/json_text.h"

enum tp_exit tp_command_commit(const struct tp_invocation *invocation)
{
	const char *path = invocation->operands[0];
	json_t *document = tp_read_document(invocation, path);

	if (!document)
		return TP_EXIT_FAILURE;
	return tp_change(invocation, path, "config.commit", json_pack("{so}", "config", document));
}

static void print_confirmed(const json_t *result)
{
	tp_say("Revision %lld is confirmed.", tp_number_at(result, "revision"));
}

enum tp_exit tp_command_confirm(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_report_warnings(tp_query(invocation, "config.confirm", NULL)),
			  print_confirmed);
}

enum tp_exit tp_command_rollback(const struct tp_invocation *invocation)
{
	return tp_change(invocation, NULL, "config.rollback", json_object());
}

/* NULL for what opens as an object but is none: as text, it would get a puzzling complaint. */
static json_t *value_of(const char *word, struct tp_error *error)
{
	json_error_t fault;
	json_t *value = json_loads(word, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);

	if (value || word[0] != '{')
		return value ? value : tp_json_string(word);
	tp_fail(error, "the value is not JSON: column %d: %s", fault.column, fault.text);
	return NULL;
}

static json_t *value_of_all(const char *const *words, struct tp_error *error)
{
	if (!words[1])
		return value_of(words[0], error);

	json_t *list = json_array();

	for (; *words; words++) {
		if (json_array_append_new(list, value_of(*words, error)) != 0) {
			json_decref(list);
			return NULL;
		}
	}
	return list;
}

/* The first operand is the path, and any others are the value. */
static enum tp_exit change_at_path(const struct tp_invocation *invocation, const char *method)
{
	const char *const *operands = invocation->operands;
	struct tp_error error;
	json_t *value = NULL;

	if (operands[1] && !(value = value_of_all(operands + 1, &error)))
		return tp_wrong_usage(invocation, error.text);
	return tp_change(invocation, NULL, method,
			 tp_with_path(json_pack("{so*}", "value", value), operands[0]));
}

enum tp_exit tp_command_set(const struct tp_invocation *invocation)
{
	return change_at_path(invocation, "config.set");
}

enum tp_exit tp_command_delete(const struct tp_invocation *invocation)
{
	return change_at_path(invocation, "config.delete");
}

static int count_positions(const struct tp_invocation *invocation)
{
	return (tp_option_value(invocation, "--before") != NULL) +
	       (tp_option_value(invocation, "--after") != NULL);
}

enum tp_exit tp_command_insert(const struct tp_invocation *invocation)
{
	if (count_positions(invocation) > 1)
		return tp_wrong_usage(invocation, "give --before or --after, not both");
	return change_at_path(invocation, "config.insert");
}

enum tp_exit tp_command_move(const struct tp_invocation *invocation)
{
	if (count_positions(invocation) != 1)
		return tp_wrong_usage(invocation, "give either --before or --after");
	return change_at_path(invocation, "config.move");
}
