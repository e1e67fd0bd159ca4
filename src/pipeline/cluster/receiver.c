#include "pipeline/cluster/receiver.h"

#include "base/heap.h"
#include "pipeline/cluster/adopt.h"
#include "pipeline/cluster/follower.h"
#include "pipeline/query/views.h"

#include <stdlib.h>

enum {
	/* What was refused may have clashed, or be waiting for a commit. It gets a moment. */
	WANT_PAUSE_MS = 200,
	JOIN_PAUSE_MS = 5000,
	LISTED_DIFFERENCES = 100,
};

static struct tp_order *make_order(const struct tp_order *like, size_t room)
{
	struct tp_order *order = tp_allocate(1, sizeof(*order) + room);

	*order = *like;
	return order;
}

static void order_all(const struct tp_pipeline *pipeline, const struct tp_order *like)
{
	for (unsigned core = 0; core < pipeline->slow_count; core++)
		rte_ring_sp_enqueue(pipeline->slow[core]->follower->orders, make_order(like, 0));
}

bool tp_receiver_is_congested(const struct tp_pipeline *pipeline)
{
	for (unsigned core = 0; core < pipeline->slow_count; core++)
		if (rte_ring_full(pipeline->slow[core]->follower->orders))
			return true;
	return false;
}

void tp_receiver_join(struct tp_receiver *receiver, const struct tp_dialogue *dialogue, bool audits)
{
	receiver->phase = TP_JOINING;
	receiver->audits = audits;
	receiver->joined_ms = dialogue->now_ms;
	tp_dialogue_say(
		dialogue, TP_MESSAGE_JOIN,
		(struct tp_note){.serial = ++receiver->serial, .continues = receiver->is_fed});
}

void tp_receiver_stop(struct tp_receiver *receiver)
{
	receiver->phase = TP_APART;
	receiver->is_fed = receiver->has_table = receiver->audits = false;
	receiver->mark.mark = 0;
	tp_store(receiver->in_step_until_ms, 0);
}

void tp_receiver_clear(struct tp_receiver *receiver)
{
	free(receiver->cores);
}

static void begin(struct tp_receiver *receiver, const struct tp_dialogue *dialogue,
		  struct tp_note note)
{
	bool continues = note.continues && receiver->is_fed;

	if (!continues) {
		free(receiver->cores);
		receiver->slots = note.slots;
		receiver->cores = tp_allocate(note.slots + 1, 1);
		receiver->has_table = false;
	}
	receiver->phase = TP_RECEIVING;
	receiver->is_fed = true;
	order_all(dialogue->pipeline, &(struct tp_order){.kind = TP_ORDER_BEGIN,
							 .serial = note.serial,
							 .slots = continues ? 0 : note.slots,
							 .audits = receiver->audits});
}

void tp_receiver_hear(struct tp_receiver *receiver, const struct tp_dialogue *dialogue,
		      enum tp_message_kind kind, struct tp_note note)
{
	if (note.serial != receiver->serial)
		return;
	if (kind == TP_MESSAGE_BEGIN && receiver->phase == TP_JOINING && note.slots != 0) {
		begin(receiver, dialogue, note);
	} else if (kind == TP_MESSAGE_COMPLETE && receiver->phase == TP_RECEIVING) {
		receiver->phase = TP_FINISHING;
		order_all(dialogue->pipeline, &(struct tp_order){.kind = TP_ORDER_FINISH});
	} else if (kind == TP_MESSAGE_MARK && receiver->is_fed) {
		receiver->mark = note;
		tp_store(dialogue->counters->lag_ms, note.lag_ms);
		order_all(dialogue->pipeline,
			  &(struct tp_order){.kind = TP_ORDER_MARK, .mark = note.mark});
	}
}

/* A message's records, sorted by slow core. */
struct sorting {
	struct tp_order *orders[TP_MAX_CORES];
	enum tp_order_kind kind;
	size_t room;
};

static void give(struct sorting *sorting, unsigned core, struct tp_bytes record)
{
	struct tp_order **order = &sorting->orders[core];

	if (!*order)
		*order = make_order(&(struct tp_order){.kind = sorting->kind}, sorting->room);
	memcpy((*order)->records + (*order)->size, record.data, record.size);
	(*order)->size += record.size;
}

/* A session stays with the core that has it. The first core keeps all expectations. */
static unsigned core_for(const struct tp_pipeline *pipeline, const struct tp_record *record)
{
	if (!tp_record_has_replica(record) || pipeline->slow_count == 1)
		return 0;

	tp_session_id id = tp_adopt_find(pipeline, &record->replica);

	return id != 0 ? pipeline->table.wings[tp_wing_of(id, TP_TO_SERVER)].slow_core
		       : record->slot % pipeline->slow_count;
}

/* The core that had the slot must let go of it, if its session has ended or it goes to another. */
static void sort_by_slot(struct tp_receiver *receiver, struct sorting *sorting,
			 const struct tp_record *record, unsigned core, struct tp_bytes bytes)
{
	uint8_t *holder = &receiver->cores[record->slot], ended[TP_LARGEST_RECORD];
	unsigned before = *holder;

	*holder = record->kind == TP_RECORD_ENDED ? 0 : (uint8_t)(core + 1);
	if (before != 0 && before != *holder)
		give(sorting, before - 1,
		     (struct tp_bytes){ended, tp_record_write_end(record->slot, ended)});
	if (*holder != 0)
		give(sorting, core, bytes);
}

bool tp_receiver_take(struct tp_receiver *receiver, const struct tp_dialogue *dialogue,
		      enum tp_message_kind kind, struct tp_bytes records)
{
	const struct tp_pipeline *pipeline = dialogue->pipeline;
	bool follows = kind == TP_MESSAGE_RECORDS && receiver->is_fed, is_whole = true;
	/* A core gets at most one record for each, and an end is the shortest. */
	struct sorting sorting = {.kind = follows ? TP_ORDER_FOLLOW : TP_ORDER_MERGE,
				  .room = records.size};
	struct tp_record record;
	uint64_t count = 0;

	for (; records.size > 0; count++) {
		struct tp_bytes bytes = records;

		is_whole = tp_record_read(&records, &record) &&
			   (!follows || record.slot <= receiver->slots);
		if (!is_whole)
			break;
		bytes.size -= records.size;
		if (follows && (tp_record_has_replica(&record) || record.kind == TP_RECORD_ENDED))
			sort_by_slot(receiver, &sorting, &record, core_for(pipeline, &record),
				     bytes);
		else
			give(&sorting, core_for(pipeline, &record), bytes);
	}
	for (unsigned core = 0; core < pipeline->slow_count; core++)
		if (sorting.orders[core])
			rte_ring_sp_enqueue(pipeline->slow[core]->follower->orders,
					    sorting.orders[core]);
	tp_store(dialogue->counters->records_received,
		 dialogue->counters->records_received + count);
	return is_whole;
}

static json_t *difference_view(const struct tp_suspect *suspect)
{
	static const char *const kinds[] = {
		[TP_MISSING] = "missing", [TP_EXTRA] = "extra", [TP_DIFFERENT] = "different"};
	struct tp_endpoints ends;

	tp_tuple_to_endpoints(&suspect->arriving, &ends);

	json_t *view = json_pack("{ss so}", "kind", kinds[suspect->difference], "protocol",
				 tp_protocol_view(suspect->arriving.key.protocol));

	json_object_update_new(view, tp_endpoints_view(&ends));
	return view;
}

static json_t *audit_view(const struct tp_pipeline *pipeline)
{
	json_t *differences = json_array();
	uint64_t compared = 0, different = 0;

	for (unsigned core = 0; core < pipeline->slow_count; core++) {
		struct tp_follower *follower = pipeline->slow[core]->follower;

		compared += follower->audit.compared;
		different += follower->audit.different;
		for (unsigned i = 0;
		     i < follower->audit.count && json_array_size(differences) < LISTED_DIFFERENCES;
		     i++)
			json_array_append_new(differences,
					      difference_view(&follower->audit.suspects[i]));
	}
	return json_pack("{so so so}", "compared", tp_count_view(compared), "different",
			 tp_count_view(different), "differences", differences);
}

static void ask_again(struct tp_receiver *receiver, const struct tp_dialogue *dialogue)
{
	uint32_t slots[1024];
	unsigned count;

	receiver->wanted_ms = dialogue->now_ms;
	for (unsigned core = 0; core < dialogue->pipeline->slow_count; core++) {
		struct tp_follower *follower = dialogue->pipeline->slow[core]->follower;

		for (unsigned left = rte_ring_count(follower->wanted); left > 0; left -= count) {
			count = rte_ring_sc_dequeue_burst_elem(
				follower->wanted, slots, sizeof(*slots),
				RTE_MIN(left, (unsigned)RTE_DIM(slots)), NULL);
			dialogue->send(dialogue->context, TP_MESSAGE_WANT,
				       (struct tp_bytes){(uint8_t *)slots, count * sizeof(*slots)});
		}
		if (tp_load(follower->wants_all) && receiver->phase == TP_FOLLOWING &&
		    dialogue->now_ms >= receiver->joined_ms + JOIN_PAUSE_MS) {
			tp_store(follower->wants_all, false);
			tp_receiver_join(receiver, dialogue, false);
		}
	}
}

json_t *tp_receiver_step(struct tp_receiver *receiver, const struct tp_dialogue *dialogue)
{
	bool is_marked = receiver->mark.mark != 0, is_finished = receiver->phase == TP_FINISHING;
	uint64_t refused = 0, refused_again = 0;
	json_t *audit = NULL;

	for (unsigned core = 0; core < dialogue->pipeline->slow_count; core++) {
		struct tp_follower *follower = dialogue->pipeline->slow[core]->follower;

		is_marked &= tp_observe(follower->marked) == receiver->mark.mark;
		is_finished &= tp_observe(follower->finished) == receiver->serial;
		refused += tp_load(follower->refused);
		refused_again += tp_load(follower->refused_again);
	}
	tp_store(dialogue->counters->records_refused, refused);
	if (refused_again != receiver->refused_again)
		tp_store(receiver->partial_until_ms, dialogue->now_ms + TP_IN_STEP_MS);
	receiver->refused_again = refused_again;
	if (is_finished) {
		audit = receiver->audits ? audit_view(dialogue->pipeline) : NULL;
		receiver->phase = TP_FOLLOWING;
		receiver->has_table = true;
		receiver->audits = false;
	}
	if (is_marked) {
		receiver->mark.continues = receiver->has_table;
		tp_dialogue_say(dialogue, TP_MESSAGE_ACK, receiver->mark);
		receiver->mark.mark = 0;
		tp_store(receiver->in_step_until_ms,
			 receiver->has_table ? dialogue->now_ms + TP_IN_STEP_MS : 0);
	}
	if (receiver->is_fed && dialogue->now_ms >= receiver->wanted_ms + WANT_PAUSE_MS)
		ask_again(receiver, dialogue);
	return audit;
}
