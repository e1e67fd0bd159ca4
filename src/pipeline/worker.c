#include "pipeline/worker.h"

#include "base/hints.h"
#include "pipeline/cluster/gate.h"
#include "pipeline/shield_intake.h"
#include "pipeline/slow.h"

#include <sys/prctl.h>
#include <time.h>

#include <rte_ethdev.h>

enum {
	/* Some drivers give no more than this in one call, however much they have. */
	FULL_BURST = 32,
	/* While the ports are ahead of the core, new flows get one turn in this many. */
	NEW_FLOW_SHARE = 64,
	/* After this many such turns, which a ring holds with ease, SYN cookies get one in 8. */
	SWAMPED_TURNS = 32,
	COOKIE_SHARE = 8,
	SPIN_MS = 2, /* After the last packet. */
	DOZE_MS = 1000,
	DOZE_NS = 20 * 1000,
	SLEEP_NS = 500 * 1000,
};

void tp_worker_init(struct tp_worker *worker, struct tp_pipeline *pipeline,
		    const struct tp_ports *ports, unsigned core)
{
	*worker = (struct tp_worker){
		.pipeline = pipeline,
		.core = core,
		.clock = tp_clock_calibrated(),
		.spins = pipeline->snapshot->config->dataplane.spin,
	};
	for (unsigned i = 0; i < pipeline->express_count; i++) {
		if (pipeline->express[i]->role.core == core) {
			worker->express = pipeline->express[i];
			worker->transmit_queue = (uint16_t)i;
		}
	}
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		if (pipeline->slow[i]->role.core == core)
			worker->slow = pipeline->slow[i];
	for (unsigned port = 0; port < ports->count; port++) {
		struct tp_source source = {.device = ports->devices[port], .port = port};

		if (!tp_port_queue_of(&ports->each[port], core, &source.queue))
			continue;
		worker->sources[worker->source_count++] = source;
		if (source.queue == 0 && ports->each[port].shield)
			worker->shields[worker->shield_count++] =
				(struct tp_tended_shield){ports->each[port].shield, port};
		if (ports->each[port].bundle)
			worker->bundles[worker->bundle_count++] = (struct tp_tended_bundle){
				ports->each[port].bundle, source.queue, port, 0};
	}
	worker->has_chores = worker->shield_count + worker->bundle_count > 0;
}

static TP_RARE void drop_burst(const struct tp_role *role, unsigned port, enum tp_drop reason,
			       struct rte_mbuf **mbufs, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		tp_role_note_drop(role, mbufs[i], port, reason, 1);
	rte_pktmbuf_free_bulk(mbufs, count);
}

unsigned tp_worker_transmit(const struct tp_pipeline *pipeline, const struct tp_ports *ports,
			    unsigned port, unsigned queue, struct rte_mbuf **mbufs, unsigned count)
{
	const struct tp_role *role = &pipeline->express[queue]->role;

	if (unlikely(tp_load(pipeline->stance) != TP_STANCE_MASTER))
		tp_gate_sign(pipeline, port, mbufs, count);
	if (likely(!tp_snapshot_disables(role->snapshot, port)))
		return rte_eth_tx_burst(ports->devices[port], (uint16_t)queue, mbufs,
					(uint16_t)count);
	drop_burst(role, port, TP_DROP_PORT_DISABLED, mbufs, count);
	return count;
}

/* False if there is nothing to take. A disabled port is polled all the same, so that nothing stale
 * waits in its queues when it returns. */
static inline bool take_burst(struct tp_express *express, unsigned port, struct rte_mbuf **mbufs,
			      unsigned count)
{
	const struct tp_role *role = &express->role;

	if (unlikely(tp_snapshot_disables(role->snapshot, port))) {
		role->counters->received += count;
		drop_burst(role, port, TP_DROP_FROM_DISABLED_PORT, mbufs, count);
		return false;
	}
	if (unlikely(tp_is_standby(role->pipeline)) &&
	    (count = tp_gate_admit(role, port, mbufs, count)) == 0)
		return false;
	tp_express_receive(express, port, mbufs, count);
	return true;
}

static void tend_bundle(const struct tp_worker *worker, struct tp_tended_bundle *tended)
{
	unsigned active = tp_bundle_tend(tended->bundle, tended->queue, worker->transmit_queue);

	if (active != tended->active && tended->queue == 0)
		tp_moves_note(&worker->pipeline->slow[0]->moves, tended->port);
	tended->active = active;
}

/* Once a millisecond, or on every turn while copies wait. Returns whether there was a frame. */
static TP_RARE bool do_chores(struct tp_worker *worker, uint64_t now_ms)
{
	const struct tp_role *role = &worker->express->role;
	struct rte_mbuf *mbufs[TP_BURST];
	bool busy = false, is_behind = false;

	for (unsigned i = 0; i < worker->bundle_count; i++)
		tend_bundle(worker, &worker->bundles[i]);
	for (unsigned i = 0; i < worker->shield_count; i++) {
		struct tp_tended_shield tended = worker->shields[i];
		unsigned count =
			tp_shield_receive(tended.shield, role, tended.port, mbufs, &is_behind);

		tp_shield_count(tended.shield, role);
		busy |= count > 0 && take_burst(worker->express, tended.port, mbufs, count);
	}
	worker->tended_ms = is_behind ? 0 : now_ms;
	return busy;
}

/* Returns the size of the largest burst. */
static unsigned poll_ports(const struct tp_worker *worker, uint64_t now_ms)
{
	struct rte_mbuf *mbufs[TP_BURST];
	unsigned largest = 0;

	for (unsigned i = 0; i < worker->source_count; i++) {
		struct tp_source source = worker->sources[i];
		unsigned count = rte_eth_rx_burst(source.device, source.queue, mbufs, TP_BURST);

		if (count == 0 || !take_burst(worker->express, source.port, mbufs, count))
			continue;
		/* With both roles, a burst's detours are over while its packets are in cache. */
		if (worker->slow && worker->express->expects_detours &&
		    tp_slow_turn(worker->slow, now_ms, false))
			tp_express_turn(worker->express, now_ms);
		largest = RTE_MAX(largest, count);
	}
	return largest;
}

bool tp_worker_turn(struct tp_worker *worker, uint64_t now_ms)
{
	bool busy = false;

	if (worker->express) {
		busy = tp_express_turn(worker->express, now_ms);
		if (unlikely(worker->has_chores) && now_ms != worker->tended_ms)
			busy |= do_chores(worker, now_ms);

		unsigned largest = poll_ports(worker, now_ms);

		busy |= largest > 0;
		worker->turns_behind = largest >= FULL_BURST ? worker->turns_behind + 1 : 0;
		worker->express->is_swamped = worker->turns_behind > SWAMPED_TURNS &&
					      worker->turns_behind % COOKIE_SHARE != 0;
	}
	if (worker->slow)
		busy |= tp_slow_turn(worker->slow, now_ms,
				     worker->turns_behind % NEW_FLOW_SHARE == 0);
	return busy;
}

/* A sleeping core is offline, so that it holds up no grace period. */
static void back_off(const struct tp_worker *worker, uint64_t idle_ms)
{
	struct timespec pause = {.tv_nsec = idle_ms < DOZE_MS ? DOZE_NS : SLEEP_NS};

	rte_rcu_qsbr_thread_offline(worker->pipeline->readers, worker->core);
	nanosleep(&pause, NULL);
	rte_rcu_qsbr_thread_online(worker->pipeline->readers, worker->core);
}

int tp_worker_run(void *argument)
{
	struct tp_worker *worker = argument;
	struct rte_rcu_qsbr *readers = worker->pipeline->readers;
	uint64_t busy_ms = 0, turn_began = 0;
	bool was_busy = false;

	prctl(PR_SET_TIMERSLACK, DOZE_NS);
	rte_rcu_qsbr_thread_register(readers, worker->core);
	rte_rcu_qsbr_thread_online(readers, worker->core);
	while (!tp_load(worker->must_stop)) {
		uint64_t cycles = rte_rdtsc(), now_ms = tp_clock_ms_at(worker->clock, cycles);

		if (was_busy)
			tp_store(worker->busy_cycles, worker->busy_cycles + cycles - turn_began);
		tp_store(worker->now_ms, now_ms);
		turn_began = cycles;
		if (worker->express)
			worker->express->cycles = cycles;
		was_busy = tp_worker_turn(worker, now_ms);
		if (was_busy || worker->spins)
			busy_ms = now_ms;
		else if (now_ms - busy_ms > SPIN_MS)
			back_off(worker, now_ms - busy_ms);
		rte_rcu_qsbr_quiescent(readers, worker->core);
	}
	rte_rcu_qsbr_thread_offline(readers, worker->core);
	return 0;
}
