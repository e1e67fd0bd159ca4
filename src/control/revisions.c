#include "control/revisions.h"

#include "base/heap.h"
#include "config/diff.h"
#include "config/path.h"
#include "config/redact.h"
#include "config/schema.h"
#include "config/tenant_part.h"
#include "control/tenants/change.h"
#include "control/tenants/journal.h"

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
	const char *tenant; /* With one, `state_dir` and `head` are its journal's while it reads. */
	json_t *whole; /* And this is the firewall's newest document. */
	struct tp_head head;
	struct tp_outcome outcome;
};

static json_t *read_in_journal(struct reading *reading)
{
	struct tp_head firewall = reading->head;
	struct tp_journal journal;
	json_t *result = NULL;

	if (tp_journal_open(&journal, reading->state_dir, &firewall, reading->tenant, NULL,
			    &reading->outcome.error)) {
		reading->whole = firewall.document;
		reading->state_dir = journal.folder;
		reading->head = journal.head;
		result = reading->read(reading);
	}
	tp_journal_close(&journal);
	reading->state_dir = NULL;
	reading->head = firewall;
	return result;
}

static void work(void *argument)
{
	struct reading *reading = argument;

	tp_head_refresh(&reading->head, reading->state_dir);

	json_t *result = reading->tenant ? read_in_journal(reading) : reading->read(reading);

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
		.is_admin = request->role == TP_RPC_ADMIN,
		.tenant = request->tenant,
		.head = tp_head_share(&control->head),
	};
	tp_loop_worker_add(reading->is_admin || reading->tenant ? control->admin_worker
								: control->reader_worker,
			   work, answer, reading);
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

static json_t *get_part(const char *tenant, json_t *document, const char *path,
			struct tp_problems *problems)
{
	if (!tenant)
		return tp_path_get(document, path, problems);

	json_t *whole =
		tp_tenant_replace(NULL, tenant, (struct tp_tenant_part){.config = document});
	char *whole_path = tp_tenant_path(tenant, path);
	json_t *part = tp_path_get(whole, whole_path, problems);

	tp_tenant_localise(problems, tenant);
	free(whole_path);
	json_decref(whole);
	return part;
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

	json_t *part = get_part(reading->tenant, document, path ? path : "", &problems);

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
		result = json_pack(
			"{so so so}", "from", number_or_null(from), "to", number_or_null(to),
			"changes",
			fit_for_caller(reading, (reading->tenant ? tp_tenant_diff
								 : tp_config_diff)(old, new)));
	json_decref(old);
	json_decref(new);
	return result;
}

static bool validate(struct reading *reading, json_t *given)
{
	if (!reading->tenant)
		return tp_outcome_validate(&reading->outcome, given);

	json_t *whole = tp_tenant_replace(reading->whole, reading->tenant,
					  (struct tp_tenant_part){.config = given});
	bool is_valid = tp_tenant_validate(&reading->outcome, whole, reading->tenant);

	json_decref(whole);
	return is_valid;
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
	else if (validate(reading, given))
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
	return reading->tenant ? tp_tenant_schema() : tp_config_schema();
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
