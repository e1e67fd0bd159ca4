#include "control/tenants/admission.h"

#include "base/heap.h"
#include "control/cluster/replica.h"

#include <stdlib.h>
#include <string.h>

struct turn {
	struct tp_request request;
	struct tp_lane *lane;
	char tenant[TP_NAME_SIZE];
};

static bool find_own(struct tp_request *request, const struct tp_roster_entry **tenant)
{
	if (tp_roster_count_for(request->control->roster, tp_rpc_call_peer(request->call),
				tenant) == 1)
		return true;
	tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS,
		      "user %u belongs to several tenants, so give \"tenant\"",
		      tp_rpc_call_user(request->call));
	return false;
}

static enum tp_rpc_role role_in(const struct tp_request *request,
				const struct tp_roster_entry *tenant)
{
	enum tp_rpc_role own =
		tenant ? tp_access_role(tenant->access, tp_rpc_call_peer(request->call))
		       : TP_RPC_STRANGER;

	return own > request->role ? own : request->role;
}

/* To a tenant, another's name gets the same answer as one that no one has. */
static bool find_named(struct tp_request *request, const char *name,
		       const struct tp_roster_entry **tenant)
{
	*tenant = name ? tp_roster_find(request->control->roster, name) : NULL;
	if (!name)
		tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS, "\"tenant\" must be text");
	else if (role_in(request, *tenant) < TP_RPC_READER)
		tp_rpc_refuse(request->call, TP_RPC_NOT_PERMITTED,
			      "user %u does not belong to such a tenant",
			      tp_rpc_call_user(request->call));
	else if (!*tenant)
		tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS, "there is no tenant \"%.100s\"",
			      name);
	else
		return true;
	return false;
}

bool tp_tenant_identify(struct tp_request *request, const struct tp_roster_entry **tenant)
{
	const json_t *given = json_object_get(request->params, "tenant");

	*tenant = NULL;
	request->role = tp_rpc_call_role(request->call);
	if (given ? !find_named(request, json_string_value(given), tenant)
		  : request->role == TP_RPC_TENANT && !find_own(request, tenant))
		return false;
	request->role = role_in(request, *tenant);
	json_object_del(request->params, "tenant");
	return true;
}

static json_int_t count_under(json_t *calls, const char *key, int change)
{
	json_int_t count = json_integer_value(json_object_get(calls, key)) + change;

	if (count > 0)
		json_object_set_new(calls, key, json_integer(count));
	else
		json_object_del(calls, key);
	return count;
}

/* Returns whether the tenant is then within its limits. */
static bool count_call(const struct turn *turn, int change)
{
	json_t *calls = turn->request.control->tenant_calls;
	bool fits = count_under(calls, turn->tenant, change) <= TP_MAX_TENANT_CALLS;

	if (turn->request.method->is_change) {
		char *key = tp_format("%s/changes", turn->tenant);

		fits &= count_under(calls, key, change) <= TP_MAX_TENANT_CHANGES;
		free(key);
	}
	return fits;
}

static void end_turn(void *argument)
{
	struct turn *turn = argument;

	if (turn->lane)
		tp_lane_leave(turn->lane);
	count_call(turn, -1);
	free(turn);
}

/* The newest whole document wins in a pair, so a second writer could displace anyone's change. */
static bool needs_other_member(const struct tp_request *request)
{
	if (!request->method->is_change ||
	    json_is_true(json_object_get(request->params, "preview")) ||
	    !tp_replica_is_active(request->control->replica))
		return false;

	struct tp_dataplane_health health = tp_control_health(request->control);

	return health.state != TP_DATAPLANE_FORWARDING || health.is_standby;
}

static void take_turn(bool is_admitted, void *argument)
{
	struct turn *turn = argument;
	struct tp_request request = turn->request; /* An answer frees the turn. */

	if (!is_admitted)
		turn->lane = NULL;
	if (!is_admitted || tp_rpc_call_is_abandoned(request.call))
		tp_rpc_refuse(request.call, TP_RPC_CONFLICT,
			      "too many calls are waiting; try again later");
	else if (needs_other_member(&request))
		tp_rpc_refuse(request.call, TP_RPC_CONFLICT,
			      "this member is not the master, which alone takes tenants' changes");
	else
		request.method->handle_for_tenant(&request);
}

void tp_tenant_serve(const struct tp_request *request, const char *tenant)
{
	struct tp_control *control = request->control;
	struct turn *turn = tp_allocate(1, sizeof(*turn));

	json_object_set_new(request->params, "tenant", json_string(tenant));
	turn->request = *request;
	turn->request.tenant = tp_text_parameter(request->params, "tenant");
	turn->lane = request->method->is_change ? control->tenant_changes : control->slow_reads;
	memcpy(turn->tenant, tenant, strnlen(tenant, sizeof(turn->tenant) - 1));
	tp_rpc_call_watch(request->call, end_turn, turn);
	if (count_call(turn, +1)) {
		tp_lane_enter(turn->lane, take_turn, turn);
		return;
	}
	turn->lane = NULL;
	tp_rpc_refuse(
		request->call, TP_RPC_CONFLICT,
		"a tenant may have %d calls open, of which %d may be a change; try again later",
		TP_MAX_TENANT_CALLS, TP_MAX_TENANT_CHANGES);
}
