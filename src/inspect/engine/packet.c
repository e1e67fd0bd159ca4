/* Rules on single packets, and those that a flow's first packets decide. */
#include "inspect/engine/trial.h"

#include <netinet/in.h>
#include <string.h>

static bool is_tcp(const struct tp_watch *watch)
{
	return watch->flow.transport == IPPROTO_TCP;
}

struct gathering {
	struct tp_watch *watch;
	struct tp_budget *budget;
	enum tp_direction direction;
	bool has_overflowed;
};

static void gather(void *context, uint32_t number)
{
	struct gathering *gathering = context;
	struct tp_watch *watch = gathering->watch;
	const struct tp_rule *rule = tp_watch_rule(watch, number);

	if (!(is_tcp(watch) && rule->scope == TP_SCOPE_PAYLOAD) &&
	    tp_rule_fits_flow(rule, &watch->flow, gathering->direction) &&
	    !tp_buffer_append(&watch->sides[gathering->direction].standing, gathering->budget,
			      (struct tp_bytes){(const uint8_t *)&number, sizeof(number)}))
		gathering->has_overflowed = true;
}

bool tp_standing_rules_gather(struct tp_watch *watch, struct tp_budget *budget)
{
	const struct tp_address senders[TP_DIRECTIONS] = {
		[TP_TO_SERVER] = watch->flow.ends.source,
		[TP_TO_CLIENT] = watch->flow.ends.destination,
	};
	struct gathering gathering = {.watch = watch, .budget = budget};

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		const struct tp_rule_index *index = &watch->ruleset->indexes[direction];

		gathering.direction = direction;
		for (size_t i = 0; i < index->unsieved_packets.count; i++)
			gather(&gathering, index->unsieved_packets.rules[i]);
		tp_address_index_find(&index->by_source, senders[direction], gather, &gathering);
		tp_address_index_find(&index->by_destination, senders[!direction], gather,
				      &gathering);
	}
	return !gathering.has_overflowed;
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
