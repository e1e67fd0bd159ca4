/* The SAs that IKE makes. charon faces the network, so what it says is checked.
 *
 * An orphan is an SA of an earlier charon, here or on another member. It carries traffic until the
 * present one has replaced it, for two minutes at most. */
#pragma once

#include "pipeline/ike/state.h"

/* For TP_KEYING_INSTALL, TP_KEYING_MOVE and TP_KEYING_REMOVE. */
void tp_ike_install(struct tp_ike *ike, const struct tp_keying_header *header,
		    struct tp_bytes body);
void tp_ike_move(struct tp_ike *ike, const struct tp_keying_header *header);
void tp_ike_remove(struct tp_ike *ike, const struct tp_keying_header *header);

/* Removes those that are no orphans. */
void tp_ike_remove_own(struct tp_ike *ike, unsigned interface);
/* Makes orphans of them all. A standby's live as long as the master says. */
void tp_ike_abandon(struct tp_ike *ike, unsigned interface);
/* Sends a TP_KEYING_USED for each that has carried traffic since the last call. */
void tp_ike_report_use(struct tp_ike *ike, unsigned interface);
