/* Decides whose view a call takes, and lets tenants' calls wait their turn. */
#pragma once

#include "control/methods.h"

enum {
	TP_MAX_TENANT_CALLS = 8, /* Of one tenant at a time, so that it cannot fill a lane. */
	TP_MAX_TENANT_CHANGES = 1, /* Among them, so that others' confirmations come in time. */
};

/* Takes "tenant" out of the parameters, and sets the request's `role`. `tenant` gets the roster's
 * entry, or NULL for the firewall's view. False means that it has refused the call. */
bool tp_tenant_identify(struct tp_request *request, const struct tp_roster_entry **tenant);
/* Has a permitted request handled as the tenant's, now or later. */
void tp_tenant_serve(const struct tp_request *request, const char *tenant);
