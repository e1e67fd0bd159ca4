/* The counters of tenants, which come from the data plane and from their event logs. */
#pragma once

#include "control/methods.h"

tp_handler tp_report_tenants;
/* status.get, for a request that has a tenant. */
tp_handler tp_report_tenant_status;
