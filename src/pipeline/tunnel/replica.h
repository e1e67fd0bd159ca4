/* Keeps a standby's SAs like the master's, so that a takeover has nothing to load. For
 * housekeeping; the replicating thread only carries the messages.
 *
 * The standby's outbound SAs are TP_SEQUENCE_LEAD ahead. Its inbound ones refuse what the master
 * had seen a second ago. When it joins, it tells the master how far it has sent itself. */
#pragma once

#include "pipeline/pipeline.h"

void tp_replica_give_news(struct tp_pipeline *pipeline);
void tp_replica_take_news(struct tp_pipeline *pipeline);
