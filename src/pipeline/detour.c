#include "pipeline/detour.h"

#include "pipeline/host/inbound.h"
#include "pipeline/host/services.h"
#include "pipeline/outbox.h"
#include "pipeline/screen/arrival.h"
#include "pipeline/steps.h"
#include "pipeline/tunnel/inbound.h"
#include "runtime/objects.h"

enum {
	/* Longer than a full lane takes. Then a packet follows the others instead, as do all of its
	 * slot for the rest of the period: one of those away is waiting for a next hop. */
	MAX_WAIT_MS = 20,
	GIVE_UP_PERIOD_MS = 256,
};

static uint16_t period_of(uint64_t now_ms)
{
	return (uint16_t)(now_ms / GIVE_UP_PERIOD_MS) | 0x8000;
}

static void drop_fragment(void *core, struct rte_mbuf *mbuf, enum tp_drop reason)
{
	tp_express_drop(core, mbuf, reason);
}

/* The limits on packets away leave room in the ring. */
static void send_batch(struct tp_batch *batch, struct rte_ring *ring)
{
	if (batch->count > 0)
		rte_ring_sp_enqueue_bulk(ring, (void **)batch->mbufs, batch->count, NULL);
	batch->count = 0;
}

/* A flow's known packets can precede its fresh ones, but never follow them: see tp_slow_turn. */
static void flush_link(struct tp_link *link)
{
	send_batch(&link->known, link->rings.known);
	send_batch(&link->fresh, link->rings.fresh);
}

void tp_detour_flush(struct tp_express *core)
{
	for (unsigned i = 0; i < core->link_count; i++)
		flush_link(&core->links[i]);
	core->has_departures = false;
}

static void count_away(struct tp_link *link, struct rte_mbuf *mbuf, int sign)
{
	const struct tp_ticket *ticket = tp_ticket_of(mbuf);
	int change = sign * (int)tp_ticket_weight(mbuf);
	struct tp_away_slot *slot = &link->slots[ticket->slot];

	link->away += change;
	link->in_lane[ticket->lane] += change;
	tp_shares_add(&link->shares[ticket->lane], ticket->claimant, change);
	if (ticket->lane != TP_LANE_DISCOVERY)
		slot->away += change;
	if (ticket->lane == TP_LANE_FRESH)
		slot->fresh += change;
}

static bool is_within_share(const struct tp_link *link, struct rte_mbuf *mbuf, enum tp_lane lane,
			    unsigned limit)
{
	return tp_shares_admit(&link->shares[lane], tp_ticket_of(mbuf)->claimant,
			       link->in_lane[lane] + tp_ticket_weight(mbuf), limit);
}

/* The fresh lane is shared out among new flows. What follows one of those needs only the room. */
static bool has_room(const struct tp_link *link, struct rte_mbuf *mbuf, enum tp_lane lane)
{
	if (lane == TP_LANE_FRESH)
		return link->in_lane[lane] + tp_ticket_weight(mbuf) <= TP_FRESH_LIMIT;
	return is_within_share(link, mbuf, lane,
			       lane == TP_LANE_KNOWN     ? TP_KNOWN_LIMIT
			       : lane == TP_LANE_ROUTING ? TP_ROUTING_LIMIT
							 : TP_DISCOVERY_LIMIT);
}

static void send_away(struct tp_express *core, struct tp_link *link, struct rte_mbuf *mbuf,
		      enum tp_lane lane)
{
	struct tp_ticket *ticket = tp_ticket_of(mbuf);
	struct tp_batch *batch = lane == TP_LANE_FRESH ? &link->fresh : &link->known;

	if (!has_room(link, mbuf, lane)) {
		tp_express_drop(core, mbuf, TP_DROP_QUEUE_FULL);
		return;
	}
	ticket->lane = lane;
	ticket->origin = (uint8_t)core->role.index;
	count_away(link, mbuf, +1);
	if (batch->count == TP_BURST)
		flush_link(link);
	batch->mbufs[batch->count++] = mbuf;
	core->has_departures = true;
}

static TP_RARE void hand_over(struct tp_express *core, struct rte_mbuf *mbuf, unsigned to)
{
	struct tp_handover *handover =
		&core->role.pipeline->express[to]->handovers[core->role.index];
	unsigned given = handover->given + tp_ticket_weight(mbuf);

	if (given - tp_observe(handover->taken) >= TP_HANDOVER_RING) {
		tp_express_drop(core, mbuf, TP_DROP_QUEUE_FULL);
		return;
	}
	handover->given = given;
	rte_ring_sp_enqueue(handover->ring, mbuf);
}

/* One of `count`, and the same from either end of a flow without NAT. */
static unsigned choice_for(const struct tp_tuple *tuple, unsigned count)
{
	const struct tp_ends *ends = &tuple->key.ends;
	uint64_t mix = (uint64_t)(ends->source_port ^ ends->destination_port) << 32 |
		       (ends->source ^ ends->destination);

	if (count == 1)
		return 0;
	for (unsigned i = 0; tuple->key.kind & TP_KEY_IPV6 && i < RTE_DIM(tuple->ipv6.words); i++)
		mix ^= tuple->ipv6.words[i];
	return tp_hash_pick(tp_scatter(mix), count);
}

/* Returns whether the packet has been taken. */
static bool wait_if(struct tp_express *core, struct rte_mbuf *mbuf, struct tp_away_slot *slot,
		    bool is_worth_it)
{
	is_worth_it = is_worth_it && slot->gave_up != period_of(core->role.now_ms);
	if (tp_ticket_of(mbuf)->has_waited || (!is_worth_it && slot->waiting == 0))
		return false;
	if (core->waiter_weight + tp_ticket_weight(mbuf) > TP_WAITING_ROOM) {
		if (slot->waiting > 0)
			tp_express_drop(core, mbuf, TP_DROP_QUEUE_FULL);
		return slot->waiting > 0;
	}
	tp_ticket_of(mbuf)->has_waited = true;
	slot->waiting++;
	core->waiter_weight += tp_ticket_weight(mbuf);
	core->waiters[core->waiter_count++] =
		(struct tp_waiter){mbuf, slot, core->role.now_ms + MAX_WAIT_MS};
	return true;
}

static struct tp_link *opener_for(struct tp_express *core, const struct tp_packet *packet)
{
	return &core->links[core->openers[choice_for(&packet->tuple, core->opener_count)]];
}

static void detour_new_flow(struct tp_express *core, const struct tp_packet *packet)
{
	struct tp_link *link = opener_for(core, packet);

	if (!is_within_share(link, packet->mbuf, TP_LANE_FRESH, TP_NEW_FLOW_LIMIT))
		tp_express_drop(core, packet->mbuf, TP_DROP_NEW_FLOW_SHED);
	else if (!wait_if(core, packet->mbuf, &link->slots[tp_ticket_of(packet->mbuf)->slot],
			  false))
		send_away(core, link, packet->mbuf, TP_LANE_FRESH);
}

static bool is_new(const struct tp_wing *wing)
{
	return (tp_load(wing->owner) & TP_OWNER_NEW) == TP_OWNER_NEW;
}

/* If the other end's packet opened the session, and at another slow core, this end's first packets
 * are on a way of their own. This is that way while it may have any, and otherwise NULL. */
static struct tp_link *way_of_strays(struct tp_express *core, const struct tp_packet *packet,
				     const struct tp_wing *wing)
{
	if (!is_new(wing))
		return NULL;

	struct tp_link *opener = opener_for(core, packet);
	const struct tp_away_slot *slot = &opener->slots[tp_ticket_of(packet->mbuf)->slot];
	bool is_another = opener != &core->links[wing->slow_core];

	return is_another && (slot->fresh > 0 || slot->waiting > 0) ? opener : NULL;
}

/* Returns whether the packet has been taken. One that has been that way is ahead of those on it. */
static bool follow_strays(struct tp_express *core, struct rte_mbuf *mbuf, struct tp_link *way)
{
	const struct tp_ticket *ticket = tp_ticket_of(mbuf);
	struct tp_away_slot *slot = &way->slots[ticket->slot];

	if (ticket->is_retry || (ticket->has_waited && slot->fresh == 0))
		return false;
	if (!wait_if(core, mbuf, slot, true))
		send_away(core, way, mbuf, TP_LANE_FRESH);
	return true;
}

/* For a wing of this core. Returns what its `owner` is to say of the packets that are away. */
static unsigned follow_session(struct tp_express *core, const struct tp_packet *packet,
			       tp_wing_id id)
{
	const struct tp_wing *wing = &core->role.pipeline->table.wings[id];
	const struct tp_ticket *ticket = tp_ticket_of(packet->mbuf);
	struct tp_link *link = &core->links[wing->slow_core];
	struct tp_away_slot *slot = &link->slots[ticket->slot];
	bool could_go_express = packet->traits == 0 && tp_load(wing->flags) & TP_WING_EXPRESS;
	bool is_next = slot->away == 0 && (slot->waiting == 0 || ticket->has_waited);

	if (could_go_express && is_next && tp_express_forward(core, packet, id))
		return slot->waiting == 0 ? 0 : TP_OWNER_UNSETTLED;

	/* Only a new wing's own packets can be in the fresh lane; others do not concern it. */
	bool follows_fresh = is_new(wing) && slot->fresh > 0;

	if (!wait_if(core, packet->mbuf, slot,
		     follows_fresh || (could_go_express && slot->away > 0)))
		send_away(core, link, packet->mbuf, follows_fresh ? TP_LANE_FRESH : TP_LANE_KNOWN);
	return follows_fresh ? TP_OWNER_NEW : TP_OWNER_UNSETTLED;
}

static void detour_session(struct tp_express *core, const struct tp_packet *packet, tp_wing_id id)
{
	struct tp_wing *wing = &core->role.pipeline->table.wings[id];
	unsigned self = core->role.index, owner = tp_wing_claim(wing, self);

	if (owner != self) {
		hand_over(core, packet->mbuf, owner);
		return;
	}

	struct tp_link *strays = way_of_strays(core, packet, wing);

	if (strays && follow_strays(core, packet->mbuf, strays))
		return;

	unsigned away = follow_session(core, packet, id);

	tp_store(wing->owner, self | (strays ? TP_OWNER_NEW : away));
}

/* Most often nothing at all is away, and the slot need not be read. */
static bool is_clear(const struct tp_express *core, unsigned slow_core, uint64_t hash)
{
	const struct tp_link *link = &core->links[slow_core];
	const struct tp_away_slot *slot = &link->slots[tp_detour_slot(hash)];

	return (link->away == 0 && core->waiter_count == 0) ||
	       (slot->away == 0 && slot->waiting == 0);
}

TP_INLINE_CALLEES bool tp_detour_settle(struct tp_express *core, struct tp_wing *wing,
					uint64_t hash)
{
	if (tp_wing_claim(wing, core->role.index) != core->role.index ||
	    !is_clear(core, wing->slow_core, hash))
		return false;
	for (unsigned i = 0; is_new(wing) && i < core->opener_count; i++)
		if (core->openers[i] != wing->slow_core && !is_clear(core, core->openers[i], hash))
			return false;
	tp_store(wing->owner, core->role.index);
	return true;
}

/* An error only reads its session, so it needs neither the wing's core nor its place in the flow.
 */
static void detour_icmp_error(struct tp_express *core, const struct tp_packet *packet,
			      tp_wing_id id)
{
	if (id != 0)
		send_away(core, &core->links[core->role.pipeline->table.wings[id].slow_core],
			  packet->mbuf, TP_LANE_KNOWN);
	else if (packet->ingress->has_tap && tp_host_awaits(&core->role, packet))
		detour_new_flow(core, packet);
	else
		tp_express_drop(core, packet->mbuf, TP_DROP_ICMP_UNRELATED);
}

static bool is_routing_for_host(const struct tp_express *core, const struct tp_packet *packet)
{
	return unlikely(packet->ingress->has_tap || packet->ingress->bridge) &&
	       tp_is_routing_protocol(&packet->tuple) && tp_host_awaits(&core->role, packet);
}

/* Clients that have returned a cookie are not forged, so they count as a zone of their own. */
static struct tp_claimant claimant_of(const struct tp_express *core, const struct tp_packet *packet)
{
	struct tp_claimant claimant = tp_claimant_of(&core->role.pipeline->table.secret, packet);

	if (tp_ticket_of(packet->mbuf)->has_cookie)
		claimant.zone = ~claimant.zone;
	return claimant;
}

static void detour_datagram(struct tp_express *core, const struct tp_packet *packet, uint64_t hash,
			    tp_wing_id wing)
{
	struct tp_findings *findings = tp_findings_of(packet->mbuf);

	findings->hash = hash;
	findings->wing = wing;
	findings->epoch = core->role.snapshot->epoch;
	tp_ticket_of(packet->mbuf)->slot = tp_detour_slot(hash);
	tp_ticket_of(packet->mbuf)->claimant = claimant_of(core, packet);
	if (packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND))
		send_away(core, &core->links[0], packet->mbuf, TP_LANE_DISCOVERY);
	else if (packet->traits & TP_TRAIT_ICMP_ERROR)
		detour_icmp_error(core, packet, wing);
	else if (wing != 0)
		detour_session(core, packet, wing);
	else if (is_routing_for_host(core, packet))
		send_away(core, opener_for(core, packet), packet->mbuf, TP_LANE_ROUTING);
	else
		detour_new_flow(core, packet);
}

/* Finds a whole datagram's headers and wing anew. NULL means that it has been dropped. */
static struct tp_findings *find_again(struct tp_express *core, struct rte_mbuf *mbuf)
{
	const struct tp_table *table = &core->role.pipeline->table;
	struct tp_findings *found = tp_findings_of(mbuf);
	enum tp_drop verdict = tp_step_parse_again(&core->role, mbuf, &found->packet);

	if (verdict != TP_PASS) {
		tp_express_drop(core, mbuf, verdict);
		return NULL;
	}
	found->hash = tp_table_hash(table, &found->packet.tuple);
	found->wing = tp_table_find(table, &found->packet.tuple, found->hash);
	return found;
}

/* Starts over with a datagram that has been elsewhere. */
static TP_RARE void resume(struct tp_express *core, struct rte_mbuf *mbuf)
{
	const struct tp_findings *found = find_again(core, mbuf);

	if (found)
		detour_datagram(core, &found->packet, found->hash, found->wing);
}

/* Ports spread fragments by their addresses alone, so all of a datagram's come here. Joining them
 * here too keeps its place among the flow's other packets. */
static TP_RARE void reassemble(struct tp_express *core, const struct tp_packet *fragment)
{
	struct tp_pieces pieces;
	struct rte_mbuf *whole =
		tp_reassembly_add(core->reassembly, fragment, core->role.now_ms, &pieces);

	if (!whole)
		return;
	tp_ticket_of(whole)->pieces = pieces;

	struct tp_findings *found = find_again(core, whole);

	if (found && core->role.snapshot->tunnels && tp_tunnels_claim(core, &found->packet))
		return;
	if (found && tp_screen_datagram(core, &found->packet, found->wing))
		detour_datagram(core, &found->packet, found->hash, found->wing);
}

TP_INLINE_CALLEES void tp_detour(struct tp_express *core, const struct tp_packet *packet,
				 uint64_t hash, tp_wing_id wing)
{
	if (packet->traits & TP_TRAIT_FRAGMENT)
		reassemble(core, packet);
	else
		detour_datagram(core, packet, hash, wing);
}

static void take_back(struct tp_express *core, struct tp_link *link, struct rte_mbuf *mbuf)
{
	struct tp_ticket *ticket = tp_ticket_of(mbuf);

	if (ticket->lane != TP_LANE_NONE)
		count_away(link, mbuf, -1);
	if (ticket->outcome == TP_OUTCOME_TRANSMIT) {
		tp_outbox_put(core, mbuf->port, mbuf);
	} else if (ticket->outcome == TP_OUTCOME_FREE) {
		rte_pktmbuf_free(mbuf);
	} else {
		ticket->is_retry = ticket->has_waited = true;
		resume(core, mbuf);
	}
}

/* Takes all that is in the ring now, and no more. */
static bool collect_returns(struct tp_express *core, struct tp_link *link)
{
	struct rte_mbuf *mbufs[TP_BURST];
	unsigned total = rte_ring_count(link->rings.returns);

	for (unsigned left = total, count; left > 0; left -= count) {
		count = rte_ring_sc_dequeue_burst(link->rings.returns, (void **)mbufs,
						  RTE_MIN(left, (unsigned)TP_BURST), NULL);
		for (unsigned i = 0; i < count; i++)
			take_back(core, link, mbufs[i]);
	}
	return total > 0;
}

static bool collect_handovers(struct tp_express *core, struct tp_handover *handover)
{
	struct rte_mbuf *mbufs[TP_HANDOVER_RING];
	unsigned count =
		rte_ring_sc_dequeue_burst(handover->ring, (void **)mbufs, TP_HANDOVER_RING, NULL);

	for (unsigned i = 0; i < count; i++) {
		tp_publish(handover->taken, handover->taken + tp_ticket_weight(mbufs[i]));
		resume(core, mbufs[i]);
	}
	return count > 0;
}

/* All that may go are chosen before any goes, because each one changes its slot's counts. */
static bool release_waiters(struct tp_express *core)
{
	struct rte_mbuf *released[TP_WAITING_ROOM];
	unsigned count = 0, kept = 0;

	for (unsigned i = 0; i < core->waiter_count; i++) {
		struct tp_waiter waiter = core->waiters[i];

		if (waiter.slot->away == 0 || waiter.until_ms <= core->role.now_ms ||
		    waiter.slot->gave_up == period_of(core->role.now_ms)) {
			if (waiter.slot->away > 0)
				waiter.slot->gave_up = period_of(core->role.now_ms);
			waiter.slot->waiting--;
			core->waiter_weight -= tp_ticket_weight(waiter.mbuf);
			released[count++] = waiter.mbuf;
		} else {
			core->waiters[kept++] = waiter;
		}
	}
	core->waiter_count = kept;
	for (unsigned i = 0; i < count; i++)
		resume(core, released[i]);
	return count > 0;
}

bool tp_detour_collect(struct tp_express *core)
{
	bool busy = false, time_has_passed = core->expired_ms != core->role.now_ms;

	for (unsigned i = 0; i < core->link_count; i++)
		busy |= collect_returns(core, &core->links[i]);
	if (core->waiter_count > 0 && (busy || time_has_passed))
		busy |= release_waiters(core);
	for (unsigned i = 0; i < core->peer_count; i++)
		if (i != core->role.index)
			busy |= collect_handovers(core, &core->handovers[i]);
	if (time_has_passed && tp_reassembly_expire(core->reassembly, core->role.now_ms))
		return true;
	core->expired_ms = core->role.now_ms;
	return busy;
}

bool tp_detour_init(struct tp_express *core, const struct tp_core_plan *plan)
{
	unsigned node = plan->cores[core->role.core].node;
	bool complete = true;

	core->reassembly = tp_reassembly_create(&core->role.pipeline->table.secret,
						(struct tp_fragment_sink){drop_fragment, core});

	for (unsigned i = 0; i < core->link_count; i++) {
		struct tp_rings *rings = &core->links[i].rings;

		*rings = (struct tp_rings){tp_pipe_create(TP_AWAY_RING, node),
					   tp_pipe_create(TP_AWAY_RING, node),
					   tp_pipe_create(TP_RETURN_RING, node)};
		complete &= rings->known && rings->fresh && rings->returns;
	}
	core->opener_count = tp_cores_openers(plan, core->role.core, core->openers);
	core->peer_count = plan->express_count;
	for (unsigned i = 0; i < core->peer_count; i++)
		if (i != core->role.index)
			complete &= (core->handovers[i].ring =
					     tp_pipe_create(TP_HANDOVER_RING, node)) != NULL;
	return complete;
}

void tp_detour_clear(struct tp_express *core)
{
	for (unsigned i = 0; i < core->link_count; i++) {
		tp_ring_destroy(core->links[i].rings.known);
		tp_ring_destroy(core->links[i].rings.fresh);
		tp_ring_destroy(core->links[i].rings.returns);
	}
	for (unsigned i = 0; i < core->peer_count; i++)
		tp_ring_destroy(core->handovers[i].ring);
	for (unsigned i = 0; i < core->waiter_count; i++)
		rte_pktmbuf_free(core->waiters[i].mbuf);
	tp_reassembly_destroy(core->reassembly);
}
