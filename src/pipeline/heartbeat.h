/* Keeps the header of the shared counters current. It has a thread of its own, so that a long
 * commit does not read as a frozen data plane, and it beats only while every worker turns. */
#pragma once

#include "pipeline/daemon.h"

struct tp_heartbeat;

struct tp_heartbeat *tp_heartbeat_start(struct tp_daemon *daemon);
void tp_heartbeat_stop(struct tp_heartbeat *heartbeat);
