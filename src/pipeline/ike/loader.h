/* Keeps what charon knows of a tunnel like its configuration and its files. */
#pragma once

#include "pipeline/ike/state.h"

/* Reads its files, and gives charon what is new. charon must be running. */
void tp_ike_load(struct tp_ike *ike, const struct tp_interface *tunnel);
/* charon hangs up and forgets it. Its SAs go, except for orphans. */
void tp_ike_unload(struct tp_ike *ike, unsigned interface);

/* Its context is the tp_ike. */
tp_vici_reader tp_ike_read_outcome;
/* For TP_KEYING_BAD_LIST. The tunnel does not go on without the list. */
void tp_ike_note_bad_list(struct tp_ike *ike, const struct tp_interface *tunnel);
