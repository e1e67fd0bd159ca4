/* Word that a list's file has changed, and what the country database in force is. */
#include "ipc/json_text.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"

static json_t *ended_view(uint64_t ended)
{
	return json_pack("{s:o}", "ended", tp_count_view(ended));
}

json_t *tp_query_blocks_reload(struct tp_daemon *daemon, struct tp_params *params)
{
	uint64_t ended;

	return tp_params_done(params) && tp_reload_blocks(daemon, &ended, params->error)
		       ? ended_view(ended)
		       : NULL;
}

/* The feed may be one that only the prepared configuration has, or none. */
json_t *tp_query_feeds_reload(struct tp_daemon *daemon, struct tp_params *params)
{
	const char *name = NULL;
	uint64_t ended;

	if (!tp_param_text(params, "name", &name) || strchr(name, '/') ||
	    strlen(name) >= TP_NAME_SIZE)
		tp_params_fault(params, "name", "a feed's name");
	return tp_params_done(params) && tp_reload_feed(daemon, name, &ended, params->error)
		       ? ended_view(ended)
		       : NULL;
}

static size_t country_count(const struct tp_list *list)
{
	bool is_seen[TP_COUNTRIES] = {0};
	size_t count = 0;

	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < list->addresses.counts[family]; i++)
			if (list->countries[family][i] < TP_COUNTRIES)
				is_seen[list->countries[family][i]] = true;
	for (size_t i = 0; i < TP_COUNTRIES; i++)
		count += is_seen[i];
	return count;
}

/* A database that could not be read at all is shown as an empty one, with the cause. */
static json_t *database_view(const char *file, const struct tp_list *list,
			     const struct tp_country_watch *watch)
{
	const struct tp_list_origin *origin = &list->origin;
	bool is_current = watch->failure.text[0] == '\0';
	bool is_dated = origin->edition && origin->built <= UINT32_MAX;

	return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:{s:o, s:o}, s:b, s:o, s:o}", "file",
			 file, "type",
			 origin->edition ? tp_json_string(origin->edition) : json_null(), "built",
			 tp_json_time(is_dated ? (time_t)origin->built : 0), "age",
			 is_dated ? json_integer(time(NULL) - (time_t)origin->built) : json_null(),
			 "loaded", tp_json_time(origin->edition ? watch->loaded : 0), "countries",
			 tp_count_view(country_count(list)), "ranges", "ipv4",
			 tp_count_view(list->addresses.counts[TP_IPV4]), "ipv6",
			 tp_count_view(list->addresses.counts[TP_IPV6]), "current", is_current,
			 "error", is_current ? json_null() : tp_json_string(watch->failure.text),
			 "failures", tp_count_view(watch->failures));
}

json_t *tp_query_countries(struct tp_daemon *daemon, struct tp_params *params)
{
	static const struct tp_list none;
	const struct tp_lists *lists = &daemon->pipeline->snapshot->lists;
	const char *file = lists->config->countries_file;

	if (!tp_params_done(params))
		return NULL;
	return json_pack(
		"{s:o}", "country-database",
		file ? database_view(file, lists->countries ?: &none, &daemon->lists.countries)
		     : json_null());
}

json_t *tp_query_countries_reload(struct tp_daemon *daemon, struct tp_params *params)
{
	uint64_t ended;

	if (!tp_params_done(params) || !tp_reload_countries(daemon, &ended, params->error))
		return NULL;

	json_t *result = tp_query_countries(daemon, params);

	json_object_update_new(result, ended_view(ended));
	return result;
}
