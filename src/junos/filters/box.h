/* Sets of packets of one family, as boxes: every combination of some sources, destinations,
 * services and source ports.
 *
 * Invariant: a box that lacks a source port has only TCP and UDP. */
#pragma once

#include "base/range_set.h"

#include <glib.h>

enum tp_srx_axis {
	TP_SRX_SOURCE,
	TP_SRX_DESTINATION,
	TP_SRX_SERVICE, /* The protocol, and in the low 16 bits the port or ICMP type. */
	TP_SRX_SOURCE_PORT,
	TP_SRX_AXES,
};

struct tp_srx_box {
	struct tp_range_set on[TP_SRX_AXES];
};

/* An array of boxes that owns them. */
GPtrArray *tp_srx_boxes(void);
/* Every packet. */
struct tp_srx_box *tp_srx_box_whole(enum tp_family family);
struct tp_srx_box *tp_srx_box_copy(const struct tp_srx_box *box);
void tp_srx_box_free(void *box);
/* Takes over `box`, and keeps it unless it is empty. */
void tp_srx_boxes_add(GPtrArray *boxes, struct tp_srx_box *box);
void tp_srx_boxes_subtract(GPtrArray **boxes, const struct tp_srx_box *unwanted);

void tp_srx_intersect(struct tp_range_set *set, const struct tp_range_set *other);
/* Keeps these ports of TCP and UDP, or these types of ICMP, and no other protocol. */
void tp_srx_box_keep_numbers(struct tp_srx_box *box, bool of_icmp,
			     const struct tp_range_set *numbers);
void tp_srx_box_keep_source_ports(struct tp_srx_box *box, const struct tp_range_set *ports);
/* Those numbers of one protocol that the box has. */
struct tp_range_set tp_srx_box_numbers(const struct tp_srx_box *box, unsigned protocol);
/* Adds the first packets of those sessions whose replies are in `box`. */
void tp_srx_boxes_add_askers(GPtrArray *boxes, const struct tp_srx_box *box);

static inline bool tp_srx_is_all(const struct tp_range_set *set, tp_u128 last)
{
	return set->count == 1 && set->ranges[0].first == 0 && set->ranges[0].last == last;
}

static inline tp_u128 tp_srx_service_number(tp_u128 protocol, tp_u128 number)
{
	return protocol << 16 | number;
}
