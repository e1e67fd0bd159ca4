#include "honest.h"

#include <err.h>
#include <netinet/tcp.h>
#include <stdlib.h>

enum {
	SYN = RTE_TCP_SYN_FLAG,
	ACK = RTE_TCP_ACK_FLAG,
	PSH = RTE_TCP_PSH_FLAG,
	FIN = RTE_TCP_FIN_FLAG,
	DATA = sizeof(uint32_t), /* A request and a reply are the connection's number. */
	MSS = 1460,
	WINDOW = 1 << 20,
	NO_SCALE = UINT8_MAX,
};

/* Multiplying by the one scatters numbers, and by the other brings them back. */
#define SCATTER 0x9e3779b1U
#define GATHER 0x0e8b2f51U
_Static_assert(1 == SCATTER * GATHER, "they are inverses");

static const uint8_t scales[SIDES] = {[INSIDE] = 7, [OUTSIDE] = 9};

enum stage {
	AWAITS_SYN,
	AWAITS_WINDOW,
	AWAITS_DATA,
	AWAITS_CLOSE,
	CLOSED
};

struct end {
	struct flow flow; /* As it sends. */
	uint32_t next, expected; /* Sequence numbers: its own and its peer's. */
	uint8_t peer_scale;
	uint8_t stage;
};

enum segment {
	OPENING,
	BARE_ACK,
	MESSAGE,
	CLOSING,
	SEGMENTS
};

static const struct kind {
	uint8_t flags, payload;
} kinds[SIDES][SEGMENTS] = {
	[INSIDE] = {{SYN, 0}, {ACK, 0}, {PSH | ACK, DATA}, {FIN | ACK, 0}},
	[OUTSIDE] = {{SYN | ACK, 0}, {ACK, 0}, {FIN | PSH | ACK, DATA}, {ACK, 0}},
};

static struct {
	struct shape shapes[SIDES][SEGMENTS];
	struct end (*connections)[SIDES];
	uint32_t count, begun;
	uint32_t earlier; /* Connections of earlier jobs, whose addresses are not used again. */
} honest;

static struct shape make_shape(const struct workload *workload, enum side from, struct kind kind)
{
	const uint8_t options[12] = {TCPOPT_MAXSEG,
				     TCPOLEN_MAXSEG,
				     MSS >> 8,
				     MSS & 0xff,
				     TCPOPT_NOP,
				     TCPOPT_WINDOW,
				     TCPOLEN_WINDOW,
				     scales[from],
				     TCPOPT_SACK_PERMITTED,
				     TCPOLEN_SACK_PERMITTED};
	struct tcp_manner opening = {kind.flags, UINT16_MAX, options, sizeof(options)};
	struct tcp_manner later = {.flags = kind.flags, .window = WINDOW >> scales[from]};

	return frame_shape_in(workload, from, kind.payload, kind.flags & SYN ? opening : later);
}

void honest_prepare(const struct workload *workload, uint64_t count)
{
	if (count > RTE_MIN(workload->clients.count, (uint32_t)MAX_SESSIONS))
		errx(EXIT_FAILURE, "there are too few clients for %lu honest connections", count);
	free(honest.connections);
	honest.connections = calloc(count + 1, sizeof(*honest.connections));
	if (!honest.connections)
		errx(EXIT_FAILURE, "no memory for %lu honest connections", count);
	honest.earlier += honest.count;
	honest.count = count;
	honest.begun = 0;
	for (enum side side = INSIDE; side < SIDES; side++)
		for (enum segment segment = OPENING; segment < SEGMENTS; segment++)
			honest.shapes[side][segment] =
				make_shape(workload, side, kinds[side][segment]);
}

const struct shape *honest_opening(enum side from)
{
	return &honest.shapes[from][OPENING];
}

/* An end's first sequence number names its connection, and so do all that follow from it. */
static uint32_t initial_sequence(uint32_t number, enum side side)
{
	uint32_t scattered = first_sequence((honest.earlier + number) * SCATTER);

	return side == INSIDE ? scattered : -scattered;
}

static uint32_t number_from(uint32_t sequence, enum side side)
{
	uint32_t scattered = sequence >> SEQUENCE_SHIFT;

	return ((side == INSIDE ? scattered : -scattered) * GATHER - honest.earlier) % MAX_SESSIONS;
}

static unsigned sequence_space(uint8_t flags, unsigned payload)
{
	return payload + ((flags & (SYN | FIN)) != 0);
}

static void send_segment(struct worker *worker, enum side from, struct end *end,
			 enum segment segment, enum stage then)
{
	struct kind kind = kinds[from][segment];

	frame_write(*lane_append(&worker->lanes[from], 1), false, true,
		    &honest.shapes[from][segment], end->flow,
		    (struct marks){.sequence = end->next, .acknowledgement = end->expected});
	end->next += sequence_space(kind.flags, kind.payload);
	end->stage = then;
}

static struct flow client_flow(const struct workload *workload, uint32_t number)
{
	uint32_t scattered = (honest.earlier + number) * SCATTER;

	return (struct flow){
		rte_cpu_to_be_32(workload->clients.first + scattered % workload->clients.count),
		rte_cpu_to_be_32(workload->servers.first),
		rte_cpu_to_be_16(FIRST_HONEST_PORT | scattered >> 18),
		workload->service_port,
		number,
	};
}

uint32_t honest_connect(struct worker *worker, unsigned count)
{
	uint32_t first = __atomic_fetch_add(&honest.begun, count, __ATOMIC_RELAXED);

	for (uint32_t number = first; number < RTE_MIN(first + count, honest.count); number++) {
		struct end *client = &honest.connections[number][INSIDE];

		client->flow = client_flow(worker->workload, number);
		client->next = initial_sequence(number, INSIDE);
		send_segment(worker, INSIDE, client, OPENING, AWAITS_SYN);
		worker->tally.events[HONEST_BEGUN]++;
	}
	return first;
}

void honest_repeat(struct worker *worker, int64_t first, unsigned count)
{
	int64_t end = RTE_MIN(first + count, (int64_t)honest.count);

	for (int64_t number = RTE_MAX(first, (int64_t)0); number < end; number++) {
		struct end copy = {client_flow(worker->workload, number),
				   .next = initial_sequence(number, INSIDE)};

		if (__atomic_load_n(&honest.connections[number][INSIDE].stage, __ATOMIC_RELAXED) !=
		    AWAITS_SYN)
			continue;
		send_segment(worker, INSIDE, &copy, OPENING, AWAITS_SYN);
		worker->tally.events[HONEST_REPEATS]++;
	}
}

/* Takes the peer's scale. Returns whether that, SACK and the MSS were all still there. */
static bool take_options(struct end *end, const struct rte_tcp_hdr *tcp)
{
	const uint8_t *option = (const uint8_t *)(tcp + 1);
	const uint8_t *limit = (const uint8_t *)tcp + tcp_header_length(tcp);
	bool has_mss = false, has_sack = false;

	end->peer_scale = NO_SCALE;
	while (option + 1 < limit && option[0] != TCPOPT_EOL) {
		if (option[0] == TCPOPT_MAXSEG)
			has_mss = (option[2] << 8 | option[3]) == MSS;
		else if (option[0] == TCPOPT_WINDOW)
			end->peer_scale = option[2];
		else if (option[0] == TCPOPT_SACK_PERMITTED)
			has_sack = true;
		option += option[0] == TCPOPT_NOP || option[1] == 0 ? 1 : option[1];
	}
	return has_mss && has_sack && end->peer_scale <= TCP_MAX_WINSHIFT;
}

static bool take_opening(struct worker *worker, enum side side, struct end *end,
			 const struct rte_tcp_hdr *tcp)
{
	if (tcp->tcp_flags != kinds[!side][OPENING].flags || !take_options(end, tcp))
		return false;
	end->expected = rte_be_to_cpu_32(tcp->sent_seq) + 1;
	if (side == OUTSIDE) {
		send_segment(worker, side, end, OPENING, AWAITS_DATA);
		return true;
	}
	send_segment(worker, side, end, BARE_ACK, AWAITS_WINDOW);
	if (tcp->rx_win == 0)
		worker->tally.events[HONEST_HELD]++;
	else
		send_segment(worker, side, end, MESSAGE, AWAITS_DATA);
	return true;
}

static bool is_right_message(const struct end *end, const struct rte_tcp_hdr *tcp)
{
	uint32_t window = (uint32_t)rte_be_to_cpu_16(tcp->rx_win) << end->peer_scale;
	const uint8_t *data = (const uint8_t *)tcp + tcp_header_length(tcp);

	return window == WINDOW && memcmp(data, &end->flow.session, DATA) == 0;
}

/* For a segment that is the next in sequence, and acknowledges all that was sent. */
static bool take_later(struct worker *worker, enum side side, struct end *end,
		       const struct rte_tcp_hdr *tcp, int length)
{
	struct kind wanted = kinds[!side][end->stage == AWAITS_DATA ? MESSAGE : CLOSING];

	if (end->stage == AWAITS_WINDOW && tcp->tcp_flags == ACK && length == 0) {
		if (tcp->rx_win != 0)
			send_segment(worker, side, end, MESSAGE, AWAITS_DATA);
		return true;
	}
	if (tcp->tcp_flags != wanted.flags || length != wanted.payload)
		return tcp->tcp_flags == ACK && length == 0;
	if (length > 0 && !is_right_message(end, tcp))
		return false;
	end->expected += sequence_space(tcp->tcp_flags, length);
	if (end->stage == AWAITS_DATA) {
		send_segment(worker, side, end, side == INSIDE ? CLOSING : MESSAGE, AWAITS_CLOSE);
	} else if (side == OUTSIDE) {
		send_segment(worker, side, end, CLOSING, CLOSED);
	} else {
		end->stage = CLOSED;
		worker->tally.events[HONEST_SUCCEEDED]++;
	}
	return true;
}

/* NULL if the segment names no connection. A server's end is made by its SYN. */
static struct end *find_end(enum side side, const struct rte_tcp_hdr *tcp, struct flow reply)
{
	bool is_syn = tcp->tcp_flags == SYN;
	uint32_t number = is_syn ? number_from(rte_be_to_cpu_32(tcp->sent_seq), INSIDE)
				 : number_from(rte_be_to_cpu_32(tcp->recv_ack), side);

	if (number >= honest.count)
		return NULL;

	struct end *end = &honest.connections[number][side];

	reply.session = number;
	if (is_syn && side == OUTSIDE && end->stage == AWAITS_SYN)
		*end = (struct end){.flow = reply, .next = initial_sequence(number, OUTSIDE)};
	return memcmp(&end->flow, &reply, sizeof(reply)) == 0 ? end : NULL;
}

static bool accept_frame(struct worker *worker, enum side side, const struct rte_mbuf *frame)
{
	const struct workload *workload = worker->workload;
	const struct rte_tcp_hdr *tcp = frame_tcp(workload, frame);
	struct end *end = find_end(side, tcp, flow_reversed(frame_flow(workload, frame)));

	if (!end || end->stage == CLOSED || frame_check_integrity(workload, frame) != FLAW_NONE)
		return false;
	if (tcp->tcp_flags & ACK && rte_be_to_cpu_32(tcp->recv_ack) != end->next)
		return false;
	if (end->stage == AWAITS_SYN)
		return take_opening(worker, side, end, tcp);
	return rte_be_to_cpu_32(tcp->sent_seq) == end->expected &&
	       take_later(worker, side, end, tcp, frame_tcp_data_length(workload, frame));
}

void honest_take(struct worker *worker, enum side side, const struct rte_mbuf *frame)
{
	worker->tally.events[HONEST_ASTRAY] += !accept_frame(worker, side, frame);
}
