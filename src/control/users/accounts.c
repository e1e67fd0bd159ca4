#include "control/users/accounts.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/account.h"
#include "config/user_name.h"
#include "control/users/book_file.h"
#include "control/users/entry.h"
#include "control/users/listing.h"
#include "control/users/sign_ins.h"
#include "ipc/json_text.h"

#include <string.h>

#define FILE_NAME "accounts.json"

struct change {
	struct tp_book_task task;
	struct tp_request request;
	struct tp_caller caller;
	char *caller_name;
	json_t *removed; /* An object whose keys are their names. */
	json_int_t added, changed;
};

/* The file */

static json_t *new_entry(json_int_t changed, json_t *groups, const char *hash)
{
	return json_pack("[IiOs]", changed, 0, groups, hash);
}

static bool is_sound(const char *key, const json_t *entry)
{
	struct tp_error unused;
	json_auto_t *groups = tp_groups_fold(tp_entry_groups(entry), &unused);
	json_auto_t *user = tp_user_name_json(key);

	return groups && user && strcmp(json_string_value(user), key) == 0 &&
	       tp_entry_until(entry) == 0 && tp_password_hash_is_fit(tp_entry_hash(entry));
}

static bool read_stored(json_t *item, json_t *entries)
{
	const char *user, *hash;
	json_int_t changed;
	json_t *groups;

	return json_unpack(item, "{ss ss so sI}", "user", &user, "password-hash", &hash, "groups",
			   &groups, "changed", &changed) == 0 &&
	       json_object_set_new(entries, user, new_entry(changed, groups, hash)) == 0 &&
	       is_sound(user, json_object_get(entries, user));
}

static json_t *write_stored(const char *user, const json_t *entry)
{
	return json_pack("{ss ss sO sI}", "user", user, "password-hash", tp_entry_hash(entry),
			 "groups", tp_entry_groups(entry), "changed",
			 (json_int_t)tp_entry_since(entry));
}

static const struct tp_book_file file = {FILE_NAME, "accounts",
					 "is damaged; mend it, or delete it and import anew",
					 read_stored, write_stored};

static json_t *load(const char *state_dir, struct tp_error *error)
{
	return tp_book_file_load(&file, state_dir, error);
}

bool tp_account_admits(json_t *accounts, const char *name, const char *password)
{
	const json_t *account = json_object_get(accounts, name);
	const json_t *stand_in = json_object_iter_value(json_object_iter(accounts));

	return stand_in && tp_password_matches(password, tp_entry_hash(account ?: stand_in)) &&
	       account;
}

static bool store(const char *state_dir, json_t *entries, struct tp_error *error)
{
	return tp_book_file_store(&file, state_dir, entries, error);
}

const struct tp_book_kind tp_account_book = {
	"the accounts", FILE_NAME, TP_MAX_ACCOUNTS, NULL, load, store, is_sound,
};

/* Steps */

/* What `item` leaves out stays as it is in `entries`. */
static bool read_given(json_t *item, const json_t *entries, int64_t now, json_t *given,
		       struct tp_error *error)
{
	static const struct tp_parameter keys[] = {
		{"user", TP_TYPE_TEXT, .is_required = true},
		{"password-hash", .type = TP_TYPE_TEXT},
		{"groups", .type = TP_TYPE_LIST},
		{0},
	};
	json_auto_t *folded = tp_user_name_json(tp_text_parameter(item, "user"));
	const char *user = json_string_value(folded);

	if (!tp_parameters_check((struct tp_parameters){.own = keys}, item, error))
		return false;
	if (!user)
		return tp_fail(error, "\"user\" must be " TP_USER_NAME_RULE);

	const json_t *old = json_object_get(entries, user);
	const char *hash = tp_text_parameter(item, "password-hash") ?: tp_entry_hash(old);
	json_auto_t *groups =
		tp_groups_fold(json_object_get(item, "groups") ?: tp_entry_groups(old), error);

	if (json_object_get(given, user))
		return tp_fail(error, "%s is given twice", user);
	if (!hash)
		return tp_fail(error, "%s is new, and needs a password", user);
	if (!tp_password_hash_is_fit(hash))
		return tp_fail(error, "\"password-hash\" must be " TP_HASH_RULE);
	return groups && json_object_set_new(given, user, new_entry(now, groups, hash)) == 0;
}

static bool drop_removed(struct change *change, json_t *entries)
{
	const char *user;
	json_t *unused;

	json_object_foreach (change->removed, user, unused)
		json_object_del(entries, user);
	change->caller_name = tp_access_user_name(change->caller);
	return true;
}

static bool set(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	const json_t *items = json_object_get(change->request.params, "accounts");
	bool replaces = json_is_true(json_object_get(change->request.params, "replace"));
	json_auto_t *given = json_object();
	struct tp_error error;
	const char *user;
	json_t *entry;

	for (size_t i = 0; i < json_array_size(items); i++)
		if (!read_given(json_array_get(items, i), entries, task->now, given, &error))
			return tp_outcome_refuse(&task->outcome, TP_RPC_INVALID_PARAMS,
						 "accounts[%zu]: %s", i, error.text);
	json_object_foreach (entries, user, entry) {
		if (json_object_get(given, user))
			change->changed++;
		else if (replaces)
			json_object_set(change->removed, user, json_true());
	}
	change->added = (json_int_t)json_object_size(given) - change->changed;

	size_t total = json_object_size(entries) + (size_t)change->added -
		       json_object_size(change->removed);

	if (total > TP_MAX_ACCOUNTS)
		return tp_outcome_refuse(&task->outcome, TP_RPC_FAILED,
					 "that would make %zu accounts, and the limit is %d", total,
					 TP_MAX_ACCOUNTS);
	json_object_update(entries, given);
	return drop_removed(change, entries);
}

static bool take_out(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	const json_t *names = json_object_get(change->request.params, "users");

	for (size_t i = 0; i < json_array_size(names); i++) {
		json_auto_t *user = tp_user_name_json(json_string_value(json_array_get(names, i)));

		if (!user)
			return tp_outcome_refuse(&task->outcome, TP_RPC_INVALID_PARAMS,
						 "users[%zu] must be " TP_USER_NAME_RULE, i);
		if (!json_object_get(entries, json_string_value(user)))
			return tp_outcome_refuse(&task->outcome, TP_RPC_FAILED,
						 "there is no account %s", json_string_value(user));
		json_object_set(change->removed, json_string_value(user), json_true());
	}
	return drop_removed(change, entries);
}

/* On the loop */

static void free_change(struct change *change)
{
	json_decref(change->removed);
	free(change->caller_name);
	free(change);
}

static void answer(struct tp_outcome *outcome, const struct tp_delivery *delivery, size_t count,
		   void *argument)
{
	struct change *change = argument;
	json_auto_t *result = json_pack(
		"{sI sI sI sI}", "added", change->added, "changed", change->changed, "removed",
		(json_int_t)json_object_size(change->removed), "signed-out", (json_int_t)count);

	if (outcome->code)
		tp_rpc_refuse(change->request.call, outcome->code,
			      "the accounts are stored, but the sign-ins are as they were: %s",
			      outcome->error.text);
	else
		tp_delivery_answer(delivery, change->request.control, tp_account_book.item,
				   change->request.call, result);
	free_change(change);
}

static void after_storing(struct tp_book_task *task, const struct tp_delivery *delivery)
{
	struct change *change = (void *)task;

	(void)delivery;
	if (task->outcome.code) {
		tp_outcome_send(&task->outcome, change->request.call);
		free_change(change);
		return;
	}
	tp_log("%s changed the accounts: %lld added, %lld changed, %zu removed",
	       change->caller_name, change->added, change->changed,
	       json_object_size(change->removed));
	tp_sign_ins_follow_accounts(change->request.control->users, json_incref(change->removed),
				    answer, change);
}

static void submit(const struct tp_request *request, bool (*step)(struct tp_book_task *, json_t *))
{
	struct change *change = tp_allocate(1, sizeof(*change));

	*change = (struct change){
		.task = {.step = step, .done = after_storing},
		.request = *request,
		.caller = tp_rpc_caller(request->call),
		.removed = json_object(),
	};
	tp_book_submit(request->control->users->accounts, &change->task);
}

void tp_set_accounts(const struct tp_request *request)
{
	submit(request, set);
}

void tp_remove_accounts(const struct tp_request *request)
{
	submit(request, take_out);
}

static const char *user_of(const char *key, const json_t *entry)
{
	(void)entry;
	return key;
}

static json_t *describe(const char *key, const json_t *entry, const json_t *params, int64_t now)
{
	(void)params, (void)now;
	return json_pack("{ss sO so}", "user", key, "groups", tp_entry_groups(entry), "changed",
			 tp_json_time(tp_entry_since(entry)));
}

void tp_list_accounts(const struct tp_request *request)
{
	static const struct tp_listing_kind kind = {"accounts", user_of, describe};

	tp_listing_answer(request, request->control->users->accounts, &kind);
}
