#include "pipeline/query/ruleset_view.h"

#include "config/feed_use.h"
#include "inspect/engine/ruleset.h"
#include "ipc/json_text.h"
#include "pipeline/offline.h"
#include "pipeline/query/views.h"

#include <stdlib.h>

enum {
	LISTED_REFUSALS = 100
};

static json_t *book_view(const struct tp_rule_book *book, size_t most_refusals)
{
	json_t *refusals = json_array();

	for (size_t i = 0; i < RTE_MIN(book->refusal_count, most_refusals); i++) {
		const struct tp_rule_refusal *refusal = &book->refusals[i];

		json_array_append_new(
			refusals,
			json_pack("{so so so so}", "file", tp_json_string(refusal->file), "line",
				  tp_count_view(refusal->line), "sid",
				  refusal->sid ? tp_count_view(refusal->sid) : json_null(),
				  "reason", tp_json_string(refusal->reason)));
	}
	return json_pack("{so so so}", "loaded", tp_count_view(book->rule_count), "disabled",
			 tp_count_view(book->disabled_count), "refused", refusals);
}

static size_t count_dropping(const struct tp_rule_book *book)
{
	size_t count = 0;

	for (size_t i = 0; i < book->rule_count; i++)
		count += tp_rule_drops(&book->rules[i]);
	return count;
}

json_t *tp_ruleset_view(const struct tp_snapshot *snapshot)
{
	const struct tp_ruleset *rules = snapshot->rules;
	const struct tp_rule_book *book = rules ? rules->book : &(struct tp_rule_book){0};
	const struct tp_texts *names = &snapshot->config->ips.files;
	const char *failure = snapshot->rules_failure.text;
	json_t *view = book_view(book, LISTED_REFUSALS), *files = json_array();

	for (size_t i = 0; i < names->count; i++)
		json_array_append_new(files, json_string(names->items[i]));
	json_object_update_new(view, json_pack("{so so so sb so so so}", "files", files, "dropping",
					       tp_count_view(count_dropping(book)), "refused-count",
					       tp_count_view(book->refusal_count), "from-cache",
					       rules && tp_databases_were_cached(rules->databases),
					       "compile-ms",
					       tp_count_view(rules ? rules->load_ms : 0), "memory",
					       tp_count_view(rules ? rules->memory : 0), "error",
					       *failure ? tp_json_string(failure) : json_null()));
	return view;
}

json_t *tp_check_rule_files(struct tp_texts files, const char *config_path, struct tp_error *error)
{
	struct tp_offline offline = {0};
	struct tp_rule_book *book = NULL;
	json_t *view = NULL;

	if (!config_path || tp_offline_load(&offline, config_path, error)) {
		struct tp_ips_config ips =
			config_path ? offline.config->ips : (struct tp_ips_config){0};
		char *classes = ips.classification
					? tp_list_path(offline.folder, ips.classification)
					: NULL;

		ips.files = files;
		ips.classification = classes;
		book = tp_rule_book_read(&ips, ".", error);
		free(classes);
	}
	if (book) {
		view = book_view(book, SIZE_MAX);
		tp_rule_book_free(book);
	}
	tp_offline_clear(&offline);
	return view;
}
