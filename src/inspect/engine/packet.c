/* Rules on single packets, and those that a flow's first packets decide. */
#include "inspect/engine/trial.h"

#include <netinet/in.h>
#include <string.h>

static bool is_tcp(const struct tp_watch *watch)
{
	return watch->flow.transport == IPPROTO_TCP;
}

static bool gather(struct tp_watch *watch, struct tp_budget *budget, enum tp_direction direction,
		   const struct tp_rule_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct tp_rule *rule = tp_watch_rule(watch, list->rules[i]);
		struct tp_bytes number = {(const uint8_t *)&list->rules[i], sizeof(uint32_t)};

		if (!(is_tcp(watch) && rule->scope == TP_SCOPE_PAYLOAD) &&
		    tp_rule_fits_flow(rule, &watch->flow, direction) &&
		    !tp_buffer_append(&watch->sides[direction].standing, budget, number))
			return false;
	}
	return true;
}

bool tp_standing_rules_gather(struct tp_watch *watch, struct tp_budget *budget)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		const struct tp_rule_index *index = &watch->ruleset->indexes[direction];
		struct tp_address source = direction == TP_TO_SERVER ? watch->flow.ends.source
								     : watch->flow.ends.destination;

		if (!gather(watch, budget, direction, &index->unsieved_packets) ||
		    (tp_range_set_contains(&index->listed_sources.of[source.family],
					   source.value) &&
		     !gather(watch, budget, direction, &index->listed)))
			return false;
	}
	return true;
}

void tp_watch_packet(struct tp_watch *watch, struct tp_moment *moment)
{
	struct tp_scanner *scanner = watch->scanner;
	enum tp_carrier carrier = is_tcp(watch)                          ? TP_IN_SEGMENT
				  : watch->flow.transport == IPPROTO_UDP ? TP_IN_UDP
									 : TP_IN_OTHER;
	struct tp_lead_taker taker = {
		watch, moment, moment->direction, &scanner->packet_leads, &scanner->budget, 0};
	struct tp_catch catch = tp_catch_leads(&taker);

	scanner->generation++;
	scanner->packet_leads.size = scanner->found_count = 0;
	watch->flow.is_established = moment->is_established;
	tp_watch_earn(watch);
	TP_EACH (uint32_t, rule, &watch->sides[moment->direction].standing)
		tp_take_lead(&taker, *rule);
	tp_sieve_whole(
		&watch->ruleset->indexes[moment->direction].payloads[carrier][watch->port_class],
		moment->payload, &catch);
}

static void retire(struct tp_buffer *standing, uint32_t rule)
{
	TP_EACH (uint32_t, each, standing) {
		if (*each == rule) {
			standing->size -= sizeof(*each);
			memcpy(each, standing->data + standing->size, sizeof(*each));
			return;
		}
	}
}

void tp_packet_leads_try(struct tp_watch *watch, struct tp_moment *moment, bool only_markers)
{
	struct tp_trial trial = {watch, moment, moment->direction,
				 .payload.bytes = moment->payload};

	if (!moment->packet)
		return;
	TP_EACH (struct tp_lead, lead, &watch->scanner->packet_leads) {
		const struct tp_rule *rule = tp_watch_rule(watch, lead->rule);

		if (lead->state == TP_LEAD_SETTLED || rule->scope == TP_SCOPE_MESSAGE ||
		    (only_markers && !rule->writes_marks))
			continue;

		enum tp_match match = tp_try(&trial, lead->rule);

		if (match == TP_MATCH_NOT_YET)
			continue;
		lead->state = TP_LEAD_SETTLED;
		if (rule->scope <= TP_SCOPE_PROTOCOL && match == TP_MATCH_FOUND)
			retire(&watch->sides[moment->direction].standing, lead->rule);
	}
}
