#include "control/head.h"

#include "config/load.h"
#include "ipc/json_text.h"

struct tp_head tp_head_share(const struct tp_head *head)
{
	json_incref(head->document);
	return *head;
}

static bool is_valid(json_t *document)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(document, &problems);
	bool has_loaded = config != NULL;

	tp_config_free(config);
	tp_problems_clear(&problems);
	return has_loaded;
}

static unsigned newest_number(const char *state_dir)
{
	struct tp_error ignored;
	json_t *history = tp_store_history(state_dir, 1, &ignored);
	json_int_t number =
		json_integer_value(json_object_get(json_array_get(history, 0), "revision"));

	json_decref(history);
	return (unsigned)number;
}

/* A store that cannot be read leaves the head as it is; whoever reads or writes next says why. */
void tp_head_refresh(struct tp_head *head, const char *state_dir)
{
	unsigned newest = newest_number(state_dir);
	struct tp_pending pending;
	struct tp_error ignored;

	if (newest > 0 && (newest != head->revision || !head->document)) {
		json_decref(head->document);
		head->revision = newest;
		head->document = tp_store_read(state_dir, newest, &ignored);
		head->is_valid = head->document && is_valid(head->document);
	}
	if (tp_store_pending(state_dir, &pending, &ignored))
		head->pending = pending;
}

json_t *tp_head_read(const struct tp_head *head, const char *state_dir, unsigned revision,
		     struct tp_error *error)
{
	if (head->revision == 0) {
		tp_fail(error, "no configuration is stored in %s", state_dir);
		return NULL;
	}
	if (revision == head->revision && head->document)
		return json_incref(head->document);
	return tp_store_read(state_dir, revision, error);
}

json_t *tp_head_deadline(const struct tp_head *head)
{
	return tp_json_time(head->pending.revision ? head->pending.confirm_by : 0);
}

bool tp_head_is_overdue(const struct tp_head *head)
{
	return head->pending.revision != 0 && time(NULL) >= head->pending.confirm_by;
}
