#include "station.h"

#include "base/heap.h"
#include "pipeline/slow.h"

#include <err.h>

#include <rte_random.h>

enum {
	OPEN_AT_ONCE = 384,
	SESSIONS_OF_A_CLIENT = 16,
	FIRST_CLIENT_PORT = 10000,
	CLIENT_PORTS = 50000,
};

bool station_init(struct station *all, unsigned index, const struct workload *workload,
		  struct tp_pipeline *pipeline)
{
	struct station *station = &all[index];

	*station = (struct station){workload, pipeline, all, .index = index};
	for (unsigned port = 0; port < PORTS; port++) {
		station->inboxes[port] =
			rte_ring_create_elem(tp_object_name().text, sizeof(struct message),
					     OPEN_AT_ONCE * pipeline->express_count, SOCKET_ID_ANY,
					     RING_F_SC_DEQ | RING_F_EXACT_SZ);
		station->heard[port].items =
			tp_allocate((size_t)workload->sessions * pipeline->express_count,
				    sizeof(struct message));
	}
	return station->inboxes[CLIENT_PORT] && station->inboxes[SERVER_PORT];
}

static unsigned arrives_at(const struct station *station, const struct message *message)
{
	if (!station->workload->spreads_replies || message->step % PORTS == CLIENT_PORT)
		return message->origin;
	return tp_hash_pick(tp_scatter(tp_get64(&message->ends) + message->ends.destination_port),
			    station->pipeline->express_count);
}

static void answer(const struct station *station, unsigned port, struct rte_mbuf **mbufs,
		   unsigned count)
{
	struct message answers[TP_BURST], batch[TP_BURST];

	for (unsigned i = 0; i < count; i++)
		answers[i] = script_answer(mbufs[i]);
	for (unsigned core = 0; core < station->pipeline->express_count; core++) {
		unsigned size = 0;

		for (unsigned i = 0; i < count; i++) {
			batch[size] = answers[i];
			size += arrives_at(station, &answers[i]) == core;
		}
		rte_ring_mp_enqueue_bulk_elem(station->all[core].inboxes[port], batch,
					      sizeof(*batch), size, NULL);
	}
}

unsigned station_transmit(void *context, unsigned port, unsigned queue, struct rte_mbuf **mbufs,
			  unsigned count)
{
	struct station *station = (struct station *)context + queue;

	if (!station->is_flooding)
		answer(station, port, mbufs, count);
	station->forwarded += count;
	rte_mempool_put_bulk(mbufs[0]->pool, (void **)mbufs, count);
	return count;
}

static void deliver(const struct station *station, unsigned port, const struct message *messages,
		    unsigned count)
{
	struct rte_mbuf *mbufs[TP_BURST];

	if (count == 0)
		return;
	if (rte_pktmbuf_alloc_bulk(station->pipeline->buffers, mbufs, count) != 0)
		errx(EXIT_FAILURE, "the firewall has kept all the packet buffers");
	for (unsigned i = 0; i < count; i++)
		script_write(&station->workload->script, &messages[i], mbufs[i]);
	tp_express_receive(station->pipeline->express[station->index], port, mbufs, count);
}

/* Consecutive numbers give different addresses, far apart. */
static rte_be32_t address_in(struct tp_prefix prefix, uint32_t number)
{
	const uint32_t odd_stride = 1000003; /* As workload.py has it. */
	uint32_t host_mask = UINT32_MAX >> prefix.length;

	return rte_cpu_to_be_32((uint32_t)prefix.address.value | (number * odd_stride & host_mask));
}

static struct message begin(struct station *station)
{
	const struct workload *workload = station->workload;
	uint32_t number = station->index * workload->sessions + station->begun++;

	return (struct message){
		{address_in(workload->clients, number / SESSIONS_OF_A_CLIENT),
		 address_in(workload->servers, (uint32_t)tp_scatter(number)),
		 rte_cpu_to_be_16(FIRST_CLIENT_PORT + number % CLIENT_PORTS),
		 rte_cpu_to_be_16(workload->service_port)},
		.origin = (uint8_t)station->index,
	};
}

static bool may_begin(const struct station *station)
{
	return station->begun < station->workload->sessions &&
	       station->begun - station->finished < OPEN_AT_ONCE;
}

static void converse_on(struct station *station, unsigned port)
{
	struct messages *heard = &station->heard[port];
	struct message messages[TP_BURST];
	unsigned steps = station->workload->script.count, count = 0;
	unsigned taken = rte_ring_sc_dequeue_burst_elem(station->inboxes[port], messages,
							sizeof(*messages), TP_BURST, NULL);

	for (unsigned i = 0; i < taken; i++) {
		messages[count] = messages[i];
		count += messages[i].step < steps;
	}
	tp_store(station->finished, station->finished + taken - count);
	while (port == CLIENT_PORT && count < TP_BURST && may_begin(station))
		messages[count++] = begin(station);
	if (steps == PORTS) {
		memcpy(heard->items + heard->count, messages, count * sizeof(*messages));
		heard->count += count;
	}
	deliver(station, port, messages, count);
}

static void begin_turn(const struct station *station, uint64_t now_ms)
{
	struct tp_pipeline *pipeline = station->pipeline;

	rte_rcu_qsbr_quiescent(pipeline->readers, station->index);
	tp_slow_turn(pipeline->slow[station->index], now_ms, true);
	tp_express_turn(pipeline->express[station->index], now_ms);
}

void station_converse(struct station *station, uint64_t now_ms)
{
	begin_turn(station, now_ms);
	for (unsigned port = 0; port < PORTS; port++)
		converse_on(station, port);
}

void station_prepare_flood(struct station *station)
{
	for (unsigned port = 0; port < PORTS; port++) {
		struct message *items = station->heard[port].items;

		for (size_t left = station->heard[port].count; left > 1; left--) {
			size_t chosen = rte_rand_max(left);

			RTE_SWAP(items[left - 1], items[chosen]);
		}
	}
	station->is_flooding = true;
	station->forwarded = 0;
}

void station_flood(struct station *station, uint64_t now_ms)
{
	begin_turn(station, now_ms);
	for (unsigned port = 0; port < PORTS; port++) {
		const struct messages *heard = &station->heard[port];
		size_t *next = &station->flood_at[port];
		unsigned count = (unsigned)RTE_MIN(heard->count - *next, (size_t)TP_BURST);

		deliver(station, port, heard->items + *next, count);
		*next = *next + count == heard->count ? 0 : *next + count;
	}
}
