/* The life of a watch. */
#include "inspect/engine/trial.h"

#include <netinet/in.h>
#include <sys/param.h>

/* Effort is about bytes gone over. Honest traffic needs a small part of this; it bounds what one
 * session that is made to be costly can take from the others. */
static const int64_t greatest_allowance = 256 << 20, allowance_of_a_packet = 2 << 20;

static void accept_terms(struct tp_watch *watch, struct tp_watch_terms terms)
{
	watch->ruleset = terms.ruleset;
	watch->core = (uint8_t)terms.core;
	watch->scanner = terms.ruleset->scanners[terms.core];
	watch->enforces = terms.enforces;
	watch->flow.realm = terms.realm;
}

struct tp_watch *tp_watch_create(struct tp_budget *budget, struct tp_watch_terms terms,
				 const struct tp_endpoints *ends, uint8_t transport)
{
	struct tp_watch *watch = tp_budget_allocate_zeroed(budget, sizeof(*watch));
	bool has_ports = transport == IPPROTO_TCP || transport == IPPROTO_UDP;

	if (!watch)
		return NULL;
	accept_terms(watch, terms);
	watch->flow.ends = *ends;
	watch->flow.transport = transport;
	watch->port_class = has_ports ? (uint8_t)tp_port_class(ends->destination_port) : 0;
	watch->allowance = greatest_allowance;
	if (tp_standing_rules_gather(watch, budget))
		return watch;
	tp_watch_destroy(watch, budget);
	return NULL;
}

void tp_watch_destroy(struct tp_watch *watch, struct tp_budget *budget)
{
	for (struct tp_watch_side *side = watch->sides; side < watch->sides + TP_DIRECTIONS;
	     side++) {
		tp_buffer_clear(&side->standing, budget);
		tp_stream_forget(side, budget, 0);
		tp_message_forget(side, budget);
	}
	tp_marks_clear(&watch->flow.marks, budget);
	tp_budget_free(budget, watch);
}

static uint64_t identity_of(const struct tp_rule *rule)
{
	return (uint64_t)rule->gid << 32 | rule->sid;
}

/* What has matched under the old rules must not be raised again under the new. */
static void carry_over(const struct tp_watch *watch, struct tp_buffer *leads,
		       const struct tp_rule_book *old_book, const struct tp_buffer *old_leads)
{
	TP_EACH (struct tp_lead, old, old_leads) {
		if (old->state < TP_LEAD_SETTLED && old->spent == 0)
			continue;
		TP_EACH (struct tp_lead, lead, leads) {
			if (identity_of(tp_watch_rule(watch, lead->rule)) !=
			    identity_of(&old_book->rules[old->rule]))
				continue;
			lead->state = old->state;
			lead->spent = old->spent;
		}
	}
}

static void change_rules(struct tp_watch *watch, struct tp_moment *moment,
			 enum tp_direction direction, const struct tp_rule_book *old_book)
{
	struct tp_watch_side *side = &watch->sides[direction];
	struct tp_buffer stream_leads = side->stream_leads, message_leads = side->message_leads;

	side->stream_leads = side->message_leads = (struct tp_buffer){0};
	side->standing.size = side->stream.sieved = 0;
	tp_stream_sieve(watch, moment, direction);
	tp_message_sieve(watch, moment, direction);
	carry_over(watch, &side->stream_leads, old_book, &stream_leads);
	carry_over(watch, &side->message_leads, old_book, &message_leads);
	tp_buffer_clear(&stream_leads, moment->budget);
	tp_buffer_clear(&message_leads, moment->budget);
}

void tp_watch_change_terms(struct tp_watch *watch, struct tp_moment *moment,
			   struct tp_watch_terms terms)
{
	const struct tp_ruleset *old = watch->ruleset;

	accept_terms(watch, terms);
	if (old == terms.ruleset)
		return;
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		change_rules(watch, moment, direction, old->book);
	if (!tp_standing_rules_gather(watch, moment->budget))
		moment->has_overflowed = true;
}

void tp_watch_earn(struct tp_watch *watch)
{
	watch->allowance = MIN(watch->allowance + allowance_of_a_packet, greatest_allowance);
}

void tp_watch_close(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction)
{
	tp_stream_leads_decide(watch, moment, direction);
	tp_message_leads_decide(watch, moment, direction);
	tp_stream_forget(&watch->sides[direction], moment->budget, 0);
}

void tp_watch_conclude(struct tp_watch *watch, struct tp_moment *moment)
{
	tp_packet_leads_try(watch, moment, true);
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_stream_leads_try(watch, moment, direction, false);
	if (watch->enforces)
		tp_message_leads_enforce(watch, moment);
	tp_packet_leads_try(watch, moment, false);
	tp_pass_sentence(watch, moment);
}

void tp_watch_error(const struct tp_watch *watch, struct tp_moment *moment,
		    struct tp_address sender)
{
	bool is_reply = moment->direction == TP_TO_CLIENT;
	struct tp_endpoints ends = {
		.source = is_reply ? watch->flow.ends.source : sender,
		.destination = is_reply ? sender : watch->flow.ends.destination,
	};
	struct tp_watch *aside =
		tp_watch_create(moment->budget,
				(struct tp_watch_terms){watch->ruleset, watch->core,
							watch->enforces, watch->flow.realm},
				&ends, sender.family == TP_IPV4 ? IPPROTO_ICMP : IPPROTO_ICMPV6);

	if (!aside) {
		moment->has_overflowed = true;
		return;
	}
	moment->status = &(const struct tp_conversation_status){.protocol = TP_PROTOCOL_OTHER};
	tp_watch_packet(aside, moment);
	tp_watch_conclude(aside, moment);
	tp_watch_destroy(aside, moment->budget);
	moment->status = NULL;
}
