#include "pipeline/slow.h"

#include "base/heap.h"
#include "pipeline/bridge/flood.h"
#include "pipeline/bridge/member.h"
#include "pipeline/cluster/member.h"
#include "pipeline/cluster/recovery.h"
#include "pipeline/emit.h"
#include "pipeline/expiry.h"
#include "pipeline/first_packet.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/host.h"
#include "pipeline/host/outbound.h"
#include "pipeline/lifecycle.h"
#include "pipeline/screen/alarm.h"
#include "pipeline/screen/opening.h"
#include "pipeline/session_packet.h"
#include "pipeline/steps.h"
#include "pipeline/sweep.h"
#include "pipeline/tunnel/post.h"

#include <stdlib.h>

enum {
	PROBES_PER_TURN = 16,
};

struct job {
	struct tp_findings *found;
	uint64_t reply_hash;
	bool is_decided;
	struct tp_decision decision;
};

/* False means that the packet has been dropped. */
static TP_RARE bool find_again(struct tp_slow *core, struct rte_mbuf *mbuf)
{
	struct tp_findings *found = tp_findings_of(mbuf);
	enum tp_drop verdict = tp_step_parse_again(&core->role, mbuf, &found->packet);

	if (verdict != TP_PASS) {
		tp_emit_drop(core, mbuf, verdict);
		return false;
	}
	found->hash = tp_table_hash(&core->role.pipeline->table, &found->packet.tuple);
	return true;
}

/* False means that the packet needs nothing more. */
static bool begin(struct tp_slow *core, struct rte_mbuf *mbuf, struct job *job)
{
	struct tp_packet *packet = &tp_findings_of(mbuf)->packet;

	job->found = tp_findings_of(mbuf);
	job->is_decided = false;
	if (unlikely(job->found->epoch != core->role.snapshot->epoch) && !find_again(core, mbuf))
		return false;
	rte_prefetch0(packet->network);
	if (unlikely(core->role.snapshot->bridged_ports >> mbuf->port & 1) &&
	    !tp_bridge_learn(&core->role, packet)) {
		tp_emit_drop(core, mbuf, TP_DROP_BAD_ADDRESS);
		return false;
	}
	if (likely(!(packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND))))
		return true;
	if (packet->ingress->bridge)
		tp_bridge_pass(core, packet);
	else
		tp_host_discovery(core, packet);
	return false;
}

/* False means that the packet is on a bridge, and has no one member to go to. */
static bool decide(struct tp_slow *core, struct job *job)
{
	const struct tp_packet *packet = &job->found->packet;
	const struct tp_interface *ingress = packet->ingress;

	if (job->is_decided)
		return true;
	if (likely(!ingress->bridge)) {
		tp_decide_on_packet(core->role.snapshot, packet, &job->decision);
		return job->is_decided = true;
	}

	const struct tp_interface *egress = tp_bridge_way_of_flow(&core->role, packet);
	struct tp_occasion occasion = tp_occasion_of(packet);

	if (egress)
		tp_decide_across(core->role.snapshot, ingress, egress, &packet->tuple, &occasion,
				 &job->decision);
	return job->is_decided = egress != NULL;
}

static TP_INLINE_CALLEES void prefetch_lists(const struct tp_lists *lists, const struct job *jobs,
					     const struct job *end)
{
	for (const struct job *job = jobs; job < end; job++) {
		struct tp_endpoints ends;

		if (job->found->wing != 0)
			continue;
		tp_tuple_to_endpoints(&job->found->packet.tuple, &ends);
		tp_lists_prefetch(lists, ends.source);
		tp_lists_prefetch(lists, ends.destination);
	}
}

/* Prefetches the packet's session, or finds the bucket that a new one's replies will need. */
static void look_ahead(struct tp_slow *core, struct job *job)
{
	const struct tp_table *table = &core->role.pipeline->table;
	tp_wing_id wing = job->found->wing;

	if (wing != 0) {
		rte_prefetch0(&table->wings[wing]);
		rte_prefetch0(&table->wings[wing ^ 1]);
		rte_prefetch0(&table->sessions[tp_session_of(wing)]);
		return;
	}
	if (!decide(core, job))
		return;
	if (job->decision.ingress->screens != 0)
		tp_screen_prefetch(&core->role, &job->decision);
	job->reply_hash = job->found->hash;
	if (job->decision.verdict == TP_PASS && !job->decision.is_for_host) {
		struct tp_tuple reply = {0};

		tp_decision_reply(&job->decision, &reply);
		job->reply_hash = tp_table_hash(table, &reply);
	}
}

static void prefetch_buckets(const struct tp_table *table, const struct job *job)
{
	if (job->is_decided) {
		rte_prefetch0(tp_table_home(table, job->found->hash));
		rte_prefetch0(tp_table_home(table, job->reply_hash));
	}
}

/* The guess may be older than a grace period, so it has no key to read until it is seen live. */
static tp_wing_id wing_of(const struct tp_table *table, const struct tp_findings *found)
{
	if (tp_observe(table->sessions[tp_session_of(found->wing)].opened_ms) != 0 &&
	    tp_wing_has_key(table, found->wing, &found->packet.tuple))
		return found->wing;
	return tp_table_find(table, &found->packet.tuple, found->hash);
}

static void finish(struct tp_slow *core, struct job *job)
{
	struct tp_packet *packet = &job->found->packet;
	tp_wing_id wing = wing_of(&core->role.pipeline->table, job->found);

	if (wing != 0 && tp_session_packet(core, packet, wing))
		return;
	if (unlikely(tp_arrival_is_possible(&core->role)) &&
	    tp_arrival_receive(core, packet, job->found->hash))
		return;
	if (decide(core, job))
		tp_first_packet(core, packet, job->found->hash, &job->decision);
	else
		tp_bridge_flood(core, packet);
}

static TP_INLINE_CALLEES void serve(struct tp_slow *core, struct rte_mbuf **mbufs, unsigned count)
{
	struct job jobs[TP_BURST], *end = jobs, *job;

	for (unsigned i = 0; i < count; i++) {
		rte_prefetch0(mbufs[i]);
		rte_prefetch0(tp_ticket_of(mbufs[i]));
		rte_prefetch0(tp_findings_of(mbufs[i]));
		rte_prefetch0(&tp_findings_of(mbufs[i])->epoch);
	}
	for (unsigned i = 0; i < count; i++)
		end += begin(core, mbufs[i], end);
	if (tp_lists_may_be_large(&core->role.snapshot->lists))
		prefetch_lists(&core->role.snapshot->lists, jobs, end);
	for (job = jobs; job < end; job++)
		look_ahead(core, job);
	for (job = jobs; job < end; job++)
		prefetch_buckets(&core->role.pipeline->table, job);
	for (job = jobs; job < end; job++)
		finish(core, job);
	tp_emit_flush(core);
}

/* Fresh packets are taken first and served last, so every known packet that was sent before them
 * is served before them. */
static bool serve_link(struct tp_slow *core, const struct tp_rings *rings, bool take_new)
{
	struct rte_mbuf *fresh[TP_BURST], *known[TP_BURST];
	unsigned fresh_count =
		take_new ? rte_ring_sc_dequeue_burst(rings->fresh, (void **)fresh, TP_BURST, NULL)
			 : 0;
	unsigned known_count = rte_ring_count(rings->known);

	for (unsigned left = known_count, count; left > 0; left -= count) {
		count = rte_ring_sc_dequeue_burst(rings->known, (void **)known,
						  RTE_MIN(left, (unsigned)TP_BURST), NULL);
		serve(core, known, count);
	}
	if (fresh_count > 0)
		serve(core, fresh, fresh_count);
	return known_count + fresh_count > 0;
}

/* A commit may have given the packet's session another next hop meanwhile. */
static void give_up(struct tp_slow *core, struct job *job, tp_hop_id hop)
{
	const struct tp_table *table = &core->role.pipeline->table;
	tp_wing_id wing = wing_of(table, job->found);

	if (wing != 0 && tp_load(table->wings[wing].hop) != hop) {
		finish(core, job);
		return;
	}
	if (wing != 0 && table->wings[wing].slow_core == core->role.index)
		tp_session_end_if_unused(core, tp_session_of(wing));
	tp_emit_refusal(core, &job->found->packet, TP_DROP_NEIGHBOR_UNREACHABLE, 0);
}

/* A packet is held before anything is done to it, so it can start over. */
static bool release_held(struct tp_slow *core)
{
	struct tp_neighbors *neighbors = core->role.pipeline->neighbors;
	struct tp_held due[TP_HOLD_CAPACITY];
	unsigned count = tp_hold_take_due(&core->hold, neighbors, core->role.now_ms, due);

	for (unsigned i = 0; i < count; i++) {
		struct job job = {.found = tp_findings_of(due[i].mbuf)};

		if (find_again(core, due[i].mbuf)) {
			if (due[i].expired)
				give_up(core, &job, due[i].hop);
			else
				finish(core, &job);
		}
		tp_neighbors_release(neighbors, core->holder, due[i].hop);
	}
	return count > 0;
}

static TP_RARE bool release_detained(struct tp_slow *core)
{
	struct rte_mbuf *mbufs[TP_MOST_DETAINED];
	unsigned count = tp_take_detained(core, mbufs);

	for (unsigned i = 0; i < count; i++)
		if (find_again(core, mbufs[i]))
			finish(core, &(struct job){.found = tp_findings_of(mbufs[i])});
	return count > 0;
}

static void tend_neighbors(struct tp_slow *core)
{
	struct tp_neighbor_probe probes[PROBES_PER_TURN];
	unsigned count = tp_neighbors_tend(core->role.pipeline->neighbors, core->role.now_ms,
					   probes, PROBES_PER_TURN);

	for (unsigned i = 0; i < count; i++)
		tp_host_probe(core, &probes[i]);
}

bool tp_slow_turn(struct tp_slow *core, uint64_t now_ms, bool take_new)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	bool time_has_passed = now_ms != core->role.now_ms, busy = false;

	core->role.now_ms = now_ms;
	core->role.snapshot = tp_observe(pipeline->snapshot);
	if (time_has_passed || core->has_timers_due)
		busy = core->has_timers_due = tp_expire_sessions(core);
	if (time_has_passed && core->role.index == 0) {
		tend_neighbors(core);
		tp_moves_announce(core);
		tp_alarms_report(&core->role, &core->alarm_cursor);
	}
	if (core->sweep.number != tp_observe(pipeline->sweep.number)) {
		tp_sweep_step(core);
		busy = true;
	}
	if (unlikely(core->follower))
		busy |= tp_cluster_turn(core, time_has_passed);
	if (unlikely(tp_load(pipeline->host)) && core->role.index == 0)
		busy |= tp_host_send(core);
	if (unlikely(core->role.snapshot->tunnels) && core->role.index == 0)
		busy |= tp_post_deliver(core);
	busy |= tp_keeper_recycle(&core->keeper);
	for (unsigned i = 0; i < pipeline->express_count; i++)
		busy |= serve_link(core, &core->links[i].rings, take_new);
	if (core->hold.count > 0 && (time_has_passed || core->has_learned))
		busy |= release_held(core);
	if (unlikely(core->follower) && core->follower->detained_count > 0 && time_has_passed)
		busy |= release_detained(core);
	core->has_learned = false;
	tp_emit_flush(core);
	return busy;
}

struct tp_slow *tp_slow_create(struct tp_role role, unsigned node)
{
	struct tp_slow *core = tp_memory_map(sizeof(*core), tp_node_alone(node));

	if (!core)
		return NULL;

	core->role = role;
	tp_role_equip(&core->role);
	core->policy_uses = tp_allocate(TP_POLICY_IDS, sizeof(*core->policy_uses));
	core->holder = TP_HOUSEKEEPING_HOLDER + 1 + role.index;
	core->keeper.table = &role.pipeline->table;
	core->keeper.readers = role.pipeline->readers;
	return core;
}

void tp_slow_connect(struct tp_slow *core)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;

	for (unsigned i = 0; i < pipeline->express_count; i++) {
		struct tp_express *express = pipeline->express[i];

		core->links[i].rings = express->links[core->role.index].rings;
		if (express->role.core == core->role.core) {
			express->own_keeper = &core->keeper;
			express->own_slow_core = core->role.index;
		}
	}
}

void tp_slow_destroy(struct tp_slow *core)
{
	if (!core)
		return;
	for (unsigned i = 0; i < core->hold.count; i++)
		rte_pktmbuf_free(core->hold.held[i].mbuf);
	free(core->policy_uses);
	tp_role_clear(&core->role);
	tp_memory_unmap(core, sizeof(*core));
}
