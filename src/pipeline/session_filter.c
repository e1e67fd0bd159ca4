#include "pipeline/session_filter.h"

#include "pipeline/report.h"

/* An event has local names, and the firewall's administrator puts the tenant's before them. */
static bool names_either(const struct tp_session_filter *filter, const char *tenant,
			 const char *wanted, const char *one, const char *other)
{
	if (!wanted)
		return true;
	if (!filter->viewer && *tenant != '\0') {
		if (!tp_is_seen_by(tenant, wanted))
			return false;
		wanted = tp_local_name(wanted);
	}
	return strcmp(wanted, one) == 0 || strcmp(wanted, other) == 0;
}

static bool contains_either(bool is_set, struct tp_prefix prefix, struct tp_address one,
			    struct tp_address other)
{
	return !is_set || tp_prefix_contains(prefix, one) || tp_prefix_contains(prefix, other);
}

static bool equals_either(bool is_set, uint16_t port, uint16_t one, uint16_t other)
{
	return !is_set || port == one || port == other;
}

static bool ends_match(const struct tp_session_filter *filter, const struct tp_endpoints *before,
		       const struct tp_endpoints *after)
{
	return contains_either(filter->has_source, filter->source, before->source, after->source) &&
	       contains_either(filter->has_destination, filter->destination, before->destination,
			       after->destination) &&
	       equals_either(filter->has_source_port, filter->source_port, before->source_port,
			     after->source_port) &&
	       equals_either(filter->has_destination_port, filter->destination_port,
			     before->destination_port, after->destination_port);
}

bool tp_session_matches(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			tp_session_id id, const struct tp_session_filter *filter)
{
	bool is_express = tp_load(pipeline->table.sessions[id].holds) == 0;
	struct tp_event facts;

	tp_describe_session(pipeline, snapshot, id, &facts);
	return (!filter->viewer || strcmp(filter->viewer, facts.tenant) == 0) &&
	       ends_match(filter, &facts.original, &facts.translated) &&
	       (!filter->has_protocol || filter->protocol == facts.protocol) &&
	       (!filter->has_express || filter->express == is_express) &&
	       (!filter->has_id || filter->id == facts.flow_id) &&
	       (!*filter->user || strcmp(filter->user, facts.user) == 0) &&
	       names_either(filter, facts.tenant, filter->policy, facts.policy, facts.policy) &&
	       names_either(filter, facts.tenant, filter->zone, facts.from_zone, facts.to_zone) &&
	       names_either(filter, facts.tenant, filter->interface, facts.interface,
			    tp_local_name(tp_session_egress(pipeline, snapshot, id)->config->name));
}
