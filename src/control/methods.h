/* The methods of the control socket. docs/commands.md describes them for users. */
#pragma once

#include "control/monitor.h"
#include "ipc/rpc_client.h"

/* The context of every method. */
struct tp_control {
	const char *state_dir;
	struct tp_event_log *event_log;
	struct tp_monitor *monitor;
	struct tp_rpc_client *dataplane;
};

extern const struct tp_rpc_method tp_control_methods[];
