#include "control/console/tokens.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/number.h"
#include "config/account.h"
#include "config/user_name.h"
#include "control/cluster/replica.h"
#include "control/users/book_file.h"
#include "control/users/entry.h"
#include "control/users/listing.h"
#include "ipc/json_text.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

#define FILE_NAME "tokens.json"

enum {
	MOST_TOKENS = 256,
	LONGEST_LIFE_S = 3650 * 24 * 3600,
	RANDOM_BYTES = 32,
};

struct change {
	struct tp_book_task task;
	struct tp_request request;
	struct tp_caller caller;
	json_t *name, *result;
	char *summary;
};

struct tp_bearer tp_bearer_make(void)
{
	struct tp_bearer bearer = {"tp_"};
	unsigned char bytes[RANDOM_BYTES];
	size_t prefix = strlen(bearer.text);

	randombytes_buf(bytes, sizeof(bytes));
	sodium_bin2base64(bearer.text + prefix, sizeof(bearer.text) - prefix, bytes, sizeof(bytes),
			  sodium_base64_VARIANT_URLSAFE_NO_PADDING);
	return bearer;
}

struct tp_bearer_hash tp_bearer_hash(const char *bearer)
{
	unsigned char bytes[crypto_hash_sha256_BYTES];
	struct tp_bearer_hash hash;

	crypto_hash_sha256(bytes, (const unsigned char *)bearer, strlen(bearer));
	sodium_bin2hex(hash.text, sizeof(hash.text), bytes, sizeof(bytes));
	return hash;
}

static const char *role_of(const json_t *entry)
{
	return json_string_value(json_array_get(tp_entry_groups(entry), 0)) ?: "";
}

static bool is_role(const char *word)
{
	return strcmp(word, "reader") == 0 || strcmp(word, "admin") == 0;
}

bool tp_token_identify(struct tp_book *tokens, const struct tp_bearer_hash *hash,
		       struct tp_credentials *peer)
{
	json_auto_t *entries = tp_book_entries(tokens);
	const char *name;
	json_t *entry;

	json_object_foreach (entries, name, entry) {
		if (strcmp(tp_entry_hash(entry), hash->text) != 0 ||
		    tp_entry_has_lapsed(entry, time(NULL)))
			continue;
		snprintf(peer->caller.name, sizeof(peer->caller.name), "%s (token)", name);
		peer->is_admin = strcmp(role_of(entry), "admin") == 0;
		return true;
	}
	return false;
}

/* The file */

static bool is_sound(const char *key, const json_t *entry)
{
	json_auto_t *name = tp_user_name_json(key);

	return name && strcmp(json_string_value(name), key) == 0 && is_role(role_of(entry)) &&
	       strlen(tp_entry_hash(entry) ?: "") == (size_t)2 * crypto_hash_sha256_BYTES;
}

static bool read_stored(json_t *item, json_t *entries)
{
	const char *name, *role, *hash;
	json_int_t since, until;

	return json_unpack(item, "{ss ss ss sI sI}", "name", &name, "role", &role, "sha256", &hash,
			   "since", &since, "until", &until) == 0 &&
	       json_object_set_new(entries, name,
				   json_pack("[II[s]s]", since, until, role, hash)) == 0 &&
	       is_sound(name, json_object_get(entries, name));
}

static json_t *write_stored(const char *name, const json_t *entry)
{
	return json_pack("{ss ss ss sI sI}", "name", name, "role", role_of(entry), "sha256",
			 tp_entry_hash(entry), "since", (json_int_t)tp_entry_since(entry), "until",
			 (json_int_t)tp_entry_until(entry));
}

static const struct tp_book_file file = {FILE_NAME, "tokens",
					 "is damaged; delete it, and make the tokens anew",
					 read_stored, write_stored};

static json_t *load(const char *state_dir, struct tp_error *error)
{
	return tp_book_file_load(&file, state_dir, error);
}

static bool store(const char *state_dir, json_t *entries, struct tp_error *error)
{
	return tp_book_file_store(&file, state_dir, entries, error);
}

const struct tp_book_kind tp_token_book = {"the tokens", FILE_NAME, MOST_TOKENS, NULL,
					   load,         store,     is_sound};

/* On the book's worker */

static json_t *describe(const char *name, const json_t *entry, const json_t *params, int64_t now)
{
	(void)params, (void)now;
	return json_pack("{ss ss so so?}", "name", name, "role", role_of(entry), "since",
			 tp_json_time(tp_entry_since(entry)), "until",
			 tp_entry_until(entry) ? tp_json_time(tp_entry_until(entry)) : NULL);
}

static bool conclude(struct change *change, const char *verb, const json_t *entry)
{
	char *caller = tp_access_user_name(change->caller);
	const char *name = json_string_value(change->name);

	change->summary = tp_format("%s %s the %s token %s", caller, verb, role_of(entry), name);
	change->result = describe(name, entry, NULL, 0);
	free(caller);
	return true;
}

static void drop_lapsed(json_t *entries, int64_t now)
{
	const char *name;
	json_t *entry;
	void *spare;

	json_object_foreach_safe (entries, spare, name, entry)
		if (tp_entry_has_lapsed(entry, now))
			json_object_del(entries, name);
}

static bool add(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	const char *name = json_string_value(change->name),
		   *life = tp_text_parameter(change->request.params, "for");
	const char *role = tp_text_parameter(change->request.params, "role") ?: "reader";
	uint32_t seconds = life ? tp_duration_parse(life, LONGEST_LIFE_S) : 0;

	if (!is_role(role) || (life && seconds == 0))
		return tp_outcome_refuse(
			&task->outcome, TP_RPC_INVALID_PARAMS, "%s",
			is_role(role) ? "\"for\" must be a time such as 12h, of at most 3650d"
				      : "\"role\" must be reader or admin");
	drop_lapsed(entries, task->now);
	if (json_object_get(entries, name))
		return tp_outcome_refuse(&task->outcome, TP_RPC_CONFLICT,
					 "there is a token %s already", name);
	if (json_object_size(entries) >= MOST_TOKENS)
		return tp_outcome_refuse(&task->outcome, TP_RPC_FAILED,
					 "there can be at most %d tokens", MOST_TOKENS);

	struct tp_bearer bearer = tp_bearer_make();

	json_object_set_new(entries, name,
			    json_pack("[II[s]s]", (json_int_t)task->now,
				      (json_int_t)(life ? task->now + seconds : 0), role,
				      tp_bearer_hash(bearer.text).text));
	conclude(change, "added", json_object_get(entries, name));
	json_object_set_new(change->result, "token", json_string(bearer.text));
	return true;
}

static bool take_out(struct tp_book_task *task, json_t *entries)
{
	struct change *change = (void *)task;
	const char *name = json_string_value(change->name);

	if (!json_object_get(entries, name))
		return tp_outcome_refuse(&task->outcome, TP_RPC_FAILED, "there is no token %s",
					 name);
	conclude(change, "removed", json_object_get(entries, name));
	return json_object_del(entries, name) == 0;
}

/* On the loop */

static void answer(struct tp_book_task *task, const struct tp_delivery *delivery)
{
	struct change *change = (void *)task;

	(void)delivery;
	if (task->outcome.code) {
		tp_outcome_send(&task->outcome, change->request.call);
	} else {
		tp_log("%s", change->summary);
		tp_replica_reply(change->request.control->replica, tp_token_book.item,
				 change->request.call, json_incref(change->result));
	}
	json_decref(change->name);
	json_decref(change->result);
	free(change->summary);
	free(change);
}

static void submit(const struct tp_request *request, bool (*step)(struct tp_book_task *, json_t *))
{
	json_t *name = tp_user_name_json(tp_text_parameter(request->params, "name"));

	if (!name) {
		tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS,
			      "\"name\" must be " TP_USER_NAME_RULE);
		return;
	}

	struct change *change = tp_allocate(1, sizeof(*change));

	*change = (struct change){.task = {.step = step, .done = answer},
				  .request = *request,
				  .caller = tp_rpc_caller(request->call),
				  .name = name};
	tp_book_submit(request->control->tokens, &change->task);
}

void tp_add_token(const struct tp_request *request)
{
	submit(request, add);
}

void tp_remove_token(const struct tp_request *request)
{
	submit(request, take_out);
}

void tp_list_tokens(const struct tp_request *request)
{
	static const struct tp_listing_kind kind = {"tokens", NULL, describe};

	tp_listing_answer(request, request->control->tokens, &kind);
}
