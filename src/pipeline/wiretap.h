/* Copies of the frames that pass the ports and match a tcpdump filter. Every frame passes an
 * express core, so this sees both paths. A frame that finds no room is counted, never waited for.
 *
 * Ownership: each express core writes its own ring; housekeeping does all else. */
#pragma once

#include "base/error.h"
#include "net/interface.h"

#include <rte_mbuf.h>

enum tp_tap_direction {
	TP_TAP_IN,
	TP_TAP_OUT
};

struct tp_wiretap_options {
	const char *filter;
	unsigned snap_length;
	bool is_selective; /* It takes only the frames of the interfaces that it was given. */
};

struct tp_tapped_frame {
	uint64_t unix_ns;
	uint32_t length, size; /* Of the frame, and of `bytes`. */
	uint16_t port;
	uint8_t direction;
	uint8_t bytes[];
};

struct tp_wiretap;

struct tp_wiretap *tp_wiretap_create(const struct tp_wiretap_options *options, unsigned core_count,
				     struct tp_error *error);
/* Before any core has it. */
void tp_wiretap_select(struct tp_wiretap *tap, const struct tp_interface *interface,
		       const struct tp_interface *const *by_vlan /* Of its port. */);
void tp_wiretap_destroy(struct tp_wiretap *tap);

void tp_wiretap_offer(struct tp_wiretap *tap, unsigned core, unsigned port,
		      enum tp_tap_direction direction, struct rte_mbuf *const *mbufs,
		      unsigned count);

/* The oldest frame of all rings, or NULL. It is valid until the next call. */
const struct tp_tapped_frame *tp_wiretap_take(struct tp_wiretap *tap);
uint64_t tp_wiretap_lost(const struct tp_wiretap *tap);
