#include "probe.h"

enum {
	PROBES_PER_SIDE = 64
};

static void send_probe(struct worker *worker, enum side from, struct flow flow)
{
	const struct workload *workload = worker->workload;
	struct shape shape = frame_shape(workload, from, workload->tcp ? 0 : sizeof(struct payload),
					 RTE_TCP_SYN_FLAG);

	frame_write(*lane_append(&worker->lanes[from], 1), workload->ipv6, workload->tcp, &shape,
		    flow, (struct marks){.sequence = first_sequence(flow.session)});
	advance(&worker->tally.progress.sent, 1);
}

static void send_forbidden(struct worker *worker, rte_be16_t port)
{
	const struct workload *workload = worker->workload;

	for (uint64_t i = 0; i < PROBES_PER_SIDE; i++) {
		uint32_t session = i * workload->session_count / PROBES_PER_SIDE;
		struct flow outward = workload_flow(workload, INSIDE, session);
		struct flow inward = workload_flow(workload, OUTSIDE, session);

		outward.destination_port = port;
		inward.source_port = port;
		send_probe(worker, INSIDE, outward);
		send_probe(worker, OUTSIDE, inward);
	}
}

/* A SYN cookie answers a probe that has not come through. */
static bool is_answer(const struct workload *workload, const struct rte_mbuf *frame)
{
	return workload->tcp &&
	       frame_tcp(workload, frame)->tcp_flags == (RTE_TCP_SYN_FLAG | RTE_TCP_ACK_FLAG);
}

static void count_arrivals(struct worker *worker, const void *order __rte_unused)
{
	struct rte_mbuf *frames[LANE_BURST];

	for (enum side side = INSIDE; side < SIDES; side++) {
		unsigned count = worker_receive(worker, side, frames, LANE_BURST);

		for (unsigned i = 0; i < count; i++)
			advance(&worker->tally.progress.received,
				!is_answer(worker->workload, frames[i]));
		lane_release(frames, count);
	}
}

void probe_job(struct worker *worker, const void *argument)
{
	const struct probe_order *order = argument;

	if (worker->index == 0 && order->forbidden_port)
		send_forbidden(worker, order->forbidden_port);
	else if (worker->index == 0)
		send_probe(worker, INSIDE, workload_flow(worker->workload, INSIDE, 0));
	worker_settle(worker, count_arrivals, order, order->patience);
}

void probe_drain_job(struct worker *worker, const void *order)
{
	worker_settle(worker, count_arrivals, order, 0);
}
