/* The latest dropped packets, from every core's recorder. */
#include "base/heap.h"
#include "pipeline/decide.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "proto/parse.h"

#include <stdlib.h>

enum {
	DEFAULT_LIMIT = 50,
	LARGEST_LIMIT = 10000
};

struct drop {
	enum tp_drop reason;
	struct tp_drop_record record;
};

struct drops {
	const struct tp_snapshot *snapshot;
	const char *viewer;
	enum tp_drop only; /* TP_PASS for all. */
	struct drop *items;
	size_t count, capacity;
};

/* A VLAN may have been another tenant's when the frame was dropped. */
static bool is_seen(const struct drops *drops, const struct tp_drop_record *record)
{
	const struct tp_interface *interface =
		tp_frame_interface(drops->snapshot, record->port, record->bytes, record->size);

	return !drops->viewer || (interface && interface->tag == record->owner &&
				  tp_is_seen_by(drops->viewer, interface->config->name));
}

static void gather(struct drops *drops, const struct tp_recorder *recorder)
{
	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++) {
		if (drops->only != TP_PASS && drops->only != reason)
			continue;
		for (unsigned place = 0; place < TP_RECORDS_PER_REASON; place++) {
			drops->items = tp_grow(drops->items, &drops->capacity, drops->count + 1,
					       sizeof(struct drop));
			drops->items[drops->count].reason = reason;
			drops->count += tp_recorder_read(recorder, reason, place,
							 &drops->items[drops->count].record) &&
					is_seen(drops, &drops->items[drops->count].record);
		}
	}
}

static int oldest_first(const void *left, const void *right)
{
	const struct tp_drop_record *a = &((const struct drop *)left)->record,
				    *b = &((const struct drop *)right)->record;

	if (a->time_ms != b->time_ms)
		return a->time_ms < b->time_ms ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

/* The policy is not recorded, but found again: it is the one that would drop the packet now. */
static const char *dropping_policy(const struct tp_snapshot *snapshot,
				   const struct tp_interface *ingress, const struct tp_tuple *tuple,
				   const struct drop *drop, const char *viewer)
{
	const uint8_t *frame = drop->record.bytes;
	struct tp_occasion occasion = {
		.dscp = tp_header_traffic_class(
				frame + tp_frame_link_size(frame, drop->record.size),
				tp_key_family(&tuple->key)) >>
			2};
	enum tp_drop reason = drop->reason;
	struct tp_decision decision;

	if (!ingress || (reason != TP_DROP_POLICY_DENY && reason != TP_DROP_POLICY_REJECT))
		return NULL;
	tp_decide(snapshot, ingress, tuple, &occasion, NULL, &decision);
	return decision.verdict == reason ? tp_name_for(viewer, decision.policy->rule.name) : NULL;
}

static json_t *drop_view(const struct tp_pipeline *pipeline, const char *viewer,
			 const struct drop *drop)
{
	const struct tp_drop_record *record = &drop->record;
	const struct tp_interface *interface =
		tp_frame_interface(pipeline->snapshot, record->port, record->bytes, record->size);
	json_t *view = json_pack(
		"{s:o, s:s, s:s?, s:i, s:o}", "time", tp_time_view(pipeline, record->time_ms),
		"reason", tp_drop_name(drop->reason), "interface",
		interface ? tp_name_for(viewer, interface->config->name) : NULL, "length",
		(int)record->length, "data", tp_hex_view(record->bytes, record->size));
	struct tp_tuple tuple = {0};
	struct tp_endpoints ends;

	if (tp_parse_frame_excerpt(record->bytes, record->size, &tuple)) {
		tp_tuple_to_endpoints(&tuple, &ends);
		json_object_update_new(view,
				       json_pack("{s:o, s:s?}", "protocol",
						 tp_protocol_view(tuple.key.protocol), "policy",
						 dropping_policy(pipeline->snapshot, interface,
								 &tuple, drop, viewer)));
		json_object_update_new(view, tp_endpoints_view(&ends));
	}
	return view;
}

static enum tp_drop take_reason(struct tp_params *params)
{
	const char *name;

	if (!tp_param_text(params, "reason", &name))
		return TP_PASS;
	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		if (strcmp(name, tp_drop_name(reason)) == 0)
			return reason;
	tp_params_fault(params, "reason", "one that drops.list has, such as policy-deny");
	return TP_PASS;
}

json_t *tp_query_recent_drops(struct tp_daemon *daemon, struct tp_params *params)
{
	const struct tp_pipeline *pipeline = daemon->pipeline;
	struct drops drops = {pipeline->snapshot, params->viewer, .only = take_reason(params)};
	uint64_t limit = DEFAULT_LIMIT;

	tp_param_number(params, "limit", 1, LARGEST_LIMIT, &limit);
	if (!tp_params_done(params))
		return NULL;
	for (unsigned i = 0; i < pipeline->express_count; i++)
		gather(&drops, pipeline->express[i]->role.recorder);
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		gather(&drops, pipeline->slow[i]->role.recorder);
	if (drops.count > 0)
		qsort(drops.items, drops.count, sizeof(struct drop), oldest_first);

	json_t *views = json_array();

	for (size_t i = drops.count - RTE_MIN(drops.count, limit); i < drops.count; i++)
		json_array_append_new(views, drop_view(pipeline, params->viewer, &drops.items[i]));
	free(drops.items);
	return json_pack("{s:o}", "drops", views);
}
