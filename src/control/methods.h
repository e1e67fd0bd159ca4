/* The methods of the control socket. docs/socket.md describes them for users. */
#pragma once

#include "control/change.h"
#include "control/control.h"
#include "control/parameters.h"

/* A call that is permitted, and whose parameters fit its method. A handler that answers later
 * copies it; what it points to lasts until the answer. */
struct tp_request {
	struct tp_control *control;
	const struct tp_method *method;
	struct tp_rpc_call *call;
	json_t *params;
	const char *tenant; /* Whose view it takes, or NULL. It is among the parameters too. */
	enum tp_rpc_role role; /* The caller's in that tenant, or else in the firewall. */
};

typedef void tp_handler(const struct tp_request *request);

struct tp_method {
	const char *name; /* NULL ends the table. */
	const char *summary;
	struct tp_parameters parameters;
	enum tp_rpc_role access; /* The least that may call it. */
	tp_handler *handle;
	tp_handler *handle_for_tenant; /* Without one, the method is closed to tenants. */
	bool is_instant; /* It needs neither a worker nor the data plane, so it never queues. */
	unsigned timeout_ms; /* For one that is relayed. */
	bool is_change; /* Of the configuration, and of this kind: */
	enum tp_change_kind change;
};

extern const struct tp_method tp_methods[];
