/* Rules on a TCP stream. A turn is what one end says before the other speaks, and a rule matches
 * once in a turn. Turns run on into each other unless the earlier ended with a message, so the
 * other end cannot cut a match in two by speaking. */
#include "inspect/engine/trial.h"

#include <netinet/in.h>

enum {
	/* Leads that only alert are tried on every packet just this far into a turn, and then at
	 * lulls: a match is raised later, but is the same. */
	EAGER_BYTES = 2048,
	SPARE_ALLOWANCE = 16 << 20, /* Below it, no trial is made that can wait. */
};

static const struct tp_sieve *sieve_of(const struct tp_watch *watch, enum tp_direction direction)
{
	return &watch->ruleset->indexes[direction].payloads[TP_IN_STREAM][watch->port_class];
}

enum tp_match tp_try_on_payload(struct tp_trial *trial, uint32_t rule, uint64_t from, bool is_open)
{
	const struct tp_watch_side *side = &trial->watch->sides[trial->direction];

	if (trial->watch->flow.transport != IPPROTO_TCP) {
		trial->payload = (struct tp_text){.bytes = trial->moment->payload};
		return tp_try(trial, rule);
	}
	trial->payload = tp_window_text(&side->stream, side->run_start, from, is_open);

	enum tp_match match = tp_try(trial, rule);

	if (match == TP_MATCH_FOUND || side->turn_start == side->run_start ||
	    !tp_watch_rule(trial->watch, rule)->is_anchored)
		return match;
	trial->payload = tp_window_text(&side->stream, side->turn_start, from, is_open);
	return tp_try(trial, rule);
}

static void try_lead(struct tp_trial *trial, struct tp_lead *lead, bool is_open)
{
	lead->state = tp_try_on_payload(trial, lead->rule, lead->spent, is_open) == TP_MATCH_FOUND
			      ? TP_LEAD_SETTLED
			      : TP_LEAD_OPEN;
}

/* A lead for a message is only kept here, for the message to find. */
static bool is_triable(const struct tp_watch *watch, const struct tp_lead *lead)
{
	return lead->state <= TP_LEAD_OPEN &&
	       tp_watch_rule(watch, lead->rule)->scope != TP_SCOPE_MESSAGE;
}

void tp_stream_leads_try(struct tp_watch *watch, struct tp_moment *moment,
			 enum tp_direction direction, bool only_markers)
{
	struct tp_watch_side *side = &watch->sides[direction];
	struct tp_trial trial = {watch, moment, .direction = direction};
	bool is_early = tp_window_end(&side->stream) - side->turn_start <= EAGER_BYTES;

	if (!side->has_news)
		return;
	TP_EACH (struct tp_lead, lead, &side->stream_leads) {
		const struct tp_rule *rule = tp_watch_rule(watch, lead->rule);
		bool is_enforced = tp_watch_enforces(watch, rule);
		bool is_due =
			is_enforced || rule->action == TP_RULE_PASS ||
			((is_early || side->is_at_lull) && watch->allowance > SPARE_ALLOWANCE);

		if (is_due && is_triable(watch, lead) && (rule->writes_marks || !only_markers))
			try_lead(&trial, lead, !is_enforced);
	}
	side->has_news = only_markers;
}

void tp_stream_leads_decide(struct tp_watch *watch, struct tp_moment *moment,
			    enum tp_direction direction)
{
	struct tp_watch_side *side = &watch->sides[direction];
	struct tp_trial trial = {watch, moment, .direction = direction};

	if (!side->is_undecided)
		return;
	TP_EACH (struct tp_lead, lead, &side->stream_leads)
		if (is_triable(watch, lead))
			try_lead(&trial, lead, false);
	side->is_undecided = side->has_news = false;
}

static void sieve_start(const struct tp_sieve *sieve, const struct tp_window *window,
			uint64_t start, const struct tp_catch *catch)
{
	if (start >= window->origin && window->origin + window->sieved < start + TP_SIEVE_LEAD)
		tp_sieve_start(sieve, tp_window_text(window, start, 0, true).bytes, catch);
}

void tp_stream_sieve(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction)
{
	struct tp_watch_side *side = &watch->sides[direction];
	const struct tp_rule_list *unsieved = &watch->ruleset->indexes[direction].unsieved_streams;
	const struct tp_sieve *sieve = sieve_of(watch, direction);
	struct tp_lead_taker taker = {watch,          moment,
				      direction,      &side->stream_leads,
				      moment->budget, tp_window_end(&side->stream)};
	struct tp_catch catch = tp_catch_leads(&taker);

	if (side->stream.sieved == side->stream.text.size)
		return;
	for (size_t i = 0; i < unsieved->count; i++)
		tp_take_lead(&taker, unsieved->rules[i]);
	sieve_start(sieve, &side->stream, side->turn_start, &catch);
	if (side->run_start != side->turn_start)
		sieve_start(sieve, &side->stream, side->run_start, &catch);
	tp_window_sieve(&side->stream, sieve, &catch);
	side->is_undecided = side->has_news = true;
}

static void slide(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction)
{
	struct tp_watch_side *side = &watch->sides[direction];
	struct tp_lead *kept = (struct tp_lead *)side->stream_leads.data;
	size_t count = 0;

	tp_stream_leads_decide(watch, moment, direction);
	tp_message_leads_try_on_stream(watch, moment, direction);
	tp_window_slide(&side->stream, TP_STREAM_OVERLAP);
	TP_EACH (struct tp_lead, lead, &side->stream_leads)
		if (lead->state == TP_LEAD_SETTLED || lead->seen > side->stream.origin ||
		    lead->spent > side->stream.origin)
			kept[count++] = *lead;
	side->stream_leads.size = (uint32_t)(count * sizeof(*kept));
}

void tp_stream_forget(struct tp_watch_side *side, struct tp_budget *budget, size_t skipped)
{
	uint64_t position = tp_window_end(&side->stream) + skipped;

	tp_window_clear(&side->stream, budget);
	tp_buffer_clear(&side->stream_leads, budget);
	side->stream.origin = side->run_start = side->turn_start = position;
}

static void change_turn(struct tp_watch *watch, struct tp_moment *moment,
			enum tp_direction direction)
{
	const struct tp_conversation_status *status = moment->status;
	struct tp_watch_side *own = &watch->sides[direction];

	tp_stream_leads_decide(watch, moment, !direction);
	/* Where messages are not read, it is only a guess that one has ended. */
	if (status->protocol > TP_PROTOCOL_OTHER && status->is_between_messages[!direction] &&
	    !(status->is_spent && watch->enforces))
		tp_stream_forget(&watch->sides[!direction], moment->budget, 0);
	watch->speaker = direction;
	own->turn_start = tp_window_end(&own->stream);
	TP_EACH (struct tp_lead, lead, &own->stream_leads)
		if (lead->state == TP_LEAD_SETTLED)
			*lead = (struct tp_lead){lead->rule, TP_LEAD_RESTING, lead->seen,
						 own->turn_start};
}

void tp_watch_read(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction,
		   struct tp_bytes bytes)
{
	struct tp_watch_side *side = &watch->sides[direction];

	watch->flow.stream_sizes[direction] += bytes.size;
	if (direction != watch->speaker)
		change_turn(watch, moment, direction);
	side->is_at_lull = bytes.size < side->largest_read;
	if (!side->is_at_lull)
		side->largest_read = bytes.size;
	while (bytes.size > 0 && !moment->has_overflowed) {
		if (side->stream.text.size == TP_STREAM_WINDOW)
			slide(watch, moment, direction);
		watch->scanner->generation++;
		if (!tp_window_fill(&side->stream, moment->budget, TP_STREAM_WINDOW, &bytes))
			moment->has_overflowed = true;
		tp_stream_sieve(watch, moment, direction);
	}
}

void tp_watch_skip(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction,
		   size_t count)
{
	watch->flow.stream_sizes[direction] += count;
	tp_stream_leads_decide(watch, moment, direction);
	tp_stream_forget(&watch->sides[direction], moment->budget, count);
}

/* Where the bytes lie in their turn is not known, so they count as far into it. */
void tp_watch_glance(struct tp_watch *watch, struct tp_moment *moment, struct tp_bytes bytes,
		     bool is_rival)
{
	struct tp_buffer leads = {0};
	struct tp_lead_taker taker = {watch, moment, moment->direction, &leads, moment->budget, 0};
	struct tp_catch catch = tp_catch_leads(&taker);
	struct tp_trial trial = {watch, moment, moment->direction,
				 .payload = {bytes, UINT32_MAX, true}};

	watch->scanner->generation++;
	tp_sieve_part(sieve_of(watch, moment->direction), bytes, &catch);
	TP_EACH (struct tp_lead, lead, &leads) {
		const struct tp_rule *rule = tp_watch_rule(watch, lead->rule);

		if (is_triable(watch, lead) && rule->action != TP_RULE_PASS &&
		    (is_rival ? !rule->is_stream_only : tp_watch_enforces(watch, rule)))
			tp_try(&trial, lead->rule);
	}
	tp_buffer_clear(&leads, moment->budget);
}
