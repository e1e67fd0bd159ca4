#include "control/users/listing.h"

#include "base/heap.h"
#include "config/account.h"
#include "config/user_name.h"
#include "control/users/entry.h"

#include <limits.h>
#include <string.h>

struct listing {
	struct tp_book_task task;
	const struct tp_listing_kind *kind;
	struct tp_rpc_call *call;
	const json_t *params;
};

static int by_key(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static bool read_name(struct listing *listing, const char *key, json_t **name)
{
	const char *text = tp_text_parameter(listing->params, key);

	*name = tp_user_name_json(text);
	return !text || *name ||
	       tp_outcome_refuse(&listing->task.outcome, TP_RPC_INVALID_PARAMS,
				 "\"%s\" must be " TP_USER_NAME_RULE, key);
}

static bool list(struct tp_book_task *task, json_t *entries)
{
	struct listing *listing = (void *)task;
	const struct tp_listing_kind *kind = listing->kind;
	json_auto_t *user = NULL, *group = NULL;

	if (!read_name(listing, "user", &user) || !read_name(listing, "group", &group))
		return false;

	const char **keys = tp_allocate(json_object_size(entries), sizeof(*keys)), *key;
	unsigned limit = tp_number_parameter(listing->params, "limit", UINT_MAX);
	json_t *rows = json_array(), *entry;
	size_t count = 0;
	json_int_t total = 0;

	json_object_foreach (entries, key, entry)
		if (!tp_entry_has_lapsed(entry, task->now) &&
		    (!group || tp_entry_is_in(entry, group)) &&
		    (!user || strcmp(kind->user_of(key, entry), json_string_value(user)) == 0))
			keys[count++] = key;
	qsort(keys, count, sizeof(*keys), by_key);
	for (size_t i = 0; i < count; i++) {
		json_auto_t *row = kind->describe(keys[i], json_object_get(entries, keys[i]),
						  listing->params, task->now);

		if (row && ++total <= limit)
			json_array_append(rows, row);
	}
	free(keys);
	tp_outcome_succeed(&task->outcome, json_pack("{so sI}", kind->name, rows, "total", total));
	return false;
}

static void answer(struct tp_book_task *task, const struct tp_delivery *delivery)
{
	struct listing *listing = (void *)task;

	(void)delivery;
	tp_outcome_send(&task->outcome, listing->call);
	free(listing);
}

void tp_listing_answer(const struct tp_request *request, struct tp_book *book,
		       const struct tp_listing_kind *kind)
{
	struct listing *listing = tp_allocate(1, sizeof(*listing));

	*listing = (struct listing){
		{.step = list, .done = answer}, kind, request->call, request->params};
	tp_book_submit(book, &listing->task);
}
