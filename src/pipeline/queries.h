/* What turnpiked may ask the data plane. Each answer is bounded work on the housekeeping thread. */
#pragma once

#include "ipc/rpc_server.h"

/* Their context is the tp_daemon. */
extern const struct tp_rpc_method tp_queries[];
