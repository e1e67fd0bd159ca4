#include "control/revisions.h"

#include "base/heap.h"
#include "config/diff.h"
#include "config/path.h"
#include "config/redact.h"
#include "config/schema.h"

#include <stdlib.h>

struct reading;

/* Returns the result, or NULL after setting the outcome's error. */
typedef json_t *reading_step(struct reading *reading);

struct reading {
	reading_step *read;
	struct tp_rpc_call *call;
	const char *state_dir;
	json_t *params;
	bool is_admin;
	struct tp_head head;
	struct tp_outcome outcome;
};

static void work(void *argument)
{
	struct reading *reading = argument;

	tp_head_refresh(&reading->head, reading->state_dir);

	json_t *result = reading->read(reading);

	if (result)
		tp_outcome_succeed(&reading->outcome, result);
	else if (!reading->outcome.code)
		tp_outcome_fail(&reading->outcome, TP_RPC_FAILED);
	json_decref(reading->head.document);
}

static void answer(void *argument)
{
	struct reading *reading = argument;

	tp_outcome_send(&reading->outcome, reading->call);
	free(reading);
}

static void start(const struct tp_request *request, reading_step *read)
{
	struct tp_control *control = request->control;
	struct reading *reading = tp_allocate(1, sizeof(*reading));

	*reading = (struct reading){
		.read = read,
		.call = request->call,
		.state_dir = control->state_dir,
		.params = request->params,
		.is_admin = tp_rpc_call_role(request->call) == TP_RPC_ADMIN,
		.head = tp_head_share(&control->head),
	};
	tp_loop_worker_add(reading->is_admin ? control->admin_worker : control->reader_worker, work,
			   answer, reading);
}

/* Takes the reference to `value`, which may be NULL. */
static json_t *fit_for_caller(const struct reading *reading, json_t *value)
{
	if (reading->is_admin || !value)
		return value;

	json_t *redacted = tp_redact(value);

	json_decref(value);
	return redacted;
}

static json_t *read_revision(struct reading *reading, unsigned revision)
{
	return tp_head_read(&reading->head, reading->state_dir, revision, &reading->outcome.error);
}

static json_t *get_revision(struct reading *reading)
{
	unsigned revision =
		tp_number_parameter(reading->params, "revision", reading->head.revision);
	const char *path = tp_text_parameter(reading->params, "path");
	json_t *document = fit_for_caller(reading, read_revision(reading, revision));
	struct tp_problems problems = {0};

	if (!document)
		return NULL;

	json_t *part = tp_path_get(document, path ? path : "", &problems);

	json_decref(document);
	if (part)
		return json_pack("{sI so}", "revision", (json_int_t)revision, "config", part);
	tp_outcome_reject(&reading->outcome, &problems);
	return NULL;
}

static json_t *list_revisions(struct reading *reading)
{
	unsigned limit = tp_number_parameter(reading->params, "limit", UINT32_MAX);
	json_t *history = tp_store_history(reading->state_dir, limit, &reading->outcome.error);

	return history ? json_pack("{so}", "revisions", history) : NULL;
}

static json_t *number_or_null(unsigned revision)
{
	return revision ? json_integer(revision) : json_null();
}

/* Takes the reference to `new`. Revision 0 is the emptiness before the first. */
static json_t *compare(struct reading *reading, unsigned from, unsigned to, json_t *new)
{
	json_t *old = from ? read_revision(reading, from) : json_object();
	json_t *result = NULL;

	if (old)
		result = json_pack("{so so so}", "from", number_or_null(from), "to",
				   number_or_null(to), "changes",
				   fit_for_caller(reading, tp_config_diff(old, new)));
	json_decref(old);
	json_decref(new);
	return result;
}

static json_t *diff_given(struct reading *reading, json_t *given)
{
	unsigned from = tp_number_parameter(reading->params, "from", reading->head.revision);

	/* It would let a reader test guesses at a secret. */
	if (!reading->is_admin)
		tp_outcome_refuse(&reading->outcome, TP_RPC_NOT_PERMITTED,
				  "only an administrator may compare with \"config\"");
	else if (json_object_get(reading->params, "to"))
		tp_outcome_refuse(&reading->outcome, TP_RPC_INVALID_PARAMS,
				  "give either \"to\" or \"config\"");
	else if (tp_outcome_validate(&reading->outcome, given))
		return compare(reading, from, 0, json_incref(given));
	return NULL;
}

static json_t *diff_revisions(struct reading *reading)
{
	json_t *given = json_object_get(reading->params, "config");

	if (given)
		return diff_given(reading, given);

	unsigned to = tp_number_parameter(reading->params, "to", reading->head.revision);
	json_t *new = read_revision(reading, to);

	if (!new)
		return NULL;
	return compare(reading, tp_number_parameter(reading->params, "from", to - 1), to, new);
}

static json_t *get_schema(struct reading *reading)
{
	(void)reading;
	return tp_config_schema();
}

void tp_get_revision(const struct tp_request *request)
{
	start(request, get_revision);
}

void tp_list_revisions(const struct tp_request *request)
{
	start(request, list_revisions);
}

void tp_diff_revisions(const struct tp_request *request)
{
	start(request, diff_revisions);
}

void tp_get_schema(const struct tp_request *request)
{
	start(request, get_schema);
}
