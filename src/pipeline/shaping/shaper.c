#include "pipeline/shaping/shaper.h"

#include "base/heap.h"
#include "pipeline/outbox.h"
#include "pipeline/shaping/mark.h"
#include "pipeline/shaping/plan.h"
#include "pipeline/steps.h"
#include "proto/frame.h"

#include <stdlib.h>

#include <rte_cycles.h>

enum {
	CLASSES = TP_FIRST_POLICY_CLASS + TP_DIRECTIONS * TP_POLICY_IDS
};

struct tp_shaper {
	struct tp_express *core;
	struct tp_scheduler *scheduler;
	struct rte_ring *rings[TP_MAX_CORES]; /* From each other express core. */
	struct tp_shaped_use *links, *classes; /* The system backs only what is used of them. */
	/* Transmitting can bring new packets, which the scheduler cannot take while it serves. */
	unsigned due_count;
	struct rte_mbuf *due[TP_SCHEDULER_ROOM];
};

static uint64_t now_of(const struct tp_express *core)
{
	return core->cycles ?: core->role.now_ms * (rte_get_tsc_hz() / MS_PER_S);
}

static void drop(struct tp_shaper *shaper, struct rte_mbuf *mbuf, const struct tp_place *place)
{
	shaper->links[place->link].dropped++;
	shaper->classes[place->class].dropped++;
	tp_role_note_drop(&shaper->core->role, mbuf, place->port, TP_DROP_BANDWIDTH, 1);
	rte_pktmbuf_free(mbuf);
}

/* The mark is spent, so that what a tunnel makes of the packet is not shaped by it again. */
static void take_from_scheduler(void *context, struct rte_mbuf *mbuf, const struct tp_place *place,
				bool is_due)
{
	struct tp_shaper *shaper = context;
	const struct tp_role *role = &shaper->core->role;

	/* A bridged frame from a former master would draw its sender's traffic back here. */
	if (!is_due ||
	    (tp_is_standby(role->pipeline) && role->snapshot->interfaces[place->link].bridge)) {
		drop(shaper, mbuf, place);
		return;
	}
	tp_traffic_add(&shaper->links[place->link].sent, place->size);
	tp_traffic_add(&shaper->classes[place->class].sent, place->size);
	tp_mark_clear(mbuf);
	mbuf->port = place->port;
	shaper->due[shaper->due_count++] = mbuf;
}

struct assignment {
	struct tp_place place;
	const struct tp_shaped_link *link;
	const struct tp_class_terms *terms;
};

/* On a link inside the firewall, a frame's tag names the other end. */
static const struct tp_interface *sender_of(const struct tp_snapshot *snapshot, unsigned port,
					    struct tp_frame_header header)
{
	const struct tp_interface *named = snapshot->ports[port].by_vlan[tp_header_vlan(header)];
	const struct tp_interface_config *other =
		named && port == TP_LOOP_PORT ? named->config->other_end : NULL;

	return other ? tp_snapshot_interface(snapshot,
					     (size_t)(other - snapshot->config->interfaces))
		     : named;
}

/* False means that the frame need not queue. */
static bool assign(const struct tp_snapshot *snapshot, unsigned port, const struct rte_mbuf *mbuf,
		   struct assignment *out)
{
	const struct tp_shaping *shaping = snapshot->shaping;
	struct tp_frame_header header = tp_frame_header_of(rte_pktmbuf_mtod(mbuf, uint8_t *));
	const struct tp_interface *sender = sender_of(snapshot, port, header);

	out->link = shaping && sender ? shaping->links[sender->id] : NULL;
	if (!out->link)
		return false;

	struct tp_mark mark = tp_mark_of(mbuf);

	out->terms = mark.class < shaping->class_count ? shaping->classes[mark.class] : NULL;
	if (!out->terms && !out->link->is_limited)
		return false;
	if (mark.class == TP_OWN_CLASS)
		out->terms = &out->link->own;
	if (!out->terms) {
		out->terms = &shaping->usual;
		mark.class = TP_USUAL_CLASS;
	}
	out->place = (struct tp_place){mark.source,    mark.class,
				       sender->id,     (uint16_t)port,
				       sender->tenant, (uint16_t)(mbuf->pkt_len - header.size)};
	return true;
}

static void enqueue(struct tp_shaper *shaper, struct rte_mbuf *mbuf, const struct assignment *found)
{
	if (!tp_scheduler_add(shaper->scheduler, mbuf, &found->place, &found->link->terms,
			      found->terms, now_of(shaper->core)))
		drop(shaper, mbuf, &found->place);
}

static void pass_to_owner(struct tp_express *core, struct rte_mbuf *mbuf,
			  const struct assignment *found)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;
	const struct tp_express *owner =
		pipeline->express[found->place.link % pipeline->express_count];

	mbuf->port = found->place.port;
	if (owner == core)
		enqueue(core->shaper, mbuf, found);
	else if (rte_ring_sp_enqueue(owner->shaper->rings[core->role.index], mbuf) != 0)
		drop(core->shaper, mbuf, &found->place);
}

unsigned tp_shaper_take(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count)
{
	struct assignment found;
	unsigned left = 0;

	for (unsigned i = 0; i < count; i++) {
		if (assign(core->role.snapshot, port, mbufs[i], &found))
			pass_to_owner(core, mbufs[i], &found);
		else
			mbufs[left++] = mbufs[i];
	}
	return left;
}

/* A commit may have freed a packet on its way. */
static bool collect(struct tp_shaper *shaper, struct rte_ring *ring)
{
	struct rte_mbuf *mbufs[TP_SHAPER_RING];
	unsigned count = rte_ring_sc_dequeue_burst(ring, (void **)mbufs, TP_SHAPER_RING, NULL);
	struct assignment found;

	for (unsigned i = 0; i < count; i++) {
		if (assign(shaper->core->role.snapshot, mbufs[i]->port, mbufs[i], &found))
			enqueue(shaper, mbufs[i], &found);
		else
			tp_outbox_transmit(shaper->core, mbufs[i]->port, &mbufs[i], 1);
	}
	return count > 0;
}

static void transmit_due(struct tp_shaper *shaper)
{
	for (unsigned first = 0, end; first < shaper->due_count; first = end) {
		unsigned port = shaper->due[first]->port;

		end = first + 1;
		while (end < RTE_MIN(shaper->due_count, first + TP_BURST) &&
		       shaper->due[end]->port == port)
			end++;
		tp_outbox_transmit(shaper->core, port, &shaper->due[first], end - first);
	}
	shaper->due_count = 0;
}

__rte_noinline bool tp_shaper_turn(struct tp_express *core)
{
	struct tp_shaper *shaper = core->shaper;
	bool busy = false;

	for (unsigned i = 0; i < core->peer_count; i++)
		if (i != core->role.index)
			busy |= collect(shaper, shaper->rings[i]);
	busy |= tp_scheduler_serve(shaper->scheduler, now_of(core));
	transmit_due(shaper);
	tp_outbox_flush(core);
	return busy;
}

void tp_shaper_destroy(struct tp_shaper *shaper)
{
	if (!shaper)
		return;
	for (unsigned i = 0; i < TP_MAX_CORES; i++)
		tp_ring_destroy(shaper->rings[i]);
	tp_scheduler_destroy(shaper->scheduler);
	free(shaper->links);
	free(shaper->classes);
	free(shaper);
}

static bool equip(struct tp_express *core)
{
	struct tp_shaper *shaper = tp_allocate_lines(sizeof(*shaper));

	shaper->core = core;
	shaper->scheduler =
		tp_scheduler_create(core->role.pipeline->table.secret.mixer,
				    (struct tp_scheduler_sink){take_from_scheduler, shaper});
	shaper->links = tp_allocate(TP_INTERFACE_IDS, sizeof(*shaper->links));
	shaper->classes = tp_allocate(CLASSES, sizeof(*shaper->classes));
	for (unsigned i = 0; i < core->peer_count; i++) {
		if (i != core->role.index && !(shaper->rings[i] = tp_pipe_create(
						       tp_shaper_ring_size(core->peer_count), 0))) {
			tp_shaper_destroy(shaper);
			return false;
		}
	}
	tp_publish(core->shaper, shaper);
	return true;
}

bool tp_shaping_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			struct tp_error *error)
{
	for (size_t i = 0; i < snapshot->config->policy_count; i++)
		if (snapshot->config->policies[i].treatments &&
		    !tp_table_enable_treatments(&pipeline->table))
			return tp_fail(error, "no memory for the bandwidth and DSCP of %u sessions",
				       pipeline->table.capacity);
	if (!pipeline->hardware.is_offline)
		tp_shaping_build(snapshot);
	for (unsigned i = 0; snapshot->shaping && i < pipeline->express_count; i++)
		if (!pipeline->express[i]->shaper && !equip(pipeline->express[i]))
			return tp_fail(error, "no memory for the rings of the shapers");
	return true;
}

static void welcome(struct tp_shaper *shaper, const struct tp_snapshot *snapshot)
{
	const struct tp_numbering *interfaces = &snapshot->interface_numbers,
				  *policies = &snapshot->policy_numbers;

	for (size_t i = 0; i < interfaces->count; i++)
		if (interfaces->ancestors[i] == TP_NO_ANCESTOR)
			shaper->links[interfaces->ids[i]] = (struct tp_shaped_use){0};
	for (size_t i = 0; i < policies->count; i++)
		if (policies->ancestors[i] == TP_NO_ANCESTOR)
			memset(&shaper->classes[tp_class_of(policies->ids[i], 0)], 0,
			       TP_DIRECTIONS * sizeof(*shaper->classes));
}

void tp_shaping_welcome(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot)
{
	for (unsigned i = 0; i < pipeline->express_count; i++)
		if (pipeline->express[i]->shaper)
			welcome(pipeline->express[i]->shaper, snapshot);
}

static struct tp_shaped_use total(const struct tp_pipeline *pipeline, bool is_class, uint32_t index)
{
	struct tp_shaped_use sum = {0};

	for (unsigned i = 0; i < pipeline->express_count && pipeline->express[i]->shaper; i++) {
		const struct tp_shaper *shaper = pipeline->express[i]->shaper;
		const struct tp_shaped_use *use =
			&(is_class ? shaper->classes : shaper->links)[index];

		sum.sent.packets += tp_load(use->sent.packets);
		sum.sent.bytes += tp_load(use->sent.bytes);
		sum.dropped += tp_load(use->dropped);
	}
	return sum;
}

struct tp_shaped_use tp_shaped_use_of_link(const struct tp_pipeline *pipeline,
					   unsigned interface_id)
{
	return total(pipeline, false, interface_id);
}

struct tp_shaped_use tp_shaped_use_of_class(const struct tp_pipeline *pipeline, uint32_t class)
{
	return total(pipeline, true, class);
}
