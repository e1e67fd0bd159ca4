/* Starts DPDK, once in a process. It shares no files with other instances. */
#pragma once

#include "runtime/cores.h"

struct tp_eal_needs {
	size_t spare_size; /* What the heap must be able to grow by, beyond the next. */
	size_t heap_size;
	const struct tp_core_plan *cores; /* Core i becomes lcore i + 1. NULL: the caller alone. */
	const struct tp_port_config *ports;
	size_t port_count;
};

/* Uses hugepages if there are cores to run and enough pages are free. */
bool tp_eal_start(const struct tp_eal_needs *needs, struct tp_error *error);

/* Drivers complain of harmless things as they start and stop. Between these two calls DPDK's
 * messages are kept back, to be shown only if they explain a failure. */
void tp_eal_hold_messages(void);
void tp_eal_release_messages(bool show);
/* What the held messages say that the user must do, or NULL. */
const char *tp_eal_advice(void);
