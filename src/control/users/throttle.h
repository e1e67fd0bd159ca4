/* Slows guessing, by address and by name. An attempt is charged before it is checked, so parallel
 * ones gain nothing, and is refunded if it succeeds.
 *
 * An address (for IPv6, its /64) has 10 failures and then one every 20 s. A name, in all its
 * realms, has 5 and then one every 5 s. Strangers who keep guessing can keep its owner out, except
 * at an address from which the name has signed in before. That is charged for the two together, and
 * no stranger can use it up.
 *
 * Ownership: the loop. Its 1.5 MiB are cells that a keyed hash picks, so a flood makes it forget
 * nothing; keys that meet in a cell share their allowance. */
#pragma once

#include "base/address.h"

struct tp_throttle;

/* The cells that an attempt was charged to. */
struct tp_charge {
	uint64_t *address, *name;
};

struct tp_throttle *tp_throttle_create(void);
void tp_throttle_destroy(struct tp_throttle *throttle);

/* Returns 0 and charges, or returns the seconds to wait. `name` is UTF-8. */
unsigned tp_throttle_charge(struct tp_throttle *throttle, struct tp_address address,
			    const char *name, uint64_t now_ms, struct tp_charge *charge);
void tp_throttle_refund(struct tp_charge charge, unsigned attempts);
/* After a success. */
void tp_throttle_trust(struct tp_throttle *throttle, struct tp_address address, const char *name);
