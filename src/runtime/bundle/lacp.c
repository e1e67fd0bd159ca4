#include "runtime/bundle/lacp.h"

#include "base/heap.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <string.h>

enum {
	FAST_PERIOD_MS = 1000,
	SLOW_PERIOD_MS = 30000,
	PERIODS_TO_EXPIRY = 3,
	USUAL_PRIORITY = 32768,
	SUBTYPE_LACP = 1,
	ACTOR = 1,
	PARTNER = 2,
	COLLECTOR = 3,
	COLLECTOR_LENGTH = 16,
	/* What the partner must be told again if it has it wrong. */
	ECHOED_STATE = TP_LACP_ACTIVE | TP_LACP_FAST | TP_LACP_AGGREGATES | TP_LACP_IN_SYNC,
};

struct end_field {
	uint8_t type, length;
	struct tp_lacp_end end;
	uint8_t reserved[3];
} __attribute__((packed));

struct frame {
	struct tp_mac destination, source;
	uint16_t ether_type;
	uint8_t subtype, version;
	struct end_field actor, partner;
	uint8_t collector_type, collector_length;
	uint8_t zeroes[66];
} __attribute__((packed));

_Static_assert(sizeof(struct frame) == TP_LACP_FRAME_SIZE, "an LACP frame has a fixed size");

static bool same_system(const struct tp_lacp_end *a, const struct tp_lacp_end *b)
{
	return memcmp(a, b, offsetof(struct tp_lacp_end, key)) == 0;
}

static bool same_bundle(const struct tp_lacp_end *a, const struct tp_lacp_end *b)
{
	return same_system(a, b) && a->key == b->key;
}

static bool same_port(const struct tp_lacp_end *a, const struct tp_lacp_end *b)
{
	return memcmp(a, b, offsetof(struct tp_lacp_end, state)) == 0;
}

static uint64_t period_asked_by(const struct tp_lacp_end *end)
{
	return end->state & TP_LACP_FAST ? FAST_PERIOD_MS : SLOW_PERIOD_MS;
}

void tp_lacp_add_link(struct tp_lacp *lacp, struct tp_mac system, uint16_t key, uint16_t port,
		      struct tp_mac source)
{
	lacp->links[lacp->count++] = (struct tp_lacp_link){
		.actor = {htons(USUAL_PRIORITY), system, htons(key), htons(USUAL_PRIORITY),
			  htons(port), 0},
		.source = source,
	};
}

void tp_lacp_set_carrier(struct tp_lacp_link *link, bool has_carrier)
{
	if (has_carrier == (link->stage != TP_LACP_NO_CARRIER))
		return;
	link->stage = has_carrier ? TP_LACP_NO_PARTNER : TP_LACP_NO_CARRIER;
	link->partner = (struct tp_lacp_end){0};
	link->is_heard = link->is_selected = false;
	link->must_tell = true;
}

bool tp_lacp_receive(struct tp_lacp_link *link, const void *frame, size_t size, uint64_t now_ms)
{
	const struct frame *heard = frame;

	if (size < sizeof(*heard) || heard->subtype != SUBTYPE_LACP ||
	    heard->actor.length != sizeof(heard->actor) ||
	    heard->partner.length != sizeof(heard->partner))
		return false;
	if (link->stage == TP_LACP_NO_CARRIER)
		return true;

	const struct tp_lacp_end *echo = &heard->partner.end;
	bool is_new = !same_port(&link->partner, &heard->actor.end);

	link->is_selected &= !is_new;
	link->partner = heard->actor.end;
	link->is_heard = true;
	link->heard_ms = now_ms;
	link->is_understood = same_port(echo, &link->actor) && echo->state & TP_LACP_AGGREGATES;
	link->must_tell |=
		is_new || !link->is_understood || (echo->state ^ link->actor.state) & ECHOED_STATE;
	return true;
}

/* An expired partner is remembered for one more short timeout, and asked to answer at once. */
static void age(struct tp_lacp_link *link, uint64_t now_ms)
{
	uint64_t timeout_ms = PERIODS_TO_EXPIRY *
			      (link->is_heard ? period_asked_by(&link->actor) : FAST_PERIOD_MS);

	if (now_ms < link->heard_ms + timeout_ms)
		return;
	if (link->is_heard)
		link->partner.state = (link->partner.state & ~TP_LACP_IN_SYNC) | TP_LACP_FAST;
	else
		link->partner = (struct tp_lacp_end){0};
	link->is_heard = false;
	link->heard_ms = now_ms;
}

static bool is_candidate(const struct tp_lacp_link *link)
{
	return link->is_heard && !same_system(&link->partner, &link->actor);
}

/* `leader` is a candidate. */
static bool goes_with(const struct tp_lacp_link *link, const struct tp_lacp_link *leader)
{
	return link == leader ||
	       (is_candidate(link) && same_bundle(&link->partner, &leader->partner) &&
		link->partner.state & leader->partner.state & TP_LACP_AGGREGATES);
}

/* Selects the links to the partner that has the most, which in a tie is the present one. Returns
 * how many they are. */
static unsigned select_links(struct tp_lacp *lacp)
{
	const struct tp_lacp_link *best = NULL;
	unsigned most = 0;

	for (unsigned i = 0; i < lacp->count; i++) {
		const struct tp_lacp_link *leader = &lacp->links[i];
		unsigned count = 0;

		if (!is_candidate(leader))
			continue;
		for (unsigned j = 0; j < lacp->count; j++)
			count += goes_with(&lacp->links[j], leader);
		if (count > most || (count == most && leader->is_selected)) {
			best = leader;
			most = count;
		}
	}
	for (unsigned i = 0; i < lacp->count; i++)
		lacp->links[i].is_selected = best && goes_with(&lacp->links[i], best);
	return most;
}

static bool is_partner_in_sync(const struct tp_lacp_link *link)
{
	return link->partner.state & TP_LACP_IN_SYNC &&
	       (link->is_understood || !(link->partner.state & TP_LACP_AGGREGATES));
}

static enum tp_lacp_stage stage_of(const struct tp_lacp_link *link, bool are_enough)
{
	if (link->stage == TP_LACP_NO_CARRIER)
		return TP_LACP_NO_CARRIER;
	if (!link->is_heard)
		return TP_LACP_NO_PARTNER;
	if (!link->is_selected)
		return is_candidate(link) ? TP_LACP_OTHER_PARTNER : TP_LACP_LOOPED;
	if (!are_enough)
		return TP_LACP_TOO_FEW;
	return is_partner_in_sync(link) && link->partner.state & TP_LACP_COLLECTING
		       ? TP_LACP_CARRYING
		       : TP_LACP_NEGOTIATING;
}

static uint8_t state_of(const struct tp_lacp_link *link, bool is_fast)
{
	uint8_t state = TP_LACP_ACTIVE | TP_LACP_AGGREGATES | (is_fast ? TP_LACP_FAST : 0);

	if (!link->is_heard)
		return state | (link->partner.state != 0 ? TP_LACP_EXPIRED : TP_LACP_DEFAULTED);
	if (link->stage < TP_LACP_NEGOTIATING)
		return state;
	return state | TP_LACP_IN_SYNC | (is_partner_in_sync(link) ? TP_LACP_COLLECTING : 0) |
	       (link->stage == TP_LACP_CARRYING ? TP_LACP_DISTRIBUTING : 0);
}

/* The minimum counts selected links, whether or not the partner is in sync on them. Otherwise two
 * ends that both have a minimum would wait for each other. */
void tp_lacp_decide(struct tp_lacp *lacp, uint64_t now_ms)
{
	for (unsigned i = 0; i < lacp->count; i++)
		age(&lacp->links[i], now_ms);

	bool are_enough = select_links(lacp) >= lacp->min_links;

	for (unsigned i = 0; i < lacp->count; i++) {
		struct tp_lacp_link *link = &lacp->links[i];
		uint8_t before = link->actor.state;

		link->stage = stage_of(link, are_enough);
		link->actor.state = state_of(link, lacp->is_fast);
		link->must_tell |= link->actor.state != before;
		/* The partner has yet to learn that it must speak more often. */
		if (link->actor.state & ~before & TP_LACP_FAST)
			link->heard_ms = now_ms;
	}
}

bool tp_lacp_is_due(const struct tp_lacp_link *link, uint64_t now_ms)
{
	uint64_t period_ms = link->is_heard ? period_asked_by(&link->partner) : FAST_PERIOD_MS;

	return link->stage != TP_LACP_NO_CARRIER && now_ms >= link->free_ms[0] &&
	       (link->must_tell || now_ms >= link->told_ms + period_ms);
}

void tp_lacp_write(const struct tp_lacp_link *link, void *frame)
{
	*(struct frame *)frame = (struct frame){
		.destination = {{0x01, 0x80, 0xc2, 0x00, 0x00, 0x02}},
		.source = link->source,
		.ether_type = htons(ETH_P_SLOW),
		.subtype = SUBTYPE_LACP,
		.version = 1,
		.actor = {.type = ACTOR, .length = sizeof(struct end_field), .end = link->actor},
		.partner = {.type = PARTNER,
			    .length = sizeof(struct end_field),
			    .end = link->partner},
		.collector_type = COLLECTOR,
		.collector_length = COLLECTOR_LENGTH,
	};
}

void tp_lacp_note_sent(struct tp_lacp_link *link, uint64_t now_ms)
{
	size_t last = TP_COUNT(link->free_ms) - 1;

	memmove(link->free_ms, link->free_ms + 1, last * sizeof(*link->free_ms));
	link->free_ms[last] = now_ms + FAST_PERIOD_MS;
	link->told_ms = now_ms;
	link->must_tell = false;
}
