/* Listing, ranking and clearing sessions, all by the same filters. */
#include "base/heap.h"
#include "config/application/catalog.h"
#include "config/user_name.h"
#include "pipeline/query/query.h"
#include "pipeline/query/session_view.h"
#include "pipeline/query/views.h"
#include "pipeline/report.h"
#include "policy/interner.h"

#include <stdlib.h>

enum {
	DEFAULT_PAGE = 1000,
	LARGEST_PAGE = 10000,
	EXAMINED_PER_PAGE = 1 << 17,
	DEFAULT_RANKS = 20,
	IDENTIFIED = UINT8_MAX + 1, /* In the place of a protocol. */
};

static void take_user(struct tp_params *params, struct tp_session_filter *filter)
{
	const char *given;

	if (!tp_param_text(params, "user", &given))
		return;

	char *folded = tp_user_name_fold(given);

	if (folded)
		memcpy(filter->user, folded, strlen(folded) + 1);
	else
		tp_params_fault(params, "user", TP_USER_NAME_RULE);
	free(folded);
}

static void take_filter(struct tp_params *params, struct tp_session_filter *filter)
{
	*filter = (struct tp_session_filter){.viewer = params->viewer};
	filter->has_source = tp_param_prefix(params, "source", &filter->source);
	filter->has_destination = tp_param_prefix(params, "destination", &filter->destination);
	filter->has_source_port = tp_param_port(params, "source-port", &filter->source_port);
	filter->has_destination_port =
		tp_param_port(params, "destination-port", &filter->destination_port);
	filter->has_protocol = tp_param_protocol(params, "protocol", &filter->protocol);
	filter->has_express = tp_param_flag(params, "express", &filter->express);
	filter->has_id = tp_param_number(params, "id", 0, INT64_MAX, &filter->id);
	tp_param_text(params, "policy", &filter->policy);
	tp_param_text(params, "zone", &filter->zone);
	tp_param_text(params, "interface", &filter->interface);
	take_user(params, filter);
}

struct page {
	const struct tp_pipeline *pipeline;
	struct tp_session_filter filter;
	uint64_t now_ms, limit, examined;
	json_t *sessions;
};

static bool add_to_page(tp_session_id id, void *context)
{
	struct page *page = context;

	if (tp_session_matches(page->pipeline, page->pipeline->snapshot, id, &page->filter)) {
		json_t *view =
			tp_session_view(page->pipeline, id, page->filter.viewer, page->now_ms);

		if (view)
			json_array_append_new(page->sessions, view);
	}
	return json_array_size(page->sessions) < page->limit &&
	       ++page->examined < EXAMINED_PER_PAGE;
}

json_t *tp_query_sessions_list(struct tp_daemon *daemon, struct tp_params *params)
{
	struct page page = {daemon->pipeline, .now_ms = tp_clock_ms(daemon->clock),
			    .limit = DEFAULT_PAGE};
	uint64_t cursor = 0;

	take_filter(params, &page.filter);
	tp_param_number(params, "cursor", 0, daemon->pipeline->table.capacity, &cursor);
	tp_param_number(params, "limit", 1, LARGEST_PAGE, &page.limit);
	if (!tp_params_done(params))
		return NULL;
	page.sessions = json_array();
	cursor = tp_walk_sessions(daemon->pipeline, (tp_session_id)cursor, add_to_page, &page);
	return json_pack("{s:o, s:o}", "sessions", page.sessions, "cursor",
			 cursor != 0 ? tp_count_view(cursor) : json_null());
}

/* Clearing everything takes `all`, so that a filter which was forgotten does not. */
json_t *tp_query_sessions_clear(struct tp_daemon *daemon, struct tp_params *params)
{
	struct tp_session_filter filter;
	bool all = false;

	tp_param_flag(params, "all", &all);
	if (!all && json_object_size(params->left) == 0)
		tp_params_fault(params, "all", "true, or else a filter");
	take_filter(params, &filter);
	if (!tp_params_done(params))
		return NULL;
	return json_pack("{s:o}", "ended",
			 tp_count_view(tp_sweep(daemon->pipeline, &filter, tp_query_patience)));
}

enum grouping {
	BY_SOURCE,
	BY_DESTINATION,
	BY_SERVICE,
	BY_POLICY,
	BY_APPLICATION,
	GROUPINGS
};
enum measure {
	BYTES,
	PACKETS,
	SESSIONS,
	MEASURES
};

static const char *const grouping_names[GROUPINGS] = {"source", "destination", "service", "policy",
						      "application"};
static const char *const measure_names[MEASURES] = {"bytes", "packets", "sessions"};

struct group_key {
	uint64_t high, low, family;
};

struct group {
	struct group_key key;
	uint64_t totals[MEASURES];
};

struct ranking {
	const struct tp_pipeline *pipeline;
	struct tp_session_filter filter;
	enum grouping grouping;
	struct tp_interner keys;
	struct group *groups;
	size_t capacity;
};

/* A session whose application is not known counts under its service. */
static bool is_by_service(const struct ranking *ranking)
{
	return ranking->grouping == BY_SERVICE || ranking->grouping == BY_APPLICATION;
}

static tp_application_id application_of(const struct tp_pipeline *pipeline, tp_session_id id)
{
	return pipeline->table.sessions[id].is_inspected
		       ? tp_load(pipeline->inspection.sessions[id].application)
		       : TP_APPLICATION_PENDING;
}

static struct group_key key_of(const struct ranking *ranking, tp_session_id id)
{
	const struct tp_table *table = &ranking->pipeline->table;
	struct tp_tuple tuple;
	struct tp_endpoints ends;

	tp_wing_tuple(table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &ends);
	if (ranking->grouping == BY_POLICY)
		return (struct group_key){.low = table->sessions[id].policy};

	tp_application_id application = ranking->grouping == BY_APPLICATION
						? application_of(ranking->pipeline, id)
						: TP_APPLICATION_PENDING;

	if (application > TP_APPLICATION_UNKNOWN)
		return (struct group_key){.high = IDENTIFIED, .low = application};
	if (is_by_service(ranking))
		return (struct group_key){.high = tuple.key.protocol, .low = ends.destination_port};

	struct tp_address address = ranking->grouping == BY_SOURCE ? ends.source : ends.destination;

	return (struct group_key){(uint64_t)(address.value >> 64), (uint64_t)address.value,
				  address.family};
}

static json_t *key_view(const struct ranking *ranking, const struct group_key *key)
{
	if (ranking->grouping == BY_POLICY)
		return json_string(tp_name_for(
			ranking->filter.viewer,
			tp_snapshot_policy(ranking->pipeline->snapshot, key->low)->rule.name));
	if (!is_by_service(ranking))
		return json_string(
			tp_address_text((struct tp_address){(tp_u128)key->high << 64 | key->low,
							    key->family})
				.text);

	if (key->high == IDENTIFIED)
		return json_string(tp_application_name((tp_application_id)key->low));

	const char *protocol = tp_transport_name((uint8_t)key->high);

	return protocol ? json_sprintf("%s/%u", protocol, (unsigned)key->low)
			: json_sprintf("ip/%u", (unsigned)key->high);
}

static bool add_to_group(tp_session_id id, void *context)
{
	struct ranking *ranking = context;

	if (!tp_session_matches(ranking->pipeline, ranking->pipeline->snapshot, id,
				&ranking->filter))
		return true;

	struct group_key key = key_of(ranking, id);
	struct tp_traffic traffic = tp_session_traffic(&ranking->pipeline->table, id);
	size_t known = ranking->keys.count, at = tp_intern(&ranking->keys, &key);

	if (at == known) {
		ranking->groups = tp_grow(ranking->groups, &ranking->capacity, known + 1,
					  sizeof(struct group));
		ranking->groups[at] = (struct group){.key = key};
	}
	ranking->groups[at].totals[BYTES] += traffic.bytes;
	ranking->groups[at].totals[PACKETS] += traffic.packets;
	ranking->groups[at].totals[SESSIONS]++;
	return true;
}

static int largest_first(const void *left, const void *right, void *measure)
{
	uint64_t a = ((const struct group *)left)->totals[*(unsigned *)measure];
	uint64_t b = ((const struct group *)right)->totals[*(unsigned *)measure];

	return (a < b) - (a > b);
}

/* The first choice if the parameter is not there. */
static unsigned take_choice(struct tp_params *params, const char *name, const char *const *choices,
			    unsigned count, const char *expected)
{
	const char *text = choices[0];

	tp_param_text(params, name, &text);
	for (unsigned i = 0; i < count; i++)
		if (strcmp(text, choices[i]) == 0)
			return i;
	tp_params_fault(params, name, expected);
	return 0;
}

json_t *tp_query_sessions_top(struct tp_daemon *daemon, struct tp_params *params)
{
	struct ranking ranking = {daemon->pipeline, .keys.record_size = sizeof(struct group_key)};
	unsigned measure =
		take_choice(params, "sort", measure_names, MEASURES, "bytes, packets or sessions");
	uint64_t limit = DEFAULT_RANKS;

	ranking.grouping = take_choice(params, "by", grouping_names, GROUPINGS,
				       "source, destination, service, policy or application");
	take_filter(params, &ranking.filter);
	tp_param_number(params, "limit", 1, LARGEST_PAGE, &limit);
	if (!tp_params_done(params))
		return NULL;
	tp_walk_sessions(daemon->pipeline, 0, add_to_group, &ranking);

	json_t *talkers = json_array();
	size_t count = ranking.keys.count;

	if (count > 0)
		qsort_r(ranking.groups, count, sizeof(struct group), largest_first, &measure);
	for (size_t i = 0; i < count && i < limit; i++) {
		json_t *talker = json_pack("{s:o}", grouping_names[ranking.grouping],
					   key_view(&ranking, &ranking.groups[i].key));

		for (unsigned j = 0; j < MEASURES; j++)
			json_object_set_new(talker, measure_names[j],
					    tp_count_view(ranking.groups[i].totals[j]));
		json_array_append_new(talkers, talker);
	}
	tp_interner_clear(&ranking.keys);
	free(ranking.groups);
	return json_pack("{s:o, s:o}", "talkers", talkers, "total", tp_count_view(count));
}
