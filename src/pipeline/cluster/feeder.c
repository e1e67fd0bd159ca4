#include "pipeline/cluster/feeder.h"

#include "flow/keeper.h"
#include "flow/tcp.h"
#include "pipeline/cluster/export.h"
#include "pipeline/gateway/arrival.h"

enum {
	PREFETCHED_AHEAD = 8,
	MARK_PAUSE_MS = 10,
	/* A core marks a session just after it has changed it, unless it is held up in between. */
	MARKING_MS = 50,
	/* Sessions in use are sent again this often, for their counters and TCP's bounds. */
	REFRESH_MS = 20000,
	MOST_REFRESHED = 4096,
	LONGEST_HANDOVER_MS = 1000,
};

static void add(struct tp_feeder *feeder, struct tp_record *record, enum tp_record_kind kind)
{
	record->kind = kind;
	feeder->size += tp_record_write(record, feeder->records + feeder->size);
	feeder->count++;
}

static void flush(struct tp_feeder *feeder, const struct tp_dialogue *dialogue,
		  enum tp_message_kind kind)
{
	if (feeder->count == 0)
		return;
	dialogue->send(dialogue->context, kind, (struct tp_bytes){feeder->records, feeder->size});
	tp_store(dialogue->counters->records_sent,
		 dialogue->counters->records_sent + feeder->count);
	feeder->size = feeder->count = 0;
}

/* A connection that has closed only lingers for stray segments. That is not worth a record, unless
 * the standby would owe an event for it. */
static bool is_over(const struct tp_table *table, tp_session_id id)
{
	const struct tp_session *session = &table->sessions[id];

	return tp_load(session->tcp.state) == TP_TCP_CLOSED &&
	       !(tp_load(session->log) & TP_LOG_CLOSE);
}

static bool describe(const struct tp_dialogue *dialogue, tp_session_id id, struct tp_record *record)
{
	record->slot = id;
	return !is_over(&dialogue->pipeline->table, id) &&
	       tp_export_session(dialogue->pipeline, id, dialogue->now_ms, record);
}

/* Each of these returns whether more is waiting. */

static bool send_sessions(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	const struct tp_table *table = &dialogue->pipeline->table;
	uint32_t ids[TP_RECORDS_PER_MESSAGE];
	unsigned count = tp_changes_take(table->changes, ids, RTE_DIM(ids));
	struct tp_record record;

	for (unsigned i = 0; i < count; i++) {
		if (i + 2 * PREFETCHED_AHEAD < count)
			rte_prefetch0(&table->sessions[ids[i + 2 * PREFETCHED_AHEAD]]);
		if (i + PREFETCHED_AHEAD < count && !is_over(table, ids[i + PREFETCHED_AHEAD]))
			tp_export_prefetch(table, ids[i + PREFETCHED_AHEAD]);
		add(feeder, &record,
		    describe(dialogue, ids[i], &record) ? TP_RECORD_CHANGED : TP_RECORD_ENDED);
	}
	flush(feeder, dialogue, TP_MESSAGE_RECORDS);
	return count == RTE_DIM(ids);
}

static bool send_expectations(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	const struct tp_gateway_state *gateways =
		tp_observe(dialogue->pipeline->inspection.gateways);
	uint32_t ids[TP_RECORDS_PER_MESSAGE];
	unsigned count = gateways ? tp_changes_take(gateways->changes, ids, RTE_DIM(ids)) : 0;
	struct tp_record record;

	for (unsigned i = 0; i < count; i++)
		add(feeder, &record,
		    tp_export_expectation(dialogue->pipeline, ids[i], dialogue->now_ms, &record)
			    ? TP_RECORD_EXPECTED
			    : TP_RECORD_UNEXPECTED);
	flush(feeder, dialogue, TP_MESSAGE_RECORDS);
	return count == RTE_DIM(ids);
}

/* One that has been in use may have timed out there. But a member that was frozen has seen the last
 * packets of sessions that have rightly ended since. */
static bool may_be_news(const struct tp_replica *replica, uint64_t apart_ms)
{
	return replica->age_ms <= apart_ms || replica->idle_ms + LONGEST_HANDOVER_MS <= apart_ms;
}

/* Adds those of the next sessions that a peer may lack, which has heard nothing for so long. */
static bool walk(struct tp_feeder *feeder, const struct tp_dialogue *dialogue,
		 tp_session_id *cursor, uint64_t apart_ms)
{
	uint32_t capacity = dialogue->pipeline->table.capacity;
	tp_session_id last = RTE_MIN(*cursor + 16 * TP_RECORDS_PER_MESSAGE, capacity);
	struct tp_record record;

	while (*cursor < last && feeder->count < TP_RECORDS_PER_MESSAGE)
		if (describe(dialogue, ++*cursor, &record) &&
		    may_be_news(&record.replica, apart_ms))
			add(feeder, &record, TP_RECORD_LISTED);
	return *cursor < capacity;
}

bool tp_feeder_offer(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	bool has_more =
		walk(feeder, dialogue, &feeder->offered,
		     feeder->shared_until_ms == 0 ? UINT64_MAX
						  : dialogue->now_ms - feeder->shared_until_ms);

	flush(feeder, dialogue, TP_MESSAGE_OFFER);
	return has_more;
}

static bool list(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	if (feeder->listing != TP_LISTING)
		return false;
	if (!walk(feeder, dialogue, &feeder->listed, UINT64_MAX)) {
		feeder->listing = TP_LISTED_BUT_FOR_CHANGES;
		feeder->listed_ms = dialogue->now_ms;
	}
	flush(feeder, dialogue, TP_MESSAGE_RECORDS);
	return true;
}

static void refresh(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	const struct tp_table *table = &dialogue->pipeline->table;
	uint64_t now_ms = dialogue->now_ms;
	uint64_t due = (now_ms - feeder->refreshed_ms) * table->capacity / REFRESH_MS;

	if (due > 0)
		feeder->refreshed_ms = now_ms;
	for (due = RTE_MIN(due, (uint64_t)MOST_REFRESHED); due > 0; due--) {
		tp_session_id id = feeder->refreshed = feeder->refreshed % table->capacity + 1;
		uint64_t opened_ms = tp_observe(table->sessions[id].opened_ms);

		if (opened_ms == 0 || tp_session_age_ms(opened_ms, now_ms) < REFRESH_MS)
			continue;
		if (tp_session_idle_ms(table, id, now_ms) < 2 * REFRESH_MS)
			tp_changes_mark(table->changes, id);
	}
}

static void begin(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	const struct tp_table *table = &dialogue->pipeline->table;
	const struct tp_gateway_state *gateways =
		tp_observe(dialogue->pipeline->inspection.gateways);
	struct tp_note *note = &feeder->request;
	struct tp_expectation unused;
	uint32_t ids[TP_RECORDS_PER_MESSAGE];

	note->continues = note->continues && feeder->is_feeding;
	note->slots = RTE_MAX(table->capacity, (uint32_t)TP_LEAST_EXPECTATIONS);
	/* The walk will have it all. */
	while (!note->continues &&
	       tp_changes_take(table->changes, ids, RTE_DIM(ids)) == RTE_DIM(ids))
		;
	for (tp_expectation_id id = 0; gateways && tp_expectations_next(gateways->expectations, &id,
									dialogue->now_ms, &unused);)
		tp_changes_mark(gateways->changes, id);
	if (!note->continues)
		feeder->shared_until_ms = 0;
	feeder->is_asked = false;
	feeder->is_feeding = true;
	feeder->listing = TP_LISTING;
	feeder->listed = 0;
	feeder->pass_began_ms = feeder->unanswered_mark_ms = 0;
	feeder->refreshed_ms = dialogue->now_ms;
	tp_dialogue_say(dialogue, TP_MESSAGE_BEGIN, *note);
}

static uint64_t lag_of(const struct tp_feeder *feeder, uint64_t now_ms)
{
	uint64_t oldest_ms = feeder->unanswered_mark_ms ?: feeder->pass_began_ms ?: now_ms;

	return RTE_MAX(feeder->answer_took_ms, now_ms - oldest_ms);
}

static void end_pass(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	uint64_t began_ms = feeder->pass_began_ms;

	feeder->pass_began_ms = 0;
	if (feeder->listing == TP_LISTED_BUT_FOR_CHANGES &&
	    began_ms >= feeder->listed_ms + MARKING_MS) {
		feeder->listing = TP_LISTED_ALL;
		tp_dialogue_say(dialogue, TP_MESSAGE_COMPLETE, feeder->request);
	}
	if (feeder->unanswered_mark_ms == 0 && began_ms >= feeder->mark_ms + MARK_PAUSE_MS) {
		feeder->mark_ms = feeder->unanswered_mark_ms = began_ms;
		tp_dialogue_say(dialogue, TP_MESSAGE_MARK,
				(struct tp_note){.serial = feeder->request.serial,
						 .mark = began_ms,
						 .lag_ms = feeder->answer_took_ms});
	}
	refresh(feeder, dialogue);
}

bool tp_feeder_step(struct tp_feeder *feeder, const struct tp_dialogue *dialogue)
{
	if (feeder->is_asked && tp_load(dialogue->pipeline->stance) == TP_STANCE_MASTER)
		begin(feeder, dialogue);
	if (!feeder->is_feeding)
		return false;
	feeder->pass_began_ms = feeder->pass_began_ms ?: dialogue->now_ms;

	bool has_changes = send_expectations(feeder, dialogue);

	has_changes |= send_sessions(feeder, dialogue);
	if (!has_changes)
		end_pass(feeder, dialogue);
	tp_store(dialogue->counters->lag_ms, lag_of(feeder, dialogue->now_ms));
	return list(feeder, dialogue) || has_changes;
}

void tp_feeder_hear(struct tp_feeder *feeder, const struct tp_dialogue *dialogue,
		    enum tp_message_kind kind, struct tp_note note)
{
	if (kind == TP_MESSAGE_JOIN) {
		feeder->is_asked = true;
		feeder->request = note;
		feeder->listing = TP_LISTED_ALL; /* Nobody waits for the transfer before. */
	} else if (note.mark == feeder->unanswered_mark_ms) {
		feeder->answer_took_ms = dialogue->now_ms - note.mark;
		feeder->unanswered_mark_ms = 0;
		if (note.continues)
			feeder->shared_until_ms = note.mark;
	}
}

void tp_feeder_send_again(const struct tp_dialogue *dialogue, struct tp_bytes slots)
{
	const struct tp_table *table = &dialogue->pipeline->table;

	for (size_t at = 0; at + sizeof(uint32_t) <= slots.size; at += sizeof(uint32_t))
		if (tp_get32(slots.data + at) - 1 < table->capacity)
			tp_changes_mark(table->changes, tp_get32(slots.data + at));
}

void tp_feeder_stop(struct tp_feeder *feeder)
{
	feeder->is_asked = feeder->is_feeding = false;
	feeder->offered = 0;
}
