#include "control/users/sign_in_methods.h"

#include "base/heap.h"
#include "control/users/entry.h"
#include "control/users/listing.h"
#include "control/users/sign_ins.h"
#include "ipc/json_text.h"

#include <string.h>

struct caller {
	struct tp_control *control;
	struct tp_rpc_call *call;
	const char *counted; /* The key of the count in the result. */
};

static void answer(struct tp_outcome *outcome, const struct tp_delivery *delivery, size_t count,
		   void *argument)
{
	struct caller *caller = argument;
	json_auto_t *result = json_pack("{sI}", caller->counted, (json_int_t)count);

	if (outcome->code)
		tp_outcome_send(outcome, caller->call);
	else
		tp_delivery_answer(delivery, caller->control, tp_sign_in_book.item, caller->call,
				   result);
	free(caller);
}

static struct caller *caller_of(const struct tp_request *request, const char *counted)
{
	struct caller *caller = tp_allocate(1, sizeof(*caller));

	*caller = (struct caller){request->control, request->call, counted};
	return caller;
}

void tp_add_sign_ins(const struct tp_request *request)
{
	json_t *many = json_object_get(request->params, "sign-ins");

	if (many && json_object_size(request->params) > 1)
		tp_rpc_refuse(
			request->call, TP_RPC_INVALID_PARAMS,
			"with \"sign-ins\", the other parameters go into each of its objects");
	else
		tp_sign_in(request->control->users,
			   many ? json_incref(many) : json_pack("[O]", request->params),
			   TP_SOCKET_SOURCE, answer, caller_of(request, "signed-in"));
}

void tp_remove_sign_ins(const struct tp_request *request)
{
	if (json_object_size(request->params) == 0)
		tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS,
			      "give an \"address\", a \"user\" or both");
	else
		tp_sign_out(request->control->users, json_incref(request->params), "socket", answer,
			    caller_of(request, "signed-out"));
}

static const char *user_of(const char *key, const json_t *entry)
{
	(void)key;
	return tp_entry_user(entry);
}

static json_t *describe(const char *key, const json_t *entry, const json_t *params, int64_t now)
{
	const char *source = tp_text_parameter(params, "source");
	const char *within = tp_text_parameter(params, "address");
	struct tp_address address;
	struct tp_prefix prefix;

	if (source && strcmp(source, tp_entry_source(entry)) != 0)
		return NULL;
	if (within && !(tp_prefix_parse(within, &prefix) && tp_address_parse(key, &address) &&
			tp_prefix_contains(prefix, address)))
		return NULL;
	return json_pack("{ss ss sO ss so so sI}", "address", key, "user", tp_entry_user(entry),
			 "groups", tp_entry_groups(entry), "source", tp_entry_source(entry),
			 "since", tp_json_time(tp_entry_since(entry)), "until",
			 tp_json_time(tp_entry_until(entry)), "remaining",
			 (json_int_t)(tp_entry_until(entry) - now - 1));
}

void tp_list_sign_ins(const struct tp_request *request)
{
	static const struct tp_listing_kind kind = {"sign-ins", user_of, describe};
	const char *within = tp_text_parameter(request->params, "address");
	struct tp_prefix prefix;

	if (within && !tp_prefix_parse(within, &prefix))
		tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS,
			      "\"address\" must be an address or a prefix");
	else
		tp_listing_answer(request, request->control->users->sign_ins, &kind);
}
