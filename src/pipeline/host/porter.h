/* The thread that carries frames between the slow cores' rings and the taps. A core may be an
 * express core too, and makes no call to wake it, so it looks at the rings every millisecond.
 *
 * Ownership: housekeeping makes every call, and keeps the descriptors. */
#pragma once

#include "pipeline/host/state.h"

struct tp_tap_counts {
	uint64_t to_host, from_host;
	uint64_t refused; /* By the kernel, as when someone has set the tap down. */
};

/* NULL leaves the reason in errno. */
struct tp_porter *tp_porter_start(struct tp_host_state *state);
void tp_porter_stop(struct tp_porter *porter);

/* `interface` is an identifier, and `tag` that interface's. Its counts start from zero. */
bool tp_porter_attach(struct tp_porter *porter, uint16_t interface, uint32_t tag, int fd);
/* Once this returns, the thread is done with the descriptor. */
void tp_porter_detach(struct tp_porter *porter, uint16_t interface);
struct tp_tap_counts tp_porter_counts(struct tp_porter *porter, uint16_t interface);
