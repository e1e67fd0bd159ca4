/* Two firewalls, one with the express path and one without, that are given the same packets, time
 * and changes. After each call, what they have sent is checked and compared. */
#pragma once

#include "pipeline/fixture.h"

enum {
	REMEMBERED = 8
};

struct twins {
	struct firewall *firewalls[2];
	struct tp_batch bursts[2];
	/* The latest IP packets that have come out, by their count modulo REMEMBERED. */
	struct frame heard[REMEMBERED];
	unsigned heard_count;
	bool has_damage; /* So what comes out may be damaged too, above its IP header. */
	bool may_differ; /* A packet has waited for a neighbour, which the two paths time apart. */
};

/* The bits of `variant` choose the screens, the NAT and the policies. */
void twins_start(struct twins *twins, struct setup setup, unsigned variant);
/* Fails unless every buffer is back and every packet accounted for. */
void twins_stop(struct twins *twins);

/* All datagrams of a burst are on one link. */
void twins_add(struct twins *twins, enum link link, const struct datagram *datagram);
void twins_deliver(struct twins *twins, enum link link);

void twins_wait(struct twins *twins, uint64_t ms);
void twins_commit(struct twins *twins, unsigned variant);
/* Makes `address`, which may be NULL, all that is blocked or all that is in the denied feed. */
void twins_list(struct twins *twins, enum tp_list_kind kind, const char *address);
