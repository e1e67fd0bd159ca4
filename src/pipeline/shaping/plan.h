/* A snapshot's rates, compiled for the schedulers. An interface is shaped if it has a `bandwidth`,
 * or if a policy with one can send by it. Immutable once built. */
#pragma once

#include "net/scheduler.h"
#include "pipeline/snapshot.h"

struct tp_shaped_link {
	struct tp_link_terms terms;
	struct tp_class_terms own; /* So that no load starves ARP, or a routing protocol. */
	bool is_limited; /* Otherwise only the packets of policies with rates are queued. */
};

struct tp_shaping {
	struct tp_shaped_link *links[TP_INTERFACE_IDS];
	struct tp_class_terms usual;
	struct tp_class_terms **classes; /* NULL for one that is not shaped. */
	uint32_t class_count;
};

/* Sets the snapshot's `shaping` and `shaped_ports`. */
void tp_shaping_build(struct tp_snapshot *snapshot);
/* `shaping` may be NULL. */
void tp_shaping_free(struct tp_shaping *shaping);
