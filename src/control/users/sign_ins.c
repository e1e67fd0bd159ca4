#include "control/users/sign_ins.h"

#include "base/heap.h"
#include "base/number.h"
#include "config/account.h"
#include "config/list_line.h"
#include "config/sign_in_file.h"
#include "config/user_name.h"
#include "control/cluster/replica.h"
#include "control/parameters.h"
#include "control/users/entry.h"
#include "ipc/clock.h"

#include <string.h>

enum {
	MOST_PAGE_SIGN_INS = 32, /* For one user, who may have a whole IPv6 network. */
	PEER_PATIENCE_MS = 10000,
};

struct change {
	struct tp_book_task task;
	struct tp_users *users;
	json_t *given, *accounts;
	const char *word; /* The source of sign-ins, or the reason for sign-outs. */
	unsigned lifetime_s, patience_ms;
	json_t *ended, *made; /* Entries, by address. */
	tp_sign_in_callback *done;
	void *context;
};

/* The file */

static json_t *new_entry(int64_t since, int64_t until, json_t *groups, const char *user,
			 const char *source)
{
	return json_pack("[IIOss]", (json_int_t)since, (json_int_t)until, groups, user, source);
}

static json_t *load(const char *state_dir, struct tp_error *error)
{
	struct tp_sign_ins stored;

	if (!tp_sign_ins_read(state_dir, &stored, error))
		return NULL;

	json_t *entries = json_object();

	for (size_t i = 0; i < stored.count; i++) {
		const struct tp_sign_in *each = &stored.items[i];
		json_auto_t *groups = json_array();

		for (size_t group = 0; group < each->groups.count; group++)
			json_array_append_new(groups, json_string(each->groups.names[group]));
		json_object_set_new(
			entries, tp_address_text(each->address).text,
			new_entry(each->since, each->until, groups, each->user, each->source));
	}
	tp_sign_ins_clear(&stored);
	return entries;
}

static bool store(const char *state_dir, json_t *entries, struct tp_error *error)
{
	const char *key, *names[TP_MAX_USER_GROUPS];
	struct tp_sign_ins all = {0};
	json_t *entry;

	json_object_foreach (entries, key, entry) {
		const json_t *groups = tp_entry_groups(entry);
		struct tp_sign_in each = {
			.user = tp_entry_user(entry),
			.groups = {names, json_array_size(groups)},
			.source = tp_entry_source(entry),
			.since = tp_entry_since(entry),
			.until = tp_entry_until(entry),
		};

		for (size_t i = 0; i < each.groups.count; i++)
			names[i] = json_string_value(json_array_get(groups, i));
		tp_address_parse(key, &each.address);
		tp_sign_ins_append(&all, &each);
	}

	bool is_stored = tp_sign_ins_write(state_dir, &all, error);

	tp_sign_ins_clear(&all);
	return is_stored;
}

static bool is_sound(const char *key, const json_t *entry)
{
	struct tp_error unused;
	struct tp_address address;
	json_auto_t *groups = tp_groups_fold(tp_entry_groups(entry), &unused);
	json_auto_t *user = tp_user_name_json(tp_entry_user(entry));

	return groups && user && strlen(tp_entry_user(entry)) < TP_USER_SIZE &&
	       tp_entry_source(entry) && tp_entry_until(entry) > 0 &&
	       tp_address_parse(key, &address) && strcmp(tp_address_text(address).text, key) == 0;
}

const struct tp_book_kind tp_sign_in_book = {
	"the sign-ins", "sign-ins.json", TP_MAX_SIGN_INS, TP_SIGN_INS_LIST, load, store, is_sound,
};

/* Steps */

static bool read_address(const char *text, struct tp_address_text *key, struct tp_error *error)
{
	struct tp_prefix host;

	if (!tp_address_parse(text, &host.address))
		return tp_fail(error, "\"address\" must be one IP address");
	host.length = (uint8_t)tp_family_bits(host.address.family);
	*key = tp_address_text(tp_prefix_unmapped(host).address);
	return true;
}

static bool read_request(struct change *change, json_t *request, struct tp_error *error)
{
	static const struct tp_parameter keys[] = {
		{"address", TP_TYPE_TEXT, .is_required = true},
		{"user", TP_TYPE_TEXT, .is_required = true},
		{"groups", .type = TP_TYPE_LIST},
		{"for", .type = TP_TYPE_TEXT},
		{0},
	};
	struct tp_address_text key;

	if (!tp_parameters_check((struct tp_parameters){.own = keys}, request, error) ||
	    !read_address(tp_text_parameter(request, "address"), &key, error))
		return false;

	const char *time = tp_text_parameter(request, "for");
	uint32_t seconds =
		time ? tp_duration_parse(time, TP_LONGEST_SIGN_IN_S) : change->lifetime_s;
	json_auto_t *user = tp_user_name_json(tp_text_parameter(request, "user"));
	json_auto_t *groups = tp_groups_fold(json_object_get(request, "groups"), error);
	int64_t now = change->task.now;

	if (!groups)
		return false;
	if (!user)
		return tp_fail(error, "\"user\" must be " TP_USER_NAME_RULE);
	if (seconds == 0)
		return tp_fail(error, "\"for\" must be a time with a unit, such as 30m or 8h, "
				      "and at most 365d");
	/* Rounded up, so that the time is never shorter than was asked. */
	json_object_set_new(
		change->made, key.text,
		new_entry(now, now + seconds + 1, groups, json_string_value(user), change->word));
	return true;
}

static bool drop_ended(struct change *change, json_t *entries)
{
	const char *key;
	json_t *entry;

	json_object_foreach (change->ended, key, entry)
		json_object_del(entries, key);
	return json_object_size(change->ended) > 0;
}

static bool is_from_page(const json_t *entry)
{
	return strcmp(tp_entry_source(entry), TP_SOCKET_SOURCE) != 0;
}

static const char *oldest_of(json_t *entries)
{
	const char *key, *oldest = NULL;
	json_t *entry;

	json_object_foreach (entries, key, entry)
		if (!oldest ||
		    tp_entry_since(entry) < tp_entry_since(json_object_get(entries, oldest)))
			oldest = key;
	return oldest;
}

/* Leaves room for one more sign-in of `user` on the page. Returns how many it ends. */
static size_t make_room(struct change *change, json_t *entries, const char *user)
{
	json_auto_t *own = json_object();
	size_t count = 0;
	const char *key;
	json_t *entry;

	json_object_foreach (entries, key, entry)
		if (strcmp(tp_entry_user(entry), user) == 0 && is_from_page(entry) &&
		    !json_object_get(change->made, key))
			json_object_set(own, key, entry);
	for (; json_object_size(own) >= MOST_PAGE_SIGN_INS; count++) {
		key = oldest_of(own);
		json_object_set(change->ended, key, json_object_get(own, key));
		json_object_del(own, key);
	}
	return count;
}

static bool add(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	size_t count = json_array_size(change->given), total = json_object_size(entries);
	struct tp_error error;
	const char *key;
	json_t *entry;

	for (size_t i = 0; i < count; i++) {
		if (read_request(change, json_array_get(change->given, i), &error))
			continue;
		if (count == 1)
			return tp_outcome_refuse(&task->outcome, TP_RPC_INVALID_PARAMS, "%s",
						 error.text);
		return tp_outcome_refuse(&task->outcome, TP_RPC_INVALID_PARAMS, "sign-ins[%zu]: %s",
					 i, error.text);
	}
	json_object_foreach (change->made, key, entry) {
		json_t *old = json_object_get(entries, key);

		if (!old)
			total++;
		else if (strcmp(tp_entry_user(old), tp_entry_user(entry)) != 0)
			json_object_set(change->ended, key, old);
		if (is_from_page(entry))
			total -= make_room(change, entries, tp_entry_user(entry));
	}
	if (total > TP_MAX_SIGN_INS)
		return tp_outcome_refuse(&task->outcome, TP_RPC_FAILED,
					 "that would make %zu sign-ins, and the limit is %d", total,
					 TP_MAX_SIGN_INS);
	drop_ended(change, entries);
	json_object_update(entries, change->made);
	return count > 0;
}

static bool take_out(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	const char *address = tp_text_parameter(change->given, "address");
	const char *name = tp_text_parameter(change->given, "user"), *key;
	json_auto_t *user = tp_user_name_json(name);
	struct tp_address_text wanted;
	json_t *entry;

	if (address && !read_address(address, &wanted, &task->outcome.error))
		return tp_outcome_fail(&task->outcome, TP_RPC_INVALID_PARAMS);
	if (name && !user)
		return tp_outcome_refuse(&task->outcome, TP_RPC_INVALID_PARAMS,
					 "\"user\" must be " TP_USER_NAME_RULE);
	json_object_foreach (entries, key, entry)
		if ((!address || strcmp(key, wanted.text) == 0) &&
		    (!user || strcmp(tp_entry_user(entry), json_string_value(user)) == 0) &&
		    !tp_entry_has_lapsed(entry, task->now))
			json_object_set(change->ended, key, entry);
	return drop_ended(change, entries);
}

/* Whether it is a local sign-in whose account is missing, or has other groups. */
static bool is_at_odds(const struct change *change, const json_t *entry)
{
	const json_t *account = json_object_get(change->accounts, tp_entry_user(entry));

	return change->accounts &&
	       strcmp(tp_entry_source(entry), tp_account_source_name(TP_SOURCE_LOCAL)) == 0 &&
	       !json_equal(tp_entry_groups(account), tp_entry_groups(entry));
}

/* Returns false if there is no account. */
static bool regroup(const struct change *change, json_t *entries, const char *key)
{
	const json_t *entry = json_object_get(entries, key);
	const char *user = tp_entry_user(entry);
	json_t *groups = tp_entry_groups(json_object_get(change->accounts, user));

	if (groups)
		json_object_set_new(entries, key,
				    new_entry(tp_entry_since(entry), tp_entry_until(entry), groups,
					      user, tp_entry_source(entry)));
	return groups != NULL;
}

static bool follow_accounts(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	bool has_regrouped = false;
	const char *key;
	json_t *entry;

	json_object_foreach (entries, key, entry) {
		if (json_object_get(change->given, tp_entry_user(entry)))
			json_object_set(change->ended, key, entry);
		else if (is_at_odds(change, entry))
			has_regrouped |= regroup(change, entries, key);
	}
	return drop_ended(change, entries) || has_regrouped;
}

/* The peer's sets come one by one, so a sign-in may be ahead of its account, or about to be ended.
 * To change it at once would undo what the peer did. Until patience ends it is a doubt, which is
 * address: [entry, when it was first seen]. */
static bool settle_doubts(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	json_auto_t *earlier = change->users->doubts;
	json_int_t now_ms = (json_int_t)tp_shared_clock_ms();
	bool has_regrouped = false;
	const char *key;
	json_t *entry;

	change->users->doubts = json_object();
	json_object_foreach (entries, key, entry) {
		if (!is_at_odds(change, entry))
			continue;

		const json_t *doubt = json_object_get(earlier, key);
		json_int_t seen_ms = json_equal(json_array_get(doubt, 0), entry)
					     ? json_integer_value(json_array_get(doubt, 1))
					     : now_ms;

		if (now_ms - seen_ms < change->patience_ms)
			json_object_set_new(change->users->doubts, key,
					    json_pack("[OI]", entry, seen_ms));
		else if (regroup(change, entries, key))
			has_regrouped = true;
		else
			json_object_set(change->ended, key, entry);
	}
	return drop_ended(change, entries) || has_regrouped;
}

static bool expire(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	const char *key;
	json_t *entry;

	json_object_foreach (entries, key, entry)
		if (tp_entry_has_lapsed(entry, task->now))
			json_object_set(change->ended, key, entry);
	return drop_ended(change, entries);
}

/* On the loop */

static void log_all(struct tp_users *users, json_t *entries, enum tp_user_event_kind kind,
		    const char *reason)
{
	const char *key;
	json_t *entry;

	json_object_foreach (entries, key, entry)
		tp_user_log_add(&users->log,
				(struct tp_user_event){kind, key, tp_entry_user(entry),
						       tp_entry_source(entry), reason});
	tp_outputs_flush(users->log.outputs);
}

static void end_change(struct tp_book_task *task, const struct tp_delivery *delivery)
{
	struct change *change = (void *)task;
	bool is_adding = task->step == add;

	if (!task->outcome.code) {
		log_all(change->users, change->ended, TP_USER_SIGNED_OUT,
			is_adding ? "replaced" : change->word);
		log_all(change->users, change->made, TP_USER_SIGNED_IN, NULL);
	}
	if (change->done)
		change->done(&task->outcome, delivery,
			     json_object_size(is_adding ? change->made : change->ended),
			     change->context);
	json_decref(change->given);
	json_decref(change->accounts);
	json_decref(change->ended);
	json_decref(change->made);
	free(change);
}

static void submit(struct tp_users *users, struct change start, tp_sign_in_callback *done,
		   void *context)
{
	struct change *change = tp_allocate(1, sizeof(*change));

	*change = start;
	change->task.done = end_change;
	change->users = users;
	change->lifetime_s = users->settings.lifetime_s;
	change->ended = json_object();
	change->made = json_object();
	change->done = done;
	change->context = context;
	tp_book_submit(users->sign_ins, &change->task);
}

void tp_sign_in(struct tp_users *users, json_t *requests, const char *source,
		tp_sign_in_callback *done, void *context)
{
	submit(users, (struct change){.task.step = add, .given = requests, .word = source}, done,
	       context);
}

void tp_sign_out(struct tp_users *users, json_t *filter, const char *reason,
		 tp_sign_in_callback *done, void *context)
{
	submit(users, (struct change){.task.step = take_out, .given = filter, .word = reason}, done,
	       context);
}

void tp_sign_ins_follow_accounts(struct tp_users *users, json_t *removed, tp_sign_in_callback *done,
				 void *context)
{
	struct change change = {.task.step = follow_accounts,
				.given = removed,
				.accounts = tp_book_entries(users->accounts),
				.word = "account-removed"};

	submit(users, change, done, context);
}

void tp_sign_ins_review(struct tp_users *users)
{
	bool has_peer = tp_replica_is_active(users->control->replica);
	struct change doubts = {.task.step = settle_doubts,
				.accounts = tp_book_entries(users->accounts),
				.word = "account-removed",
				.patience_ms = has_peer ? PEER_PATIENCE_MS : 0};

	submit(users, (struct change){.task.step = expire, .word = "expired"}, NULL, NULL);
	submit(users, doubts, NULL, NULL);
}
