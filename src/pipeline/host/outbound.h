/* Frames from the host. Its kernel has routed them, so they leave by their tap's interface. */
#pragma once

#include "pipeline/slow.h"

/* Part of the first slow core's turn, once the pipeline has a host. False if there was nothing. */
bool tp_host_send(struct tp_slow *core);
