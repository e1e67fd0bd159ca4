#include "flood.h"

#include "honest.h"

#include <rte_random.h>

enum {
	FORGED_MARK = 1 /* In a first sequence number. All the honest ones are even. */
};

void flood_send(struct worker *worker, unsigned count)
{
	const struct workload *workload = worker->workload;
	const struct shape *syn = honest_opening(INSIDE);
	struct rte_mbuf **frames = lane_append(&worker->lanes[INSIDE], count);

	for (unsigned i = 0; i < count; i++) {
		uint64_t chance = rte_rand();
		uint32_t client = chance & (workload->clients.count - 1);
		uint16_t port = (chance >> 48) % (FIRST_CLIENT_PORT - FIRST_FORGED_PORT);
		struct flow flow = {
			.source = rte_cpu_to_be_32(workload->clients.first + client),
			.destination = rte_cpu_to_be_32(workload->servers.first),
			.source_port = rte_cpu_to_be_16(FIRST_FORGED_PORT + port),
			.destination_port = workload->service_port,
		};

		frame_write(frames[i], false, true, syn, flow,
			    (struct marks){.sequence = chance >> 20 | FORGED_MARK});
	}
}

static void answer(struct worker *worker, const struct rte_mbuf *syn, uint32_t sequence)
{
	frame_write(*lane_append(&worker->lanes[OUTSIDE], 1), false, true, honest_opening(OUTSIDE),
		    flow_reversed(frame_flow(worker->workload, syn)),
		    (struct marks){.sequence = rte_rand(), .acknowledgement = sequence + 1});
}

bool flood_take(struct worker *worker, enum side side, const struct rte_mbuf *frame)
{
	const struct rte_tcp_hdr *tcp = frame_tcp(worker->workload, frame);
	uint32_t sequence = rte_be_to_cpu_32(tcp->sent_seq);

	if (side == INSIDE && rte_be_to_cpu_16(tcp->dst_port) < FIRST_CLIENT_PORT) {
		worker->tally.events[FORGED_ANSWERED]++;
		return true;
	}
	if (side == OUTSIDE && tcp->tcp_flags == RTE_TCP_SYN_FLAG && sequence & FORGED_MARK) {
		worker->tally.events[FORGED_AT_SERVER]++;
		answer(worker, frame, sequence);
		return true;
	}
	return false;
}
