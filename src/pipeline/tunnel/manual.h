/* The SAs of tunnels whose keys are in the configuration. For housekeeping. */
#pragma once

#include "pipeline/tunnel/state.h"

/* Reads its keys anew. SAs that have not changed stay, and the others go. */
void tp_manual_withdraw(struct tp_pipeline *pipeline, const struct tp_interface *tunnel);
/* Gives it the SAs that it lacks, or else says why not. */
void tp_manual_supply(struct tp_pipeline *pipeline, const struct tp_interface *tunnel);
