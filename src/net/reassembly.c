#include "net/reassembly.h"

#include "base/heap.h"
#include "proto/fragment.h"

#include <stdlib.h>
#include <sys/queue.h>

enum {
	CHAINS = 2 * TP_REASSEMBLY_DATAGRAMS,
	EXPIRED_PER_STEP = 8,
	CONSIDERED_FOR_EVICTION = 32,
	HEADER_BYTES = 512, /* Kept in the first buffer, however small the fragments were. */
};

struct piece {
	struct rte_mbuf *mbuf;
	uint32_t start, end;
};

struct datagram {
	TAILQ_ENTRY(datagram) in_line;
	struct tp_claimant claimant;
	struct tp_tuple tuple; /* With the identifier in place of ports. */
	struct datagram *next, **chain;
	uint64_t deadline_ms;
	uint32_t received, total; /* Bytes of data. `total` is 0 until the last piece has come. */
	struct tp_pieces summary;
	struct tp_packet first;
	struct piece pieces[TP_REASSEMBLY_PIECES]; /* In order of place. */
};

struct tp_reassembly {
	struct tp_hash_secret secret;
	struct tp_fragment_sink sink;
	unsigned buffer_count;
	struct tp_shares shares; /* Of buffers. */
	TAILQ_HEAD(, datagram) by_age, spare;
	struct datagram *chains[CHAINS];
	struct datagram slots[TP_REASSEMBLY_DATAGRAMS];
};

static void vacate(struct tp_reassembly *reassembly, struct datagram *datagram)
{
	struct datagram **link = datagram->chain;

	while (*link != datagram)
		link = &(*link)->next;
	*link = datagram->next;
	reassembly->buffer_count -= datagram->summary.count;
	tp_shares_add(&reassembly->shares, datagram->claimant, -datagram->summary.count);
	TAILQ_REMOVE(&reassembly->by_age, datagram, in_line);
	TAILQ_INSERT_HEAD(&reassembly->spare, datagram, in_line);
}

static void discard(struct tp_reassembly *reassembly, struct datagram *datagram,
		    enum tp_drop reason)
{
	for (unsigned i = 0; i < datagram->summary.count; i++)
		reassembly->sink.drop(reassembly->sink.context, datagram->pieces[i].mbuf, reason);
	vacate(reassembly, datagram);
}

/* Among the oldest, the first whose source holds much; or else whose zone does; or else the first.
 */
static struct datagram *least_deserving(const struct tp_reassembly *reassembly)
{
	const struct tp_shares *shares = &reassembly->shares;
	struct datagram *oldest = TAILQ_FIRST(&reassembly->by_age), *of_a_crowd = NULL;
	struct datagram *datagram = oldest;

	for (unsigned i = 0; datagram && i < CONSIDERED_FOR_EVICTION; i++) {
		if (!tp_source_is_modest(shares, datagram->claimant, TP_REASSEMBLY_BUFFERS))
			return datagram;
		if (!of_a_crowd &&
		    !tp_zone_is_modest(shares, datagram->claimant, TP_REASSEMBLY_BUFFERS))
			of_a_crowd = datagram;
		datagram = TAILQ_NEXT(datagram, in_line);
	}
	return of_a_crowd ? of_a_crowd : oldest;
}

static void make_room(struct tp_reassembly *reassembly)
{
	discard(reassembly, least_deserving(reassembly), TP_DROP_FRAGMENT_EVICTED);
}

struct tp_reassembly *tp_reassembly_create(const struct tp_hash_secret *secret,
					   struct tp_fragment_sink sink)
{
	struct tp_reassembly *reassembly = tp_allocate(1, sizeof(*reassembly));

	reassembly->secret = *secret;
	reassembly->sink = sink;
	TAILQ_INIT(&reassembly->by_age);
	TAILQ_INIT(&reassembly->spare);
	for (unsigned i = 0; i < TP_REASSEMBLY_DATAGRAMS; i++)
		TAILQ_INSERT_TAIL(&reassembly->spare, &reassembly->slots[i], in_line);
	return reassembly;
}

void tp_reassembly_destroy(struct tp_reassembly *reassembly)
{
	while (reassembly && tp_reassembly_expire(reassembly, UINT64_MAX))
		continue;
	free(reassembly);
}

bool tp_reassembly_expire(struct tp_reassembly *reassembly, uint64_t now_ms)
{
	unsigned expired = 0;

	for (; expired < EXPIRED_PER_STEP; expired++) {
		struct datagram *oldest = TAILQ_FIRST(&reassembly->by_age);

		if (!oldest || oldest->deadline_ms > now_ms)
			break;
		discard(reassembly, oldest, TP_DROP_FRAGMENT_TIMEOUT);
	}
	return expired > 0;
}

static struct datagram *find_or_begin(struct tp_reassembly *reassembly,
				      const struct tp_packet *packet, uint32_t identifier,
				      uint64_t now_ms)
{
	struct tp_tuple tuple = {.key = packet->tuple.key};

	tp_put32(&tuple.key.ends.source_port, identifier);
	if (tp_packet_family(packet) == TP_IPV6) {
		tuple.key.protocol = 0; /* Only the first fragment's counts (RFC 8200). */
		tuple.ipv6 = packet->tuple.ipv6;
	}

	struct datagram **chain =
		&reassembly->chains[tp_tuple_hash(&reassembly->secret, &tuple) % CHAINS];

	for (struct datagram *datagram = *chain; datagram; datagram = datagram->next)
		if (memcmp(&datagram->tuple, &tuple, sizeof(tuple)) == 0)
			return datagram;
	if (TAILQ_EMPTY(&reassembly->spare))
		make_room(reassembly);

	struct datagram *datagram = TAILQ_FIRST(&reassembly->spare);

	TAILQ_REMOVE(&reassembly->spare, datagram, in_line);
	TAILQ_INSERT_TAIL(&reassembly->by_age, datagram, in_line);
	datagram->claimant = tp_claimant_of(&reassembly->secret, packet);
	datagram->tuple = tuple;
	datagram->next = *chain;
	datagram->chain = chain;
	datagram->deadline_ms = now_ms + TP_REASSEMBLY_TIMEOUT_MS;
	datagram->received = datagram->total = 0;
	datagram->summary = (struct tp_pieces){.identifier = identifier};
	*chain = datagram;
	return datagram;
}

/* The index of the first piece that starts at or after `start`. */
static unsigned place_of(const struct datagram *datagram, uint32_t start)
{
	unsigned low = 0, high = datagram->summary.count;

	while (low < high) {
		unsigned middle = (low + high) / 2;

		if (datagram->pieces[middle].start < start)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool fits_at(const struct datagram *datagram, const struct tp_fragment *fragment,
		    unsigned at)
{
	unsigned count = datagram->summary.count;

	if (count == TP_REASSEMBLY_PIECES ||
	    (at > 0 && datagram->pieces[at - 1].end > fragment->start))
		return false;
	if (at < count)
		return !fragment->is_last && fragment->end <= datagram->pieces[at].start;
	return datagram->total == 0;
}

static void insert_at(struct datagram *datagram, const struct tp_packet *packet,
		      const struct tp_fragment *fragment, unsigned at)
{
	struct piece *piece = &datagram->pieces[at];

	memmove(piece + 1, piece, (datagram->summary.count++ - at) * sizeof(*piece));
	*piece = (struct piece){packet->mbuf, fragment->start, fragment->end};
	datagram->received += fragment->end - fragment->start;
	datagram->summary.largest = (uint16_t)RTE_MIN(
		RTE_MAX(packet->length, (uint32_t)datagram->summary.largest), (uint32_t)UINT16_MAX);
	if (fragment->is_last)
		datagram->total = fragment->end;
	tp_chain_trim(packet->mbuf, tp_packet_link_size(packet) + packet->length);
	if (fragment->start == 0)
		datagram->first = *packet;
}

/* Moves data forward into the first buffer, where the parser looks for headers. */
static void gather_headers(struct rte_mbuf *head)
{
	while (head->next && head->data_len < HEADER_BYTES) {
		struct rte_mbuf *next = head->next;
		uint16_t size = RTE_MIN(next->data_len, (uint16_t)(HEADER_BYTES - head->data_len));

		memcpy(rte_pktmbuf_mtod_offset(head, void *, head->data_len),
		       rte_pktmbuf_mtod(next, void *), size);
		head->data_len += size;
		next->data_off += size;
		next->data_len -= size;
		if (next->data_len == 0) {
			head->next = next->next;
			head->nb_segs--;
			next->next = NULL;
			rte_pktmbuf_free_seg(next);
		}
	}
}

static struct rte_mbuf *join(const struct datagram *datagram)
{
	struct rte_mbuf *head = datagram->first.mbuf, *tail = head;

	for (unsigned i = 1; i < datagram->summary.count; i++) {
		struct rte_mbuf *piece = datagram->pieces[i].mbuf;
		uint32_t data_size = datagram->pieces[i].end - datagram->pieces[i].start;

		rte_pktmbuf_adj(piece, (uint16_t)(piece->pkt_len - data_size));
		rte_pktmbuf_lastseg(tail)->next = piece;
		head->nb_segs += piece->nb_segs;
		head->pkt_len += piece->pkt_len;
		tail = piece;
	}
	gather_headers(head);
	return head;
}

static struct rte_mbuf *refuse(struct tp_reassembly *reassembly, const struct tp_packet *packet)
{
	reassembly->sink.drop(reassembly->sink.context, packet->mbuf, TP_DROP_FRAGMENT_INVALID);
	return NULL;
}

struct rte_mbuf *tp_reassembly_add(struct tp_reassembly *reassembly,
				   const struct tp_packet *fragment, uint64_t now_ms,
				   struct tp_pieces *pieces)
{
	struct tp_fragment place = tp_fragment_read(fragment);

	if (place.end == place.start || (!place.is_last && place.end % 8 != 0))
		return refuse(reassembly, fragment);
	if (reassembly->buffer_count == TP_REASSEMBLY_BUFFERS)
		make_room(reassembly);

	struct datagram *datagram = find_or_begin(reassembly, fragment, place.identifier, now_ms);
	unsigned at = place_of(datagram, place.start);

	if (!fits_at(datagram, &place, at)) {
		/* Networks do duplicate packets; that is no reason to lose the datagram. */
		bool is_repeat = at < datagram->summary.count &&
				 datagram->pieces[at].start == place.start &&
				 datagram->pieces[at].end == place.end;

		if (!is_repeat)
			discard(reassembly, datagram, TP_DROP_FRAGMENT_INVALID);
		return refuse(reassembly, fragment);
	}
	insert_at(datagram, fragment, &place, at);
	reassembly->buffer_count++;
	tp_shares_add(&reassembly->shares, datagram->claimant, +1);
	if (datagram->received != datagram->total)
		return NULL;
	if (!tp_fragment_make_whole(&datagram->first, datagram->total)) {
		discard(reassembly, datagram, TP_DROP_FRAGMENT_INVALID);
		return NULL;
	}
	*pieces = datagram->summary;
	vacate(reassembly, datagram);
	return join(datagram);
}
