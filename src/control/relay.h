/* The methods that the data plane serves under the same name. */
#pragma once

#include "control/methods.h"

/* Passes the result on as text, so that its size costs the loop next to nothing. */
tp_handler tp_relay;
/* For a short result that may hold secrets, which readers do not get. */
tp_handler tp_relay_redacted;
/* Waits its turn among commits, and holds off the next until the data plane has answered. For a
 * method without parameters. */
void tp_relay_between_changes(const struct tp_request *request);
/* For cluster.get, to which it adds how the members' changes stand. */
tp_handler tp_relay_cluster;
