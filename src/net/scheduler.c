#include "net/scheduler.h"

#include "base/heap.h"
#include "base/limits.h"
#include "net/cache.h"
#include "net/codel.h"

#include <stdlib.h>

#include <rte_cycles.h>

enum {
	CLASSES = 2 * TP_SCHEDULER_ROOM,
	QUEUES = 8 * TP_SCHEDULER_ROOM,
	QUANTUM = 1500, /* Bytes in a turn. */
	SHORT_CLASS = 64, /* Packets. Up to so many are taken even if the oldest must go. */
	SHORT_QUEUE = 4, /* Packets. None is dropped early from so few. */
	/* A round looks at every class and queue that waits, so rounds are spaced out. */
	ROUNDS_PER_MS = 10,
};

enum tier {
	GUARANTEED,
	LENT,
	TIERS,
	URGENT, /* It has no ranks of its own, and serves the first that is lent to. */
};

struct waiter {
	STAILQ_ENTRY(waiter) in_queue; /* Or among the free. */
	TAILQ_ENTRY(waiter) by_age;
	struct rte_mbuf *mbuf;
	struct queue *queue;
	uint64_t since;
	struct tp_place place;
};

/* `class` and the list that it is in mean something only while it has packets. */
struct queue {
	struct tp_cache_entry entry;
	TAILQ_ENTRY(queue) siblings;
	STAILQ_HEAD(, waiter) waiters;
	unsigned count;
	bool is_held;
	struct class *class;
	struct rte_meter_srtcm meter;
	struct tp_codel codel;
};

/* A class's place in the round of one tier. */
struct turn {
	TAILQ_ENTRY(turn) rivals;
	TAILQ_HEAD(turns, turn) * rank; /* NULL while it has none. */
	struct class *class;
	int credit;
};

struct class
{
	struct tp_cache_entry entry;
	struct turn turns[TIERS];
	TAILQ_HEAD(, queue) ready, held; /* By their own meters, in this round. */
	uint64_t round;
	unsigned count;
	struct link *link;
	struct rte_meter_trtcm meter;
	struct tp_class_terms terms;
};

struct link {
	LIST_ENTRY(link) busy;
	struct turns ranks[TIERS][TP_PRIORITIES];
	unsigned count;
	struct rte_meter_srtcm meter, urgent_meter;
	struct tp_link_terms terms;
};

struct tp_scheduler {
	struct tp_scheduler_sink sink;
	uint64_t cycles_per_ms, now, next_round, given;
	unsigned count, of_tenant[2 * TP_MAX_TENANTS + 1];
	struct tp_cache classes, queues;
	struct link *links;
	LIST_HEAD(, link) busy_links;
	STAILQ_HEAD(, waiter) free;
	TAILQ_HEAD(, waiter) by_age;
	struct waiter waiters[TP_SCHEDULER_ROOM];
};

/* Leaving */

static void leave_rank(struct turn *turn)
{
	if (turn->rank)
		TAILQ_REMOVE(turn->rank, turn, rivals);
	turn->rank = NULL;
}

static void leave(struct tp_scheduler *scheduler, struct queue *queue)
{
	struct class *class = queue->class;

	if (queue->is_held)
		TAILQ_REMOVE(&class->held, queue, siblings);
	else
		TAILQ_REMOVE(&class->ready, queue, siblings);
	queue->is_held = false;
	if (--queue->count > 0)
		TAILQ_INSERT_TAIL(&class->ready, queue, siblings);
	else
		tp_cache_rest(&scheduler->queues, &queue->entry);
	if (--class->count == 0) {
		leave_rank(&class->turns[GUARANTEED]);
		leave_rank(&class->turns[LENT]);
		tp_cache_rest(&scheduler->classes, &class->entry);
	}
	if (--class->link->count == 0)
		LIST_REMOVE(class->link, busy);
	scheduler->count--;
}

static void give_first(struct tp_scheduler *scheduler, struct queue *queue, bool is_due)
{
	struct waiter *waiter = STAILQ_FIRST(&queue->waiters);

	STAILQ_REMOVE_HEAD(&queue->waiters, in_queue);
	TAILQ_REMOVE(&scheduler->by_age, waiter, by_age);
	leave(scheduler, queue);
	scheduler->of_tenant[waiter->place.tenant]--;
	scheduler->given++;
	scheduler->sink.take(scheduler->sink.context, waiter->mbuf, &waiter->place, is_due);
	STAILQ_INSERT_HEAD(&scheduler->free, waiter, in_queue);
}

/* Joining */

static void wake_link(struct tp_scheduler *scheduler, struct link *link)
{
	for (enum tier tier = 0; tier < TIERS; tier++)
		for (unsigned priority = 0; priority < TP_PRIORITIES; priority++)
			TAILQ_INIT(&link->ranks[tier][priority]);
	LIST_INSERT_HEAD(&scheduler->busy_links, link, busy);
}

/* Also for a class whose terms have changed while it waits. */
static void take_ranks(struct class *class)
{
	for (enum tier tier = class->terms.has_guarantee ? GUARANTEED : LENT; tier < TIERS;
	     tier++) {
		struct turns *rank = &class->link->ranks[tier][class->terms.priority];
		struct turn *turn = &class->turns[tier];

		if (turn->rank == rank)
			continue;
		leave_rank(turn);
		*turn = (struct turn){.rank = rank, .class = class, .credit = QUANTUM};
		TAILQ_INSERT_TAIL(rank, turn, rivals);
	}
}

static void join(struct tp_scheduler *scheduler, struct link *link, struct class *class,
		 struct queue *queue)
{
	scheduler->count++;
	if (link->count++ == 0)
		wake_link(scheduler, link);
	if (class->count++ == 0) {
		tp_cache_wake(&scheduler->classes, &class->entry);
		TAILQ_INIT(&class->ready);
		TAILQ_INIT(&class->held);
		class->link = link;
	}
	take_ranks(class);
	if (queue->count++ == 0) {
		tp_cache_wake(&scheduler->queues, &queue->entry);
		STAILQ_INIT(&queue->waiters);
		TAILQ_INSERT_TAIL(&class->ready, queue, siblings);
		queue->class = class;
		queue->is_held = false;
	}
}

/* Meters start full. */
static struct class *class_at(struct tp_scheduler *scheduler, const struct tp_place *place,
			      const struct tp_class_terms *terms, uint64_t now)
{
	bool is_new;
	struct class *class =
		tp_cache_find(&scheduler->classes, place->link, place->class, &is_new);

	class->terms = *terms;
	if (is_new)
		class->meter =
			(struct rte_meter_trtcm){now, now, terms->rates.cbs, terms->rates.pbs};
	return class;
}

static struct queue *queue_at(struct tp_scheduler *scheduler, const struct tp_place *place,
			      const struct tp_class_terms *terms, uint64_t now)
{
	bool is_new;
	struct queue *queue =
		tp_cache_find(&scheduler->queues, (uint64_t)place->link << 32 | place->class,
			      terms->tells_sources_apart ? place->source : 0, &is_new);

	if (is_new)
		queue->meter = (struct rte_meter_srtcm){.time = now, .tc = terms->per_source.cbs};
	return queue;
}

/* Each gets about as much as it leaves free. So there is room for a quiet source beside busy ones,
 * and for a quiet class, and for all others beside one tenant. */
static bool make_room(struct tp_scheduler *scheduler, const struct tp_place *place,
		      const struct class *class, const struct queue *queue)
{
	unsigned left = TP_SCHEDULER_ROOM - scheduler->count;

	if (place->tenant != 0 && scheduler->of_tenant[place->tenant] >= left)
		return false;
	if (class->count >= SHORT_CLASS)
		return class->count + queue->count < 2 * left;
	if (left == 0)
		give_first(scheduler, TAILQ_FIRST(&scheduler->by_age)->queue, false);
	return true;
}

bool tp_scheduler_add(struct tp_scheduler *scheduler, struct rte_mbuf *mbuf,
		      const struct tp_place *place, const struct tp_link_terms *link_terms,
		      const struct tp_class_terms *class_terms, uint64_t now)
{
	struct link *link = &scheduler->links[place->link];
	struct class *class = class_at(scheduler, place, class_terms, now);
	struct queue *queue = queue_at(scheduler, place, class_terms, now);

	if (!make_room(scheduler, place, class, queue))
		return false;

	struct waiter *waiter = STAILQ_FIRST(&scheduler->free);

	scheduler->of_tenant[place->tenant]++;
	if (link->meter.time == 0)
		link->meter = link->urgent_meter =
			(struct rte_meter_srtcm){.time = now, .tc = link_terms->rate.cbs};
	link->terms = *link_terms;
	if (scheduler->count == 0)
		scheduler->next_round = 0;
	join(scheduler, link, class, queue);
	STAILQ_REMOVE_HEAD(&scheduler->free, in_queue);
	*waiter = (struct waiter){.mbuf = mbuf, .queue = queue, .since = now, .place = *place};
	STAILQ_INSERT_TAIL(&queue->waiters, waiter, in_queue);
	TAILQ_INSERT_TAIL(&scheduler->by_age, waiter, by_age);
	return true;
}

/* Serving. A meter is tried on a copy, which is kept once all have allowed the packet. */

static bool allows(struct rte_meter_srtcm *meter, struct rte_meter_srtcm_profile *terms,
		   const struct waiter *waiter, uint64_t now)
{
	uint32_t size = (uint32_t)RTE_MIN((uint64_t)waiter->place.size, terms->cbs);

	return rte_meter_srtcm_color_blind_check(meter, terms, now, size) == RTE_COLOR_GREEN;
}

static struct queue *next_queue(struct class *class, uint64_t now, struct rte_meter_srtcm *meter)
{
	struct queue *queue;

	while (class->round != now && (queue = TAILQ_FIRST(&class->held))) {
		TAILQ_REMOVE(&class->held, queue, siblings);
		TAILQ_INSERT_TAIL(&class->ready, queue, siblings);
		queue->is_held = false;
	}
	class->round = now;
	while ((queue = TAILQ_FIRST(&class->ready))) {
		*meter = queue->meter;
		if (allows(meter, &class->terms.per_source, STAILQ_FIRST(&queue->waiters), now))
			break;
		TAILQ_REMOVE(&class->ready, queue, siblings);
		TAILQ_INSERT_TAIL(&class->held, queue, siblings);
		queue->is_held = true;
	}
	return queue;
}

static bool drops_early(const struct tp_scheduler *scheduler, struct queue *queue)
{
	uint64_t delay = scheduler->now - STAILQ_FIRST(&queue->waiters)->since;

	return tp_codel_drops(&queue->codel,
			      delay > TP_CODEL_TARGET_MS * scheduler->cycles_per_ms &&
				      queue->count > SHORT_QUEUE,
			      scheduler->now, TP_CODEL_INTERVAL_MS * scheduler->cycles_per_ms);
}

enum outcome {
	SERVED,
	CLASS_MUST_WAIT,
	LINK_MUST_WAIT,
};

static enum outcome serve_one(struct tp_scheduler *scheduler, struct turn *turn, enum tier tier)
{
	struct class *class = turn->class;
	struct rte_meter_srtcm source_meter, link_meter = class->link->meter;
	struct rte_meter_srtcm urgent_meter = class->link->urgent_meter;
	struct rte_meter_trtcm class_meter = class->meter;
	struct queue *queue = next_queue(class, scheduler->now, &source_meter);

	if (!queue)
		return CLASS_MUST_WAIT;

	const struct waiter *waiter = STAILQ_FIRST(&queue->waiters);
	enum rte_color color = rte_meter_trtcm_color_blind_check(
		&class_meter, &class->terms.rates, scheduler->now,
		RTE_MIN(waiter->place.size, (uint16_t)TP_MAX_MTU));

	if (color == RTE_COLOR_RED || (tier == GUARANTEED && color != RTE_COLOR_GREEN))
		return CLASS_MUST_WAIT;
	if (tier == URGENT &&
	    !allows(&urgent_meter, &class->link->terms.urgent, waiter, scheduler->now))
		return CLASS_MUST_WAIT;
	if (!allows(&link_meter, &class->link->terms.rate, waiter, scheduler->now))
		return LINK_MUST_WAIT;

	bool is_due = !drops_early(scheduler, queue);

	if (is_due) {
		queue->meter = source_meter;
		class->meter = class_meter;
		class->link->meter = link_meter;
		class->link->urgent_meter = urgent_meter;
		turn->credit -= waiter->place.size;
	}
	give_first(scheduler, queue, is_due);
	return SERVED;
}

/* False means that the link has no more to give. Those that must wait keep their places. */
static bool serve_rank(struct tp_scheduler *scheduler, struct turns *rank, enum tier tier)
{
	struct turns waiting = TAILQ_HEAD_INITIALIZER(waiting);
	enum outcome outcome = SERVED;
	struct turn *turn;

	while (outcome != LINK_MUST_WAIT && (turn = TAILQ_FIRST(rank))) {
		if (turn->credit <= 0) {
			turn->credit += QUANTUM;
			TAILQ_REMOVE(rank, turn, rivals);
			TAILQ_INSERT_TAIL(rank, turn, rivals);
		} else if ((outcome = serve_one(scheduler, turn, tier)) == CLASS_MUST_WAIT) {
			TAILQ_REMOVE(rank, turn, rivals);
			TAILQ_INSERT_TAIL(&waiting, turn, rivals);
		}
	}
	TAILQ_CONCAT(&waiting, rank, rivals);
	TAILQ_CONCAT(rank, &waiting, rivals);
	return outcome != LINK_MUST_WAIT;
}

static void serve_link(struct tp_scheduler *scheduler, struct link *link)
{
	if (!serve_rank(scheduler, &link->ranks[LENT][0], URGENT))
		return;
	for (enum tier tier = 0; tier < TIERS; tier++)
		for (unsigned priority = 0; priority < TP_PRIORITIES; priority++)
			if (!TAILQ_EMPTY(&link->ranks[tier][priority]) &&
			    !serve_rank(scheduler, &link->ranks[tier][priority], tier))
				return;
}

/* A class that others starve would keep its share of the room for ever. */
static void drop_stale(struct tp_scheduler *scheduler)
{
	for (struct waiter *oldest;
	     (oldest = TAILQ_FIRST(&scheduler->by_age)) &&
	     scheduler->now - oldest->since > TP_LONGEST_QUEUEING_MS * scheduler->cycles_per_ms;)
		give_first(scheduler, oldest->queue, false);
}

bool tp_scheduler_serve(struct tp_scheduler *scheduler, uint64_t now)
{
	uint64_t given_before = scheduler->given;

	if (scheduler->count == 0 || now < scheduler->next_round)
		return false;
	scheduler->now = now;
	scheduler->next_round = now + scheduler->cycles_per_ms / ROUNDS_PER_MS;
	drop_stale(scheduler);
	for (struct link *link = LIST_FIRST(&scheduler->busy_links), *next; link; link = next) {
		next = LIST_NEXT(link, busy);
		serve_link(scheduler, link);
	}
	return scheduler->given != given_before;
}

struct tp_scheduler *tp_scheduler_create(uint64_t seed, struct tp_scheduler_sink sink)
{
	struct tp_scheduler *scheduler = tp_allocate_lines(sizeof(*scheduler));

	scheduler->sink = sink;
	scheduler->cycles_per_ms = rte_get_tsc_hz() / MS_PER_S;
	scheduler->links = tp_allocate(TP_INTERFACE_IDS, sizeof(*scheduler->links));
	tp_cache_init(&scheduler->classes, CLASSES, sizeof(struct class), seed);
	tp_cache_init(&scheduler->queues, QUEUES, sizeof(struct queue), seed);
	STAILQ_INIT(&scheduler->free);
	TAILQ_INIT(&scheduler->by_age);
	for (unsigned i = 0; i < TP_SCHEDULER_ROOM; i++)
		STAILQ_INSERT_TAIL(&scheduler->free, &scheduler->waiters[i], in_queue);
	return scheduler;
}

void tp_scheduler_destroy(struct tp_scheduler *scheduler)
{
	for (struct waiter *waiter = TAILQ_FIRST(&scheduler->by_age); waiter;
	     waiter = TAILQ_NEXT(waiter, by_age))
		rte_pktmbuf_free(waiter->mbuf);
	tp_cache_clear(&scheduler->classes);
	tp_cache_clear(&scheduler->queues);
	free(scheduler->links);
	free(scheduler);
}
