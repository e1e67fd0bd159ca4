#include "inspect/engine/trial.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>

enum {
	EFFORT_OF_A_TRIAL = 64
};

static enum tp_presence body_text(const struct tp_trial *trial, const struct tp_window *window,
				  unsigned index, struct tp_text *text)
{
	const struct tp_watch_side *side = &trial->watch->sides[trial->direction];
	uint64_t end = tp_window_end(window), wanted = trial->fresh_body_bytes + TP_BODY_OVERLAP;

	if (index > 0 || !window->has_begun)
		return index > 0 || side->is_message_over ? TP_ABSENT : TP_AWAITED;
	*text = tp_window_text(window, 0,
			       trial->fresh_body_bytes > 0 && end > wanted ? end - wanted : 0,
			       !window->is_whole && !trial->closes_bodies);
	return TP_PRESENT;
}

static enum tp_presence field_text(const struct tp_trial *trial, enum tp_field_name field,
				   unsigned index, struct tp_text *text)
{
	const struct tp_watch_side *side = &trial->watch->sides[trial->direction];

	*text = (struct tp_text){0};
	if (field == TP_FIELD_PAYLOAD) {
		*text = trial->payload;
		return index == 0 ? TP_PRESENT : TP_ABSENT;
	}
	if (!side->message)
		return TP_ABSENT;
	if (TP_FIELD_BIT(field) & TP_PIECEWISE_FIELDS)
		return body_text(trial, field == TP_FIELD_FILE ? &side->file : &side->request_body,
				 index, text);
	if (!(side->message->settled & TP_FIELD_BIT(field)))
		return side->is_message_over ? TP_ABSENT : TP_AWAITED;
	return tp_message_field(side->message, field, index, &text->bytes) ? TP_PRESENT : TP_ABSENT;
}

static enum tp_presence view_text(void *context, tp_view_id view, unsigned index,
				  struct tp_text *text)
{
	const struct tp_trial *trial = context;
	struct tp_scanner *scanner = trial->watch->scanner;
	enum tp_presence presence =
		field_text(trial, tp_view_field(scanner->book, view), index, text);

	if (presence != TP_PRESENT || tp_scanner_view(scanner, view, &text->bytes))
		return presence;
	trial->moment->has_overflowed = true;
	return TP_AWAITED;
}

static struct tp_subject subject_of(struct tp_trial *trial)
{
	const struct tp_moment *moment = trial->moment;

	trial->watch->flow.protocol = moment->status->protocol;
	return (struct tp_subject){
		.flow = &trial->watch->flow,
		.direction = trial->direction,
		.packet = moment->packet,
		.message = trial->watch->sides[trial->direction].message,
		.memory = moment->memory,
		.now_ms = moment->now_ms,
		.unix_ms = moment->unix_ms,
		.text = view_text,
		.context = trial,
	};
}

static void queue(const struct tp_trial *trial, uint32_t rule)
{
	struct tp_scanner *scanner = trial->watch->scanner;

	if (scanner->found_count == TP_MATCHES_AT_ONCE)
		tp_pass_sentence(trial->watch, trial->moment);

	unsigned at = scanner->found_count++;

	for (; at > 0 && scanner->found[at - 1].rule > rule; at--)
		scanner->found[at] = scanner->found[at - 1];
	scanner->found[at] = (struct tp_found){rule, trial->direction};
}

/* Data that comes before a TCP handshake is over reaches its reader all the same. A rule on the
 * stream that only alerts can wait for that, but no other gets a second chance. */
static bool is_ahead_of_handshake(const struct tp_trial *trial, const struct tp_rule *rule)
{
	const struct tp_watch *watch = trial->watch;

	return !watch->flow.is_established && watch->flow.transport == IPPROTO_TCP &&
	       trial->moment->payload.size > 0 &&
	       (watch->enforces || rule->scope == TP_SCOPE_MESSAGE);
}

enum tp_match tp_try(struct tp_trial *trial, uint32_t number)
{
	struct tp_watch *watch = trial->watch;
	const struct tp_rule *rule = tp_watch_rule(watch, number);
	struct tp_subject subject = subject_of(trial);
	uint64_t effort = EFFORT_OF_A_TRIAL;
	enum tp_match match = watch->allowance > 0 ? tp_rule_match(rule, &subject,
								   watch->scanner->matcher, &effort)
						   : TP_MATCH_GAVE_UP;

	if (match < TP_MATCH_FOUND && is_ahead_of_handshake(trial, rule)) {
		watch->flow.is_established = true;

		enum tp_match later =
			tp_rule_match(rule, &subject, watch->scanner->matcher, &effort);

		watch->flow.is_established = false;
		match = MAX(match, later);
	}
	watch->allowance -= (int64_t)effort;
	if (match == TP_MATCH_FOUND) {
		if (rule->writes_marks && !tp_rule_set_marks(rule, &subject, trial->moment->budget))
			trial->moment->has_overflowed = true;
		queue(trial, number);
	}
	/* One rule that only alerts is not worth the whole session. */
	if (match == TP_MATCH_GAVE_UP && (watch->allowance <= 0 || tp_watch_enforces(watch, rule)))
		trial->moment->has_overflowed = true;
	return match;
}

/* A TCP connection cannot go on without a segment's data, so to drop that is to drop the rest. */
static bool is_about_session(const struct tp_watch *watch, const struct tp_moment *moment,
			     const struct tp_rule *rule)
{
	bool is_tcp = watch->flow.transport == IPPROTO_TCP;

	if (rule->scope == TP_SCOPE_PACKET)
		return is_tcp && tp_watch_enforces(watch, rule) && moment->payload.size > 0;
	return rule->scope != TP_SCOPE_PAYLOAD || is_tcp;
}

static void rule_on(const struct tp_watch *watch, struct tp_moment *moment,
		    const struct tp_rule *rule)
{
	bool is_session = is_about_session(watch, moment, rule);
	enum tp_ruling ruling = rule->action == TP_RULE_ALERT ? TP_RULING_NONE
				: rule->action == TP_RULE_PASS
					? (is_session ? TP_RULING_PASS_SESSION : TP_RULING_NONE)
				: is_session ? TP_RULING_DROP_SESSION
					     : TP_RULING_DROP_PACKET;

	if (ruling > moment->ruling)
		moment->ruling = ruling;
	moment->rejects |= rule->action == TP_RULE_REJECT;
}

void tp_pass_sentence(struct tp_watch *watch, struct tp_moment *moment)
{
	struct tp_scanner *scanner = watch->scanner;

	for (unsigned i = 0; i < scanner->found_count && !moment->is_passed; i++) {
		const struct tp_rule *rule = tp_watch_rule(watch, scanner->found[i].rule);
		struct tp_trial trial = {watch, moment, .direction = scanner->found[i].direction};
		struct tp_subject subject = subject_of(&trial);
		enum tp_threshold_outcome outcome = tp_rule_count_match(rule, &subject);

		if (outcome == TP_THRESHOLD_IGNORES)
			continue;
		rule_on(watch, moment, rule);
		moment->is_passed = rule->action == TP_RULE_PASS;
		if (outcome == TP_THRESHOLD_ALERTS && !rule->is_silent)
			moment->alert(moment->context, rule, trial.direction);
	}
	scanner->found_count = 0;
}

void tp_take_lead(void *context, uint32_t rule)
{
	const struct tp_lead_taker *taker = context;
	struct tp_buffer *buffer = taker->leads;
	size_t count = buffer->size / sizeof(struct tp_lead), at = 0;
	struct tp_lead *leads = (struct tp_lead *)buffer->data;

	for (size_t end = count; at < end;) {
		size_t middle = (at + end) / 2;

		if (leads[middle].rule < rule)
			at = middle + 1;
		else
			end = middle;
	}
	if (at < count && leads[at].rule == rule) {
		leads[at].seen = taker->position;
		if (leads[at].state != TP_LEAD_SETTLED)
			leads[at].state = TP_LEAD_FRESH;
		return;
	}
	if (!tp_rule_fits_flow(tp_watch_rule(taker->watch, rule), &taker->watch->flow,
			       taker->direction))
		return;
	if (count == TP_MOST_LEADS || !tp_buffer_reserve(buffer, taker->budget, sizeof(*leads))) {
		taker->moment->has_overflowed = true;
		return;
	}
	leads = (struct tp_lead *)buffer->data;
	memmove(&leads[at + 1], &leads[at], (count - at) * sizeof(*leads));
	leads[at] = (struct tp_lead){.rule = rule, .seen = taker->position};
	buffer->size += sizeof(*leads);
}
