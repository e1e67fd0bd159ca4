/* The screens that can judge one packet by itself. Each function gives those that it trips, whether
 * or not its zone has them. They read only their arguments. */
#pragma once

#include "net/interface.h"
#include "net/router.h"
#include "turnpike/drops.h"

/* For a packet with TP_TRAIT_OPTIONS. */
tp_screen_set tp_screens_of_headers(const struct tp_packet *packet);
/* Spoofing and land. */
tp_screen_set tp_screens_of_addresses(const struct tp_interface *ingress, struct tp_address source,
				      struct tp_address destination);

/* What a screen's drops are counted as. */
enum tp_drop tp_screen_reason(enum tp_screen screen);
/* The screen whose drops are counted so, or TP_SCREENS. */
enum tp_screen tp_screen_with_reason(enum tp_drop reason);

/* Why a zone drops a packet that trips these, or TP_PASS. */
static inline enum tp_drop tp_screens_verdict(const struct tp_zone_config *zone,
					      tp_screen_set tripped)
{
	tripped &= zone->screens.dropping;
	return tripped == 0 ? TP_PASS : tp_screen_reason(__builtin_ctz(tripped));
}
