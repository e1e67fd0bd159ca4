/* What a port's XDP shield does with a packet, in words. It goes by the configuration, so that it
 * answers without a kernel too. tests/system/test_xdp.py holds it to the program. */
#pragma once

#include "pipeline/snapshot.h"
#include "turnpike/drops.h"
#include "turnpike/events.h"

struct tp_shield_story {
	const char *decision; /* NULL if the port has no shield. */
	const char *feed; /* The one that has the source, or NULL. */
	enum tp_drop reason;
	bool is_for_kernel;
};

struct tp_shield_story tp_explain_shield(const struct tp_snapshot *snapshot,
					 const struct tp_interface *ingress, uint8_t protocol,
					 const struct tp_endpoints *ends);
