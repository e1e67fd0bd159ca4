/* Queues the packets that leave by shaped links, and lets each go when its rates allow.
 *
 * A link has classes, and a class has a queue for each source, or one for all. Of the classes whose
 * meters allow a packet, those within their guarantee go first, and then the rest by priority.
 * A little of priority 0 goes before even those, so that no burst of theirs delays a call.
 * Equals take turns by bytes. A packet is coloured when it leaves, so a flow keeps its order.
 *
 * Ownership: one express core. It owns a packet from tp_scheduler_add until it gives that to the
 * sink, and keeps no pointer to terms. Times are TSC cycles, and never go back. */
#pragma once

#include "config/access.h"

#include <rte_mbuf.h>
#include <rte_meter.h>

enum {
	TP_SCHEDULER_ROOM = 4096, /* Packets. */
	TP_LONGEST_QUEUEING_MS = 1000,
};

struct tp_link_terms {
	struct rte_meter_srtcm_profile rate, urgent;
};

struct tp_class_terms {
	struct rte_meter_trtcm_profile rates; /* The guarantee, and the maximum. */
	struct rte_meter_srtcm_profile per_source;
	uint8_t priority;
	bool has_guarantee, tells_sources_apart;
};

/* A rate of 0 is no limit, here and in the treatment. */
struct tp_link_terms tp_link_terms_for(uint64_t bandwidth, unsigned mtu);
struct tp_class_terms tp_class_terms_for(const struct tp_treatment_config *treatment);

/* Where a packet waits. */
struct tp_place {
	uint32_t source, class;
	uint16_t link; /* Below TP_INTERFACE_IDS. */
	uint16_t port;
	uint16_t tenant; /* As an interface has it. */
	uint16_t size; /* The bytes that it is charged for. */
};

struct tp_scheduler_sink {
	/* Takes the packet. If it is not due, it is to be dropped. */
	void (*take)(void *context, struct rte_mbuf *mbuf, const struct tp_place *place,
		     bool is_due);
	void *context;
};

struct tp_scheduler;

/* No other call allocates. `seed` keys its tables. */
struct tp_scheduler *tp_scheduler_create(uint64_t seed, struct tp_scheduler_sink sink);
/* Frees the packets that wait. */
void tp_scheduler_destroy(struct tp_scheduler *scheduler);

/* The terms become those of the link and the class. False means that there is no room, and that
 * the caller still owns the packet. */
bool tp_scheduler_add(struct tp_scheduler *scheduler, struct rte_mbuf *mbuf,
		      const struct tp_place *place, const struct tp_link_terms *link_terms,
		      const struct tp_class_terms *class_terms, uint64_t now);
/* Returns whether any packet has gone to the sink. */
bool tp_scheduler_serve(struct tp_scheduler *scheduler, uint64_t now);
