/* Rules on a message. Each matches at most once in it. */
#include "inspect/engine/trial.h"

#include <netinet/in.h>

/* Which leads a change can have made match. */
enum occasion {
	ON_FIELDS,
	ON_PIECE, /* In the middle of a window: only enforced rules cannot wait. */
	ON_SEGMENT, /* Likewise. */
	ON_WINDOW,
	ON_STREAM_WINDOW,
	ON_END,
};

static struct tp_lead_taker taker_for(struct tp_watch *watch, struct tp_moment *moment,
				      enum tp_direction direction)
{
	return (struct tp_lead_taker){watch,          moment,
				      direction,      &watch->sides[direction].message_leads,
				      moment->budget, 0};
}

/* A rule for a message may have its literal in the payload. */
static void adopt_payload_leads(struct tp_lead_taker *taker)
{
	const struct tp_watch *watch = taker->watch;
	const struct tp_buffer *leads = watch->flow.transport == IPPROTO_TCP
						? &watch->sides[taker->direction].stream_leads
						: &watch->scanner->packet_leads;

	if (watch->flow.transport != IPPROTO_TCP && !taker->moment->packet)
		return;
	TP_EACH (struct tp_lead, lead, leads)
		if (tp_watch_rule(watch, lead->rule)->scope == TP_SCOPE_MESSAGE)
			tp_take_lead(taker, lead->rule);
}

static bool is_due(const struct tp_watch *watch, const struct tp_rule *rule, enum occasion occasion)
{
	const tp_field_set payload = TP_FIELD_BIT(TP_FIELD_PAYLOAD);

	switch (occasion) {
	case ON_PIECE:
		return tp_watch_enforces(watch, rule) && rule->fields & TP_PIECEWISE_FIELDS;
	case ON_SEGMENT:
		return tp_watch_enforces(watch, rule) && rule->fields & payload;
	case ON_WINDOW:
		return rule->fields & TP_PIECEWISE_FIELDS;
	case ON_STREAM_WINDOW:
		return rule->fields & payload;
	default:
		return true;
	}
}

static void try_leads(struct tp_trial *trial, enum occasion occasion)
{
	struct tp_watch *watch = trial->watch;
	struct tp_lead_taker taker = taker_for(watch, trial->moment, trial->direction);
	const tp_field_set changing = TP_PIECEWISE_FIELDS | TP_FIELD_BIT(TP_FIELD_PAYLOAD);

	watch->scanner->generation++;
	adopt_payload_leads(&taker);
	TP_EACH (struct tp_lead, lead, taker.leads) {
		const struct tp_rule *rule = tp_watch_rule(watch, lead->rule);

		if (lead->state == TP_LEAD_SETTLED || !is_due(watch, rule, occasion))
			continue;

		enum tp_match match = tp_try_on_payload(trial, lead->rule, 0, occasion != ON_END);

		/* Another window or file may yet have what this one lacks. */
		if (match == TP_MATCH_FOUND ||
		    (match != TP_MATCH_NOT_YET && !(rule->fields & changing)))
			lead->state = TP_LEAD_SETTLED;
	}
}

static void sieve_fields(struct tp_lead_taker *taker, struct tp_message *message,
			 tp_field_set fields)
{
	const struct tp_rule_index *index = &taker->watch->ruleset->indexes[taker->direction];
	struct tp_catch catch = tp_catch_leads(taker);
	struct tp_bytes value;

	fields &= index->sieved_fields;
	for (size_t i = 0; fields != 0 && i < index->view_count; i++) {
		const struct tp_view_sieve *view = &index->views[i];

		for (unsigned n = 0; fields & TP_FIELD_BIT(view->field) &&
				     tp_message_field(message, view->field, n, &value);
		     n++) {
			taker->watch->scanner->generation++;
			if (tp_scanner_view(taker->watch->scanner, view->view, &value))
				tp_sieve_part(&view->sieve, value, &catch);
			else
				taker->moment->has_overflowed = true;
		}
	}
}

static void sieve_body(struct tp_lead_taker *taker, struct tp_window *window)
{
	const struct tp_rule_index *index = &taker->watch->ruleset->indexes[taker->direction];
	const struct tp_sieve *sieve = window == &taker->watch->sides[taker->direction].file
					       ? &index->files
					       : &index->request_bodies;
	struct tp_catch catch = tp_catch_leads(taker);

	if (window->origin == 0 && window->sieved < TP_SIEVE_LEAD)
		tp_sieve_start(sieve, tp_buffer_bytes(&window->text), &catch);
	tp_window_sieve(window, sieve, &catch);
}

static void take_unsieved(struct tp_lead_taker *taker, const struct tp_message *message)
{
	const struct tp_rule_list *unsieved = &taker->watch->ruleset->indexes[taker->direction]
						       .unsieved_messages[message->protocol];

	for (size_t i = 0; i < unsieved->count; i++)
		tp_take_lead(taker, unsieved->rules[i]);
}

/* Marks that the same packet sets in other ways come first. */
static struct tp_trial hear_of(struct tp_watch *watch, struct tp_moment *moment,
			       struct tp_message *message)
{
	struct tp_watch_side *side = &watch->sides[message->direction];
	struct tp_lead_taker taker = taker_for(watch, moment, message->direction);

	if (!side->message) {
		tp_packet_leads_try(watch, moment, true);
		tp_stream_leads_try(watch, moment, message->direction, true);
		take_unsieved(&taker, message);
	}
	side->message = message;
	return (struct tp_trial){watch, moment, .direction = message->direction};
}

void tp_watch_settled(struct tp_watch *watch, struct tp_moment *moment, struct tp_message *message,
		      tp_field_set fresh)
{
	bool is_known = watch->sides[message->direction].message != NULL;
	struct tp_trial trial = hear_of(watch, moment, message);
	struct tp_lead_taker taker = taker_for(watch, moment, message->direction);

	sieve_fields(&taker, message, is_known ? fresh : message->settled);
	try_leads(&trial, ON_FIELDS);
}

static void try_window(struct tp_trial trial, struct tp_window *window)
{
	struct tp_lead_taker taker = taker_for(trial.watch, trial.moment, trial.direction);

	sieve_body(&taker, window);
	trial.closes_bodies = !window->is_whole;
	try_leads(&trial, ON_WINDOW);
}

void tp_watch_piece(struct tp_watch *watch, struct tp_moment *moment, struct tp_message *message,
		    struct tp_piece piece)
{
	struct tp_trial trial = hear_of(watch, moment, message);
	struct tp_lead_taker taker = taker_for(watch, moment, message->direction);
	struct tp_watch_side *side = &watch->sides[message->direction];
	struct tp_window *window = piece.field == TP_FIELD_FILE ? &side->file : &side->request_body;
	struct tp_bytes left = piece.bytes;

	if (window->is_whole)
		tp_window_clear(window, moment->budget);
	while (left.size > 0 && !moment->has_overflowed) {
		if (window->text.size == TP_BODY_WINDOW) {
			try_window(trial, window);
			tp_window_slide(window, TP_BODY_OVERLAP);
		}
		if (!tp_window_fill(window, moment->budget, TP_BODY_WINDOW, &left))
			moment->has_overflowed = true;
	}
	window->is_whole = piece.is_last;
	if (piece.is_last) {
		try_window(trial, window);
	} else if (watch->enforces && piece.bytes.size > 0) {
		sieve_body(&taker, window);
		trial.fresh_body_bytes = piece.bytes.size;
		try_leads(&trial, ON_PIECE);
	}
}

void tp_message_leads_try_on_stream(struct tp_watch *watch, struct tp_moment *moment,
				    enum tp_direction direction)
{
	if (watch->sides[direction].message)
		try_leads(&(struct tp_trial){watch, moment, .direction = direction},
			  ON_STREAM_WINDOW);
}

void tp_message_leads_enforce(struct tp_watch *watch, struct tp_moment *moment)
{
	if (watch->sides[moment->direction].message && moment->payload.size > 0)
		try_leads(&(struct tp_trial){watch, moment, .direction = moment->direction},
			  ON_SEGMENT);
}

void tp_message_leads_decide(struct tp_watch *watch, struct tp_moment *moment,
			     enum tp_direction direction)
{
	struct tp_watch_side *side = &watch->sides[direction];
	struct tp_lead_taker taker = taker_for(watch, moment, direction);

	if (!side->message)
		return;
	side->is_message_over = true;
	sieve_body(&taker, &side->request_body);
	sieve_body(&taker, &side->file);
	try_leads(&(struct tp_trial){watch, moment, direction, .closes_bodies = true}, ON_END);
	tp_message_forget(side, moment->budget);
}

void tp_watch_ended(struct tp_watch *watch, struct tp_moment *moment, struct tp_message *message)
{
	hear_of(watch, moment, message);
	tp_message_leads_decide(watch, moment, message->direction);
}

void tp_message_sieve(struct tp_watch *watch, struct tp_moment *moment, enum tp_direction direction)
{
	struct tp_watch_side *side = &watch->sides[direction];
	struct tp_lead_taker taker = taker_for(watch, moment, direction);

	if (!side->message)
		return;
	side->request_body.sieved = side->file.sieved = 0;
	take_unsieved(&taker, side->message);
	sieve_fields(&taker, side->message, side->message->settled);
}

void tp_message_forget(struct tp_watch_side *side, struct tp_budget *budget)
{
	tp_buffer_clear(&side->message_leads, budget);
	tp_window_clear(&side->request_body, budget);
	tp_window_clear(&side->file, budget);
	side->message = NULL;
	side->is_message_over = false;
}
