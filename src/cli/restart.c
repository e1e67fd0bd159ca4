/* turnpike restart: asks the data plane to end, and waits for its successor. Starting that is the
 * job of systemd or of `turnpike run`. */
#include "base/log.h"
#include "cli/query.h"
#include "cli/text.h"
#include "ipc/clock.h"

#include <string.h>
#include <unistd.h>

enum {
	POLL_US = 20000,
	STATUS_TIMEOUT_MS = 5000,
	PATIENCE_S = 120, /* A start may have to compile intrusion rules. */
	CATCH_UP_S = 30,
};

static long long pid_in(const json_t *status)
{
	return tp_number_at(json_object_get(status, "dataplane"), "pid");
}

static bool has_successor(const json_t *status, long long old_pid)
{
	const char *state = tp_text_at(json_object_get(status, "dataplane"), "state");

	return strcmp(state, "forwarding") == 0 && pid_in(status) != old_pid;
}

static bool is_in_step(const json_t *status)
{
	return tp_flag_at(json_object_get(status, "cluster"), "in-step");
}

/* NULL if time ran out. turnpiked may be restarting too, so its silence is no failure. */
static json_t *await_successor(const char *state_dir, long long old_pid, bool must_be_in_step,
			       unsigned seconds)
{
	uint64_t deadline_ms = tp_shared_clock_ms() + seconds * UINT64_C(1000);
	struct tp_error ignored;

	for (; tp_shared_clock_ms() < deadline_ms; usleep(POLL_US)) {
		json_t *status = tp_query_quietly(state_dir, "status.get", NULL, STATUS_TIMEOUT_MS,
						  &ignored);

		if (has_successor(status, old_pid) && (!must_be_in_step || is_in_step(status)))
			return status;
		json_decref(status);
	}
	return NULL;
}

/* A member that was in step gets its sessions from the other, a little after it has started. */
static json_t *follow_restart(const char *state_dir, const json_t *before)
{
	json_t *status = await_successor(state_dir, pid_in(before), false, PATIENCE_S);

	if (!status) {
		tp_log("no new data plane forwards after %d s; systemd or `turnpike run` should "
		       "have started one, so see its log",
		       PATIENCE_S);
		return NULL;
	}
	if (is_in_step(before) && json_is_object(json_object_get(status, "cluster"))) {
		json_t *later = await_successor(state_dir, pid_in(before), true, CATCH_UP_S);

		if (later) {
			json_decref(status);
			return later;
		}
		tp_log("warning: the members are not in step after %d s; `turnpike show cluster` "
		       "says why",
		       CATCH_UP_S);
	}
	return status;
}

static void print_successor(const json_t *result)
{
	const char *role = json_string_value(json_object_get(result, "role"));
	long long sessions = tp_number_at(result, "sessions");

	tp_say("The data plane has restarted%s%s, with %lld session%s.", role ? " as the " : "",
	       role ?: "", sessions, tp_plural(sessions));
}

enum tp_exit tp_command_restart(const struct tp_invocation *invocation)
{
	json_t *before = tp_query(invocation, "status.get", NULL);
	json_t *consent = before ? tp_query(invocation, "dataplane.restart", NULL) : NULL;
	json_t *after = consent ? follow_restart(invocation->state_dir, before) : NULL;
	json_t *result = NULL;

	if (after)
		result = json_pack("{sI sI sO?}", "pid", pid_in(after), "sessions",
				   tp_number_at(json_object_get(after, "sessions"), "active"),
				   "role",
				   json_object_get(json_object_get(after, "cluster"), "role"));
	json_decref(after);
	json_decref(consent);
	json_decref(before);
	return tp_present(invocation, result, print_successor);
}
