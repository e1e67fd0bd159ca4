#include "control/control.h"

#include "base/heap.h"
#include "control/cluster/replica.h"
#include "control/console/console.h"
#include "control/console/tokens.h"
#include "control/dispatch.h"
#include "control/lists/blocks.h"
#include "control/lists/courier.h"
#include "control/lists/feeds.h"
#include "control/tenants/journal.h"
#include "control/users/users.h"
#include "control/watch.h"
#include "ipc/state_dir.h"

#include <stdlib.h>
#include <string.h>

struct tp_dataplane_health tp_control_health(struct tp_control *control)
{
	/* No new call to it could finish, which is what frozen means to callers. */
	if (control->is_stopping)
		return (struct tp_dataplane_health){.state = TP_DATAPLANE_FROZEN};

	json_t *status = tp_outputs_status(control->outputs);
	const json_t *dataplane = json_object_get(status, "dataplane");
	const char *state = json_string_value(json_object_get(dataplane, "state"));
	const char *role =
		json_string_value(json_object_get(json_object_get(status, "cluster"), "role"));
	struct tp_dataplane_health health = {
		.state = TP_DATAPLANE_DOWN,
		.revision = (unsigned)json_integer_value(json_object_get(status, "revision")),
		.pid = (pid_t)json_integer_value(json_object_get(dataplane, "pid")),
		.is_standby = role && strcmp(role, "master") != 0,
	};

	if (strcmp(state, "forwarding") == 0)
		health.state = TP_DATAPLANE_FORWARDING;
	else if (strcmp(state, "starting") == 0)
		health.state = TP_DATAPLANE_STARTING;
	else if (strcmp(state, "frozen") == 0)
		health.state = TP_DATAPLANE_FROZEN;
	json_decref(status);
	return health;
}

void tp_control_adopt(struct tp_control *control, const struct tp_head *head,
		      struct tp_roster *roster)
{
	json_t *previous = control->head.document;

	control->head = tp_head_share(head);
	if (roster) {
		free(control->roster);
		control->roster = roster;
		tp_outputs_follow_tenants(control->outputs, head->document, roster);
	}
	if (head->is_valid && head->document != previous) {
		tp_outputs_configure(control->outputs, head->document);
		tp_feeds_configure(control->feeds, head->document);
		tp_users_configure(control->users, head->document);
		tp_console_configure(control->console, head->document);
	}
	tp_loop_worker_release(control->admin_worker, previous);
}

static void load_head(struct tp_control *control)
{
	struct tp_head head = {0};

	tp_head_refresh(&head, control->state_dir);
	head.access = tp_access_from_config(head.document);
	tp_journals_follow(control->state_dir, NULL, &head);
	tp_control_adopt(control, &head, tp_roster_read(&head));
	json_decref(head.document);
}

static enum tp_rpc_role role_of(const struct tp_credentials *peer, void *context)
{
	const struct tp_control *control = context;
	enum tp_rpc_role role = tp_access_role(control->head.access, peer);
	const struct tp_roster_entry *tenant;

	if (peer->caller.name[0] != '\0')
		return peer->is_admin ? TP_RPC_ADMIN : TP_RPC_READER;
	if (role == TP_RPC_STRANGER && tp_roster_count_for(control->roster, peer, &tenant) > 0)
		return TP_RPC_TENANT;
	return role;
}

struct tp_rpc_sharing tp_control_sharing(const struct tp_control *control)
{
	return (struct tp_rpc_sharing){role_of, control->admin_worker};
}

static json_t *report_lists(void *context)
{
	struct tp_control *control = context;

	return json_pack("{so sI so so*}", "feeds", tp_feeds_report(control->feeds), "blocks",
			 (json_int_t)tp_blocker_count(control->blocker), "users",
			 tp_users_report(control->users), "replica",
			 tp_replica_report(control->replica));
}

static bool start_lists(struct tp_control *control, struct event_base *loop, struct tp_error *error)
{
	control->courier = tp_courier_create(loop, control);
	control->feeds = tp_feeds_create(loop, control, error);
	control->blocker = tp_blocker_create(loop, control, error);
	tp_outputs_add_reports(control->outputs, report_lists, control);
	if (!control->feeds || !control->blocker)
		return false;
	control->sets[TP_BLOCK_SET] = tp_blocker_set(control->blocker);
	control->users = tp_users_create(loop, control, error);
	control->tokens = tp_book_create(loop, control, &tp_token_book, error);
	if (!control->users || !control->tokens)
		return false;
	control->sets[TP_TOKEN_SET] = tp_book_set(control->tokens);
	return true;
}

static bool start_serving(struct tp_control *control, struct event_base *loop,
			  struct tp_error *error)
{
	control->admin_worker = tp_loop_worker_create(loop, error);
	control->reader_worker = tp_loop_worker_create(loop, error);
	control->console = tp_console_create(loop, control, error);
	if (!control->admin_worker || !control->reader_worker || !control->console)
		return false;
	control->server = tp_rpc_server_create(loop, control->state_dir, TP_CONTROL_SOCKET,
					       control->served, control, error);
	return control->server &&
	       tp_rpc_server_share(control->server, tp_control_sharing(control), error);
}

struct tp_control *tp_control_create(struct event_base *loop, const char *state_dir,
				     struct tp_error *error)
{
	struct tp_rpc_peer dataplane = {"turnpike-dp", state_dir, TP_DATAPLANE_SOCKET};
	struct tp_control *control = tp_allocate(1, sizeof(*control));

	control->state_dir = state_dir;
	control->served = tp_dispatch_methods();
	control->dataplane = tp_rpc_client_create(loop, dataplane);
	control->outputs = tp_outputs_create(loop, state_dir, control->dataplane);
	control->changes = tp_lane_create(loop);
	control->slow_reads = tp_lane_create(loop);
	control->tenant_changes = tp_lane_create(loop);
	control->tenant_calls = json_object();
	if (!start_lists(control, loop, error) ||
	    !tp_outputs_start(control->outputs, loop, error) ||
	    !start_serving(control, loop, error)) {
		tp_control_destroy(control);
		return NULL;
	}
	load_head(control);
	control->replica = tp_replica_create(loop, control);
	control->watch = tp_watch_create(loop, control);
	return control;
}

void tp_control_destroy(struct tp_control *control)
{
	control->is_stopping = true;
	tp_rpc_server_destroy(control->server);
	tp_console_destroy(control->console);
	control->console = NULL;
	tp_replica_stop(control->replica);
	tp_lane_clear(control->tenant_changes);
	tp_lane_clear(control->changes);
	tp_lane_clear(control->slow_reads);
	tp_rpc_client_give_up(control->dataplane, "had not answered when turnpiked stopped");
	tp_feeds_stop(control->feeds);
	tp_blocker_stop(control->blocker);
	tp_users_stop(control->users);
	tp_book_drain(control->tokens);
	tp_loop_worker_destroy(control->reader_worker);
	tp_loop_worker_destroy(control->admin_worker);
	tp_replica_destroy(control->replica);
	tp_watch_destroy(control->watch);
	tp_outputs_destroy(control->outputs);
	tp_rpc_client_destroy(control->dataplane);
	tp_users_destroy(control->users);
	tp_book_destroy(control->tokens);
	tp_blocker_destroy(control->blocker);
	tp_feeds_destroy(control->feeds);
	tp_courier_destroy(control->courier);
	tp_lane_destroy(control->changes);
	tp_lane_destroy(control->slow_reads);
	tp_lane_destroy(control->tenant_changes);
	json_decref(control->tenant_calls);
	free(control->roster);
	json_decref(control->head.document);
	free(control->served);
	free(control);
}
